import { modelFunction, type ScriptKind } from "../../language/model-function";
import { mleKind } from ".";

const mle = {
  kind: mleKind,
  signature: "formula, data, start, lower, upper, method, fixed, weights, subset, na.action, control",
};

export const mleScript: ScriptKind<"mle"> = {
  ...mle,
  topic: "Written likelihoods",
  functions: { mle: modelFunction(mle) },
};
