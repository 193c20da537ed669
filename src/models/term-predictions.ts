import type { Context } from "../context";
import type { DataFrame } from "../data/frame";
import { valuesOf } from "../design/design";
import { evaluateNewRows } from "../design/new-rows";
import { TildefitError } from "../errors";
import { checkGlm } from "../inference/fitted-model";
import { fullCovariance, unaliased } from "../inference/wald";
import { sumOf } from "../numeric/sums";
import type { Model } from "./model";

/** The linear predictor, without any offset, as `constant` plus a column for each term. */
export interface TermPredictions {
  readonly labels: readonly string[];
  readonly columns: Float64Array[];
  readonly errors?: Float64Array[];
  readonly constant: number;
}

/** total += weight * (values - mean) */
function addCentred(total: Float64Array, values: Float64Array, mean: number, weight: number): void {
  for (let row = 0; row < total.length; row++) total[row] += weight * (values[row] - mean);
}

/** R's `predict(type = "terms")`. With an intercept, each term is centred on its mean over the rows fitted. */
export function predictTerms(
  model: Model,
  data: DataFrame | undefined,
  seFit: boolean,
  context: Context,
): TermPredictions {
  const purpose = 'type = "terms"';
  const fit = checkGlm(model.fit, purpose);
  const { design, separation } = fit.predictors[0];
  if (separation) throw new TildefitError("unsupported", `${purpose} needs finite coefficients.`);
  const fitted = model.training(purpose).chunk;
  const chunk = data ? evaluateNewRows(fit.frame, [design], data, context, []) : fitted;
  const [estimated, { values: coefficients }, covariance] = [unaliased(fit), fit.coefficients, fullCovariance(fit)];
  context.allocate(chunk.length * (estimated.length + 2 * design.termLabels.length));
  const means = design.intercept
    ? Array.from(valuesOf(design.columns, fit.frame, fitted), (values) => sumOf(values) / fitted.length)
    : design.columns.map(() => 0);
  const padded = (values: Float64Array): Float64Array => (data ? values : model.perRow(purpose, () => values));
  const terms = design.termLabels.map((_, index) => {
    const own = estimated.filter((j) => design.columns[j].term === index + 1);
    const columns = [
      ...valuesOf(
        own.map((j) => design.columns[j]),
        fit.frame,
        chunk,
      ),
    ];
    const combined = (weightOf: (j: number) => number): Float64Array => {
      context.tick();
      const total = new Float64Array(chunk.length);
      own.forEach((j, i) => addCentred(total, columns[i], means[j], weightOf(j)));
      return total;
    };
    const values = padded(combined((j) => coefficients[j]));
    if (!seFit) return { values };
    const variances = new Float64Array(chunk.length);
    own.forEach((j, i) => {
      const products = combined((k) => covariance[j * coefficients.length + k]);
      for (let row = 0; row < variances.length; row++) variances[row] += products[row] * (columns[i][row] - means[j]);
    });
    return { values, errors: padded(variances.map(Math.sqrt)) };
  });
  return {
    labels: [...design.termLabels],
    columns: terms.map(({ values }) => values),
    errors: seFit ? terms.flatMap(({ errors }) => errors ?? []) : undefined,
    constant: estimated.reduce((sum, j) => sum + means[j] * coefficients[j], 0),
  };
}
