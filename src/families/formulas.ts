import { TildefitError } from "../errors";
import { expandDensities } from "../expr/densities";
import { primitiveOf } from "../expr/primitives";
import { fold, substitute } from "../expr/substitute";
import { isCall, number, type Expr } from "../parser/expr";
import { parseExpression } from "../parser/parse";
import { didYouMean } from "../suggest";

/** The expression in a formula's text or tree. It may follow a `~`, as it does in a script. */
export function expressionOf(formula: unknown): Expr | undefined {
  const expr = typeof formula === "string" ? parseExpression(formula) : (formula as Expr | null | undefined);
  if (!expr || !["call", "name", "number"].includes(expr.kind)) return undefined;
  return isCall(expr, "~") && expr.args.length === 1 ? expr.args[0] : expr;
}

/** `pi` as a number, unless it is one of the `variables`. */
export const withPi = (expr: Expr, variables: readonly string[]): Expr =>
  variables.includes("pi") ? expr : substitute(expr, new Map([["pi", number(Math.PI)]]));

/** Rewrites one of the formulas of a family or a link in primitives, and checks every name in it. */
export function inPrimitives(written: Expr, variables: readonly string[], owner: string, remedy = ""): Expr {
  const expr = withPi(expandDensities(written), variables);
  fold(expr, (part) => {
    if (part.kind === "call") primitiveOf(part);
    if (part.kind !== "name" || variables.includes(part.name)) return;
    const message = `${owner} reads "${part.name}", which is none of ${variables.join(", ")}.`;
    throw new TildefitError("unknown-name", message + (didYouMean(part.name, variables) || remedy), { at: part.at });
  });
  return expr;
}
