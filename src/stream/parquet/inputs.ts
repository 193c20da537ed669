import { describe } from "../../data/cells";
import type { Stream } from "../../data/chunked";
import type { DataFrame } from "../../data/frame";
import { TildefitError } from "../../errors";
import { streamOf } from "../passes";
import type { Store } from "../spill";

export interface Bytes {
  readonly byteLength: number;
  slice(start: number, end?: number): ArrayBuffer | Promise<ArrayBuffer>;
}

/** The path of a file or folder (in Node), a browser's `File`, or anything whose bytes can be sliced, such as hyparquet's `asyncBufferFromUrl`. */
export type ParquetInput = string | Blob | Bytes;

export type ParquetInputs = ParquetInput | readonly ParquetInput[];

/** Where one file's bytes are. */
export interface ParquetSource {
  /** Its name in messages. */
  readonly label: string;
  /** The folders that it lies in. */
  readonly folders: readonly string[];
  open(): Promise<Bytes>;
}

/** The files at a path, and how many of their folders lead to it. */
export type FindFiles = (path: string) => Promise<{ sources: ParquetSource[]; depth: number }>;

function listed(owner: string, inputs: ParquetInputs): ParquetInput[] {
  const list = [inputs].flat();
  if (list.length === 0) throw new TildefitError("bad-argument", `${owner}() needs at least one file.`);
  return list;
}

/** Only the folders below the one that all the inputs share can be partitions. */
async function sourcesOf(inputs: readonly ParquetInput[], findFiles?: FindFiles): Promise<ParquetSource[]> {
  const found: ParquetSource[][] = [];
  let shared = Infinity;
  for (const input of inputs) {
    const { sources, depth } =
      typeof input === "string" && findFiles ? await findFiles(input) : { sources: [sourceOf(input)], depth: Infinity };
    found.push(sources);
    shared = Math.min(shared, depth);
  }
  const sources = found.flat();
  const first = sources.find(({ folders }) => folders.length > 0)?.folders ?? [];
  const parting = first.findIndex((folder, i) => sources.some(({ folders }) => (folders[i] ?? folder) !== folder));
  if (parting >= 0) shared = Math.min(shared, parting);
  return sources.map((source) => ({ ...source, folders: source.folders.slice(shared) }));
}

function sourceOf(input: ParquetInput): ParquetSource {
  const label = (input as File | undefined)?.name ?? "The Parquet file";
  if (input instanceof Blob) {
    const bytes: Bytes = { byteLength: input.size, slice: (start, end) => input.slice(start, end).arrayBuffer() };
    return { label, folders: [], open: async () => bytes };
  }
  if (typeof input === "object" && typeof input?.slice === "function" && !ArrayBuffer.isView(input))
    return { label, folders: [], open: async () => input };
  const message = `A Parquet file is a File, an ArrayBuffer or, in Node, a path, not ${describe(input)}.`;
  throw new TildefitError("bad-argument", message);
}

// The decoder is loaded on first use, so that the command line starts without it.

export function parquetStream(inputs: ParquetInputs, store: () => Promise<Store>, findFiles?: FindFiles): Stream {
  const list = listed("parquetFile", inputs);
  return streamOf(async (context) =>
    (await import("./table")).readOnce(await sourcesOf(list, findFiles), store, context),
  );
}

export async function parquetFrame(inputs: ParquetInputs, findFiles?: FindFiles): Promise<DataFrame> {
  return (await import("./table")).readFrame(await sourcesOf(listed("readParquet", inputs), findFiles));
}
