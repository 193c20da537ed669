import type { AsyncBuffer, Compressors, FileMetaData } from "hyparquet";
import type { Context } from "../context";
import { columnOfCells, describe } from "../data/cells";
import type { Stream } from "../data/chunked";
import type { ValueColumn } from "../data/column";
import { DataFrame, findName, unknownColumn } from "../data/frame";
import { inFile } from "../data/in-file";
import { TildefitError } from "../errors";
import { withSameKinds } from "./kinds";
import { streamOf, type Portion, type Reading } from "./passes";
import { Spill, type Store } from "./spill";
import { toStream } from "./to-stream";

/** A path (in Node), a browser's `File`, or anything whose bytes can be sliced, such as hyparquet's `asyncBufferFromUrl`. */
export type ParquetInput = string | Blob | { byteLength: number; slice: AsyncBuffer["slice"] };

/** The rows of the files, one after another. */
export function parquetStream(inputs: ParquetInput | readonly ParquetInput[], store: () => Promise<Store>): Stream {
  const streams = [inputs].flat().map((input) => streamOf((context) => readOnce(input, store, context)));
  if (streams.length === 0) throw new TildefitError("bad-argument", "parquetFile() needs at least one file.");
  return streams.length === 1 ? streams[0] : toStream(streams)!;
}

/** Decodes the columns in use once, a row group at a time, which costs as much as ten passes over the store. */
async function readOnce(input: ParquetInput, store: () => Promise<Store>, context: Context): Promise<Reading> {
  const file = await openParquet(input);
  const { names } = file;
  const groups = async function* (columns: readonly string[]): AsyncGenerator<Portion> {
    let start = 0;
    for (const size of file.groupSizes) yield { rows: await file.read(columns, start, (start += size)) };
  };
  const decoded = withSameKinds({ names, fromFile: true, portions: groups, close: async () => undefined }, context);
  let spill: Spill | undefined;

  async function decode(columns: readonly string[]): Promise<void> {
    await spill?.remove();
    spill = new Spill(await store(), columns);
    let done = 0;
    for await (const { rows } of decoded.portions(columns)) {
      spill.kinds = columns.map((_, index) => rows.columnAt(index) as ValueColumn);
      await spill.add(spill.kinds, rows.rowCount);
      context.tick({ stage: "reading", pass: 1, rows: (done += rows.rowCount), fraction: done / file.rowCount });
    }
  }

  return {
    names,
    fromFile: true,
    async prepare(columns) {
      if (!spill?.holds(columns)) await decode([...new Set([...(spill?.names ?? []), ...columns])]);
      if ((await openParquet(input)).footer === file.footer) return;
      throw new TildefitError("source-changed", `${file.label} changed while it was being read.`);
    },
    portions: (columns) => spill!.portions(columns),
    close: async () => spill?.remove(),
  };
}

/** Reads a whole Parquet file into memory. */
export async function readParquet(input: ParquetInput): Promise<DataFrame> {
  const file = await openParquet(input);
  return file.read(file.names, 0, file.rowCount);
}

interface ParquetFile {
  readonly label: string;
  /** The size and range of every column of every row group, which a change to the file disturbs. */
  readonly footer: string;
  readonly names: readonly string[];
  readonly rowCount: number;
  readonly groupSizes: readonly number[];
  /** `start` and `end` are at the edges of row groups. */
  read(columns: readonly string[], start: number, end: number): Promise<DataFrame>;
}

async function openParquet(input: ParquetInput): Promise<ParquetFile> {
  const hyparquet = await import("hyparquet").catch(missing("Reading Parquet", "hyparquet"));
  const label = typeof input === "string" ? input : ((input as File | undefined)?.name ?? "The Parquet file");
  const failed = (error: unknown): Promise<never> => Promise.reject(inFile(label, error));
  const file = typeof input === "string" ? await hyparquet.asyncBufferFromFile(input).catch(failed) : slicesOf(input);
  const metadata = await hyparquet.parquetMetadataAsync(file).catch(failed);
  const compressors = await compressorsFor(metadata);
  const names = hyparquet.parquetSchema(metadata).children.map(({ element }) => element.name);
  return {
    label,
    footer: JSON.stringify(metadata.row_groups, (_, value) => (typeof value === "bigint" ? `${value}` : value)),
    names,
    rowCount: Number(metadata.num_rows),
    groupSizes: metadata.row_groups.map((group) => Number(group.num_rows)).filter((size) => size > 0),
    async read(columns, start, end) {
      const absent = columns.find((name) => findName(names, name) < 0);
      if (absent !== undefined) throw inFile(label, unknownColumn(absent, names));
      const cells = new Map(columns.map((name) => [name, new Array<unknown>(end - start)]));
      const request = { file, metadata, compressors, columns: [...columns], rowStart: start, rowEnd: end };
      const onChunk = (page: { columnName: string; columnData: ArrayLike<unknown>; rowStart: number }): void => {
        const [into, { columnData }, offset] = [cells.get(page.columnName)!, page, page.rowStart - start];
        for (let row = 0; row < columnData.length; row++) into[offset + row] = columnData[row];
      };
      if (columns.length > 0 && end > start) await hyparquet.parquetRead({ ...request, onChunk }).catch(failed);
      const made = columns.map((name) => () => columnOfCells(cells.get(name)!, name, start));
      return new DataFrame(columns, made, end - start, { fromFile: true });
    },
  };
}

function slicesOf(input: Exclude<ParquetInput, string>): AsyncBuffer {
  if (input instanceof Blob) {
    return { byteLength: input.size, slice: (start, end) => input.slice(start, end).arrayBuffer() };
  }
  if (typeof input?.slice === "function" && !ArrayBuffer.isView(input)) return input;
  throw new TildefitError(
    "bad-argument",
    `A Parquet file is a path, a File or an ArrayBuffer, not ${describe(input)}.`,
  );
}

/** hyparquet itself knows only Snappy. */
async function compressorsFor({ row_groups }: FileMetaData): Promise<Compressors | undefined> {
  const codecs = row_groups.flatMap(({ columns }) => columns.map((column) => column.meta_data?.codec));
  const other = codecs.find((codec) => codec !== "SNAPPY" && codec !== "UNCOMPRESSED");
  if (!other) return undefined;
  return (await import("hyparquet-compressors").catch(missing(`${other} compression`, "hyparquet-compressors")))
    .compressors;
}

function missing(purpose: string, name: string): (cause: unknown) => never {
  return (cause) => {
    throw new TildefitError("missing-package", `${purpose} needs one more package: npm install ${name}`, { cause });
  };
}
