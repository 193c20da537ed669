import { builtInFamily, type FamilyFunction } from "../../families/define";

/** A standard distribution of the errors, as formulas in `z` and `p`. */
interface Errors {
  logDensity(z: string, df: number): string;
  cdf(z: string, df: number): string;
  quantile(df: number): string;
  /** The location that makes an interval likeliest, if that is not its middle. */
  readonly centre?: string;
}

const ERRORS = {
  // The smallest extreme value.
  extreme: {
    logDensity: (z) => `${z} - exp(${z})`,
    cdf: (z) => `1 - exp(-exp(${z}))`,
    quantile: () => "log(-log1p(-p))",
    centre: "to + scale * (log1mexp((from - to) / scale) - log((to - from) / scale))",
  },
  logistic: { logDensity: (z) => `dlogis(${z}, log = TRUE)`, cdf: (z) => `plogis(${z})`, quantile: () => "qlogis(p)" },
  gaussian: { logDensity: (z) => `dnorm(${z}, log = TRUE)`, cdf: (z) => `pnorm(${z})`, quantile: () => "qnorm(p)" },
  t: {
    logDensity: (z, df) => `dt(${z}, ${df}, log = TRUE)`,
    cdf: (z, df) => `pt(${z}, ${df})`,
    quantile: (df) => `qt(p, ${df})`,
  },
} satisfies Record<string, Errors>;

/** The time, or its logarithm, is the linear predictor plus a scale times an error. */
export interface Distribution {
  readonly title: string;
  readonly errors: Errors;
  readonly isLog?: boolean;
  /** The scale, where the distribution fixes it. */
  readonly scale?: number;
}

const TABLE = {
  weibull: { title: "Weibull", errors: ERRORS.extreme, isLog: true },
  exponential: { title: "Exponential", errors: ERRORS.extreme, isLog: true, scale: 1 },
  rayleigh: { title: "Rayleigh", errors: ERRORS.extreme, isLog: true, scale: 0.5 },
  lognormal: { title: "Log Normal", errors: ERRORS.gaussian, isLog: true },
  loggaussian: { title: "Log Normal", errors: ERRORS.gaussian, isLog: true },
  loglogistic: { title: "Log logistic", errors: ERRORS.logistic, isLog: true },
  gaussian: { title: "Gaussian", errors: ERRORS.gaussian },
  logistic: { title: "Logistic", errors: ERRORS.logistic },
  extreme: { title: "Extreme value", errors: ERRORS.extreme },
  t: { title: "Student-t", errors: ERRORS.t },
} satisfies Record<string, Distribution>;

/** The distributions of `survreg`. */
export type SurvregDistribution = keyof typeof TABLE;

export const survregDistributions: Readonly<Record<SurvregDistribution, Distribution>> = TABLE;
export const distributionNames = Object.keys(TABLE) as SurvregDistribution[];

const families = new Map<string, FamilyFunction<"scale">>();

/** The family of a distribution, with the parameters `mu` and `scale`. `df` is for Student's t. */
export function locationScale(dist: SurvregDistribution, df: number): FamilyFunction<"scale"> {
  const { errors, isLog } = survregDistributions[dist];
  const time = isLog ? "log(y)" : "y";
  const back = (location: string): string => (isLog ? `exp(${location})` : location);
  const z = `(${time} - mu) / scale`;
  const family =
    families.get(dist) ??
    builtInFamily<"scale">({
      name: dist,
      parameters: { mu: "identity", scale: "log" },
      logDensity: `${errors.logDensity(z, df)} - log(scale)${isLog ? " - log(y)" : ""}`,
      cdf: errors.cdf(z, df),
      quantile: back(`mu + scale * ${errors.quantile(df)}`),
      // R's fitted value is the location in the units of the time, and no mean.
      mean: back("mu"),
      support: isLog ? "positive" : "real",
      start: time,
    });
  if (dist !== "t") families.set(dist, family);
  return family;
}
