import { builtInFamily } from "./define";

/** Positive amounts with a constant coefficient of variation. The shape is 1 / dispersion. */
export const Gamma = builtInFamily({
  name: "Gamma",
  parameters: { mu: "inverse" },
  logDensity: "(log(y / mu) - y / mu - log(dispersion)) / dispersion - log(y) - lgamma(1 / dispersion)",
  cdf: "pgamma(y, 1 / dispersion, scale = mu * dispersion)",
  quantile: "qgamma(p, 1 / dispersion, scale = mu * dispersion)",
  variance: "mu^2",
  deviance: "2 * ((y - mu) / mu - log(y / mu))",
  support: "positive",
  start: "y",
  scale: { name: "shape", power: -1 },
});
