import type { Context } from "../context";
import { TildefitError } from "../errors";
import type { Fit } from "../fitted/fit";
import { testDf } from "../fitted/predict";
import type { LabelledMatrix } from "../results";
import { checkChoice } from "../suggest";
import type { Task } from "../task";
import { warnIfExact, type FittedModel } from "./fitted-model";
import { profileIntervals } from "./intervals";
import { mixedIntervals } from "./mixed/profile";
import { withRefits } from "./refit";
import { waldIntervals } from "./wald";

/** How to make confidence intervals. */
export interface IntervalRequest {
  /** The default is 0.95. */
  readonly level?: number;
  /** As in R, the default is `"profile"` for GLMs, mixed models and written likelihoods. A linear model's intervals are exact either way. */
  readonly method?: "profile" | "wald";
  /** A covariance for Wald intervals, such as `vcovHC` gives. */
  readonly vcov?: LabelledMatrix;
  /** The degrees of freedom of Wald intervals. The default is that of the model's own tests. */
  readonly df?: number;
}

export function checkLevel(level = 0.95): number {
  if (typeof level === "number" && level > 0 && level < 1) return level;
  throw new TildefitError("bad-argument", `level must be a number between 0 and 1, not ${level}.`);
}

const isProfiled = ({ conventions, method, random }: Fit): boolean =>
  (conventions.profilesIntervals === true || random !== undefined) && method !== "firth";

/** The lower and upper end for each of the parameters `chosen`: the coefficients, and then those of `profiledVariancesOf`. */
export function* confidenceIntervals(
  model: FittedModel,
  chosen: readonly number[],
  request: IntervalRequest,
  context: Context,
): Task<number[][]> {
  const { fit } = model;
  const { vcov, df = testDf(fit) } = request;
  const level = checkLevel(request.level);
  const standard = isProfiled(fit) && !vcov ? "profile" : "wald";
  const method = checkChoice("method", request.method ?? standard, vcov ? ["wald"] : ["profile", "wald"]);
  if (method === "profile" && fit.random) return yield* mixedIntervals(model, chosen, level, context);
  if (method === "profile" && !fit.conventions.sumsOfSquares) {
    return yield* withRefits(model, "profile", "A profile", context, (refits) =>
      profileIntervals(refits, chosen, level, context),
    );
  }
  warnIfExact([fit], context);
  const intervals = waldIntervals(fit, level, df, vcov);
  return chosen.map((j) => intervals[j] ?? [NaN, NaN]);
}
