import { TildefitError } from "../../errors";
import { asTexts } from "../../expr/functions/coerce";
import { gridTypes, type GridSpec, type GridValues } from "../../inference/effects/grid";
import type { EffectRequest } from "../../inference/effects/request";
import type { VariedColumns } from "../../inference/effects/variables";
import { effectsTask, namedGrid, type EffectSettings } from "../../models/inference/effect-options";
import { gridTask } from "../../models/inference/effects";
import { conditionalFigure, conditionalTask } from "../../models/plots/conditional";
import { isCall } from "../../parser/expr";
import { runSync } from "../../task";
import type { Arguments } from "../arguments";
import { builtin, waitingBuiltin, type Builtin, type Builtins } from "../builtin";
import { asVector } from "../convert";
import { invoke } from "../interpreter";
import { itemsOf, type Value } from "../value";
import { isOfKind, tableValue, testSettings, vcovOf } from "./hypotheses";
import { effectChoiceOf } from "./methods";
import { drawing, recordPlot, titled } from "./plotting-canvas";

type Estimand = EffectRequest["estimand"];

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
    ...effectChoiceOf(args),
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
  return waitingBuiltin(
    `model, newdata, variables, ${PARAMETERS[estimand]}, hypothesis, re.form, allow.new.levels`,
    function* (args) {
      const model = args.model("model");
      const table = yield* effectsTask(args.call.name, estimand, model, settingsIn(args, isAverage), args.context);
      return tableValue(table, model.fit.dfResidual);
    },
  );
}

function plotBuiltin(estimand: Estimand): Builtin {
  const first = estimand === "predictions" ? "condition" : "variables, condition";
  const parameters = `model, ${first}, ${PARAMETERS[estimand]}, newdata, draw, re.form`;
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

/** Marginal effects. */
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
};
