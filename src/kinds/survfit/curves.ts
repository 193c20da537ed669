import { printable, TildefitError } from "../../errors";
import { sumOf } from "../../numeric/sums";
import { toVector } from "../../optim/objective";
import { printGrid } from "../../report/layout";
import { printMatrix } from "../../report/matrices";
import { missingLines } from "../../report/model-summary";
import { formatNumber, formatNumbers } from "../../report/numbers";
import { finiteRange } from "../../report/plots/thinning";
import { INSPECT } from "../../report/printing";
import type { LabelledMatrix } from "../../results";
import { checkChoice, checkOptions } from "../../suggest";
import { curveAt, restrictedMean, timeAtLevel, type CurveIntervals, type SurvivalCurve } from "./curve";

/** The times at which `SurvivalCurves.at` gives the curves. */
export interface CurveTimes {
  /** The default is each curve's times of events, or with `censored` all its times. */
  readonly times?: ArrayLike<number>;
  readonly censored?: boolean;
  /** Keeps the times after a curve's last, at which nobody is at risk. */
  readonly extend?: boolean;
}

export const meanEnds = ["common", "individual", "none"] as const;

/** The time that mean survival is taken up to: a number, the last time of all the curves, or each curve's own last. */
export type MeanEnd = number | "common" | "individual" | "none";

/** What `survfit` gives: Kaplan-Meier curves, or those that a Cox model predicts. */
export class SurvivalCurves {
  readonly confInt: number;
  readonly confType: NonNullable<CurveIntervals["confType"]>;

  /** @internal */
  constructor(
    readonly curves: readonly SurvivalCurve[],
    readonly call: string,
    { confInt = 0.95, confType = "log" }: CurveIntervals,
    /** Rows left out for missing values. */
    readonly missing = 0,
  ) {
    this.confInt = confInt;
    this.confType = confType;
  }

  /** A label for each curve. A single curve may have none. */
  get labels(): string[] {
    return this.curves.map(({ name, row }) => [name ?? [], row === undefined ? [] : row + 1].flat().join(", "));
  }

  /** @internal */
  with(curves: readonly SurvivalCurve[]): SurvivalCurves {
    return new SurvivalCurves(curves, this.call, this, this.missing);
  }

  /** The curves at some times, as R's `summary` lists them. */
  at(options: CurveTimes = {}): SurvivalCurve[] {
    checkOptions("at", options, ["times", "censored", "extend"]);
    const { times, censored, extend } = options;
    const wanted = times === undefined ? undefined : toVector(times, "times");
    if (wanted?.some(Number.isNaN)) throw new TildefitError("bad-argument", "times cannot be missing.");
    return this.curves.map((curve) => {
      const { time, nEvent } = curve;
      return curveAt(
        curve,
        wanted?.filter((at) => extend || at <= time.at(-1)!) ?? time.filter((_, i) => censored || nEvent[i] > 0),
      );
    });
  }

  /** The times by which these shares have had their event, with a row for each curve. One that is not reached is NaN. */
  quantile(probs: readonly number[] = [0.25, 0.5, 0.75]): Record<"quantile" | "lower" | "upper", LabelledMatrix> {
    if (!toVector(probs, "probs").every((p) => p >= 0 && p <= 1))
      throw new TildefitError("bad-argument", "probs must be between 0 and 1.");
    const [quantile, lower, upper] = (["surv", "lower", "upper"] as const).map((field) => ({
      rows: this.labels,
      columns: probs.map((p) => formatNumber(100 * p)),
      values: this.curves.map(({ time, [field]: values }) =>
        probs.map((p) => (p === 0 ? Math.min(0, time[0]) : timeAtLevel(time, values, 1 - p, time.at(-1)))),
      ),
    }));
    return { quantile, lower, upper };
  }

  /** A row for each curve: its counts, its mean survival up to `end`, and its median with an interval. */
  table(end: MeanEnd = "common"): LabelledMatrix {
    const last = this.curves.reduce((most, { time }) => Math.max(most, time.at(-1)!), -Infinity);
    const until = typeof end === "number" ? end : checkChoice("end", end, meanEnds);
    if (Number.isNaN(until)) throw new TildefitError("bad-argument", "The time that means are taken up to is missing.");
    const meanOf = (curve: SurvivalCurve): number[] =>
      until === "none"
        ? []
        : restrictedMean(curve, until === "common" ? last : until === "individual" ? curve.time.at(-1)! : until);
    const ends = this.confType === "none" ? [] : (["lower", "upper"] as const);
    const limits = ends.map((side) => `${this.confInt}${side[0].toUpperCase()}CL`);
    return {
      rows: this.labels,
      columns: [
        "records",
        "n.max",
        "n.start",
        "events",
        ...(until === "none" ? [] : ["rmean", "se(rmean)"]),
        "median",
        ...limits,
      ],
      values: this.curves.map((curve) => [
        curve.n,
        finiteRange(curve.nRisk)[1],
        curve.nRisk[0],
        sumOf(curve.nEvent),
        ...meanOf(curve),
        ...(["surv", ...ends] as const).map((field) => timeAtLevel(curve.time, curve[field], 0.5)),
      ]),
    };
  }

  /** The text of R's `summary`. */
  summary(options: CurveTimes = {}): string {
    const [labels, percent] = [this.labels, formatNumber(100 * this.confInt)];
    const tables = this.at(options).map(({ time, nRisk, nEvent, surv, stdErr, lower, upper }, i) => {
      const estimates = [surv, surv.map((s, k) => s * stdErr[k]), ...(this.confType === "none" ? [] : [lower, upper])];
      const names = [
        "time",
        "n.risk",
        "n.event",
        "survival",
        "std.err",
        `lower ${percent}% CI`,
        `upper ${percent}% CI`,
      ];
      const cells = [
        ...[time, nRisk, nEvent].map((x) => formatNumbers(x)),
        ...estimates.map((x) => formatNumbers(x, 3)),
      ];
      const grid = printGrid({
        rows: Array.from(time, () => ""),
        columns: names.slice(0, cells.length),
        cells: cells.map((column) => column.map((cell) => cell.replace("NaN", " NA"))),
      });
      return labels[i] ? `${printable(labels[i])}\n${grid}` : grid;
    });
    return [this.#heading(), ...tables].join("\n\n");
  }

  /** The text of R's `print`. Given `end`, it has the means up to that time. */
  toString(end: MeanEnd = "none"): string {
    const { rows, columns, values } = this.table(end);
    const isShown = (_: unknown, j: number): boolean => j === 0 || j >= 3;
    const table = {
      rows,
      columns: columns.with(0, "n").filter(isShown),
      values: values.map((row) => row.filter(isShown)),
    };
    return `${this.#heading()}\n\n${printMatrix(table, 3).replaceAll("NaN", " NA")}`;
  }

  /** The curves in plain arrays. */
  toJSON(): object {
    const plain = ([key, value]: [string, unknown]): unknown[] => [
      key,
      value instanceof Float64Array ? [...value] : value,
    ];
    return { ...this, curves: this.curves.map((curve) => Object.fromEntries(Object.entries(curve).map(plain))) };
  }

  /** @internal */
  [INSPECT](): string {
    return this.toString();
  }

  #heading(): string {
    return [`Call: ${printable(this.call)}`, ...missingLines(this)].join("\n");
  }
}
