import { formulaExpr, toFormula, updateFormula } from "../../design/formula";
import { formulaOf } from "../../models/inference/support";
import type { Model } from "../../models/model";
import { changedFormula } from "../../models/update";
import { name as nameExpr, type CallExpr, type Expr } from "../../parser/expr";
import { parseExpression } from "../../parser/parse";
import type { Task } from "../../task";
import type { Arguments } from "../arguments";
import { waitingBuiltin, type Builtins } from "../builtin";
import { formulaValue } from "../formula-values";
import { evaluateWaiting } from "../interpreter";
import { Environment } from "../session";
import { textValue, type Value } from "../value";

/** A call made in TypeScript does not show all that it was given, so those arguments are taken from the model. */
function restoreUnwritten(model: Model, given: Map<string, Expr>, known: Map<Expr, Value>, into: Environment): void {
  const pass = (parameter: string, value: Value): void => {
    if (!given.has(parameter)) given.set(parameter, nameExpr(parameter));
    known.set(given.get(parameter) as Expr, value);
  };
  const { kind, origin } = model;
  for (const [parameter, value] of Object.entries(into.session.scriptKind(kind).unwritten?.(model) ?? {}))
    pass(parameter, value);
  if (!origin) return;
  const { contrasts, naAction, scope } = origin.spec;
  if (contrasts?.size && !given.has("contrasts")) {
    const items = [...contrasts.values()].map((coding) => (typeof coding === "string" ? textValue(coding) : coding));
    pass("contrasts", { kind: "list", names: [...contrasts.keys()], items });
  }
  if (naAction && naAction !== "omit") given.set("na.action", nameExpr(`na.${naAction}`));
  for (const parameter of ["weights", "offset", "subset"] as const) {
    const expr = origin.spec[parameter];
    if (expr?.kind !== "name" || expr.name !== `(${parameter})`) continue;
    given.set(parameter, expr);
    into.variables.set(expr.name, scope?.lookup(expr) ?? null);
  }
}

/** R's `update`: the model's call, changed and run again. */
function* update(args: Arguments): Task<Value> {
  const { context, session } = args;
  const change = args.has("formula.") ? toFormula(args.formulas("formula.")) : undefined;
  if (args.value("object")?.kind === "code") {
    const old = toFormula(args.formula("object"));
    return formulaValue(change ? updateFormula(old, change, undefined, context) : old);
  }

  const model = args.model("object");
  const { dataset, spec } = model.origin ?? {};
  const keepsRows = dataset && !args.rest.some(({ name }) => name && "data".startsWith(name));
  const fitting = keepsRows ? { dataset, declarations: [...(spec?.declarations ?? [])] } : session.fitting;
  const environment = new Environment({ ...session, fitting }, args.environment);

  const { name, args: written, argNames = [] } = parseExpression(model.fit.call, context.limits) as CallExpr;
  const given = new Map(written.map((expr, index) => [argNames[index] ?? "formula", expr]));
  const known = new Map<Expr, Value>();
  restoreUnwritten(model, given, known, environment);
  given.set("formula", formulaExpr(change ? changedFormula(model, change, context) : formulaOf(model)));
  for (const { name: parameter, expr } of args.rest) {
    if (expr.kind === "null") given.delete(parameter ?? "");
    else given.set(parameter ?? args.refuse("formula.", "followed only by named arguments"), expr);
  }
  const call = {
    kind: "call",
    name,
    args: [...given.values()],
    argNames: [...given.keys()],
    at: args.call.at,
  } as const;
  return yield* evaluateWaiting(call, environment, known);
}

/** Fitting a model again with changes. */
export const updating: Builtins = { update: waitingBuiltin("object, formula., ...", update) };
