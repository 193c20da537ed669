import { TildefitError } from "../errors";
import { ONE } from "../expr/algebra";
import { expandDensities, isDistributionFunction, isOfWholeNumbers } from "../expr/densities";
import { fold, namesIn, template } from "../expr/substitute";
import { call, number, type Expr } from "../parser/expr";
import { perFamily, type Family } from "./family";
import { complemented } from "./link-scale";

/** log P(Y ≤ y) and log P(Y > y), in primitives. Each keeps its digits where the other rounds to 0. */
export type LogTails = readonly [lower: Expr, upper: Expr];

/** One minus a distribution function, written so that nothing is first added to 1 and then taken from it. */
export function complementOf(cdf: Expr): Expr {
  if (cdf.kind === "number") return number(1 - cdf.value);
  if (cdf.kind !== "call") return call("-", ONE, cdf);
  const [first, ...rest] = cdf.args;
  if (cdf.name === "(") return complementOf(first);
  if (cdf.name === "ifelse") return call("ifelse", first, ...rest.map(complementOf));
  if (cdf.name === "+" && rest.length === 1) return call("-", complementOf(first), rest[0]);
  return complemented(cdf) ?? call("-", ONE, cdf);
}

/** The distribution function on the whole line. A formula need hold only where the response can be. */
export function cdfOf({ cdf, support }: Family): Expr | undefined {
  if (!cdf || support.mean === "real" || isDistributionFunction(cdf)) return cdf;
  return template("ifelse(y < 0, 0, cdf)", { cdf });
}

export const logTailsOf = perFamily((family: Family): LogTails | undefined => {
  const cdf = cdfOf(family);
  if (!cdf) return undefined;
  const [lower, upper] = [cdf, family.survival ?? complementOf(cdf)].map((tail) => expandDensities(call("log", tail)));
  return [lower, upper];
});

/** The distance between the values of a discrete response. A continuous one has none. */
export const stepOf = perFamily(({ cdf, support }: Family): Expr | undefined => {
  const isDiscrete = cdf && fold<boolean>(cdf, (expr, args) => isOfWholeNumbers(expr) || args.includes(true));
  if (support.name !== "proportion") return isDiscrete || support.name === "count" ? ONE : undefined;
  return !cdf || isDiscrete || namesIn(cdf).has("trials") ? template("1 / trials") : undefined;
});

/** The error for a family that lacks the distribution function which `purpose` needs. */
export function noDistribution({ name, logDensity }: Family, purpose: string): TildefitError {
  const remedy = logDensity ? " A family of your own can give it as cdf." : "";
  return new TildefitError(
    "unsupported",
    `${purpose} a distribution function, and the ${name} family has none.${remedy}`,
  );
}
