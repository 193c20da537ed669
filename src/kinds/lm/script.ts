import { explainedVariance } from "../../inference/coefficient-tests";
import { fittedValues, optionalValues } from "../../language/fields";
import { modelFunction, type Fields, type ScriptKind } from "../../language/model-function";
import { numberValue } from "../../language/value";
import { inputOf } from "../../models/inputs";
import type { Model } from "../../models/model";
import { glmFields, glmSummaryFields } from "../glm/fields";
import { lmKind } from ".";

function linearFields({ fit, goodness }: Model): Fields {
  const { sigma, rSquared, adjRSquared, statistic, df } = explainedVariance(fit, goodness);
  return {
    sigma: numberValue(sigma),
    "r.squared": numberValue(rSquared),
    "adj.r.squared": numberValue(adjRSquared),
    fstatistic: df > 0 ? numberValue([statistic, df, fit.dfResidual], ["value", "numdf", "dendf"]) : undefined,
  };
}

const lm = { kind: lmKind, signature: "formula, data, subset, weights, na.action, model, x, y, contrasts, offset" };

export const lmScript: ScriptKind<"lm"> = {
  ...lm,
  topic: "Linear models",
  functions: {
    lm: modelFunction(lm),
    aov: modelFunction({ kind: lmKind, signature: "formula, data, contrasts, subset, weights, na.action, offset" }),
  },
  fields: (model) => ({
    ...glmFields(model),
    residuals: () => fittedValues(model, model.residuals("response")),
    weights: () => optionalValues(model, inputOf(model, "weight")),
  }),
  summaryFields: (model) => ({ ...linearFields(model), ...glmSummaryFields(model) }),
};
