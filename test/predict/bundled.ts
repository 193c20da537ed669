import { createContext, runInContext } from "node:vm";
import { build } from "esbuild";
import { nativeFunctions, forScoring } from "../../scripts/build-plugins.js";

const { outputFiles, metafile } = await build({
  entryPoints: ["src/predict/index.ts"],
  plugins: [nativeFunctions, forScoring],
  bundle: true,
  globalName: "scorer",
  target: "es2022",
  metafile: true,
  write: false,
});

/** The files that have code in the scorer. */
export const modules = Object.entries(Object.values(metafile.outputs)[0].inputs).flatMap(([file, { bytesInOutput }]) =>
  bytesInOutput > 0 ? [file] : [],
);

const globals = { Error, Float64Array, Int32Array, ArrayBuffer, Date, Map, Blob, performance, console };
const realm = createContext(globals, { codeGeneration: { strings: false, wasm: false } });

/** `tildefit/predict` as it is built, running where neither WebAssembly nor `eval` is allowed. */
export const scorer = runInContext(`${outputFiles[0].text}; scorer`, realm) as typeof import("../../src/predict");
