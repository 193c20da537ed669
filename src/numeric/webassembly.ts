import { TildefitError } from "../errors";

const modules = new Map<string, WebAssembly.Module>();

const SCORING = ' To predict from a saved model without it, take loadModel from "tildefit/predict".';

function compiled(encoded: string): WebAssembly.Module {
  try {
    return new WebAssembly.Module(new Uint8Array(JSON.parse(encoded) as number[]));
  } catch (cause) {
    const message =
      "Fitting and reading CSV need WebAssembly with SIMD, which cannot be compiled here. In a page, add 'wasm-unsafe-eval' " +
      "to the script-src of its content security policy. Cloudflare Workers never allow it: fit elsewhere.";
    throw new TildefitError("no-webassembly", message + SCORING, { cause });
  }
}

/** The exports of a new instance of a module, which is given as its bytes in JSON and compiled once. */
export function instantiate<Exports>(encoded: string): Exports {
  if (!modules.has(encoded)) modules.set(encoded, compiled(encoded));
  try {
    return new WebAssembly.Instance(modules.get(encoded)!).exports as Exports;
  } catch (cause) {
    const message =
      "WebAssembly could not reserve its address space, about 10 GB that it never uses. Raise the limit (ulimit -v), or " +
      "start Node with --disable-wasm-trap-handler.";
    throw new TildefitError("no-webassembly", message + SCORING, { cause });
  }
}
