import { name as nameExpr, type Expr } from "../../parser/expr";
import { createContext } from "../../context";
import { lengthOf } from "../../data/column";
import { toFrame, type Data } from "../../data/convert";
import { factor } from "../../data/factor";
import { DataFrame, findColumn, takeRows, unknownColumn } from "../../data/frame";
import { TildefitError } from "../../errors";
import { asNumbers, asTexts, isDate, numbers, type PlainColumn } from "../../expr/functions/coerce";
import { countCodes } from "../../expr/learning";
import { namesIn } from "../../expr/substitute";
import { checkLevel } from "../../inference/confidence";
import { parseExpression } from "../../parser/parse";
import { formatCells } from "../../report/cells";
import { seriesColors } from "../../report/plots/colors";
import type { Figure, Layer } from "../../report/plots/figure";
import { finiteValues } from "../../report/plots/sample";
import { evenlySpaced, finiteRange, scatter } from "../../report/plots/thinning";
import { didYouMean } from "../../suggest";
import type { Model } from "../model";
import { checkModel, DATA_COLOR, intervalName, responseLabel, responseOf, type LevelOption } from "./shared";

/** The options of `effectPlot`. */
export interface EffectOptions extends LevelOption {
  /** The rows that give the predictors' ranges and typical values. The default is the data that was fitted. */
  readonly data?: Data;
}

const CURVE_POINTS = 100;

/** A number that a formula makes a factor of is shown by its values if it has no more than this many. */
const MOST_LEVELS = 30;

const namesOf = (exprs: readonly Expr[]): Set<string> => new Set(exprs.flatMap((expr) => [...namesIn(expr)]));

/** The raw columns that a model's predictions depend on, and those of them that become factors. */
export function predictorsOf({ fit: { frame, predictors, family } }: Model): { all: string[]; leveled: Set<string> } {
  const columns = predictors.flatMap(({ design }) => design.columns);
  const slots = [
    ...columns.flatMap((column) => column.numbers),
    ...predictors.flatMap(({ design }) => design.offset ?? []),
    ...frame.inputs.filter(({ name }) => namesIn(family.mean).has(name)).map(({ slot }) => slot),
  ];
  const leveled = namesOf(columns.flatMap((column) => column.factors).map((slot) => frame.factors[slot].expr));
  const numeric = namesOf(slots.map((slot) => frame.numbers[slot].expr));
  return {
    all: frame.columns.map(({ name }) => name).filter((name) => leveled.has(name) || numeric.has(name)),
    leveled,
  };
}

/** One raw column, in the rows that were fitted or in `data`. */
export function rawColumn(model: Model, name: string, data?: DataFrame): PlainColumn {
  const context = createContext({ onWarning: () => undefined });
  const kept = data ? undefined : model.training("An effect plot without its data option").kept;
  const frame = data ?? (model.origin?.dataset as DataFrame);
  // What came from outside the data is a script's variable, or an expression such as d$x.
  const scope = data ? undefined : model.origin?.spec.scope;
  const column =
    findColumn(frame, name, context) ?? scope?.lookup(nameExpr(name)) ?? scope?.lookup(parseExpression(name));
  if (!column) throw unknownColumn(name, frame.names);
  if (column.kind === "matrix")
    throw new TildefitError("unsupported", `An effect plot cannot vary the matrix ${name}.`);
  return kept ? takeRows(column, kept) : column;
}

const valuesLike = (column: PlainColumn, values: ArrayLike<number>): PlainColumn =>
  column.kind === "number"
    ? { ...numbers(values), type: column.type === "date" ? "date" : undefined }
    : numbers(values);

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
function gridOf(column: PlainColumn, leveled: boolean): { grid: PlainColumn; discrete: boolean } {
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
export interface Sweep {
  readonly rows: DataFrame;
  readonly grid: PlainColumn;
  readonly discrete: boolean;
  /** The predictor and where the others are held, as in `"load, at bomber = A4"`. */
  readonly label: string;
}

export function sweep(model: Model, predictor: string, data?: DataFrame): Sweep {
  const { all, leveled } = predictorsOf(model);
  if (!all.includes(predictor)) {
    const hint = didYouMean(String(predictor), all) || ` It has ${all.join(", ") || "none"}.`;
    throw new TildefitError("unknown-column", `The model has no predictor "${predictor}".${hint}`);
  }
  const { grid, discrete } = gridOf(rawColumn(model, predictor, data), leveled.has(predictor));
  const others = all.filter((name) => name !== predictor);
  const typical = others.map((name) => typicalValue(rawColumn(model, name, data)));
  const firsts = new Int32Array(lengthOf(grid));
  const rows = new DataFrame(
    [predictor, ...others],
    [grid, ...typical.map((value) => takeRows(value, firsts))],
    firsts.length,
  );
  const held = others.map((name, i) => `${name} = ${formatCells(typical[i], { digits: 4 })[0]}`);
  return { rows, grid, discrete, label: held.length > 0 ? `${predictor}, at ${held.join(", ")}` : predictor };
}

/** The mean response along one predictor, with its confidence band, while the others are held at typical values. */
export function effectPlot(model: Model, predictor: string, options: EffectOptions = {}): Figure {
  checkModel("effectPlot", model, options, ["level", "data"]);
  const level = checkLevel(options.level);
  const { rows, grid, discrete, label } = sweep(model, predictor, options.data && toFrame(options.data));
  const asked = { type: "response", level, onWarning: () => undefined } as const;
  const y = [...model.predict(rows, asked)];
  const x = discrete ? y.map((_, i) => i + 1) : [...asNumbers(grid)];
  const style = { color: seriesColors[0], width: 2 };
  const layers: Layer[] = [{ kind: discrete ? "points" : "line", x, y, ...style, size: 1.5, name: "Mean" }];
  const interval = model.predict(rows, { ...asked, interval: "confidence" });
  const [lower, upper] = [interval.lower, interval.upper].map((ends) => [...(ends ?? [])]);
  const extent = discrete
    ? ({ kind: "segments", x1: x, x2: x, y1: lower, y2: upper } as const)
    : ({ kind: "band", x, lower, upper } as const);
  layers.push({ ...extent, ...style, name: intervalName(level) });
  // With other predictors held fixed, the observed responses are not what the curve describes.
  if (!discrete && rows.names.length === 1 && !options.data) {
    layers.unshift({
      ...scatter(asNumbers(rawColumn(model, predictor)), responseOf(model)),
      color: DATA_COLOR,
      hollow: true,
    });
  }
  const categories = discrete ? asTexts(grid).map(String) : undefined;
  return {
    title: `Effect of ${predictor}`,
    x: { label, categories, dates: isDate(grid) },
    y: { label: responseLabel(model) },
    layers,
  };
}
