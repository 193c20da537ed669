import { TildefitError } from "../errors";
import { differentiate } from "../expr/differentiate";
import { template } from "../expr/substitute";
import { isGlmFamily, perFamily, predictorOf, type Family } from "../families/family";
import { LinkScale } from "../families/link-scale";
import { meanOf } from "../families/loss";
import { glmTerms } from "../families/scoring";
import type { Expr } from "../parser/expr";
import type { Fit } from "./fit";
import { quantityOf } from "./predict";

export const residualTypes = ["deviance", "pearson", "working", "response"] as const;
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

/** R's default: plain residuals for `lm`, and otherwise the most informative that the family has. */
export function residualOf(fit: Fit, type?: ResidualType): Expr {
  const { conventions, family } = fit;
  // A model with no mean refuses here.
  quantityOf(fit, "response");
  const residuals = residualsOf(family);
  const expr =
    residuals[
      type ??
        (conventions.sumsOfSquares
          ? "response"
          : (residualTypes.find((name) => name !== "working" && residuals[name]) as ResidualType))
    ];
  if (expr) return expr;
  throw new TildefitError(
    "unsupported",
    `The ${family.name} family has no ${type === "pearson" ? "variance" : "deviance"}, and so no ${type} residuals.`,
  );
}
