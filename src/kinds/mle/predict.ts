import type { Chunk } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { differentiate } from "../../expr/differentiate";
import { perFamily, predictorOf, type Family } from "../../families/family";
import { meanOf } from "../../families/loss";
import { hasMean } from "./likelihood";
import { normalQuantile } from "../../numeric/special";
import { evaluateAt } from "../../fitted/at-estimate";
import type { Fit } from "../../fitted/fit";
import type { Prediction, PredictionRequest } from "../../fitted/predict";

/** Refuses `purpose` for a written likelihood that says nothing of a mean. */
export function checkMean({ family }: Fit, purpose: string): void {
  if (hasMean(family)) return;
  const message = `${purpose} needs a response with a mean, as in mle(y ~ dpois(exp(a + b * x))).`;
  throw new TildefitError("unsupported", message);
}

const slopesOf = perFamily((family: Family) =>
  family.parameters.map((_, k) => differentiate(meanOf(family), predictorOf(k).name)),
);

/** The mean of a written density in each row, with errors by the delta method. */
export function predictWritten(
  fit: Fit,
  chunk: Chunk,
  { type, seFit, interval, level }: PredictionRequest,
): Float64Array | Prediction {
  checkMean(fit, "predict");
  if (type === "link" || interval === "prediction") {
    throw new TildefitError(
      "unsupported",
      `A written likelihood has no ${type === "link" ? "link" : "prediction intervals"}.`,
    );
  }
  const [means] = evaluateAt(fit, [meanOf(fit.family)], chunk);
  if (!seFit && !interval) return means;

  const slopes = evaluateAt(fit, slopesOf(fit.family), chunk);
  const variances = new Float64Array(chunk.length);
  // A parameter at its bound is held there, as it is for the other standard errors.
  const varying = [...slopes.keys()].filter((k) => !Number.isNaN(fit.covariance[k * (slopes.length + 1)]));
  for (const j of varying) {
    for (const k of varying) {
      const covariance = fit.covariance[j * slopes.length + k];
      for (let row = 0; row < chunk.length; row++) variances[row] += slopes[j][row] * slopes[k][row] * covariance;
    }
  }
  const errors = variances.map((variance, row) =>
    varying.length > 0 && !Number.isNaN(means[row]) ? Math.sqrt(Math.max(variance, 0)) : NaN,
  );
  if (!interval) return { fit: means, seFit: errors };
  const reach = normalQuantile((1 + level) / 2);
  const [lower, upper] = [-reach, reach].map((side) => means.map((mean, row) => mean + side * errors[row]));
  return { fit: means, seFit: errors, lower, upper };
}
