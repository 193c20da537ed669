import type { Context } from "../context";
import type { Chunk } from "../design/model-frame";
import { TildefitError } from "../errors";
import { differentiate } from "../expr/differentiate";
import { namesIn, substitute, template } from "../expr/substitute";
import { isGlmFamily, perFamily, predictorOf, type Family } from "../families/family";
import { meanOf } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { startsOf } from "../likelihood/problem";
import { tQuantile } from "../numeric/distributions";
import { name, type Expr } from "../parser/expr";
import { evaluateAt, undeterminedRows } from "./at-estimate";
import type { Fit } from "./fit";
import { predictMixture } from "../kinds/mixture/predict";
import { predictWritten } from "../kinds/mle/predict";

/** What to predict. */
export interface PredictionRequest {
  /** The linear predictor, or the mean of the response. */
  readonly type: "link" | "response";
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

const ETA = predictorOf(0);
const FORM = name(".form");

/** The degrees of freedom of a fit's t tests: infinite, and so normal, unless the dispersion is estimated. */
export function testDf({ family, dfResidual }: Fit): number {
  return family.estimatesDispersion ? dfResidual : Infinity;
}

const expressionsOf = perFamily((family: Family) => {
  const mean = meanOf(family);
  const linkError = template("ifelse(abs(eta) == Inf, NaN, sqrt(pmax(form, 0) * dispersion))", {
    eta: ETA,
    form: FORM,
  });
  const error = template("linkError * abs(slope)", { linkError, slope: differentiate(mean, ETA.name) });
  return { link: [ETA, linkError], response: [mean, error] };
});

/** One prediction for each row of a chunk; NaN, with a warning, where the fit cannot determine it. */
export function predictChunk(
  fit: Fit,
  chunk: Chunk,
  request: PredictionRequest,
  context: Context,
): Float64Array | Prediction {
  if (fit.kind === "mle") return predictWritten(fit, chunk, request);
  const { type, seFit, interval } = request;
  const lost = undeterminedRows(fit, chunk);
  if (lost.length > 0) {
    const rows = `${lost.length === 1 ? "row" : `${lost.length} rows, first row`} ${lost[0] + 1}`;
    context.warn(
      "not-estimable",
      `The prediction is NA for ${rows}: it depends on coefficients that the fit could not estimate.`,
    );
  }
  if (fit.kind === "mixture") return predictMixture(fit, chunk, request);
  const exprs = expressionsOf(fit.family)[type];
  if (!seFit && !interval) return evaluateAt(fit, exprs.slice(0, 1), chunk)[0];

  const [values, errors] = withErrors(fit, exprs, chunk);
  if (!interval) return { fit: values, seFit: errors };
  return { fit: values, seFit: errors, ...intervalsOf(fit, chunk, request) };
}

const firstBlocks = new WeakMap<Fit, Float64Array>();

function withErrors(fit: Fit, exprs: readonly Expr[], chunk: Chunk, scalars: [string, number][] = []): Float64Array[] {
  const { predictors, workingCoefficients, covariance } = fit;
  if (predictors.slice(1).some((_, k) => namesIn(exprs[0]).has(predictorOf(k + 1).name))) {
    throw new TildefitError(
      "unsupported",
      'This mean depends on several linear predictors. Ask for type "link", or for no standard errors.',
    );
  }
  const width = startsOf(predictors)[1];
  let matrix = firstBlocks.get(fit);
  if (!matrix)
    firstBlocks.set(
      fit,
      (matrix = new Float64Array(width * width).map(
        (_, i) => covariance[Math.floor(i / width) * workingCoefficients.length + (i % width)],
      )),
    );
  const forms = [{ name: FORM.name, basis: predictors[0].basis, matrix }];
  return evaluateAt(fit, exprs, chunk, { forms, scalars: new Map([["dispersion", fit.dispersion], ...scalars]) });
}

/** Intervals are taken on the scale of the link, and then carried to the mean's, so they stay within its range. */
const limitsOf = perFamily((family: Family) => {
  const ends = ["eta - reach", "eta + reach"].map((text) => {
    const reach = template(".quantile * sqrt((pmax(form, 0) + .noise) * dispersion)", { form: FORM });
    return template(text, { eta: ETA, reach });
  });
  const [first, second] = ends.map((end) => substitute(meanOf(family), new Map([[ETA.name, end]])));
  return {
    link: ends,
    response: ["pmin(first, second)", "pmax(first, second)"].map((text) => template(text, { first, second })),
  };
});

function intervalsOf(
  fit: Fit,
  chunk: Chunk,
  { type, interval, level }: PredictionRequest,
): Pick<Prediction, "lower" | "upper"> {
  if (interval === "prediction" && !(isGlmFamily(fit.family) && glmTerms(fit.family).isLinear)) {
    throw new TildefitError(
      "unsupported",
      'Prediction intervals need normal errors and the identity link. Use interval "confidence".',
    );
  }
  const scalars: [string, number][] = [
    [".quantile", tQuantile((1 + level) / 2, testDf(fit))],
    [".noise", Number(interval === "prediction")],
  ];
  const [lower, upper] = withErrors(fit, limitsOf(fit.family)[type], chunk, scalars);
  return { lower, upper };
}
