import type { Context } from "../../context";
import { TildefitError } from "../../errors";
import { asTexts, type PlainColumn } from "../../expr/functions/coerce";
import type { Expr } from "../../parser/expr";
import { checkChoice } from "../../suggest";
import { checkLevel } from "../confidence";
import { inOrder } from "./contrasts";
import {
  byColumnsOf,
  covarianceBetween,
  estimateOf,
  groupsOf,
  standardErrorOf,
  type Means,
  type MeansInference,
} from "./means";
import {
  adjustedPValues,
  adjustments,
  criticalValues,
  intervalAdjustment,
  meansWithPairs,
  sides,
  type Adjustment,
  type Side,
  type TestFamily,
} from "./multiplicity";
import { backTransform } from "./scale";

/** A mean or a contrast. What the model cannot give is NaN. */
export interface MeanEstimate {
  readonly estimate: number;
  readonly stdError: number;
  readonly df: number;
  /** With intervals. */
  readonly confLow?: number;
  readonly confHigh?: number;
  /** With tests. */
  readonly null?: number;
  readonly statistic?: number;
  readonly pValue?: number;
}

/** Means or contrasts as they are reported. */
export interface MeansSummary {
  readonly labels: ReadonlyMap<string, PlainColumn>;
  readonly by: readonly string[];
  readonly groups: readonly (readonly number[])[];
  readonly heading: string;
  readonly rows: readonly MeanEstimate[];
  readonly notes: readonly string[];
}

type Settings = Required<Omit<MeansInference, "infer" | "df" | "by">> & { intervals: boolean; tests: boolean };

/** Tukey's method holds for all the differences of one set of means. Elsewhere Šidák's takes its place. */
function adjustmentOf(means: Means, by: readonly string[], side: Side, context: Context): Adjustment {
  const adjust = checkChoice("adjust", means.inference.adjust ?? "none", adjustments);
  const isOneSided = side !== "two-sided" && ["tukey", "scheffe", "dunnettx"].includes(adjust);
  if (!isOneSided && (adjust !== "tukey" || means.pairedWithin?.join() === by.join())) return adjust;
  const need = isOneSided ? "two-sided tests" : "one set of pairwise comparisons";
  context.warn("inference", `The adjustment "${adjust}" is for ${need}, so "sidak" is used instead.`);
  return "sidak";
}

function settingsOf(means: Means, by: readonly string[], context: Context): Settings {
  const { type = "link", infer = [true, false], level, null: tested = 0, side = "two-sided", df = 1 } = means.inference;
  if (!Number.isFinite(tested)) throw new TildefitError("bad-argument", `null must be a finite number, not ${tested}.`);
  if (!(df > 0)) throw new TildefitError("bad-argument", `df must be a positive number, not ${df}.`);
  const [intervals, tests = intervals] = [infer].flat();
  return {
    type: checkChoice("type", type, ["link", "response"]),
    side: checkChoice("side", side, sides),
    adjust: adjustmentOf(means, by, side, context),
    level: checkLevel(level),
    null: tested,
    intervals,
    tests,
  };
}

/** The rows of one group, on the scale of the link. Those that have an error form its family of tests. */
function groupRows(means: Means, group: readonly number[], settings: Settings, context: Context): MeanEstimate[] {
  const { adjust, side, intervals, tests } = settings;
  const estimands = group.map((row) => means.estimands[row]);
  const rows = estimands.map((estimand): MeanEstimate => {
    const stdError = standardErrorOf(estimand);
    const df = Number.isNaN(stdError) ? NaN : (means.inference.df ?? means.degreesOfFreedom(estimand.gradient));
    const [ends, test] = [
      { confLow: NaN, confHigh: NaN },
      { null: settings.null, statistic: NaN, pValue: NaN },
    ];
    return { estimate: estimateOf(estimand), stdError, df, ...(intervals && ends), ...(tests && test) };
  });
  const tested = [...rows.keys()].filter((i) => rows[i].stdError > 0);
  const correlation = (i: number, j: number): number =>
    covarianceBetween(estimands[i], estimands[j]) / rows[i].stdError / rows[j].stdError;
  const family: TestFamily = {
    size: tested.length,
    isOneSided: side !== "two-sided",
    correlations() {
      context.allocate(tested.length ** 2);
      return Float64Array.from(tested.flatMap((i) => tested.map((j) => correlation(i, j))));
    },
  };
  const statistics = tested.map((i) => (rows[i].estimate - settings.null) / rows[i].stdError);
  const directed = statistics.map((t) => (side === "less" ? -t : side === "greater" ? t : Math.abs(t)));
  const pValues = tests
    ? adjustedPValues(
        adjust,
        family,
        directed,
        tested.map((i) => rows[i].df),
      )
    : [];
  const critical = criticalValues(adjust, family, settings.level);
  tested.forEach((i, place) => {
    if (tests) rows[i] = { ...rows[i], statistic: statistics[place], pValue: pValues[place] };
    if (!intervals) return;
    const { estimate, stdError, df } = rows[i];
    const confLow = side === "less" ? -Infinity : estimate - critical(df) * stdError;
    const confHigh = side === "greater" ? Infinity : estimate + critical(df) * stdError;
    rows[i] = { ...rows[i], confLow, confHigh };
  });
  return rows;
}

/** Estimates and intervals are taken back as they are, and errors by the delta method. Tests stay as they were. */
function backTransformed(rows: readonly MeanEstimate[], inverse: Expr): MeanEstimate[] {
  const [estimates, lows, highs, nulls] = (["estimate", "confLow", "confHigh", "null"] as const).map((key) =>
    backTransform(
      inverse,
      rows.map((row) => row[key] ?? NaN),
    ),
  );
  return rows.map((row, i) => {
    const [estimate, slope] = [estimates.values[i], estimates.slopes[i]];
    const [low, high] = (slope < 0 ? [highs, lows] : [lows, highs]).map(({ values }) => values[i]);
    // An end on the wrong side has passed a pole, as that of 1 / eta.
    const ends = { confLow: low > estimate ? -Infinity : low, confHigh: high < estimate ? Infinity : high };
    return {
      ...row,
      estimate,
      stdError: Math.abs(slope) * row.stdError,
      ...("confLow" in row && ends),
      ...("null" in row && { null: nulls.values[i] }),
    };
  });
}

function notesOf({ scale, averagedOver }: Means, settings: Settings, sizes: readonly number[]): string[] {
  const { adjust, intervals, tests, side, type, level } = settings;
  const [size] = sizes;
  const method = (name: Adjustment, noun: string): string => {
    if (sizes.some((other) => other !== size)) return `${name} method for families of varying size`;
    if (name !== "tukey") return `${name} method for ${size} ${noun}`;
    return `tukey method for comparing a family of ${Number(meansWithPairs(size).toFixed(2))} estimates`;
  };
  const isAdjusted = adjust !== "none" && sizes.some((count) => count > 1);
  const isBack = type === "response" && scale?.inverse !== undefined;
  const remedy = type === "response" ? " For differences on the scale of the response, use regrid()." : "";
  return [
    averagedOver.length > 0 && `Results are averaged over the levels of: ${averagedOver.join(", ")}`,
    scale && !isBack && `Results are given on the ${scale.name} (not the response) scale.${remedy}`,
    intervals && `Confidence level used: ${level}`,
    intervals && isAdjusted && `Conf-level adjustment: ${method(intervalAdjustment(adjust), "estimates")}`,
    intervals && isBack && `Intervals are back-transformed from the ${scale.name} scale`,
    tests && isAdjusted && `P value adjustment: ${method(adjust, "tests")}`,
    tests && side !== "two-sided" && `P values are ${side === "less" ? "left" : "right"}-tailed`,
    tests && isBack && `Tests are performed on the ${scale.name} scale`,
  ].filter((note) => typeof note === "string");
}

/** The estimates of means or contrasts, with their intervals and tests. */
export function summariseMeans(means: Means, context: Context): MeansSummary {
  const by = byColumnsOf(means);
  const [settings, groups] = [settingsOf(means, by, context), groupsOf(means, by)];
  const rows: MeanEstimate[] = [];
  for (const group of groups) groupRows(means, group, settings, context).forEach((row, i) => (rows[group[i]] = row));
  const sizes = groups.map((group) => group.filter((row) => rows[row].stdError > 0).length);
  const { labels, heading, scale } = means;
  const summary = { labels, by, groups, heading, rows, notes: notesOf(means, settings, sizes) };
  if (settings.type === "link" || !scale?.inverse) return summary;
  const ratios = scale.ofContrasts === undefined ? [] : [scale.ofContrasts];
  const asRatios = (column: string): PlainColumn =>
    inOrder(asTexts(labels.get(column)!).map((label) => String(label).replaceAll(" - ", " / ")));
  return {
    ...summary,
    labels: new Map([...labels, ...ratios.map((column) => [column, asRatios(column)] as const)]),
    heading: scale.heading,
    rows: backTransformed(rows, scale.inverse),
  };
}
