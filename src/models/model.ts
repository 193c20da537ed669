import { createContext, keepingWarnings } from "../context";
import { toFrame, type Data } from "../data/convert";
import type { Chunk } from "../design/model-frame";
import type { Prepared } from "../design/prepare";
import { listedRows } from "../design/select";
import { TildefitError, type Warning } from "../errors";
import { goodnessOf, type Goodness } from "../estimate/goodness";
import type { Origin } from "../estimate/training";
import { evaluateAt } from "../fitted/at-estimate";
import { covarianceOf } from "../fitted/coefficients";
import { checkCovariance } from "../fitted/conventions";
import { limitsInRows } from "../fitted/delta-method";
import type { Fit } from "../fitted/fit";
import { inputsOf, type ModelInput } from "../fitted/inputs";
import { quantityOf, type Predicted, type Prediction } from "../fitted/predict";
import { residualOf, residualsAt, residualTypes, type ResidualType } from "../fitted/residuals";
import {
  coefficientTests,
  explainedVariance,
  type ExplainedVariance,
  type TidyRow,
} from "../inference/coefficient-tests";
import { intraclassCorrelation, residualSd } from "../inference/mixed/components";
import { fittedTerms } from "../inference/model-terms";
import { tidyRows, type TidyOptions } from "../inference/tidy";
import { fixedEffectsIn, labelledCovariance } from "../inference/wald";
import { localRows } from "../likelihood/local-rows";
import { toRows } from "../optim/objective";
import { printMixed, summarizeMixed } from "../report/mixed";
import type { ResidualSummary } from "../report/model-summary";
import { INSPECT } from "../report/printing";
import type { LabelledMatrix, NamedNumbers } from "../results";
import { toStream, type StreamSource } from "../stream/to-stream";
import { checkChoice, checkOptions } from "../suggest";
import { runAsync, runSync } from "../task";
import { readEffectChoice } from "./chosen-effects";
import { coefficientTermsOf, describeFamily, type CoefficientTerm, type FamilyDescription } from "./description";
import type { ModelKind } from "./kind";
import {
  fitToPredict,
  predictFitted,
  predictFrame,
  predictionRequest,
  predictStream,
  readWeights,
  type PredictOptions,
  type WithInterval,
  type WithUncertainty,
} from "./predicting";
import type { Fitted, ModelRequest } from "./request";
import type { SavedModel } from "./saved/format";
import { saveModel } from "./saved/save";

/** One row that describes a model. What a model does not have is NaN, and only `lm` has the optional fields. */
export interface Glance extends Partial<ExplainedVariance> {
  readonly nobs: number;
  readonly logLik: number;
  readonly aic: number;
  readonly bic: number;
  readonly deviance: number;
  readonly dfResidual: number;
  readonly nullDeviance: number;
  readonly dfNull: number;
  readonly dispersion: number;
  readonly converged: boolean;
  /** In a mixed model with random intercepts alone: the intraclass correlation. */
  readonly icc?: number;
}

/** A fitted model. It holds its own copy of the rows it used, and computes what is per row when asked. */
export class Model<F extends Fit = Fit> {
  /** @internal */
  readonly modelKind: ModelKind;
  /** @internal */
  readonly fit: F;
  /** @internal */
  readonly request?: ModelRequest;
  /** @internal */
  readonly origin?: Origin;
  #goodness?: Goodness;
  readonly #savedResiduals?: ResidualSummary;

  /** @internal */
  constructor({ kind, fit, request, origin, goodness, residuals }: Fitted<F>) {
    this.modelKind = kind;
    this.request = request;
    this.#savedResiduals = residuals;
    this.fit = fit;
    this.origin = origin;
    this.#goodness = goodness;
  }

  /** What kind of model it is, such as `"glm"` or `"mixture"`. */
  get kind(): F["kind"] {
    return this.fit.kind;
  }

  /** As R prints it. */
  get formula(): string {
    return this.fit.formula;
  }

  get family(): FamilyDescription {
    return describeFamily(this.fit.family);
  }

  /** The label of each term, as the tables of `anova` have it. */
  get terms(): string[] {
    return fittedTerms(this.fit).map(({ label }) => label);
  }

  /** The raw columns that `predict` needs. */
  get inputs(): ModelInput[] {
    return inputsOf(this.fit);
  }

  /** What each coefficient belongs to, in their order. */
  get coefficientTerms(): CoefficientTerm[] {
    return coefficientTermsOf(this.fit);
  }

  /** NaN where a column is aliased, and infinite under separation. Names can repeat. */
  get coefficients(): NamedNumbers {
    const { names, values } = this.fit.coefficients;
    return { names: [...names], values: [...values] };
  }

  /** NaN for a quasi-likelihood. */
  get logLik(): number {
    return this.goodness.logLik;
  }

  get aic(): number {
    return 2 * this.goodness.df - 2 * this.logLik;
  }

  get bic(): number {
    return Math.log(this.nobs) * this.goodness.df - 2 * this.logLik;
  }

  /** For a family with no deviance of its own, minus twice the log-likelihood. */
  get deviance(): number {
    return this.fit.deviance ?? -2 * this.logLik;
  }

  /** The rows that were fitted. */
  get nobs(): number {
    return this.fit.nobs;
  }

  get converged(): boolean {
    return this.fit.converged;
  }

  get iterations(): number {
    return this.fit.iterations;
  }

  /** A sound fit has none. */
  get warnings(): readonly Warning[] {
    return this.fit.warnings;
  }

  /** @internal */
  get goodness(): Goodness {
    if (this.#goodness) return this.#goodness;
    const context = createContext();
    return (this.#goodness = runSync(goodnessOf(this.fit, localRows(this.training("logLik"), context), context)));
  }

  /** A row for each coefficient. */
  tidy(options?: TidyOptions): TidyRow[] {
    return options === undefined ? coefficientTests(this.fit) : tidyRows(this, options);
  }

  glance(): Glance {
    const { nobs, logLik, aic, bic, deviance, converged, fit, goodness } = this;
    const { dfResidual, dispersion } = fit;
    const { nullDeviance, dfNull } = goodness;
    const explained = fit.conventions.sumsOfSquares ? explainedVariance(fit, goodness) : undefined;
    const mixed = fit.random && { sigma: residualSd(fit) ?? NaN, icc: intraclassCorrelation(fit) };
    return {
      ...explained,
      ...mixed,
      nobs,
      logLik,
      aic,
      bic,
      deviance,
      dfResidual,
      nullDeviance,
      dfNull,
      dispersion,
      converged,
    };
  }

  /** The text of R's `summary`, followed by any warnings. */
  summary(): string {
    return this.fit.random ? summarizeMixed(this.fit, this.modelKind.notes?.(this)) : this.modelKind.summary(this);
  }

  /** The text of R's `print`. */
  toString(): string {
    return this.fit.random ? printMixed(this.fit, this.modelKind.notes?.(this)) : this.modelKind.print(this);
  }

  /** @internal */
  [INSPECT](): string {
    return this.toString();
  }

  /** The model without its rows, which `loadModel` reads. `JSON.stringify` calls this. */
  toJSON(): SavedModel {
    return saveModel(this);
  }

  /** @internal */
  residualSummary(): ResidualSummary | undefined {
    const { fit, origin } = this;
    if (origin?.dataset.kind !== "frame") return this.#savedResiduals;
    const { chunk, kept } = this.training("summary");
    const { rowNames } = origin.dataset.origin;
    const weights = chunk.numbers[fit.frame.inputs.find((input) => input.name === "weight")?.slot ?? -1];
    const sourceRow = (row: number): number => kept?.[row] ?? row;
    return {
      values: evaluateAt(fit, [residualOf(fit, "pearson")], chunk)[0],
      weighted: weights?.some((weight) => weight !== weights[0]) ?? false,
      nameOf: (row) => rowNames?.[sourceRow(row)] ?? String(sourceRow(row) + 1),
    };
  }

  /** The covariance of the coefficients, with NaN for those that have no finite estimate. Of a mixed model, that of `fixef`. */
  vcov(): LabelledMatrix {
    checkCovariance(this.fit);
    const { names } = this.coefficients;
    const covariance = covarianceOf(this.fit, this.fit.covariance).map((entry) => entry * this.fit.dispersion);
    if (this.fit.random) return labelledCovariance(this.fit, covariance, fixedEffectsIn(this.fit));
    return { rows: names, columns: names, values: toRows(covariance, names.length) };
  }

  /** The mean of each row that was fitted. */
  fitted(): Float64Array {
    const mean = quantityOf(this.fit, "response");
    return this.perRow("fitted", (chunk) => limitsInRows(this.fit, [mean], chunk)[0]);
  }

  /**
   * As in R, the default is `"response"` for `lm` and `"deviance"` for `glm`. For a censored response it is
   * `"quantile"`, which is drawn from the `seed`, by default 1, in rows that are censored or discrete.
   */
  residuals(options: ResidualType | { readonly type?: ResidualType; readonly seed?: number } = {}): Float64Array {
    if (typeof options !== "string") checkOptions("residuals", options, ["type", "seed"]);
    const { type, seed = 1 } = typeof options === "string" ? { type: options } : options;
    if (!Number.isFinite(seed)) throw new TildefitError("bad-argument", `seed must be a number, not ${seed}.`);
    const checked = type && checkChoice("type", type, residualTypes);
    return this.perRow("residuals", (chunk) => residualsAt(this.fit, chunk, checked, seed));
  }

  /** Predicts new rows, which need the raw columns alone, or without them the rows that were fitted. */
  predict(data: Data | undefined, options: WithInterval): Required<Prediction>;
  predict(data: Data | undefined, options: WithUncertainty): Prediction;
  predict(data?: Data, options?: PredictOptions & { readonly seFit?: false; readonly interval?: "none" }): Float64Array;
  predict(data?: Data, options?: PredictOptions): Float64Array | Prediction;
  predict(data?: Data, options: PredictOptions = {}): Predicted {
    const request = predictionRequest(this.fit, options, readWeights);
    const context = createContext(options);
    const fit = fitToPredict(this.fit, options, readEffectChoice);
    if (data !== undefined) return predictFrame(fit, toFrame(data), request, context);
    const place = (values: Float64Array): Float64Array => this.perRow("predict", () => values);
    return predictFitted({ fit, origin: this.origin }, this.training("predict"), request, context, place);
  }

  /** Predicts the rows of a stream a chunk at a time, in memory that does not grow with them. */
  async predictEach(
    source: Data | StreamSource,
    visit: (predictions: Float64Array | Prediction, firstRow: number) => void,
    options: PredictOptions = {},
  ): Promise<void> {
    const request = predictionRequest(this.fit, options, readWeights);
    const context = keepingWarnings(createContext(options), []);
    const fit = fitToPredict(this.fit, options, readEffectChoice);
    const stream = toStream(source as StreamSource);
    const take = visit as (predictions: Predicted, firstRow: number) => void;
    if (!stream) return take(predictFrame(fit, toFrame(source), request, context), 0);
    await runAsync(predictStream(fit, stream, request, context, take));
  }

  /** @internal The rows that were fitted, for something that needs them in memory. */
  training(purpose: string): Prepared & { readonly chunk: Chunk } {
    const prepared = this.origin?.prepared;
    if (prepared?.chunk) return prepared as Prepared & { readonly chunk: Chunk };
    const cause = this.origin ? "its rows are not in memory" : "a saved model does not keep its rows";
    throw new TildefitError(
      "no-rows",
      `${purpose} needs the rows that were fitted, but ${cause}. Predict from the data instead.`,
    );
  }

  /** @internal A value for each row that was fitted, and under `naAction: "exclude"` NaN for each that was missing. */
  perRow(purpose: string, compute: (chunk: Chunk) => Float64Array): Float64Array {
    const { chunk, kept, omitted } = this.training(purpose);
    const values = compute(chunk);
    if (this.origin?.spec.naAction !== "exclude" || !kept || !omitted) return values;
    const listed = listedRows(this.fit.frame, kept, omitted);
    const padded = new Float64Array(listed.length);
    for (let place = 0, row = 0; place < listed.length; place++) {
      padded[place] = listed[place] === kept[row] ? values[row++] : NaN;
    }
    return padded;
  }
}
