import type { Context } from "../context";
import type { Chunk } from "../design/model-frame";
import { TildefitError } from "../errors";
import { substitute, template } from "../expr/substitute";
import { predictorOf } from "../families/family";
import { meanOf } from "../families/loss";
import { memoized } from "../memo";
import { tQuantile } from "../numeric/distributions";
import type { Expr } from "../parser/expr";
import { checkChoice } from "../suggest";
import { evaluateAt, undeterminedRows } from "./at-estimate";
import { deltaVariances, predictorsIn } from "./delta-method";
import type { Fit } from "./fit";

/** What to predict. */
export interface PredictionRequest {
  /** A function of the linear predictors, such as the mean. */
  readonly quantity: Expr;
  readonly seFit?: boolean;
  readonly interval?: "confidence" | "prediction";
  readonly level: number;
}

/** Predictions with their uncertainty. `lower` and `upper` are there if an interval was asked for. */
export interface Prediction {
  readonly fit: Float64Array;
  readonly seFit: Float64Array;
  readonly lower?: Float64Array;
  readonly upper?: Float64Array;
}

/** The degrees of freedom of a fit's t tests: infinite, and so normal, unless the dispersion is estimated. */
export function testDf({ family, dfResidual }: Fit): number {
  return family.estimatesDispersion ? dfResidual : Infinity;
}

/** What a regression predicts. As in R, a GLM's default is the first. */
export const linkAndResponse = ({ family }: Fit): Record<"link" | "response", Expr> => ({
  link: predictorOf(0),
  response: meanOf(family),
});

/** The quantity that a `type` of prediction means, or without one the model's default. */
export function quantityOf(fit: Fit, type?: string): Expr {
  const quantities = fit.conventions.predictions(fit);
  const types = Object.keys(quantities);
  if (type === "link" && !quantities.link) {
    throw new TildefitError("unsupported", `There is no single link or linear predictor in ${fit.conventions.noun}.`);
  }
  return quantities[checkChoice("type", type ?? types[0], types)];
}

/**
 * One prediction for each row of a chunk; NaN, with a warning, where the fit cannot determine it. A prediction interval
 * is for a response whose variance is the dispersion over its weight, by default 1.
 */
export function predictChunk(
  fit: Fit,
  chunk: Chunk,
  request: PredictionRequest,
  context: Context,
  weights?: Float64Array,
): Float64Array | Prediction {
  const lost = undeterminedRows(fit, chunk);
  if (lost.length > 0) {
    const rows = `${lost.length === 1 ? "row" : `${lost.length} rows, first row`} ${lost[0] + 1}`;
    context.warn(
      "not-estimable",
      `The prediction is NA for ${rows}: it depends on coefficients that the fit could not estimate.`,
    );
  }
  const [values] = evaluateAt(fit, [request.quantity], chunk);
  if (!request.seFit && !request.interval) return values;
  const variances = deltaVariances(fit, request.quantity, chunk);
  const seFit = variances.map((variance, row) => (Number.isNaN(values[row]) ? NaN : Math.sqrt(variance)));
  if (!request.interval) return { fit: values, seFit };
  return { fit: values, seFit, ...intervalsOf(fit, chunk, { fit: values, seFit }, request, weights) };
}

/** A quantity at both ends of an interval of its one linear predictor, the smaller first. */
const endsOf = memoized((quantity: Expr) =>
  memoized((eta: ReturnType<typeof predictorOf>): Expr[] => {
    const [first, second] = ["eta - .halfWidth", "eta + .halfWidth"].map((text) =>
      substitute(quantity, new Map([[eta.name, template(text, { eta })]])),
    );
    return ["pmin(first, second)", "pmax(first, second)"].map((text) => template(text, { first, second }));
  }),
);

function intervalsOf(
  fit: Fit,
  chunk: Chunk,
  { fit: values, seFit }: Prediction,
  { quantity, interval, level }: PredictionRequest,
  weights?: Float64Array,
): Pick<Prediction, "lower" | "upper"> {
  const quantile = fit.dispersion === 0 ? NaN : tQuantile((1 + level) / 2, testDf(fit));
  const involved = predictorsIn(fit, quantity);
  if (involved.length !== 1 || !fit.conventions.predictions(fit).link) {
    const [lower, upper] = [-quantile, quantile].map((side) => values.map((value, row) => value + side * seFit[row]));
    return { lower, upper };
  }
  // An interval that is taken on the scale of the link stays within the range of the mean.
  const eta = predictorOf(involved[0]);
  const noise = (row: number): number => (interval === "prediction" ? fit.dispersion / (weights?.[row] ?? 1) : 0);
  const halfWidths = deltaVariances(fit, eta, chunk).map(
    (variance, row) => quantile * Math.sqrt(variance + noise(row)),
  );
  const slots = new Map([[".halfWidth", chunk.numbers.length]]);
  const widened = { ...chunk, numbers: [...chunk.numbers, halfWidths] };
  const [lower, upper] = evaluateAt(fit, endsOf(quantity)(eta), widened, { slots });
  return { lower, upper };
}
