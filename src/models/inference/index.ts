export type { TidyOptions } from "../../inference/tidy";
export { Anova, anova, AnovaAsync, anovaAsync, type AnovaOptions, type PartialAnovaOptions } from "./anova";
export {
  coeftest,
  confint,
  confintAsync,
  profile,
  type CoeftestOptions,
  type ConfintOptions,
  type Profile,
  type ProfileOptions,
} from "./coefficients";
export { AIC, BIC, lrtest, waldtest, type CriterionOptions, type WaldTestOptions } from "./comparison";
export type {
  ColumnValues,
  ComparisonsOptions,
  EffectRow,
  EffectRows,
  EstimateOptions,
  PredictionsOptions,
  SlopesOptions,
} from "./effect-options";
export {
  avgComparisons,
  avgComparisonsAsync,
  avgPredictions,
  avgPredictionsAsync,
  avgSlopes,
  avgSlopesAsync,
  comparisons,
  comparisonsAsync,
  datagrid,
  datagridAsync,
  predictions,
  predictionsAsync,
  slopes,
  slopesAsync,
  type GridOptions,
} from "./effects";
export {
  deltaMethod,
  deltaMethodAsync,
  hypotheses,
  hypothesesAsync,
  type DeltaOptions,
  type HypothesesOptions,
} from "./functions";
export {
  fixef,
  groupCoefficients,
  isSingular,
  ngrps,
  ranef,
  VarCorr,
  type TermCovariance,
  type VarianceComponents,
} from "./mixed";
export type { MixedComparisonOptions } from "./mixed-tests";
export type { GroupEffects } from "../../inference/mixed/components";
export type { EffectKind } from "../../inference/mixed/tidy";
export { linearHypothesis, type HypothesisOptions } from "./hypothesis";
export { cooksDistance, dfbeta, dfbetas, dffits, hatvalues, rstandard, rstudent, vif } from "./influence";
export { vcovCL, vcovCLAsync, vcovHC, vcovHCAsync, type ClusterOptions, type RobustOptions } from "./robust";
export { step, stepAsync, type StepOptions } from "./step";
export type { TestTable } from "./support";
export { add1, add1Async, drop1, drop1Async, type SingleTermOptions } from "./terms";
export { pAdjust, type PAdjustMethod } from "../../numeric/adjust-p";
export type { ModelTableRow } from "../../report/model-table";
export type { TextTable } from "../../report/text-table";
export { modelsummary, modelsummaryAsync, type ModelSummaryOptions, type ModelTable } from "./model-table";
export type { MeansInference } from "../../inference/means/means";
export type { TukeyRow } from "../../inference/means/tukey";
export {
  contrast,
  emmeans,
  emmeansAsync,
  pairs,
  regrid,
  TukeyHSD,
  TukeyHSDAsync,
  type ContrastOptions,
  type EmmeansOptions,
  type MarginalMeans,
  type MeanRow,
  type TukeyOptions,
} from "./marginal-means";
export type { ContrastName } from "../../inference/means/contrasts";
export type { Adjustment, Side } from "../../inference/means/multiplicity";
export type { GridWeights } from "../../inference/means/reference-grid";
export type { MeanEstimate } from "../../inference/means/summary";
export type { GivenCovariance } from "./effect-options";
