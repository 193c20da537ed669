import { builtInFamily } from "./define";

/** Shares strictly between 0 and 1, with a mean and a precision (Ferrari and Cribari-Neto, 2004). */
export const Beta = builtInFamily<"phi">({
  name: "Beta",
  parameters: { mu: "logit", phi: "log" },
  logDensity: "dbeta(y, mu * phi, (1 - mu) * phi, log = TRUE)",
  mean: "mu",
  variance: "mu * (1 - mu) / (1 + phi)",
  support: "y > 0 & y < 1",
  start: "y",
});
