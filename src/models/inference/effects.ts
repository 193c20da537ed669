import type { Context, ContextOptions } from "../../context";
import type { Cell } from "../../data/column";
import { toFrame, type Data } from "../../data/convert";
import type { DataFrame } from "../../data/frame";
import { TildefitError } from "../../errors";
import { gridOf, gridTypes, variedColumns, type GridSpec } from "../../inference/effects/grid";
import { summarised, withPopulation } from "../../inference/effects/population";
import { heldColumnsOf, isComplete } from "../../inference/effects/prediction-types";
import type { EffectRequest } from "../../inference/effects/request";
import { checkChoice } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import type { Model } from "../model";
import {
  effectOptionNames,
  effectRows,
  effectSettingsOf,
  effectsTask,
  valuesByName,
  type ColumnValues,
  type ComparisonsOptions,
  type EffectRows,
  type PredictionsOptions,
  type SlopesOptions,
} from "./effect-options";
import { checkedContext } from "./support";

function* typedEffects(
  owner: string,
  estimand: EffectRequest["estimand"],
  model: Model,
  options: ComparisonsOptions & SlopesOptions,
): Task<EffectRows> {
  const context = checkedContext(owner, [model], options, effectOptionNames(estimand));
  const settings = effectSettingsOf(options);
  const by = settings.by ?? owner !== estimand;
  return effectRows(yield* effectsTask(owner, estimand, model, { ...settings, by }, context));
}

/** The prediction in each row, with its interval. */
export function predictions(model: Model, options: PredictionsOptions = {}): EffectRows {
  return runSync(typedEffects("predictions", "predictions", model, options));
}

/** `predictions`, for a model of a stream or a database too. */
export function predictionsAsync(model: Model, options: PredictionsOptions = {}): Promise<EffectRows> {
  return runAsync(typedEffects("predictions", "predictions", model, options));
}

/** The mean prediction: of all rows, within groups, or with some columns set to the same value in every row. */
export function avgPredictions(model: Model, options: PredictionsOptions = {}): EffectRows {
  return runSync(typedEffects("avgPredictions", "predictions", model, options));
}

/** `avgPredictions`, for a model of a stream or a database too. */
export function avgPredictionsAsync(model: Model, options: PredictionsOptions = {}): Promise<EffectRows> {
  return runAsync(typedEffects("avgPredictions", "predictions", model, options));
}

/** In each row, how the prediction changes between two values of each raw column. */
export function comparisons(model: Model, options: ComparisonsOptions = {}): EffectRows {
  return runSync(typedEffects("comparisons", "comparisons", model, options));
}

/** `comparisons`, for a model of a stream or a database too. */
export function comparisonsAsync(model: Model, options: ComparisonsOptions = {}): Promise<EffectRows> {
  return runAsync(typedEffects("comparisons", "comparisons", model, options));
}

/** The difference or ratio of the mean predictions at two values of each raw column. */
export function avgComparisons(model: Model, options: ComparisonsOptions = {}): EffectRows {
  return runSync(typedEffects("avgComparisons", "comparisons", model, options));
}

/** `avgComparisons`, for a model of a stream or a database too. */
export function avgComparisonsAsync(model: Model, options: ComparisonsOptions = {}): Promise<EffectRows> {
  return runAsync(typedEffects("avgComparisons", "comparisons", model, options));
}

/** In each row, the derivative of the prediction in each raw column, or its difference between levels. */
export function slopes(model: Model, options: SlopesOptions = {}): EffectRows {
  return runSync(typedEffects("slopes", "slopes", model, options));
}

/** `slopes`, for a model of a stream or a database too. */
export function slopesAsync(model: Model, options: SlopesOptions = {}): Promise<EffectRows> {
  return runAsync(typedEffects("slopes", "slopes", model, options));
}

/** Average marginal effects: the mean of `slopes`. */
export function avgSlopes(model: Model, options: SlopesOptions = {}): EffectRows {
  return runSync(typedEffects("avgSlopes", "slopes", model, options));
}

/** `avgSlopes`, for a model of a stream or a database too. */
export function avgSlopesAsync(model: Model, options: SlopesOptions = {}): Promise<EffectRows> {
  return runAsync(typedEffects("avgSlopes", "slopes", model, options));
}

/** The options of `datagrid`. */
export interface GridOptions extends ContextOptions {
  /** The rows that give the typical values. The default is those that were fitted. */
  readonly newdata?: Data;
  readonly type?: (typeof gridTypes)[number];
}

/** A grid for a model, or without one for all the columns of `data`. */
export function* gridTask(
  model: Model | undefined,
  spec: GridSpec,
  data: DataFrame | undefined,
  context: Context,
): Task<DataFrame> {
  if (!model && !data) throw new TildefitError("bad-argument", "datagrid() needs a model or newdata.");
  const columns = model ? heldColumnsOf(model) : { all: data!.names, categorical: new Set<string>() };
  if (data)
    return yield* gridOf(
      spec,
      { ...columns, all: columns.all.filter((x) => data.names.includes(x)) },
      summarised(data, context),
      context,
    );
  if (!model!.origin && isComplete(model!, spec)) return yield* gridOf(spec, columns, undefined, context);
  return yield* withPopulation(model!, [], "datagrid()", context, (own) => gridOf(spec, columns, own, context));
}

function* typedGrid(
  model: Model,
  values: Readonly<Record<string, ColumnValues>>,
  options: GridOptions,
): Task<Record<string, Cell>[]> {
  const context = checkedContext("datagrid", [model], options, ["newdata", "type"]);
  const spec = {
    values: valuesByName(values, "values"),
    type: options.type && checkChoice("type", options.type, gridTypes),
  };
  const grid = yield* gridTask(model, spec, options.newdata && toFrame(options.newdata), context);
  const rows = grid.toRows();
  variedColumns.set(rows, variedColumns.get(grid)!);
  return rows;
}

/** Rows with every combination of some values, and the model's other columns at their means or commonest levels. */
export function datagrid(
  model: Model,
  values: Readonly<Record<string, ColumnValues>> = {},
  options: GridOptions = {},
): Record<string, Cell>[] {
  return runSync(typedGrid(model, values, options));
}

/** `datagrid`, for a model of a stream or a database too. */
export function datagridAsync(
  model: Model,
  values: Readonly<Record<string, ColumnValues>> = {},
  options: GridOptions = {},
): Promise<Record<string, Cell>[]> {
  return runAsync(typedGrid(model, values, options));
}
