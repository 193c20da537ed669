import { TildefitError } from "../../errors";
import { listOf } from "../../fitted/coefficients";
import { underived } from "../../likelihood/basis";
import { sparse } from "../../likelihood/layout";
import { number } from "../../parser/expr";
import type { Task } from "../../task";
import {
  basisOfColumns,
  less,
  regression,
  type Regression,
  type Regressor,
  type RowValue,
  type Within,
} from "./regression";

/** Positions among a model's columns. A regressor that is no instrument is endogenous. */
export interface Instrumented {
  readonly regressors: readonly number[];
  /** The exogenous regressors come first. */
  readonly instruments: readonly number[];
  readonly names: readonly string[];
}

/** Two-stage least squares. Its `residual` is that of the regressors as they are. */
export interface TwoStages extends Regression {
  readonly secondStage: Regression;
  readonly firstStages: readonly { readonly column: number; readonly stage: Regression }[];
  /** The regressors that are not aliased, and then the fitted values of the endogenous ones. */
  readonly augmented: readonly Regressor[];
}

const ZERO_VALUE: RowValue = { expr: number(0), predictors: [] };

/** Regresses each endogenous column on the instruments, and then the response on what they fit (Theil, 1953). */
export function* twoStageLeastSquares(
  within: Within,
  { regressors, instruments, names }: Instrumented,
): Task<TwoStages> {
  const pick = (positions: readonly number[]): Regressor[] => positions.map((j) => within.columns[j]);
  const { kept } = yield* regression(within, pick(regressors));
  const used = kept.map((k) => regressors[k]);
  const firstStages: TwoStages["firstStages"][number][] = [];
  const fitted = new Map<number, Regressor>();
  for (const column of used.filter((j) => !instruments.includes(j))) {
    const response = less(ZERO_VALUE, basisOfColumns(within.layout, pick([column])), [-1]);
    const stage = yield* regression(within, pick(instruments), response);
    firstStages.push({ column, stage });
    const negligible = Math.max(within.columns[column].negligible, 1e-20 * stage.explained);
    fitted.set(column, { inLayout: sparse(underived(stage.basis, stage.at)), negligible });
  }
  const secondStage = yield* regression(
    within,
    used.map((j) => fitted.get(j) ?? within.columns[j]),
  );
  const instrumentCount = firstStages[0]?.stage.kept.length ?? used.length;
  if (Math.min(secondStage.kept.length, instrumentCount) < used.length) {
    const endogenous = listOf([...fitted.keys()].map((j) => names[j]));
    const message = `The instruments do not identify ${endogenous}. Each endogenous column needs an instrument that bears on it, and that the other regressors and the absorbed effects do not explain.`;
    throw new TildefitError("degenerate", message);
  }
  const residual = less(within.response, basisOfColumns(within.layout, pick(used)), secondStage.coefficients);
  return { ...secondStage, kept, residual, secondStage, firstStages, augmented: [...pick(used), ...fitted.values()] };
}
