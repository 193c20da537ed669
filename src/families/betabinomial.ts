import { logChoose, proportions } from "./binomial";
import { builtInFamily } from "./define";

/** What `count` outcomes of the chance `p` add. In this form it tends smoothly to the binomial's term as phi grows. */
const outcomes = (count: string, p: string): string => `xlogy(${count}, ${p}) + logrising(${count}, (${p}) * phi)`;

/** The share of successes, where each row's chance comes from `Beta`. Its trials have the correlation 1 / (1 + phi). */
export const betabinomial = builtInFamily<"phi">({
  name: "betabinomial",
  parameters: { mu: "logit", phi: "log" },
  logDensity: `${logChoose} + ${outcomes("trials * y", "mu")} + ${outcomes("trials * (1 - y)", "1 - mu")} - logrising(trials, phi)`,
  mean: "mu",
  variance: "mu * (1 - mu) * (phi + trials) / (phi + 1)",
  support: "proportion",
  start: proportions.start,
});
