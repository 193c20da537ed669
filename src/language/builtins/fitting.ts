import { gaussian } from "../../families";
import { isMixture } from "../../families/mixture";
import { fitGlm } from "../../kinds/glm";
import type { Model } from "../../models/model";
import type { Task } from "../../task";
import type { Arguments } from "../arguments";
import { builtin, modelBuiltin, type Builtins } from "../builtin";
import { modelRequest, solverOptions } from "../model-call";
import { listValue } from "../value";
import { familyOf } from "./families";
import { fitMixtureCall } from "../../kinds/mixture/script";

function glm(args: Arguments): Task<Model> {
  const family = args.expr("family") ? familyOf(args.value("family"), args) : gaussian();
  if (isMixture(family)) return fitMixtureCall(args, family);
  if (args.has("seed")) args.refuse("seed", "left out unless the family is a mixture");
  const start = args.has("start") ? [...args.numbers("start")] : undefined;
  const options = Object.assign(solverOptions(args), { start, firth: args.optional("firth", "flag") });
  return fitGlm(modelRequest(args), family, options, args.context);
}

/** Fitting linear and generalised linear models. */
export const fitting: Builtins = {
  lm: modelBuiltin("formula, data, subset, weights, na.action, model, x, y, contrasts, offset", (args) =>
    fitGlm(modelRequest(args), gaussian(), {}, args.context),
  ),
  aov: modelBuiltin("formula, data, contrasts, subset, weights, na.action, offset", (args) =>
    fitGlm({ ...modelRequest(args), kind: "lm" }, gaussian(), {}, args.context),
  ),
  glm: modelBuiltin(
    "formula, family, data, weights, subset, na.action, start, offset, control, model, method, x, y, contrasts, epsilon, maxit, trace, firth, seed",
    glm,
  ),
  "glm.control": builtin("epsilon, maxit, trace", (args) =>
    listValue({
      epsilon: args.optional("epsilon", "value"),
      maxit: args.optional("maxit", "value"),
      trace: args.optional("trace", "value"),
    }),
  ),
};
