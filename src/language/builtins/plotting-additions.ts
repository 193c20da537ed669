import { lengthOf } from "../../data/column";
import { countSteps } from "../../deadline";
import { asTexts } from "../../expr/functions/coerce";
import { hexColor } from "../../report/plots/colors";
import type { Layer, LegendEntry } from "../../report/plots/figure";
import type { Arguments } from "../arguments";
import { builtin, command, type Builtin, type Builtins } from "../builtin";
import { numberedNames, STRING_COST } from "../convert";
import { isVector, listValue, textValue } from "../value";
import {
  addLayers,
  changePlot,
  checkMarks,
  currentPlot,
  drawing,
  labelOf,
  titled,
  warnOfLogAxes,
  warnOfUndrawn,
  withinData,
} from "./plotting-canvas";
import { coordinatesOf, numbersOf, seriesLayers, seriesOf } from "./plotting-series";
import { styleParameters, Styles } from "./plotting-style";

const positionsOf = (args: Arguments): Float64Array[] => coordinatesOf(args).map((series) => numbersOf(args, series));

function addingSeries(usual: "p" | "l"): Builtin {
  const add = (args: Arguments): void =>
    addLayers(args, seriesLayers(args, positionsOf(args), currentPlot(args), usual));
  return drawing("x, y, type, data", add, withinData);
}

/** How many items there are when vectors are recycled to the longest. An empty one leaves none. */
function recycledLength(args: Arguments, vectors: readonly ArrayLike<unknown>[]): number {
  const lengths = vectors.map(({ length }) => length);
  checkMarks(args, Math.max(...lengths));
  return lengths.includes(0) ? 0 : Math.max(...lengths);
}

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
  const styles = new Styles(args, styleParameters.lines);
  const line = lineCoefficients(args);
  const layers: Layer[] = line ? [{ kind: "slope", intercept: line[0], slope: line[1], ...styles.at(0) }] : [];
  for (const [name, kind] of [
    ["h", "horizontal"],
    ["v", "vertical"],
  ] as const) {
    const at = args.optional(name, "numbers") ?? [];
    checkMarks(args, at.length);
    warnOfLogAxes(args, currentPlot(args), name === "h" ? { y: at } : { x: at });
    for (let i = 0; i < at.length; i++) layers.push({ kind, at: [at[i]], ...styles.at(i) });
  }
  addLayers(args, layers);
}

function segments(args: Arguments): void {
  const ends = ["x0", "y0", args.has("x1") ? "x1" : "x0", args.has("y1") ? "y1" : "y0"].map((name) =>
    args.numbers(name),
  );
  const [count, [x1, y1, x2, y2]] = [recycledLength(args, ends), ends];
  warnOfLogAxes(args, currentPlot(args), { x: [...x1, ...x2], y: [...y1, ...y2] });
  const styles = new Styles(args, styleParameters.lines);
  addLayers(
    args,
    styles.layers(count, (pick) => ({ kind: "segments", x1: pick(x1), y1: pick(y1), x2: pick(x2), y2: pick(y2) })),
  );
}

/** The places and words of `text`. As in R, `text(x, y)` recycles the two, and a `y` of text is the labels. */
function placedText(args: Arguments): [x: Float64Array, y: Float64Array, labels: readonly (string | null)[]] {
  const second = args.has("y") ? args.value("y") : null;
  const yIsLabels = second?.kind === "text" && !args.has("labels");
  const [x, y] =
    isVector(second) && !yIsLabels
      ? ["x", "y"].map((name) => numbersOf(args, seriesOf(args, args.value(name), name)))
      : coordinatesOf(args, !yIsLabels).map((series) => numbersOf(args, series));
  const labels = args.optional(yIsLabels ? "y" : "labels", "vector");
  const count = recycledLength(args, [x, y]);
  checkMarks(args, labels ? lengthOf(labels) : 0);
  return [x, y, labels ? asTexts(labels) : numberedNames(count)];
}

function text(args: Arguments): void {
  const [x, y, labels] = placedText(args);
  warnOfLogAxes(args, currentPlot(args), { x, y });
  const words = labels.map((label) => label ?? "");
  const styles = new Styles(args, styleParameters.text);
  addLayers(
    args,
    styles.layers(recycledLength(args, [x, y, words]), (pick) => ({
      kind: "labels",
      x: pick(x),
      y: pick(y),
      text: pick(words),
    })),
  );
}

function legend(args: Arguments): void {
  // The key stands above the frame with no box, so what places it or takes its box away needs no warning.
  for (const name of ["x", "y", "inset"]) args.has(name);
  if (args.optional("bty", "text") === "o") warnOfUndrawn(args, ["bty"]);
  // In legend("topright", c("a", "b")) the second argument is the text.
  const names = args.texts(args.has("legend") || !args.has("y") ? "legend" : "y");
  checkMarks(args, names.length);
  const [styles, lettering] = [new Styles(args, styleParameters.legend), new Styles(args, ["text.col"])];
  const entries = names.map((name, i): LegendEntry => {
    const { width, ...style } = styles.at(i);
    const isLine = (args.has("lty") || args.has("lwd")) && width !== 0;
    const kind = args.has("fill") ? "bars" : isLine ? "line" : "points";
    return { kind, name, ...style, width: width || undefined, textColor: lettering.at(i).color };
  });
  const legendTitle = labelOf(args, "title");
  changePlot(args, (figure) => ({
    legend: [...(figure.legend ?? []), ...entries],
    ...(legendTitle && { legendTitle }),
  }));
}

/** Every plot has a grid and is a figure of its own, so `mfrow` is met. Any other setting is named as not drawn. */
function layout(args: Arguments): void {
  warnOfUndrawn(
    args,
    args.rest.flatMap(({ name }) => (name && !["mfrow", "mfcol", "no.readonly"].includes(name) ? [name] : [])),
  );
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

/** Adding to the last plot. */
export const plotAdditions: Builtins = {
  lines: addingSeries("l"),
  points: addingSeries("p"),
  abline: drawing("a, b, h, v, reg, coef", abline),
  segments: drawing("x0, y0, x1, y1", segments),
  text: drawing("x, y, labels, pos, offset, data", text, withinData),
  legend: drawing("x, y, legend, fill, title, inset, horiz, ncol, pt.cex, pt.bg, text.col, box.lty", legend),
  title: drawing("main, sub, xlab, ylab", (args) => changePlot(args, (figure) => titled(args, figure))),
  grid: command("...", layout),
  par: builtin("...", (args) => (layout(args), listValue({})), "invisible"),
  rgb: builtin("red, green, blue, alpha, maxColorValue", (args) => textValue(rgb(args))),
};
