import { contextOptionNames, type Context, type ContextOptions } from "../context";
import type { Stream } from "../data/chunked";
import { findName, type DataFrame } from "../data/frame";
import type { FrameSpec } from "../design/frame-spec";
import type { Chunk } from "../design/model-frame";
import { evaluateNewRows, type NewRowsContext } from "../design/new-rows";
import type { Prepared } from "../design/prepare";
import { TildefitError } from "../errors";
import { namesIn } from "../expr/substitute";
import { isGlmFamily } from "../families/family";
import { glmTerms } from "../families/scoring";
import { namesInQuantity } from "../fitted/conventions";
import type { Fit } from "../fitted/fit";
import { newRowsOf } from "../fitted/new-rows";
import { predictChunk, predictedBy, type Predicted, type PredictionRequest } from "../fitted/predict";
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
   * the family's parameters, such as `"sigma"`, gives that.
   */
  readonly type?: "link" | "response" | (string & {});
  readonly seFit?: boolean;
  /** A confidence interval is for the mean, and a prediction interval for a new response. */
  readonly interval?: "none" | "confidence" | "prediction";
  /** The default is 0.95. */
  readonly level?: number;
  /** A level that the model was not fitted to is an error by default. With `"missing"` its row gets NaN. */
  readonly newLevels?: "error" | "missing";
  /**
   * For a prediction interval: an expression in the columns, one number, or a number for each row. The default is the
   * model's own weights.
   */
  readonly weights?: string | number | ArrayLike<number>;
}

/** Options that ask for an interval, and so get its `lower` and `upper` ends. */
export type WithInterval = PredictOptions & { readonly interval: "confidence" | "prediction" };

/** Options that ask for uncertainty, and so get a `Prediction`. */
export type WithUncertainty = WithInterval | (PredictOptions & { readonly seFit: true });

const OPTIONS = ["type", "seFit", "interval", "level", "weights", "newLevels", ...contextOptionNames];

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
  if (kind === "prediction" && !(isGlmFamily(fit.family) && glmTerms(fit.family).isLinear)) {
    const message = 'Prediction intervals need normal errors and the identity link. Use interval "confidence".';
    throw new TildefitError("unsupported", message);
  }
  return {
    weights: checkedWeights(options.weights, read),
    quantity: predictedBy(fit, type),
    newLevels: checkChoice("newLevels", options.newLevels ?? "error", ["error", "missing"] as const),
    seFit,
    interval: kind === "none" ? undefined : kind,
    level,
  };
}

/** One weight for all rows, or one for each. */
function weightsForRows(weights: Float64Array, count: number): Float64Array {
  if (weights.length !== 1 && weights.length !== count)
    throw new TildefitError("bad-argument", `weights has ${weights.length} values, for ${count} rows to predict.`);
  if (weights.some((weight) => weight < 0))
    throw new TildefitError("bad-data", "The weights of a prediction interval cannot be negative.");
  return weights.length === count ? weights : new Float64Array(count).fill(weights[0]);
}

const weightSlot = ({ frame }: Fit): number | undefined => frame.inputs.find(({ name }) => name === "weight")?.slot;

function newWeights(fit: Fit, data: DataFrame, { weights }: CheckedPrediction, context: Context): Float64Array {
  if (weights instanceof Float64Array) return weights;
  const slot = weightSlot(fit);
  if (data.rowCount === 0) return new Float64Array();
  if (weights) return weights.valuesIn(data, context);
  if (slot === undefined) return Float64Array.of(1);
  try {
    return evaluateNewRows(fit.frame, [], data, context, ["weight"]).numbers[slot];
  } catch (error) {
    if (!(error instanceof TildefitError && error.code === "unknown-column")) throw error;
    const message =
      `${fit.frame.numbers[slot].label} cannot be computed for the new rows, and a prediction interval depends on it. ` +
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
  const chunk = newRowsOf(fit, data, { ...context, newLevels: request.newLevels }, namesInQuantity(request.quantity));
  if (request.interval !== "prediction") return predictChunk(fit, chunk, request, context);
  const weights = weightsForRows(newWeights(fit, data, request, context), chunk.length);
  return predictChunk(fit, chunk, request, context, weights);
}

/** Predicts the rows that were fitted, which are in memory. */
export function predictFitted(
  { fit, origin }: FittedModel,
  { chunk, kept }: Prepared & { readonly chunk: Chunk },
  request: CheckedPrediction,
  context: Context,
  place: (values: Float64Array) => Float64Array,
): Predicted {
  if (request.interval !== "prediction") return predictChunk(fit, chunk, request, context, undefined, place);
  let weights = request.weights ?? chunk.numbers[weightSlot(fit) ?? -1] ?? Float64Array.of(1);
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
