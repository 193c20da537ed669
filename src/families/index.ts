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
export type { Row } from "./hand-written";
export { inverseGaussian } from "./inverse-gaussian";
export { powerLink, type Link, type LinkName } from "./links";
export { negativeBinomial } from "./negative-binomial";
export { poisson, quasipoisson } from "./poisson";
export { quasi, tweedie, type QuasiOptions, type TweedieOptions } from "./quasi";
