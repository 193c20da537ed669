import { builtInFamily } from "./define";

/** The log of the cumulative hazard. In this form it needs no power, which is slow. */
const Z = "shape * (log(y) - log(scale))";

/** Lifetimes whose hazard is a power of time. The parameters are those of `dweibull`. */
export const weibull = builtInFamily<"shape">({
  name: "weibull",
  parameters: { scale: "log", shape: "log" },
  logDensity: `log(shape) - log(y) + ${Z} - exp(${Z})`,
  cdf: `1 - exp(-exp(${Z}))`,
  quantile: "qweibull(p, shape, scale)",
  mean: "scale * exp(lgamma(1 + 1 / shape))",
  variance: "scale^2 * (exp(lgamma(1 + 2 / shape)) - exp(2 * lgamma(1 + 1 / shape)))",
  support: "positive",
  start: "y",
});
