import { TildefitError } from "../../errors";
import { checkLimit } from "../../limits";
import { extentOf } from "../../report/plots/extent";
import type { Axis, Figure, Layer } from "../../report/plots/figure";
import { didYouMean } from "../../suggest";
import { Arguments } from "../arguments";
import { builtin, type Builtin } from "../builtin";
import { ITEM_COST } from "../convert";
import type { Value } from "../value";

/** R's graphical parameters. One that a function does not draw is named in a warning, and any other name is an error. */
const GRAPHICAL =
  "main, sub, xlab, ylab, xlim, ylim, log, axes, ann, xaxt, yaxt, col, border, bg, lwd, lty, pch, cex, srt, " +
  "las, bty, asp, frame.plot, xaxs, yaxs, xpd, mgp, tck, tcl, fg, font, family, adj, lend, " +
  "cex.axis, cex.lab, cex.main, cex.names, col.axis, col.lab, col.main, font.axis, font.lab, font.main";

/** The arguments matched to a function's own parameters and the graphical ones. `...` may take only unnamed values. */
export function graphical(args: Arguments, parameters: string): Arguments {
  const own = parameters.split(", ");
  const all = [...new Set([...own, "...", ...GRAPHICAL.split(", ")])];
  const matched = args.rematch(all.join(", "));
  const extra = matched.rest.find(({ name }) => name !== undefined || !own.includes("..."));
  if (!extra) return matched;
  const message = extra.name === undefined ? "more unnamed arguments" : `argument "${extra.name}"`;
  // R's names are often the start of other programs', as col is of color.
  const start = all.find((name) => name.length > 2 && extra.name?.startsWith(name));
  const hint = didYouMean(extra.name ?? "", all) || (start ? ` Did you mean "${start}"?` : "");
  throw new TildefitError("unknown-argument", `${args.call.name}() takes no ${message}.${hint}`, { at: extra.expr.at });
}

/** As in R, beside a formula the other arguments too are found in its data, as in `plot(y ~ x, d, col = group)`. */
export function withinData(args: Arguments, parameters: string): Arguments {
  const matched = graphical(args, parameters);
  const data = matched.has("data") ? "data" : "y";
  if (matched.value("x")?.kind !== "code" || !matched.has(data)) return matched;
  const known = new Map(["x", data].map((name) => [matched.required(name), matched.printable(name)]));
  return graphical(new Arguments(args.call, ["..."], args.environment.within(matched.frame(data)), known), parameters);
}

export function warnOfUndrawn({ call, context }: Arguments, parameters: readonly string[]): void {
  if (parameters.length === 0) return;
  context.warn("plot", `${call.name}() does not draw ${parameters.map((name) => `"${name}"`).join(" or ")}.`);
}

/** Draws, and then names each argument that the drawing never read. */
export function drawWith<Result>(args: Arguments, draw: (args: Arguments) => Result): Result {
  const result = draw(args);
  // What curve() is given is code, which has no value of its own.
  warnOfUndrawn(
    args,
    args.unread().filter((name) => name !== "expr"),
  );
  return result;
}

/** A builtin that draws, and takes the graphical parameters beside its own. */
export function drawing(parameters: string, draw: (args: Arguments) => Value | void, match = graphical): Builtin {
  const signature = parameters.includes("...") ? parameters : `${parameters}, ...`;
  return builtin(signature, (args) => drawWith(match(args, parameters), draw) ?? null, "invisible");
}

/** Warns of the values that a logarithmic axis has no place for. */
export function warnOfLogAxes(
  args: Arguments,
  axes: Pick<Figure, "x" | "y">,
  values: Partial<Record<"x" | "y", Iterable<number>>>,
): void {
  for (const side of ["x", "y"] as const) {
    let count = 0;
    if (axes[side].log) for (const value of values[side] ?? []) count += Number(value <= 0);
    if (count === 0) continue;
    const subject = count === 1 ? "1 value that is" : `${count} values that are`;
    args.context.warn(
      "plot",
      `The logarithmic ${side} axis of ${args.call.name}() leaves out ${subject} not positive.`,
    );
  }
}

/** A title or label. One of several strings has a line for each. */
export const labelOf = (args: Arguments, name: string): string | undefined => args.optional(name, "texts")?.join("\n");

/** The label that a plot has if the call gives none. With `ann = FALSE` there is no such label. */
const unlessBare = (args: Arguments, label?: string): string | undefined =>
  args.optional("ann", "flag") === false ? undefined : label;

/** An axis with what `xlab`, `xlim`, `xaxt` and `log`, or their twins for y, say of it. */
export function axisOf(args: Arguments, side: "x" | "y", axis: Axis): Axis {
  const log = args.choice("log", ["", "x", "y", "xy", "yx"])?.includes(side) || axis.log;
  if (log && axis.categories) args.refuse("log", `an axis of numbers, which ${side} is not`);
  const isShown = (end: number): boolean => Number.isFinite(log ? Math.log(end) : end);
  const given = args.optional(`${side}lim`, "numbers");
  if (given && !(given.length === 2 && given.every(isShown))) {
    args.refuse(`${side}lim`, `two finite${log ? ", positive" : ""} numbers`);
  }
  const { limits: own, ...rest } = axis;
  const limits = given ?? (own?.every(isShown) ? own : undefined);
  const [style, hasAxes] = [args.choice(`${side}axt`, ["s", "l", "t", "n"]), args.optional("axes", "flag")];
  return {
    ...rest,
    label: labelOf(args, `${side}lab`) ?? unlessBare(args, axis.label),
    ...(log && { log }),
    ...(limits && { limits: [limits[0], limits[1]] }),
    ...((style === "n" || hasAxes === false) && { hidden: true }),
  };
}

/** Refuses a figure of too many marks. Call it before making them. */
export function checkMarks({ context }: Arguments, count: number): void {
  checkLimit(context.limits, "figureMarks", count, "marks in one figure");
}

const marksIn = (layer: Layer): number =>
  Object.values(layer).reduce((most: number, part) => Math.max(most, Array.isArray(part) ? part.length : 0), 1);

/** Charges the layers that a figure gains to the script's memory, and holds the whole figure to its limit. */
function charge(args: Arguments, { layers, legend = [] }: Figure, added: readonly Layer[]): void {
  checkMarks(
    args,
    layers.reduce((count, layer) => count + marksIn(layer), legend.length),
  );
  for (const layer of added) args.context.allocate(ITEM_COST + 4 * marksIn(layer));
}

export function recordPlot(args: Arguments, figure: Figure): void {
  charge(args, figure, figure.layers);
  args.session.plots.push(figure);
}

/** The figure with the titles and limits that the call gives. */
export function titled(args: Arguments, figure: Figure): Figure {
  const title = args.expr("main") ? labelOf(args, "main") : unlessBare(args, figure.title);
  const subtitle = labelOf(args, "sub");
  return {
    ...figure,
    title,
    ...(subtitle && { subtitle }),
    x: axisOf(args, "x", figure.x),
    y: axisOf(args, "y", figure.y),
  };
}

/**
 * Starts a plot. As in R, its axes stay as they are whatever is added later, except that with `growing` the y axis
 * makes room, so that a curve over a histogram keeps its peak.
 */
export function startPlot(args: Arguments, plain: Figure, growing = false): void {
  const figure = titled(args, plain);
  const fixed = (side: "x" | "y"): Axis => ({ ...figure[side], limits: extentOf(figure, side) });
  recordPlot(args, { ...figure, x: fixed("x"), y: growing ? figure.y : fixed("y") });
}

export function currentPlot({ session, call }: Arguments): Figure {
  const figure = session.plots.at(-1);
  if (figure) return figure;
  throw new TildefitError(
    "bad-argument",
    `${call.name}() adds to a plot, and there is none yet. Start one with plot() or hist().`,
  );
}

/** Replaces the last plot by a changed copy, since an earlier run may have returned the original. */
export function changePlot(args: Arguments, change: (figure: Figure) => Partial<Figure>): void {
  const figure = currentPlot(args);
  const changed = { ...figure, ...change(figure) };
  charge(args, changed, changed.layers.slice(figure.layers.length));
  args.session.plots.splice(-1, 1, changed);
}

export function addLayers(args: Arguments, layers: readonly Layer[]): void {
  changePlot(args, (figure) => ({ layers: [...figure.layers, ...layers] }));
}
