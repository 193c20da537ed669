import { ONE } from "../expr/algebra";
import { call, number, type Expr } from "../parser/expr";
import { complemented } from "./link-scale";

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
