import { minus, over, plus, times } from "../../expr/algebra";
import { substitute } from "../../expr/substitute";
import { predictorOf } from "../../families/family";
import type { ByLevel } from "../../fitted/conventions";
import type { MeansMode } from "../../fitted/means-modes";
import { name, number, type Expr } from "../../parser/expr";
import type { CategoricalFit } from "../categorical/kind";
import { errorCdf, type OrdinalLink } from "./family";

/** The modes of `emmeans`. The latent response is measured from the mean of the thresholds. */
export function ordinalModes({ family, predictions }: CategoricalFit, link: OrdinalLink): Record<string, MeansMode> {
  const [eta, ...zeta] = family.parameters.map((_, k) => predictorOf(k));
  const cuts = family.parameters.slice(1).map((threshold) => threshold.name);
  const byCut = (expr: Expr): Pick<MeansMode, "quantity" | "column"> => ({
    quantity: { levels: cuts, exprs: zeta.map((own) => substitute(expr, new Map([["eta", minus(own, eta)]]))) },
    column: "cut",
  });
  const [probs, cdf] = [predictions.probs as ByLevel, errorCdf(link)];
  const scale = { name: link === "logistic" ? "logit" : link, inverse: cdf, heading: "cumprob" };
  return {
    latent: { quantity: minus(eta, over(zeta.reduce<Expr>(plus, number(0)), number(zeta.length))) },
    "linear.predictor": { ...byCut(name("eta")), scale },
    "cum.prob": { ...byCut(cdf), heading: "cumprob" },
    "exc.prob": { ...byCut(minus(number(1), cdf)), heading: "exc.prob" },
    prob: { quantity: probs, heading: "prob" },
    "mean.class": { quantity: probs.exprs.map((p, j) => times(number(j + 1), p)).reduce(plus), heading: "mean.class" },
  };
}
