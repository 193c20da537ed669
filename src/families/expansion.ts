import { expandDensities, isDistributionFunction, isOfWholeNumbers } from "../expr/densities";
import { fold, template } from "../expr/substitute";
import { call, type Expr } from "../parser/expr";
import { complementOf } from "./complement";
import { perFamily, type Expansion, type Family } from "./family";

// All that prediction needs of the table of R's distributions. The scorer has `predict/saved-expansion.ts` in its place.

/** The distribution function on the whole line. A formula need hold only where the response can be. */
export function cdfOf({ cdf, support }: Family): Expr | undefined {
  if (!cdf || support.mean === "real" || isDistributionFunction(cdf)) return cdf;
  return template("ifelse(y < 0, 0, cdf)", { cdf });
}

export const expansionOf = perFamily((family: Family): Expansion => {
  const cdf = cdfOf(family);
  const logOf = (tail: Expr): Expr => expandDensities(call("log", tail));
  return {
    logTails: cdf && [logOf(cdf), logOf(family.survival ?? complementOf(cdf))],
    quantile: family.quantile && expandDensities(family.quantile),
    isDiscrete: cdf && fold<boolean>(cdf, (expr, args) => isOfWholeNumbers(expr) || args.includes(true)),
  };
});
