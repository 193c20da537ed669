import { contextOptionNames, createContext, type Context, type ContextOptions } from "../context";
import { checkOptions } from "../suggest";
import { runSync } from "../task";
import { coefficientTests, type TidyRow } from "./coefficient-tests";
import { checkLevel, confidenceIntervals, type IntervalRequest } from "./confidence";
import type { FittedModel } from "./fitted-model";
import { tidyEffects, type EffectKind } from "./mixed/tidy";
import { variancesFrom, waldInterval } from "./wald";

/** The options of `tidy`. A `vcov` replaces the model's own in the errors, the tests and the intervals. */
export interface TidyOptions extends Omit<IntervalRequest, "df">, ContextOptions {
  /** Adds `confLow` and `confHigh`, as `confint` gives them. */
  readonly confInt?: boolean;
  /**
   * Gives odds or rate ratios: the estimates and their intervals are exponentiated, but not the standard errors, and
   * not constants such as theta, which are on their own scale already.
   */
  readonly exponentiate?: boolean;
  /** Of a mixed model: `"fixed"`, the default; `"ran_pars"` for the variance parameters; `"ran_vals"` for each level's effects. */
  readonly effects?: EffectKind | readonly EffectKind[];
}

export function tidyRows(model: FittedModel, options: TidyOptions, shared?: Context): TidyRow[] {
  checkOptions("tidy", options, [
    "confInt",
    "level",
    "method",
    "exponentiate",
    "vcov",
    "effects",
    ...contextOptionNames,
  ]);
  const { fit } = model;
  const rows = coefficientTests(fit, options.vcov && variancesFrom(fit, options.vcov));
  const scales = fit.predictors.flatMap(({ names, natural }) =>
    names.map(() => (options.exponentiate && !natural ? Math.exp : Number)),
  );
  const level = options.confInt ? checkLevel(options.level) : undefined;
  // As in broom.mixed, a mixed model's intervals agree with its tests.
  const intervals =
    level === undefined
      ? []
      : fit.random && (options.method ?? "wald") === "wald"
        ? rows.map((row) => waldInterval(row.estimate, row.stdError, level, row.df ?? Infinity))
        : runSync(confidenceIntervals(model, [...rows.keys()], options, shared ?? createContext(options)));
  const fixed = rows.map((row, j) => ({
    ...row,
    estimate: scales[j](row.estimate),
    ...(options.confInt && { confLow: scales[j](intervals[j][0]), confHigh: scales[j](intervals[j][1]) }),
  }));
  return options.effects === undefined ? fixed : tidyEffects(fit, options.effects, fixed, level);
}
