import { builtInFamily } from "./define";

/** Errors with heavy tails: Student's t, with a location and a scale. */
export const student = builtInFamily<"sigma" | "df">({
  name: "student",
  parameters: { mu: "identity", sigma: "log", df: "log" },
  logDensity: "dt((y - mu) / sigma, df, log = TRUE) - log(sigma)",
  cdf: "pt((y - mu) / sigma, df)",
  quantile: "mu + sigma * qt(p, df)",
  mean: "mu",
  start: { mu: "y", df: "5" },
});
