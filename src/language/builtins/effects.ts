import type { Column } from "../../data/column";
import { DataFrame } from "../../data/frame";
import { TildefitError } from "../../errors";
import { asNumbers, asTexts, texts, trueRows } from "../../expr/functions/coerce";
import type { EffectRequest } from "../../inference/effects/effects";
import { gridTypes, type GridSpec, type GridValues } from "../../inference/effects/grid";
import { ownEstimates, pairingNames, type Hypothesis, type NamedEstimates } from "../../inference/effects/hypothesis";
import type { EffectTable } from "../../inference/effects/table";
import type { VariedColumns } from "../../inference/effects/variables";
import { effectsTask, namedGrid, type EffectSettings, type TestSettings } from "../../models/inference/effect-options";
import { gridTask } from "../../models/inference/effects";
import { coefficientEstimates, deltaTable, hypothesesTable } from "../../models/inference/functions";
import type { Model } from "../../models/model";
import { conditionalFigure, conditionalTask } from "../../models/plots/conditional";
import { deparse } from "../../parser/deparse";
import { isCall } from "../../parser/expr";
import { printEffects } from "../../report/effects";
import { formatNumber } from "../../report/numbers";
import { runSync, type Task } from "../../task";
import type { Arguments } from "../arguments";
import { builtin, waitingBuiltin, type Builtin, type Builtins } from "../builtin";
import { applyVectorFunction, asVector } from "../convert";
import { invoke } from "../interpreter";
import { itemsOf, numberValue, printed, type Value } from "../value";
import { covarianceArgument } from "./inferring";
import { drawing, recordPlot, titled } from "./plotting-canvas";

type Estimand = EffectRequest["estimand"];

/** The tables that scripts hold, so that `hypotheses` can test one further. */
const tablesOf = new WeakMap<DataFrame, { table: EffectTable; dfResidual: number }>();

function tableValue(table: EffectTable, dfResidual: number): Value {
  tablesOf.set(table.frame, { table, dfResidual });
  return printed(table.frame, (digits) => printEffects(table, digits));
}

/** Values, or a function such as `range` that makes them from a column. */
function gridValues(args: Arguments, value: Value, who: string): GridValues {
  if (value?.kind !== "function") return asVector(value, who);
  return (column) => asVector(invoke(value, [column], args.environment), who);
}

const GRID_PARAMETERS = "..., model, newdata, grid_type";

function gridSpecOf(args: Arguments): GridSpec {
  const values = args.rest.map(({ name, expr }) => {
    if (!name)
      throw new TildefitError("bad-argument", "datagrid() takes values under the names of their columns.", {
        at: expr.at,
      });
    const isFunction = expr.kind === "name" && !args.environment.find(expr.name);
    return [
      name,
      gridValues(args, isFunction ? { kind: "function", name: expr.name } : args.evaluate(expr), name),
    ] as const;
  });
  return { values: new Map(values), type: args.choice("grid_type", gridTypes) };
}

/** As in marginaleffects, a `datagrid` that is written in the call belongs to the call's model. */
function newdataOf(args: Arguments): EffectSettings["newdata"] {
  const written = args.expr("newdata");
  const grid = written && isCall(written, "datagrid") ? args.nested(written, GRID_PARAMETERS) : undefined;
  if (grid && !grid.has("model") && !grid.has("newdata")) return gridSpecOf(grid);
  if (!args.has("newdata")) return undefined;
  return args.value("newdata")?.kind === "text" ? namedGrid(args.text("newdata")) : args.frame("newdata");
}

/** Names of columns, or a list in which a column may have its values. */
function variedOf(args: Arguments, parameter: string): VariedColumns | undefined {
  if (!args.has(parameter)) return undefined;
  const list = args.value(parameter);
  if (list?.kind !== "list") return new Map(args.texts(parameter).map((column) => [column, undefined]));
  return new Map(
    itemsOf(list).map((item, i) => {
      const column = list.names?.[i];
      return column
        ? [column, gridValues(args, item, column)]
        : [String(asTexts(asVector(item, parameter))[0]), undefined];
    }),
  );
}

const isOfKind = (args: Arguments, parameter: string, kind: string): boolean =>
  args.has(parameter) && args.value(parameter)?.kind === kind;

export function vcovOf(args: Arguments, parameter: string, model: Model): TestSettings["vcov"] {
  if (isOfKind(args, parameter, "logical")) return args.flag(parameter);
  if (isOfKind(args, parameter, "code")) return deparse(args.formula(parameter));
  return isOfKind(args, parameter, "text") ? args.text(parameter) : covarianceArgument(args, parameter)?.(model);
}

function hypothesisOf(args: Arguments): Hypothesis | undefined {
  if (!args.has("hypothesis")) return undefined;
  if (isOfKind(args, "hypothesis", "code")) return [deparse(args.formula("hypothesis"))];
  if (isOfKind(args, "hypothesis", "text"))
    return args.texts("hypothesis").map((text) => (pairingNames.includes(text) ? `~${text}` : text));
  const weights = args.matrix("hypothesis");
  return weights.rowCount * weights.columns.length === 1 ? args.number("hypothesis") : weights;
}

function testSettings(args: Arguments, dfResidual: number): TestSettings {
  const transform =
    args.expr("transform") && args.expr("transform")?.kind !== "null" ? args.function("transform") : undefined;
  const isResidual = isOfKind(args, "df", "text") && args.choice("df", ["residual"]);
  return {
    level: args.optional("conf_level", "number"),
    df: isResidual ? dfResidual : args.optional("df", "number"),
    hypothesis: hypothesisOf(args),
    transform:
      transform &&
      ((values) => {
        const result = asNumbers(asVector(invoke(transform, [numberValue(values)], args.environment), "transform"));
        return result.length === values.length ? result : args.refuse("transform", "a function of each number");
      }),
  };
}

function settingsIn(args: Arguments, isAverage: boolean): EffectSettings {
  const model = args.model("model");
  const flagOr = <T>(parameter: string, read: () => T): boolean | T | undefined =>
    isOfKind(args, parameter, "logical") ? args.flag(parameter) : args.has(parameter) ? read() : undefined;
  return {
    ...testSettings(args, model.fit.dfResidual),
    vcov: vcovOf(args, "vcov", model),
    newdata: newdataOf(args),
    variables: variedOf(args, "variables"),
    by: flagOr("by", () => args.texts("by")) ?? isAverage,
    wts: flagOr("wts", () => (isOfKind(args, "wts", "text") ? args.text("wts") : args.numbers("wts"))),
    type: args.optional("type", "text"),
    comparison: args.optional("comparison", "text"),
    slope: args.optional("slope", "text"),
  };
}

const PARAMETERS: Record<Estimand, string> = {
  predictions: "vcov, conf_level, type, by, wts, transform, df",
  comparisons: "comparison, type, vcov, by, conf_level, transform, wts, df",
  slopes: "type, by, vcov, conf_level, slope, wts, df",
};

function effectsBuiltin(estimand: Estimand, isAverage: boolean): Builtin {
  return waitingBuiltin(`model, newdata, variables, ${PARAMETERS[estimand]}, hypothesis`, function* (args) {
    const model = args.model("model");
    const table = yield* effectsTask(args.call.name, estimand, model, settingsIn(args, isAverage), args.context);
    return tableValue(table, model.fit.dfResidual);
  });
}

function plotBuiltin(estimand: Estimand): Builtin {
  const first = estimand === "predictions" ? "condition" : "variables, condition";
  const parameters = `model, ${first}, ${PARAMETERS[estimand]}, newdata, draw`;
  const draw = (args: Arguments): Value => {
    const [model, condition, settings] = [args.model("model"), variedOf(args, "condition"), settingsIn(args, false)];
    const conditional = runSync(conditionalTask(args.call.name, estimand, model, condition, settings, args.context));
    const draws = args.optional("draw", "flag") ?? true;
    if (draws) recordPlot(args, titled(args, conditionalFigure(model, conditional)));
    args.session.visible = !draws;
    return draws ? null : conditional.table.frame;
  };
  return { ...drawing(parameters, draw), visibility: "inherited" };
}

/** The estimates that `joint` picks: all, or by their positions, their names or one pattern. */
function chosenBy(args: Arguments, names: readonly string[]): number[] {
  if (isOfKind(args, "joint", "logical")) return [...names.keys()];
  if (!isOfKind(args, "joint", "text")) return Array.from(args.numbers("joint"), (position) => position - 1);
  const wanted = args.texts("joint");
  if (wanted.length > 1) return wanted.map((label) => names.indexOf(label));
  return [...trueRows(asNumbers(applyVectorFunction("grepl", [texts(wanted), texts(names)], args.context)))];
}

function* hypotheses(args: Arguments): Task<Value> {
  const given = args.value("model");
  const earlier = given?.kind === "frame" ? tablesOf.get(given) : undefined;
  if (earlier && args.has("vcov")) args.refuse("vcov", "given to the function that made the estimates");
  const model = earlier ? undefined : args.model("model");
  const estimates = model
    ? yield* coefficientEstimates(model, vcovOf(args, "vcov", model), args.context)
    : earlier?.table.estimates;
  if (!estimates)
    throw new TildefitError("limit", "There are too many estimates for a hypothesis. Average them first.");
  const { dfResidual } = earlier ?? model!.fit;
  const settings = testSettings(args, dfResidual);
  const isJoint = args.has("joint") && !(isOfKind(args, "joint", "logical") && !args.flag("joint"));
  const df = args.choice("joint_test", ["f", "chisq"]) === "chisq" ? undefined : (settings.df ?? dfResidual);
  const joint = isJoint ? { choose: (names: readonly string[]) => chosenBy(args, names), df } : undefined;
  return tableValue(hypothesesTable(estimates, settings, joint, args.context), dfResidual);
}

/** The estimates of a model, or named numbers with their covariance. */
function* deltaEstimates(args: Arguments): Task<NamedEstimates> {
  if (args.value("object")?.kind === "model") {
    const model = args.model("object");
    return yield* coefficientEstimates(model, vcovOf(args, "vcov.", model), args.context);
  }
  const [{ names }, values, { columns, rowCount }] = [
    args.vector("object"),
    args.numbers("object"),
    args.matrix("vcov."),
  ];
  if (!names) return args.refuse("object", "a model, or numbers with names");
  if (rowCount !== names.length || columns.length !== rowCount)
    args.refuse("vcov.", `a matrix of ${names.length} rows and columns`);
  return ownEstimates({ names, values: [...values] }, Float64Array.from(columns.flatMap((column) => [...column])));
}

function* deltaMethod(args: Arguments): Task<Value> {
  const list = args.has("constants") ? args.value("constants") : undefined;
  const given =
    list?.kind === "list"
      ? itemsOf(list).map((item) => asNumbers(asVector(item, "constants"))[0])
      : (args.optional("constants", "numbers") ?? []);
  const labels = list && "names" in list ? (list.names ?? []) : [];
  const options = {
    constants: Object.fromEntries(labels.map((label, i) => [label, given[i]])),
    parameterNames: args.optional("parameterNames", "texts"),
    level: args.optional("level", "number"),
    rhs: args.optional("rhs", "number"),
  };
  const expression = args.text("g.");
  const { frame, level } = deltaTable(yield* deltaEstimates(args), expression, options, args.context);
  const own = (label: string): Column => frame.columnAt(frame.names.indexOf(label));
  const percent = (side: number): string => `${formatNumber(50 * (1 + side * level))} %`;
  const columns: [string, Column][] = [
    ["Estimate", own("estimate")],
    ["SE", own("std.error")],
    [percent(-1), own("conf.low")],
    [percent(1), own("conf.high")],
  ];
  if (options.rhs !== undefined)
    columns.push(["Hypothesis", numberValue(options.rhs)], ["z value", own("statistic")], ["Pr(>|z|)", own("p.value")]);
  const rowNames = [args.optional("func", "text") ?? expression];
  return new DataFrame(
    columns.map(([label]) => label),
    columns.map(([, column]) => column),
    1,
    { rowNames },
  );
}

/** Marginal effects, and functions of coefficients. */
export const effects: Builtins = {
  predictions: effectsBuiltin("predictions", false),
  avg_predictions: effectsBuiltin("predictions", true),
  plot_predictions: plotBuiltin("predictions"),
  comparisons: effectsBuiltin("comparisons", false),
  avg_comparisons: effectsBuiltin("comparisons", true),
  plot_comparisons: plotBuiltin("comparisons"),
  slopes: effectsBuiltin("slopes", false),
  avg_slopes: effectsBuiltin("slopes", true),
  plot_slopes: plotBuiltin("slopes"),
  datagrid: builtin(GRID_PARAMETERS, (args) =>
    runSync(
      gridTask(args.optional("model", "model"), gridSpecOf(args), args.optional("newdata", "frame"), args.context),
    ),
  ),
  hypotheses: waitingBuiltin("model, hypothesis, vcov, conf_level, df, joint, joint_test, transform", hypotheses),
  deltaMethod: waitingBuiltin("object, g., vcov., func, constants, level, rhs, parameterNames", deltaMethod),
};
