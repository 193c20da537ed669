import type { Context } from "../context";
import { takeCodes, takeNumbers } from "../data/column";
import { numberText } from "../data/number-text";
import { TildefitError } from "../errors";
import { missingFlags } from "../expr/functions/coerce";
import { fold, namesIn } from "../expr/substitute";
import { sumOf } from "../numeric/sums";
import { deparse } from "../parser/deparse";
import { name, type Expr } from "../parser/expr";
import type { Chunk, FactorSlot, ModelFrame, NumberSlot } from "./model-frame";
import { isPrimitiveCall, withoutLevels, type RowValues } from "./row-values";

/** The rows of some data that a model is fitted to. */
export interface Selection {
  readonly chunk: Chunk;
  /** Their positions in the data, unless they are all of it. */
  readonly kept?: Int32Array;
  /** The positions of the subset's rows that were dropped as missing. */
  readonly omitted?: Int32Array;
  /** The slots of the chunk's numbers that are still the caller's, who may change them later. */
  readonly borrowed?: readonly number[];
}

/** Copies the caller's columns and checks them in one reading. It gives nothing if a value is not finite. */
export type Copier = (columns: readonly Float64Array[], context: Context) => Float64Array[] | undefined;

const [KEPT, MISSING, EXCLUDED] = [0, 1, 2];

function isBorrowed({ expr }: NumberSlot, rows: RowValues): boolean {
  const column = isPrimitiveCall(expr) ? undefined : rows.column(expr);
  return column?.kind === "number" && column.borrowed === true;
}

function ownCodes({ expr }: FactorSlot, codes: Int32Array, rows: RowValues): Int32Array {
  const column = rows.column(withoutLevels(expr));
  return column.kind === "factor" && column.codes === codes ? new Int32Array(codes) : codes;
}

/** What becomes of each row. It takes no memory until a row is dropped. */
class RowStatuses {
  of?: Uint8Array;

  constructor(private readonly length: number) {}

  drop(row: number, status: number): void {
    this.of ??= new Uint8Array(this.length);
    if (this.of[row] === KEPT) this.of[row] = status;
  }

  dropMissing(values: Float64Array): void {
    for (let row = 0; row < values.length; row++) if (Number.isNaN(values[row])) this.drop(row, MISSING);
  }

  dropZeros(values: Float64Array): void {
    for (let row = 0; row < values.length; row++) if (values[row] === 0) this.drop(row, EXCLUDED);
  }

  /** The first row that is kept so far and has a value outside these bounds, or -1. */
  firstOutside(values: Float64Array, lowest: number): number {
    for (let row = 0; row < values.length; row++) {
      if ((values[row] < lowest || values[row] === Infinity) && !this.of?.[row]) return row;
    }
    return -1;
  }

  rowsWith(status: number, order?: Int32Array): Int32Array | undefined {
    const statuses = this.of;
    if (order) return order.filter((row) => (statuses?.[row] ?? KEPT) === status);
    if (!statuses) return undefined;
    const rows = new Int32Array(statuses.length);
    let count = 0;
    for (let row = 0; row < statuses.length; row++) if (statuses[row] === status) rows[count++] = row;
    return count < rows.length / 2 ? rows.slice(0, count) : rows.subarray(0, count);
  }
}

/** The rows that `na.exclude` gives results for: those fitted and those missing, in the order of the subset. */
export function listedRows(
  { rowOrder }: ModelFrame,
  kept: Int32Array,
  omitted = new Int32Array() as Int32Array,
): Int32Array {
  const rows = new Int32Array(kept.length + omitted.length);
  rows.set(kept);
  rows.set(omitted, kept.length);
  if (!rowOrder) return rows.sort();
  const listed = new Set(rows);
  return rowOrder.filter((row) => listed.has(row));
}

/** Whether `expr` computes with its columns, and has no way of its own to be missing. */
export function isPlainArithmetic(expr: Expr): boolean {
  const canBeMissing = (node: Expr, args: boolean[]): boolean =>
    node.kind === "call"
      ? !isPrimitiveCall(node) || args.includes(true)
      : node.kind !== "name" && (node.kind === "null" || node.value === null);
  return expr.kind === "call" && !fold(expr, canBeMissing);
}

/** The first row not yet `dropped` in which arithmetic gave NaN from values that are all present, or -1. */
export function firstUndefinedRow(expr: Expr, values: Float64Array, rows: RowValues, dropped?: Uint8Array): number {
  if (!isPlainArithmetic(expr)) return -1;
  const inputs = [...namesIn(expr)].map((column) => missingFlags(rows.column(name(column))));
  return values.findIndex(
    (value, row) => Number.isNaN(value) && !dropped?.[row] && inputs.every((missing) => !missing[row]),
  );
}

/** Picks and checks the rows to fit, from any number of chunks. */
export class RowSelector {
  readonly #exprs: readonly Expr[];
  #explained = false;

  constructor(
    private readonly frame: ModelFrame,
    private readonly failOnMissing: boolean,
    private readonly context: Context,
  ) {
    this.#exprs = frame.numbers.concat(frame.nonNegative).map(({ expr }) => expr);
  }

  select(rows: RowValues, copy?: Copier): Selection {
    const { frame } = this;
    const statuses = new RowStatuses(rows.length);
    if (frame.subset) {
      const [wanted] = rows.numbers([frame.subset]);
      statuses.dropZeros(wanted);
      statuses.dropMissing(wanted);
    }
    const computed = rows.numbers(this.#exprs);
    const numbers = computed.slice(0, frame.numbers.length);
    const codes = frame.factors.map(({ expr, levels, label }) => rows.codes(expr, levels, label));
    const borrowed: number[] = [];
    for (let slot = 0; slot < numbers.length; slot++) if (isBorrowed(frame.numbers[slot], rows)) borrowed.push(slot);
    const copies = statuses.of
      ? undefined
      : copy?.(
          borrowed.map((slot) => numbers[slot]),
          this.context,
        );
    copies?.forEach((values, index) => (numbers[borrowed[index]] = values));
    const finite = new Set(copies);
    const nonFinite: { slot: NumberSlot; values: Float64Array }[] = [];
    frame.numbers.forEach((slot, index) => {
      if (!finite.has(numbers[index]) && !Number.isFinite(sumOf(numbers[index])))
        nonFinite.push({ slot, values: numbers[index] });
    });
    for (const { slot, values } of nonFinite) this.#warnOfUndefined(slot, values, rows, statuses);
    for (const { values } of nonFinite) statuses.dropMissing(values);
    for (const column of codes)
      for (let row = column.indexOf(-1); row >= 0; row = column.indexOf(-1, row + 1)) statuses.drop(row, MISSING);
    for (const expr of frame.required)
      statuses.dropMissing(missingFlags(rows.column(expr)).map((missing) => (missing ? NaN : 0)));

    const refuse = ({ label, expr }: NumberSlot, values: Float64Array, lowest: number): void => {
      const row = statuses.firstOutside(values, lowest);
      if (row < 0) return;
      const problem = Number.isFinite(values[row]) ? "negative" : "infinite";
      throw new TildefitError(
        "bad-data",
        `${label} is ${problem} in row ${rows.firstRow + row + 1}: ${numberText(values[row])}.`,
        { row: rows.firstRow + row + 1, columnName: expr.kind === "name" ? expr.name : undefined },
      );
    };
    frame.nonNegative.forEach((slot, index) => refuse(slot, computed[numbers.length + index], 0));
    const weight = frame.dropsZeroWeights && frame.inputs.find((input) => input.name === "weight");
    if (weight) statuses.dropZeros(numbers[weight.slot]);
    for (const { slot, values } of nonFinite) if (!slot.mayBeInfinite) refuse(slot, values, -Number.MAX_VALUE);
    for (const { fails, problem, advice } of frame.checks ?? []) {
      const row = rows.numbers([fails])[0].findIndex((flag, at) => flag === 1 && !statuses.of?.[at]);
      if (row >= 0)
        throw new TildefitError("bad-data", `${problem} in row ${rows.firstRow + row + 1}. ${advice ?? ""}`.trim(), {
          row: rows.firstRow + row + 1,
        });
    }

    const kept = statuses.rowsWith(KEPT, frame.rowOrder);
    const omitted = statuses.rowsWith(MISSING);
    if (this.failOnMissing && omitted?.length) {
      const where = `Row ${rows.firstRow + omitted[0] + 1} has a missing value`;
      const culprit = missingIn(frame, rows, (flags) => flags[omitted[0]] > 0);
      throw new TildefitError("bad-data", `${where}${culprit ? ` in ${culprit}` : ""}, and na.action is na.fail.`);
    }
    if (!kept) {
      const ownedCodes = frame.factors.map((slot, index) => ownCodes(slot, codes[index], rows));
      return { chunk: { length: rows.length, numbers, codes: ownedCodes }, borrowed: copies ? [] : borrowed };
    }
    const chunk = {
      length: kept.length,
      numbers: numbers.map((values) => takeNumbers(values, kept)),
      codes: codes.map((column) => takeCodes(column, kept)),
    };
    return { chunk, kept, omitted };
  }

  /** A row that is lost to something like the logarithm of a negative number should not go unnoticed. */
  #warnOfUndefined({ label, expr }: NumberSlot, values: Float64Array, rows: RowValues, statuses: RowStatuses): void {
    const row = this.#explained ? -1 : firstUndefinedRow(expr, values, rows, statuses.of);
    if (row < 0) return;
    this.#explained = true;
    this.context.warn(
      "coercion",
      `${label} is not a number in row ${rows.firstRow + row + 1}. Such rows are left out as missing.`,
    );
  }
}

/** The label of the first variable whose flags of missing rows pass `test`. */
export function missingIn(
  frame: ModelFrame,
  rows: RowValues,
  test: (flags: Float64Array) => boolean,
): string | undefined {
  const required = frame.required.map((expr) => ({ label: deparse(expr), expr }));
  return [...frame.numbers, ...frame.factors, ...required].find(({ expr }) => test(missingFlags(rows.column(expr))))
    ?.label;
}
