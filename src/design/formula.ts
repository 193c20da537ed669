import { createContext, quiet, type Context } from "../context";
import { describe } from "../data/cells";
import { TildefitError } from "../errors";
import { namesIn, substitute } from "../expr/substitute";
import type { Limits } from "../limits";
import { memoizedByItems } from "../memo";
import { deparse } from "../parser/deparse";
import { call, name, number, type Expr } from "../parser/expr";
import { parseExpression } from "../parser/parse";
import { expandTerms, type Terms } from "./terms";

/** A model formula, such as `y ~ x + z`. */
export interface Formula {
  /** Absent in a one-sided formula. */
  readonly response?: Expr;
  readonly right: Expr;
}

/** Reads a formula such as `"y ~ a * log(x)"`. */
export function parseFormula(text: string, limits?: Limits): Formula {
  if (typeof text !== "string") {
    throw new TildefitError("bad-formula", `A formula is a string such as "y ~ x", not ${describe(text)}.`);
  }
  return toFormula(parseExpression(text, limits));
}

/** A formula as text, or as `parseFormula` read it. */
export type FormulaLike = string | Formula;

/** The formula that a typed function was given. */
export function readFormula(formula: FormulaLike, limits?: Limits): Formula {
  const isParsed = typeof formula === "object" && typeof formula?.right?.kind === "string";
  return isParsed ? formula : parseFormula(formula as string, limits);
}

/** The two sides of a call of `~`. */
export function toFormula(expr: Expr): Formula {
  const isTilde = (side: Expr): boolean => side.kind === "call" && side.name === "~";
  if (expr.kind !== "call" || !isTilde(expr) || expr.args.length === 0 || expr.args.some(isTilde)) {
    throw new TildefitError("bad-formula", `A formula has one "~", as in y ~ x.`, { at: expr.at });
  }
  return expr.args.length === 1 ? { right: expr.args[0] } : { response: expr.args[0], right: expr.args[1] };
}

/** The formula as a call of `~`. */
export const formulaExpr = ({ response, right }: Formula): Expr =>
  response ? call("~", response, right) : call("~", right);

const textOfSides = memoizedByItems((sides: readonly Expr[]) => deparse(call("~", ...sides)));

/** The formula as R writes it. */
export const formulaText = ({ response, right }: Formula): string =>
  textOfSides(response ? [response, right] : [right]);

/** The right-hand side that lists these terms one by one. */
export function rightSideOf({ intercept, terms, variables, offsets }: Terms): Expr {
  const products = terms.map((term) =>
    term.variables.map((label) => variables.get(label)!).reduce((a, b) => call(":", a, b)),
  );
  const parts = [...products, ...offsets];
  const sum = parts.length > 0 ? parts.reduce((a, b) => call("+", a, b)) : number(1);
  return intercept ? sum : call("-", sum, number(1));
}

/** The parts of a right-hand side such as `x + z | w`. */
export function sidesOf(right: Expr): Expr[] {
  return right.kind === "call" && right.name === "|" && right.args.length === 2 ? [...right.args] : [right];
}

/**
 * R's `update` of a formula: each `.` in `change` stands for that side of `old`. Of a two-part formula, a change with one
 * part changes the first. `columns` is what a `.` in `old` stands for; without it, such a formula is left unsimplified.
 */
export function updateFormula(
  old: Formula,
  change: Formula,
  columns?: readonly string[],
  context: Context = createContext(),
): Formula {
  const fill = (expr: Expr, dot: Expr): Expr => substitute(expr, new Map([[".", dot]]));
  const response = change.response ? fill(change.response, old.response ?? name(".")) : old.response;
  const simplify = (side: Expr, beside?: Expr): Expr =>
    !columns && namesIn(side).has(".")
      ? side
      : rightSideOf(expandTerms(side, { response: beside, columns }, quiet(context)));
  const [before, after] = [sidesOf(old.right), sidesOf(change.right)];
  const sides = Array.from({ length: Math.max(before.length, after.length) }, (_, part) => {
    const previous = simplify(before[part] ?? before[0], old.response);
    return after[part] ? simplify(fill(after[part], call("(", previous)), response) : previous;
  });
  return { response, right: sides.reduce((a, b) => call("|", a, b)) };
}
