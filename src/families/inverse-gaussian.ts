import { builtInFamily } from "./define";

/** Positive amounts whose variance grows with the cube of their mean. */
export const inverseGaussian = builtInFamily({
  name: "inverse.gaussian",
  parameters: { mu: "1/mu^2" },
  logDensity: "-(log(2 * pi * dispersion) + 3 * log(y) + (y / mu - 1)^2 / y / dispersion) / 2",
  cdf: `pnorm((y / mu - 1) / sqrt(dispersion * y)) + exp(2 / (dispersion * mu)) * pnorm(-(y / mu + 1) / sqrt(dispersion * y))`,
  variance: "mu^3",
  deviance: "(y / mu - 1)^2 / y",
  support: "positive",
  start: "y",
  scale: { name: "shape", power: -1 },
});
