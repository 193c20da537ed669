import type { Chunk } from "../design/model-frame";
import { TildefitError } from "../errors";
import { differentiate } from "../expr/differentiate";
import { template } from "../expr/substitute";
import { isGlmFamily, perFamily, predictorOf, type Family } from "../families/family";
import { LinkScale } from "../families/link-scale";
import { meanOf } from "../families/loss";
import { glmTerms } from "../families/scoring";
import type { Expr } from "../parser/expr";
import { evaluateAt } from "./at-estimate";
import type { Fit } from "./fit";
import { quantityOf } from "./predict";
import { quantileResiduals } from "./quantile-residuals";
import { isLinearMixed } from "./random-effects";

export const residualTypes = ["deviance", "pearson", "working", "response", "quantile"] as const;
export type ResidualType = (typeof residualTypes)[number];

const residualsOf = perFamily((family: Family): Partial<Record<ResidualType, Expr>> => {
  if (isGlmFamily(family)) return glmTerms(family).residuals;
  const scale = new LinkScale(family.parameters);
  const response = template("y - mean", { mean: meanOf(family) });
  const [variance, deviance] = [family.variance, family.deviance].map((expr) => expr && scale.rewrite(expr));
  return {
    response,
    working: template("response / slope", { response, slope: differentiate(meanOf(family), predictorOf(0).name) }),
    pearson: variance && template("response * sqrt(weight / variance)", { response, variance }),
    deviance: deviance && template("sign(response) * sqrt(weight * pmax(deviance, 0))", { response, deviance }),
  };
});

export const isCensored = ({ frame }: Fit): boolean => frame.inputs.some(({ name }) => name === ".status");

/** The residuals of some rows. `seed` is for those that are drawn at random. */
export function residualsAt(fit: Fit, chunk: Chunk, type?: ResidualType, seed?: number): Float64Array {
  if (type === "quantile" || (!type && isCensored(fit))) return quantileResiduals(fit, chunk, seed);
  return evaluateAt(fit, [residualOf(fit, type)], chunk)[0];
}

/** R's default: plain residuals for `lm`, and otherwise the most informative that the family has. */
export function residualOf(fit: Fit, type?: ResidualType): Expr {
  const { conventions, family } = fit;
  if (isCensored(fit))
    throw new TildefitError("unsupported", `A censored response has no ${type} residuals. Use the type "quantile".`);
  // A model with no mean refuses here.
  quantityOf(fit, "response");
  const residuals = residualsOf(family);
  const expr =
    residuals[
      type ??
        (conventions.sumsOfSquares || isLinearMixed(fit)
          ? "response"
          : (residualTypes.find((name) => name !== "working" && residuals[name]) as ResidualType))
    ];
  if (expr) return expr;
  throw new TildefitError(
    "unsupported",
    `The ${family.name} family has no ${type === "pearson" ? "variance" : "deviance"}, and so no ${type} residuals.`,
  );
}
