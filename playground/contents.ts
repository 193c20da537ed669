import { TildefitError } from "../src/errors";
import { didYouMean } from "../src/suggest";

/** The bytes of each file by its name, or why they could not be read. */
export type Contents = ReadonlyMap<string, ArrayBuffer | Error>;

/**
 * Reads the files before a run. FileReaderSync could do it on demand, but in Firefox it silently cuts a file that has
 * grown since it was chosen to its old length.
 */
export async function contentsOf(files: ReadonlyMap<string, File>): Promise<Contents> {
  const contents = new Map<string, ArrayBuffer | Error>();
  for (const [name, file] of files)
    contents.set(name, await new Response(file).arrayBuffer().catch((error: Error) => error));
  return contents;
}

export function bytesOf(name: string, contents: Contents): Uint8Array {
  const content = contents.get(name);
  if (content instanceof ArrayBuffer) return new Uint8Array(content);
  // Chromium lets a page read a file only as it was when the user chose it.
  const message = content
    ? `The file "${name}" has changed or moved since it was opened. Open it again, or drop it on the page.`
    : `The file "${name}" is not open. Open it, or drop it on the page.${didYouMean(name, contents.keys())}`;
  throw new TildefitError("bad-file", message, { cause: content });
}
