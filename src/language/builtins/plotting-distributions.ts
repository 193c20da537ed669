import { lengthOf, takeNumbers } from "../../data/column";
import { factor } from "../../data/factor";
import { TildefitError } from "../../errors";
import { tabulate } from "../../expr/functions/coerce";
import { rowsOfGroups } from "../../numeric/grouping";
import { sortedRows } from "../../numeric/ordering";
import { deparse } from "../../parser/deparse";
import { describeColumn } from "../../report/describe";
import { printMatrix } from "../../report/matrices";
import { formatNumber } from "../../report/numbers";
import { box, normalScore, quartileLine } from "../../report/plots/distributions";
import type { Figure, Layer } from "../../report/plots/figure";
import { binRules, histogram, histogramBars, type Breaks } from "../../report/plots/histogram";
import { finiteValues } from "../../report/plots/sample";
import { kernelDensity } from "../../report/plots/smoothing";
import { checkChoice } from "../../suggest";
import type { Arguments } from "../arguments";
import { builtin, type Builtins } from "../builtin";
import { numberedNames } from "../convert";
import { integerValue, listValue, numberValue, printed, textValue, type Value } from "../value";
import { addLayers, axisOf, drawing, graphical, startPlot, checkMarks } from "./plotting-canvas";
import { axisFor, numbersOf, partsOf, seriesLayers, seriesOf, sidesOf, type Series } from "./plotting-series";
import { Styles } from "./plotting-style";

const argumentSeries = (args: Arguments, name: string): Series =>
  seriesOf(args, args.value(name), deparse(args.required(name)));

/** Bars in the colours of the call: one layer, or one for each colour. */
function styledBars(
  args: Arguments,
  { x1, x2, y1, y2 }: Record<"x1" | "x2" | "y1" | "y2", readonly number[]>,
): Layer[] {
  const styles = new Styles(args);
  return (styles.groups(x1.length) ?? [x1.map((_, bar) => bar)]).map((bars) => {
    const pick = (values: readonly number[]): number[] => bars.map((bar) => values[bar]);
    return { kind: "bars", x1: pick(x1), x2: pick(x2), y1: pick(y1), y2: pick(y2), ...styles.at(bars[0] ?? 0) };
  });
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

function boxFigure(args: Arguments, groups: readonly ArrayLike<number>[], categories: readonly string[]): Figure {
  checkMarks(args, groups.length);
  const styles = new Styles(args);
  const layers = groups.flatMap((values, i) => box(finiteValues(values, 0, "A box"), i + 1, styles.at(i)));
  return { x: { categories: args.optional("names", "texts") ?? categories }, y: {}, layers };
}

/** A box of `y` for each level of `x`. */
export function plotBoxes(args: Arguments, x: Series, y: Series): void {
  const { codes, levels } = factor(x.vector);
  checkMarks(args, levels.length);
  const values = numbersOf(args, y);
  const groups = rowsOfGroups(codes, levels.length).map((rows) => takeNumbers(values, rows));
  const figure = boxFigure(args, groups, levels);
  startPlot(args, { ...figure, x: { ...figure.x, label: x.label }, y: axisFor(y) });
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
}

/** Plots of how values are distributed. */
export const distributionPlots: Builtins = {
  hist: builtin(`${HIST}, ...`, (args) => hist(graphical(args, HIST)), "inherited"),
  density: builtin("x, bw, adjust, kernel, n, from, to, na.rm", density),

  boxplot: drawing("x, ..., data, names", (args) => {
    const x = args.value("x");
    if (x?.kind === "code") {
      const formula = args.has("data") ? args : graphical(args, "x, data, names");
      return plotBoxes(args, ...sidesOf(formula, x.expr, "data"));
    }
    const others = args.rest.map(({ expr }) => seriesOf(args, args.evaluate(expr), deparse(expr)));
    const parts = partsOf(args, x) ?? [argumentSeries(args, "x"), ...others];
    startPlot(
      args,
      boxFigure(
        args,
        parts.map((part) => numbersOf(args, part)),
        parts.map(({ label }) => label),
      ),
    );
  }),

  barplot: drawing("height, names.arg", (args) => {
    const heights = args.column("height");
    if (heights.kind === "matrix") return args.refuse("height", "a vector or a table of one variable");
    checkMarks(args, lengthOf(heights));
    const names = args.optional("names.arg", "texts") ?? heights.names ?? numberedNames(lengthOf(heights));
    plotBars(args, args.numbers("height"), names);
  }),

  qqnorm: drawing("y, type", (args) => {
    const values = finiteValues(args.numbers("y"), 1, "A quantile plot");
    const sorted = takeNumbers(values, sortedRows([values]));
    const scores = tabulate(sorted.length, (rank) => normalScore(rank, sorted.length));
    const axes = {
      x: axisOf(args, "x", { label: "Theoretical quantiles" }),
      y: axisOf(args, "y", { label: "Sample quantiles" }),
    };
    startPlot(args, { title: "Normal Q-Q plot", ...axes, layers: seriesLayers(args, [scores, sorted], axes, "p") });
  }),
  qqline: drawing("y", (args) => {
    addLayers(args, [
      { ...quartileLine(finiteValues(args.numbers("y"), 1, "A quantile line")), ...new Styles(args).at(0) },
    ]);
  }),
};
