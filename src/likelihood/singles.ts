import { invertCholesky, type Cholesky } from "../numeric/cholesky";
import type { Basis } from "./basis";
import type { Rows } from "./pass";
import { columnSquares } from "./rank";

/** With fewer dense columns, rounding them to singles costs what it saves. */
const FEWEST_COLUMNS = 32;
/** A variance's relative error is up to about 5e-8 times its inflation factor, and mostly far less. */
const MOST_INFLATION = 10;
/** Sums of squares up to this size, and down to its inverse, have terms well inside a single's range. */
const LARGEST_SQUARES = 1e18;

/** The same rows, with X'WX taken in single precision, at half the cost. Gradients stay exact, and so estimates do. */
export function inSingles(rows: Rows): Rows {
  return { ...rows, total: (pass) => rows.total({ ...pass, inSingles: true }) };
}

/** Whether an X'WX like `gram` is worth taking in single precision, and has an accurate inverse when it is. */
export function suitsSingles(basis: Basis, gram: Float64Array, factor: Cholesky): boolean {
  const { dense, coded } = basis.layout;
  if (dense.length < FEWEST_COLUMNS || factor.weak.length > 0) return false;
  const { centred } = columnSquares(basis, gram);
  const inverse = invertCholesky(factor);
  return basis.columns.every(({ at: [index] }, k) => {
    const isConstant = index === coded && dense[0].numbers.length + dense[0].factors.length === 0;
    if (index < coded || isConstant) return true;
    const inRange = centred[k] < LARGEST_SQUARES && centred[k] > 1 / LARGEST_SQUARES;
    return inRange && centred[k] * inverse[k * (factor.size + 1)] < MOST_INFLATION;
  });
}
