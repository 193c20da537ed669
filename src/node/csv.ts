import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import type { Stream } from "../data/chunked";
import { checkCsvOptions, type CsvOptions } from "../data/csv/options";
import { frameOfCsv } from "../data/csv/parse";
import type { DataFrame } from "../data/frame";
import { inFile } from "../data/in-file";
import { TildefitError } from "../errors";
import { csvStream, isGzip, type CsvFile } from "../stream/csv-file";
import { pathText, piecesOf, PIECE_BYTES, withFile, type Path } from "./files";
import { temporaryStore } from "./store";

/** Reads a CSV file into memory, as `parseCsv` reads its text. It may be in any common encoding, and gzipped if its name ends in `.gz`. */
export function readCsv(path: Path, options: CsvOptions = {}): DataFrame {
  checkCsvOptions("readCsv", options);
  const name = pathText("readCsv", path);
  return withFile(name, () => frameOfCsv(piecesOf(name), options));
}

/**
 * One or several CSV files of any size, for `fitAsync`. Each call parses them once, and keeps the columns it uses in a
 * temporary file, at 8 bytes a number and 4 a label.
 */
export function csvFile(paths: Path | readonly Path[], options: CsvOptions = {}): Stream {
  checkCsvOptions("csvFile", options);
  const names = [paths].flat().map((path) => pathText("csvFile", path));
  if (names.length === 0) throw new TildefitError("bad-argument", "csvFile() needs at least one file.");
  return csvStream(names.map((name) => csvOnDisk(name, options)));
}

function csvOnDisk(name: string, options: CsvOptions): CsvFile {
  return {
    name,
    options,
    async state() {
      const found = await stat(name).catch((error: unknown) => Promise.reject(inFile(name, error)));
      if (!found.isFile()) throw new TildefitError("bad-file", `${name}: Only a regular file can be streamed.`);
      return { size: found.size, modified: found.mtimeMs };
    },
    async *bytes(onBytes) {
      const file = createReadStream(name, { highWaterMark: PIECE_BYTES });
      // An error in the pipeline also ends the loop below.
      const output = isGzip(name) ? pipeline(file, createGunzip({ chunkSize: PIECE_BYTES }), () => undefined) : file;
      let counted = 0;
      for await (const bytes of output) {
        onBytes(file.bytesRead - counted);
        counted = file.bytesRead;
        yield bytes;
      }
    },
    store: temporaryStore,
  };
}
