import { linkOf } from "../../estimate/starts";
import { minus, plus, times, weigh, ZERO } from "../../expr/algebra";
import { substitute, template } from "../../expr/substitute";
import { predictorOf, type Parameter } from "../../families/family";
import { linkNamed } from "../../families/links";
import { call, name, number, type Expr } from "../../parser/expr";
import { categorical, type Categorical } from "../categorical/kind";

/** The distributions of the latent error. */
export const ordinalLinks = ["logistic", "probit", "loglog", "cloglog", "cauchit"] as const;
export type OrdinalLink = (typeof ordinalLinks)[number];

/** log F(x). The cap keeps the derivatives finite where a double exponential has long since underflowed. */
function logCdf(link: OrdinalLink, x: Expr): Expr {
  if (link === "loglog" || link === "cloglog") return template("-exp(pmin(-x, 300))", { x });
  return substitute(linkNamed(link === "logistic" ? "logit" : link).log!, new Map([["eta", x]]));
}

/** F(eta). */
export const errorCdf = (link: OrdinalLink): Expr =>
  link === "loglog" ? template("exp(-exp(-eta))", {}) : linkNamed(link === "logistic" ? "logit" : link).inverse;

/** Where a level lies on the scale of the error. The first has no lower end, and the last no upper. */
type Interval = Record<"lower" | "upper" | "isFirst" | "isLast", Expr>;

/**
 * log(F(upper) - F(lower)), from the tail that keeps its digits. A symmetric distribution is reflected where the interval
 * lies to the right, and cloglog is loglog reflected.
 */
function logProbability(link: OrdinalLink, interval: Interval): Expr {
  const isGumbel = link === "loglog" || link === "cloglog";
  const reflects = isGumbel
    ? number(Number(link === "cloglog"))
    : template("isLast | !isFirst & lower + upper > 0", interval);
  const at = (text: string): Expr => template(text, { ...interval, reflects });
  const [high, low] = ["ifelse(reflects, -lower, upper)", "ifelse(reflects, -upper, lower)"].map((end) =>
    logCdf(link, at(end)),
  );
  const logHigh = weigh(at("!ifelse(reflects, isFirst, isLast)"), high);
  return plus(logHigh, weigh(at("!ifelse(reflects, isLast, isFirst)"), call("log1mexp", minus(low, logHigh))));
}

/** The quantile of the error at `p`. */
function errorQuantile(link: OrdinalLink, p: number): number {
  if (link === "loglog") return -errorQuantile("cloglog", 1 - p);
  return linkOf(linkNamed(link === "logistic" ? "logit" : link), p);
}

/** The cumulative link model: P(y ≤ level j) = F(zeta[j] - eta) (McCullagh, 1980). */
export function ordinalFamily(levels: readonly string[], link: OrdinalLink): Categorical {
  const [identity, eta] = [linkNamed("identity"), name("eta")];
  const thresholds = levels.slice(1).map((level, j): Parameter => ({
    name: `${levels[j]}|${level}`,
    link: identity,
    start: number(errorQuantile(link, (j + 1) / levels.length)),
    isThreshold: true,
  }));
  const zeta = thresholds.map((threshold) => name(threshold.name));
  const isLevel = levels.map((_, j) => template("y == position", { position: j + 1 }));
  const chosen = (first: number): Expr => zeta.map((threshold, j) => times(isLevel[first + j], threshold)).reduce(plus);
  const logDensity = logProbability(link, {
    lower: minus(chosen(1), eta),
    upper: minus(chosen(0), eta),
    isFirst: isLevel[0],
    isLast: isLevel[zeta.length],
  });
  const probabilities = levels.map((_, j) => {
    const [lower, upper] = [j - 1, j].map((k) => minus(zeta[k] ?? ZERO, eta));
    const [isFirst, isLast] = [0, zeta.length].map((end) => number(Number(j === end)));
    return call("exp", logProbability(link, { lower, upper, isFirst, isLast }));
  });
  const parameters = [{ name: eta.name, link: identity, start: ZERO }, ...thresholds];
  return categorical({ name: `ordinal ${link}`, parameters, logDensity }, levels, probabilities, {
    link: predictorOf(0),
  });
}
