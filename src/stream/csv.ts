import type { Context } from "../context";
import { joinColumns, type ValueColumn } from "../data/column";
import { withoutRows, type Block } from "../data/csv/block";
import type { ColumnCells } from "../data/csv/column-cells";
import { CsvReader } from "../data/csv/reader";
import { Survey, type Format } from "../data/csv/survey";
import { Ends, TotalsSearch } from "../data/csv/totals";
import { findName, unknownColumn } from "../data/frame";
import { inFile } from "../data/in-file";
import { TildefitError } from "../errors";
import type { CsvFile } from "./csv-file";
import type { Reading } from "./passes";
import { Spill } from "./spill";

/** Cells in a chunk: enough to make each read worth its call, and few enough to stay in cache. */
const CHUNK_CELLS = 1 << 18;
/** The most text that waits to be converted. */
const BATCH_BYTES = 1 << 22;

const ignore = (): void => undefined;

/** Parses the files once, and keeps the columns that are asked for in a store, from which every pass reads. */
export async function readCsvFiles(files: readonly CsvFile[], context: Context): Promise<Reading> {
  const states = await Promise.all(files.map((file) => file.state()));
  const totalBytes = states.reduce((sum, { size }) => sum + size, 0);
  const { layout } = await firstBlock(files[0]);
  let spill: Spill | undefined;
  /** The rows of totals in each file that has been read to its end. */
  const totals = new Map<CsvFile, ReadonlySet<number>>();
  const warnOf = (file: CsvFile) => (message: string) => {
    if (!totals.has(file)) context.warn("file", files.length > 1 ? `${file.name}: ${message}` : message);
  };

  /** Whether the file has rows of totals. */
  async function findTotals(file: CsvFile, ends: Ends): Promise<boolean> {
    let search = ends.search();
    if (!search) {
      search = new TotalsSearch(file.options);
      for await (const block of blocksOf(file, ignore, ignore)) {
        search.add(block);
        context.tick();
      }
    }
    const rows = search.conclude(warnOf(file));
    totals.set(file, rows);
    return rows.size > 0;
  }

  async function checkUnchanged(): Promise<void> {
    for (const [index, file] of files.entries()) {
      const now = await file.state().catch(() => undefined);
      if (now?.size === states[index].size && now.modified === states[index].modified) continue;
      throw new TildefitError("source-changed", `${file.name} changed while it was being read.`);
    }
  }

  /** Parses all rows. Without `settled` formats it converts by the cells so far, and starts again if that misled it. */
  async function parse(columns: readonly string[], settled?: readonly Format[]): Promise<void> {
    await spill?.remove();
    const kept = (spill = new Spill(await files[0].store(), columns));
    const surveys = columns.map(
      (name) => new Survey(name, layout.classes[layout.names.indexOf(name)], layout, files[0].options),
    );
    const assumed: string[] = [];
    let [misled, hadTotals] = [false, false];
    let parts: ValueColumn[][] = [];
    let [rows, spilled, bytes] = [0, 0, 0];
    const flush = async (): Promise<void> => {
      await kept.add(
        columns.map((_, index) => joinColumns(parts.map((part) => part[index]))),
        rows - spilled,
      );
      [parts, spilled] = [[], rows];
    };
    const convert = (survey: Survey, cells: ColumnCells, index: number): ValueColumn => {
      const format = settled?.[index] ?? survey.format();
      const way = !settled && survey.isEmpty ? "missing" : wayOfReading(format);
      // Cells that are all missing stand under any format but text.
      misled ||= way !== (assumed[index] ?? way) && (assumed[index] !== "missing" || way === "text");
      assumed[index] = way;
      return survey.convert(cells, format);
    };
    for (const file of files) {
      const ends = new Ends(file.options);
      const label = files.length > 1 ? ` of ${file.name}` : "";
      let positions: number[] | undefined;
      const source = blocksOf(file, warnOf(file), (count) => (bytes += count));
      for await (const batch of batchesOf(source, CHUNK_CELLS / columns.length)) {
        for (const block of batch) ends.add(block);
        const blocks = batch.map((block) => withoutRows(block, totals.get(file)));
        positions ??= columns.map((name) => positionOf(name, blocks[0], file, context));
        const converted = positions.map((position, index) =>
          convert(surveys[index], surveys[index].add(blocks, position, label), index),
        );
        if (!misled) parts.push(converted);
        for (const block of blocks) rows += block.rowCount;
        if (!misled && (rows - spilled) * Math.max(1, columns.length) >= CHUNK_CELLS) await flush();
        context.tick({ stage: "reading", pass: 1, rows, fraction: Math.min(1, bytes / totalBytes) });
      }
      if (!totals.has(file) && (await findTotals(file, ends))) hadTotals = true;
    }
    if (hadTotals) return parse(columns);
    const formats = surveys.map((survey) => survey.format());
    if (misled) return parse(columns, formats);
    if (rows > spilled) await flush();
    kept.kinds = surveys.map((survey, index) => survey.convert(survey.add([], 0), formats[index]));
  }

  return {
    names: layout.names,
    fromFile: true,
    async prepare(columns) {
      if (!spill?.holds(columns)) await parse([...new Set([...(spill?.names ?? []), ...columns])]);
      await checkUnchanged();
    },
    portions: (columns) => spill!.portions(columns),
    close: async () => spill?.remove(),
  };
}

async function* blocksOf(
  file: CsvFile,
  warn: (message: string) => void,
  onBytes: (count: number) => void,
): AsyncGenerator<Block> {
  const reader = new CsvReader(file.options, warn);
  try {
    for await (const bytes of file.bytes(onBytes)) yield* reader.read(bytes);
    yield* reader.finish();
  } catch (error) {
    throw inFile(file.name, error);
  }
}

async function* batchesOf(blocks: AsyncIterable<Block>, mostRows: number): AsyncGenerator<Block[]> {
  let batch: Block[] = [];
  let [rows, bytes] = [0, 0];
  for await (const block of blocks) {
    batch.push(block);
    [rows, bytes] = [rows + block.rowCount, bytes + block.bytes.length];
    if (rows < mostRows && bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, rows, bytes] = [[], 0, 0];
  }
  if (batch.length > 0) yield batch;
}

async function firstBlock(file: CsvFile): Promise<Block> {
  const blocks = blocksOf(file, ignore, ignore);
  const { value } = await blocks.next();
  await blocks.return(undefined);
  return value;
}

function positionOf(name: string, { layout }: Block, file: CsvFile, context: Context): number {
  const index = findName(layout.names, name, context);
  if (index < 0) throw inFile(file.name, unknownColumn(name, layout.names));
  return layout.positions[index];
}

/** Equal for formats that give the same values. */
function wayOfReading(format: Format): string {
  return format.kind === "number" ? format.dec : format.kind === "date" ? format.order : format.kind;
}
