import type { Arguments } from "../../language/arguments";
import { builtin } from "../../language/builtin";
import { confint, waldConfint } from "../../language/builtins/inferring";
import { levelValue, PREDICT } from "../../language/builtins/methods";
import { rowValues } from "../../language/fields";
import { modelFunction, type Fields, type ModelFunction, type ScriptKind } from "../../language/model-function";
import { integerValue, matrixValue, namedValue, numberValue, textValue, type Value } from "../../language/value";
import { categoricalFields, CONTROL, fittedProbabilities, methodOf, predictLevels } from "../categorical/script";
import { polrKind, type OrdinalModel } from ".";
import { ordinalLinks } from "./family";
import { ordinalTable, slopesOf } from "./summary";

const definition = {
  kind: polrKind,
  signature: `formula, data, weights, start, subset, na.action, contrasts, Hess, model, method, offset, control, ${CONTROL}`,
  control: CONTROL,
  readers: { method: (args: Arguments, name: string) => args.choice(name, ordinalLinks) },
};

const probabilities = (model: OrdinalModel): Value => levelValue(model, fittedProbabilities(model));
const [coef, fitted] = [methodOf(({ fit }: OrdinalModel) => namedValue(slopesOf(fit))), methodOf(probabilities)];

/** As in MASS, the thresholds have intervals only if they are asked for. */
const slopesIn = (args: Arguments): number[] => [...args.model("object").fit.predictors[0].names.keys()];

const fields = (model: OrdinalModel): Fields => ({
  ...categoricalFields(model),
  coefficients: namedValue(slopesOf(model.fit)),
  zeta: namedValue(model.zeta),
  "fitted.values": () => probabilities(model),
  lp: () => rowValues(model, model.predict(undefined, { type: "link" })),
  method: textValue(model.fit.link),
  n: numberValue(model.nobs),
  nobs: numberValue(model.nobs),
  niter: integerValue(model.iterations),
});

export const polrScript: ScriptKind<"polr", OrdinalModel> = {
  ...definition,
  topic: "Ordered categories",
  functions: { polr: modelFunction(definition as ModelFunction) },
  methods: {
    coef,
    coefficients: coef,
    fitted,
    "fitted.values": fitted,
    predict: builtin(PREDICT, predictLevels),
    confint: builtin("object, parm, level, method", (args) => confint(args, { parm: slopesIn(args) })),
    "confint.default": builtin("object, parm, level", (args) => waldConfint(args, slopesIn(args))),
  },
  fields,
  summaryFields: (model) => ({
    ...fields(model),
    coefficients: matrixValue(ordinalTable(model.fit)),
    pc: integerValue(model.fit.predictors[0].names.length),
  }),
};
