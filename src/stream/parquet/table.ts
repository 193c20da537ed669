import type { Context } from "../../context";
import { takeFromColumn, type Column } from "../../data/column";
import { DataFrame, type FrameOrigin } from "../../data/frame";
import { inFile } from "../../data/in-file";
import { TildefitError } from "../../errors";
import type { Portion, Reading } from "../passes";
import { inTurn, type Fetch, type Store } from "../spill";
import { ColumnReader, narrowed } from "./column";
import { openFile, type ColumnChunk, type ParquetFile } from "./file";
import type { ParquetSource } from "./inputs";
import { partitionsOf } from "./partitions";
import { kindOf } from "./types";

interface RowGroup {
  readonly file: ParquetFile;
  readonly fileIndex: number;
  /** Its position in the file. */
  readonly index: number;
  readonly rowCount: number;
}

/** The rows of several files, one after another. */
interface Table {
  readonly files: readonly ParquetFile[];
  readonly names: readonly string[];
  readonly groups: readonly RowGroup[];
  readonly rowCount: number;
  readonly partitions: ReadonlyMap<string, Column>;
  readonly origin: FrameOrigin & { readonly fromFile: true };
}

async function openTable(sources: readonly ParquetSource[]): Promise<Table> {
  const files: ParquetFile[] = [];
  for (const source of sources) files.push(await openFile(source));
  const [{ fields, indexNames }] = files;
  const partitions = partitionsOf(sources.map(({ folders }) => folders));
  // Some writers keep a partition's column in the files too, where it has its type.
  for (const name of fields.keys()) partitions.delete(name);
  const groups = files.flatMap((file, fileIndex) =>
    file.groupSizes.map((rowCount, index) => ({ file, fileIndex, index, rowCount })),
  );
  const rowCount = groups.reduce((count, group) => count + group.rowCount, 0);
  const names = [...fields.keys(), ...partitions.keys()];
  return { files, names, groups, rowCount, partitions, origin: { fromFile: true, indexNames } };
}

async function chunkOf({ file, index }: RowGroup, name: string): Promise<ColumnChunk> {
  return file.chunk(file.fields.get(name)!, index).catch((error) => Promise.reject(inFile(file.source.label, error)));
}

function decode(reader: ColumnReader, { file }: RowGroup, chunk: ColumnChunk, into: Float64Array): void {
  try {
    reader.decode(chunk, into);
  } catch (error) {
    throw inFile(`${file.source.label}, column "${reader.name}"`, error);
  }
}

/** A partition's value in each row of some groups. */
function partitionColumn(byFile: Column, groups: readonly RowGroup[], rowCount: number): Column {
  const files = new Int32Array(rowCount);
  let row = 0;
  for (const group of groups) files.fill(group.fileIndex, row, (row += group.rowCount));
  return takeFromColumn(byFile, files);
}

/** Holds each column as it is stored, and decodes it when it is first used. */
export async function readFrame(sources: readonly ParquetSource[]): Promise<DataFrame> {
  const { files, names, groups, rowCount, partitions, origin } = await openTable(sources);

  async function load(name: string): Promise<() => Column> {
    const partition = partitions.get(name);
    if (partition) return () => partitionColumn(partition, groups, rowCount);
    const chunks: ColumnChunk[] = [];
    // Any other column is refused by its reader.
    if (files.every(({ fields }) => fields.has(name) && typeof kindOf(fields.get(name)!) === "string"))
      for (const group of groups) chunks.push(await chunkOf(group, name));
    return () => {
      const reader = new ColumnReader(files, name);
      const values = new Float64Array(rowCount);
      do {
        reader.mustRestart = false;
        let row = 0;
        groups.forEach((group, i) => decode(reader, group, chunks[i], values.subarray(row, (row += group.rowCount))));
      } while (reader.mustRestart);
      return reader.column(values);
    };
  }

  const columns: (() => Column)[] = [];
  for (const name of names) columns.push(await load(name));
  return new DataFrame(names, columns, rowCount, origin);
}

type Replay = () => AsyncGenerator<Column>;

/** Decodes the columns in use once, a row group at a time, into a store that the passes read. */
export async function readOnce(
  sources: readonly ParquetSource[],
  openStore: () => Promise<Store>,
  context: Context,
): Promise<Reading> {
  const { files, names, groups, rowCount, partitions, origin } = await openTable(sources);
  const footers = files.map((file) => file.footer());
  /** For each column, how to get it for one row group after another. */
  const kept = new Map<string, Replay>();
  let store: Store | undefined;

  async function keep(name: string, progress: (rows: number) => void): Promise<Replay> {
    const partition = partitions.get(name);
    if (partition) {
      return async function* () {
        for (const group of groups) yield partitionColumn(partition, [group], group.rowCount);
      };
    }
    const reader = new ColumnReader(files, name);
    const parts: Fetch[] = [];
    while (parts.length < groups.length) {
      const group = groups[parts.length];
      const values = new Float64Array(group.rowCount);
      decode(reader, group, await chunkOf(group, name), values);
      const { buffer } = reader.isCoded ? narrowed(values) : values;
      parts.push(await (store ??= await openStore()).keep([new Uint8Array(buffer as ArrayBuffer)]));
      progress(group.rowCount);
      if (reader.mustRestart) [parts.length, reader.mustRestart] = [0, false];
    }
    const Stored = reader.isCoded ? Int32Array : Float64Array;
    return async function* () {
      for await (const [index, bytes] of inTurn(parts))
        yield reader.column(new Stored(bytes, 0, groups[index].rowCount));
    };
  }

  return {
    names,
    ...origin,
    async prepare(columns) {
      const fresh = columns.filter((name) => !kept.has(name));
      const decoded = fresh.filter((name) => !partitions.has(name)).length;
      let cells = 0;
      const progress = (count: number): void => {
        const rows = Math.min(Math.round((cells += count) / decoded), rowCount);
        context.tick({ stage: "reading", pass: 1, rows, fraction: rows / rowCount });
      };
      for (const name of fresh) kept.set(name, await keep(name, progress));
      for (const [index, source] of sources.entries()) {
        if ((await openFile(source)).footer() === footers[index]) continue;
        throw new TildefitError("source-changed", `${source.label} changed while it was being read.`);
      }
    },
    async *portions(columns): AsyncGenerator<Portion> {
      let done = 0;
      const replays = columns.map((name) => kept.get(name)!());
      for (const group of groups) {
        const values = await Promise.all(replays.map(async (replay): Promise<Column> => (await replay.next()).value));
        const rows = new DataFrame(columns, values, group.rowCount, origin);
        yield { rows, fraction: (done += group.rowCount) / rowCount };
      }
    },
    close: async () => store?.remove(),
  };
}
