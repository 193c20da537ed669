import { builtInFamily } from "./define";

/** Normal errors of constant variance. A weight is a precision. */
export const gaussian = builtInFamily({
  name: "gaussian",
  parameters: { mu: "identity" },
  logDensity: "-(log(2 * pi * dispersion / weight) + weight / dispersion * (y - mu)^2) / 2",
  cdf: "pnorm(y, mu, sqrt(dispersion / weight))",
  quantile: "qnorm(p, mu, sqrt(dispersion / weight))",
  variance: "1",
  deviance: "(y - mu)^2",
  start: "y",
  scale: { name: "sigma", power: 2 },
});
