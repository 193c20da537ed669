import type { Context } from "../context";
import type { Stream } from "../data/chunked";
import { unknownColumn } from "../data/frame";
import { inFile } from "../data/in-file";
import { TildefitError } from "../errors";
import { readChunks, type ChunkSource } from "./chunks";
import type { csvOfBlob, csvStream, CsvStream } from "./csv-file";
import { withSameKinds } from "./kinds";
import { streamOf, type Portion, type ReadableSource, type Reading } from "./passes";
import { unchanging } from "./unchanging";

/** Rows that are read in passes: `csvFile(…)`, `parquetFile(…)`, a CSV `File`, a list of those, or a function that gives chunks. */
export type StreamSource = Stream | Blob | ChunkSource | readonly (Stream | Blob)[];

/** The CSV reader is handed in, so that a bundle which reads no file does not hold it. */
export const csvReader: { loaded?: { csvOfBlob: typeof csvOfBlob; csvStream: typeof csvStream } } = {};

function loadedReader(): NonNullable<typeof csvReader.loaded> {
  if (csvReader.loaded) return csvReader.loaded;
  const message =
    "This bundle lacks the CSV reader. Fit a file with the Async form of the call, or call useCsvFiles() first.";
  throw new TildefitError("bad-data", message);
}

/** The stream that a source stands for, or nothing if its rows are in memory. */
export function toStream(source: unknown): Stream | undefined {
  if (typeof source === "function") {
    return streamOf(async (context) =>
      unchanging(withSameKinds(await readChunks(source as ChunkSource, context), context)),
    );
  }
  if (typeof source !== "object" || source === null) return undefined;
  if (Array.isArray(source)) return streamOfList(source);
  if ("kind" in source && source.kind === "stream") return source as Stream;
  if (isBlob(source)) {
    if (!/\.parquet$/i.test(source.name ?? "")) return loadedReader().csvStream([loadedReader().csvOfBlob(source)]);
    throw new TildefitError("bad-file", `Read ${source.name} with parquetFile() from "tildefit/parquet".`);
  }
  // A DuckDB result is iterable too, and has a message of its own.
  if (!(Symbol.asyncIterator in source) || "getColumnsJS" in source) return undefined;
  throw new TildefitError(
    "bad-data",
    "A fit reads its rows several times. Pass a function that returns this iterable.",
  );
}

/** By shape, since naming `Blob` makes Node load it. */
function isBlob(source: object): source is Blob & { readonly name?: string } {
  return typeof (source as Blob).stream === "function" && typeof (source as Blob).size === "number";
}

function streamOfList(list: readonly unknown[]): Stream | undefined {
  if (typeof list[0] === "string") {
    throw new TildefitError("bad-data", `To read a list of paths, pass it to csvFile() from "tildefit/node".`);
  }
  if (!toStream(list[0])) return undefined;
  const streams = list.map((item, index) => {
    const stream = toStream(item);
    if (stream && "read" in stream) return stream as ReadableSource;
    throw new TildefitError("bad-data", `Item ${index + 1} of the list of files is not a file.`);
  });
  // CSV files are surveyed together, so that a column's kind comes from the rows of all.
  if (streams.every((stream): stream is CsvStream => "files" in stream)) {
    return loadedReader().csvStream(streams.flatMap(({ files }) => files));
  }
  return streamOf(async (context) => withSameKinds(await readInTurn(streams, context), context));
}

async function readInTurn(streams: readonly ReadableSource[], context: Context): Promise<Reading> {
  const readings: Reading[] = [];
  const close = async (): Promise<void> => void (await Promise.all(readings.map((reading) => reading.close())));
  try {
    for (const stream of streams) readings.push(await stream.read(context));
  } catch (error) {
    await close();
    throw error;
  }
  return {
    names: readings[0].names,
    fromFile: readings[0].fromFile,
    indexNames: readings[0].indexNames,
    isReadAfresh: readings.some((reading) => reading.isReadAfresh),
    async prepare(columns) {
      for (const [index, reading] of readings.entries()) {
        const absent = columns.find((name) => !reading.names.includes(name));
        if (absent !== undefined) throw inFile(`File ${index + 1} of the list`, unknownColumn(absent, reading.names));
        await reading.prepare?.(columns);
      }
    },
    async *portions(columns): AsyncGenerator<Portion> {
      for (const [index, reading] of readings.entries()) {
        for await (const { rows, fraction = 0 } of reading.portions(columns)) {
          yield { rows, fraction: (index + fraction) / readings.length };
        }
      }
    },
    close,
  };
}
