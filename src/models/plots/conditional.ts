import type { Context } from "../../context";
import { takeNumbers } from "../../data/column";
import { distinct } from "../../data/factor";
import { DataFrame } from "../../data/frame";
import { TildefitError } from "../../errors";
import { asNumbers, asTexts, flatten, isDate, numbers, type PlainColumn } from "../../expr/functions/coerce";
import { gridOf } from "../../inference/effects/grid";
import { summarised, withPopulation, type RawRows } from "../../inference/effects/population";
import { heldColumnsOf } from "../../inference/effects/prediction-types";
import type { EffectRequest } from "../../inference/effects/request";
import type { EffectTable } from "../../inference/effects/table";
import { settingsOf, variedColumnsOf, type Varied, type VariedColumns } from "../../inference/effects/variables";
import { formatCells } from "../../report/cells";
import type { Figure, Layer } from "../../report/plots/figure";
import { seriesColors } from "../../report/plots/palettes";
import { evenlySpaced } from "../../report/plots/thinning";
import { runAsync, runSync, type Task } from "../../task";
import {
  effectOptionNames,
  effectSettingsOf,
  effectsTask,
  variedOf,
  type ComparisonsOptions,
  type EffectSettings,
  type PredictionsOptions,
  type SlopesOptions,
} from "../inference/effect-options";
import { checkedContext } from "../inference/support";
import type { Model } from "../model";
import { intervalName, responseLabel } from "./shared";

/** The first column of a plot's condition has this many values, if it is a number. */
const CONDITION_POINTS = 50;

/** Levels that share a position along the axis are spread over this width. */
const DODGE = 0.4;

/** A table of effects, and the one or two columns that it is drawn by. */
export interface Conditional {
  readonly table: EffectTable;
  readonly columns: readonly string[];
  /** The first column's numbers are levels. */
  readonly discrete: boolean;
}

/** The effects on a grid of the `condition`, with other columns at typical values, or else averaged within `by`. */
export function* conditionalTask(
  owner: string,
  estimand: EffectRequest["estimand"],
  model: Model,
  condition: VariedColumns | undefined,
  settings: EffectSettings,
  context: Context,
): Task<Conditional> {
  const { by, newdata } = settings;
  const columns = condition ? [...condition.keys()] : typeof by === "object" ? by : [];
  if ((condition && by) || columns.length < 1 || columns.length > 2)
    throw new TildefitError("bad-argument", `${owner}() takes one or two columns, in either condition or by.`);
  if (estimand !== "predictions" && settings.variables?.size !== 1)
    throw new TildefitError("bad-argument", `${owner}() needs the one column to vary, in variables.`);
  const known = heldColumnsOf(model);
  let discrete = known.categorical.has(columns[0]);
  function* gridOn(population: RawRows): Task<DataFrame> {
    const varied = yield* variedColumnsOf(model, condition!, known, population);
    const values = new Map(varied.map((one, i) => [one.column, conditionValues(one, i === 0)]));
    discrete = varied[0].levels !== undefined;
    return yield* gridOf(
      { values },
      { ...known, all: known.all.filter((x) => population.data?.names.includes(x) ?? true) },
      population,
      context,
    );
  }
  const grid = !condition
    ? newdata
    : yield* newdata instanceof DataFrame
        ? gridOn(summarised(newdata, context))
        : withPopulation(model, [], `${owner}()`, context, gridOn);
  const table = yield* effectsTask(owner, estimand, model, { ...settings, newdata: grid }, context);
  return { table, columns, discrete };

  /** Quantiles need the rows in memory. Without them a second number is at its mean, and a deviation to each side. */
  function conditionValues(one: Varied, isAxis: boolean): PlainColumn {
    const { spread, levels, given, rule, type } = one;
    if (!spread || levels || given || rule) return settingsOf(one);
    if (!isAxis) return settingsOf({ ...one, rule: newdata || model.origin?.prepared ? "fivenum" : "threenum" });
    return { ...numbers(evenlySpaced(spread.min, spread.max, CONDITION_POINTS)), ...(type === "date" && { type }) };
  }
}

/** Lines with bands along a number, or points with bars at levels: one set for each level, contrast or value of the rest. */
export function conditionalFigure(model: Model, { table, columns: [along, ...others], discrete }: Conditional): Figure {
  const { frame, level } = table;
  const columnOf = (name: string): PlainColumn => flatten(frame.columnAt(frame.names.lastIndexOf(name)));
  const has = (name: string): boolean => frame.names.includes(name);
  const axis = columnOf(along);
  const levels = discrete || axis.kind !== "number" ? distinct(asTexts(axis)) : undefined;
  const labels = ["group", "contrast", ...others]
    .filter(
      (name) =>
        others.includes(name) || (table.keys.includes(name) && distinct(asTexts(columnOf(name))).found.length > 1),
    )
    .map((name) => {
      const cells = formatCells(columnOf(name), { digits: 4 });
      return cells.map((cell) => (others.includes(name) ? `${name} = ${cell.trim()}` : cell.trim()));
    });
  const rows = Array.from({ length: frame.rowCount }, (_, row) => row);
  const sets = distinct(rows.map((row) => labels.map((cells) => cells[row]).join(", ")));
  const layers = sets.found.flatMap((name, set): Layer[] => {
    const own = rows.filter((row) => sets.codes[row] === set);
    const valuesOf = (column: string): number[] => [...takeNumbers(asNumbers(columnOf(column)), own)];
    const shift = (DODGE * (set - (sets.found.length - 1) / 2)) / sets.found.length;
    const x = levels ? own.map((row) => levels.codes[row] + 1 + shift) : valuesOf(along);
    const style = { color: seriesColors[set % seriesColors.length], width: 2 };
    const kind = levels ? "points" : "line";
    const estimate: Layer = {
      kind,
      x,
      y: valuesOf("estimate"),
      ...style,
      size: 1.5,
      name: name || (has("term") ? "Estimate" : "Mean"),
    };
    if (!has("conf.low")) return [estimate];
    const [lower, upper] = [valuesOf("conf.low"), valuesOf("conf.high")];
    const extent = levels
      ? ({ kind: "segments", x1: x, x2: x, y1: lower, y2: upper } as const)
      : ({ kind: "band", x, lower, upper } as const);
    return [estimate, { ...extent, ...style, ...(!name && { name: intervalName(level) }) }];
  });
  const [term, contrast] = table.keys.includes("term")
    ? ["term", "contrast"].map((name) => asTexts(columnOf(name)))
    : [];
  const effect = term && `Effect of ${term[0]}${new Set(contrast).size === 1 ? `: ${contrast[0]}` : ""}`;
  return {
    x: { label: along, categories: levels?.found.map(String), dates: isDate(axis) },
    y: { label: effect ?? responseLabel(model) },
    layers,
  };
}

/** The options of a plot of effects by one or two columns. Give `condition` or `by`. */
export type ConditionOptions<Options> = Omit<Options, "hypothesis"> & {
  /** The columns to draw by, perhaps with their values. The others are held at typical values. */
  readonly condition?: PredictionsOptions["variables"];
};

function* typedPlot(
  owner: string,
  estimand: EffectRequest["estimand"],
  model: Model,
  options: ConditionOptions<ComparisonsOptions & SlopesOptions>,
): Task<Figure> {
  const names = [...effectOptionNames(estimand).filter((option) => option !== "hypothesis"), "condition"];
  const context = checkedContext(owner, [model], options, names);
  const condition = variedOf(options.condition, "condition");
  return conditionalFigure(
    model,
    yield* conditionalTask(owner, estimand, model, condition, effectSettingsOf(options), context),
  );
}

/** Predictions by one or two columns, with bands. */
export function predictionPlot(model: Model, options: ConditionOptions<PredictionsOptions>): Figure {
  return runSync(typedPlot("predictionPlot", "predictions", model, options));
}

/** `predictionPlot`, for a model of a stream or a database too. */
export function predictionPlotAsync(model: Model, options: ConditionOptions<PredictionsOptions>): Promise<Figure> {
  return runAsync(typedPlot("predictionPlot", "predictions", model, options));
}

/** The comparisons of one raw column by one or two columns, with bands. */
export function comparisonPlot(model: Model, options: ConditionOptions<ComparisonsOptions>): Figure {
  return runSync(typedPlot("comparisonPlot", "comparisons", model, options));
}

/** `comparisonPlot`, for a model of a stream or a database too. */
export function comparisonPlotAsync(model: Model, options: ConditionOptions<ComparisonsOptions>): Promise<Figure> {
  return runAsync(typedPlot("comparisonPlot", "comparisons", model, options));
}

/** The slopes in one raw column by one or two columns, with bands. */
export function slopePlot(model: Model, options: ConditionOptions<SlopesOptions>): Figure {
  return runSync(typedPlot("slopePlot", "slopes", model, options));
}

/** `slopePlot`, for a model of a stream or a database too. */
export function slopePlotAsync(model: Model, options: ConditionOptions<SlopesOptions>): Promise<Figure> {
  return runAsync(typedPlot("slopePlot", "slopes", model, options));
}
