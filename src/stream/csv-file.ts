import type { CsvOptions } from "../data/csv/options";
import { readCsvFiles } from "./csv";
import { streamOf, type ReadableSource } from "./passes";
import { blobStore, type Store } from "./spill";

/** A CSV wherever it lies. */
export interface CsvFile {
  readonly name: string;
  readonly options: CsvOptions;
  state(): Promise<{ readonly size: number; readonly modified: number }>;
  /** The bytes of its text. `onBytes` hears how many were read, before any decompression. */
  bytes(onBytes: (count: number) => void): AsyncIterable<Uint8Array>;
  store(): Promise<Store>;
}

export interface CsvStream extends ReadableSource {
  readonly files: readonly CsvFile[];
}

/** The rows of the files, one after another. */
export function csvStream(files: readonly CsvFile[]): CsvStream {
  return { ...streamOf(async (context) => readCsvFiles(files, context)), files };
}

export function isGzip(name: string): boolean {
  return /\.gz$/i.test(name);
}

/** A browser's `File`, or any `Blob`. */
export function csvOfBlob(blob: Blob & { readonly name?: string }): CsvFile {
  const { name = "The file" } = blob;
  return {
    name,
    options: {},
    state: async () => ({ size: blob.size, modified: 0 }),
    async *bytes(onBytes) {
      const counted = blob.stream().pipeThrough(
        new TransformStream({
          transform(bytes, next) {
            onBytes(bytes.length);
            next.enqueue(bytes);
          },
        }),
      );
      // Safari cannot iterate over a stream.
      const reader = (isGzip(name) ? counted.pipeThrough(new DecompressionStream("gzip")) : counted).getReader();
      try {
        for (let step = await reader.read(); !step.done; step = await reader.read()) yield step.value;
      } finally {
        await reader.cancel();
      }
    },
    store: blobStore,
  };
}
