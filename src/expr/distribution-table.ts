import { LOG_ROOT_TWO_PI } from "../numeric/special";

/** One of R's distributions, as formulas of primitives in `x` and its parameters. */
export interface Distribution {
  /** In R's order, each with its default if it has one. */
  readonly parameters: Readonly<Record<string, number | undefined>>;
  /** Other ways to give it: a parameter that may stand instead of another, and what then changes. */
  readonly alternative?: { readonly name: string; readonly replaces: string } & Partial<Distribution>;
  readonly mean?: string;
  /** The parameters outside this give NaN. */
  readonly valid: string;
  /** Where `logDensity` holds. Elsewhere the density is 0. */
  readonly support?: string;
  readonly logDensity: string;
  /** A distribution of whole numbers, whose distribution function rounds `x` down. */
  readonly discrete?: boolean;
  /** The distribution function is 0 up to the first and 1 from the second. For counts it is not 0 at the first. */
  readonly range?: readonly [string, string];
  /** log P(X ≤ x) and log P(X > x), each computed directly. */
  readonly logTails: readonly [string, string];
  /** The two tails themselves, where that is plainer or more exact than the exponential of their logs. */
  readonly tails?: readonly [string, string];
  /** The quantiles of a lower and an upper tail probability `x`. */
  readonly quantiles?: readonly [string, string];
}

const COUNT = "x >= 0 & x == floor(x) & x < Inf";
const POSITIVE = ["0", "Inf"] as const;

const both = (formula: (side: "" | "-") => string): [string, string] => [formula(""), formula("-")];
const incomplete = (name: string, args: string): [string, string] => [`${name}(${args})`, `${name}upper(${args})`];
const survival = (hazard: string): [string, string] => [`log1mexp(-(${hazard}))`, `-(${hazard})`];
const reversed = ([lower, upper]: readonly [string, string]): [string, string] => [upper, lower];

/** A distribution that is symmetric about 0 in the variable `z`, from its standard form. */
function symmetric(z: string, cdf: string): Pick<Distribution, "tails" | "logTails"> {
  return { tails: both((side) => `${cdf}(${side}(${z}))`), logTails: both((side) => `log(${cdf}(${side}(${z})))`) };
}

const gamma = (shape: string, rate: string): Omit<Distribution, "parameters" | "valid"> => ({
  mean: `${shape} / ${rate}`,
  support: "x >= 0 & x < Inf",
  logDensity: `xlogy(${shape} - 1, x) - x * ${rate} + ${shape} * log(${rate}) - lgamma(${shape})`,
  range: POSITIVE,
  logTails: incomplete("logpgamma", `x * ${rate}, ${shape}`),
  quantiles: both((side) => `chisqquantile(x, 2 * ${shape}, ${side ? 1 : 0}) / (2 * ${rate})`),
});

/** log choose(size + x - 1, x), without the cancellation of three log-gammas at a large size. */
const WAYS = "ifelse(x == 0, 0, -log(x) - lbeta(x, size))";

/** R's distributions by the stem of their names: `norm` gives `dnorm`, `pnorm` and `qnorm`. */
export const distributions: Readonly<Record<string, Distribution>> = {
  norm: {
    parameters: { mean: 0, sd: 1 },
    mean: "mean",
    valid: "sd > 0",
    logDensity: `-0.5 * ((x - mean) / sd)^2 - (log(sd) + ${LOG_ROOT_TWO_PI})`,
    ...symmetric("(x - mean) / sd", "pnorm"),
    quantiles: both((side) => `mean + sd * ${side}qnorm(x)`),
  },
  lnorm: {
    parameters: { meanlog: 0, sdlog: 1 },
    mean: "exp(meanlog + sdlog^2 / 2)",
    valid: "sdlog > 0",
    support: "x > 0",
    logDensity: `-0.5 * ((log(x) - meanlog) / sdlog)^2 - log(x) - (log(sdlog) + ${LOG_ROOT_TWO_PI})`,
    ...symmetric("(log(pmax(x, 0)) - meanlog) / sdlog", "pnorm"),
    quantiles: both((side) => `exp(meanlog + sdlog * ${side}qnorm(x))`),
  },
  logis: {
    parameters: { location: 0, scale: 1 },
    mean: "location",
    valid: "scale > 0",
    logDensity: "-log1pexp((x - location) / scale) - log1pexp(-((x - location) / scale)) - log(scale)",
    ...symmetric("(x - location) / scale", "logistic"),
    quantiles: both((side) => `location + scale * ${side}log(x / (1 - x))`),
  },
  cauchy: {
    parameters: { location: 0, scale: 1 },
    valid: "scale > 0",
    logDensity: `-log1p(((x - location) / scale)^2) - log(${Math.PI} * scale)`,
    range: ["-Inf", "Inf"],
    logTails: both((side) => `logpt(${side}(x - location) / scale, 1)`),
    quantiles: both((side) => `location + scale * ${side}tquantile(x, 1)`),
  },
  t: {
    parameters: { df: undefined },
    mean: "ifelse(df > 1, 0, NaN)",
    valid: "df > 0",
    logDensity: "logdt(x, df)",
    range: ["-Inf", "Inf"],
    logTails: both((side) => `logpt(${side}x, df)`),
    quantiles: both((side) => `${side}tquantile(x, df)`),
  },
  exp: {
    parameters: { rate: 1 },
    mean: "1 / rate",
    valid: "rate >= 0",
    support: "x >= 0",
    logDensity: "log(rate) - rate * x",
    range: POSITIVE,
    logTails: survival("rate * x"),
    quantiles: ["-log1p(-x) / rate", "-log(x) / rate"],
  },
  gamma: {
    parameters: { shape: undefined, rate: 1 },
    alternative: { name: "scale", replaces: "rate", valid: "shape > 0 & scale > 0", ...gamma("shape", "(1 / scale)") },
    valid: "shape > 0 & rate > 0",
    ...gamma("shape", "rate"),
  },
  chisq: {
    parameters: { df: undefined },
    valid: "df >= 0",
    ...gamma("(df / 2)", "0.5"),
  },
  weibull: {
    parameters: { shape: undefined, scale: 1 },
    mean: "scale * exp(lgamma(1 + 1 / shape))",
    valid: "shape > 0 & scale > 0",
    support: "x >= 0 & x < Inf",
    logDensity: "log(shape) + xlogy(shape - 1, x) - shape * log(scale) - (x / scale)^shape",
    range: POSITIVE,
    logTails: survival("(x / scale)^shape"),
    quantiles: ["scale * (-log1p(-x))^(1 / shape)", "scale * (-log(x))^(1 / shape)"],
  },
  beta: {
    parameters: { shape1: undefined, shape2: undefined },
    mean: "shape1 / (shape1 + shape2)",
    valid: "shape1 > 0 & shape2 > 0",
    support: "x >= 0 & x <= 1",
    logDensity: "xlogy(shape1 - 1, x) + xlogy(shape2 - 1, 1 - x) - lbeta(shape1, shape2)",
    range: ["0", "1"],
    logTails: incomplete("logpbeta", "x, shape1, shape2"),
  },
  f: {
    parameters: { df1: undefined, df2: undefined },
    mean: "ifelse(df2 > 2, df2 / (df2 - 2), Inf)",
    valid: "df1 > 0 & df2 > 0",
    support: "x >= 0 & x < Inf",
    logDensity:
      "xlogy(df1 / 2 - 1, x) + df1 / 2 * log(df1 / df2) - (df1 + df2) / 2 * log1p(x * df1 / df2) - lbeta(df1 / 2, df2 / 2)",
    range: POSITIVE,
    logTails: [
      "ifelse(df2 == Inf, logpgamma(x * df1 / 2, df1 / 2), logpbeta(x * df1 / (x * df1 + df2), df1 / 2, df2 / 2))",
      "ifelse(df2 == Inf, logpgammaupper(x * df1 / 2, df1 / 2), logpbeta(df2 / (x * df1 + df2), df2 / 2, df1 / 2))",
    ],
    quantiles: ["fquantile(x, df1, df2)", "1 / fquantile(x, df2, df1)"],
  },
  unif: {
    parameters: { min: 0, max: 1 },
    mean: "(min + max) / 2",
    valid: "min < max",
    support: "x >= min & x <= max",
    logDensity: "-log(max - min)",
    range: ["min", "max"],
    tails: ["(x - min) / (max - min)", "(max - x) / (max - min)"],
    logTails: ["log((x - min) / (max - min))", "log((max - x) / (max - min))"],
  },
  pois: {
    parameters: { lambda: undefined },
    mean: "lambda",
    valid: "lambda >= 0",
    support: COUNT,
    logDensity: "xlogy(x, lambda) - lambda - lgamma(x + 1)",
    discrete: true,
    range: POSITIVE,
    logTails: reversed(incomplete("logpgamma", "lambda, x + 1")),
  },
  binom: {
    parameters: { size: undefined, prob: undefined },
    mean: "size * prob",
    valid: "prob >= 0 & prob <= 1 & size >= 0 & abs(size - floor(size + 0.5)) <= 1e-7 * pmax(size, 1)",
    support: `${COUNT} & x <= size + 0.5`,
    logDensity: "xlogy(x, prob) + weigh(size - x, log1p(-prob)) + logchoose(size, x)",
    discrete: true,
    range: ["0", "size"],
    logTails: reversed(incomplete("logpbeta", "prob, x + 1, size - x")),
  },
  geom: {
    parameters: { prob: undefined },
    mean: "(1 - prob) / prob",
    valid: "prob > 0 & prob <= 1",
    support: COUNT,
    logDensity: "log(prob) + weigh(x, log1p(-prob))",
    discrete: true,
    range: POSITIVE,
    logTails: survival("-(x + 1) * log1p(-prob)"),
  },
  nbinom: {
    parameters: { size: undefined, prob: undefined },
    mean: "size * (1 - prob) / prob",
    alternative: {
      name: "mu",
      replaces: "prob",
      mean: "mu",
      valid: "size > 0 & mu >= 0",
      logDensity: `${WAYS} - (size + x) * log1p(mu / size) + xlogy(x, mu) - x * log(size)`,
      logTails: reversed(incomplete("logpbeta", "mu / (size + mu), x + 1, size")),
    },
    valid: "size > 0 & prob > 0 & prob <= 1",
    support: COUNT,
    logDensity: `${WAYS} + size * log(prob) + weigh(x, log1p(-prob))`,
    discrete: true,
    range: POSITIVE,
    logTails: incomplete("logpbeta", "prob, size, x + 1"),
  },
};
