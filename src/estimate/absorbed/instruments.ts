import { TildefitError } from "../../errors";
import { listOf } from "../../fitted/coefficients";
import { underived } from "../../likelihood/basis";
import { sparse } from "../../likelihood/layout";
import { number } from "../../parser/expr";
import type { Task } from "../../task";
import { basisOfColumns, less, regression, type Regression, type RowValue, type Within } from "./regression";

/** Positions among a model's columns. A regressor that is no instrument is endogenous. */
export interface Instrumented {
  readonly regressors: readonly number[];
  /** The exogenous regressors come first. */
  readonly instruments: readonly number[];
  readonly names: readonly string[];
}

/** Two-stage least squares. Its `residual` is that of the regressors as they are. */
export interface TwoStages extends Regression {
  readonly firstStages: readonly { readonly column: number; readonly stage: Regression }[];
  /** The same rows, with what each first stage fits as a further column. */
  readonly augmented: Within;
}

const ZERO_VALUE: RowValue = { expr: number(0), predictors: [] };

/** Regresses each endogenous column on the instruments, and then the response on what they fit (Theil, 1953). */
export function* twoStageLeastSquares(
  within: Within,
  { regressors, instruments, names }: Instrumented,
): Task<TwoStages> {
  const { kept } = yield* regression(within, regressors);
  const endogenous = kept.filter((j) => !instruments.includes(j));
  const [firstStages, columns] = [[] as TwoStages["firstStages"][number][], [...within.columns]];
  for (const column of endogenous) {
    const response = less(ZERO_VALUE, basisOfColumns(within, [column]), [-1]);
    const stage = yield* regression({ ...within, response }, instruments);
    firstStages.push({ column, stage });
    const negligible = Math.max(columns[column].negligible, 1e-20 * stage.explained);
    columns.push({ inLayout: sparse(underived(stage.basis, stage.at)), negligible });
  }
  const augmented = { ...within, columns };
  const fitted = kept.map((j) => (endogenous.includes(j) ? within.columns.length + endogenous.indexOf(j) : j));
  const secondStage = yield* regression(augmented, fitted);
  if ([secondStage, firstStages[0]?.stage].some((stage) => stage?.kept.length < kept.length)) {
    const message = `The instruments do not identify ${listOf(endogenous.map((j) => names[j]))}. Each endogenous column needs an instrument that bears on it, and that the other regressors and the absorbed effects do not explain.`;
    throw new TildefitError("degenerate", message);
  }
  const residual = less(within.response, basisOfColumns(within, kept), secondStage.coefficients);
  return { ...secondStage, kept, residual, firstStages, augmented };
}
