import { negative, ONE, simplify, times } from "../expr/algebra";
import { differentiate } from "../expr/differentiate";
import { fold, namesIn, substitute, template, withArguments } from "../expr/substitute";
import { call, name, number, type Expr } from "../parser/expr";
import { perFamily, predictorOf, type GlmFamily } from "./family";
import { complemented, LinkScale } from "./link-scale";
import { halfDeviance, lossOf, marginsOf, meanOf, WEIGHT, type Loss } from "./loss";

/** The per-row quantities of a GLM, in terms of its linear predictor and at a dispersion of 1. */
export interface GlmTerms {
  /** Half the deviance, with its expected curvature: Newton's method on this is IRLS. */
  readonly expected: Loss;
  /** The same with its observed curvature. */
  readonly observed: Loss;
  readonly deviance: Expr;
  /** d logLik / d eta */
  readonly score: Expr;
  /** IRLS's working weight, weight * (d mu / d eta)² / variance. */
  readonly information: Expr;
  readonly residuals: Readonly<Record<"response" | "working" | "pearson" | "deviance", Expr>>;
  /** -1 or 1 where the response is fitted exactly only as eta goes to that infinity, and otherwise 0. */
  readonly edge: Expr;
  /** The deviance is quadratic in eta, so one step of least squares solves it. */
  readonly isLinear: boolean;
}

export const glmTerms = perFamily((family: GlmFamily): GlmTerms => {
  const [{ name: parameter, link }] = family.parameters;
  const eta = predictorOf(0).name;
  const scale = new LinkScale(family.parameters);
  const mu = meanOf(family);

  // The derivatives leave the range's guard to the value, and are simpler for it.
  const { gradient, hessian } = lossOf(times(WEIGHT, times(number(0.5), scale.rewrite(family.deviance))), 1);
  const value = halfDeviance(family, link.image === "unit");

  // The observed curvature is linear in y, so its expectation has mu in place of y.
  const [mean, complement] = [name(parameter), call("-", ONE, name(parameter))].map((part) => scale.rewrite(part));
  const information = expectation(hessian[0][0], mean, complement);

  const parts = { mu, slope: differentiate(mu, eta), variance: scale.rewrite(family.variance), value };
  const linkOfY = substitute(link.link, new Map([["mu", template("y")]]));
  return {
    expected: { value, gradient, hessian: [[information]] },
    observed: { value, gradient, hessian },
    deviance: template("2 * value", parts),
    score: negative(gradient[0]),
    information,
    residuals: {
      response: template("y - mu", parts),
      working: template("weigh(y - mu, 1 / slope)", parts),
      pearson: template("weigh(y - mu, sqrt(weight / variance))", parts),
      deviance: template("ifelse(y > mu, 1, -1) * sqrt(pmax(2 * value, 0))", parts),
    },
    edge: template("ifelse(y < 0, 0, (eta == Inf) - (eta == -Inf))", { eta: linkOfY }),
    isLinear: !namesIn(hessian[0][0]).has(eta) && marginsOf(family).length === 0,
  };
});

function expectation(expr: Expr, mean: Expr, complement: Expr): Expr {
  const isY = (part: Expr | undefined): boolean => part?.kind === "name" && part.name === "y";
  const replaced = fold<Expr>(expr, (part, args) => {
    if (isY(part)) return mean;
    if (isY(complemented(part))) return complement;
    return part.kind === "call" ? withArguments(part, args) : part;
  });
  return simplify(replaced);
}
