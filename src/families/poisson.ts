import { builtInFamily } from "./define";

const counts = {
  parameters: { mu: "log" },
  variance: "mu",
  deviance: "2 * (xlogy(y, y / mu) - (y - mu))",
  support: "count",
  start: "y + 0.1",
} as const;

/** Counts whose variance equals their mean. */
export const poisson = builtInFamily({
  name: "poisson",
  ...counts,
  logDensity: "xlogy(y, mu) - mu - lgamma(y + 1)",
  cdf: "ppois(y, mu)",
});

/** Counts whose variance is proportional to their mean. */
export const quasipoisson = builtInFamily({ name: "quasipoisson", ...counts });
