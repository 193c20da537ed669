import { minus } from "../../expr/algebra";
import { evaluateAt } from "../../fitted/at-estimate";
import type { ByLevel } from "../../fitted/conventions";
import type { Arguments } from "../../language/arguments";
import { builtin } from "../../language/builtin";
import { levelValue, predict, PREDICT } from "../../language/builtins/methods";
import { modelFunction, type Fields, type ModelFunction, type ScriptKind } from "../../language/model-function";
import { integerValue, matrixValue, numberValue, textValue, type Value } from "../../language/value";
import type { CategoricalModel } from "../categorical/model";
import { categoricalFields, CONTROL, fittedProbabilities, methodOf, predictLevels } from "../categorical/script";
import { byLevel, multinomKind } from ".";
import { sharesOf } from "./family";

const definition = {
  kind: multinomKind,
  signature: `formula, data, weights, subset, na.action, contrasts, Hess, model, offset, MaxNWts, ${CONTROL}`,
};

// As in nnet, a model of two levels gives only what belongs to the second.
const isBinary = ({ levels }: CategoricalModel): boolean => levels.length === 2;

function figures(model: CategoricalModel, figure: "estimate" | "stdError"): Value {
  const table = byLevel(model, figure);
  return isBinary(model) ? numberValue(table.values[0], table.columns) : matrixValue(table);
}

function perLevel(model: CategoricalModel, columns: Float64Array[]): Value {
  const from = Number(isBinary(model));
  return levelValue(model, { levels: model.levels.slice(from), fit: columns.slice(from) });
}

const probabilities = (model: CategoricalModel): Value => perLevel(model, fittedProbabilities(model).fit);

/** Each level's share of a row, less its probability. */
function differences(model: CategoricalModel): Value {
  const { fit } = model;
  const { chunk } = model.training("residuals");
  const exprs = sharesOf(fit.frame).map((share, j) => minus(share, (fit.predictions.probs as ByLevel).exprs[j]));
  return perLevel(
    model,
    evaluateAt(fit, exprs, chunk).map((column) => model.perRow("residuals", () => column)),
  );
}

function predictChoices(args: Arguments): Value {
  if (!isBinary(args.model("object") as CategoricalModel)) return predictLevels(args);
  const value = predict(args);
  return value?.kind === "matrix" ? numberValue(value.columns[1], value.rowNames) : value;
}

const coef = methodOf((model: CategoricalModel) => figures(model, "estimate"));
const [fitted, residuals] = [methodOf(probabilities), methodOf(differences)];

function fields(model: CategoricalModel): Fields {
  const columns = textValue(model.fit.predictors[0].design.columns.map(({ name }) => name));
  return {
    ...categoricalFields(model),
    coefficients: () => figures(model, "estimate"),
    "fitted.values": () => probabilities(model),
    residuals: () => differences(model),
    lab: textValue(model.levels),
    coefnames: columns,
    vcoefnames: columns,
    rank: integerValue(model.fit.predictors[0].basis.kept.length),
    value: () => numberValue(-model.logLik),
    AIC: () => numberValue(model.aic),
  };
}

export const multinomScript: ScriptKind<"multinom", CategoricalModel> = {
  ...definition,
  topic: "Unordered categories",
  functions: { multinom: modelFunction(definition as ModelFunction) },
  methods: {
    coef,
    coefficients: coef,
    fitted,
    "fitted.values": fitted,
    residuals,
    resid: residuals,
    predict: builtin(PREDICT, predictChoices),
  },
  fields,
  summaryFields: (model) => ({ ...fields(model), "standard.errors": () => figures(model, "stdError") }),
};
