import { logChoose, proportions } from "./binomial";
import { builtInFamily } from "./define";

/**
 * What the spread of the chances adds to the binomial's log-density. In this form it tends smoothly to 0 as phi grows.
 * One trial says nothing of phi, and rounding must not seem to.
 */
const SPREAD = `ifelse(trials == 1, 0,
  logrising(trials * y, mu * phi) + logrising(trials * (1 - y), (1 - mu) * phi) - logrising(trials, phi))`;

/** The share of successes, where each row's chance comes from `Beta`. Its trials have the correlation 1 / (1 + phi). */
export const betabinomial = builtInFamily<"phi">({
  name: "betabinomial",
  parameters: { mu: "logit", phi: "log" },
  logDensity: `${logChoose} + xlogy(trials * y, mu) + xlogy(trials * (1 - y), 1 - mu) + ${SPREAD}`,
  mean: "mu",
  variance: "mu * (1 - mu) * (phi + trials) / (phi + 1)",
  support: "proportion",
  start: proportions.start,
});
