import { TildefitError } from "../errors";
import { memoized } from "../memo";
import { call, isCall, type CallExpr, type Expr, type NameExpr } from "../parser/expr";
import { isNumber, minus, ONE, over, plus, simplify, times, weigh, ZERO } from "./algebra";
import { callNative } from "./native";
import { formulaAt, primitiveOf } from "./primitives";
import { fold, template } from "./substitute";

/** Derivatives in one variable. They share the subtrees that their expressions share, so keep one for related ones. */
export function differentiator(variable: string): (expr: Expr) => Expr {
  const known = new Map<Expr, Expr>();
  const derivativeOf = (root: Expr): Expr => fold(root, step, known);

  function step(expr: Expr, slopes: Expr[]): Expr {
    if (expr.kind !== "call") return expr.kind === "name" && expr.name === variable ? ONE : ZERO;
    if (slopes.every((slope) => isNumber(slope, 0))) return ZERO;
    const { partials, definition, native } = primitiveOf(expr);
    if (native)
      return slopes.reduce(
        (total, slope, i) => plus(total, times(callNative(native.partial(i), expr.args), slope)),
        ZERO,
      );
    const [x, y] = expr.args;
    switch (expr.name) {
      case "/": // This form squares nothing, so it overflows no sooner than the quotient does.
        return over(minus(slopes[0], times(expr, slopes[1])), y);
      case "weigh":
        return plus(weigh(slopes[0], y), weigh(x, slopes[1]));
      case "ifelse":
        return isNumber(slopes[1], 0) && isNumber(slopes[2], 0) ? ZERO : call("ifelse", x, slopes[1], slopes[2]);
    }
    if (partials) return chainRule(expr, partials, slopes);
    if (definition) return derivativeOf(formulaAt(definition, expr));
    throw new TildefitError("unsupported", `${expr.name}() has no derivative in "${variable}".`, { at: expr.at });
  }
  return derivativeOf;
}

/** The exact derivative of an expression of primitives. */
export function differentiate(expr: Expr, variable: string): Expr {
  return differentiator(variable)(expr);
}

/** A formula of a partial derivative, with each `D(formula, variable)` around it taken. */
const workedOut = memoized((formula: Expr): Expr =>
  isCall(formula, "D") ? differentiate(workedOut(formula.args[0]), (formula.args[1] as NameExpr).name) : formula,
);

function chainRule(expr: CallExpr, partials: readonly string[], slopes: readonly Expr[]): Expr {
  // A term of a log-sum whose share has underflowed adds nothing, however steep it is.
  const product = expr.name === "logaddexp" ? weigh : times;
  const settled = new Map([expr, ...expr.args].map((part) => [part, part]));
  return slopes.reduce((total, slope, i) => {
    if (isNumber(slope, 0)) return total;
    if (expr.name === "log") return over(slope, expr.args[0]);
    const partial = simplify(formulaAt(workedOut(template(partials[i])), expr), settled);
    // A power of zero, such as dose^h at a dose of 0, has infinite partials in arguments that do not move.
    const mayBeInfinite = i === 0 && (expr.name === "xlogy" || (expr.name === "^" && expr.args[1].kind !== "number"));
    return plus(total, mayBeInfinite ? weigh(slope, partial) : product(partial, slope));
  }, ZERO);
}
