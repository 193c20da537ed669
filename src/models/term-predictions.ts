import type { Context } from "../context";
import type { DataFrame } from "../data/frame";
import { valuesOf } from "../design/design";
import { evaluateNewRows } from "../design/new-rows";
import { TildefitError } from "../errors";
import { checkCapable } from "../fitted/conventions";
import { originOf } from "../inference/fitted-model";
import { coefficientsIn, columnOf, fittedTerms, formulaPredictors } from "../inference/model-terms";
import { fullCovariance, unaliased } from "../inference/wald";
import { sumOf } from "../numeric/sums";
import type { Model } from "./model";

/** Each linear predictor, without any offset, as a constant plus a column for each of its terms. */
export interface TermPredictions {
  readonly labels: readonly string[];
  readonly columns: Float64Array[];
  readonly errors?: Float64Array[];
  /** Named, if there are several. */
  readonly constants: { readonly values: readonly number[]; readonly names?: readonly string[] };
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
  const { fit } = model;
  checkCapable(fit, fit.random ? "glm" : "terms", purpose);
  const fitted = model.training(purpose).chunk;
  const predictors = formulaPredictors(fit, originOf(model, purpose).terms.length);
  if (predictors.some((k) => fit.predictors[k].separation))
    throw new TildefitError("unsupported", `${purpose} needs finite coefficients.`);
  const designs = fit.predictors.map(({ design }) => design);
  const chunk = data ? evaluateNewRows(fit.frame, designs, data, context) : fitted;
  const [estimated, { values: coefficients }, covariance] = [
    new Set(unaliased(fit)),
    fit.coefficients,
    fullCovariance(fit),
  ];
  const [places, modelColumns] = [fittedTerms(fit), designs.flatMap(({ columns }) => columns)];
  context.allocate(chunk.length * (estimated.size + 2 * places.length));
  const means =
    fit.conventions.termCentres?.(fit) ??
    designs.flatMap(({ intercept, columns }) =>
      intercept
        ? Array.from(valuesOf(columns, fit.frame, fitted), (values) => sumOf(values) / fitted.length)
        : columns.map(() => 0),
    );
  const padded = (values: Float64Array): Float64Array => (data ? values : model.perRow(purpose, () => values));
  const terms = places.map((place) => {
    const own = coefficientsIn(fit, place).filter((j) => estimated.has(j));
    const columns = [
      ...valuesOf(
        own.map((j) => modelColumns[j]),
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
    labels: places.map(({ label }) => label),
    columns: terms.map(({ values }) => values),
    errors: seFit ? terms.flatMap(({ errors }) => errors ?? []) : undefined,
    constants: {
      values: predictors.map((k) =>
        [...estimated].reduce((sum, j) => sum + (columnOf(fit, j).predictor === k ? means[j] * coefficients[j] : 0), 0),
      ),
      names: predictors.length > 1 ? predictors.map((k) => fit.family.parameters[k].name) : undefined,
    },
  };
}
