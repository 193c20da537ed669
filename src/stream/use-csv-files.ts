import { csvOfBlob, csvStream } from "./csv-file";
import { csvReader } from "./to-stream";

/**
 * Lets a CSV `File` or `Blob` stand for rows. Only a bundle needs to call it, and only if it passes one to `predictEach`
 * and has no `Async` fit, `fit` or `loadModel`, which call it themselves.
 */
export function useCsvFiles(): void {
  csvReader.loaded ??= { csvOfBlob, csvStream };
}
