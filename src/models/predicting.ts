import { contextOptionNames, type Context, type ContextOptions } from "../context";
import type { Stream } from "../data/chunked";
import { findName, type DataFrame } from "../data/frame";
import { evaluateNewRows } from "../design/new-rows";
import { TildefitError } from "../errors";
import { namesIn } from "../expr/substitute";
import type { Fit } from "../fitted/fit";
import { predictChunk, quantityOf, type Prediction, type PredictionRequest } from "../fitted/predict";
import { checkChoice, checkOptions } from "../suggest";
import type { Task } from "../task";

/** The options of `predict`. */
export interface PredictOptions extends ContextOptions {
  /** `"link"` is the linear predictor, and as in R the default for a GLM. `"response"` is the mean. */
  readonly type?: "link" | "response";
  readonly seFit?: boolean;
  /** A confidence interval is for the mean, and a prediction interval for a new response of weight 1. */
  readonly interval?: "none" | "confidence" | "prediction";
  /** The default is 0.95. */
  readonly level?: number;
}

/** Options that ask for uncertainty, and so get a `Prediction`. */
export type WithUncertainty = PredictOptions &
  ({ readonly seFit: true } | { readonly interval: "confidence" | "prediction" });

const OPTIONS = ["type", "seFit", "interval", "level", ...contextOptionNames];

export function predictionRequest(
  fit: Fit,
  options: Omit<PredictOptions, "type"> & { readonly type?: string },
): PredictionRequest {
  checkOptions("predict", options, OPTIONS);
  const { type, seFit, interval = "none", level = 0.95 } = options;
  if (!(level > 0 && level < 1))
    throw new TildefitError("bad-argument", `level must be between 0 and 1, not ${level}.`);
  const kind = checkChoice("interval", interval, ["none", "confidence", "prediction"] as const);
  return {
    quantity: quantityOf(fit, type),
    seFit,
    interval: kind === "none" ? undefined : kind,
    level,
  };
}

export function predictFrame(
  fit: Fit,
  data: DataFrame,
  request: PredictionRequest,
  context: Context,
): Float64Array | Prediction {
  const chunk = evaluateNewRows(
    fit.frame,
    fit.predictors.map((part) => part.design),
    data,
    context,
    [...namesIn(request.quantity)],
  );
  return predictChunk(fit, chunk, request, context);
}

/** Visits the chunks of a stream, with only those of its columns that the model was fitted from. */
export function* scanNewRows(
  fit: Fit,
  stream: Stream,
  context: Context,
  visit: (data: DataFrame, firstRow: number) => void,
): Task<void> {
  const open = yield* stream.open(context);
  try {
    const found = fit.frame.columns.map(({ name }) => findName(open.names, name, open.fromFile ? context : undefined));
    yield* open.scan(
      found.flatMap((index) => open.names[index] ?? []),
      visit,
    );
  } finally {
    yield* open.close();
  }
}
