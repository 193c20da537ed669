import { factor } from "../../data/factor";
import { TildefitError } from "../../errors";
import { isCategorical } from "../../expr/functions/coerce";
import { deparse } from "../../parser/deparse";
import { call, name, type Expr } from "../../parser/expr";
import { formatNumber } from "../../report/numbers";
import { extentOf } from "../../report/plots/extent";
import { evenlySpaced, finiteRange } from "../../report/plots/thinning";
import type { Arguments } from "../arguments";
import { command, type Builtins } from "../builtin";
import { evaluate } from "../interpreter";
import { isVector, numberValue } from "../value";
import {
  addLayers,
  axisOf,
  checkMarks,
  currentPlot,
  drawing,
  drawWith,
  graphical,
  startPlot,
  withinData,
} from "./plotting-canvas";
import { groupsOf, plotBars, plotBoxes } from "./plotting-distributions";
import { plotModel } from "./plotting-models";
import {
  axisFor,
  coordinatesOf,
  fieldOf,
  numbersOf,
  partsOf,
  seriesLayers,
  seriesOf,
  type Series,
} from "./plotting-series";

/** The pairs of more columns than this are more plots than anyone looks at. */
const MOST_PAIRED = 8;

function plotSeries(args: Arguments, series: readonly Series[], usual: "p" | "l", title?: string): void {
  const values = series.map((part) => numbersOf(args, part));
  const [x, y] = (["x", "y"] as const).map((side, i) => axisOf(args, side, axisFor(series[i])));
  const layers = seriesLayers(args, values, { x, y }, usual);
  // With type = "n" nothing is drawn, but the values still set the axes.
  const [across, up] = [x, y].map(({ log }, i) =>
    finiteRange(log ? values[i].filter((value) => value > 0) : values[i]),
  );
  if (!(across[0] <= across[1] && up[0] <= up[1]) && !(x.limits && y.limits)) {
    throw new TildefitError(
      "bad-data",
      `${args.call.name}() has no finite${x.log || y.log ? ", positive" : ""} values to plot.`,
    );
  }
  if (layers.length > 0) startPlot(args, { title, x, y, layers }, title !== undefined);
  else startPlot(args, { x: { limits: across, ...x }, y: { limits: up, ...y }, layers });
}

/** Text counts as a factor, as it does in a formula. */
const leveled = (series: Series): Series =>
  series.vector.kind === "text" ? { ...series, vector: factor(series.vector) } : series;

function plotPairs(args: Arguments, parts: readonly Series[]): void {
  if (parts.length > MOST_PAIRED) args.refuse("x", `${MOST_PAIRED} columns or fewer`);
  const columns = parts.map(leveled);
  for (const [i, x] of columns.entries()) for (const y of columns.slice(i + 1)) plotSeries(args, [x, y], "p");
}

function plot(args: Arguments): void {
  const [value, label] = [args.value("x"), deparse(args.required("x"))];
  if (!args.has("y")) {
    if (value?.kind === "table" && value.dimensions.length === 1)
      return plotBars(args, value.counts, value.dimensions[0].levels);
    if (value?.kind === "frame" && value.names.length > 2) return plotPairs(args, partsOf(args, value) ?? []);
    if (isVector(value) && isCategorical(value)) {
      const { codes, levels } = groupsOf(value);
      const counts = new Float64Array(levels.length);
      for (const code of codes) if (code >= 0) counts[code]++;
      return plotBars(args, counts, levels, label);
    }
  }
  const [x, y] = coordinatesOf(args);
  const [bandwidth, count] = ["bw", "n"].map((field) => fieldOf(value, field));
  if (bandwidth?.kind === "number" && count?.kind === "number") {
    const caption = `N = ${count.values[0]}, bandwidth = ${formatNumber(bandwidth.values[0], 4)}`;
    return plotSeries(
      args,
      [
        { ...x, label: caption },
        { ...y, label: "Density" },
      ],
      "l",
      label,
    );
  }
  if (isCategorical(x.vector) && !isCategorical(y.vector)) plotBoxes(args, x, y);
  else plotSeries(args, [x, y].map(leveled), "p");
}

function curve(args: Arguments): void {
  const given = args.required("expr");
  const expr: Expr = given.kind === "name" && given.name !== "x" ? call(given.name, name("x")) : given;
  const host = args.optional("add", "flag") ? currentPlot(args) : undefined;
  const axis = host?.x ?? axisOf(args, "x", {});
  const [least, greatest] = host ? extentOf(host, "x") : (axis.limits ?? [0, 1]);
  const count = args.optional("n", "count") ?? 201;
  checkMarks(args, count);
  const [from, to] = [args.optional("from", "number") ?? least, args.optional("to", "number") ?? greatest];
  const isLog = axis.log && from > 0 && to > 0;
  const x = numberValue(
    isLog ? evenlySpaced(Math.log(from), Math.log(to), count).map(Math.exp) : evenlySpaced(from, to, count),
  );
  const environment = args.environment.within();
  environment.variables.set("x", x);
  const series = [seriesOf(args, x, "x"), seriesOf(args, evaluate(expr, environment), deparse(expr))];
  const values = series.map((part) => numbersOf(args, part));
  if (values[1].length !== count)
    throw new TildefitError("bad-argument", "curve() needs an expression in x, such as x^2.");
  if (host) addLayers(args, seriesLayers(args, values, host, "l"));
  else plotSeries(args, series, "l");
}

/** Starting a plot. */
export const plotting: Builtins = {
  plot: command("x, y, ...", (args) => {
    const value = args.printable("x");
    if (args.value("x")?.kind === "model" || (value?.kind === "printed" && value.figures))
      drawWith(graphical(args, "x, which, term, level, data, ask, type"), plotModel);
    else drawWith(withinData(args, "x, y, type, data"), plot);
  }),
  pairs: drawing("x", (args) => plotPairs(args, partsOf(args, args.frame("x")) ?? [])),
  curve: drawing("expr, from, to, n, add, type", curve),
};
