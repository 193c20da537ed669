import { choleskyInAnyOrder, invertCholesky } from "../linalg/cholesky";
import { leadsWithOnes, type Basis } from "./basis";
import { columnSquares } from "./rank";

/** With fewer dense columns, rounding them to singles costs what it saves. */
const FEWEST_COLUMNS = 32;
/** Up to this many rows, a fit gives R's digits. */
const FEWEST_ROWS = 20_000;
/** A variance's relative error is up to about 5e-8 times its inflation factor, and mostly far less. */
const MOST_INFLATION = 10;
/** Sums of squares up to this size, and down to its inverse, have terms well inside a single's range. */
const LARGEST_SQUARES = 1e18;

/** Whether X'WX is large enough to be worth taking in single precision, at half the cost. */
export const gainsFromSingles = ({ layout }: Basis, rows: number): boolean =>
  layout.dense.length >= FEWEST_COLUMNS && rows > FEWEST_ROWS;

/**
 * Whether an X'WX that was taken in single precision has an accurate inverse: each dense column is in range, and has a
 * small variance inflation factor. A negative weight makes the matrix NaN, which fails.
 */
export function isAccurateInSingles(basis: Basis, gram: Float64Array): boolean {
  const { firstDense } = basis.layout;
  const size = basis.columns.length;
  const factor = choleskyInAnyOrder(gram, size);
  if (factor.weak.length > 0) return false;
  const inverse = invertCholesky(factor);
  const { centred } = columnSquares(basis, gram);
  return basis.columns.every(({ indices: [index] }, k) => {
    if (index < firstDense || (index === firstDense && leadsWithOnes(basis.layout))) return true;
    const inRange = centred[k] < LARGEST_SQUARES && centred[k] > 1 / LARGEST_SQUARES;
    return inRange && centred[k] * inverse[k * size + k] < MOST_INFLATION;
  });
}
