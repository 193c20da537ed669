import { TildefitError } from "../errors";
import { companionsOf, isDensity, isOfWholeNumbers } from "../expr/densities";
import { namesIn, substitute } from "../expr/substitute";
import { deparse } from "../parser/deparse";
import { isCall, name, type Expr } from "../parser/expr";
import type { Family } from "./family";
import { expressionOf, withPi } from "./formulas";

/** The fields of a family's definition that give its distribution. */
interface Written {
  readonly name: string;
  readonly cdf?: string | Expr;
  readonly quantile?: string | Expr;
}

type Distribution = Pick<Family, "cdf" | "quantile">;

const P = name(".p");

/** What follows from a log-density that is one of R's densities of `y`, or of the successes among its trials. */
function ofDensity(logDensity: Expr | undefined): Distribution {
  const density = logDensity && isCall(logDensity, "log") ? logDensity.args[0] : logDensity;
  if (density?.kind !== "call" || !isDensity(density)) return {};
  const { x, cdf, quantile } = companionsOf(density, P);
  if (cdf.args.slice(1).some((parameter) => namesIn(parameter).has("y"))) return {};
  if (deparse(x) === "y") return { cdf, quantile };
  return isOfWholeNumbers(cdf) && ["y * trials", "trials * y"].includes(deparse(x)) ? { cdf } : {};
}

/** A family's distribution function and its inverse. `check` refuses a formula that reads more than the `variables`. */
export function readDistribution(
  written: Written,
  logDensity: Expr | undefined,
  variables: readonly string[],
  check?: (field: string, text: unknown, variables: string[]) => unknown,
): Distribution {
  const refuse = (reason: string): TildefitError =>
    new TildefitError("bad-family", `The family ${written.name} ${reason}`);
  check?.("cdf", written.cdf, [...variables]);
  check?.("quantile", written.quantile, [...variables.filter((variable) => variable !== "y"), "p"]);
  if (written.quantile && variables.includes("p"))
    throw refuse('has a quantile at p, so it cannot call a parameter "p".');
  const known = written.cdf ? {} : ofDensity(logDensity);
  const [cdf, inverse] = (["cdf", "quantile"] as const).map((field) => {
    const formula = expressionOf(written[field]) ?? known[field];
    return formula && withPi(formula, variables);
  });
  const quantile = written.quantile && inverse ? substitute(inverse, new Map([["p", P]])) : inverse;
  if (cdf && !namesIn(cdf).has("y")) throw refuse("has a cdf that never reads the response, y.");
  if (quantile && !cdf) throw refuse("has a quantile, so it needs a cdf too.");
  return { cdf, quantile };
}
