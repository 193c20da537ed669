import { TildefitError } from "../errors";
import { checkChoice, checkOptions } from "../suggest";
import { proportions } from "./binomial";
import { defineFamily, type FamilyDefinition } from "./define";
import type { Family } from "./family";
import { powerLink, type Link, type LinkName } from "./links";

/** A response of zero has no logarithm, so it starts a little above. */
const OFF_ZERO = "y + 0.1 * (y == 0)";

/** Twice the integral of (y - t) / t^p from mu to y (Jørgensen 1997). */
function powerDeviance(p: number, zero: number): string {
  if (p === 0) return "(y - mu)^2";
  if (p === 1) return "2 * (xlogy(y, y / mu) - (y - mu))";
  // At y = 0 this one diverges, so R takes the logarithm of `zero` there instead. That changes no estimate.
  if (p === 2) return `2 * ((y - mu) / mu - log((y + ${zero} * (y == 0)) / mu))`;
  const [a, b] = [`(${1 - p})`, `(${2 - p})`];
  return `2 * (pmax(y, 0)^${b} / (${a} * ${b}) - weigh(y, mu^${a}) / ${a} + mu^${b} / ${b})`;
}

function powerVariance(p: number, zero: number): Omit<FamilyDefinition, "name" | "parameters" | "logDensity"> {
  const support = p <= 0 ? "real" : p <= 2 ? "nonnegative" : "positive";
  return { variance: `mu^(${p})`, deviance: powerDeviance(p, zero), support, start: p === 0 ? "y" : OFF_ZERO };
}

/** The options of `tweedie`. */
export interface TweedieOptions {
  /** The variance is proportional to mu to this power. Between 1 and 2 it suits amounts with exact zeros. */
  readonly varPower?: number;
  /** The link is mu to this power, where 0 is the logarithm. The default is the canonical 1 - varPower. */
  readonly linkPower?: number;
}

/** Responses whose variance is proportional to a power of their mean. There is no density, and so no AIC. */
export function tweedie(options: TweedieOptions = {}): Family {
  checkOptions("tweedie", options, ["varPower", "linkPower"]);
  const { varPower = 0, linkPower = 1 - varPower } = options;
  if (!Number.isFinite(varPower) || !Number.isFinite(linkPower)) {
    throw new TildefitError("bad-family", `The powers of tweedie() must be numbers, not ${varPower} and ${linkPower}.`);
  }
  const link = { ...powerLink(linkPower), name: `mu^${Number(linkPower.toPrecision(15))}` };
  return defineFamily({ name: "Tweedie", parameters: { mu: link }, ...powerVariance(varPower, 0.1 / Math.E) })();
}

const POWERS = ["constant", "mu", "mu^2", "mu^3"] as const;

export const varianceNames = [...POWERS, "mu(1-mu)"] as const;

/** The options of `quasi`. */
export interface QuasiOptions {
  /** The default is `"identity"`. */
  readonly link?: LinkName | Link;
  /** The default is `"constant"`. */
  readonly variance?: (typeof varianceNames)[number];
}

/** A quasi-likelihood: only a link, and how the variance changes with the mean (Wedderburn 1974). */
export function quasi(options: QuasiOptions = {}): Family {
  checkOptions("quasi", options, ["link", "variance"]);
  const { link = "identity" } = options;
  const variance = checkChoice("variance", options.variance ?? "constant", varianceNames);
  const shape =
    variance === "mu(1-mu)"
      ? { ...proportions, start: "pmax(0.001, pmin(0.999, y))" }
      : powerVariance(POWERS.indexOf(variance), 1);
  return defineFamily({ name: "quasi", ...shape, parameters: { mu: link } })();
}
