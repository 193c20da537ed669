import { contextOptionNames, createContext, type Context, type ContextOptions } from "../context";
import { checkOptions } from "../suggest";
import { runSync } from "../task";
import { coefficientTests, type TidyRow } from "./coefficient-tests";
import { confidenceIntervals, type IntervalRequest } from "./confidence";
import type { FittedModel } from "./fitted-model";
import { variancesFrom } from "./wald";

/** The options of `tidy`. A `vcov` replaces the model's own in the errors, the tests and the intervals. */
export interface TidyOptions extends Omit<IntervalRequest, "df">, ContextOptions {
  /** Adds `confLow` and `confHigh`, as `confint` gives them. */
  readonly confInt?: boolean;
  /**
   * Gives odds or rate ratios: the estimates and their intervals are exponentiated, but not the standard errors, and
   * not constants such as theta, which are on their own scale already.
   */
  readonly exponentiate?: boolean;
}

export function tidyRows(model: FittedModel, options: TidyOptions, shared?: Context): TidyRow[] {
  checkOptions("tidy", options, ["confInt", "level", "method", "exponentiate", "vcov", ...contextOptionNames]);
  const { fit } = model;
  const rows = coefficientTests(fit, options.vcov && variancesFrom(fit, options.vcov));
  const scales = fit.predictors.flatMap(({ names, natural }) =>
    names.map(() => (options.exponentiate && !natural ? Math.exp : Number)),
  );
  const intervals = options.confInt
    ? runSync(confidenceIntervals(model, [...rows.keys()], options, shared ?? createContext(options)))
    : [];
  return rows.map((row, j) => ({
    ...row,
    estimate: scales[j](row.estimate),
    ...(options.confInt && { confLow: scales[j](intervals[j][0]), confHigh: scales[j](intervals[j][1]) }),
  }));
}
