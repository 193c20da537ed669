export type { TidyOptions } from "../inference/tidy";
export { Anova, anova, AnovaAsync, anovaAsync, type AnovaOptions, type PartialAnovaOptions } from "./inference-anova";
export {
  coeftest,
  confint,
  confintAsync,
  profile,
  type CoeftestOptions,
  type ConfintOptions,
  type Profile,
  type ProfileOptions,
} from "./inference-coefficients";
export { AIC, BIC, lrtest, waldtest, type CriterionOptions, type WaldTestOptions } from "./inference-comparison";
export { linearHypothesis, type HypothesisOptions } from "./inference-hypothesis";
export { cooksDistance, dfbeta, dfbetas, dffits, hatvalues, rstandard, rstudent, vif } from "./inference-influence";
export { vcovCL, vcovCLAsync, vcovHC, vcovHCAsync, type ClusterOptions, type RobustOptions } from "./inference-robust";
export { step, stepAsync, type StepOptions } from "./inference-step";
export type { TestTable } from "./inference-support";
export { add1, add1Async, drop1, drop1Async, type SingleTermOptions } from "./inference-terms";
