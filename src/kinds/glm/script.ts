import type { Arguments } from "../../language/arguments";
import { modelBuiltin } from "../../language/builtin";
import { familyOf } from "../../language/builtins/families";
import { controlFunction, fitCall, parametersOf, type ScriptKind } from "../../language/model-function";
import type { Model } from "../../models/model";
import type { Task } from "../../task";
import { glmKind, kindOfFamily } from ".";
import { glmFields, glmSummaryFields } from "./fields";

const glm = {
  kind: glmKind,
  signature:
    "formula, family, data, weights, subset, na.action, start, offset, control, model, method, x, y, contrasts, epsilon, maxit, trace",
};

/** The `...` takes the options of a kind that comes with the family, such as a mixture's `seed`. */
function fitFamilyCall(args: Arguments): Task<Model> {
  const kind = args.has("family") ? kindOfFamily(familyOf(args.value("family"), args)) : glmKind;
  const own = args.session.scriptKind(kind.name);
  return fitCall(own, kind === glmKind && args.rest.length === 0 ? args : args.rematch(parametersOf(own)));
}

export const glmScript: ScriptKind<"glm"> = {
  ...glm,
  topic: "Generalised linear models",
  functions: {
    glm: modelBuiltin(`${parametersOf(glm)}, ...`, fitFamilyCall),
    "glm.control": controlFunction("epsilon, maxit, trace"),
  },
  fields: glmFields,
  summaryFields: glmSummaryFields,
  unwritten: ({ fit }) => ({ family: { kind: "family", family: fit.family } }),
};
