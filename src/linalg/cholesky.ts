import { countSteps } from "../deadline";
import { zeros } from "../numeric/pool";
import { sumOfProducts } from "../numeric/sums";
import { Workspace } from "../numeric/workspace";
import { PositiveDefinite } from "./positive-definite";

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

/** Below this size, finding a better order and copying to the kernels take longer than they save. */
const LARGE = 64;

/**
 * Factors from left to right, as R's rank rule needs, and passes over each column whose pivot is not above `tolerance`
 * times its diagonal entry. Given `scales`, the pivots are measured against those and not against the diagonal.
 */
export function cholesky(matrix: Float64Array, size: number, tolerance = 1e-15, scales?: Float64Array): Cholesky {
  if (size >= LARGE) return factorLarge(matrix, size, tolerance, scales);
  const lower = zeros(size * size);
  const pivots = new Array<number>(size);
  const weak: number[] = [];
  const factor = { size, lower, pivots, weak, order: undefined, lead: 0, inverse: undefined };
  for (let i = 0, row = 0; i < size; i++, row += size) {
    forwardSubstitute(factor, matrix, row, lower, row, i);
    const pivot = (pivots[i] = matrix[row + i] - sumOfProducts(lower, row, lower, row, i));
    if (pivot > tolerance * (scales ? scales[i] : Math.abs(matrix[row + i]))) lower[row + i] = Math.sqrt(pivot);
    else weak.push(i);
  }
  countSteps(size * size);
  return factor;
}

/** Takes orthogonal columns first, as a factor's levels are, so that thousands of levels cost size² and not size³. */
export function choleskyInAnyOrder(
  matrix: Float64Array,
  size: number,
  tolerance = 1e-15,
  scales?: Float64Array,
): Cholesky {
  if (size < LARGE) return cholesky(matrix, size, tolerance, scales);
  const entries = Array.from({ length: size }, (_, i) => countNonzero(matrix, i * size, (i + 1) * size));
  const lead: number[] = [];
  const rest: number[] = [];
  for (const i of [...entries.keys()].sort((a, b) => entries[a] - entries[b])) {
    (lead.every((j) => matrix[i * size + j] === 0) ? lead : rest).push(i);
  }
  return factorLarge(matrix, size, tolerance, scales, [...lead, ...rest], lead.length);
}

function countNonzero(values: Float64Array, from: number, to: number): number {
  let count = 0;
  for (let i = from; i < to; i++) count += values[i] === 0 ? 0 : 1;
  return count;
}

function factorLarge(
  matrix: Float64Array,
  size: number,
  tolerance: number,
  scales?: Float64Array,
  order?: number[],
  lead = 0,
): Cholesky {
  const columns = order ?? [...Array(size).keys()];
  const floors = columns.map((i) => tolerance * (scales ? scales[i] : Math.abs(matrix[i * size + i])));
  return Workspace.lend((space) => {
    const dense = new PositiveDefinite(size, space, lead);
    const { entries, pitch } = dense;
    for (let i = 0; i < size; i++) {
      const row = columns[i] * size;
      for (let j = dense.firstOf(i); j <= i; j++) entries[i * pitch + j] = matrix[row + columns[j]];
    }
    dense.factor(floors);
    const lower = new Float64Array(size * size);
    const pivots = new Array<number>(size);
    columns.forEach((column, i) => {
      lower.set(entries.subarray(i * pitch + dense.firstOf(i), i * pitch + i + 1), i * size + dense.firstOf(i));
      pivots[column] = dense.pivots[i];
    });
    const weak = columns.filter((_, i) => lower[i * size + i] === 0);
    return { size, lower, pivots, weak, order, lead, inverse: undefined };
  });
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
  return (factor.inverse ??= factor.size < LARGE ? invertSmall(factor) : invertLarge(factor));
}

function invertSmall({ size, lower }: Cholesky): Float64Array {
  // L⁻ᵀ, so that every sum runs along rows.
  const upper = zeros(size * size);
  const inverse = zeros(size * size);
  for (let j = 0; j < size; j++) {
    for (let i = j; i < size; i++) {
      const rest = i === j ? 1 : -sumOfProducts(lower, i * size + j, upper, j * size + j, i - j);
      if (lower[i * size + i] > 0) upper[j * size + i] = rest / lower[i * size + i];
    }
    for (let k = 0; k <= j; k++)
      inverse[j * size + k] = inverse[k * size + j] = sumOfProducts(upper, j * size + j, upper, k * size + j, size - j);
  }
  countSteps(size * size);
  return inverse;
}

function invertLarge({ size, lower, lead, order = [...Array(size).keys()] }: Cholesky): Float64Array {
  return Workspace.lend((space) => {
    const dense = new PositiveDefinite(size, space, lead);
    const { entries, pitch } = dense;
    for (let i = 0; i < size; i++)
      entries.set(lower.subarray(i * size + dense.firstOf(i), i * size + i + 1), i * pitch + dense.firstOf(i));
    const triangle = dense.invert();
    const inverse = new Float64Array(size * size);
    for (let i = 0; i < size; i++) {
      for (let j = 0; j <= i; j++)
        inverse[order[i] * size + order[j]] = inverse[order[j] * size + order[i]] = triangle[i * pitch + j];
    }
    return inverse;
  });
}

/** log det A over the kept columns. */
export function logDeterminant({ pivots, weak }: Cholesky): number {
  return pivots.reduce((sum, pivot, i) => (weak.includes(i) ? sum : sum + Math.log(pivot)), 0);
}
