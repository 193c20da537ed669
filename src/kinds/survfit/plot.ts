import { TildefitError } from "../../errors";
import type { Figure, Layer, Style } from "../../report/plots/figure";
import { seriesColors } from "../../report/plots/palettes";
import { evenlySpaced } from "../../report/plots/thinning";
import { checkChoice, checkOptions } from "../../suggest";
import { SurvivalCurves } from "./curves";

/** The options of `survivalPlot`. */
export interface SurvivalPlotOptions {
  /** What to draw in place of survival: its complement, its percentage, minus its logarithm, or the logarithm of that. */
  readonly fun?: "surv" | "event" | "pct" | "cumhaz" | "cloglog";
  /** Whether intervals are drawn. By default they are for a single curve. */
  readonly confInt?: boolean;
  /** Whether censorings are marked. */
  readonly markTime?: boolean;
}

const SCALES: Record<NonNullable<SurvivalPlotOptions["fun"]>, readonly [string, (surv: number) => number]> = {
  surv: ["Survival", (surv) => surv],
  event: ["Cumulative incidence", (surv) => 1 - surv],
  pct: ["Survival (%)", (surv) => 100 * surv],
  cumhaz: ["Cumulative hazard", (surv) => 0 - Math.log(surv)],
  cloglog: ["log(-log(survival))", (surv) => Math.log(-Math.log(surv))],
};

export const curveScales = Object.keys(SCALES) as (keyof typeof SCALES)[];

/** More steps than this cannot be told apart. */
const MOST_STEPS = 2000;

/** The curves as steps. `styleOf` overrides the colour of each. */
export function curvesFigure(
  result: SurvivalCurves,
  options: SurvivalPlotOptions,
  styleOf?: (index: number) => Style,
): Figure {
  const { curves, labels, confType } = result;
  const { fun = "surv", confInt = curves.length === 1, markTime } = options;
  const [[label, scale], log] = [SCALES[checkChoice("fun", fun, curveScales)], fun === "cloglog"];
  const layers = curves.flatMap((curve, i): Layer[] => {
    const { time, surv, nCensor } = curve;
    const shown = evenlySpaced(0, time.length - 1, Math.min(time.length, MOST_STEPS)).map(Math.round);
    const corners = [
      [Math.min(0, time[0]), -1],
      ...shown.flatMap((k, place) => [
        [time[k], shown[place - 1] ?? -1],
        [time[k], k],
      ]),
    ];
    const steps = (fields: readonly Float64Array[]): number[][] => {
      const points = corners.map(([x, k]) => [x, ...fields.map((values) => scale(values[k] ?? 1))]);
      const drawn = points.filter((point) => point.every(Number.isFinite) && (!log || point[0] > 0));
      return [0, 1, 2].map((j) => drawn.map((point) => point[j]));
    };
    const style = { color: seriesColors[i % seriesColors.length], ...styleOf?.(i) };
    const [[x, y], [across, lower, upper]] = [steps([surv]), steps([curve.lower, curve.upper])];
    const marked = shown.filter((k) => nCensor[k] > 0 && Number.isFinite(scale(surv[k])));
    const band: Layer = { kind: "band", x: across, lower, upper, color: style.color };
    const marks: Layer = {
      kind: "points",
      x: marked.map((k) => time[k]),
      y: marked.map((k) => scale(surv[k])),
      shape: "plus",
      color: style.color,
    };
    const line: Layer = { kind: "line", x, y, ...style, ...(curves.length > 1 && { name: labels[i] }) };
    return [...(confInt && confType !== "none" ? [band] : []), line, ...(markTime ? [marks] : [])];
  });
  return { x: { label: "Time", log }, y: { label, ...(fun === "surv" && { limits: [0, 1] }) }, layers };
}

/** Draws what `survfit` gave. */
export function survivalPlot(curves: SurvivalCurves, options: SurvivalPlotOptions = {}): Figure {
  if (!(curves instanceof SurvivalCurves))
    throw new TildefitError("bad-argument", "survivalPlot() takes what survfit() gives.");
  checkOptions("survivalPlot", options, ["fun", "confInt", "markTime"]);
  return curvesFigure(curves, options);
}
