import { choiceOption, numberOption, type OptionTable } from "../../models/options";
import { normalQuantile } from "../../numeric/special";
import { sumOf } from "../../numeric/sums";
import { lastAtOrBefore } from "./risk-sets";

/** A survival curve, which is a step function. It has an entry for each time at which a row leaves. */
export interface SurvivalCurve {
  /** Its group or stratum. */
  readonly name?: string;
  /** For a Cox model: the row of the new data that it is for, from 0. */
  readonly row?: number;
  readonly n: number;
  readonly time: Float64Array;
  readonly nRisk: Float64Array;
  readonly nEvent: Float64Array;
  readonly nCensor: Float64Array;
  readonly surv: Float64Array;
  /** The standard error of log(surv). */
  readonly stdErr: Float64Array;
  readonly cumhaz: Float64Array;
  readonly stdChaz: Float64Array;
  readonly lower: Float64Array;
  readonly upper: Float64Array;
}

export const confTypes = ["log", "log-log", "plain", "logit", "arcsin", "none"] as const;

/** The pointwise intervals of curves. */
export interface CurveIntervals {
  /** The default is 0.95. */
  readonly confInt?: number;
  /** The scale on which they are symmetric. The default is `"log"`. */
  readonly confType?: "log" | "log-log" | "plain" | "logit" | "arcsin" | "none";
}

export const intervalOptions: OptionTable<CurveIntervals> = {
  confInt: numberOption("a number between 0 and 1", (level) => level > 0 && level < 1),
  confType: choiceOption(confTypes),
};

/** One end of an interval, from log(surv) and a multiple of its standard error. */
const ENDS: Record<(typeof confTypes)[number], (log: number, shift: number) => number> = {
  log: (log, shift) => Math.exp(log + shift),
  "log-log": (log, shift) => Math.exp(log * Math.exp(shift / log)),
  plain: (log, shift) => Math.exp(log) * (1 + shift),
  logit: (log, shift) => 1 / (1 + Math.expm1(-log) * Math.exp(shift / Math.expm1(log))),
  arcsin(log, shift) {
    const angle = Math.asin(Math.exp(log / 2)) + shift / (2 * Math.sqrt(Math.expm1(-log)));
    return Math.sin(Math.min(Math.max(angle, 0), Math.PI / 2)) ** 2;
  },
  none: () => NaN,
};

/** A curve with its intervals. They are taken from `logSurv`, and so hold where the curve underflows. */
export function curveOf(
  parts: Omit<SurvivalCurve, "surv" | "lower" | "upper">,
  logSurv: Float64Array,
  { confInt = 0.95, confType = "log" }: CurveIntervals,
): SurvivalCurve {
  const z = normalQuantile((1 + confInt) / 2);
  const [lower, upper] = [-z, z].map((side) =>
    logSurv.map((log, i) =>
      log === -Infinity
        ? NaN
        : Math.min(
            1,
            Math.max(0, ENDS[log === 0 && confType !== "none" ? "log" : confType](log, side * parts.stdErr[i])),
          ),
    ),
  );
  return { ...parts, surv: logSurv.map(Math.exp), lower, upper };
}

/** A curve at some times. If they rise, events and censorings are counted since the time before, and otherwise at each. */
export function curveAt(curve: SurvivalCurve, time: Float64Array): SurvivalCurve {
  const places = Array.from(time, (at) => lastAtOrBefore(curve.time, at, -1));
  const step = (values: Float64Array, initial: number): Float64Array =>
    Float64Array.from(places, (i) => values[i] ?? initial);
  const rises = time.every((at, k) => k === 0 || at > time[k - 1]);
  const since = (counts: Float64Array): Float64Array =>
    Float64Array.from(places, (i, k) =>
      rises ? sumOf(counts.subarray((places[k - 1] ?? -1) + 1, i + 1)) : curve.time[i] === time[k] ? counts[i] : 0,
    );
  const [surv, lower, upper] = [curve.surv, curve.lower, curve.upper].map((values) => step(values, 1));
  const [stdErr, cumhaz, stdChaz] = [curve.stdErr, curve.cumhaz, curve.stdChaz].map((values) => step(values, 0));
  const nRisk = Float64Array.from(places, (i, k) => curve.nRisk[curve.time[i] === time[k] ? i : i + 1] ?? 0);
  return {
    ...curve,
    time,
    nRisk,
    nEvent: since(curve.nEvent),
    nCensor: since(curve.nCensor),
    surv,
    lower,
    upper,
    stdErr,
    cumhaz,
    stdChaz,
  };
}

/** A product of fractions is this near to the level that it equals. */
const LEVEL = 1e-8;

/** When a step function first falls to `level`. If it rests there, it is the middle of that rest, which may last until `end`. */
export function timeAtLevel(time: Float64Array, values: Float64Array, level: number, end?: number): number {
  const reached = values.findIndex((value) => value <= level + LEVEL);
  if (reached < 0) return NaN;
  const passed = values.findIndex((value) => value < level - LEVEL);
  return (time[reached] + (time[passed] ?? end ?? time[reached])) / 2;
}

/** The area under a curve up to `end`, and its standard error. */
export function restrictedMean({ time, surv, nRisk, nEvent }: SurvivalCurve, end: number): [number, number] {
  let [area, variance, until] = [0, 0, end];
  for (let i = lastAtOrBefore(time, end, -1); i >= 0; until = time[i--]) {
    area += surv[i] * (until - time[i]);
    if (nRisk[i] > nEvent[i]) variance += (area * area * nEvent[i]) / (nRisk[i] * (nRisk[i] - nEvent[i]));
  }
  return [area + until - Math.min(0, time[0]), Math.sqrt(variance)];
}
