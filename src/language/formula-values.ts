import type { Context } from "../context";
import { lengthOf, type Column } from "../data/column";
import { DataFrame } from "../data/frame";
import { formulaExpr, rightSidesOf, type Formula } from "../design/formula";
import type { FrameSpec } from "../design/frame-spec";
import { expandTerms } from "../design/terms";
import { TildefitError } from "../errors";
import type { Model } from "../models/model";
import { deparse } from "../parser/deparse";
import { call, isCall, type Expr } from "../parser/expr";
import { asColumn, asVector, recycle, selectRows } from "./convert";
import { evaluate } from "./interpreter";
import { printValue } from "./printing";
import type { Environment } from "./session";
import { integerValue, printed, textValue, type Code, type Value } from "./value";

export const code = (expr: Expr): Code => ({ kind: "code", expr });

/** A formula, or the list of a model that has several. */
export function formulaValue(formula: Formula): Value {
  const expr = formulaExpr(formula);
  return isCall(expr, "list") ? { kind: "list", items: expr.args.map(code) } : code(expr);
}

/** The response and each variable of a formula, as columns. */
export function variablesFrame(
  formula: Formula,
  data: DataFrame,
  outer: Environment,
  declarations: FrameSpec["declarations"] = [],
): DataFrame {
  const { response } = formula;
  const right = rightSidesOf(formula).reduce((first, second) => call("+", first, call("(", second)));
  const environment = outer.within(data);
  for (const { name, expr } of declarations) environment.variables.set(name, evaluate(expr, environment));
  const { context } = outer.session;
  const { variables, offsets, bars } = expandTerms(right, { response, columns: data.names }, context);
  const inBars = bars.flatMap(({ args }) =>
    args.flatMap((side) => [...expandTerms(side, {}, context).variables.values()]),
  );
  const exprs = new Map(
    [response ?? [], [...variables.values()], inBars, offsets]
      .flat()
      .map((expr) => [expr.kind === "name" ? expr.name : deparse(expr), expr]),
  );
  const columns = [...exprs.values()].map((expr): Column => {
    const inner = expr.kind === "call" && expr.name === "offset" ? expr.args[0] : expr;
    return asColumn(evaluate(inner, environment), "A formula") ?? asVector(null, "A formula");
  });
  const rowCount = columns.length > 0 ? lengthOf(columns[0]) : data.rowCount;
  const names = [...exprs.keys()];
  return new DataFrame(
    names,
    columns.map((column, j) => recycle(column, rowCount, names[j])),
    rowCount,
    data.origin,
  );
}

/** The variables of a model in the rows that it fitted. */
export function modelFrame(model: Model, environment: Environment): DataFrame {
  if (model.origin?.spec.sides.length === 0)
    throw new TildefitError("unsupported", `There is no model frame in ${model.fit.conventions.noun}.`);
  const { kept } = model.training("model.frame()");
  const { dataset, spec } = model.origin as NonNullable<Model["origin"]>;
  const right = spec.sides.reduce((first, second) => call("+", first, call("(", second)));
  const frame = variablesFrame(
    { response: spec.response, right },
    dataset as DataFrame,
    environment,
    spec.declarations,
  );
  return kept ? selectRows(frame, kept) : frame;
}

/** A formula with the attributes of R's `terms`. */
export function termsValue(formula: Formula, columns: readonly string[] | undefined, context: Context): Value {
  const { terms, intercept } = expandTerms(formula.right, { response: formula.response, columns }, context);
  const attributes = new Map<string, Value>([
    ["term.labels", textValue(terms.map(({ label }) => label))],
    ["order", integerValue(terms.map(({ variables }) => variables.length))],
    ["intercept", integerValue(Number(intercept))],
    ["response", integerValue(formula.response ? 1 : 0)],
  ]);
  const value = code(formulaExpr(formula));
  return printed(value, () => printValue(value), { attributes });
}
