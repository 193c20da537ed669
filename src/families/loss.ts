import { isNumber, negative, ONE, times, weigh } from "../expr/algebra";
import { differentiator } from "../expr/differentiate";
import { computeColumns } from "../expr/machine";
import { fold, namesIn, template } from "../expr/substitute";
import { call, isCall, name, number, type Expr } from "../parser/expr";
import { isGlmFamily, perFamily, predictorOf, type Family } from "./family";
import { LinkScale } from "./link-scale";

export const WEIGHT = name("weight");

/** What one row adds to the function that a fit minimises, with its derivatives in the row's linear predictors. */
export interface Loss {
  readonly value: Expr;
  readonly gradient: readonly Expr[];
  /** The lower triangle: `hessian[j][k]` for k <= j. */
  readonly hessian: readonly (readonly Expr[])[];
}

/** Differentiates `value` twice in the first `count` linear predictors. */
export function lossOf(value: Expr, count: number): Loss {
  const derivatives = Array.from({ length: count }, (_, k) => differentiator(predictorOf(k).name));
  const gradient = derivatives.map((derivative) => derivative(value));
  const hessian = gradient.map((slope, j) => derivatives.slice(0, j + 1).map((derivative) => derivative(slope)));
  return { value, gradient, hessian };
}

/** Whether the density gives the weight a meaning of its own, such as a precision or a number of trials. */
export function readsWeight({ logDensity }: Family): boolean {
  return logDensity !== undefined && namesIn(logDensity).has("weight");
}

/**
 * Whether a row of weight 0 still has a likelihood that depends on the parameters, as when the weight marks an event.
 * It has none if the weight is a precision or a count, which a look at a few values of `y` and eta shows.
 */
export const countsZeroWeights = perFamily((family: Family): boolean => {
  if (family.uncensored) return countsZeroWeights(family.uncensored);
  if (!readsWeight(family) || isGlmFamily(family)) return false;
  const valueAt = (y: number, eta: number): number => {
    const etas = family.parameters.map((_, k) => [predictorOf(k).name, eta + k / 7] as const);
    const columns = (family.columns ?? []).map((column) => [column, 0.5] as const);
    const variables = new Map([["y", y], ["weight", 0], ["trials", 1], ["dispersion", 1], ...etas, ...columns]);
    return computeColumns([logLikelihoodOf(family) as Expr], variables, 1)[0][0];
  };
  return [0, 0.5, 1, 3]
    .map((y) => valueAt(y, 0.3) - valueAt(y, 0.6))
    .some((change) => Number.isFinite(change) && change !== 0);
});

/** How much a row counts in the search for starting values and for the rank. */
export const priorWeightOf = (family: Family): Expr => (countsZeroWeights(family) ? ONE : WEIGHT);

/** A row's log-likelihood in terms of its linear predictors. */
export const logLikelihoodOf = perFamily((family: Family): Expr | undefined => {
  if (!family.logDensity) return undefined;
  const logDensity = new LinkScale(family.parameters).rewrite(family.logDensity);
  return withinRange(family, readsWeight(family) ? logDensity : weigh(WEIGHT, logDensity));
});

/** Minus the log-likelihood, with its observed derivatives. A family with no density has half its deviance instead. */
export const observedLoss = /* @__PURE__ */ perFamily((family: Family): Loss => {
  const logLikelihood = logLikelihoodOf(family);
  const value = logLikelihood ? negative(logLikelihood) : halfDeviance(family);
  return lossOf(value, family.parameters.length);
});

/** Half of a row's weighted deviance, in terms of its linear predictors. */
export function halfDeviance(family: Family, splitLogs = true): Expr {
  const deviance = new LinkScale(family.parameters).rewrite(family.deviance as Expr, splitLogs);
  return withinRange(family, times(WEIGHT, times(number(0.5), deviance)));
}

/** A row's mean in terms of its linear predictors. */
export const meanOf = perFamily((family: Family): Expr => new LinkScale(family.parameters).rewrite(family.mean));

/** Quantities that must be positive: the links' domains, and the ends of the mean's range that its link may cross. */
export const marginsOf = perFamily((family: Family): Expr[] => {
  const { parameters, support, mean } = family;
  const margins: Expr[] = parameters.flatMap(({ link }, k) => (link.positiveEta ? [predictorOf(k)] : []));
  if (mean.kind !== "name" || mean.name !== parameters[0].name || !isKnownAsMean(family)) return margins;
  const { image } = parameters[0].link;
  const ends = [
    ...(support.mean !== "real" && image === "real" ? [mean] : []),
    ...(support.mean === "unit" && image !== "unit" ? [template("1 - mean", { mean })] : []),
  ];
  // 1 / eta has the sign of eta, and it is eta that nears zero at the edge.
  const divisor = (end: Expr): Expr => (isCall(end, "/") && isNumber(end.args[0], 1) ? end.args[1] : end);
  return [...margins, ...ends.map((end) => divisor(new LinkScale(parameters).rewrite(end)))];
});

/**
 * Whether the first parameter is surely in the response's range. With only a density it may be anything, such as the
 * mean of a logarithm, unless that density takes its log.
 */
function isKnownAsMean({ variance, logDensity, parameters }: Family): boolean {
  const isFirst = (expr: Expr | undefined): boolean => expr?.kind === "name" && expr.name === parameters[0].name;
  const takesLog = (expr: Expr, args: boolean[]): boolean =>
    args.includes(true) || ((isCall(expr, "log") || isCall(expr, "xlogy")) && isFirst(expr.args.at(-1)));
  return variance !== undefined || fold(logDensity as Expr, takesLog);
}

/** `value`, or NaN where a margin is not positive. */
function withinRange(family: Family, value: Expr): Expr {
  const guard = (inner: Expr, margin: Expr): Expr => call("ifelse", call(">", margin, number(0)), inner, number(NaN));
  return marginsOf(family).reduce(guard, value);
}
