import type { Context } from "../context";
import { joinColumns, type ValueColumn } from "../data/column";
import { CsvReader, withoutRows, type Block } from "../data/csv/reader";
import { Survey, type Format } from "../data/csv/survey";
import { Ends, TotalsSearch } from "../data/csv/totals";
import { FileDecoder } from "../data/decode";
import { findName, unknownColumn } from "../data/frame";
import { inFile } from "../data/in-file";
import { TildefitError } from "../errors";
import type { CsvFile } from "./csv-file";
import type { Reading } from "./passes";
import { Spill } from "./spill";

/** Cells in a chunk: enough to make each read worth its call, and few enough to stay in cache. */
const CHUNK_CELLS = 1 << 18;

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
    for (const file of files) {
      const ends = new Ends(file.options);
      let positions: number[] | undefined;
      for await (const whole of blocksOf(file, warnOf(file), (count) => (bytes += count))) {
        ends.add(whole);
        const block = withoutRows(whole, totals.get(file) ?? new Set());
        positions ??= columns.map((name) => positionOf(name, block, file, context));
        const place = placeIn(files.length > 1 ? ` of ${file.name}` : "", block.lineOf);
        const converted = positions.map((position, index) => {
          const cells = block.cells(position);
          surveys[index].add(cells, place);
          const format = settled?.[index] ?? surveys[index].format();
          const way = !settled && surveys[index].isEmpty ? "missing" : wayOfReading(format);
          const column = surveys[index].convert(cells, format);
          // Cells that are all missing stand under any format but text.
          misled ||= way !== (assumed[index] ?? way) && (assumed[index] !== "missing" || way === "text");
          assumed[index] = way;
          return column;
        });
        if (!misled) parts.push(converted);
        rows += block.rowCount;
        if (!misled && (rows - spilled) * Math.max(1, columns.length) >= CHUNK_CELLS) await flush();
        context.tick({ stage: "reading", pass: 1, rows, fraction: Math.min(1, bytes / totalBytes) });
      }
      if (!totals.has(file) && (await findTotals(file, ends))) hadTotals = true;
    }
    if (hadTotals) return parse(columns);
    const formats = surveys.map((survey) => survey.format());
    if (misled) return parse(columns, formats);
    if (rows > spilled) await flush();
    kept.kinds = surveys.map((survey, index) => survey.convert([], formats[index]));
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
  const decoder = new FileDecoder(file.options.encoding, warn);
  try {
    for await (const bytes of file.bytes(onBytes)) yield* reader.read(decoder.decode(bytes, false), false);
    yield* reader.read(decoder.decode(new Uint8Array(), true), true);
  } catch (error) {
    throw inFile(file.name, error);
  }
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

function placeIn(file: string, lineOf: Block["lineOf"]): (row: number) => string {
  return (row) => `line ${lineOf(row)}${file}`;
}

/** Equal for formats that give the same values. */
function wayOfReading(format: Format): string {
  return format.kind === "number" ? format.dec : format.kind === "date" ? format.order : format.kind;
}
