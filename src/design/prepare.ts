import type { Context } from "../context";
import { lengthOf, type Column, type MatrixColumn } from "../data/column";
import { DataFrame } from "../data/frame";
import { TildefitError } from "../errors";
import { countCodes } from "../expr/learning";
import { copyOf } from "../numeric/pool";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";
import { designOf } from "./design";
import { draftFrame, type Draft } from "./draft";
import { Freezer } from "./freeze";
import { trimLevels } from "./levels";
import type { Chunk, Design, ModelFrame } from "./model-frame";
import { outlineOf, type Outline } from "./outline";
import { missingIn, RowSelector, type Copier, type Selection } from "./select";
import { sourceOf, type Census, type Reading, type Scope, type Source } from "./source";
import type { Terms } from "./terms";

/** An expression under a name. */
export interface NamedExpr {
  readonly name: string;
  readonly expr: Expr;
}

/** All that a model takes from its rows. */
export interface FrameSpec {
  readonly response?: Expr;
  /** `"binomial"` also takes a factor, or counts of successes and failures. An `"ignored"` one only drops missing rows. */
  readonly responseKind?: "numeric" | "binomial" | "ignored";
  /** The right-hand sides: one, or more for two-part and concomitant formulas. */
  readonly sides: readonly Expr[];
  /** Further columns of numbers, such as those of a written likelihood. */
  readonly inputs?: readonly NamedExpr[];
  readonly weights?: Expr;
  /** It is added to the offsets of the first side. */
  readonly offset?: Expr;
  readonly subset?: Expr;
  /** Codings by the label of their factor. */
  readonly contrasts?: ReadonlyMap<string, string | MatrixColumn>;
  /** Columns defined from the raw ones, in order. */
  readonly declarations?: readonly NamedExpr[];
  readonly naAction?: "omit" | "exclude" | "fail";
  /** Keeps the levels that no row has, as R's `model.matrix` does. */
  readonly keepUnusedLevels?: boolean;
  readonly scope?: Scope;
}

/** A model's rows, checked and ready for passes. */
export interface Prepared extends Census {
  readonly frame: ModelFrame;
  /** One for each side. */
  readonly designs: readonly Design[];
  readonly terms: readonly Terms[];
  /** All rows to fit, when they are in memory. */
  readonly chunk?: Chunk;
  /** Their positions in the data, when some were dropped. */
  readonly kept?: Int32Array;
  /** The positions in the data of the rows dropped as missing, when some were dropped. */
  readonly omitted?: Int32Array;
  /** Visits the rows to fit. `sourceRow` gives the position in the data of a chunk's row. */
  scan(visit: (chunk: Chunk, sourceRow: (row: number) => number) => void): Task<void>;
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

function* countRows(reading: Reading, frame: ModelFrame, selector: RowSelector): Task<Census> {
  let [count, missing] = [0, 0];
  const levelCounts = frame.factors.map(({ levels }) => new Float64Array(levels.length));
  yield* reading.scan((rows) => {
    const part = censusOf(selector.select(rows), frame);
    count += part.count;
    missing += part.missing;
    part.levelCounts.forEach((counts, slot) =>
      counts.forEach((rowCount, code) => (levelCounts[slot][code] += rowCount)),
    );
  });
  return { count, missing, levelCounts };
}

function censusOf({ chunk, omitted }: Selection, { factors }: ModelFrame): Census {
  const levelCounts = factors.map(({ levels }, slot) => countCodes(chunk.codes[slot], levels.length));
  return { count: chunk.length, missing: omitted?.length ?? 0, levelCounts };
}

function noRows(frame: ModelFrame, { sample }: Reading, missing: number): TildefitError {
  const empty = missing > 0 && missingIn(frame, sample, (flags) => !flags.includes(0));
  const filters = [
    frame.subset && "is outside the subset",
    missing > 0 && "has a missing value",
    frame.nonNegative.length > 0 && "has no weight",
  ];
  const cause = empty
    ? `${empty} is missing in every row${/(mean|sd|var|min|max|sum|median)\(/.test(empty) ? ". A summary of values that include NA needs na.rm = TRUE" : ""}`
    : `every row ${filters.filter(Boolean).join(" or ")}`;
  return new TildefitError("no-rows", `There are no rows to fit: ${cause}.`);
}

/** A single row is left out, since there a constant passes for a column. */
function areNumbers(columns: readonly string[], { sample }: Reading): boolean {
  const isNumbers = (column: Column): boolean => column.kind === "number" && column.type !== "date";
  return sample.length > 1 && columns.every((column) => isNumbers(sample.rawColumn(column)));
}

function* learnDraft(
  spec: FrameSpec,
  outline: Outline,
  source: Source,
  reading: Reading,
  context: Context,
): Task<Draft> {
  const { terms, declarations, resolved } = outline;
  const freezer = new Freezer({ reading, resolved, names: source.names, scope: spec.scope }, context);
  const drafting = draftFrame(spec.declarations?.length ? { ...spec, declarations } : spec, terms, freezer);
  let step = drafting.next([]);
  while (!step.done) step = drafting.next(yield* reading.ask(step.value));
  return step.value;
}

/**
 * Takes one look at a model's rows. As in R, transforms and aggregates learn from all of them, and then the rows that
 * are outside the subset or have a missing value are dropped, and so are those of weight zero.
 */
export function* prepare(spec: FrameSpec, data: Source, context: Context, copy?: Copier): Task<Prepared> {
  const outline = outlineOf(spec, data, context);
  const { terms } = outline;
  const source = data.names.length === 0 && spec.scope ? rowsOfScript(spec, terms) : data;
  const reading = yield* source.open(outline.columns, context);
  if (reading.complete && reading.sample.length === 0) throw new TildefitError("no-rows", "The data has no rows.");
  const learnsNothing = outline.isArithmetic && areNumbers(outline.columns, reading);
  const known = learnsNothing ? outline.ofNumbers : undefined;
  const draft = known?.draft ?? (yield* learnDraft(spec, outline, source, reading, context));

  const selector = new RowSelector(draft.frame, spec.naAction === "fail", context);
  const selection = reading.complete ? selector.select(reading.sample, copy) : undefined;
  const census = selection
    ? censusOf(selection, draft.frame)
    : yield* reading.census?.(draft.frame, spec.naAction === "fail") ?? countRows(reading, draft.frame, selector);
  if (census.count === 0) throw noRows(draft.frame, reading, census.missing);
  const { frame, levelCounts, convert } = trimLevels(
    draft,
    census.levelCounts,
    spec.keepUnusedLevels ?? false,
    context,
  );
  const chunk = selection && owned(convert(selection.chunk), selection);
  const designs = known?.designs ?? terms.map((side, index) => designOf(side, frame, context, draft.offsets[index]));
  // A comparison makes a factor, and row numbers in a subset make a column.
  if (learnsNothing && !known && frame.factors.length === 0 && !frame.columns.some((column) => column.outside))
    outline.ofNumbers = { draft, designs };
  return {
    frame,
    designs,
    terms,
    count: census.count,
    missing: census.missing,
    levelCounts,
    chunk,
    kept: selection?.kept,
    omitted: selection?.omitted,
    scan: scannerOf(chunk ? { chunk, kept: selection.kept } : reading, selector, convert),
  };
}

/** The chunk with copies in place of the caller's columns. */
function owned({ length, numbers, codes }: Chunk, { borrowed = [] }: Selection): Chunk {
  const columns = numbers.map((column, slot) => (borrowed.includes(slot) ? copyOf(column) : column));
  return { length, numbers: columns, codes };
}

/** Rows in memory are held as their chunk alone, so that a model does not keep the data it was given alive. */
function scannerOf(
  rows: Selection | Reading,
  selector: RowSelector,
  convert: (chunk: Chunk) => Chunk,
): Prepared["scan"] {
  if ("chunk" in rows) return (visit) => scanSelection(rows, visit);
  return (visit) =>
    rows.scan((values) => {
      const { chunk, kept } = selector.select(values);
      if (chunk.length > 0) visit(convert(chunk), (row) => values.firstRow + (kept?.[row] ?? row));
    });
}

function* scanSelection({ chunk, kept }: Selection, visit: Parameters<Prepared["scan"]>[0]): Task<void> {
  visit(chunk, (row) => kept?.[row] ?? row);
}
