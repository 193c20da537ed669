import type { Context } from "../context";
import type { Column, MatrixColumn } from "../data/column";
import type { DataFrame } from "../data/frame";
import { TildefitError } from "../errors";
import { matchArguments, type ExtraArgument, type MatchedArguments } from "../expr/arguments";
import { asNumbers, asTexts } from "../expr/functions/coerce";
import { memoized } from "../memo";
import type { Model } from "../models/model";
import { deparse } from "../parser/deparse";
import { isCall, name as nameExpr, type CallExpr, type Expr } from "../parser/expr";
import { parseExpression } from "../parser/parse";
import { checkChoice } from "../suggest";
import { asColumn, asMatrix, asVector, matrixFrame, STRING_COST } from "./convert";
import type { Environment, Session } from "./session";
import { bare, describeValue, itemsOf, sizeOf, type Bare, type FunctionValue, type Value, type Vector } from "./value";

const matcherOf = memoized((parameters: readonly string[]) =>
  memoized((call: CallExpr) => matchArguments(call, parameters)),
);

function matchedCallOf(call: CallExpr, parameters: readonly string[]): CallExpr {
  const { named } = matcherOf(parameters)(call);
  const argNames = parameters.filter((parameter) => named.has(parameter));
  return { ...call, args: argNames.map((parameter) => named.get(parameter)!), argNames };
}

const writerOf = memoized((parameters: readonly string[]) =>
  memoized((call: CallExpr) => deparse(matchedCallOf(call, parameters))),
);

/**
 * The arguments of one call to a builtin. Each is evaluated once, when it is first read. The readers refuse an
 * argument that is missing or of the wrong kind, so guard an optional one with `has` or `optional`.
 */
export class Arguments {
  readonly session: Session;
  readonly context: Context;
  private readonly matched: MatchedArguments;

  constructor(
    readonly call: CallExpr,
    private readonly parameters: readonly string[],
    readonly environment: Environment,
    private readonly known = new Map<Expr, Value>(),
  ) {
    this.session = environment.session;
    this.context = this.session.context;
    this.matched = matcherOf(parameters)(call);
  }

  /** The same call, matched to the parameters of one method of a generic function. */
  rematch(parameters: string): Arguments {
    return new Arguments(this.call, parameters.split(", "), this.environment, this.known);
  }

  /** The arguments of a call that is written as one of these, such as `control = glm.control(…)`. */
  nested(call: CallExpr, parameters: string): Arguments {
    return new Arguments(call, parameters.split(", "), this.environment);
  }

  /** The items of a list argument, such as `control`, read like the arguments of a call. */
  fields(name: string, parameters: string): Arguments {
    const list = this.value(name);
    if (list?.kind !== "list") return this.refuse(name, "a list");
    const known = new Map<Expr, Value>(itemsOf(list).map((item) => [nameExpr("_"), item]));
    const argNames = list.names?.map((label) => label || undefined);
    const call = { kind: "call", name, args: [...known.keys()], argNames, at: this.expr(name)?.at } as const;
    return new Arguments(call, parameters.split(", "), this.environment, known);
  }

  /** The same call with `value` as the argument `name`, so that the readers serve each item of a list. */
  with(name: string, value: Value): Arguments {
    return new Arguments(
      this.call,
      this.parameters,
      this.environment,
      new Map(this.known).set(this.required(name), value),
    );
  }

  /** R's `match.call`: every argument under its full name, in the order of the parameters. */
  matchedCall(): CallExpr {
    return matchedCallOf(this.call, this.parameters);
  }

  matchedText(): string {
    return writerOf(this.parameters)(this.call);
  }

  /** What `...` took, unevaluated. */
  get rest(): readonly ExtraArgument[] {
    return this.matched.rest;
  }

  restValues(): Bare[] {
    return this.rest.map(({ expr }) => bare(this.evaluate(expr)));
  }

  /** An argument as it was written, if it was. */
  expr(name: string): Expr | undefined {
    return this.matched.named.get(name);
  }

  /** The value of one of this call's own argument expressions. */
  evaluate(expr: Expr): Value {
    let value = this.known.get(expr);
    if (value === undefined) this.known.set(expr, (value = this.session.evaluate(expr, this.environment)));
    return value;
  }

  /** The parameters that were given an argument which nothing has read yet. */
  unread(): string[] {
    return [...this.matched.named].flatMap(([name, expr]) => (this.known.has(expr) ? [] : [name]));
  }

  /** Whether an argument was given, and is not `NULL`. */
  has(name: string): boolean {
    return this.matched.named.has(name) && this.printable(name) !== null;
  }

  /** `args.optional("n", "number")` is `args.number("n")` if `n` was given. */
  optional<Reader extends Readers>(name: string, reader: Reader): ReturnType<Arguments[Reader]> | undefined {
    return this.has(name) ? (this[reader](name) as ReturnType<Arguments[Reader]>) : undefined;
  }

  required(name: string): Expr {
    const expr = this.expr(name);
    if (expr) return expr;
    throw new TildefitError("bad-argument", `${this.call.name}() needs its argument "${name}".`, { at: this.call.at });
  }

  /** An argument with its print method. */
  printable(name: string): Value {
    return this.evaluate(this.required(name));
  }

  value(name: string): Bare {
    return bare(this.printable(name));
  }

  column(name: string): Column {
    return asColumn(this.value(name), this.who(name)) ?? this.refuse(name, "a vector");
  }

  vector(name: string): Vector {
    return asVector(this.value(name), this.who(name));
  }

  matrix(name: string): MatrixColumn {
    return asMatrix(this.value(name), this.who(name));
  }

  numbers(name: string): Float64Array {
    const vector = this.vector(name);
    return vector.kind === "number" || vector.kind === "logical" ? asNumbers(vector) : this.refuse(name, "numbers");
  }

  number(name: string): number {
    const values = this.numbers(name);
    return values.length === 1 && !Number.isNaN(values[0]) ? values[0] : this.refuse(name, "one number");
  }

  /** A whole number that is not negative, such as a length. */
  count(name: string): number {
    const value = this.number(name);
    return value >= 0 && value < Infinity ? Math.trunc(value) : this.refuse(name, "a whole number, 0 or more");
  }

  flag(name: string): boolean {
    const vector = this.vector(name);
    const [value, second] = vector.kind === "logical" || vector.kind === "number" ? vector.values : [];
    return second === undefined && (value === 0 || value === 1) ? value === 1 : this.refuse(name, "TRUE or FALSE");
  }

  texts(name: string): string[] {
    const vector = this.vector(name);
    this.context.allocate(STRING_COST * sizeOf(vector));
    return asTexts(vector).map((text) => text ?? "NA");
  }

  text(name: string): string {
    const values = this.texts(name);
    return values.length === 1 ? values[0] : this.refuse(name, "one string");
  }

  /** One of `choices`, or the start of only one, as R's `match.arg` takes. */
  choice<T extends string>(name: string, choices: readonly T[]): T | undefined {
    if (!this.has(name)) return undefined;
    const text = this.text(name);
    const matches = choices.filter((choice) => choice.startsWith(text));
    return matches.length === 1 ? matches[0] : checkChoice(name, text, choices);
  }

  frame(name: string): DataFrame {
    const value = this.value(name);
    if (value?.kind === "matrix") return matrixFrame(value);
    return value?.kind === "frame" ? value : this.refuse(name, "a data frame");
  }

  model(name: string): Model {
    const value = this.value(name);
    return value?.kind === "model" ? value.model : this.refuse(name, "a fitted model");
  }

  /** A call to `~`, from a formula or its text. */
  formula(name: string): CallExpr {
    const value = this.value(name);
    const text = value?.kind === "text" ? this.text(name) : undefined;
    const expr = text ? parseExpression(text, this.context.limits) : value?.kind === "code" && value.expr;
    return expr && isCall(expr, "~") ? expr : this.refuse(name, "a formula, such as y ~ x");
  }

  /** A call to `~`, or one to `list` on several, from formulas or their texts. */
  formulas(name: string): CallExpr {
    const value = this.value(name);
    const exprOf = (item: Bare): Expr | false =>
      item?.kind === "text"
        ? parseExpression(String(item.values[0]), this.context.limits)
        : item?.kind === "code" && item.expr;
    if (value?.kind === "code" && isCall(value.expr, "list")) return value.expr;
    if (value?.kind !== "list") return this.formula(name);
    const args = itemsOf(value).map(
      (item) => exprOf(bare(item)) || this.refuse(name, "a formula, or a list of nothing but formulas"),
    );
    return { kind: "call", name: "list", args, argNames: value.names, at: this.expr(name)?.at };
  }

  function(name: string): FunctionValue {
    const expr = this.required(name);
    // As in R, a variable named like a function does not hide it where a function is wanted.
    if (expr.kind === "name" && this.environment.find(expr.name)?.kind !== "function" && !this.known.has(expr)) {
      return { kind: "function", name: expr.name };
    }
    const value = this.value(name);
    if (value?.kind === "text") return { kind: "function", name: this.text(name) };
    return value?.kind === "function" ? value : this.refuse(name, "a function");
  }

  /** Throws: `name` must be `wanted`. */
  refuse(name: string, wanted: string): never {
    const message = `${this.who(name)} must be ${wanted}, not ${describeValue(this.value(name))}.`;
    throw new TildefitError("bad-argument", message, { at: this.expr(name)?.at });
  }

  private who(name: string): string {
    return `In ${this.call.name}(), "${name}"`;
  }
}

type Readers =
  | "value"
  | "column"
  | "vector"
  | "matrix"
  | "numbers"
  | "number"
  | "count"
  | "flag"
  | "texts"
  | "text"
  | "frame"
  | "model"
  | "formula";
