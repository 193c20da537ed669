import { call, isCall, number, type Expr } from "../parser/expr";
import { fold, withArguments } from "./substitute";

// Arithmetic on expressions that drops zeros and ones as it goes, so that derivatives stay short. It assumes finite,
// non-zero operands (x / x is 1), so it is for likelihoods and never for a user's data.

export const ZERO = number(0);
export const ONE = number(1);

export const isNumber = (expr: Expr, value: number): boolean => expr.kind === "number" && expr.value === value;

/** The `x` of `-x`. */
export function negated(expr: Expr): Expr | undefined {
  return isCall(expr, "-") && expr.args.length === 1 ? expr.args[0] : undefined;
}

export function negative(a: Expr): Expr {
  return a.kind === "number" ? number(0 - a.value) : (negated(a) ?? call("-", a));
}

export function plus(a: Expr, b: Expr): Expr {
  if (a.kind === "number" && b.kind === "number") return number(a.value + b.value);
  if (isNumber(a, 0)) return b;
  if (isNumber(b, 0)) return a;
  const [oppositeA, oppositeB] = [negated(a), negated(b)];
  if (oppositeB) return oppositeB === a ? ZERO : call("-", a, oppositeB);
  if (oppositeA) return oppositeA === b ? ZERO : call("-", b, oppositeA);
  return call("+", a, b);
}

export const minus = (a: Expr, b: Expr): Expr => plus(a, negative(b));

export function times(a: Expr, b: Expr): Expr {
  if (b.kind === "number") return a.kind === "number" ? number(a.value * b.value) : times(b, a);
  const [oppositeA, oppositeB] = [negated(a), negated(b)];
  if (oppositeB) return times(negative(a), oppositeB);
  if (oppositeA) return negative(times(oppositeA, b));
  if (a.kind !== "number") return call("*", a, b);
  if (a.value === 0) return ZERO;
  if (Math.abs(a.value) === 1) return a.value > 0 ? b : negative(b);
  if (isCall(b, "*") && b.args[0].kind === "number") return times(times(a, b.args[0]), b.args[1]);
  return call("*", a, b);
}

export function over(a: Expr, b: Expr): Expr {
  if (isNumber(a, 0)) return ZERO;
  if (a === b) return ONE;
  if (b.kind === "number" && Number.isInteger(Math.log2(Math.abs(b.value)))) return times(number(1 / b.value), a);
  const opposite = negated(a);
  return opposite ? negative(over(opposite, b)) : call("/", a, b);
}

/** `weight * value`, and 0 where the weight is, even if the value is infinite or missing there. */
export function weigh(weight: Expr, value: Expr): Expr {
  if (weight.kind === "number" || value.kind === "number") return times(weight, value);
  const opposite = negated(value);
  return opposite ? negative(weigh(weight, opposite)) : call("weigh", weight, value);
}

function power(base: Expr, exponent: Expr): Expr {
  if (isNumber(exponent, 0)) return ONE;
  return isNumber(exponent, 1) ? base : call("^", base, exponent);
}

const rules = new Map(Object.entries({ "+": plus, "-": minus, "*": times, "/": over, "^": power, weigh }));

/** Rebuilds an expression by the rules above, and without brackets. Subtrees in `done` are left as they map. */
export function simplify(root: Expr, done = new Map<Expr, Expr>()): Expr {
  const rebuild = (expr: Expr, args: Expr[]): Expr => {
    if (expr.kind !== "call") return expr;
    if (args.length === 1 && (expr.name === "(" || expr.name === "+")) return args[0];
    if (args.length === 1 && expr.name === "-") return negative(args[0]);
    const rule = args.length === 2 && rules.get(expr.name);
    return rule ? rule(args[0], args[1]) : withArguments(expr, args);
  };
  return fold(root, rebuild, done);
}
