import type { Chunk } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { plus, times } from "../../expr/algebra";
import { differentiate } from "../../expr/differentiate";
import { perFamily, predictorOf, type Family } from "../../families/family";
import { meanOf } from "../../families/loss";
import { predictorsAt } from "../../likelihood/problem";
import { cholesky } from "../../linalg/cholesky";
import { tQuantile } from "../../numeric/distributions";
import { name } from "../../parser/expr";
import { evaluateAt } from "../../fitted/at-estimate";
import type { Fit } from "../../fitted/fit";
import type { Prediction, PredictionRequest } from "../../fitted/predict";

const stepName = (u: number): string => `.step${u}`;

/** How far the mean moves for a small step in every linear predictor. */
const movementOf = perFamily((family: Family) =>
  family.parameters
    .map((_, u) => times(differentiate(meanOf(family), predictorOf(u).name), name(stepName(u))))
    .reduce(plus),
);

/** The delta method. With the covariance as L L', the variance is the sum of the squared movements along L's columns. */
function standardErrors(fit: Fit, chunk: Chunk): Float64Array {
  const size = fit.workingCoefficients.length;
  const variances = new Float64Array(chunk.length);
  if (fit.covariance.some(Number.isNaN)) return variances.fill(NaN);
  const { lower } = cholesky(fit.covariance, size);
  for (let column = 0; column < size; column++) {
    const step = fit.workingCoefficients.map((_, row) => lower[row * size + column]);
    const predictors = predictorsAt(fit.predictors, step).map((own, u) => ({
      ...own,
      name: stepName(u),
      offset: undefined,
    }));
    const [movements] = evaluateAt(fit, [movementOf(fit.family)], chunk, { predictors });
    movements.forEach((movement, row) => (variances[row] += movement ** 2));
  }
  return variances.map(Math.sqrt);
}

/** The mean of the components' means, by their mixing weights. */
export function predictMixture(fit: Fit, chunk: Chunk, request: PredictionRequest): Float64Array | Prediction {
  const { type, seFit, interval, level } = request;
  if (type === "link") {
    throw new TildefitError(
      "unsupported",
      "A mixture has no single linear predictor. componentMeans() predicts each component.",
    );
  }
  if (interval === "prediction") {
    throw new TildefitError(
      "unsupported",
      'A mixture has no prediction interval. Use its density, or interval "confidence".',
    );
  }
  const [means] = evaluateAt(fit, [meanOf(fit.family)], chunk);
  if (!seFit && !interval) return means;
  const errors = standardErrors(fit, chunk);
  if (!interval) return { fit: means, seFit: errors };
  const quantile = tQuantile((1 + level) / 2, Infinity);
  const [lower, upper] = [-quantile, quantile].map((reach) => means.map((mean, row) => mean + reach * errors[row]));
  return { fit: means, seFit: errors, lower, upper };
}
