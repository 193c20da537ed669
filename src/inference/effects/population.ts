import { quiet, type Context } from "../../context";
import { takeCodes, takeNumbers, type Column } from "../../data/column";
import { DataFrame, findColumn, takeRows, unknownColumn } from "../../data/frame";
import { taskUnderDeadline } from "../../deadline";
import type { Chunk, ModelFrame, NumberSlot, RawColumn } from "../../design/model-frame";
import type { Prepared } from "../../design/prepare";
import type { RowValues } from "../../design/row-values";
import { rowValuesOf, sourceOf, type RowReader } from "../../design/source";
import { TildefitError } from "../../errors";
import { withTraining, type Training } from "../../estimate/training";
import { ONE, ZERO } from "../../expr/algebra";
import {
  asTexts,
  isCategorical,
  logicals,
  numbers,
  texts,
  textToNumber,
  trueRows,
  type PlainColumn,
} from "../../expr/functions/coerce";
import { readDates } from "../../expr/functions/dates";
import type { Answer, Question, Tally } from "../../expr/learning";
import { namesIn, template } from "../../expr/substitute";
import type { Fit } from "../../fitted/fit";
import { newRowsOf } from "../../fitted/new-rows";
import { localRows, type ChunkedRows } from "../../likelihood/local-rows";
import { sums, type Rows } from "../../likelihood/pass";
import { deparse } from "../../parser/deparse";
import { call, name, type Expr } from "../../parser/expr";
import { inSlices, type Task } from "../../task";
import { checkUnchanged, type FittedModel } from "../fitted-model";

/** Raw columns that can be summarised. */
export interface RawRows {
  /** All of them, if they are in memory. */
  readonly data?: DataFrame;
  /** Some values of a raw column, which give its type. */
  like(column: string): PlainColumn;
  ask(questions: readonly Question[]): Task<Answer[]>;
}

/** The rows that effects are taken in: those that were fitted, wherever they are, or new ones. */
export interface Population extends RawRows {
  readonly frame: ModelFrame;
  /** The rows, ready for passes, under a frame that has further slots after those of `frame`. */
  rows(extended: ModelFrame): Rows;
}

/** Rows in memory: their slots, and the raw columns that these were made from. */
export interface HeldRows {
  readonly frame: ModelFrame;
  readonly chunk: Chunk;
  readonly data: DataFrame;
}

/** Further slots are computed for this many rows at a time. */
const PIECE_ROWS = 2 ** 15;

export function sliceOf({ frame, chunk, data }: HeldRows, from: number, count: number): HeldRows {
  const length = Math.min(count, chunk.length - from);
  if (length === chunk.length) return { frame, chunk, data };
  const numbers = chunk.numbers.map((values) => values.subarray(from, from + length));
  const codes = chunk.codes.map((values) => values.subarray(from, from + length));
  const rows = new Int32Array(length).map((_, row) => from + row);
  const columns = data.names.map((_, j) => () => takeRows(data.columnAt(j), rows));
  return { frame, chunk: { length, numbers, codes }, data: new DataFrame(data.names, columns, length) };
}

function extendedChunk({ frame, chunk, data }: HeldRows, extended: ModelFrame, context: Context): Chunk {
  const values = rowValuesOf(data, { ...context, functions: frame.functions ?? context.functions });
  const numbers = values.numbers(extended.numbers.slice(frame.numbers.length).map(({ expr }) => expr));
  const codes = extended.factors.slice(frame.factors.length).map(({ expr, levels, label }) => {
    const found = values.codes(expr, levels, label);
    if (found.includes(-1)) throw new TildefitError("bad-data", `${label} is missing in some of the rows.`);
    return found;
  });
  return { length: chunk.length, numbers: [...chunk.numbers, ...numbers], codes: [...chunk.codes, ...codes] };
}

function extendedRows(
  scan: (visit: (rows: HeldRows) => void) => Task<void>,
  count: number,
  frame: ModelFrame,
  context: Context,
): Rows {
  const inPieces: ChunkedRows["scan"] = (visit) =>
    scan((rows) => {
      for (let from = 0; from < rows.chunk.length; from += PIECE_ROWS)
        visit(extendedChunk(sliceOf(rows, from, PIECE_ROWS), frame, context), (row) => from + row);
    });
  return localRows({ frame, count, scan: inPieces }, context);
}

function plain(column: Column, columnName: string): PlainColumn {
  if (column.kind !== "matrix") return column;
  throw new TildefitError("unsupported", `${columnName} is a matrix, and only a single column can be set or varied.`);
}

export function summarised(data: DataFrame, context: Context): RawRows {
  const like = (column: string): PlainColumn => {
    const found = findColumn(data, column, context);
    if (found) return plain(found, column);
    throw unknownColumn(column, data.names);
  };
  return {
    data,
    like,
    *ask(questions) {
      const names = [...new Set(questions.flatMap(({ expr }) => [...namesIn(expr)]))];
      const own = new DataFrame(names, names.map(like), data.rowCount);
      return yield* (yield* sourceOf(own).open(names, context)).ask(questions);
    },
  };
}

export function heldPopulation(rows: HeldRows, context: Context): Population {
  const { frame, chunk, data } = rows;
  const scan = (visit: (rows: HeldRows) => void): Task<void> =>
    inSlices(chunk.length, (from, to) => visit(sliceOf(rows, from, to - from)));
  return {
    ...summarised(data, context),
    frame,
    rows: (extended) => extendedRows(scan, chunk.length, extended, context),
  };
}

export function withColumn(data: DataFrame, columnName: string, column: Column): DataFrame {
  const columns = data.names.map((_, j) => data.sharedColumn(j));
  return new DataFrame([...data.names, columnName], [...columns, column], data.rowCount);
}

/** The raw columns of the rows that were fitted. Those that the model reads are its own, and no later edit changes them. */
export function fittedRows({ frame, chunk, kept, raw }: Prepared & { chunk: Chunk }, dataset: DataFrame): HeldRows {
  const names = [...new Set([...dataset.names, ...frame.columns.map((column) => column.name)])];
  const columns = names.map((columnName) => (): Column => {
    const column = raw?.get(columnName) ?? dataset.columnAt(dataset.names.indexOf(columnName));
    const isBare = ({ expr }: NumberSlot): boolean => expr.kind === "name" && expr.name === columnName;
    const [values, slot] = [chunk.numbers[frame.numbers.findIndex(isBare)], frame.factors.findIndex(isBare)];
    if (values && column.kind === "number") return { ...column, values, names: undefined, borrowed: undefined };
    if (slot < 0 || !isCategorical(column)) return kept ? takeRows(column, kept) : column;
    const ordered = column.kind === "factor" && column.ordered;
    return { kind: "factor", codes: chunk.codes[slot], levels: frame.factors[slot].levels, ordered };
  });
  return { frame, chunk, data: new DataFrame(names, columns, chunk.length) };
}

/** The new rows that have all that the predictions read, and their positions in `given`. */
export function completeRows(
  fit: Fit,
  given: DataFrame,
  quantities: readonly Expr[],
  context: Context,
): HeldRows & { readonly kept: Int32Array } {
  const { frame } = fit;
  const inputs = quantities.flatMap((quantity) => [...namesIn(quantity)]);
  const chunk = newRowsOf(fit, given, context, inputs);
  const isComplete = new Float64Array(chunk.length).fill(1);
  const coded = new Set(fit.predictors.flatMap(({ design }) => design.columns.flatMap(({ factors }) => factors)));
  for (const values of chunk.numbers) values.forEach((value, row) => Number.isNaN(value) && (isComplete[row] = 0));
  for (const slot of coded) chunk.codes[slot].forEach((code, row) => code < 0 && (isComplete[row] = 0));
  const kept = trueRows(isComplete);
  const isAll = kept.length === chunk.length;
  const names = [...new Set([...given.names, ...frame.columns.map((column) => column.name)])];
  const columns = names.map((columnName) => (): Column => {
    const found = findColumn(given, columnName, quiet(context));
    if (!found) throw unknownColumn(columnName, given.names);
    const fitted = frame.columns.find((column) => column.name === columnName);
    const column = fitted && !isCategorical(found) === (fitted.type !== "text") ? found : asFitted(found, fitted);
    return isAll ? column : takeRows(column, kept);
  });
  const data = new DataFrame(names, columns, kept.length);
  if (isAll) return { frame, chunk, data, kept };
  const numbers = chunk.numbers.map((values) => (values.length > 0 ? takeNumbers(values, kept) : values));
  const codes = chunk.codes.map((values) => (values.length > 0 ? takeCodes(values, kept) : values));
  return { frame, chunk: { length: kept.length, numbers, codes }, data, kept };
}

/** New rows may give a level as `4` or as `"4"`, and a date as text. */
function asFitted(column: Column, fitted?: RawColumn): Column {
  return fitted && fitted.type !== "matrix" ? valuesOfType(fitted.type, asTexts(column)) : column;
}

/** Values of a raw column, from the text that names them as levels. */
export function valuesOfType(type: RawColumn["type"], labels: readonly (string | null)[]): PlainColumn {
  if (type === "date") return { kind: "number", values: readDates(labels), type };
  if (type === "logical") return logicals(labels.map((label) => (label === null ? NaN : +(label === "TRUE"))));
  return type === "number" ? numbers(labels.map(textToNumber)) : texts(labels);
}

/** A test that picks the rows that were fitted from all those of their source. */
function isFitted({ subset, numbers, factors, required, inputs, dropsZeroWeights }: ModelFrame): Expr {
  const weight = dropsZeroWeights && inputs.find((input) => input.name === "weight");
  return [
    ...(subset ? [subset] : []),
    ...[...[...numbers, ...factors].map(({ expr }) => expr), ...required].map((x) => template("!is.na(x)", { x })),
    ...(weight ? [call("!=", numbers[weight.slot].expr, ZERO)] : []),
  ].reduce((all, test) => call("&", all, test));
}

/** Rows in a stream or a database. */
function remotePopulation({ prepared, rows, reframed }: Training, context: Context): Population {
  const { frame, count } = prepared;
  const reader = prepared.reader as RowReader;
  const names = frame.columns.map((column) => column.name);
  const scan = (visit: (rows: HeldRows) => void): Task<void> =>
    prepared.scan((chunk, sourceRow, source) => {
      const values = source as RowValues;
      const kept = new Int32Array(chunk.length).map((_, row) => sourceRow(row) - values.firstRow);
      const columns = names.map((column) => () => takeRows(values.rawColumn(column), kept));
      visit({ frame, chunk, data: new DataFrame(names, columns, chunk.length) });
    });
  const extend = (extended: ModelFrame): Rows => reframed?.(extended) ?? extendedRows(scan, count, extended, context);
  const isAll = prepared.missing === 0 && !frame.subset && !frame.dropsZeroWeights;
  return {
    frame: rows.frame,
    like: (column) => plain(reader.sample.column(name(column)), column),
    rows: extend,
    *ask(questions) {
      if (isAll) return yield* reader.ask(questions);
      const fitted = isFitted(frame);
      const masked = (x: Expr): Expr => template("ifelse(fitted, as.numeric(x), NaN)", { fitted, x });
      const answers = yield* reader.ask(
        questions.map(({ kind, expr }) => ({ kind, expr: kind === "moments" ? masked(expr) : expr })),
      );
      for (const [i, { kind, expr }] of questions.entries()) {
        if (kind === "moments") continue;
        const { levels } = answers[i] as Tally;
        const factors = [...frame.factors, { label: deparse(expr), expr, levels }];
        const [counts] = yield* extend({ ...frame, factors }).total({ totals: [{ of: ONE, by: factors.length - 1 }] });
        answers[i] = { levels, counts };
      }
      return answers;
    },
  };
}

/** The rows that were fitted, if they are in memory. */
export function heldRowsOf({ origin }: FittedModel): HeldRows | undefined {
  const { prepared, dataset } = origin ?? {};
  return prepared?.chunk && dataset?.kind === "frame"
    ? fittedRows({ ...prepared, chunk: prepared.chunk }, dataset)
    : undefined;
}

/** Opens the rows that were fitted, with any `further` columns of their source. */
export function withPopulation<T>(
  model: FittedModel,
  further: readonly string[],
  purpose: string,
  context: Context,
  work: (population: Population) => Task<T>,
): Task<T> {
  const held = heldRowsOf(model);
  if (held) return taskUnderDeadline(context, work(heldPopulation(held, context)));
  if (!model.origin) {
    const message = `${purpose} needs rows, and a saved model does not keep those that were fitted. Give it newdata.`;
    throw new TildefitError("no-rows", message);
  }
  const { dataset, spec } = model.origin;
  // An input that is never missing opens a column, and drops no row.
  const gaps = further.map((column) => ({ name: `is.na(${column})`, expr: call("is.na", name(column)) }));
  const inputs = [...(spec.inputs ?? []), ...gaps];
  return withTraining({ dataset, spec: { ...spec, inputs } }, quiet(context), function* (training) {
    yield* checkUnchanged(model, training.rows);
    const flags = gaps.map((gap) => name(gap.name));
    const missing = gaps.length > 0 ? (yield* sums(training.rows, flags)).findIndex(Boolean) : -1;
    if (missing >= 0) throw new TildefitError("bad-data", `${further[missing]} is missing in some of the rows.`);
    return yield* work(remotePopulation(training, context));
  });
}
