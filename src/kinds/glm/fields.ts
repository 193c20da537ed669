import { fittedValues, optionalValues, rowValues, workingWeights } from "../../language/fields";
import type { Fields } from "../../language/model-function";
import { integerValue, numberValue } from "../../language/value";
import type { Model } from "../../models/model";

/** The fields of R's summary of a GLM, beside every model's. */
export const glmSummaryFields = (model: Model): Fields => ({
  "null.deviance": () => numberValue(model.goodness.nullDeviance),
  "df.null": () => integerValue(model.goodness.dfNull),
  dispersion: numberValue(model.fit.dispersion),
});

/** The fields of R's GLM, beside every model's. */
export function glmFields(model: Model): Fields {
  const [{ design }] = model.fit.predictors;
  return {
    ...glmSummaryFields(model),
    dispersion: undefined,
    residuals: () => fittedValues(model, model.residuals("working")),
    assign: () => integerValue(design.columns.map(({ term }) => term)),
    offset: () => optionalValues(model, model.training("offset").chunk.numbers[design.offset ?? -1]),
    "linear.predictors": () => fittedValues(model, model.predict(undefined, { type: "link" })),
    weights: () => rowValues(model, workingWeights(model)),
  };
}
