import { createContext } from "../../context";
import { lengthOf } from "../../data/column";
import { toFrame, type Data } from "../../data/convert";
import { factor } from "../../data/factor";
import { DataFrame, takeRows } from "../../data/frame";
import { asNumbers, type PlainColumn } from "../../expr/functions/coerce";
import { countCodes } from "../../expr/learning";
import { isCapable } from "../../fitted/conventions";
import { testDf } from "../../fitted/predict";
import { checkLevel } from "../../inference/confidence";
import { checkPredictor, valuesLike, type ModelColumns } from "../../inference/effects/columns";
import { heldRowsOf, summarised } from "../../inference/effects/population";
import { inverseLinkOf, predictorColumnsOf, THROUGH_LINK } from "../../inference/effects/prediction-types";
import { formatCells } from "../../report/cells";
import type { Figure } from "../../report/plots/figure";
import { finiteValues } from "../../report/plots/sample";
import { evenlySpaced, finiteRange, scatter } from "../../report/plots/thinning";
import { runSync } from "../../task";
import { effectsTask } from "../inference/effect-options";
import type { Model } from "../model";
import { conditionalFigure } from "./conditional";
import { checkModel, DATA_COLOR, responseOf, type LevelOption } from "./shared";

/** The options of `effectPlot`. */
export interface EffectOptions extends LevelOption {
  /** The rows that give the predictors' ranges and typical values. The default is the data that was fitted. */
  readonly data?: Data;
}

const CURVE_POINTS = 100;

/** A number that a formula makes a factor of is shown by its values if it has no more than this many. */
const MOST_LEVELS = 30;

/** The raw columns that a model's predictions depend on. */
export const predictorsOf = ({ fit }: Model): ModelColumns => predictorColumnsOf(fit);

/** One raw column, in the rows that were fitted or in `data`. */
export function rawColumn(model: Model, name: string, data?: DataFrame): PlainColumn {
  if (!data) model.training("An effect plot without its data option");
  return summarised(data ?? heldRowsOf(model)!.data, createContext({ onWarning: () => undefined })).like(name);
}

/** One value: the commonest level, or the median. Of two middle values it takes the lower, which is one that occurs. */
function typicalValue(column: PlainColumn): PlainColumn {
  if (column.kind === "number") {
    const sorted = finiteValues(column.values, 1, "An effect plot").sort();
    return valuesLike(column, [sorted[(sorted.length - 1) >> 1]]);
  }
  const levels = factor(column);
  const counts = countCodes(levels.codes, levels.levels.length);
  return takeRows(column, [levels.codes.indexOf(counts.indexOf(finiteRange(counts)[1]))]);
}

/** The values to predict at: every level, or a fine grid, which for something like `cut(x)` is of values that occur. */
function axisValues(column: PlainColumn, leveled: boolean): { grid: PlainColumn; discrete: boolean } {
  if (column.kind !== "number") {
    const { codes, levels } = factor(column);
    return {
      grid: takeRows(
        column,
        levels.map((_, code) => codes.indexOf(code)),
      ),
      discrete: true,
    };
  }
  if (!leveled)
    return { grid: valuesLike(column, evenlySpaced(...finiteRange(column.values), CURVE_POINTS)), discrete: false };
  const seen = finiteValues(column.values, 1, "An effect plot")
    .sort()
    .filter((value, i, all) => value !== all[i - 1]);
  const ranks = evenlySpaced(0, seen.length - 1, Math.min(seen.length, 5 * CURVE_POINTS));
  return {
    grid: valuesLike(
      column,
      ranks.map((rank) => seen[Math.round(rank)]),
    ),
    discrete: seen.length <= MOST_LEVELS,
  };
}

/** Rows along which one predictor varies while the others keep typical values. */
interface Sweep {
  readonly rows: DataFrame;
  readonly discrete: boolean;
  /** The predictor and where the others are held, as in `"load, at bomber = A4"`. */
  readonly label: string;
}

function sweep(model: Model, predictor: string, data?: DataFrame): Sweep {
  const { all, leveled } = predictorsOf(model);
  checkPredictor(predictor, all);
  const { grid, discrete } = axisValues(rawColumn(model, predictor, data), leveled.has(predictor));
  const others = all.filter((name) => name !== predictor);
  const typical = others.map((name) => typicalValue(rawColumn(model, name, data)));
  const firsts = new Int32Array(lengthOf(grid));
  const rows = new DataFrame(
    [predictor, ...others],
    [grid, ...typical.map((value) => takeRows(value, firsts))],
    firsts.length,
  );
  const held = others.map((name, i) => `${name} = ${formatCells(typical[i], { digits: 4 })[0]}`);
  return { rows, discrete, label: held.length > 0 ? `${predictor}, at ${held.join(", ")}` : predictor };
}

/** The mean response along one predictor, with its confidence band, while the others are held at typical values. */
export function effectPlot(model: Model, predictor: string, options: EffectOptions = {}): Figure {
  checkModel("effectPlot", model, options, ["level", "data"]);
  const level = checkLevel(options.level);
  const { rows, discrete, label } = sweep(model, predictor, options.data && toFrame(options.data));
  const { fit } = model;
  const type = inverseLinkOf(fit) && THROUGH_LINK;
  const settings = { newdata: rows, type, level, df: testDf(fit) || Infinity, vcov: isCapable(fit, "effects") };
  const context = createContext({ onWarning: () => undefined });
  const table = runSync(effectsTask("effectPlot", "predictions", model, settings, context));
  const figure = conditionalFigure(model, { table, columns: [predictor], discrete });
  const layers = [...figure.layers];
  // With other predictors held fixed, the observed responses are not what the curve describes.
  if (!discrete && rows.names.length === 1 && !options.data && !table.keys.includes("group")) {
    layers.unshift({
      ...scatter(asNumbers(rawColumn(model, predictor)), responseOf(model)),
      color: DATA_COLOR,
      hollow: true,
    });
  }
  return { ...figure, title: `Effect of ${predictor}`, x: { ...figure.x, label }, layers };
}
