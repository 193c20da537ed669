import { call, isCall, type CallExpr, type Expr } from "../parser/expr";
import { isNumber, minus, negated, negative, ONE, plus, times, weigh, ZERO } from "./algebra";
import { fold, template, withArguments } from "./substitute";

/** An expression, and the same value as `factor * exp(exponent)`, a form that neither underflows nor overflows. */
interface Scaled {
  readonly expr: Expr;
  readonly factor: Expr;
  readonly exponent: Expr;
}

type Parts = Omit<Scaled, "expr">;

const isPlain = ({ exponent }: Parts): boolean => exponent === ZERO;
const isPure = ({ factor }: Parts): boolean => isNumber(factor, 1);
const pure = (exponent: Expr): Parts => ({ factor: ONE, exponent });

/** The logs of the distribution functions that are symmetric about 0. Infinite limits must have no slope. */
const LOG_CDFS = new Map([
  ["pnorm", "ifelse(abs(z) == Inf, log(z > 0), logpnorm(z))"],
  ["logistic", "ifelse(abs(z) == Inf, log(z > 0), -log1pexp(-z))"],
]);

/** Rewrites each logarithm of exponentials, and of their sums and products, so that the exponents stay exponents. */
export function stabiliseLogs(root: Expr): Expr {
  const combine = (original: Expr, args: Scaled[]): Scaled => {
    if (original.kind !== "call") return { expr: original, factor: original, exponent: ZERO };
    if (isLogistic(original, args)) {
      const z = negative((args[1].exponent as CallExpr).args[0]);
      return { expr: call("logistic", z), ...cdf("logistic", z) };
    }
    const rebuilt = withArguments(
      original,
      args.map(({ expr }) => expr),
    ) as CallExpr;
    const positional = !original.argNames?.some(Boolean);
    const expr = (positional && logarithm(rebuilt, args)) || rebuilt;
    return { expr, factor: expr, exponent: ZERO, ...(positional && split(rebuilt, args)) };
  };
  return fold(root, combine).expr;
}

/** `1 / (1 + exp(-z))`, which by its own name has a complement that keeps its digits. */
function isLogistic({ name }: CallExpr, [one, sum]: readonly Scaled[]): boolean {
  return name === "/" && sum !== undefined && isNumber(one.expr, 1) && isPure(sum) && isCall(sum.exponent, "log1pexp");
}

function logOf(parts: Parts): Expr {
  return isPure(parts) ? parts.exponent : plus(parts.exponent, call("log", parts.factor));
}

function logarithm({ name }: CallExpr, args: readonly Scaled[]): Expr | undefined {
  const last = args.at(-1);
  if (!last || isPlain(last) || args.length !== (name === "xlogy" ? 2 : 1)) return undefined;
  if (name === "log") return logOf(last);
  if (name === "xlogy") return weigh(args[0].expr, logOf(last));
  if (name !== "log1p") return undefined;
  if (isPure(last)) return call("log1pexp", last.exponent);
  const other = otherTail(negated(last.expr));
  return other?.exponent ?? (isNumber(last.factor, -1) ? call("log1mexp", last.exponent) : undefined);
}

function split(expr: CallExpr, args: readonly Scaled[]): Parts | undefined {
  const [a, b, c] = args;
  if (args.length === 1 && expr.name === "exp") return pure(a.expr);
  if (args.length === 1 && LOG_CDFS.has(expr.name)) return cdf(expr.name, a.expr);
  if (args.every(isPlain)) return undefined;
  switch (`${expr.name} ${args.length}`) {
    case "( 1":
    case "+ 1":
      return { factor: a.factor, exponent: a.exponent };
    case "- 1":
      return { factor: negative(a.factor), exponent: a.exponent };
    case "sqrt 1":
      return { factor: isPure(a) ? ONE : call("sqrt", a.factor), exponent: template("e / 2", { e: a.exponent }) };
    case "* 2":
      return { factor: times(a.factor, b.factor), exponent: plus(a.exponent, b.exponent) };
    case "/ 2":
      return { factor: isPure(b) ? a.factor : call("/", a.factor, b.factor), exponent: minus(a.exponent, b.exponent) };
    case "^ 2":
      return { factor: isPure(a) ? ONE : call("^", a.factor, b.expr), exponent: weigh(b.expr, a.exponent) };
    case "+ 2":
      return sum(a, b);
    case "- 2":
      return difference(a, b);
    case "ifelse 3":
      return {
        factor: isPure(b) && isPure(c) ? ONE : call("ifelse", a.expr, b.factor, c.factor),
        exponent: call("ifelse", a.expr, b.exponent, c.exponent),
      };
  }
  return undefined;
}

function cdf(name: string, z: Expr): Parts {
  return pure(template(LOG_CDFS.get(name) as string, { z }));
}

function unbracketed(expr: Expr): Expr {
  return expr.kind === "call" && expr.name === "(" ? unbracketed(expr.args[0]) : expr;
}

/** 1 - F(z) as F(-z). */
function otherTail(expr: Expr | undefined): Parts | undefined {
  const inner = expr && unbracketed(expr);
  return inner?.kind === "call" && LOG_CDFS.has(inner.name) ? cdf(inner.name, negative(inner.args[0])) : undefined;
}

/**
 * An exponent to take out of two terms. It is rounded, so it has no derivative to carry, and finite, so that terms of
 * zero stay zero.
 */
const SHARED = "ceiling(pmin(pmax(pmax(a, b), -1e300), 1e300))";

/** Factors stay outside the exponents, so a mixing weight may be zero or negative and keep its derivative. */
function sum(a: Parts, b: Parts): Parts {
  if (isPure(a) && isPure(b) && (isPlain(a) || isPlain(b))) return pure(call("log1pexp", plus(a.exponent, b.exponent)));
  const size = (term: Parts): Expr =>
    isPure(term) ? term.exponent : logOf({ ...term, factor: call("abs", term.factor) });
  const exponent = template(SHARED, { a: size(a), b: size(b) });
  const term = ({ factor, exponent: own }: Parts): Expr => {
    const excess = call("-", own, exponent);
    // Only under a factor of zero can the excess be large, and 0 * Inf must not spoil the sum.
    const formula = factor.kind === "number" ? "exp(excess)" : "exp(ifelse(factor == 0, pmin(excess, 300), excess))";
    return times(factor, template(formula, { factor, excess }));
  };
  return { factor: plus(term(a), term(b)), exponent };
}

function difference(a: Scaled, b: Scaled): Parts {
  const complement = isNumber(a.expr, 1) && otherTail(b.expr);
  if (complement) return complement;
  if (!isPure(a) || !isPure(b)) return sum(a, { ...b, factor: negative(b.factor) });
  const [upper, lower] = [unbracketed(a.expr), unbracketed(b.expr)];
  if (upper.kind !== "call" || !LOG_CDFS.has(upper.name) || !isCall(lower, upper.name)) return pureDifference(a, b);
  // The probability of an interval keeps its digits in whichever tail the interval lies.
  const [to, from] = [upper.args[0], lower.args[0]];
  const side = template("ifelse(pmin(to, from) > 0, -1, 1)", { to, from });
  const { factor, exponent } = pureDifference(cdf(upper.name, times(side, to)), cdf(upper.name, times(side, from)));
  return { factor: times(side, factor), exponent };
}

function pureDifference({ exponent: a }: Parts, { exponent: b }: Parts): Parts {
  const exponent = template(SHARED, { a, b });
  return { factor: template("expm1(a - exponent) - expm1(b - exponent)", { a, b, exponent }), exponent };
}
