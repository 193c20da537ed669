export type { ContextOptions, Progress, UserFunction } from "./context";
export { TildefitError, type ErrorCode, type Warning, type WarningCode } from "./errors";
export { defaultLimits, type Limits } from "./limits";
export type { LabelledMatrix, NamedNumbers } from "./results";

export type { Stream } from "./data/chunked";
export type { Column, Factor } from "./data/column";
export type { ColumnData, Data } from "./data/convert";
export type { ColumnClass, CsvOptions } from "./data/csv/options";
export { parseCsv } from "./data/csv/parse";
export { formatCsv } from "./data/csv/write";
export { factor, type FactorOptions } from "./data/factor";
export { DataFrame } from "./data/frame";
export type { StreamSource } from "./stream/to-stream";

export { formulaText, parseFormula, type Formula } from "./design/formula";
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

export type { Prediction } from "./fitted/predict";
export type { TidyRow } from "./inference/coefficient-tests";
export { glm, glmAsync, lm, lmAsync, type GlmOptions } from "./kinds/glm";
export * from "./models/inference";
export { likelihood, type LikelihoodOptions } from "./models/likelihood";
export { MixtureModel, type MixtureDensity } from "./kinds/mixture";
export type { MixtureGlmOptions } from "./kinds/glm";
export { mle, mleAsync, type MleOptions, type ParameterValues } from "./kinds/mle";
export { Model, type Glance } from "./models/model";
export { modelMatrix, type ModelMatrix, type ModelMatrixOptions } from "./models/model-matrix";
export { glmNb, glmNbAsync, NegativeBinomialModel, type GlmNbOptions } from "./kinds/negative-binomial";
export { loadModel } from "./models/saved/load";
export type { SavedModel } from "./models/saved/save";
export {
  hurdle,
  hurdleAsync,
  TwoPartModel,
  zeroinfl,
  zeroinflAsync,
  type HurdleOptions,
  type ZeroinflOptions,
} from "./kinds/two-part/model";
export type { PredictOptions } from "./models/predicting";
export type { DataSource, ModelOptions } from "./models/request";

export { functionNames } from "./language/builtins";
export { fit, fitAsync, type FitOptions } from "./language/fit";
export type { Variables } from "./language/host";
export { run, type RunOptions, type RunResult, type Step } from "./language/run";
export type { Files } from "./language/session";
export type { Axis, Figure, Layer } from "./report/plots/figure";
export * from "./models/plots";
export { servePasses } from "./likelihood/serve";
export { useWorkers, type PassWorker } from "./likelihood/threads";
