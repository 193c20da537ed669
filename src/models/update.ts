import type { Context, ContextOptions } from "../context";
import type { Data } from "../data/convert";
import { readContrasts } from "../design/contrasts-option";
import { formulaText, readFormula, updateFormula, type Formula, type FormulaLike } from "../design/formula";
import { TildefitError } from "../errors";
import { substitute } from "../expr/substitute";
import type { FamilyLike } from "../families/named";
import { originOf } from "../inference/fitted-model";
import { deparse } from "../parser/deparse";
import { call, type CallExpr, type Expr } from "../parser/expr";
import { parseExpression } from "../parser/parse";
import { isOptions } from "../suggest";
import { runSync, type Task } from "../task";
import { checkedContext, formulaOf } from "./inference/support";
import { fitModel, type FamilyWithKind } from "./kind";
import { Model } from "./model";
import { dotted, optionsIn } from "./options";
import type { ModelRequest } from "./request";
import {
  optionNamesOf,
  readDataset,
  readNaAction,
  runOnSource,
  scopeWith,
  typedArguments,
  type DataSource,
  type ModelOptions,
} from "./typed-call";

export type RowOptions<Source> = Omit<ModelOptions<Source>, keyof ContextOptions>;

/**
 * The options that `update` changes: any that the model's own function takes, which are checked against its kind. `null`
 * removes one.
 */
export type UpdateOptions<Source = Data> = ContextOptions & {
  readonly [Name in keyof RowOptions<Source>]?: RowOptions<Source>[Name] | (Name extends "data" ? never : null);
} & { readonly family?: FamilyLike | null; readonly [option: string]: unknown };

/** The formula of a model after a change, in which `.` stands for a side of its own. */
export function changedFormula(model: Model, change: Formula, context: Context): Formula {
  const old = formulaOf(model);
  if (model.modelKind.updateFormula) return model.modelKind.updateFormula(old, change, context);
  if (!model.modelKind.isArithmetic) return updateFormula(old, change, undefined, context);
  const fill = (expr: Expr, dot: Expr): Expr =>
    expr.kind === "name" && expr.name === "." ? dot : substitute(expr, new Map([[".", call("(", dot)]]));
  const response =
    change.response && old.response ? fill(change.response, old.response) : (change.response ?? old.response);
  return {
    response: response?.kind === "name" && response.name === "." ? undefined : response,
    right: fill(change.right, old.right),
    parameters: change.parameters ?? old.parameters,
  };
}

/** A call's text with another formula, without the arguments in `dropped`, and with those in `written`. */
export function changedCall(
  text: string,
  formula: Formula,
  dropped: readonly string[],
  written: ReadonlyMap<string, string>,
  { limits }: Context,
): string {
  const { name: callee, args, argNames = [] } = parseExpression(text, limits) as CallExpr;
  const given = new Map(args.map((expr, index) => [argNames[index] ?? "formula", deparse(expr)]));
  for (const key of dropped) if (!written.has(key)) given.delete(key);
  const all = new Map([...given, ["formula", formulaText(formula)], ...written]);
  return `${callee}(${Array.from(all, ([key, value]) => `${key} = ${value}`).join(", ")})`;
}

function changedRequest(
  model: Model,
  change: FormulaLike | undefined,
  options: UpdateOptions<DataSource>,
  context: Context,
): ModelRequest {
  originOf(model, "update");
  const old = model.request as ModelRequest;
  const { kind } = old;
  const named = Object.keys(options).filter((key) => options[key] !== undefined);
  const values: Partial<ModelOptions<DataSource>> = Object.fromEntries(
    named.map((key) => [key, options[key] ?? undefined]),
  );
  const { settings, written, given, ...perRow } = typedArguments(kind, values, context);
  const formula =
    change === undefined ? old.formula : changedFormula(model, readFormula(change, context.limits), context);

  // Starting values go by position, and so are for the old terms. Those of arithmetic name its parameters.
  const replaced = change === undefined || kind.isArithmetic ? named : [...named, "start"];
  const kept = Object.entries(old.settings).filter(([key]) => !replaced.includes(key));
  const rNames = new Map(optionsIn(kind.options).map(({ name, rName }) => [name, rName]));
  const dropped = replaced.map((key) => rNames.get(key) ?? dotted(key));
  const rows = { ...perRow, contrasts: readContrasts(values.contrasts), naAction: readNaAction(values.naAction) };
  return {
    ...old,
    ...Object.fromEntries(Object.entries(rows).filter(([key]) => named.includes(key))),
    settings: { ...Object.fromEntries(kept), ...settings },
    call: changedCall(old.call, formula, dropped, written, context),
    formula,
    scope: scopeWith(given, old.scope),
  };
}

/** A change of formula, of options, or of both. */
export type UpdateArguments<Source> =
  [formula: FormulaLike, options?: UpdateOptions<Source>] | [options: UpdateOptions<Source>];

function* updated<M extends Model>(model: M, args: UpdateArguments<DataSource>): Task<M> {
  const hasFormula = args.length > 1 || Array.isArray(args[0]) || !isOptions(args[0]) || "right" in args[0];
  const [change, options = {}] = (hasFormula ? args : [undefined, args[0]]) as [
    FormulaLike?,
    UpdateOptions<DataSource>?,
  ];
  const own = checkedContext("update", [model], options, model instanceof Model ? optionNamesOf(model.modelKind) : []);
  const context = { ...own, functions: new Map([...(model.fit.frame.functions ?? []), ...own.functions]) };
  const request = changedRequest(model, change, options, context);
  const kindOf = ({ settings }: ModelRequest): unknown => (settings as { family?: FamilyWithKind }).family?.kind;
  if (kindOf(request) !== kindOf(model.request as ModelRequest))
    throw new TildefitError(
      "bad-family",
      "update() keeps the kind of model, and this family makes another. Call glm().",
    );
  const dataset = options.data === undefined ? request.dataset : yield* readDataset(options.data, context);
  return (yield* fitModel({ ...request, dataset }, context)) as M;
}

/**
 * Fits a model again, with another formula or other options: `update(model, ". ~ . + z")`, `update(model, { data })`.
 * A `.` stands for that side of the model's formula.
 */
export function update<M extends Model>(model: M, ...changes: UpdateArguments<Data>): M {
  return runSync(updated(model, changes));
}

/** `update`, for streams and databases too. */
export function updateAsync<M extends Model>(model: M, ...changes: UpdateArguments<DataSource>): Promise<M> {
  return runOnSource(updated(model, changes));
}
