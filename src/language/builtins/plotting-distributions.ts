import { lengthOf, takeNumbers, type Factor } from "../../data/column";
import { factor } from "../../data/factor";
import { TildefitError } from "../../errors";
import { rowsOfGroups } from "../../numeric/grouping";
import { sortedRows } from "../../numeric/ordering";
import { deparse } from "../../parser/deparse";
import { describeColumn } from "../../report/describe";
import { printMatrix } from "../../report/matrices";
import { formatNumber } from "../../report/numbers";
import { box, normalScore, quartileLine } from "../../report/plots/distributions";
import type { Axis, Layer, Spans } from "../../report/plots/figure";
import { binRules, histogram, histogramBars, type Breaks } from "../../report/plots/histogram";
import { finiteValues } from "../../report/plots/sample";
import { kernelDensity } from "../../report/plots/smoothing";
import { checkChoice } from "../../suggest";
import type { Arguments } from "../arguments";
import { builtin, type Builtins } from "../builtin";
import { numberedNames } from "../convert";
import { integerValue, listValue, numberValue, printed, textValue, type Value, type Vector } from "../value";
import {
  addLayers,
  axisOf,
  checkMarks,
  currentPlot,
  drawing,
  drawWith,
  graphical,
  startPlot,
  warnOfLogAxes,
} from "./plotting-canvas";
import { axisFor, numbersOf, partsOf, seriesLayers, seriesOf, sidesOf, type Series } from "./plotting-series";
import { styleParameters, Styles } from "./plotting-style";

const argumentSeries = (args: Arguments, name: string): Series =>
  seriesOf(args, args.value(name), deparse(args.required(name)));

/** Bars in the styles of the call. */
function styledBars(args: Arguments, { x1, x2, y1, y2 }: Omit<Spans, "kind">): Layer[] {
  return new Styles(args, styleParameters.bars).layers(x1.length, (pick) => ({
    kind: "bars",
    x1: pick(x1),
    x2: pick(x2),
    y1: pick(y1),
    y2: pick(y2),
  }));
}

/** The groups that a vector makes. A factor keeps its empty levels, as in R, so that colours go by level. */
export const groupsOf = (vector: Vector): Factor => (vector.kind === "factor" ? vector : factor(vector));

/** The names that the argument `name` gives to the categories, or else their own. */
function renamed(args: Arguments, name: string, own: readonly string[]): readonly string[] {
  const given = args.optional(name, "texts") ?? own;
  return given.length === own.length ? given : args.refuse(name, `${own.length} names`);
}

function breaksOf(args: Arguments): Breaks {
  const name = args.has("breaks") ? "breaks" : "nclass";
  if (!args.has(name)) return "sturges";
  if (args.vector(name).kind === "text") {
    return checkChoice("breaks", args.text(name).toLowerCase().replace("freedman-diaconis", "fd"), binRules);
  }
  const breaks = args.numbers(name);
  checkMarks(args, breaks.length - 1);
  return breaks.length === 1 ? breaks[0] : [...breaks];
}

const HIST = "x, breaks, freq, probability, right, plot, add, nclass";

function hist(args: Arguments): Value {
  const series = argumentSeries(args, "x");
  const { breaks, counts, density } = histogram(args.numbers("x"), breaksOf(args), args.optional("right", "flag"));
  const widths = counts.map((_, bin) => breaks[bin + 1] - breaks[bin]);
  const even = widths.every((width) => Math.abs(width / widths[0] - 1) < 1e-6);
  const counted = args.optional("freq", "flag") ?? !(args.optional("probability", "flag") ?? !even);
  const layers = styledBars(args, histogramBars(breaks, counted ? counts : density));
  const plotted = args.optional("plot", "flag") ?? true;
  if (plotted && args.optional("add", "flag")) addLayers(args, layers);
  else if (plotted) {
    const y = { label: counted ? "Frequency" : "Density" };
    startPlot(args, { title: `Histogram of ${series.label}`, x: axisFor(series), y, layers }, true);
  }
  // An empty bin has no bar on any axis.
  if (plotted) warnOfLogAxes(args, currentPlot(args), { x: args.numbers("x") });
  args.session.visible = !plotted;
  return listValue({
    breaks: numberValue(breaks),
    counts: integerValue(counts),
    density: numberValue(density),
    mids: numberValue(widths.map((width, bin) => breaks[bin] + width / 2)),
    xname: textValue(series.label),
  });
}

function density(args: Arguments): Value {
  const { label } = argumentSeries(args, "x");
  const values = args.numbers("x");
  const missing = values.reduce((count, value) => count + Number(Number.isNaN(value)), 0);
  if (missing > 0 && !args.optional("na.rm", "flag")) {
    throw new TildefitError("bad-data", `${label} has missing values. Give na.rm = TRUE to leave them out.`);
  }
  args.choice("kernel", ["gaussian"]);
  const positive = (name: string): number | undefined =>
    !args.has(name)
      ? undefined
      : args.number(name) > 0 && args.number(name) < Infinity
        ? args.number(name)
        : args.refuse(name, "positive");
  const byRule = args.optional("bw", "vector")?.kind === "text" && args.choice("bw", ["nrd0"]);
  const [from, to, n] = [args.optional("from", "number"), args.optional("to", "number"), args.optional("n", "count")];
  checkMarks(args, n ?? 0);
  const { x, y, bw } = kernelDensity(values, {
    bw: byRule ? undefined : positive("bw"),
    adjust: positive("adjust"),
    from,
    to,
    n,
  });
  const count = values.length - missing;
  const print = (): string => {
    const [across, up] = [x, y].map((part) => describeColumn(numberValue(part)));
    const table = printMatrix(
      { rows: across.names, columns: ["x", "y"], values: across.values.map((value, i) => [value, up.values[i]]) },
      4,
    );
    return `\nCall:\n\t${deparse(args.call)}\n\nData: ${label} (${count} obs.);\tBandwidth 'bw' = ${formatNumber(bw, 4)}\n\n${table}`;
  };
  const fields = {
    x: numberValue(x),
    y: numberValue(y),
    bw: numberValue(bw),
    n: integerValue(count),
    "data.name": textValue(label),
  };
  return printed(listValue(fields), print);
}

function startBoxes(args: Arguments, groups: readonly Float64Array[], x: Axis, y: Axis): void {
  checkMarks(args, groups.length);
  const styles = new Styles(args, styleParameters.boxes);
  const layers = groups.flatMap((values, i) => box(finiteValues(values, 0, "A box"), i + 1, styles.at(i)));
  startPlot(args, { x: { ...x, categories: renamed(args, "names", x.categories ?? []) }, y, layers });
  const figure = currentPlot(args);
  if (figure.y.log) warnOfLogAxes(args, figure, { y: groups.flatMap((values) => [...values]) });
}

/** A box of `y` for each level of `x`. */
export function plotBoxes(args: Arguments, x: Series, y: Series): void {
  const { codes, levels } = groupsOf(x.vector);
  checkMarks(args, levels.length);
  const values = numbersOf(args, y);
  const groups = rowsOfGroups(codes, levels.length).map((rows) => takeNumbers(values, rows));
  startBoxes(args, groups, { label: x.label, categories: levels }, axisFor(y));
}

/** A bar of each height. */
export function plotBars(
  args: Arguments,
  heights: ArrayLike<number>,
  categories: readonly string[],
  label?: string,
): void {
  checkMarks(args, heights.length);
  const y2 = Array.from(heights);
  const bars = { x1: y2.map((_, i) => i + 0.6), x2: y2.map((_, i) => i + 1.4), y1: y2.map(() => 0), y2 };
  startPlot(args, { x: { label, categories }, y: {}, layers: styledBars(args, bars) });
  warnOfLogAxes(args, currentPlot(args), { y: y2 });
}

/** Plots of how values are distributed. */
export const distributionPlots: Builtins = {
  hist: builtin(`${HIST}, ...`, (args) => drawWith(graphical(args, HIST), hist), "inherited"),
  density: builtin("x, bw, adjust, kernel, n, from, to, na.rm", density),

  boxplot: drawing("x, ..., data, names", (args) => {
    const x = args.value("x");
    if (x?.kind === "code") {
      const formula = args.has("data") ? args : graphical(args, "x, data, names");
      return plotBoxes(args, ...sidesOf(formula, x.expr, "data", true));
    }
    const others = args.rest.map(({ expr }) => seriesOf(args, args.evaluate(expr), deparse(expr)));
    const parts = partsOf(args, x) ?? [argumentSeries(args, "x"), ...others];
    const groups = parts.map((part) => numbersOf(args, part));
    startBoxes(args, groups, { categories: parts.map(({ label }) => label) }, {});
  }),

  barplot: drawing("height, names.arg", (args) => {
    const heights = args.column("height");
    if (heights.kind === "matrix") return args.refuse("height", "a vector or a table of one variable");
    checkMarks(args, lengthOf(heights));
    const names = renamed(args, "names.arg", heights.names ?? numberedNames(lengthOf(heights)));
    plotBars(args, args.numbers("height"), names);
    // The middles of the bars, for text() and points().
    return numberValue(names.map((_, bar) => bar + 1));
  }),

  qqnorm: drawing("y, type", (args) => {
    // The rows stay in their order, so that each keeps its own colour.
    const values = args.numbers("y");
    const { length } = finiteValues(values, 1, "A quantile plot");
    const finite = values.map((value) => (Number.isFinite(value) ? value : Infinity));
    const scores = new Float64Array(values.length).fill(NaN);
    sortedRows([finite])
      .slice(0, length)
      .forEach((row, rank) => (scores[row] = normalScore(rank, length)));
    const axes = {
      x: axisOf(args, "x", { label: "Theoretical quantiles" }),
      y: axisOf(args, "y", { label: "Sample quantiles" }),
    };
    startPlot(args, { title: "Normal Q-Q plot", ...axes, layers: seriesLayers(args, [scores, values], axes, "p") });
  }),
  qqline: drawing("y", (args) => {
    addLayers(args, [
      {
        ...quartileLine(finiteValues(args.numbers("y"), 1, "A quantile line")),
        ...new Styles(args, styleParameters.lines).at(0),
      },
    ]);
  }),
};
