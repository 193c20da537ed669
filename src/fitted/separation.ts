import { template } from "../expr/substitute";
import type { PredictorVariable, Rows } from "../likelihood/pass";
import { reweighted } from "../likelihood/rewritten";
import { name, type Expr } from "../parser/expr";
import type { Separation } from "./fit";

export const DIRECTION = name(".direction");

export const isSeparated = (): Expr => template("abs(direction) > 1e-6", { direction: DIRECTION });

/** The linear predictor that is not zero in the separated rows. */
export function directionOf({ basis, direction }: Pick<Separation, "basis" | "direction">): PredictorVariable {
  return { name: DIRECTION.name, basis, coefficients: direction };
}

/** The rows that are not separated. The others are fitted exactly, and tell nothing of what is finite. */
export function unseparated(rows: Rows, separation: Pick<Separation, "basis" | "direction">): Rows {
  return reweighted(rows, template("!separated", { separated: isSeparated() }), [directionOf(separation)]);
}

/** ±Inf in the separated rows, and `finite` in the others. */
export function limitOf(finite: Expr): Expr {
  return template("ifelse(separated, direction * Inf, finite)", {
    separated: isSeparated(),
    direction: DIRECTION,
    finite,
  });
}
