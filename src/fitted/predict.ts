import type { Context } from "../context";
import type { Chunk } from "../design/model-frame";
import { TildefitError } from "../errors";
import { substitute, template } from "../expr/substitute";
import { stepOf } from "../families/distribution";
import { isGlmFamily, predictorOf, type Family } from "../families/family";
import { meanOf } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { memoized } from "../memo";
import { tQuantile } from "../numeric/distributions";
import type { Expr } from "../parser/expr";
import { checkChoice } from "../suggest";
import { evaluateAt, undeterminedRows } from "./at-estimate";
import { isByLevel, type Quantity } from "./conventions";
import { deltaVariances, limitsInRows, predictorsIn } from "./delta-method";
import type { Fit } from "./fit";
import { quantileErrors, quantilesAt, withInputs } from "./quantiles";
import { driftOf, limitAlongDrift } from "./separation";

/** What to predict. */
export interface PredictionRequest {
  /** A function of the linear predictors, such as the mean. */
  readonly quantity: Quantity;
  /** The quantile of the response at this probability is wanted instead. */
  readonly p?: number;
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

/** A prediction for each level of the response: `fit[j][i]` is that of level `j` in row `i`. */
export interface LevelPrediction {
  readonly levels: readonly string[];
  readonly fit: Float64Array[];
  readonly seFit?: Float64Array[];
  readonly lower?: Float64Array[];
  readonly upper?: Float64Array[];
}

/** The likeliest level of each row, or null where it is not known. */
export type Classes = (string | null)[];

/** Whatever `predict` may give. */
export type Predicted = Float64Array | Prediction | LevelPrediction | Classes;

/** The degrees of freedom of a fit's t tests: infinite, and so normal, unless the dispersion is estimated. */
export function testDf({ family, dfResidual, dfTests = dfResidual, random }: Fit): number {
  return family.estimatesDispersion && !random ? dfTests : Infinity;
}

/** What a regression predicts. As in R, a GLM's default is the first. */
export const linkAndResponse = ({ family }: Fit): Record<"link" | "response", Expr> => ({
  link: predictorOf(0),
  response: meanOf(family),
});

/** Refuses a family whose mean is not known. */
export function checkMean({ name, parameters, lacksMean }: Family): void {
  if (!lacksMean?.()) return;
  const cause = `The mean of the ${name} family is not known, since it is not ${parameters[0].name}.`;
  throw new TildefitError(
    "unsupported",
    `${cause} For the response, fitted values or residuals, give defineFamily() its mean.`,
  );
}

/** The quantity that a `type` of prediction means, or without one the model's default. */
export function predictedBy(fit: Fit, type?: string): Quantity {
  const quantities = fit.conventions.predictions(fit);
  const types = Object.keys(quantities);
  if (type === "link" && !quantities.link) {
    throw new TildefitError("unsupported", `There is no single link or linear predictor in ${fit.conventions.noun}.`);
  }
  if (type === "response" && !quantities.response) checkMean(fit.family);
  return quantities[checkChoice("type", type ?? types[0], types)];
}

/** The same, for a use that needs one number for each row. */
export function quantityOf(fit: Fit, type?: string): Expr {
  const quantities = fit.conventions.predictions(fit);
  const quantity = quantities[type ?? ""] ?? Object.values(quantities)[0];
  if (quantity && isByLevel(quantity)) {
    const message = `This needs one number for each row, but ${fit.conventions.noun} predicts one for each level of its response.`;
    throw new TildefitError("unsupported", `${message} Use predict.`);
  }
  return predictedBy(fit, type) as Expr;
}

function likeliestLevels(levels: readonly string[], values: readonly Float64Array[]): Classes {
  return Array.from(values[0], (first, row) => {
    let [best, greatest] = [0, first];
    for (let j = 1; j < levels.length; j++) {
      if (values[j][row] > greatest) best = j;
      greatest = Math.max(greatest, values[j][row]);
    }
    return Number.isNaN(greatest) ? null : levels[best];
  });
}

/**
 * One prediction for each row of a chunk; NaN, with a warning, where the fit cannot determine it. Quantiles and prediction
 * intervals are of a response with these `weights`. `place` lays out each column of numbers.
 */
export function predictChunk(
  fit: Fit,
  chunk: Chunk,
  request: PredictionRequest,
  context: Context,
  weights?: Float64Array,
  place: (values: Float64Array) => Float64Array = (values) => values,
): Predicted {
  const lost = undeterminedRows(fit, chunk);
  if (lost.length > 0) {
    const rows = `${lost.length === 1 ? "row" : `${lost.length} rows, first row`} ${lost[0] + 1}`;
    context.warn(
      "not-estimable",
      `The prediction is NA for ${rows}: it depends on coefficients that the fit could not estimate.`,
    );
  }
  if (isOfDistribution(fit, request)) {
    const [weighted, rows] = weights ? withInputs(fit, chunk, { weight: weights, trials: weights }) : [fit, chunk];
    const result = predictDistribution(weighted, rows, request);
    if (result instanceof Float64Array) return place(result);
    const { fit: values, seFit, lower, upper } = result;
    return {
      fit: place(values),
      seFit: place(seFit),
      ...(lower && upper && { lower: place(lower), upper: place(upper) }),
    };
  }
  const { quantity } = request;
  const exprs = isByLevel(quantity) ? quantity.exprs : [quantity];
  const values = limitsInRows(fit, exprs, chunk);
  if (!request.seFit && !request.interval) {
    if (!isByLevel(quantity)) return place(values[0]);
    const { levels, likeliest } = quantity;
    return likeliest ? likeliestLevels(levels, values.map(place)) : { levels, fit: values.map(place) };
  }
  if (isByLevel(quantity) && quantity.likeliest) {
    throw new TildefitError("bad-argument", 'A class has no standard error or interval. Those of type "probs" do.');
  }
  const each = exprs.map((expr, j) => withUncertainty(fit, chunk, values[j], { ...request, quantity: expr }, weights));
  const gather = <T>(pick: (columns: Float64Array[]) => T): Record<keyof Prediction, T> => {
    const fields = Object.keys(each[0]) as (keyof Prediction)[];
    const entries = fields.map((field) => [field, pick(each.map((one) => place(one[field]!)))]);
    return Object.fromEntries(entries) as Record<keyof Prediction, T>;
  };
  return isByLevel(quantity) ? { levels: quantity.levels, ...gather((columns) => columns) } : gather(([only]) => only);
}

/** Whether a linear model's exact prediction intervals hold. */
export const hasNormalErrors = ({ family }: Fit): boolean => isGlmFamily(family) && glmTerms(family).isLinear;

/** Whether a request is for quantiles of the fitted distribution. */
export const isOfDistribution = (fit: Fit, { p, interval }: Pick<PredictionRequest, "p" | "interval">): boolean =>
  p !== undefined || (interval === "prediction" && !hasNormalErrors(fit));

/** A quantile may be found by a search, so its slope along a drift is a difference. */
function limitingQuantiles(fit: Fit, chunk: Chunk, p: number): Float64Array {
  const [values, drift] = [quantilesAt(fit, chunk, p), driftOf(fit)];
  if (!drift.some(Boolean)) return values;
  const workingCoefficients = fit.workingCoefficients.map((x, j) => x + drift[j] / 10);
  const further = quantilesAt({ ...fit, workingCoefficients }, chunk, p);
  return values.map((value, row) => limitAlongDrift(value, 10 * (further[row] - value)));
}

/** Quantiles, or a prediction interval that runs between two of them and so takes the estimates as known. */
function predictDistribution(fit: Fit, chunk: Chunk, request: PredictionRequest): Float64Array | Prediction {
  const { p, seFit, interval, level } = request;
  if (interval === "prediction") {
    const [lower, upper] = [1 - level, 1 + level].map((twice) => limitingQuantiles(fit, chunk, twice / 2));
    if (p !== undefined) {
      const values = limitingQuantiles(fit, chunk, p);
      return {
        fit: values,
        seFit: stepOf(fit.family) ? values.map(() => NaN) : quantileErrors(fit, chunk, p, values),
        lower,
        upper,
      };
    }
    const quantity = request.quantity as Expr;
    const [means] = limitsInRows(fit, [quantity], chunk);
    return { ...withUncertainty(fit, chunk, means, { quantity, level }), lower, upper };
  }
  const values = limitingQuantiles(fit, chunk, p as number);
  if (!seFit && !interval) return values;
  const errors = quantileErrors(fit, chunk, p as number, values);
  if (!interval) return { fit: values, seFit: errors };
  // On the log scale, the interval of a positive quantile stays positive.
  const isPositive = fit.family.support.mean === "positive";
  const [lower, upper] = [1 - level, 1 + level].map((twice) => {
    const t = tQuantile(twice / 2, testDf(fit));
    return values.map((value, row) =>
      isPositive ? value * Math.exp((t * errors[row]) / value) : value + t * errors[row],
    );
  });
  return { fit: values, seFit: errors, lower, upper };
}

type OneRequest = Omit<PredictionRequest, "quantity"> & { readonly quantity: Expr };

function withUncertainty(
  fit: Fit,
  chunk: Chunk,
  values: Float64Array,
  request: OneRequest,
  weights?: Float64Array,
): Prediction {
  const variances = deltaVariances(fit, request.quantity, chunk);
  const seFit = variances.map((variance, row) => (Number.isFinite(values[row]) ? Math.sqrt(variance) : NaN));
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
  { quantity, interval, level }: OneRequest,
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
  const halfWidths = deltaVariances(fit, eta, chunk).map((variance, row) =>
    Number.isFinite(values[row]) ? quantile * Math.sqrt(variance + noise(row)) : NaN,
  );
  const slots = new Map([[".halfWidth", chunk.numbers.length]]);
  const widened = { ...chunk, numbers: [...chunk.numbers, halfWidths] };
  const [lower, upper] = evaluateAt(fit, endsOf(quantity)(eta), widened, { slots });
  return { lower, upper };
}
