import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import type { OptionsOwner } from "../../models/kind";
import { callTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import type { Printed } from "../../report/printing";
import { runSync } from "../../task";
import type { CurveIntervals } from "./curve";
import type { SurvivalCurves } from "./curves";
import { curveOptions, kaplanMeier } from "./kaplan-meier";
import { logRankOptions, logRankTest, type LogRankSettings, type LogRankTest } from "./log-rank";

/** The options that choose the rows of a curve or of a test. */
export type SurvivalRows<Source> = Omit<ModelOptions<Source>, "offset" | "contrasts">;

/** Standard errors that allow for rows which belong together. */
export interface RobustSurvivalOptions {
  /** An expression in the columns, such as `"clinic"`. */
  readonly cluster?: string;
  /** The subject that each row belongs to. It is the cluster, if no other is given. */
  readonly id?: string;
  /** The default is true with a cluster, with weights that are not whole, or if an `id` has several events. */
  readonly robust?: boolean;
}

/** The options of `survfit`. */
export interface SurvfitOptions<Source = Data> extends SurvivalRows<Source>, CurveIntervals, RobustSurvivalOptions {
  /** 1, the default, is Kaplan and Meier's product. 2 is exp(−cumulative hazard). */
  readonly stype?: number;
  /** 1, the default, is Nelson and Aalen's hazard. 2 takes tied events one at a time, as Fleming and Harrington do. */
  readonly ctype?: number;
}

/** The options of `survdiff`. */
export interface SurvdiffOptions<Source = Data> extends Omit<SurvivalRows<Source>, "weights">, LogRankSettings {}

/** These take a formula and rows as a model does, and give no model. */
export const survfitTable: OptionsOwner = { name: "survfit", options: curveOptions, without: ["offset", "contrasts"] };
export const survdiffTable: OptionsOwner = {
  name: "survdiff",
  options: logRankOptions,
  without: ["weights", "offset", "contrasts"],
};

/** Kaplan-Meier curves: `survfit("Surv(time, status) ~ sex", { data })`. A Cox model has a method of this name. */
export function survfit(formula: FormulaLike, options: SurvfitOptions): SurvivalCurves {
  return runSync(callTyped(survfitTable, formula, options, kaplanMeier));
}

/** `survfit`, for streams too. */
export function survfitAsync(formula: FormulaLike, options: SurvfitOptions<DataSource>): Promise<SurvivalCurves> {
  return runOnSource(callTyped(survfitTable, formula, options, kaplanMeier));
}

/** The log-rank test: `survdiff("Surv(time, status) ~ arm + strata(centre)", { data })`. */
export function survdiff(formula: FormulaLike, options: SurvdiffOptions): Printed<LogRankTest> {
  return runSync(callTyped(survdiffTable, formula, options, logRankTest));
}

/** `survdiff`, for streams too. */
export function survdiffAsync(
  formula: FormulaLike,
  options: SurvdiffOptions<DataSource>,
): Promise<Printed<LogRankTest>> {
  return runOnSource(callTyped(survdiffTable, formula, options, logRankTest));
}
