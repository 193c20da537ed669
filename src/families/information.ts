import { ZERO } from "../expr/algebra";
import { differentiate } from "../expr/differentiate";
import { fold, namesIn, template } from "../expr/substitute";
import type { Expr } from "../parser/expr";
import { perFamily, predictorOf, type Family } from "./family";
import { LinkScale } from "./link-scale";
import { countsZeroWeights, meanOf, observedLoss, type Loss } from "./loss";

/** The degree of an expression as a polynomial in `y`, or infinity if it is none. */
function degreeInResponse(root: Expr): number {
  return fold<number>(root, (expr, degrees) => {
    if (expr.kind !== "call") return Number(expr.kind === "name" && expr.name === "y");
    const [first, ...rest] = degrees;
    if (["+", "-", "("].includes(expr.name) || (expr.name === "ifelse" && first === 0)) return Math.max(...degrees);
    if (expr.name === "*" || expr.name === "weigh") return first + rest[0];
    if ((expr.name === "/" || expr.name === "xlogy") && rest[0] === 0) return first;
    return degrees.every((degree) => degree === 0) ? 0 : Infinity;
  });
}

/**
 * The loss with the expected information of the first parameter, where the variance gives it. It does if the score is
 * linear in `y`, as in an exponential family, and then the other parameters are orthogonal to the mean. For the beta or
 * Student's t the same formula would give wrong standard errors.
 */
export const expectedLoss = perFamily((family: Family): Loss | undefined => {
  const observed = observedLoss(family);
  const mean = meanOf(family);
  const readsOthers = family.parameters.some((_, k) => k > 0 && namesIn(mean).has(predictorOf(k).name));
  if (!family.variance || readsOthers || countsZeroWeights(family) || degreeInResponse(observed.gradient[0]) !== 1)
    return undefined;
  const slope = differentiate(mean, predictorOf(0).name);
  const variance = new LinkScale(family.parameters).rewrite(family.variance);
  const information = template("weight * weigh(slope, slope / variance)", { slope, variance });
  return {
    ...observed,
    hessian: observed.hessian.map(([, ...rest], j) => [j === 0 ? information : ZERO, ...rest]),
  };
});
