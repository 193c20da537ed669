import { template } from "../expr/substitute";
import type { PredictorVariable, Rows } from "../likelihood/pass";
import { reweighted } from "../likelihood/rewritten";
import { name, type Expr } from "../parser/expr";
import type { Estimate, Separation } from "./fit";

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

/** The drift of all the working coefficients. */
export const driftOf = ({ predictors }: Pick<Estimate, "predictors">): number[] =>
  predictors.flatMap(({ basis, separation }) => basis.columns.map((_, j) => separation?.drift?.[j] ?? 0));

/** A value has levelled off if its slope along the drift is within this much, plus this share of itself. */
const [LEVEL, LEVEL_SHARE] = [1e-3, 1e-5];

/** A value that has not levelled off is on its way to infinity. */
export const limitAlongDrift = (value: number, slope: number): number =>
  Math.abs(slope) > LEVEL + LEVEL_SHARE * Math.abs(value) ? slope * Infinity : value;

/** The same in each row. */
export const rowLimitAlongDrift = (value: Expr, slope: Expr): Expr =>
  template(`ifelse(isbelow(${LEVEL} + ${LEVEL_SHARE} * abs(value), abs(slope)), slope * Inf, value)`, { value, slope });

/** ±Inf in the separated rows, and `finite` in the others. */
export function limitOf(finite: Expr): Expr {
  return template("ifelse(separated, direction * Inf, finite)", {
    separated: isSeparated(),
    direction: DIRECTION,
    finite,
  });
}
