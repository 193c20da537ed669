import { TildefitError } from "../errors";
import { ONE } from "../expr/algebra";
import { namesIn, template } from "../expr/substitute";
import type { Expr } from "../parser/expr";
import { expansionOf } from "./expansion";
import { perFamily, type Family, type LogTails } from "./family";

export const logTailsOf = (family: Family): LogTails | undefined => expansionOf(family).logTails;

/** The distance between the values of a discrete response. A continuous one has none. */
export const stepOf = perFamily((family: Family): Expr | undefined => {
  const [{ cdf, support }, { isDiscrete }] = [family, expansionOf(family)];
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
