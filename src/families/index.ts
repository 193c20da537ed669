export { binomial, quasibinomial } from "./binomial";
export {
  defineFamily,
  type FamilyDefinition,
  type FamilyFunction,
  type FamilyLike,
  type FamilyOptions,
} from "./define";
export type { Family } from "./family";
export { Gamma } from "./gamma";
export { gaussian } from "./gaussian";
export { inverseGaussian } from "./inverse-gaussian";
export { powerLink, type Link, type LinkName } from "./links";
export { poisson, quasipoisson } from "./poisson";
