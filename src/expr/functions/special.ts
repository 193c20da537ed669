import { logBeta, logGamma } from "../../numeric/special";
import { mapNumbers } from "./arithmetic";
import type { FunctionTable, VectorFunction } from "./vector-function";

/** Γ(x). Whole numbers are multiplied out, so that factorials are exact while a double can hold them. */
function gamma(x: number): number {
  if (x <= 0) return Number.isInteger(x) ? NaN : Math.PI / (Math.sin(Math.PI * x) * gamma(1 - x));
  if (!Number.isInteger(x) || x > 171) return Math.exp(logGamma(x));
  let product = 1;
  for (let factor = 2; factor < x; factor++) product *= factor;
  return product;
}

function choose(n: number, unrounded: number): number {
  let k = Math.round(unrounded);
  if (n < 0 && k > 0) return (k % 2 ? -1 : 1) * choose(k - n - 1, k);
  if (Number.isInteger(n) && k > 0) k = Math.min(k, n - k);
  if (k < 0) return 0;
  let product = 1;
  if (k < 1000) for (let step = 1; step <= k; step++) product = (product * (n - step + 1)) / step;
  else product = Math.exp(-Math.log1p(n) - logBeta(n - k + 1, k + 1));
  return Number.isInteger(n) ? Math.round(product) : product;
}

export function special(parameters: string[], compute: (...at: number[]) => number): VectorFunction {
  return {
    parameters,
    rowWise: parameters,
    apply: (args) =>
      mapNumbers(
        args,
        parameters.map((parameter) => args.column(parameter)),
        compute,
      ),
  };
}

export const specialFunctions: FunctionTable = {
  gamma: special(["x"], gamma),
  factorial: special(["x"], (x) => gamma(x + 1)),
  choose: special(["n", "k"], choose),
};
