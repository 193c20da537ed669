import { statSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import type { ContextOptions } from "../context";
import type { Stream } from "../data/chunked";
import type { CsvOptions } from "../data/csv/options";
import { parseCsv } from "../data/csv/parse";
import { decodeText } from "../data/decode";
import type { DataFrame } from "../data/frame";
import { TildefitError } from "../errors";
import { csvFile, readCsv } from "../node/csv";
import { withFile } from "../node/files";
import { parquetFile, readParquet } from "../node/parquet";
import { isGzip } from "../stream/csv-file";
import { toStream } from "../stream/to-stream";
import { useCsvFiles } from "../stream/use-csv-files";
import { showWarning, watched } from "./terminal";

export interface ReadingFlags extends Pick<
  CsvOptions,
  "sep" | "dec" | "dateOrder" | "skip" | "quote" | "encoding" | "colClasses" | "keepTotals"
> {
  readonly header: boolean;
  readonly na?: readonly string[];
  readonly stream?: boolean;
}

/** A file with more text than this is streamed, which keeps the process under 400 MB. */
const LARGEST_IN_MEMORY = 64e6;
const TYPICAL_COMPRESSION = 8;

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

const isParquet = (path: string): boolean => /\.(parquet|pq)$/i.test(path) || withFile(path, () => isFolder(path));

/** Does `work` on the files' rows: in memory if they are few, and otherwise as a stream. */
export async function withRows<T>(
  paths: readonly string[],
  flags: ReadingFlags,
  work: (rows: DataFrame | Stream, options: ContextOptions) => Promise<T>,
): Promise<T> {
  const { sep, dec, dateOrder, skip, quote, encoding, header, na, colClasses, keepTotals } = flags;
  const onWarning = showWarning;
  const options = {
    sep,
    dec,
    dateOrder,
    skip,
    quote,
    encoding,
    header,
    colClasses,
    keepTotals,
    naStrings: na && ["NA", ...na],
    onWarning,
  };
  const [path] = paths;
  if (paths.length > 1 || (flags.stream ?? (isLarge(path) || isFolder(path)))) {
    useCsvFiles();
    const stream = paths.every(isParquet)
      ? parquetFile(paths)
      : toStream(paths.map((each) => (isParquet(each) ? parquetFile(each) : csvFile(each, options))))!;
    return watched((watching) => work(stream, { ...watching, onWarning })).catch((error: unknown) => {
      if (paths.length > 1 || !(error instanceof TildefitError) || !error.reason.includes("in memory")) throw error;
      throw error.saying(`${error.reason} --no-stream reads the file into memory.`);
    });
  }
  if (path === "-") return work(parseCsv(await buffer(process.stdin), options), { onWarning });
  return work(isParquet(path) ? await readParquet(path) : readCsv(path, options), { onWarning });
}

function isLarge(path: string): boolean {
  const size = path === "-" ? 0 : withFile(path, () => statSync(path).size);
  return size * (isGzip(path) || isParquet(path) ? TYPICAL_COMPRESSION : 1) > LARGEST_IN_MEMORY;
}

export async function readStandardInput(): Promise<string> {
  return decodeText(await buffer(process.stdin), (message) => showWarning({ code: "file", message }));
}
