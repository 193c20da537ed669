import { TildefitError } from "../errors";
import { didYouMean } from "../suggest";
import { Beta } from "./beta";
import { betabinomial } from "./betabinomial";
import { binomial, quasibinomial } from "./binomial";
import type { Family } from "./family";
import { Gamma } from "./gamma";
import { gaussian } from "./gaussian";
import { inverseGaussian } from "./inverse-gaussian";
import { lognormal } from "./lognormal";
import { negativeBinomial } from "./negative-binomial";
import { poisson, quasipoisson } from "./poisson";
import { student } from "./student";
import { weibull } from "./weibull";

const BY_NAME = {
  gaussian,
  binomial,
  poisson,
  Gamma,
  inverseGaussian,
  "inverse.gaussian": inverseGaussian,
  negativeBinomial,
  "negative.binomial": negativeBinomial,
  quasibinomial,
  quasipoisson,
  Beta,
  betabinomial,
  lognormal,
  student,
  weibull,
};

/** The families that need no arguments, by their names here and in R. */
export type FamilyName = keyof typeof BY_NAME;

/** What the `family` option takes. */
export type FamilyLike = Family | (() => Family) | FamilyName;

function familyNamed(name: string): Family {
  if (Object.hasOwn(BY_NAME, name)) return BY_NAME[name as FamilyName]();
  const names = Object.keys(BY_NAME);
  const hint = didYouMean(name, names) || ` Name one of ${names.join(", ")}, or pass the family itself.`;
  throw new TildefitError("bad-family", `No family goes by the name "${name}".${hint}`);
}

/** The family that an option names. */
export function toFamily(value: unknown): Family {
  if (typeof value === "string") return familyNamed(value);
  const family = (typeof value === "function" ? value() : value) as Partial<Family> | null | undefined;
  if (family?.parameters?.length && family.mean && family.support) return family as Family;
  throw new TildefitError("bad-family", "family must be a family, such as poisson or one from defineFamily().");
}
