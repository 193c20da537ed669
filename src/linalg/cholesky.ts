import { countSteps } from "../deadline";
import { zeros } from "../numeric/pool";
import { sumOfProducts } from "../numeric/sums";

/** The factor L of a symmetric matrix A = L L', over the columns that were kept. */
export interface Cholesky {
  readonly size: number;
  /** Row by row. A weak column's row holds its projection on the earlier ones, and its diagonal is 0. */
  readonly lower: Float64Array;
  /** What the earlier columns leave of each diagonal entry. */
  readonly pivots: readonly number[];
  /** Columns whose pivot was not above the tolerance. None if the matrix is positive definite. */
  readonly weak: readonly number[];
  /** The columns of A in the order that `lower` has them, unless that is their own. */
  readonly order?: readonly number[];
  /** This many columns at the start are orthogonal to each other. */
  readonly lead: number;
  inverse?: Float64Array;
}

/**
 * Factors from left to right, as R's rank rule needs, and passes over each column whose pivot is not above `tolerance`
 * times its diagonal entry. Given `scales`, the pivots are measured against those and not against the diagonal.
 */
export function cholesky(matrix: Float64Array, size: number, tolerance = 1e-15, scales?: Float64Array): Cholesky {
  return factorInOrder(matrix, size, tolerance, undefined, 0, scales);
}

/** Below this size, finding a better order takes longer than it saves. */
const REORDERED_FROM = 64;

/** Takes orthogonal columns first, as a factor's levels are, so that thousands of levels cost size² and not size³. */
export function choleskyInAnyOrder(
  matrix: Float64Array,
  size: number,
  tolerance = 1e-15,
  scales?: Float64Array,
): Cholesky {
  if (size < REORDERED_FROM) return factorInOrder(matrix, size, tolerance, undefined, 0, scales);
  const entries = Array.from({ length: size }, (_, i) => countNonzero(matrix, i * size, (i + 1) * size));
  const lead: number[] = [];
  const rest: number[] = [];
  for (const i of [...entries.keys()].sort((a, b) => entries[a] - entries[b])) {
    (lead.every((j) => matrix[i * size + j] === 0) ? lead : rest).push(i);
  }
  return factorInOrder(matrix, size, tolerance, [...lead, ...rest], lead.length, scales);
}

function countNonzero(values: Float64Array, from: number, to: number): number {
  let count = 0;
  for (let i = from; i < to; i++) count += values[i] === 0 ? 0 : 1;
  return count;
}

function factorInOrder(
  matrix: Float64Array,
  size: number,
  tolerance: number,
  order: number[] | undefined,
  lead: number,
  scales?: Float64Array,
): Cholesky {
  const lower = zeros(size * size);
  const pivots = new Array<number>(size);
  const weak: number[] = [];
  const factor = { size, lower, pivots, weak, order, lead, inverse: undefined };
  for (let i = 0, row = 0; i < size; i++, row += size) {
    countSteps(size);
    const column = order ? order[i] : i;
    if (i >= lead) forwardSubstitute(factor, matrix, column * size, lower, row, i);
    const own = matrix[column * size + column];
    const pivot = (pivots[column] = own - sumOfProducts(lower, row, lower, row, i < lead ? 0 : i));
    if (pivot > tolerance * (scales ? scales[column] : Math.abs(own))) lower[row + i] = Math.sqrt(pivot);
    else weak.push(column);
  }
  return factor;
}

/** Writes the first `count` entries of L⁻¹ b into x, where b starts at `from` and x at `to`. */
function forwardSubstitute(
  { size, lower, order, lead }: Cholesky,
  b: ArrayLike<number>,
  from: number,
  x: Float64Array,
  to: number,
  count: number,
): void {
  for (let j = 0; j < count; j++) {
    const diagonal = lower[j * size + j];
    if (diagonal === 0) continue;
    const explained = sumOfProducts(x, to, lower, j * size, j < lead ? 0 : j);
    x[to + j] = (b[from + (order ? order[j] : j)] - explained) / diagonal;
  }
}

/** Overwrites x with L'⁻¹ x. */
function backSubstitute({ size, lower, lead }: Cholesky, x: Float64Array): Float64Array {
  for (let i = x.length - 1; i >= 0; i--) {
    const diagonal = lower[i * size + i];
    const value = (x[i] = diagonal > 0 ? x[i] / diagonal : 0);
    for (let j = 0; j < i && i >= lead; j++) x[j] -= lower[i * size + j] * value;
  }
  return x;
}

/** A⁻¹ b, with 0 for weak columns. */
export function solveCholesky(factor: Cholesky, b: ArrayLike<number>): Float64Array {
  const { size, order } = factor;
  const x = zeros(size);
  forwardSubstitute(factor, b, 0, x, 0, size);
  backSubstitute(factor, x);
  if (order) x.slice().forEach((value, i) => (x[order[i]] = value));
  return x;
}

/** The coefficients of a column's regression on the kept columns before it, in a factor from left to right. */
export function regressionOf(factor: Cholesky, column: number): Float64Array {
  const row = column * factor.size;
  return backSubstitute(factor, factor.lower.slice(row, row + column));
}

/** A⁻¹, with 0 for weak columns. It is worked out once, and must not be changed. */
export function invertCholesky(factor: Cholesky): Float64Array {
  return (factor.inverse ??= invert(factor));
}

function invert(factor: Cholesky): Float64Array {
  const { size, order } = factor;
  const upper = invertLower(factor);
  const inverse = zeros(size * size);
  for (let i = 0; i < size; i++) {
    countSteps(size);
    const row = order ? order[i] : i;
    for (let j = 0; j <= i; j++) {
      const column = order ? order[j] : j;
      inverse[row * size + column] = inverse[column * size + row] = rowProduct(factor, upper, i, upper, j, i, size);
    }
  }
  return inverse;
}

/** The transpose of L⁻¹, so that every sum runs along rows. Within the lead it has only its diagonal. */
function invertLower(factor: Cholesky): Float64Array {
  const { size, lower, lead } = factor;
  const upper = zeros(size * size);
  for (let j = 0; j < size; j++) {
    countSteps(size);
    for (let i = j; i < size; i = Math.max(i + 1, lead)) {
      const diagonal = lower[i * size + i];
      if (diagonal > 0) upper[j * size + i] = (i === j ? 1 : -rowProduct(factor, lower, i, upper, j, j, i)) / diagonal;
    }
  }
  return upper;
}

/** Σ a[i, k] b[j, k] for k `from` up to `to`. Within the lead, all terms but the first are zero. */
function rowProduct(
  { size, lead }: Cholesky,
  a: Float64Array,
  i: number,
  b: Float64Array,
  j: number,
  from: number,
  to: number,
): number {
  const start = Math.max(from, lead);
  const first = from < lead ? a[i * size + from] * b[j * size + from] : 0;
  return first + sumOfProducts(a, i * size + start, b, j * size + start, to - start);
}

/** log det A over the kept columns. */
export function logDeterminant({ pivots, weak }: Cholesky): number {
  return pivots.reduce((sum, pivot, i) => (weak.includes(i) ? sum : sum + Math.log(pivot)), 0);
}
