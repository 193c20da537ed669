import { modelFunction, type Fields, type ScriptKind } from "../../language/model-function";
import { numberValue } from "../../language/value";
import { glmFields, glmSummaryFields } from "../glm/fields";
import { negativeBinomialKind, type NegativeBinomialModel } from ".";

const glmNb = {
  kind: negativeBinomialKind,
  signature: "formula, data, weights, subset, na.action, start, control, method, model, x, y, contrasts, offset",
};

const thetaFields = (model: NegativeBinomialModel): Fields => ({
  theta: numberValue(model.theta),
  "SE.theta": numberValue(model.seTheta),
  twologlik: () => numberValue(2 * model.logLik),
});

export const negativeBinomialScript: ScriptKind<"glm.nb", NegativeBinomialModel> = {
  ...glmNb,
  topic: "Negative binomial models",
  functions: { "glm.nb": modelFunction(glmNb) },
  fields: (model) => ({ ...glmFields(model), ...thetaFields(model) }),
  summaryFields: (model) => ({ ...glmSummaryFields(model), ...thetaFields(model) }),
};
