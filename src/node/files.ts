import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { createContext, type ContextOptions } from "../context";
import { describe } from "../data/cells";
import { decodeText } from "../data/decode";
import { inFile } from "../data/in-file";
import { TildefitError } from "../errors";
import { isGzip } from "../stream/csv-file";

export const PIECE_BYTES = 262_144;

/** The name of a file, or its `file:` URL. */
export type Path = string | URL;

export function pathText(owner: string, path: Path): string {
  if (typeof path === "string") return path;
  if (path instanceof URL && path.protocol === "file:") return fileURLToPath(path);
  throw new TildefitError("bad-argument", `${owner}() takes the path of a file, not ${describe(path)}.`);
}

/** Does `work`, and names the file in any error. */
export function withFile<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw inFile(path, error);
  }
}

export function readBytes(path: string): Uint8Array {
  const bytes = fs.readFileSync(path);
  return isGzip(path) ? gunzipSync(bytes) : bytes;
}

/** A file's bytes, each piece in the memory of the one before. */
export function* piecesOf(path: string): Generator<Uint8Array> {
  if (isGzip(path)) return yield readBytes(path);
  const file = fs.openSync(path, "r");
  try {
    const buffer = Buffer.allocUnsafeSlow(PIECE_BYTES);
    for (let length; (length = fs.readSync(file, buffer)) > 0;) yield buffer.subarray(0, length);
  } finally {
    fs.closeSync(file);
  }
}

export function readText(path: string, onWarning?: ContextOptions["onWarning"]): string {
  const { warn } = createContext({ onWarning });
  return withFile(path, () => decodeText(readBytes(path), (message) => warn("file", `${path}: ${message}`)));
}

/** Writes beside the file and then renames, so that a failure never leaves half a file in place of a good one. */
export function writeAtomically(path: string, text: string): void {
  withFile(path, () => {
    const old = fs.statSync(path, { throwIfNoEntry: false });
    // A device or a pipe must be written to, not replaced.
    if (old && !old.isFile()) return fs.writeFileSync(path, text);
    const target = old ? fs.realpathSync(path) : path;
    if (old) fs.accessSync(target, fs.constants.W_OK);
    const draft = join(dirname(target), `.${basename(target).slice(0, 50)}.${randomUUID()}`);
    try {
      fs.writeFileSync(draft, text, { flag: "wx", mode: old?.mode, flush: true });
      fs.renameSync(draft, target);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  });
}
