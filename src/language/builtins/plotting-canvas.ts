import { TildefitError } from "../../errors";
import { checkLimit } from "../../limits";
import { extentOf } from "../../report/plots/extent";
import type { Axis, Figure, Layer } from "../../report/plots/figure";
import { didYouMean } from "../../suggest";
import { Arguments } from "../arguments";
import { command, type Builtin } from "../builtin";
import { ITEM_COST } from "../convert";

const drawn = "main, xlab, ylab, xlim, ylim, log, col, border, lwd, lty, pch, cex";

/** R's parameters of page layout and lettering. A script may give them, and the renderer decides for itself. */
const ignored =
  "sub, las, bty, axes, ann, asp, frame.plot, xaxt, yaxt, xaxs, yaxs, xpd, mgp, tck, tcl, bg, fg, font, family, adj, srt, " +
  "lend, cex.axis, cex.lab, cex.main, cex.names, col.axis, col.lab, col.main, font.axis, font.lab, font.main";

/** The arguments matched to a function's own parameters and the graphical ones. `...` may take only unnamed values. */
export function graphical(args: Arguments, parameters: string): Arguments {
  const own = parameters.split(", ");
  const all = [...new Set([...own, "...", ...`${drawn}, ${ignored}`.split(", ")])];
  const matched = args.rematch(all.join(", "));
  const extra = matched.rest.find(({ name }) => name !== undefined || !own.includes("..."));
  if (!extra) return matched;
  const message = extra.name === undefined ? "more unnamed arguments" : `argument "${extra.name}"`;
  const hint = didYouMean(extra.name ?? "", all);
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

/** A builtin that draws, and takes the graphical parameters beside its own. */
export function drawing(parameters: string, draw: (args: Arguments) => void): Builtin {
  return command(parameters.includes("...") ? parameters : `${parameters}, ...`, (args) =>
    draw(graphical(args, parameters)),
  );
}

/** A title or label. One of several strings has a line for each. */
export const labelOf = (args: Arguments, name: string): string | undefined => args.optional(name, "texts")?.join("\n");

/** An axis with what `xlab`, `xlim` and `log`, or their twins for y, say of it. */
export function axisOf(args: Arguments, side: "x" | "y", axis: Axis): Axis {
  const log = args.choice("log", ["", "x", "y", "xy", "yx"])?.includes(side) || axis.log;
  const limits = args.optional(`${side}lim`, "numbers");
  if (limits && !(limits.length === 2 && limits.every((end) => Number.isFinite(log ? Math.log(end) : end)))) {
    args.refuse(`${side}lim`, `two finite${log ? ", positive" : ""} numbers`);
  }
  return {
    ...axis,
    label: labelOf(args, `${side}lab`) ?? axis.label,
    ...(log && { log }),
    ...(limits && { limits: [limits[0], limits[1]] }),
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
  const title = args.expr("main") ? labelOf(args, "main") : figure.title;
  return { ...figure, title, x: axisOf(args, "x", figure.x), y: axisOf(args, "y", figure.y) };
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
