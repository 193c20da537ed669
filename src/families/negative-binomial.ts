import { builtInFamily, type FamilyOptions } from "./define";
import type { Family } from "./family";

/** log(1 + mu / theta), which cannot overflow in this form. */
const SPREAD = "log1pexp(log(mu) - log(theta))";

/** Counts of variance mu + mu² / theta, with theta as a parameter. As it grows they become Poisson counts. */
export const overdispersed = builtInFamily<"theta">({
  name: "negative.binomial",
  parameters: { mu: "log", theta: "log" },
  logDensity: `logrising(y, theta) - lgamma(y + 1) + xlogy(y, mu) - (y + theta) * ${SPREAD}`,
  cdf: "pnbinom(y, theta, mu = mu)",
  variance: "mu + mu^2 / theta",
  deviance: `2 * (xlogy(y, y / mu) - (y + theta) * (log1p(y / theta) - ${SPREAD}))`,
  support: "count",
  start: { mu: "y + (y == 0) / 6" },
});

/**
 * The negative binomial of a known `theta`, as in `glm(y ~ x, negative.binomial(2))`. As in R, standard errors are scaled
 * by an estimate of the dispersion. Without a `theta` it is a parameter to estimate, which may have a formula.
 */
export function negativeBinomial(theta?: number, options: FamilyOptions<never> = {}): Family {
  if (theta === undefined) return overdispersed(options);
  const family = overdispersed({ ...options, theta });
  return { ...family, name: `Negative Binomial(${Number(theta.toFixed(4))})`, estimatesDispersion: true };
}

/** The shape of a negative binomial. It is infinite, with no error, for counts that vary no more than Poisson counts. */
export interface Theta {
  readonly estimate: number;
  readonly stdError: number;
}
