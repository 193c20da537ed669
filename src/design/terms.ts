import type { Context } from "../context";
import { TildefitError } from "../errors";
import { fold, namesIn, withArguments } from "../expr/substitute";
import { checkLimit } from "../limits";
import { deparse } from "../parser/deparse";
import { name, number, type CallExpr, type Expr } from "../parser/expr";

/** A main effect or an interaction. */
export interface Term {
  readonly label: string;
  /** The labels of its variables, in the order in which the formula first names them. */
  readonly variables: readonly string[];
}

/** A right-hand side with its operators worked out. */
export interface Terms {
  readonly intercept: boolean;
  /** Main effects first, then interactions of two variables, and so on. */
  readonly terms: readonly Term[];
  /** Every variable that it names, by label, even if it was then removed. */
  readonly variables: ReadonlyMap<string, Expr>;
  /** The calls of `offset`. */
  readonly offsets: readonly CallExpr[];
  /** The random effects, each a call of `|` or `||`. */
  readonly bars: readonly CallExpr[];
}

/** What `expandTerms` needs to know beside the right-hand side. */
export interface TermOptions {
  readonly response?: Expr;
  /** The columns for which a `.` stands, unless the response uses them. */
  readonly columns?: readonly string[];
}

/** Terms in order and without repeats. Each is the sorted positions of its variables, under a key made of them. */
type TermSet = Map<string, readonly number[]>;

const OPERATORS = new Set(["+", "-", ":", "*", "/", "%in%", "^"]);

/** Products that may be tried for each term allowed. Most are repeats, which the limit on terms alone would not count. */
const PRODUCTS_PER_TERM = 100;

/** The operators of a formula, on sets of terms. */
export class Algebra {
  readonly labels: string[] = [];
  readonly exprs: Expr[] = [];
  intercept = true;
  readonly #positions = new Map<string, number>();
  #removing = false;
  #products = 0;

  constructor(
    private readonly options: TermOptions,
    private readonly context: Context,
  ) {}

  position(expr: Expr): number {
    const label = deparse(expr);
    // As in R, 2L and 2 make the same variable.
    const key = expr.kind === "call" && label.includes("L") ? deparse(fold(expr, withoutIntegers)) : label;
    const known = this.#positions.get(key);
    if (known !== undefined) return known;
    this.#positions.set(key, this.labels.push(label) - 1);
    return this.exprs.push(expr) - 1;
  }

  expand(root: Expr): TermSet {
    const chain: CallExpr[] = [];
    let first = root;
    for (; first.kind === "call" && first.args.length === 2 && OPERATORS.has(first.name); first = first.args[0])
      chain.push(first);
    return chain.reduceRight((left, operation) => this.#operate(left, operation), this.#operand(first));
  }

  #operand(expr: Expr): TermSet {
    if (expr.kind === "call") {
      const [inner] = expr.args;
      if (expr.name === "(" && inner && isBar(inner)) return this.#variables([inner]);
      if (inner && (expr.name === "(" || expr.name === "+")) return this.expand(inner);
      if (inner && expr.name === "-") return this.#remove(new Map(), inner);
      if (isBar(expr)) {
        throw badFormula(
          `"${deparse(expr)}" has a bar outside parentheses. A random effect is written (1 | g), and a logical or I(a | b).`,
          expr,
        );
      }
      if (expr.name === "~") throw badFormula(`A formula has only one "~".`, expr);
    } else if (expr.kind === "string") {
      throw badFormula(`A column's name takes no quotes in a formula. Write ${deparse(name(expr.value))}.`, expr);
    } else if (expr.kind !== "name") {
      const value = expr.kind === "null" ? undefined : expr.value;
      if (value === null || (value !== undefined && +value !== 0 && +value !== 1)) {
        throw badFormula(`${deparse(expr)} is not a term. For arithmetic, use I(), as in I(2 * x).`, expr);
      }
      if (value !== undefined) this.intercept = Boolean(value) !== this.#removing;
      return new Map();
    }
    return this.#variables(expr.kind === "name" && expr.name === "." ? this.#otherColumns(expr) : [expr]);
  }

  #variables(variables: readonly Expr[]): TermSet {
    const terms: TermSet = new Map();
    for (const variable of variables) this.#add(terms, [this.position(variable)]);
    return terms;
  }

  #otherColumns(dot: Expr): Expr[] {
    const { columns, response } = this.options;
    if (!columns?.length) throw badFormula(`"." stands for the other columns of the data, but there is no data.`, dot);
    const used = response && namesIn(response);
    return columns.filter((column) => !used?.has(column)).map(name);
  }

  #operate(left: TermSet, operation: CallExpr): TermSet {
    const operand = operation.args[1];
    if (operation.name === "-") return this.#remove(left, operand);
    if (operation.name === "^") return this.#power(left, operation);
    const right = [...this.expand(operand).values()];
    const whole = (terms: Iterable<readonly number[]>): number[][] => [[...new Set([...terms].flat())]];
    switch (operation.name) {
      case ":":
        return this.#cross(new Map(), [...left.values()], right);
      case "%in%":
        return this.#cross(new Map(), [...left.values()], whole(right));
      case "/":
        return this.#cross(left, whole(left.values()), right);
      default: {
        const crossed = operation.name === "*" ? [...left.values()] : [];
        for (const term of right) this.#add(left, term);
        return this.#cross(left, crossed, right);
      }
    }
  }

  #remove(left: TermSet, operand: Expr): TermSet {
    this.#removing = !this.#removing;
    for (const key of this.expand(operand).keys()) left.delete(key);
    this.#removing = !this.#removing;
    return left;
  }

  #power(base: TermSet, operation: CallExpr): TermSet {
    const [written, exponent] = operation.args;
    if (exponent.kind !== "number" || !Number.isInteger(exponent.value) || exponent.value < 1) {
      throw badFormula(
        `In a formula, "^" takes a whole number of 1 or more. For a power, use I(${deparse(operation)}).`,
        operation,
      );
    }
    if (base.size === 1 && exponent.value > 1 && !(written.kind === "name" && written.name === ".")) {
      const [power, plain] = [deparse(operation), deparse(written)];
      this.context.warn(
        "formula",
        `In a formula, ${power} means ${plain} crossed with itself, which is ${plain}. For a power, use I(${power}).`,
      );
    }
    let crossed = base;
    // Beyond as many rounds as there are terms, no new one can arise.
    for (let round = 1; round < Math.min(exponent.value, base.size + 1); round++) {
      crossed = this.#cross(new Map(), [...base.values()], [...crossed.values()]);
    }
    return crossed;
  }

  #cross(into: TermSet, left: readonly (readonly number[])[], right: readonly (readonly number[])[]): TermSet {
    for (const a of left) {
      this.#products += right.length;
      if (this.#products > PRODUCTS_PER_TERM * this.context.limits.terms) {
        throw new TildefitError(
          "limit",
          "Too many products of terms in the formula. The option limits.terms raises the limit.",
        );
      }
      for (const b of right)
        this.#add(
          into,
          [...a, ...b.filter((variable) => !a.includes(variable))].sort((i, j) => i - j),
        );
      this.context.tick();
    }
    return into;
  }

  #add(terms: TermSet, term: readonly number[]): void {
    terms.set(term.length === 1 ? `${term[0]}` : term.join(), term);
    checkLimit(this.context.limits, "terms", terms.size, "terms in the formula");
  }
}

const badFormula = (message: string, { at }: Expr): TildefitError => new TildefitError("bad-formula", message, { at });

const withoutIntegers = (expr: Expr, args: Expr[]): Expr =>
  expr.kind === "call" ? withArguments(expr, args) : expr.kind === "number" ? number(expr.value) : expr;

const isOffset = (expr: Expr): expr is CallExpr => expr.kind === "call" && expr.name === "offset";
const isBar = (expr: Expr): boolean => expr.kind === "call" && (expr.name === "|" || expr.name === "||");

/** Works out the operators of a right-hand side (Wilkinson and Rogers, 1973), to R's terms in R's order. */
export function expandTerms(right: Expr, options: TermOptions, context: Context): Terms {
  const algebra = new Algebra(options, context);
  const { labels, exprs } = algebra;
  const response = options.response && algebra.position(options.response);
  const expanded = algebra.expand(right);
  if (expanded.delete(`${response}`)) {
    context.warn("formula", `The response ${labels[0]} is also on the right-hand side, where it is left out.`);
  }
  const terms: Term[] = [];
  const offsets: CallExpr[] = [];
  const bars: CallExpr[] = [];
  let usesResponse = false;
  for (const term of expanded.values()) {
    const offset = term.find((variable) => isOffset(exprs[variable]));
    const bar = term.find((variable) => isBar(exprs[variable]));
    if (bar !== undefined) {
      if (term.length > 1) throw badFormula("A random effect cannot be part of an interaction.", exprs[bar]);
      bars.push(exprs[bar] as CallExpr);
    } else if (offset === undefined) {
      const variables = term.map((variable) => labels[variable]);
      terms.push({ label: variables.join(":"), variables });
      usesResponse ||= term[0] === response;
    } else if (term.length === 1) {
      offsets.push(exprs[offset] as CallExpr);
    } else if (!expanded.has(`${offset}`)) {
      throw badFormula("An offset cannot be part of an interaction.", exprs[offset]);
    }
  }
  const variables = new Map<string, Expr>();
  exprs.forEach((expr, position) => {
    if (!isOffset(expr) && !isBar(expr) && (position !== response || usesResponse))
      variables.set(labels[position], expr);
  });
  terms.sort((a, b) => a.variables.length - b.variables.length);
  return { intercept: algebra.intercept, terms, variables, offsets, bars };
}

/** Whether every variable of `inner` is in `outer`, as `a` and `a:b` are in `a:b`. */
export function containsTerm(outer: Term, inner: Pick<Term, "variables">): boolean {
  return inner.variables.every((variable) => outer.variables.includes(variable));
}
