import { builtInFamily } from "./define";

export const proportions = {
  parameters: { mu: "logit" },
  variance: "mu * (1 - mu)",
  deviance: "2 * (xlogy(y, y / mu) + xlogy(1 - y, (1 - y) / (1 - mu)))",
  support: "proportion",
  start: "(trials * y + 0.5) / (trials + 1)",
} as const;

export const logChoose = "lgamma(trials + 1) - lgamma(trials * y + 1) - lgamma(trials * (1 - y) + 1)";

/** The share `y` of successes. A weight counts trials. */
export const binomial = builtInFamily({
  name: "binomial",
  ...proportions,
  logDensity: `weight * (xlogy(y, mu) + xlogy(1 - y, 1 - mu) + (${logChoose}) / trials)`,
  cdf: "pbinom(trials * y, trials, mu)",
});

/** Shares whose variance is proportional to the binomial's. */
export const quasibinomial = builtInFamily({ name: "quasibinomial", ...proportions });
