import { formulaExpr, toFormula, updateFormula, type Formula } from "../../design/formula";
import { gaussian } from "../../families";
import { isMixture } from "../../families/mixture";
import { fitGlm } from "../../models/glm";
import { formulaOf } from "../../models/inference-support";
import type { Model } from "../../models/model";
import { type CallExpr, type Expr } from "../../parser/expr";
import { parseExpression } from "../../parser/parse";
import type { Task } from "../../task";
import type { Arguments } from "../arguments";
import { builtin, modelBuiltin, type Builtins } from "../builtin";
import { callFunction } from "../interpreter";
import { modelRequest, solverOptions } from "../model-call";
import { Environment } from "../session";
import { listValue, type Value } from "../value";
import { familyOf } from "./families";
import { fitMixtureCall } from "./mixture";

function glm(args: Arguments): Task<Model> {
  const family = args.expr("family") ? familyOf(args.value("family"), args) : gaussian();
  if (isMixture(family)) return fitMixtureCall(args, family);
  if (args.has("seed")) args.refuse("seed", "left out unless the family is a mixture");
  const start = args.has("start") ? [...args.numbers("start")] : undefined;
  const options = { ...solverOptions(args), start, firth: args.optional("firth", "flag") };
  return fitGlm(modelRequest(args), family, options, args.context);
}

/** R's `update`: the model's call, changed and run again. */
function update(args: Arguments): Value {
  const { context, environment } = args;
  const changed = (old: Formula): Expr =>
    formulaExpr(
      args.has("formula.") ? updateFormula(old, toFormula(args.formula("formula.")), undefined, context) : old,
    );
  if (args.value("object")?.kind === "code") return { kind: "code", expr: changed(toFormula(args.formula("object"))) };

  const model = args.model("object");
  const { name, args: written, argNames = [] } = parseExpression(model.fit.call, context.limits) as CallExpr;
  const given = new Map(written.map((expr, index) => [argNames[index] ?? "formula", expr]));
  given.set("formula", changed(formulaOf(model)));
  // A call made in TypeScript does not show the family's link, so the family itself is passed on.
  const family = model.fit.kind === "glm" ? given.get("family") : undefined;
  const known = new Map<Expr, Value>(family && [[family, { kind: "family", family: model.fit.family }]]);
  for (const { name: parameter, expr } of args.rest) {
    if (expr.kind === "null") given.delete(parameter ?? "");
    else given.set(parameter ?? args.refuse("formula.", "followed only by named arguments"), expr);
  }
  const { dataset, spec } = model.origin ?? {};
  const keepsRows = dataset && !args.rest.some(({ name: parameter }) => parameter && "data".startsWith(parameter));
  const fitting = keepsRows ? { dataset, declarations: [...(spec?.declarations ?? [])] } : args.session.fitting;
  const inner = new Environment({ ...args.session, fitting }, environment);
  return callFunction(
    { kind: "call", name, args: [...given.values()], argNames: [...given.keys()], at: args.call.at },
    inner,
    known,
  );
}

/** Fitting linear and generalised linear models. */
export const fitting: Builtins = {
  lm: modelBuiltin("formula, data, subset, weights, na.action, model, x, y, contrasts, offset", (args) =>
    fitGlm(modelRequest(args), gaussian(), {}, args.context),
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
  update: builtin("object, formula., ...", update),
};
