import { number, type CallExpr, type Expr } from "../parser/expr";

/** A right-hand side without the terms that are calls of `strata()`, and those as one call. */
export function splitStrata(side: Expr): { right: Expr; strata?: CallExpr } {
  const found: CallExpr[] = [];
  const without = (expr: Expr): Expr | undefined => {
    if (expr.kind !== "call") return expr;
    if (expr.name === "strata") return void found.push(expr);
    if (expr.name === "(") {
      const inner = without(expr.args[0]);
      return inner && { ...expr, args: [inner] };
    }
    if (expr.args.length !== 2 || (expr.name !== "+" && expr.name !== "-")) return expr;
    const first = without(expr.args[0]);
    if (expr.name === "-") return { ...expr, args: [first ?? number(1), expr.args[1]] };
    const second = without(expr.args[1]);
    return first && second ? { ...expr, args: [first, second] } : (first ?? second);
  };
  const right = without(side) ?? number(1);
  if (found.length <= 1) return { right: found.length > 0 ? right : side, strata: found[0] };
  const argNames = found.flatMap(({ args, argNames: names }) => args.map((_, i) => names?.[i]));
  return { right, strata: { ...found[0], args: found.flatMap(({ args }) => args), argNames } };
}
