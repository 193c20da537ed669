import type { Context } from "../context";
import { codedText, labelCodesOf, lengthOf, sliceOf, takeFromColumn, type Column, type Factor } from "../data/column";
import { factorTask, isSameLevels, levelCodes } from "../data/factor";
import { underDeadline } from "../deadline";
import { TildefitError } from "../errors";
import { applyFunction, frozenFunctions, literalValue } from "../expr/frozen-functions";
import { logicalPrimitives } from "../expr/functions/arithmetic";
import { asNumbers, flatten, isCategorical, isDate, logicals, numbers, recycle, texts } from "../expr/functions/coerce";
import { asFactor, translateCodes } from "../expr/functions/factors";
import { asUserFunction } from "../expr/functions/user";
import type { Vector } from "../expr/functions/vector-function";
import { computeColumns } from "../expr/machine";
import { primitives, publicPrimitives } from "../expr/primitives";
import { fold, namesIn, withArguments } from "../expr/substitute";
import { checkLimit } from "../limits";
import { memoized, memoizedByItems } from "../memo";
import { deparse } from "../parser/deparse";
import { call, name, number, string, type CallExpr, type Expr } from "../parser/expr";
import { didYouMean } from "../suggest";
import { inSlices, type Task } from "../task";

/** `withLevels(x, "a", "b")` is `x` as a factor with just these levels. Any other value is an error. */
export function withLevels(expr: Expr, levels: readonly string[], ordered: boolean): CallExpr {
  return { kind: "call", name: ordered ? "withOrderedLevels" : "withLevels", args: [expr, ...levels.map(string)] };
}

const isWithLevels = (expr: CallExpr): boolean => expr.name === "withLevels" || expr.name === "withOrderedLevels";

/** `expr` without any `withLevels` around it. */
export const withoutLevels = (expr: Expr): Expr => (expr.kind === "call" && isWithLevels(expr) ? expr.args[0] : expr);

/** `matrixColumn(X, 2)` is the second column of a raw matrix. */
export const matrixColumn = (matrix: Expr, index: number): Expr => call("matrixColumn", matrix, number(index + 1));

/** `everyRow("a")` is a column with that value in every row, where R's `ifelse` would make one value of it. */
export const everyRow = (constant: Expr): Expr => call("everyRow", constant);

/** `userFunction("f", x)` calls the user's `f`, which so hides no built-in function that other frozen terms rely on. */
export const userCall = (callee: string, args: readonly Expr[]): Expr => call("userFunction", string(callee), ...args);

/** Whether the kernels can compute this call, given numbers for its arguments. */
export function isPrimitiveCall(expr: Expr): expr is CallExpr & { readonly argNames: undefined } {
  if (expr.kind !== "call" || expr.argNames || expr.args.some(({ kind }) => kind === "string")) return false;
  return primitives.get(expr.name)?.arity === expr.args.length || (expr.name === "-" && expr.args.length === 1);
}

/** Expressions of primitives alone, in which the other subexpressions are named by their position in `leaves`. */
interface Fused {
  readonly exprs: readonly Expr[];
  readonly leaves: readonly Expr[];
}

const fuse = memoizedByItems((roots: readonly Expr[]): Fused => {
  const known = new Map<Expr, Expr>();
  const leaves: Expr[] = [];
  const reached = new Set(roots);
  for (const expr of reached) {
    if (isPrimitiveCall(expr)) expr.args.forEach((arg) => reached.add(arg));
    else if (expr.kind === "logical") known.set(expr, number(expr.value === null ? NaN : +expr.value));
    else known.set(expr, expr.kind === "number" ? expr : name(`${leaves.push(expr) - 1}`));
  }
  const exprs = roots.map((root) => fold<Expr>(root, (expr, args) => withArguments(expr as CallExpr, args), known));
  return { exprs, leaves };
});

const positionsOf = memoized((levels: readonly string[]) => levelCodes(levels));

/** The levels in a call of `withLevels`: the same array each time. */
const levelsIn = memoized(({ args }: CallExpr): readonly string[] =>
  args.slice(1).map((level) => (level.kind === "string" ? level.value : "")),
);

/** Frozen expressions, evaluated on some rows. Each is computed once, and arithmetic makes no intermediate columns. */
export class RowValues {
  readonly #known = new Map<Expr, Vector>();
  #factors?: Map<Expr, Factor>;
  #attached?: Map<string, Column>;
  #bytes = 0;
  /** If it is set, a new level is no error: it is missing, and its row is added here. */
  newLevelRows?: number[];
  /** For a slice: the values that an expression has in it, computed on all the rows. */
  #ofWhole?: (expr: Expr) => Column;

  constructor(
    readonly length: number,
    private readonly source: { columnNamed(name: string): Column },
    private readonly context: Context,
    /** The position of the first of these rows in their source, for messages. */
    readonly firstRow = 0,
  ) {}

  rawColumn(columnName: string): Column {
    return this.source.columnNamed(columnName);
  }

  /** Adds a column that is not in the data. */
  attach(columnName: string, column: Column): void {
    (this.#attached ??= new Map()).set(columnName, column);
  }

  column(expr: Expr): Column {
    return this.#value(expr) ?? logicals([]);
  }

  /** The values of numeric or logical expressions. */
  numbers(exprs: readonly Expr[]): Float64Array[] {
    const calls = exprs.filter(isPrimitiveCall);
    const computed = calls.length > 0 ? this.#run(fuse(calls), isCategorical) : undefined;
    const values: Float64Array[] = [];
    let next = 0;
    for (const expr of exprs) {
      if (computed && isPrimitiveCall(expr)) values.push(computed[next++]);
      else values.push(recycle(asNumbers(this.column(expr)), this.length));
    }
    return values;
  }

  /** The values as a factor, with the levels that these rows give it. */
  factor(expr: Expr): Factor {
    const factors = (this.#factors ??= new Map());
    if (!factors.has(expr))
      factors.set(
        expr,
        underDeadline(this.context, () => asFactor(this.column(expr))),
      );
    return factors.get(expr);
  }

  /** The same, with pauses. */
  *factorInSlices(expr: Expr): Task<Factor> {
    const factors = (this.#factors ??= new Map());
    if (factors.has(expr)) return factors.get(expr);
    const isComputedText =
      expr.kind === "call" && !this.#known.has(expr) && this.slice(0, 1).column(expr).kind === "text";
    const column = isComputedText ? yield* this.#textInSlices(expr) : this.column(expr);
    factors.set(expr, column.kind === "factor" ? column : yield* factorTask(flatten(column)));
    return factors.get(expr);
  }

  *#textInSlices(expr: Expr): Task<Column> {
    const values: (string | null)[] = [];
    let areAllText = true;
    yield* inSlices(this.length, (from, to) => {
      const part = this.slice(from, to).column(expr);
      if (part.kind === "text") values.push(...part.values);
      else areAllText = false;
    });
    // The type of ifelse() depends on the branches that its rows take.
    return areAllText ? texts(values) : this.column(expr);
  }

  /** Rows `from` up to `to`, with the factors that were found for all the rows. */
  slice(from: number, to: number): RowValues {
    const ofWhole = (expr: Expr): Column => sliceOf(this.column(expr), from, to);
    const source = { columnNamed: (text: string) => ofWhole(name(text)) };
    const part = new RowValues(to - from, source, this.context, this.firstRow + from);
    part.#ofWhole = ofWhole;
    part.#factors = new Map(
      Array.from(this.#factors ?? [], ([expr, whole]) => [expr, sliceOf(whole, from, to) as Factor]),
    );
    return part;
  }

  /** Each row's position in `levels`, or -1 if it is missing. */
  codes(expr: Expr, levels: readonly string[], label?: string): Int32Array {
    const column = this.#factors?.get(expr) ?? this.column(expr);
    if (column.kind === "factor" && isSameLevels(column.levels, levels)) return column.codes;
    const positions = positionsOf(levels);
    const unknown = (level: string, row: number): number => {
      if (this.newLevelRows) return (this.newLevelRows.push(row), -1);
      const names = [...namesIn(expr)];
      const place = { row: this.firstRow + row + 1, columnName: names.length === 1 ? names[0] : undefined };
      const listed = levels.slice(0, 8).join(", ") + (levels.length > 8 ? ", …" : "");
      const problem = `${label ?? deparse(expr)} is "${level}" in row ${place.row}, a level that the model was not fitted to.`;
      throw new TildefitError(
        "new-level",
        problem + (didYouMean(level, levels) || ` Its levels are ${listed}.`),
        place,
      );
    };
    const coded = labelCodesOf(column);
    if (column.kind === "text" && !coded) {
      const codes = new Int32Array(this.length);
      for (let row = 0; row < codes.length; row++) {
        const text = column.values[row];
        codes[row] = text === null ? -1 : (positions.get(text) ?? unknown(text, row));
      }
      return codes;
    }
    const found = coded ?? (column.kind === "logical" ? logicalFactor(column.values) : this.factor(expr));
    const table = found.levels.map((level) => positions.get(level) ?? UNKNOWN);
    if (table.every((code, position) => code === position)) return found.codes;
    const codes = translateCodes(found.codes, table);
    for (let row = codes.indexOf(UNKNOWN); row >= 0; row = codes.indexOf(UNKNOWN, row + 1))
      codes[row] = unknown(found.levels[found.codes[row]], row);
    return codes;
  }

  #value(expr: Expr): Vector {
    if (expr.kind === "name") return this.#attached?.get(expr.name) ?? this.rawColumn(expr.name);
    if (expr.kind !== "call") return literalValue(expr);
    let value = this.#known.get(expr);
    if (value === undefined) this.#known.set(expr, (value = this.#call(expr)));
    return value;
  }

  #call(expr: CallExpr): Vector {
    const [first, second] = expr.args;
    if (isWithLevels(expr)) {
      const levels = levelsIn(expr);
      return { kind: "factor", codes: this.codes(first, levels), levels, ordered: expr.name === "withOrderedLevels" };
    }
    if (expr.name === "everyRow") {
      const [value, rows] = [this.column(first), new Int32Array(this.length)];
      return value.kind === "text" ? codedText(rows, value.values as string[]) : takeFromColumn(value, rows);
    }
    if (expr.name === "matrixColumn") {
      const matrix = this.column(first);
      const values = matrix.kind === "matrix" && second.kind === "number" && matrix.columns[second.value - 1];
      if (!values)
        throw new TildefitError("bad-data", `${deparse(first)} must be a matrix as wide as when the model was fitted.`);
      return numbers(values);
    }
    // A user's function is only believed to be row-wise, so it is not given a slice.
    if (expr.name === "userFunction" && first.kind === "string")
      return this.#ofWhole?.(expr) ?? this.#callUser(first.value, expr.args.slice(1));
    // Whether ifelse gives numbers or logicals depends on its branches, which only the table looks at.
    if (expr.name === "ifelse" || !isPrimitiveCall(expr)) return this.#callTable(expr);
    const inTable = ({ name: callee }: CallExpr): boolean => publicPrimitives.has(callee);
    const computed = this.#run(fuse([expr]), (leaf) => inTable(expr) && (isCategorical(leaf) || isDate(leaf)));
    if (computed) return (logicalPrimitives.has(expr.name) ? logicals : numbers)(computed[0]);
    // Text and dates need the table's rules. A long sum is as deep as it is long, so it is taken from the left.
    const chain: CallExpr[] = [];
    for (let left = first; isPrimitiveCall(left) && inTable(left) && !this.#known.has(left); [left] = left.args)
      chain.push(left);
    for (const link of chain.reverse()) this.#known.set(link, this.#callTable(link));
    return this.#callTable(expr);
  }

  #callTable(expr: CallExpr, definition = frozenFunctions.get(expr.name)): Vector {
    if (!definition) throw new TildefitError("unknown-function", `There is no row-wise function ${expr.name}().`);
    const context = { ...this.context, allocate: (length: number) => this.#allocate(length) };
    return applyFunction(definition, expr, (arg) => this.#value(arg), context);
  }

  #callUser(callee: string, args: readonly Expr[]): Column {
    const own = this.context.functions.get(callee);
    if (!own) {
      throw new TildefitError(
        "unknown-function",
        `The model uses your function ${callee}(). Give it in the option functions.`,
      );
    }
    const value = this.#callTable({ kind: "call", name: callee, args }, asUserFunction(own));
    if (value && lengthOf(value) === this.length) return value;
    throw new TildefitError("bad-argument", `${callee}() must return one value for each of the ${this.length} rows.`);
  }

  /** These columns go when the rows do, so each set of rows has the whole allowance, however long its stream is. */
  #allocate(length: number): void {
    checkLimit(this.context.limits, "allocation", (this.#bytes += 8 * length), "bytes for the formula's variables");
    this.context.tick();
  }

  #run({ exprs, leaves }: Fused, isUnfit: (leaf: Column) => boolean): Float64Array[] | undefined {
    const columns = leaves.map((leaf) => this.column(leaf));
    if (columns.some(isUnfit)) return undefined;
    const inputs = new Map(columns.map((column, index) => [`${index}`, recycle(asNumbers(column), this.length)]));
    this.#allocate(exprs.length * this.length);
    return underDeadline(this.context, () => computeColumns(exprs, inputs, this.length));
  }
}

const UNKNOWN = -2;

export const LOGICAL_LEVELS: readonly string[] = ["FALSE", "TRUE"];

function logicalFactor(values: Float64Array): Pick<Factor, "codes" | "levels"> {
  const codes = new Int32Array(values.length);
  for (let row = 0; row < codes.length; row++) codes[row] = Number.isNaN(values[row]) ? -1 : values[row];
  return { codes, levels: LOGICAL_LEVELS };
}
