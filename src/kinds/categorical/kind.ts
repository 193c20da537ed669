import type { Context } from "../../context";
import type { SavedPart } from "../../design/saved-part";
import { TildefitError } from "../../errors";
import type { Family } from "../../families/family";
import { LinkScale } from "../../families/link-scale";
import { supportNamed } from "../../families/supports";
import type { Quantity } from "../../fitted/conventions";
import type { Fit } from "../../fitted/fit";
import type { Rows } from "../../likelihood/pass";
import { checkLimit } from "../../limits";
import type { Model } from "../../models/model";
import type { ModelRequest } from "../../models/request";
import { deparse } from "../../parser/deparse";
import { call, number, type CallExpr, type Expr } from "../../parser/expr";
import { likelihoodStatistics } from "../../report/model-summary";
import { formatNumber } from "../../report/numbers";

/** A family of categories, and what `predict` gives for it. */
export interface Categorical {
  readonly family: Family;
  readonly predictions: Readonly<Record<string, Quantity>>;
}

/** A model of a response with several categories. Its `nobs` is the sum of the weights, which count cases. */
export interface CategoricalFit extends Fit, Categorical {
  readonly levels: readonly string[];
}

/** The family of these parameters and this log-density. `probabilities` are those of the levels in turn. */
export function categorical(
  definition: Pick<Family, "name" | "parameters" | "logDensity">,
  levels: readonly string[],
  probabilities: readonly Expr[],
  more: Categorical["predictions"] = {},
): Categorical {
  const scale = new LinkScale(definition.parameters);
  // One rewriting keeps what the probabilities share.
  const { args: exprs } = scale.rewrite(call("c", ...probabilities)) as CallExpr;
  const probs = { levels, exprs };
  return {
    family: { ...definition, mean: number(NaN), support: supportNamed("real")!, estimatesDispersion: false },
    predictions: { class: { ...probs, likeliest: true }, probs, response: probs, ...more },
  };
}

export const categoricalPredictions = (fit: Fit): Categorical["predictions"] => (fit as CategoricalFit).predictions;

/** The levels of the response, of which there must be at least `fewest`. */
export function responseLevels(
  { frame }: Rows,
  { kind, formula }: ModelRequest,
  fewest: number,
  context: Context,
): readonly string[] {
  const levels = frame.categories!;
  const response = deparse(formula.response!);
  if (levels.length < fewest) {
    const remedy = levels.length === 2 ? " For two, use glm() with the binomial family." : "";
    const message = `${kind.name}() needs a response with ${fewest} or more levels, and ${response} has ${levels.length} in the rows to fit.${remedy}`;
    throw new TildefitError("bad-response", message, { at: formula.response!.at });
  }
  // Each pair of levels has a block of the Hessian, as each pair of columns has an entry.
  checkLimit(context.limits, "modelColumns", 10 * levels.length, `model columns, at 10 for each level of ${response}`);
  return levels;
}

/** A fit of the family, with its weights counted as cases. */
export function categoricalFit(fit: Fit, { predictions }: Categorical): CategoricalFit {
  const { nobs: rowCount, rank, frame, response } = fit;
  const nobs = response!.weight;
  return {
    ...fit,
    predictions,
    levels: frame.categories!,
    nobs,
    rowCount,
    dfResidual: nobs - (fit.random?.df ?? rank),
    ...(fit.random && { random: { ...fit.random, trials: nobs } }),
  };
}

/** A saved fit with its levels, from which `build` makes its predictions again. */
export function loadCategorical(
  saved: SavedPart,
  fit: Fit,
  build: (levels: readonly string[]) => Categorical,
  count: number,
): CategoricalFit {
  const levels = saved.field("levels").texts(count);
  return { ...fit, levels, predictions: build(levels).predictions };
}

export const devianceLines = (model: Model): string[] => [
  `Residual Deviance: ${formatNumber(model.deviance)}`,
  ...likelihoodStatistics(model.fit, model.goodness),
];
