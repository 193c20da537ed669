import type { Context } from "../../context";
import { updateFormula, type Formula } from "../../design/formula";
import { groupingFactor, LEVEL_SEPARATOR } from "../../design/random-terms";
import { TildefitError } from "../../errors";
import { substitute } from "../../expr/substitute";
import { deparse } from "../../parser/deparse";
import { call, number, type Expr } from "../../parser/expr";

/** A factor to absorb or to cluster by: one variable, or the combinations of several, as in `a^b`. */
export interface Grouping {
  readonly label: string;
  readonly variables: readonly Expr[];
}

/** What a formula says beside its response. */
export interface Parts {
  readonly regressors: Expr;
  readonly absorbed: readonly Grouping[];
  /** All of them, with the exogenous regressors. */
  readonly instruments?: Expr;
  /** What the name of an endogenous column starts with. */
  readonly prefix?: string;
}

export const factorOf = ({ variables }: Grouping): Expr => groupingFactor(variables);

/** A level as fixest names it. */
export const levelName = (level: string): string => level.replaceAll(LEVEL_SEPARATOR, "_");

/** The operands of a chain such as `a | b | c`. */
export function operandsOf(expr: Expr, operator: string): Expr[] {
  const isLink = expr.kind === "call" && expr.name === operator && expr.args.length === 2;
  return isLink ? expr.args.flatMap((arg) => operandsOf(arg, operator)) : [expr];
}

/** The terms of both sides. */
export const bothSides = (a: Expr, b: Expr): Expr => call("+", a, call("(", b));

const isLiteral = (expr?: Expr): boolean => expr?.kind === "number" || expr?.kind === "string";

/** The groupings in `a + b^c`. A 0 or a 1 is none, and `- a` removes one. */
export function groupingsIn(expr: Expr): Grouping[] {
  if (expr.kind === "number") return [];
  if (expr.kind === "call" && expr.name === "(") return groupingsIn(expr.args[0]);
  if (expr.kind === "call" && ["+", "-"].includes(expr.name) && expr.args.length === 2) {
    const [first, second] = expr.args.map(groupingsIn);
    const without = (all: Grouping[], others: Grouping[]): Grouping[] =>
      all.filter(({ label }) => !others.some((other) => other.label === label));
    return expr.name === "+" ? [...first, ...without(second, first)] : without(first, second);
  }
  const variables = operandsOf(expr, "^");
  for (const variable of variables) {
    if (variable.kind === "call" && ["[", "[["].includes(variable.name) && !isLiteral(variable.args[1])) {
      const message = `${deparse(variable)} asks for a slope in each level, which cannot be absorbed. Write it as an interaction before the bar.`;
      throw new TildefitError("unsupported", message, { at: variable.at });
    }
    if (variable.kind === "number" || (variable.kind === "call" && [":", "*", "/"].includes(variable.name))) {
      const message = `${deparse(expr)} is no factor. Combine factors with ^, as in state^year.`;
      throw new TildefitError("bad-formula", message, { at: expr.at });
    }
  }
  return [{ label: variables.map((variable) => deparse(variable)).join("^"), variables }];
}

/** The sides of `exogenous | absorbed | endogenous ~ instruments`, of which the second and the last two are optional. */
function sidesIn({ right, instruments }: Formula): { exogenous: Expr; absorbed?: Expr; endogenous?: Expr } {
  const sides = operandsOf(right, "|");
  const endogenous = instruments && sides.pop();
  if (sides.length <= 2) return { exogenous: sides[0], absorbed: sides[1], endogenous };
  const message = "The formula has too many parts. Its fullest form is y ~ x | factors | endogenous ~ instruments.";
  throw new TildefitError("bad-formula", message, { at: sides[2].at });
}

/** Reads one of fixest's formulas. */
export function partsOf(formula: Formula): Parts {
  const { exogenous, absorbed, endogenous } = sidesIn(formula);
  const groupings = absorbed ? groupingsIn(absorbed) : [];
  // The factors span the constant, so the regressors are coded as they would be beside an intercept.
  const coded = (side: Expr): Expr => (groupings.length > 0 ? call("+", side, number(1)) : side);
  return {
    regressors: coded(endogenous ? call("+", endogenous, exogenous) : exogenous),
    absorbed: groupings,
    instruments: formula.instruments && coded(bothSides(exogenous, formula.instruments)),
    prefix: "fit_",
  };
}

/** `expr` with `dot` for each `.` in it. */
export const withDot = (expr: Expr, dot: Expr): Expr => substitute(expr, new Map([[".", dot]]));

/** R's `update`, side by side. A side that the change leaves out is kept. */
export function updateParts(old: Formula, change: Formula, context: Context): Formula {
  const [before, after] = [sidesIn(old), sidesIn(change)];
  const updated = (right: Expr | undefined, next: Expr | undefined): Expr | undefined =>
    right && next ? updateFormula({ right }, { right: next }, undefined, context).right : (next ?? right);
  const first = updateFormula(
    { response: old.response, right: before.exogenous },
    { response: change.response, right: after.exogenous },
    undefined,
    context,
  );
  const factors = after.absorbed ? withDot(after.absorbed, before.absorbed ?? number(0)) : before.absorbed;
  const joined = (parts: readonly Expr[], operator: string): Expr => parts.reduce((a, b) => call(operator, a, b));
  const groupings = (factors ? groupingsIn(factors) : []).map(({ variables }) => joined(variables, "^"));
  const sides = [
    first.right,
    groupings.length > 0 ? joined(groupings, "+") : undefined,
    updated(before.endogenous, after.endogenous),
  ];
  return {
    response: first.response,
    right: joined(
      sides.filter((side) => side !== undefined),
      "|",
    ),
    instruments: updated(old.instruments, change.instruments),
  };
}
