import { countSteps } from "../../deadline";
import { hexColor } from "../../report/plots/colors";
import type { Layer, LegendEntry } from "../../report/plots/figure";
import type { Arguments } from "../arguments";
import { builtin, command, type Builtin, type Builtins } from "../builtin";
import { numberedNames, STRING_COST } from "../convert";
import { listValue, textValue } from "../value";
import { addLayers, changePlot, currentPlot, drawing, titled, withinData, checkMarks } from "./plotting-canvas";
import { coordinatesOf, numbersOf, seriesLayers } from "./plotting-series";
import { Styles } from "./plotting-style";

const positionsOf = (args: Arguments): Float64Array[] => coordinatesOf(args).map((series) => numbersOf(args, series));

const addingSeries = (usual: "p" | "l"): Builtin =>
  command("x, y, ...", (general) => {
    const args = withinData(general, "x, y, type, data");
    addLayers(args, seriesLayers(args, positionsOf(args), currentPlot(args), usual));
  });

/** The intercept and slope that `abline` was given, as two numbers, one vector or a model. */
function lineCoefficients(args: Arguments): ArrayLike<number> | undefined {
  const name = ["a", "reg", "coef"].find((parameter) => args.has(parameter));
  if (!name) return undefined;
  const value = args.value(name);
  if (value?.kind === "model") {
    const { names, values } = value.model.coefficients;
    const withIntercept = names[0] === "(Intercept)" ? values : [0, ...values];
    return withIntercept.length <= 2 ? [...withIntercept, 0] : args.refuse(name, "a model with one predictor");
  }
  const values = args.has("b") ? [args.number(name), args.number("b")] : args.numbers(name);
  return values.length === 2 ? values : args.refuse(name, "an intercept and a slope");
}

function abline(args: Arguments): void {
  const styles = new Styles(args);
  const line = lineCoefficients(args);
  const layers: Layer[] = line ? [{ kind: "slope", intercept: line[0], slope: line[1], ...styles.at(0) }] : [];
  for (const [name, kind] of [
    ["h", "horizontal"],
    ["v", "vertical"],
  ] as const) {
    const at = args.optional(name, "numbers") ?? [];
    checkMarks(args, at.length);
    for (let i = 0; i < at.length; i++) layers.push({ kind, at: [at[i]], ...styles.at(i) });
  }
  addLayers(args, layers);
}

function legend(args: Arguments): void {
  // In legend("topright", c("a", "b")) the second argument is the text.
  const names = args.texts(args.has("legend") || !args.has("y") ? "legend" : "y");
  checkMarks(args, names.length);
  const styles = new Styles(args, args.has("fill") ? "fill" : "col");
  const entries = names.map((name, i): LegendEntry => {
    const style = styles.at(i);
    const isLine = !style.shape && (args.has("lty") || args.has("lwd"));
    return { kind: args.has("fill") ? "bars" : isLine ? "line" : "points", name, ...style };
  });
  changePlot(args, (figure) => ({ legend: [...(figure.legend ?? []), ...entries] }));
}

function rgb(args: Arguments): string[] {
  const most = args.optional("maxColorValue", "number") ?? 1;
  const channels = ["red", "green", "blue", ...(args.has("alpha") ? ["alpha"] : [])].map((name) => {
    const values = args.numbers(name);
    return values.length && values.every((value) => value >= 0 && value <= most)
      ? values
      : args.refuse(name, `from 0 to ${most}`);
  });
  const length = Math.max(...channels.map((values) => values.length));
  args.context.allocate(STRING_COST * length);
  return Array.from({ length }, (_, i) => {
    countSteps();
    return hexColor(channels.map((values) => (255 * values[i % values.length]) / most)).toUpperCase();
  });
}

/** The functions that add to the last plot, and their helpers. */
export const plotAdditions: Builtins = {
  lines: addingSeries("l"),
  points: addingSeries("p"),
  abline: drawing("a, b, h, v, reg, coef", abline),
  segments: drawing("x0, y0, x1, y1", (args) => {
    const ends = ["x0", "y0", args.has("x1") ? "x1" : "x0", args.has("y1") ? "y1" : "y0"].map((name) =>
      args.numbers(name),
    );
    const length = Math.max(...ends.map((values) => values.length));
    checkMarks(args, length);
    const [x1, y1, x2, y2] = ends.map((values) => Array.from({ length }, (_, i) => values[i % values.length]));
    addLayers(args, [{ kind: "segments", x1, y1, x2, y2, ...new Styles(args).at(0) }]);
  }),
  text: drawing("x, y, labels, pos, offset, data", (args) => {
    const [x, y] = positionsOf(args).map((values) => (checkMarks(args, values.length), [...values]));
    const labels = args.optional("labels", "texts") ?? numberedNames(x.length);
    const text = x.map((_, i) => labels[i % labels.length] ?? "");
    addLayers(args, [{ kind: "labels", x, y, text, above: args.has("pos"), ...new Styles(args).at(0) }]);
  }),
  legend: drawing("x, y, legend, fill, title, inset, horiz, ncol, pt.cex, text.col, box.lty", legend),
  title: drawing("main, sub, xlab, ylab", (args) => changePlot(args, (figure) => titled(args, figure))),
  // Every plot has a grid, and is a figure of its own whatever layout a script asks for.
  grid: command("...", () => undefined),
  par: builtin("...", () => listValue({}), "invisible"),
  rgb: builtin("red, green, blue, alpha, maxColorValue", (args) => textValue(rgb(args))),
};
