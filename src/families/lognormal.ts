import { builtInFamily } from "./define";

/** Positive amounts whose logarithm is normal, with the mean `mu` and the standard deviation `sigma`. */
export const lognormal = builtInFamily<"sigma">({
  name: "lognormal",
  parameters: { mu: "identity", sigma: "log" },
  logDensity: "dlnorm(y, mu, sigma, log = TRUE)",
  mean: "exp(mu + sigma^2 / 2)",
  variance: "expm1(sigma^2) * exp(2 * mu + sigma^2)",
  support: "positive",
  start: "log(y)",
});
