import { shareOf } from "../../design/categories";
import type { ModelFrame } from "../../design/model-frame";
import { minus, over, plus, times, ZERO } from "../../expr/algebra";
import { template } from "../../expr/substitute";
import { predictorOf } from "../../families/family";
import { linkNamed } from "../../families/links";
import type { MeansMode } from "../../fitted/means-modes";
import { call, name, number, type Expr } from "../../parser/expr";
import { categorical, type Categorical, type CategoricalFit } from "../categorical/kind";

/** Each level's share of a row's cases: 1 for its own level, or its part of the counts. */
export function sharesOf({ categories, inputs }: ModelFrame): Expr[] {
  const isFactor = inputs.some((input) => input.name === "y");
  return categories!.map((_, j) => (isFactor ? template("y == position", { position: j + 1 }) : shareOf(j)));
}

/** The multinomial logit: each level but the first has a linear predictor, which is its log-odds against the first. */
export function multinomialFamily(levels: readonly string[], shares?: readonly Expr[]): Categorical {
  const parameters = levels
    .slice(1)
    .map((level) => ({ name: `logit.${level}`, link: linkNamed("identity"), start: ZERO }));
  const logOdds: Expr[] = [ZERO, ...parameters.map((parameter) => name(parameter.name))];
  // Taking out the largest keeps the exponentials finite. It cancels, so it need not be differentiated.
  const largest = call(
    "held",
    logOdds.reduce((a, b) => call("pmax", a, b)),
  );
  const odds: Expr[] = logOdds.map((eta) => call("exp", minus(eta, largest)));
  const total = odds.reduce(plus);
  const observed = shares?.map((share, j) => times(share, logOdds[j])).reduce(plus);
  const logDensity = observed && minus(minus(observed, largest), call("log", total));
  return categorical(
    { name: "multinomial", parameters, logDensity },
    levels,
    odds.map((own) => over(own, total)),
  );
}

/** The modes of `emmeans`. The latent one is each level's log-probability less the mean of them all. */
export function multinomialModes({ levels, predictions }: CategoricalFit): Record<string, MeansMode> {
  const logOdds = levels.map((_, j): Expr => (j === 0 ? ZERO : predictorOf(j - 1)));
  const centre = over(logOdds.reduce(plus), number(levels.length));
  return {
    prob: { quantity: predictions.probs, heading: "prob" },
    latent: {
      quantity: { levels, exprs: logOdds.map((eta) => minus(eta, centre)) },
      scale: { name: "clr", heading: "emmean" },
    },
  };
}
