import { zeros } from "../numeric/pool";
import { choleskyInAnyOrder, invertCholesky, logDeterminant, solveCholesky, type Cholesky } from "./cholesky";

/**
 * A symmetric matrix H of second derivatives, such as an information matrix, that knows its own structure. Coefficients
 * in which it is singular are held fixed: they count in no determinant, and their part of any solution is 0.
 */
export interface Curvature {
  /** The information on each coefficient that those eliminated before it leave. */
  readonly pivots: readonly number[];
  /** The coefficients on which none is left. H is positive definite if there are none. */
  readonly singular: readonly number[];
  diagonal(): Float64Array;
  /** H⁻¹ b */
  solve(b: ArrayLike<number>): Float64Array;
  logDet(): number;
  /** Some rows and the same columns of H⁻¹, row by row, or else all of it. It must not be changed. */
  inverseBlock(indices?: readonly number[]): Float64Array;
  /** The direction that moves a singular coefficient by 1, no other singular one, and along which H is flat. */
  nullVector(index: number): Float64Array;
}

const sizeOf = (matrix: Float64Array): number => Math.sqrt(matrix.length) | 0;

/** The diagonal of a square matrix that is stored row by row. */
export function diagonalOf(matrix: Float64Array): Float64Array {
  const size = sizeOf(matrix);
  const diagonal = zeros(size);
  for (let i = 0; i < size; i++) diagonal[i] = matrix[i * size + i];
  return diagonal;
}

/** Some rows and the same columns of a square matrix. */
export function blockOf(matrix: Float64Array, indices: readonly number[]): Float64Array {
  const size = sizeOf(matrix);
  return Float64Array.from(indices.flatMap((i) => indices.map((j) => matrix[i * size + j])));
}

interface Factoring {
  /** A coefficient is singular if its pivot is not above this share of its scale, by default its diagonal entry. */
  readonly tolerance?: number;
  readonly scales?: Float64Array;
}

/** A full matrix with its Cholesky factor. */
export class DenseCurvature implements Curvature {
  readonly pivots: readonly number[];
  readonly singular: readonly number[];

  constructor(
    private readonly matrix: Float64Array,
    private readonly factor: Cholesky,
  ) {
    this.pivots = factor.pivots;
    this.singular = factor.weak;
  }

  static of(matrix: Float64Array, { tolerance, scales }: Factoring = {}): DenseCurvature {
    return new DenseCurvature(matrix, choleskyInAnyOrder(matrix, sizeOf(matrix), tolerance, scales));
  }

  diagonal(): Float64Array {
    return diagonalOf(this.matrix);
  }

  solve(b: ArrayLike<number>): Float64Array {
    return solveCholesky(this.factor, b);
  }

  logDet(): number {
    return logDeterminant(this.factor);
  }

  inverseBlock(indices?: readonly number[]): Float64Array {
    const inverse = invertCholesky(this.factor);
    return indices ? blockOf(inverse, indices) : inverse;
  }

  nullVector(index: number): Float64Array {
    const { size } = this.factor;
    return this.solve(this.matrix.subarray(index * size, (index + 1) * size)).map((x, i) => (i === index ? 1 : 0 - x));
  }
}
