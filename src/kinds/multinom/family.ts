import { shareOf } from "../../design/categories";
import type { ModelFrame } from "../../design/model-frame";
import { minus, over, plus, times, ZERO } from "../../expr/algebra";
import { template } from "../../expr/substitute";
import { linkNamed } from "../../families/links";
import { call, name, type Expr } from "../../parser/expr";
import { categorical, type Categorical } from "../categorical/kind";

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
