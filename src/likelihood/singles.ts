import { invertCholesky, type Cholesky } from "../linalg/cholesky";
import { leadsWithOnes, type Basis } from "./basis";
import type { Rows } from "./pass";
import { columnSquares, type Rank } from "./rank";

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

/** Whether each dense column is in range, and has a variance inflation factor that `inflation` finds small enough. */
function isTame(basis: Basis, gram: Float64Array, inflation: (column: number, centred: number) => number): boolean {
  const { coded } = basis.layout;
  const { centred } = columnSquares(basis, gram);
  return basis.columns.every(({ indices: [index] }, k) => {
    if (index < coded || (index === coded && leadsWithOnes(basis.layout))) return true;
    const inRange = centred[k] < LARGEST_SQUARES && centred[k] > 1 / LARGEST_SQUARES;
    return inRange && inflation(k, centred[k]) < MOST_INFLATION;
  });
}

/** Whether single precision is worth a try on more rows like these. The pivots bound the inflation from below. */
export function maySuitSingles({ basis, normal, factor }: Rank): boolean {
  return (
    basis.layout.dense.length >= FEWEST_COLUMNS &&
    isTame(basis, normal.gram, (k, centred) => centred / factor.pivots[k])
  );
}

/** Whether an X'WX that was taken in single precision has an accurate inverse. */
export function suitsSingles(basis: Basis, gram: Float64Array, factor: Cholesky): boolean {
  const inverse = invertCholesky(factor);
  return isTame(basis, gram, (k, centred) => centred * inverse[k * (factor.size + 1)]);
}
