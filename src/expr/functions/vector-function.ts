import type { Context } from "../../context";
import type { Column } from "../../data/column";
import { TildefitError } from "../../errors";
import { deparse } from "../../parser/deparse";
import type { CallExpr, Expr } from "../../parser/expr";
import { matchArguments, type ExtraArgument } from "../arguments";
import { asNumbers, asTexts, flatten, isCategorical, logicals, sizeOf, type PlainColumn } from "./coerce";

/** A column, or R's `NULL`. */
export type Vector = Column | null;

/** An entry in the table of functions that formulas and scripts share. */
export interface VectorFunction {
  readonly parameters: readonly string[];
  /** The parameters that hold a value per row, if each row of the result depends on that row of them alone. */
  readonly rowWise?: readonly string[];
  apply(args: Arguments): Vector;
}

export type FunctionTable = Readonly<Record<string, VectorFunction>>;

/** The arguments of one call. Each is evaluated when first read, and checked with an error that names it. */
export class Arguments {
  readonly named: ReadonlyMap<string, Expr>;
  readonly extras: readonly ExtraArgument[];
  readonly #values = new Map<Expr, Vector>();

  constructor(
    readonly call: CallExpr,
    parameters: readonly string[],
    private readonly evaluate: (expr: Expr) => Vector,
    readonly context: Context,
    /** A script's `options(contrasts = )`. */
    readonly codings?: readonly string[],
  ) {
    ({ named: this.named, rest: this.extras } = matchArguments(call, parameters));
  }

  /** An error about this call. `problem` follows the function's name. */
  error(problem: string): TildefitError {
    const { name, at } = this.call;
    return new TildefitError("bad-argument", `${/^[a-z]/i.test(name) ? `${name}()` : `"${name}"`} ${problem}`, { at });
  }

  valueOf(expr: Expr): Vector {
    let value = this.#values.get(expr);
    if (value === undefined) this.#values.set(expr, (value = this.evaluate(expr)));
    return value;
  }

  expr(parameter: string): Expr {
    const expr = this.named.get(parameter);
    if (!expr) throw this.error(`needs the argument "${parameter}".`);
    return expr;
  }

  /** Nothing if the argument is left out or `NULL`. */
  optional(parameter: string): Column | undefined {
    const expr = this.named.get(parameter);
    return (expr && this.valueOf(expr)) ?? undefined;
  }

  /** `NULL` is taken as an empty vector. */
  column(parameter: string): Column {
    return this.valueOf(this.expr(parameter)) ?? logicals([]);
  }

  vector(parameter: string): PlainColumn {
    return flatten(this.column(parameter));
  }

  /** What `...` took, without any `NULL`. */
  rest(): (ExtraArgument & { readonly value: Column })[] {
    return this.extras.flatMap((extra) => {
      const value = this.valueOf(extra.expr);
      return value ? [{ ...extra, value }] : [];
    });
  }

  /** Refuses a name in `...`, which could only be a misspelt parameter. */
  unnamedRest(): Column[] {
    const stray = this.extras.find(({ name }) => name !== undefined);
    if (stray) throw this.error(`has no argument "${stray.name}".`);
    return this.rest().map(({ value }) => value);
  }

  /** The elements of `value`, which must not be text or a factor. */
  numbersOf(value: Column, expr?: Expr): Float64Array {
    if (!isCategorical(value)) return asNumbers(value);
    if (value.kind === "text" && value.doubt) throw new TildefitError("bad-data", value.doubt, { at: this.call.at });
    const what = value.kind === "text" ? "text" : "a factor";
    throw this.error(expr ? `needs numbers, but ${deparse(expr)} is ${what}.` : `needs numbers, not ${what}.`);
  }

  numbers(parameter: string): Float64Array {
    return this.numbersOf(this.column(parameter), this.expr(parameter));
  }

  number(parameter: string, fallback?: number): number {
    if (fallback !== undefined && !this.optional(parameter)) return fallback;
    const values = this.numbers(parameter);
    if (values.length !== 1 || Number.isNaN(values[0])) throw this.error(`needs one number as "${parameter}".`);
    return values[0];
  }

  count(parameter: string, least: number, fallback?: number): number {
    const value = this.number(parameter, fallback);
    if (Number.isInteger(value) && value >= least) return value;
    throw this.error(`needs a whole number from ${least} up as "${parameter}", not ${value}.`);
  }

  flag(parameter: string, fallback = false): boolean {
    const value = this.optional(parameter);
    if (!value) return fallback;
    const [first] = asNumbers(value);
    if (isCategorical(value) || sizeOf(value) !== 1 || Number.isNaN(first)) {
      throw this.error(`needs TRUE or FALSE as "${parameter}".`);
    }
    return first !== 0;
  }

  text(parameter: string, fallback: string): string {
    const value = this.optional(parameter);
    if (!value) return fallback;
    const [first, second] = asTexts(value);
    if (typeof first !== "string" || second !== undefined) throw this.error(`needs one string as "${parameter}".`);
    return first;
  }

  /** The length to which R recycles these operands. It is charged to the call's limits. */
  commonLength(operands: readonly Column[]): number {
    const sizes = operands.map(sizeOf);
    const length = sizes.includes(0) ? 0 : sizes.reduce((longest, size) => Math.max(longest, size), 0);
    if (sizes.some((size) => length % size > 0)) {
      this.context.warn("coercion", `In ${deparse(this.call)}, the longer length is not a multiple of the shorter.`);
    }
    this.context.allocate(length);
    return length;
  }
}
