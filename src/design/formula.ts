import { createContext, quiet, type Context } from "../context";
import { describe } from "../data/cells";
import { TildefitError } from "../errors";
import { namesIn, substitute } from "../expr/substitute";
import type { Limits } from "../limits";
import { memoizedByItems } from "../memo";
import { deparse } from "../parser/deparse";
import { call, name, number, type CallExpr, type Expr } from "../parser/expr";
import { parseExpression } from "../parser/parse";
import { expandTerms, type Terms } from "./terms";

/** A model formula, such as `y ~ x + z`, or a list of them, such as `list(y ~ x, sigma ~ z)`. */
export interface Formula {
  /** Absent in a one-sided formula. */
  readonly response?: Expr;
  readonly right: Expr;
  /** What follows a second "~", as in `y ~ x | endogenous ~ instruments`. */
  readonly instruments?: Expr;
  /** The formulas of a list after its first. */
  readonly parameters?: readonly ParameterFormula[];
}

/** The formula of one parameter, such as `sigma ~ z`. */
export interface ParameterFormula {
  readonly name: string;
  readonly right: Expr;
}

/** Reads a formula such as `"y ~ a * log(x)"`. */
export function parseFormula(text: string, limits?: Limits): Formula {
  if (typeof text !== "string") {
    throw new TildefitError("bad-formula", `A formula is a string such as "y ~ x", not ${describe(text)}.`);
  }
  return toFormula(parseExpression(text, limits));
}

/** A formula as text, or as `parseFormula` read it. An array has a formula for each of several parameters. */
export type FormulaLike = string | Formula | readonly (string | Formula)[];

/** The formula that a typed function was given. */
export function readFormula(formula: FormulaLike, limits?: Limits): Formula {
  if (Array.isArray(formula))
    return toFormula(call("list", ...formula.map((one) => formulaExpr(readFormula(one, limits)))));
  const isParsed = typeof formula === "object" && typeof (formula as Formula)?.right?.kind === "string";
  return isParsed ? (formula as Formula) : parseFormula(formula as string, limits);
}

function sidesOfTilde(expr: Expr): Formula {
  const isTilde = (side: Expr): boolean => side.kind === "call" && side.name === "~";
  if (expr.kind === "call" && isTilde(expr) && expr.args.length === 2 && isTilde(expr.args[0])) {
    const first = sidesOfTilde(expr.args[0]);
    if (sidesOf(first.right).length > 1 && !first.instruments) return { ...first, instruments: expr.args[1] };
  }
  if (expr.kind !== "call" || !isTilde(expr) || expr.args.length === 0 || expr.args.some(isTilde)) {
    throw new TildefitError("bad-formula", `A formula has one "~", as in y ~ x.`, { at: expr.at });
  }
  return expr.args.length === 1 ? { right: expr.args[0] } : { response: expr.args[0], right: expr.args[1] };
}

/** Reads the items of a list, each of which is `sigma ~ z` or `sigma = ~ z`. */
export function toParameterFormulas({ args, argNames }: Pick<CallExpr, "args" | "argNames">): ParameterFormula[] {
  const seen = new Set<string>();
  return args.map((expr, i) => {
    const refuse = (message: string): TildefitError => new TildefitError("bad-formula", message, { at: expr.at });
    const { response, right } = sidesOfTilde(expr);
    const parameter = response ? response.kind === "name" && response.name : argNames?.[i];
    if (!parameter) throw refuse(`The formula ${deparse(expr)} needs a parameter's name on its left, as in sigma ~ z.`);
    if (seen.has(parameter)) throw refuse(`The parameter ${parameter} has two formulas.`);
    seen.add(parameter);
    return { name: parameter, right };
  });
}

/** The formula in a call of `~`, or in a call of `list` on several. */
export function toFormula(expr: Expr): Formula {
  if (expr.kind !== "call" || expr.name !== "list" || expr.args.length === 0) return sidesOfTilde(expr);
  const first = sidesOfTilde(expr.args[0]);
  const parameters = toParameterFormulas({ args: expr.args.slice(1), argNames: expr.argNames?.slice(1) });
  return parameters.length > 0 ? { ...first, parameters } : first;
}

export const parameterExpr = (formula: ParameterFormula): Expr => call("~", name(formula.name), formula.right);

/** The formula as a call of `~`, or of `list`. */
export function formulaExpr({ response, right, instruments, parameters }: Formula): Expr {
  const plain = response ? call("~", response, right) : call("~", right);
  const first = instruments ? call("~", plain, instruments) : plain;
  return parameters ? call("list", first, ...parameters.map(parameterExpr)) : first;
}

const textOfSides = memoizedByItems((sides: readonly Expr[]) => deparse(call("~", ...sides)));

/** The formula as R writes it. */
export function formulaText(formula: Formula): string {
  const { response, right, parameters } = formula;
  return parameters || formula.instruments
    ? deparse(formulaExpr(formula))
    : textOfSides(response ? [response, right] : [right]);
}

/** The right-hand side of each formula of a list. */
export const rightSidesOf = ({ right, parameters = [] }: Formula): Expr[] => [
  right,
  ...parameters.map((parameter) => parameter.right),
];

/** The right-hand side that lists these terms one by one. */
export function rightSideOf({ intercept, terms, variables, offsets, bars }: Terms): Expr {
  const products = terms.map((term) =>
    term.variables.map((label) => variables.get(label)!).reduce((a, b) => call(":", a, b)),
  );
  const parts = [...products, ...bars.map((bar) => call("(", bar)), ...offsets];
  const sum = parts.length > 0 ? parts.reduce((a, b) => call("+", a, b)) : number(1);
  return intercept ? sum : call("-", sum, number(1));
}

/** The parts of a right-hand side such as `x + z | w`. */
export function sidesOf(right: Expr): Expr[] {
  return right.kind === "call" && right.name === "|" && right.args.length === 2 ? [...right.args] : [right];
}

/** Where `old` has a formula for sigma, a change that starts with `sigma ~ . + z` is to that, and names no new response. */
export function asChangeOf(old: Formula, change: Formula): Formula {
  const [left, response] = [change, old].map((formula) => formula.response?.kind === "name" && formula.response.name);
  if (!left || left === response || !old.parameters?.some((parameter) => parameter.name === left)) return change;
  return { right: name("."), parameters: [{ name: left, right: change.right }, ...(change.parameters ?? [])] };
}

/**
 * R's `update` of a formula: each `.` in `change` stands for that side of `old`. Of a two-part formula, a change with one
 * part changes the first. `columns` is what a `.` in `old` stands for; without it, such a formula is left unsimplified.
 * The formulas of parameters are matched by name, and one that `change` leaves out is kept.
 */
export function updateFormula(
  old: Formula,
  given: Formula,
  columns?: readonly string[],
  context: Context = createContext(),
): Formula {
  const change = asChangeOf(old, given);
  const fill = (expr: Expr, dot: Expr): Expr => substitute(expr, new Map([[".", dot]]));
  const response = change.response ? fill(change.response, old.response ?? name(".")) : old.response;
  const simplify = (side: Expr, beside?: Expr): Expr =>
    !columns && namesIn(side).has(".")
      ? side
      : rightSideOf(expandTerms(side, { response: beside, columns }, quiet(context)));
  const updated = (before: Expr, after?: Expr): Expr => {
    const previous = simplify(before, old.response);
    return after ? simplify(fill(after, call("(", previous)), response) : previous;
  };
  const [before, after] = [sidesOf(old.right), sidesOf(change.right)];
  const sides = Array.from({ length: Math.max(before.length, after.length) }, (_, part) =>
    updated(before[part] ?? before[0], after[part]),
  );
  const first = { response, right: sides.reduce((a, b) => call("|", a, b)) };
  const rights = new Map(old.parameters?.map((parameter) => [parameter.name, parameter.right]));
  for (const { name: parameter, right } of change.parameters ?? [])
    rights.set(parameter, updated(rights.get(parameter) ?? number(1), right));
  return rights.size > 0
    ? { ...first, parameters: Array.from(rights, ([text, right]) => ({ name: text, right })) }
    : first;
}
