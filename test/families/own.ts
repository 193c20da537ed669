import { defineFamily, type FamilyFunction } from "../../src";

/** Families as users write them, with no starts. */
export const own = {
  beta: defineFamily({
    name: "beta",
    parameters: { mu: "logit", phi: "log" },
    logDensity: "lgamma(phi) - lgamma(mu*phi) - lgamma((1-mu)*phi) + (mu*phi-1)*log(y) + ((1-mu)*phi-1)*log1p(-y)",
    variance: "mu * (1 - mu) / (1 + phi)",
    support: "y > 0 & y < 1",
  }),
  weibull: defineFamily({
    name: "weibull",
    parameters: { scale: "log", shape: "log" },
    logDensity: "dweibull(y, shape, scale, log = TRUE)",
    mean: "scale * exp(lgamma(1 + 1 / shape))",
    support: "positive",
  }),
  student: defineFamily({
    name: "student",
    parameters: { mu: "identity", sigma: "log", nu: "log" },
    logDensity: "dt((y - mu) / sigma, nu, log = TRUE) - log(sigma)",
  }),
  lognormal: defineFamily({
    name: "lognormal",
    parameters: { meanlog: "identity", sdlog: "identity" },
    logDensity: "dlnorm(y, meanlog, sdlog, log = TRUE)",
    support: "positive",
  }),
  betabinomial: defineFamily({
    name: "betabinomial",
    parameters: { mu: "logit", phi: "log" },
    logDensity:
      "lchoose(trials, trials * y) + lbeta(trials * y + mu * phi, trials * (1 - y) + (1 - mu) * phi) - lbeta(mu * phi, (1 - mu) * phi)",
    support: "proportion",
  }),
  truncated: defineFamily({
    name: "truncated",
    parameters: { lambda: "log" },
    logDensity: "y * log(lambda) - lambda - lgamma(y + 1) - log(1 - exp(-lambda))",
    mean: "lambda / (1 - exp(-lambda))",
    support: "y >= 1",
  }),
  exponential: defineFamily({
    name: "exponential",
    parameters: { rate: "log" },
    logDensity: "log(rate) - rate * y",
    mean: "1 / rate",
    variance: "1 / rate^2",
    support: "positive",
  }),
  gamma: defineFamily({
    name: "gamma",
    parameters: { mu: "log", shape: "log" },
    logDensity: "dgamma(y, shape, shape / mu, log = TRUE)",
    support: "positive",
  }),
  gumbel: defineFamily({
    name: "gumbel",
    parameters: { mode: "identity", scale: "log" },
    logDensity: ({ y, mode, scale }) => -(y - mode) / scale - Math.exp(-(y - mode) / scale) - Math.log(scale),
  }),
} satisfies Record<string, FamilyFunction>;
