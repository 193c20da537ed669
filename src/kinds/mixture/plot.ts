import { takeNumbers } from "../../data/column";
import { TildefitError } from "../../errors";
import { asNumbers, isDate } from "../../expr/functions/coerce";
import { inputOf } from "../../models/inputs";
import type { Model } from "../../models/model";
import { predictorsOf, rawColumn } from "../../models/plots/effect";
import { DATA_COLOR, responseLabel, responseOf } from "../../models/plots/shared";
import { sortedRows } from "../../numeric/ordering";
import type { Figure, Layer } from "../../report/plots/figure";
import { histogram, histogramBars, roundBreaks } from "../../report/plots/histogram";
import { seriesColors } from "../../report/plots/palettes";
import { kernelDensity } from "../../report/plots/smoothing";
import { evenlySpaced, finiteRange, polyline, scatter } from "../../report/plots/thinning";
import { densitiesAt } from "./density";
import { componentNames } from "./estimates";
import { MixtureModel } from "./model";

const CURVE_POINTS = 300;

/** With covariates, the density is the mean of those of this many rows. */
const AVERAGED_ROWS = 300;

/** Counts that span more values than this are binned. */
const MOST_COUNT_BARS = 80;

const BARS = { color: "#e4e9ef", border: "#9aa5b1", name: "Data" };

const colorOf = (component: number): string => seriesColors[component % seriesColors.length];

/** The total density at `y`, then each component's, as the whole data would show them. */
function marginalDensities(model: MixtureModel, y: readonly number[]): number[][] {
  const { chunk } = model.training("A mixture plot");
  const count = predictorsOf(model).all.length > 0 ? Math.min(chunk.length, AVERAGED_ROWS) : 1;
  const each = evenlySpaced(0, chunk.length - 1, count)
    .map(Math.round)
    .map((row) => {
      const numbers = chunk.numbers.map((column) => column.subarray(row, row + 1));
      const codes = chunk.codes.map((column) => column.subarray(row, row + 1));
      return densitiesAt(model.fit, y, { length: 1, numbers, codes });
    });
  return each[0].map((_, curve) => y.map((_, i) => each.reduce((sum, curves) => sum + curves[curve][i], 0) / count));
}

/** The data as bars, and the values at which to draw the model over them. */
function observed(model: MixtureModel, isCount: boolean): { layers: Layer[]; grid: number[] } {
  const y = responseOf(model);
  const [least, greatest] = finiteRange(y);
  if (!isCount) {
    // Finer than Sturges's rule, which would hide the modes.
    const { breaks, density } = histogram(y, roundBreaks(least, greatest, Math.min(2 * Math.cbrt(y.length) + 4, 80)));
    const [from, to] = [breaks[0], breaks[breaks.length - 1]];
    const { x: at, y: heights } = kernelDensity(y, { from, to, n: CURVE_POINTS });
    const kernel: Layer = {
      kind: "line",
      x: at,
      y: heights,
      color: DATA_COLOR,
      dash: "dotted",
      width: 1.5,
      name: "Kernel density",
    };
    // A density may be infinite at the edge of its support.
    return { layers: [{ ...histogramBars(breaks, density), ...BARS }, kernel], grid: at.slice(1, -1) };
  }
  // The weight of a count says how often it was seen.
  const weights = inputOf(model, "weight");
  const width = Math.ceil((greatest - least + 1) / MOST_COUNT_BARS);
  const totals = Array<number>(Math.floor((greatest - least) / width) + 1).fill(0);
  y.forEach((count, row) => (totals[Math.floor((count - least) / width)] += weights?.[row] ?? 1));
  const area = width * totals.reduce((a, b) => a + b);
  const breaks = [...totals, 0].map((_, bar) => least - 0.5 + bar * width);
  const grid = evenlySpaced(least, greatest, Math.min(greatest - least + 1, CURVE_POINTS)).map(Math.round);
  return {
    layers: [
      {
        ...histogramBars(
          breaks,
          totals.map((total) => total / area),
        ),
        ...BARS,
      },
    ],
    grid,
  };
}

function densityFigure(model: MixtureModel, isCount: boolean): Figure {
  const { layers, grid: x } = observed(model, isCount);
  const [total, ...components] = marginalDensities(model, x);
  const names = componentNames(model.fit.family);
  const curves = components.map((y, j): Layer => ({
    kind: "line",
    x,
    y,
    color: colorOf(j),
    width: 1.7,
    name: names[j],
  }));
  return {
    title: `Mixture of ${names.length} component${names.length > 1 ? "s" : ""}`,
    x: { label: responseLabel(model) },
    y: { label: isCount ? "Probability" : "Density" },
    layers: [...layers, ...curves, { kind: "line", x, y: total, width: 2, name: "Sum" }],
  };
}

/**
 * The rows in the colour of their likeliest component. With one predictor they are drawn along it, with each component's
 * mean across its own rows. With more they are drawn against their fitted means, since holding the others at typical
 * values would show combinations that no row has.
 */
function clusterFigure(model: MixtureModel, predictor?: string): Figure {
  const y = responseOf(model);
  const padded = model.clusters();
  const [clusters, ...means] = [padded, ...model.byComponent("means")].map((column) =>
    column.filter((_, row) => !Number.isNaN(padded[row])),
  );
  const fitted = clusters.map((cluster, row) => means[cluster - 1][row]);
  const column = predictor ? rawColumn(model, predictor) : undefined;
  const byFit = !column && predictorsOf(model).all.length > 0;
  const x = column ? asNumbers(column) : byFit ? fitted : y.map((_, row) => row + 1);
  const inOrder = sortedRows([x]);
  const components = componentNames(model.fit.family).map((name, j) => {
    const rows = inOrder.filter((row) => clusters[row] === j + 1);
    const [ownX, ownY, ownMeans] = [x, y, fitted].map((values) => takeNumbers(values, rows));
    const color = colorOf(j);
    return { points: { ...scatter(ownX, ownY), color, name }, mean: { ...polyline(ownX, ownMeans), color, width: 2 } };
  });
  const equality: Layer = { kind: "slope", intercept: 0, slope: 1, color: DATA_COLOR, dash: "dashed" };
  return {
    title: "Rows by their likeliest component",
    x: { label: predictor ?? (byFit ? "Fitted mean in that component" : "Row"), dates: column && isDate(column) },
    y: { label: responseLabel(model) },
    layers: [...components.map(({ points }) => points), ...(byFit ? [equality] : components.map(({ mean }) => mean))],
  };
}

/**
 * A mixture's histogram with the kernel density, each component and their sum. If it has a numeric predictor, a figure
 * of the rows by component comes before. Proportions get only that figure.
 */
export function mixturePlots(model: Model): Figure[] {
  if (!(model instanceof MixtureModel))
    throw new TildefitError("bad-argument", "mixturePlots() takes a fitted mixture.");
  const support = model.fit.family.support.name;
  const densities = support === "proportion" ? [] : [densityFigure(model, support === "count")];
  const { all, leveled } = predictorsOf(model);
  const predictor = model.fit.frame.columns.find(
    ({ name, type }) => type === "number" && all.includes(name) && !leveled.has(name),
  )?.name;
  if (!predictor && densities.length > 0) return densities;
  return [clusterFigure(model, all.length === 1 ? predictor : undefined), ...densities];
}
