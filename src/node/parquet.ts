import { open, readdir, stat } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
import type { Stream } from "../data/chunked";
import type { DataFrame } from "../data/frame";
import { inFile } from "../data/in-file";
import { TildefitError } from "../errors";
import {
  parquetFrame,
  parquetStream,
  type FindFiles,
  type ParquetInput,
  type ParquetSource,
} from "../stream/parquet/inputs";
import { temporaryStore } from "./store";

export type { ParquetInput };

/** Parquet files or folders of any size, for `fitAsync`. Each call decodes the columns it uses once, into a temporary file. */
export function parquetFile(inputs: ParquetInput | readonly ParquetInput[]): Stream {
  return parquetStream(inputs, temporaryStore, findFiles);
}

/** Reads Parquet files or folders into memory. A column is decoded when it is first used. */
export function readParquet(inputs: ParquetInput | readonly ParquetInput[]): Promise<DataFrame> {
  return parquetFrame(inputs, findFiles);
}

const findFiles: FindFiles = async (path) => {
  try {
    const isFolder = (await stat(path)).isDirectory();
    const paths = isFolder ? await filesIn(path) : [path];
    if (paths.length === 0) throw new TildefitError("bad-file", "This folder has no Parquet files.");
    return { sources: paths.map(sourceAt), depth: foldersOf(isFolder ? path : dirname(path)).length };
  } catch (error) {
    throw inFile(path, error);
  }
};

const foldersOf = (folder: string): string[] => resolve(folder).split(sep).filter(Boolean);

/** The logs of these formats say which of their files hold the table's rows. */
const TABLE_LOGS = ["_delta_log", ".hoodie"];

/** Writers leave marks and checksums, such as `_SUCCESS`, beside the data. Hive's own files have no extension. */
async function filesIn(folder: string): Promise<string[]> {
  const names = (await readdir(folder)).sort(new Intl.Collator("en", { numeric: true }).compare);
  const log = names.find((name) => TABLE_LOGS.includes(name));
  if (log)
    throw new TildefitError(
      "bad-file",
      `A folder with ${log} keeps deleted rows too. Pass a list of its current files.`,
    );
  const paths: string[][] = [];
  for (const name of names.filter((name) => !/^[._][^=]*$/.test(name))) {
    const path = join(folder, name);
    if ((await stat(path)).isDirectory()) paths.push(await filesIn(path));
    else if (/^[^.]*$|\.(parquet|parq|pq)(\.\w+)?$/i.test(name) && !name.endsWith(".crc")) paths.push([path]);
  }
  return paths.flat();
}

function sourceAt(path: string): ParquetSource {
  return {
    label: path,
    folders: foldersOf(dirname(path)),
    async open() {
      const { size } = await stat(path);
      return { byteLength: size, slice: (start, end = size) => readRange(path, start, Math.min(end, size)) };
    },
  };
}

async function readRange(path: string, start: number, end: number): Promise<ArrayBuffer> {
  const bytes = new Uint8Array(end - start);
  const file = await open(path);
  const { bytesRead } = await file.read(bytes, 0, bytes.length, start).finally(() => file.close());
  if (bytesRead < bytes.length) throw new TildefitError("source-changed", "The file changed while it was being read.");
  return bytes.buffer;
}
export type { Bytes as ParquetBytes } from "../stream/parquet/inputs";
