import { countSteps } from "../deadline";

// The solvers need only the symmetric case, and ml-matrix would add 15 kB gzipped to every bundle that fits a model.

/** Eigenvalues in rising order, each with its vector of length 1. */
export interface Eigensystem {
  readonly values: readonly number[];
  readonly vectors: readonly Float64Array[];
}

/** A symmetric tridiagonal matrix, and the orthonormal vectors in which a given matrix has that form. */
interface Tridiagonal {
  readonly diagonal: Float64Array;
  /** Entry i joins i and i + 1. */
  readonly beside: Float64Array;
  readonly vectors: Float64Array[];
}

function dotFrom(first: number, x: Float64Array, y: Float64Array): number {
  let sum = 0;
  for (let i = first; i < x.length; i++) sum += x[i] * y[i];
  return sum;
}

/** By Householder's reflections I - vv', where v'v = 2 (Golub and Van Loan, section 8.3.1). */
function tridiagonalOf(matrix: ArrayLike<number>, size: number): Tridiagonal {
  const entries = Float64Array.from(matrix);
  const rows = Array.from({ length: size }, (_, i) => entries.subarray(i * size, (i + 1) * size));
  const vectors = rows.map((_, i) => new Float64Array(size).fill(1, i, i + 1));
  const beside = new Float64Array(size);
  for (let k = 0; k + 1 < size; k++) {
    countSteps(size * size);
    const [v, next] = [rows[k], k + 1];
    const length = Math.sqrt(dotFrom(next, v, v));
    if (length === 0) continue;
    beside[k] = v[next] > 0 ? -length : length;
    v[next] -= beside[k];
    const norm = Math.sqrt(length * Math.abs(v[next]));
    for (let i = next; i < size; i++) v[i] /= norm;

    const w = new Float64Array(size).map((_, i) => (i < next ? 0 : dotFrom(next, rows[i], v)));
    const along = dotFrom(next, v, w) / 2;
    const mixed = new Float64Array(size);
    for (let i = next; i < size; i++) w[i] -= along * v[i];
    for (let i = next; i < size; i++) {
      for (let j = next; j < size; j++) rows[i][j] -= v[i] * w[j] + w[i] * v[j];
      for (let j = 0; j < size; j++) mixed[j] += v[i] * vectors[i][j];
    }
    for (let i = next; i < size; i++) for (let j = 0; j < size; j++) vectors[i][j] -= v[i] * mixed[j];
  }
  return { diagonal: Float64Array.from(rows, (row, i) => row[i]), beside, vectors };
}

/** One implicit QR step on the rows `first` to `last`, with Wilkinson's shift (section 8.3.5). */
function shiftedStep({ diagonal, beside, vectors }: Tridiagonal, first: number, last: number): void {
  const [half, corner] = [(diagonal[last - 1] - diagonal[last]) / 2, beside[last - 1]];
  const shift = diagonal[last] - corner * (corner / (half + (half < 0 ? -1 : 1) * Math.hypot(half, corner)));
  for (let k = first, x = diagonal[first] - shift, bulge = beside[first]; k < last; k++) {
    countSteps(vectors.length);
    const length = Math.hypot(x, bulge);
    const [cos, sin] = length > 0 ? [x / length, bulge / length] : [1, 0];
    if (k > first) beside[k - 1] = length;
    const [a, b, c] = [diagonal[k], beside[k], diagonal[k + 1]];
    const moved = sin * (sin * (c - a) + 2 * cos * b);
    diagonal[k] = a + moved;
    diagonal[k + 1] = c - moved;
    x = beside[k] = cos * sin * (c - a) + (cos * cos - sin * sin) * b;
    bulge = sin * beside[k + 1];
    beside[k + 1] *= cos;
    const [upper, lower] = [vectors[k], vectors[k + 1]];
    for (let j = 0; j < upper.length; j++) {
      const entry = upper[j];
      upper[j] = cos * entry + sin * lower[j];
      lower[j] = cos * lower[j] - sin * entry;
    }
  }
}

/** Of a symmetric matrix whose entries are finite, and can be squared. */
export function symmetricEigen(matrix: ArrayLike<number>, size: number): Eigensystem {
  const form = tridiagonalOf(matrix, size);
  const { diagonal, beside, vectors } = form;
  const scale = diagonal.reduce((most, entry, i) => Math.max(most, Math.abs(entry) + Math.abs(beside[i])), 0);
  for (let last = size - 1; last > 0;) {
    let first = last;
    while (first > 0 && Math.abs(beside[first - 1]) > Number.EPSILON * scale) first--;
    if (first === last) beside[--last] = 0;
    else shiftedStep(form, first, last);
  }
  const order = [...diagonal.keys()].sort((i, j) => diagonal[i] - diagonal[j]);
  return { values: order.map((i) => diagonal[i]), vectors: order.map((i) => vectors[i]) };
}
