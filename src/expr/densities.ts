import { TildefitError } from "../errors";
import { call, isCall, number, type CallExpr, type Expr } from "../parser/expr";
import { isNumber, simplify } from "./algebra";
import { matchArguments } from "./arguments";
import { distributions, type Distribution } from "./distribution-table";
import { stabiliseLogs } from "./log-scale";
import { fold, template, withArguments } from "./substitute";

/** R's other special functions that likelihoods use, by their parameters and their formula in primitives. */
const specials = new Map<string, [string[], string]>([
  ["lbeta", [["a", "b"], "lbeta(a, b)"]],
  ["beta", [["a", "b"], "exp(lbeta(a, b))"]],
  ["lchoose", [["n", "k"], "logchoose(n, k)"]],
  ["lfactorial", [["x"], "lgamma(x + 1)"]],
]);

/** The functions that `expandDensities` rewrites. */
export const densityNames: ReadonlySet<string> = new Set([
  ...specials.keys(),
  ...Object.entries(distributions).flatMap(([stem, { quantiles }]) =>
    [...(quantiles ? "dpq" : "dp")].map((form) => form + stem),
  ),
]);

/**
 * Rewrites R's densities, distribution functions and quantile functions into primitives. A logarithm of them, or of
 * their products and sums, is taken term by term, so that it does not underflow far from the data.
 */
export function expandDensities(root: Expr): Expr {
  const done = new Map<Expr, Expr>();
  const rewrite = (expr: Expr, args: Expr[]): Expr => {
    if (expr.kind !== "call") return expr;
    const tail = subtractedTail(expr);
    if (tail) return expand({ ...tail, args: tail.args.map((arg) => done.get(arg) as Expr) }, true);
    return densityNames.has(expr.name) ? expand({ ...expr, args }) : withArguments(expr, args);
  };
  return stabiliseLogs(fold(root, rewrite, done));
}

/** Whether this is a call of one of R's densities, such as `dnorm`. */
export function isDensity(expr: Expr): boolean {
  return expr.kind === "call" && expr.name.startsWith("d") && densityNames.has(expr.name);
}

/** Whether this is a call of one of R's distribution functions, such as `pnorm`. */
export function isDistributionFunction(expr: Expr): expr is CallExpr {
  return expr.kind === "call" && expr.name.startsWith("p") && densityNames.has(expr.name);
}

/** Whether it is that of a distribution of whole numbers. */
export const isOfWholeNumbers = (expr: Expr): boolean =>
  isDistributionFunction(expr) && distributions[expr.name.slice(1)].discrete === true;

/** The calls of the distribution function, and of any quantile function at `p`, that go with the call of a density. */
export function companionsOf(density: CallExpr, p: Expr): { x: Expr; cdf: CallExpr; quantile?: CallExpr } {
  const { named } = matchCall(density);
  const [stem, x] = [density.name.slice(1), required(density, "x", named.get("x"))];
  const parameters = [...named].filter(([key]) => key !== "x" && key !== "log");
  const callOf = (form: string, first: Expr): CallExpr => ({
    kind: "call",
    name: form + stem,
    args: [first, ...parameters.map(([, value]) => value)],
    argNames: [undefined, ...parameters.map(([key]) => key)],
  });
  return { x, cdf: callOf("p", x), quantile: distributions[stem].quantiles && callOf("q", p) };
}

/** Whether the call of a density may give its logarithm. */
export function isLogDensity(density: CallExpr): boolean {
  return !isNumber(
    byFlag(matchCall(density).named.get("log"), false, (log) => number(Number(log))),
    0,
  );
}

/** The mean of the distribution in the call of a density, if it has one. */
export function densityMean(density: CallExpr): Expr | undefined {
  const { named } = matchCall(density);
  const distribution = parameterise(density, named);
  const { mean } = distribution;
  return mean === undefined
    ? undefined
    : expandDensities(template(mean, Object.fromEntries(argumentsOf(density, distribution, named))));
}

/** The `pfoo(…)` of `1 - pfoo(…)`, which is better computed as the other tail. */
function subtractedTail(expr: CallExpr): CallExpr | undefined {
  const [one, tail] = expr.args;
  if (!isCall(expr, "-") || !isNumber(one, 1) || !tail || !isDistributionFunction(tail)) return undefined;
  return matchCall(tail).named.has("log.p") ? undefined : tail;
}

const FORMS = {
  d: { variable: "x", flags: ["log"] },
  p: { variable: "q", flags: ["lower.tail", "log.p"] },
  q: { variable: "p", flags: ["lower.tail", "log.p"] },
};

/** In R these have a non-centrality between their parameters and their flags. */
const NON_CENTRAL = ["t", "chisq", "f", "beta"];

/** The parameters of one of `densityNames`. */
export function densityParameters(callee: string): readonly string[] {
  const special = specials.get(callee);
  if (special) return special[0];
  const stem = callee.slice(1);
  const { parameters, alternative } = distributions[stem];
  const { variable, flags } = FORMS[callee[0] as keyof typeof FORMS];
  const extra = alternative ? [alternative.name] : NON_CENTRAL.includes(stem) ? ["ncp"] : [];
  return [variable, ...Object.keys(parameters), ...extra, ...flags];
}

function matchCall(expr: CallExpr): { named: ReadonlyMap<string, Expr> } {
  return matchArguments(expr, densityParameters(expr.name));
}

function required(expr: CallExpr, parameter: string, value: Expr | undefined): Expr {
  if (value) return value;
  throw new TildefitError("bad-argument", `${expr.name}() needs the argument "${parameter}".`, { at: expr.at });
}

function argumentsOf(expr: CallExpr, distribution: Distribution, named: ReadonlyMap<string, Expr>): [string, Expr][] {
  return Object.entries(distribution.parameters).map(([key, standard]): [string, Expr] => {
    return [key, required(expr, key, named.get(key) ?? (standard === undefined ? undefined : number(standard)))];
  });
}

function expand(expr: CallExpr, otherTail = false): Expr {
  const special = specials.get(expr.name);
  if (special) {
    const { named } = matchArguments(expr, special[0]);
    return template(
      special[1],
      Object.fromEntries(special[0].map((key) => [key, required(expr, key, named.get(key))])),
    );
  }

  const { named } = matchCall(expr);
  const form = expr.name[0] as keyof typeof FORMS;
  const distribution = parameterise(expr, named);
  const parameters = argumentsOf(expr, distribution, named);
  const given = required(expr, FORMS[form].variable, named.get(FORMS[form].variable));
  const fill = (formula: string, x = given): Expr => {
    const bindings = [...parameters, ["x", x] as const];
    // Only the formula is simplified. Its arguments are the user's, and may be missing or infinite.
    const settled = new Map<Expr, Expr>(bindings.map(([, value]) => [value, value]));
    return simplify(template(formula, Object.fromEntries(bindings)), settled);
  };
  // Adding the check, where a choice would do, keeps it out of the derivatives.
  const checked = (value: Expr): Expr => {
    if (!parameters.some(([key]) => named.has(key))) return value;
    return call("+", value, fill(`ifelse(${distribution.valid}, 0, NaN)`));
  };
  const bySide = (of: (side: 0 | 1) => Expr): Expr => {
    return byFlag(named.get("lower.tail"), true, (lower) => of(lower === otherTail ? 1 : 0));
  };

  if (form === "d") {
    const { support, logDensity } = distribution;
    const x = distribution.discrete ? template(NEAREST_WHOLE, { x: given }) : given;
    const value = checked(fill(support ? `ifelse(${support}, ${logDensity}, -Inf)` : logDensity, x));
    return byFlag(named.get("log"), false, (log) => (log ? value : call("exp", value)));
  }
  if (form === "q") {
    const p = byFlag(named.get("log.p"), false, (log) => (log ? call("exp", given) : given));
    return bySide((side) => checked(fill(`ifelse(x >= 0 & x <= 1, ${distribution.quantiles?.[side]}, NaN)`, p)));
  }
  const x = distribution.discrete ? template("floor(x + 1e-7)", { x: given }) : given;
  return bySide((side) =>
    byFlag(named.get("log.p"), false, (log) => {
      if (log || !distribution.tails) {
        const value = checked(fill(tailFormula(distribution, side, true), x));
        return log ? value : call("exp", value);
      }
      // Here the check goes inside, so that a logarithm around the result still sees what kind of function it is.
      return fill(tailFormula(distribution, side, false), checked(x));
    }),
  );
}

/** As in R, a count may be off by rounding, as `n * proportion` is. */
const NEAREST_WHOLE = "ifelse(abs(x) < Inf & abs(x - floor(x + 0.5)) <= 1e-7, floor(x + 0.5), x)";

function tailFormula({ range, discrete, tails, logTails }: Distribution, side: 0 | 1, log: boolean): string {
  const inside = (log || !tails ? logTails : tails)[side];
  if (!range) return inside;
  const ends = log ? ["-Inf", "0"] : ["0", "1"];
  return `ifelse(x ${discrete ? "<" : "<="} ${range[0]}, ${ends[side]}, ifelse(x >= ${range[1]}, ${ends[1 - side]}, ${inside}))`;
}

/** The distribution in the parameters that the call uses. */
function parameterise(expr: CallExpr, named: ReadonlyMap<string, Expr>): Distribution {
  const { name, at } = expr;
  if (named.has("ncp")) throw new TildefitError("unsupported", `${name}() has no non-central form (ncp).`, { at });
  const distribution = distributions[name.slice(1)];
  const { alternative } = distribution;
  if (!alternative || !named.has(alternative.name)) return distribution;
  if (named.has(alternative.replaces)) {
    const message = `Give ${name}() either ${alternative.replaces} or ${alternative.name}, not both.`;
    throw new TildefitError("bad-argument", message, { at });
  }
  const kept = Object.entries(distribution.parameters).filter(([key]) => key !== alternative.replaces);
  return {
    ...distribution,
    ...alternative,
    parameters: { ...Object.fromEntries(kept), [alternative.name]: undefined },
  };
}

/** The expression for a flag's value: chosen now if the flag is written out, and otherwise row by row. */
function byFlag(flag: Expr | undefined, standard: boolean, of: (value: boolean) => Expr): Expr {
  if (!flag) return of(standard);
  if ((flag.kind === "logical" && flag.value !== null) || flag.kind === "number") return of(Boolean(flag.value));
  if (flag.kind === "name" && (flag.name === "T" || flag.name === "F")) return of(flag.name === "T");
  return call("ifelse", flag, of(true), of(false));
}
