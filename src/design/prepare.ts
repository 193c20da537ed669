import type { Context } from "../context";
import { lengthOf, type Column } from "../data/column";
import { DataFrame } from "../data/frame";
import { TildefitError } from "../errors";
import { countCodes } from "../expr/learning";
import { namesIn } from "../expr/substitute";
import { memoized } from "../memo";
import { copyOf } from "../numeric/pool";
import { name } from "../parser/expr";
import { isPauseDue, needsSlices, pause, type Task } from "../task";
import { designOf } from "./design";
import type { FrameSpec } from "./frame-spec";
import { trimLevels } from "./levels";
import { scanChunk, type Chunk, type Design, type ModelFrame, type RawColumn } from "./model-frame";
import { withNameHint } from "./name-hints";
import { areNumbers, numericFormulaOf } from "./numeric-formula";
import { withRandomTerms, type RandomTerm } from "./random-terms";
import { resolveTerms, type ResolvedTerms } from "./resolve-terms";
import type { RowValues } from "./row-values";
import { readSchema, type Schema } from "./schema";
import { missingIn, RowSelector, type Copier, type Selection } from "./select";
import { selectInSlices } from "./slices";
import { sourceOf, type RowCounts, type RowReader, type Source } from "./source";
import type { Terms } from "./terms";

export type { FrameSpec, NamedExpr } from "./frame-spec";

/** A model's rows, checked and ready for passes. */
export interface Prepared extends RowCounts {
  readonly frame: ModelFrame;
  /** One for each side. */
  readonly designs: readonly Design[];
  readonly terms: readonly Terms[];
  readonly randomTerms: readonly RandomTerm[];
  /** All rows to fit, when they are in memory. */
  readonly chunk?: Chunk;
  /** Their positions in the data, when some were dropped. */
  readonly kept?: Int32Array;
  /** The positions in the data of the rows dropped as missing, when some were dropped. */
  readonly omitted?: Int32Array;
  /** In memory: the raw columns, in all rows, that neither a slot nor the data can be relied on to give again. */
  readonly raw?: ReadonlyMap<string, Column>;
  /** The source of rows that are not in memory. */
  readonly reader?: RowReader;
  /** Visits the rows to fit. `sourceRow` gives the position in the data of a chunk's row, and a stream gives its `source`. */
  scan(visit: (chunk: Chunk, sourceRow: (row: number) => number, source?: RowValues) => void): Task<void>;
}

/** With no data, a script's vectors are the columns, and the first of them decides the number of rows. */
function rowsOfScript({ response, inputs, scope }: FrameSpec, sides: readonly Terms[]): Source {
  const exprs = [
    response ?? [],
    ...sides.map(({ variables }) => [...variables.values()]),
    inputs?.map(({ expr }) => expr) ?? [],
  ].flat();
  for (const expr of exprs) {
    const column = scope?.lookup(expr);
    if (column && lengthOf(column) > 1) return sourceOf(new DataFrame([], [], lengthOf(column)));
  }
  return sourceOf(new DataFrame([], [], 1));
}

function* countRows(reader: RowReader, frame: ModelFrame, selector: RowSelector): Task<RowCounts> {
  let [count, missing] = [0, 0];
  const levelCounts = frame.factors.map(({ levels }) => new Float64Array(levels.length));
  yield* reader.scan((rows) => {
    const part = rowCountsOf(selector.select(rows), frame);
    count += part.count;
    missing += part.missing;
    part.levelCounts.forEach((counts, slot) =>
      counts.forEach((rowCount, code) => (levelCounts[slot][code] += rowCount)),
    );
  });
  return { count, missing, levelCounts };
}

function rowCountsOf({ chunk, omitted }: Selection, { factors }: ModelFrame): RowCounts {
  const levelCounts = factors.map(({ levels }, slot) => countCodes(chunk.codes[slot], levels.length));
  return { count: chunk.length, missing: omitted?.length ?? 0, levelCounts };
}

function noRows(frame: ModelFrame, { sample }: RowReader, missing: number): TildefitError {
  const empty = missing > 0 && missingIn(frame, sample, (flags) => !flags.includes(0));
  const filters = [
    frame.subset && "is outside the subset",
    missing > 0 && "has a missing value",
    frame.dropsZeroWeights && "has no weight",
  ];
  const cause = empty
    ? `${empty} is missing in every row${/(mean|sd|var|min|max|sum|median)\(/.test(empty) ? ". A summary of values that include NA needs na.rm = TRUE" : ""}`
    : `every row ${filters.filter(Boolean).join(" or ")}`;
  return new TildefitError("no-rows", `There are no rows to fit: ${cause}.`);
}

/** Opens the rows, and learns from them what the formula's transforms and factors need. */
export function* openRows(
  spec: FrameSpec,
  data: Source,
  context: Context,
): Task<Pick<ResolvedTerms, "terms" | "bars"> & { reader: RowReader; schema: Schema; designs?: readonly Design[] }> {
  const numeric = numericFormulaOf(spec, data, context);
  const resolved = numeric?.resolved ?? resolveTerms(spec, data, context);
  const { terms, bars, columns } = resolved;
  try {
    const source = data.names.length === 0 && spec.scope ? rowsOfScript(spec, terms) : data;
    const reader = yield* source.open(columns, context);
    if (reader.complete && reader.sample.length === 0) throw new TildefitError("no-rows", "The data has no rows.");
    if (numeric && areNumbers(columns, reader))
      return { terms, bars, reader, schema: numeric.schema, designs: numeric.designs };
    return { terms, bars, reader, schema: yield* readSchema(spec, resolved, source, reader, context) };
  } catch (error) {
    throw withNameHint(error, data.names);
  }
}

/**
 * Takes one look at a model's rows. As in R, transforms and aggregates learn from all of them, and then the rows that
 * are outside the subset or have a missing value are dropped, and so are those of weight zero.
 */
export function* prepare(spec: FrameSpec, data: Source, context: Context, copy?: Copier): Task<Prepared> {
  const { terms, bars, reader, schema, designs: known } = yield* openRows(spec, data, context);
  const selector = new RowSelector(schema.frame, spec.naAction === "fail", context);
  const isSliced = reader.complete && needsSlices(reader.sample.length) && !schema.frame.rowOrder;
  const selection = isSliced
    ? yield* selectInSlices(selector, reader.sample)
    : reader.complete
      ? selector.select(reader.sample, copy)
      : undefined;
  const counted = selection
    ? rowCountsOf(selection, schema.frame)
    : yield* reader.countRows?.(schema.frame, spec.naAction === "fail") ?? countRows(reader, schema.frame, selector);
  if (counted.count === 0) throw noRows(schema.frame, reader, counted.missing);
  const trimmed = trimLevels(schema, counted.levelCounts, spec, context);
  const { frame, levelCounts, convert, randomTerms } = withRandomTerms(trimmed, bars, context);
  if (isPauseDue()) yield pause();
  const chunk = selection && owned(convert(selection.chunk), selection);
  const designs = known ?? spec.sides.map((_, index) => designOf(terms[index], frame, context, schema.offsets[index]));
  return {
    frame,
    designs,
    terms,
    randomTerms,
    count: counted.count,
    missing: counted.missing,
    levelCounts,
    chunk,
    kept: selection?.kept,
    omitted: selection?.omitted,
    raw: selection && rawColumnsOf(frame, reader.sample),
    reader: selection ? undefined : reader,
    scan: scannerOf(chunk ? { chunk, kept: selection.kept } : reader, selector, convert),
  };
}

/** The raw columns that a script's variables gave, or that the slots hold only after a transform. */
const unheldColumns = memoized(({ columns, numbers, factors }: ModelFrame): readonly RawColumn[] => {
  const transformed = [...numbers.filter(({ expr }) => expr.kind !== "name"), ...factors];
  const unheld = new Set(transformed.flatMap(({ expr }) => [...namesIn(expr)]));
  for (const { expr } of numbers) if (expr.kind === "name") unheld.delete(expr.name);
  return columns.filter((column) => column.outside || unheld.has(column.name));
});

/** Marginal effects vary these columns, so the model copies any that its caller may change. */
function rawColumnsOf(frame: ModelFrame, rows: RowValues): Prepared["raw"] {
  const unheld = unheldColumns(frame);
  if (unheld.length === 0) return undefined;
  const own = (column: Column): Column =>
    column.kind === "number" && column.borrowed
      ? { ...column, values: copyOf(column.values), borrowed: false }
      : column;
  return new Map(unheld.map((column) => [column.name, own(rows.column(name(column.name)))]));
}

/** The chunk with copies in place of the caller's columns. */
function owned({ length, numbers, codes }: Chunk, { borrowed = [] }: Selection): Chunk {
  const columns = numbers.slice();
  for (const slot of borrowed) columns[slot] = copyOf(numbers[slot]);
  return { length, numbers: columns, codes };
}

/** Rows in memory are held as their chunk alone, so that a model does not keep the data it was given alive. */
function scannerOf(
  rows: Selection | RowReader,
  selector: RowSelector,
  convert: (chunk: Chunk) => Chunk,
): Prepared["scan"] {
  if ("chunk" in rows) return (visit) => scanChunk(rows.chunk, visit, rows.kept);
  return (visit) =>
    rows.scan((values) => {
      const { chunk, kept } = selector.select(values);
      if (chunk.length > 0) visit(convert(chunk), (row) => values.firstRow + (kept?.[row] ?? row), values);
    });
}
