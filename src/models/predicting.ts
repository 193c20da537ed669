import { contextOptionNames, type Context, type ContextOptions } from "../context";
import type { Stream } from "../data/chunked";
import { findName, type DataFrame } from "../data/frame";
import type { FrameSpec } from "../design/frame-spec";
import type { Chunk, ModelFrame } from "../design/model-frame";
import { evaluateNewRows, type NewRowsContext } from "../design/new-rows";
import type { Prepared } from "../design/prepare";
import { TildefitError } from "../errors";
import { namesIn } from "../expr/substitute";
import { noDistribution } from "../families/distribution";
import { predictorOf } from "../families/family";
import { namesInQuantity } from "../fitted/conventions";
import { absorbsFactors, type Fit } from "../fitted/fit";
import { newRowsOf } from "../fitted/new-rows";
import {
  hasNormalErrors,
  isOfDistribution,
  predictChunk,
  predictedBy,
  type Predicted,
  type PredictionRequest,
} from "../fitted/predict";
import { dependsOnWeight } from "../fitted/quantiles";
import { randomEffectsOf, withChosenEffects, type EffectChoice } from "../fitted/random-effects";
import { hasDistribution } from "../fitted/row-distributions";
import type { FittedModel } from "../inference/fitted-model";
import { toVector } from "../optim/objective";
import type { Expr } from "../parser/expr";
import { parseExpression } from "../parser/parse";
import { checkChoice, checkOptions } from "../suggest";
import { runSync, type Task } from "../task";
import { expressionValues } from "./expression-values";

/** The options of `predict`. */
export interface PredictOptions extends ContextOptions {
  /**
   * `"link"` is the linear predictor, and as in R the default for a GLM. `"response"` is the mean. The name of one of
   * the family's parameters, such as `"sigma"`, gives that. `"quantile"` gives a quantile of the response.
   */
  readonly type?: "link" | "response" | "quantile" | (string & {});
  /** The probability of a `"quantile"` of the response. The default is 0.5. */
  readonly p?: number;
  readonly seFit?: boolean;
  /** A confidence interval is for the mean, and a prediction interval for a new response. */
  readonly interval?: "none" | "confidence" | "prediction";
  /** The default is 0.95. */
  readonly level?: number;
  /** A level that the model was not fitted to is an error by default, unless its factor was absorbed. With `"missing"` its row gets NaN. */
  readonly newLevels?: "error" | "missing";
  /** The random effects to include: by default all, with `false` none, or those of a formula such as `"~ (1 | g)"`. */
  readonly reForm?: false | string;
  /** A group that a mixed model has not seen gets random effects of zero, rather than an error. */
  readonly allowNewLevels?: boolean;
  /**
   * For quantiles and prediction intervals: an expression in the columns, one number, or a number for each row. The default is the
   * model's own weights.
   */
  readonly weights?: string | number | ArrayLike<number>;
}

/** Options that ask for an interval, and so get its `lower` and `upper` ends. */
export type WithInterval = PredictOptions & { readonly interval: "confidence" | "prediction" };

/** Options that ask for uncertainty, and so get a `Prediction`. */
export type WithUncertainty = WithInterval | (PredictOptions & { readonly seFit: true });

const OPTIONS = [
  "type",
  "p",
  "seFit",
  "interval",
  "level",
  "weights",
  "newLevels",
  "reForm",
  "allowNewLevels",
  ...contextOptionNames,
];

/** Weights that are written in the columns. */
export interface WeightsExpression {
  readonly expr: Expr;
  valuesIn(data: DataFrame, context: Context, spec?: FrameSpec): Float64Array;
}

/** The options of `predict`, as checked. */
export interface CheckedPrediction extends PredictionRequest, Pick<PredictOptions, "newLevels"> {
  readonly weights?: WeightsExpression | Float64Array;
}

export function readWeights(text: string): WeightsExpression {
  const expr = parseExpression(text);
  return { expr, valuesIn: (data, context, spec) => runSync(expressionValues(expr, data, context, spec)) };
}

function checkedWeights(weights: PredictOptions["weights"], read: typeof readWeights): CheckedPrediction["weights"] {
  if (typeof weights === "string") return read(weights);
  return weights === undefined ? undefined : toVector(typeof weights === "number" ? [weights] : weights, "weights");
}

/** What to predict, if that needs the whole distribution of the response. */
function distributionRequest(
  fit: Fit,
  type: string | undefined,
  p: number | undefined,
  hasInterval: boolean,
): Pick<PredictionRequest, "quantity" | "p"> | undefined {
  const isQuantile = type === "quantile";
  if (p !== undefined && !isQuantile) throw new TildefitError("bad-argument", 'p goes with the type "quantile".');
  if (!isQuantile && (!hasInterval || hasNormalErrors(fit))) return undefined;
  if (!hasDistribution(fit.family))
    throw noDistribution(fit.family, isQuantile ? "Quantiles need" : "Prediction intervals need");
  if (p !== undefined && !(typeof p === "number" && p > 0 && p < 1))
    throw new TildefitError("bad-argument", `p must be a number between 0 and 1, not ${p}.`);
  if (!isQuantile && type !== undefined && type !== "response")
    throw new TildefitError("bad-argument", `A prediction interval is for the type "response", not "${type}".`);
  const { response } = fit.conventions.predictions(fit);
  // The median stands in the middle of an interval whose family has no mean.
  return isQuantile || !(response || type)
    ? { quantity: predictorOf(0), p: p ?? 0.5 }
    : { quantity: predictedBy(fit, "response") };
}

/** A mixed model's fit with the random effects that the options choose. `read` is given, since the scorer has no parser. */
export function fitToPredict(
  fit: Fit,
  {
    reForm,
    allowNewLevels,
    seFit,
    interval = "none",
  }: Pick<PredictOptions, "reForm" | "allowNewLevels" | "seFit" | "interval">,
  read: (formula: string, fit: Fit) => EffectChoice,
): Fit {
  if (!fit.random && reForm === undefined && allowNewLevels === undefined) return fit;
  randomEffectsOf(fit, reForm === undefined ? "allow.new.levels" : "re.form");
  if (reForm !== undefined && reForm !== false && typeof reForm !== "string")
    throw new TildefitError("bad-argument", `reForm must be false or a formula such as "~ (1 | g)", not ${reForm}.`);
  const choice = reForm === false ? () => [] : reForm === undefined ? undefined : read(reForm, fit);
  const chosen = withChosenEffects(fit, choice, allowNewLevels === true);
  if (interval === "prediction" || ((seFit || interval !== "none") && chosen.predictors.some(({ blocks }) => blocks))) {
    const message =
      "That would leave out the uncertainty of the random effects. " +
      "A mixed model has standard errors and confidence intervals with re.form = NA, and no prediction intervals.";
    throw new TildefitError("unsupported", message);
  }
  return chosen;
}

/** `read` is given, since the scorer has no parser. */
export function predictionRequest(
  fit: Fit,
  options: Omit<PredictOptions, "type"> & { readonly type?: string },
  read: typeof readWeights,
): CheckedPrediction {
  checkOptions("predict", options, OPTIONS);
  const { type, seFit, interval = "none", level = 0.95 } = options;
  if (!(level > 0 && level < 1))
    throw new TildefitError("bad-argument", `level must be between 0 and 1, not ${level}.`);
  const kind = checkChoice("interval", interval, ["none", "confidence", "prediction"] as const);
  if ((seFit || kind !== "none") && absorbsFactors(fit))
    throw new TildefitError("unsupported", "Absorbed effects have no standard errors, so predictions have none.");
  const quantile = distributionRequest(fit, type, options.p, kind === "prediction");
  return {
    weights: checkedWeights(options.weights, read),
    ...(quantile ?? { quantity: predictedBy(fit, type) }),
    newLevels:
      options.newLevels === undefined
        ? undefined
        : checkChoice("newLevels", options.newLevels, ["error", "missing"] as const),
    seFit,
    interval: kind === "none" ? undefined : kind,
    level,
  };
}

/** Whether what is asked depends on the weights of the rows to predict. */
const needsWeights = (fit: Fit, request: PredictionRequest): boolean =>
  isOfDistribution(fit, request) ? dependsOnWeight(fit.family) : request.interval === "prediction";

/** One weight for all rows, or one for each. */
function weightsForRows(weights: Float64Array, count: number): Float64Array {
  if (weights.length !== 1 && weights.length !== count)
    throw new TildefitError("bad-argument", `weights has ${weights.length} values, for ${count} rows to predict.`);
  if (weights.some((weight) => weight < 0))
    throw new TildefitError("bad-data", "The weights of a prediction interval cannot be negative.");
  return weights.length === count ? weights : new Float64Array(count).fill(weights[0]);
}

/** What a new row's distribution takes as its weight: any number of trials, and otherwise the prior weight. */
const weightInput = ({ frame }: Fit): ModelFrame["inputs"][number] | undefined =>
  frame.inputs.find(({ name }) => name === "trials") ?? frame.inputs.find(({ name }) => name === "weight");

function newWeights(fit: Fit, data: DataFrame, { weights }: CheckedPrediction, context: Context): Float64Array {
  if (weights instanceof Float64Array) return weights;
  const input = weightInput(fit);
  if (data.rowCount === 0) return new Float64Array();
  if (weights) return weights.valuesIn(data, context);
  if (!input) return Float64Array.of(1);
  try {
    return evaluateNewRows(fit.frame, [], data, context, [input.name]).numbers[input.slot];
  } catch (error) {
    if (!(error instanceof TildefitError && error.code === "unknown-column")) throw error;
    const message =
      `${fit.frame.numbers[input.slot].label} cannot be computed for the new rows, and their distribution depends on it. ` +
      "Give weights: one number, one for each row, or an expression in the new rows.";
    throw new TildefitError("unknown-column", message);
  }
}

export function predictFrame(
  fit: Fit,
  data: DataFrame,
  request: CheckedPrediction,
  context: NewRowsContext,
): Predicted {
  const chunk = newRowsOf(fit, data, { ...context, newLevels: request.newLevels }, [
    ...namesInQuantity(request.quantity),
    ...(isOfDistribution(fit, request) ? (fit.family.columns ?? []) : []),
  ]);
  if (!needsWeights(fit, request)) return predictChunk(fit, chunk, request, context);
  const weights = weightsForRows(newWeights(fit, data, request, context), chunk.length);
  return predictChunk(fit, chunk, request, context, weights);
}

/** Predicts the rows that were fitted, which are in memory. */
export function predictFitted(
  { fit, origin }: Pick<FittedModel, "fit" | "origin">,
  { chunk, kept }: Prepared & { readonly chunk: Chunk },
  request: CheckedPrediction,
  context: Context,
  place: (values: Float64Array) => Float64Array,
): Predicted {
  if (!needsWeights(fit, request)) return predictChunk(fit, chunk, request, context, undefined, place);
  let weights = request.weights ?? chunk.numbers[weightInput(fit)?.slot ?? -1] ?? Float64Array.of(1);
  if (!(weights instanceof Float64Array)) {
    const all = weights.valuesIn(origin?.dataset as DataFrame, context, origin?.spec);
    weights = kept && all.length > 1 ? Float64Array.from(kept, (row) => all[row]) : all;
  }
  return predictChunk(fit, chunk, request, context, weightsForRows(weights, chunk.length), place);
}

/** Predicts the chunks of a stream, reading only those of its columns that the model or the weights name. */
export function* predictStream(
  fit: Fit,
  stream: Stream,
  request: CheckedPrediction,
  context: Context,
  visit: (predictions: Predicted, firstRow: number) => void,
): Task<void> {
  const { weights } = request;
  if (weights instanceof Float64Array && weights.length !== 1)
    throw new TildefitError("bad-argument", "The weights of a stream are one number, or an expression in its columns.");
  const wanted = [
    ...fit.frame.columns.map(({ name }) => name),
    ...(weights && !(weights instanceof Float64Array) ? namesIn(weights.expr) : []),
  ];
  const open = yield* stream.open(context);
  try {
    const found = new Set(wanted.map((name) => findName(open.names, name, open.fromFile ? context : undefined)));
    yield* open.scan(
      [...found].flatMap((index) => open.names[index] ?? []),
      (data, firstRow) => visit(predictFrame(fit, data, request, { ...context, firstRow }), firstRow),
    );
  } finally {
    yield* open.close();
  }
}
