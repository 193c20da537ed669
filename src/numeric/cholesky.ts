/** The factor L of a symmetric matrix A = L L', over the columns that were kept. */
export interface Cholesky {
  readonly size: number;
  /** Row by row. A weak column's row holds its projection on the earlier ones, and its diagonal is 0. */
  readonly lower: Float64Array;
  /** What the earlier columns leave of each diagonal entry. */
  readonly pivots: readonly number[];
  /** Columns whose pivot was not above the tolerance. None if the matrix is positive definite. */
  readonly weak: readonly number[];
}

/** Σ a[i + k] b[j + k], in four chains that the processor can overlap. */
function dot(a: Float64Array, i: number, b: Float64Array, j: number, count: number): number {
  let s0 = 0, s1 = 0, s2 = 0, s3 = 0, k = 0; // prettier-ignore
  for (; k + 4 <= count; k += 4) {
    s0 += a[i + k] * b[j + k];
    s1 += a[i + k + 1] * b[j + k + 1];
    s2 += a[i + k + 2] * b[j + k + 2];
    s3 += a[i + k + 3] * b[j + k + 3];
  }
  for (; k < count; k++) s0 += a[i + k] * b[j + k];
  return s0 + s1 + s2 + s3;
}

/**
 * Factors from left to right without reordering, as R's rank rule needs, and passes over each column whose pivot is
 * not above `tolerance` times its diagonal entry. It reads the lower triangle.
 */
export function cholesky(matrix: Float64Array, size: number, tolerance = 1e-15): Cholesky {
  const lower = new Float64Array(size * size);
  const pivots: number[] = [];
  const weak: number[] = [];
  for (let i = 0, row = 0; i < size; i++, row += size) {
    for (let j = 0; j < i; j++) {
      const diagonal = lower[j * size + j];
      if (diagonal > 0) lower[row + j] = (matrix[row + j] - dot(lower, row, lower, j * size, j)) / diagonal;
    }
    const pivot = matrix[row + i] - dot(lower, row, lower, row, i);
    pivots.push(pivot);
    if (pivot > tolerance * Math.abs(matrix[row + i])) lower[row + i] = Math.sqrt(pivot);
    else weak.push(i);
  }
  return { size, lower, pivots, weak };
}

/** Overwrites x with L'⁻¹ x. */
function backSubstitute({ size, lower }: Cholesky, x: Float64Array): Float64Array {
  for (let i = x.length - 1; i >= 0; i--) {
    const diagonal = lower[i * size + i];
    const value = (x[i] = diagonal > 0 ? x[i] / diagonal : 0);
    for (let j = 0; j < i; j++) x[j] -= lower[i * size + j] * value;
  }
  return x;
}

/** A⁻¹ b, with 0 for weak columns. */
export function solveCholesky(factor: Cholesky, b: ArrayLike<number>): Float64Array {
  const { size, lower } = factor;
  const x = new Float64Array(size);
  for (let i = 0; i < size; i++) {
    const diagonal = lower[i * size + i];
    if (diagonal > 0) x[i] = (b[i] - dot(lower, i * size, x, 0, i)) / diagonal;
  }
  return backSubstitute(factor, x);
}

/** The coefficients of a column's regression on the kept columns before it. */
export function regressionOf(factor: Cholesky, column: number): Float64Array {
  const row = column * factor.size;
  return backSubstitute(factor, factor.lower.slice(row, row + column));
}

/** A⁻¹, with 0 for weak columns. */
export function invertCholesky({ size, lower }: Cholesky): Float64Array {
  // Row j of `upper` is column j of L⁻¹, so every sum below runs along rows.
  const upper = new Float64Array(size * size);
  for (let j = 0; j < size; j++) {
    for (let i = j; i < size; i++) {
      const diagonal = lower[i * size + i];
      const rest = dot(lower, i * size + j, upper, j * size + j, i - j);
      if (diagonal > 0) upper[j * size + i] = (Number(i === j) - rest) / diagonal;
    }
  }
  const inverse = new Float64Array(size * size);
  for (let i = 0; i < size; i++) {
    for (let j = 0; j <= i; j++) {
      inverse[i * size + j] = inverse[j * size + i] = dot(upper, i * size + i, upper, j * size + i, size - i);
    }
  }
  return inverse;
}

/** log det A over the kept columns. */
export function logDeterminant({ pivots, weak }: Cholesky): number {
  return pivots.reduce((sum, pivot, i) => (weak.includes(i) ? sum : sum + Math.log(pivot)), 0);
}
