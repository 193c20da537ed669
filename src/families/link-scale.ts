import { isNumber, minus, negated, ONE, plus, simplify, times, weigh } from "../expr/algebra";
import { fold, substitute, template, withArguments } from "../expr/substitute";
import { call, isCall, type Expr } from "../parser/expr";
import { predictorOf, type Parameter } from "./family";

/** A quantity in terms of the linear predictors, and its logarithm where the link knows a stable form. */
interface Known {
  readonly value: Expr;
  readonly log?: Expr;
}

/** The `x` of `1 - x`. */
export function complemented(expr: Expr): Expr | undefined {
  return isCall(expr, "-") && expr.args.length === 2 && isNumber(expr.args[0], 1) ? expr.args[1] : undefined;
}

const TINY = 1e-250;

/** factor × log(y / mu), exact near `y`. Past a tiny `mu`, by which `y` would overflow, it goes on by `logMu`. */
function timesLogRatio(factor: Expr, y: Expr, mu: Expr, logMu: Expr): Expr {
  const formula = `xlogy(factor, y / pmax(mu, ${TINY})) + weigh(factor, pmax(${Math.log(TINY)} - logMu, 0))`;
  return template(formula, { factor, y, mu, logMu });
}

/**
 * Rewrites a family's expressions in terms of its linear predictors. `mu` rounds to 0 or 1 long before its logarithm
 * fails, so `log(mu)`, `1 - mu` and `log(1 - mu)` come from the link, before anything is differentiated.
 */
export class LinkScale {
  private readonly values = new Map<string, Known>();
  private readonly complements = new Map<string, Known>();

  constructor(parameters: readonly Parameter[]) {
    parameters.forEach(({ name, link }, index) => {
      const eta = new Map([["eta", predictorOf(index)]]);
      const at = (formula: Expr): Expr => simplify(substitute(formula, eta));
      const value = at(link.inverse);
      this.values.set(name, { value, log: link.log && at(link.log) });
      this.complements.set(name, {
        value: link.complement ? at(link.complement) : minus(ONE, value),
        log: link.logComplement && at(link.logComplement),
      });
    });
  }

  /** With `splitLogs`, `log(y / mu)` becomes `log(y) - log(mu)`: safe in the tails, but less exact near `y`. */
  rewrite(expr: Expr, splitLogs = true): Expr {
    const done = new Map<Expr, Expr>();
    const rewritten = (part: Expr): Expr => done.get(part) as Expr;

    const timesLog = (factor: Expr, argument: Expr): Expr | undefined => {
      const log = this.known(argument)?.log;
      if (log) return weigh(factor, log);
      if (argument.kind !== "call" || !["*", "/"].includes(argument.name)) return undefined;
      if (!splitLogs) {
        const divisor = argument.name === "/" && factor !== ONE ? this.known(argument.args[1]) : undefined;
        return divisor?.log && timesLogRatio(factor, rewritten(argument.args[0]), divisor.value, divisor.log);
      }
      const stable = argument.args.map((part) => timesLog(factor, part));
      if (!stable.some(Boolean)) return undefined;
      const [first, second] = argument.args.map(
        (part, i) =>
          stable[i] ?? (factor === ONE ? call("log", rewritten(part)) : call("xlogy", factor, rewritten(part))),
      );
      return argument.name === "*" ? plus(first, second) : minus(first, second);
    };

    const step = (part: Expr, args: Expr[]): Expr => {
      const known = this.known(part);
      if (known) return known.value;
      if (part.kind !== "call") return part;
      const [x, y] = part.args;
      let stable: Expr | undefined;
      if (part.name === "log") stable = timesLog(ONE, x);
      if (part.name === "xlogy") stable = timesLog(args[0], y);
      if (part.name === "log1p" && negated(x)) stable = timesLog(ONE, plus(ONE, x));
      if (part.name === "^" && !(y.kind === "number" && Number.isInteger(y.value))) {
        const log = this.known(x)?.log;
        stable = log && call("exp", times(args[1], log));
      }
      return stable ?? withArguments(part, args);
    };
    return fold(simplify(expr), step, done);
  }

  private known(expr: Expr): Known | undefined {
    const inner = complemented(expr);
    if (inner?.kind === "name") return this.complements.get(inner.name);
    return expr.kind === "name" ? this.values.get(expr.name) : undefined;
  }
}
