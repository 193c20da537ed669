import { useCsvFiles } from "./stream/use-csv-files";

// The build for bundlers drops this statement, so that the reader is only in the bundles that need it.
// eslint-disable-next-line no-unused-labels
UNLESS_BUNDLED: useCsvFiles();

export { useCsvFiles };
export type { ContextOptions, Progress, UserFunction } from "./context";
export { TildefitError, type ErrorCode, type Warning, type WarningCode } from "./errors";
export { defaultLimits, type Limits } from "./limits";
export type { LabelledMatrix, NamedNumbers } from "./results";

export type { Stream } from "./data/chunked";
export type { Column, Factor } from "./data/column";
export type { Data } from "./data/convert";
export type { ColumnData } from "./data/to-column";
export type { ColumnClass, CsvOptions } from "./data/csv/options";
export { parseCsv } from "./data/csv/parse";
export { formatCsv } from "./data/csv/write";
export { factor, type FactorOptions } from "./data/factor";
export { DataFrame } from "./data/frame";
export type { StreamSource } from "./stream/to-stream";

export { formulaText, parseFormula, type Formula, type FormulaLike, type ParameterFormula } from "./design/formula";
export * from "./families";
export {
  maximize,
  minimize,
  numericGradient,
  numericHessian,
  type MinimizeOptions,
  type Optimum,
} from "./optim/minimize";
export type { Objective } from "./optim/objective";

export type { Classes, LevelPrediction, Predicted, Prediction } from "./fitted/predict";
export type { TidyRow } from "./inference/coefficient-tests";
export { glm, glmAsync, likelihood, type GlmOptions, type LikelihoodOptions } from "./kinds/glm";
export { lm, lmAsync } from "./kinds/lm";
export type { AnyModel, KindName } from "./kinds";
export type { ColumnDescription } from "./design/check";
export { checkFormula, formulaVariables, quoteName, type Fault } from "./models/checking";
export type { LogLikelihood, OwnSolver } from "./estimate/objective";
export type { ModelInput } from "./fitted/inputs";
export type { CoefficientTerm, FamilyDescription } from "./models/description";
export { update, updateAsync, type UpdateArguments, type UpdateOptions } from "./models/update";
export * from "./models/inference";
export { MixtureModel, type MixtureDensity } from "./kinds/mixture/model";
export { mixture, type Mixture, type MixtureOptions } from "./kinds/mixture/mixture";
export { mixturePlots } from "./kinds/mixture/plot";
export type { MixtureGlmOptions } from "./kinds/mixture";
export { coxph, coxphAsync, type CoxphOptions } from "./kinds/coxph";
export type { Concordance } from "./kinds/coxph/concordance";
export type { CoxFit } from "./kinds/coxph/cox-fit";
export {
  CoxModel,
  type CoxGlance,
  type CoxPredictOptions,
  type CoxResidualOptions,
  type GlobalTest,
} from "./kinds/coxph/model";
export {
  coxZph,
  coxZphAsync,
  proportionalityPlots,
  type CoxZphOptions,
  type ProportionalityTest,
} from "./kinds/coxph/proportionality";
export {
  survdiff,
  survdiffAsync,
  survfit,
  survfitAsync,
  type RobustSurvivalOptions,
  type SurvdiffOptions,
  type SurvfitOptions,
  type SurvivalRows,
} from "./kinds/survfit";
export type { CurveIntervals, SurvivalCurve } from "./kinds/survfit/curve";
export { SurvivalCurves, type CurveTimes, type MeanEnd } from "./kinds/survfit/curves";
export type { LogRankSettings, LogRankTest } from "./kinds/survfit/log-rank";
export { survivalPlot, type SurvivalPlotOptions } from "./kinds/survfit/plot";
export { mle, mleAsync, type MleOptions } from "./kinds/mle";
export { nls, nlsAsync, NlsModel, type NlsOptions } from "./kinds/nls";
export type { ParameterValues } from "./kinds/mle/parameters";
export { Model, type Glance } from "./models/model";
export { modelMatrix, type ModelMatrix, type ModelMatrixOptions } from "./models/model-matrix";
export { glmNb, glmNbAsync, NegativeBinomialModel, type GlmNbOptions } from "./kinds/negative-binomial";
export { survreg, survregAsync, type SurvregOptions } from "./kinds/survreg";
export type { SurvregDistribution } from "./kinds/survreg/family";
export { SurvregModel } from "./kinds/survreg/model";
export type { SurvregMatrixType, SurvregResidualType } from "./kinds/survreg/residuals";
export { cvGlmnet, cvGlmnetAsync, glmnet, glmnetAsync } from "./kinds/glmnet";
export { GlmnetModel, type PathPredictOptions, type PathRow } from "./kinds/glmnet/model";
export type { CvGlmnetOptions, GlmnetOptions, PerColumn } from "./kinds/glmnet/options";
export type { CrossValidation, Lambda } from "./kinds/glmnet/path-fit";
export { crossValidationPlot, pathPlot, type PathPlotOptions } from "./kinds/glmnet/plots";
export { loadModel } from "./kinds/load";
export type { SavedModel } from "./models/saved/format";
export { hurdle, hurdleAsync, type HurdleOptions } from "./kinds/hurdle";
export { TwoPartModel } from "./kinds/two-part/model";
export { zeroinfl, zeroinflAsync, type ZeroinflOptions } from "./kinds/zeroinfl";
export {
  CategoricalModel,
  type CategoricalPredictOptions,
  type ClassOptions,
  type ProbsOptions,
} from "./kinds/categorical/model";
export { multinom, multinomAsync, type MultinomOptions } from "./kinds/multinom";
export { OrdinalModel, polr, polrAsync, type PolrOptions, type PolrSettings } from "./kinds/polr";
export type { OrdinalLink } from "./kinds/polr/family";
export type { PredictOptions, WithInterval } from "./models/predicting";
export type { DataSource, ModelOptions } from "./models/typed-call";

export { functionNames } from "./language/builtins";
export { checkCall, fit, fitAsync, type FitOptions } from "./language/fit";
export type { Variables } from "./language/host";
export { run, type RunOptions, type RunResult, type Step } from "./language/run";
export type { Files } from "./language/session";
export type { Axis, Figure, Layer } from "./report/plots/figure";
export * from "./models/plots";
export { servePasses } from "./likelihood/serve";
export { useWorkers, type PassWorker } from "./numeric/threads";
export type * from "./types";
export type { Component as MixtureComponent, MixtureParameter } from "./kinds/mixture/family";
export type { MixtureStart } from "./kinds/mixture/given-start";
export type { LocalMaximum, SelectionRow } from "./kinds/mixture/mixture-fit";
export type { Bounds } from "./kinds/mle/parameters";
export type { ProbabilityOptions, TwoPartPredictOptions } from "./kinds/two-part/model";
export { glmer, glmerAsync, glmerNb, glmerNbAsync, lmer, lmerAsync } from "./kinds/mixed";
export type { GlmerNbOptions, GlmerOptions, GlmerSettings, LmerOptions, LmerSettings } from "./kinds/mixed";
export { MixedModel } from "./kinds/mixed/model";
export { feglm, feglmAsync, feols, feolsAsync, fepois, fepoisAsync } from "./kinds/absorbed";
export type { FeglmOptions, FeolsOptions, FepoisOptions } from "./kinds/absorbed";
export { AbsorbedModel, type RSquaredType } from "./kinds/absorbed/model";
export type { AbsorbingOptions, CovarianceOptions, IrlsOptions } from "./kinds/absorbed/options";
export type { SmallSample } from "./inference/absorbed/covariance";
export type { FirstStage, InstrumentTest } from "./inference/absorbed/instrument-tests";
export { ivreg, ivregAsync, type IvregOptions } from "./kinds/ivreg";
