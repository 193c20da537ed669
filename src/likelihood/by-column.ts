import type { Chunk, ModelFrame } from "../design/model-frame";
import { predictorOf } from "../families/family";
import type { Loss } from "../families/loss";
import { retire } from "../memo";
import type { Address } from "../numeric/kernels";
import { sumOf } from "../numeric/sums";
import type { Quadratic } from "../optim/coordinate-descent";
import type { Expandable } from "../optim/proximal-newton";
import { evaluateRows } from "./fused";
import type { HeldColumns, RowVector } from "./held-columns";

/**
 * The expansion of a loss with one linear predictor, held as each row's first and second derivative. A move costs one
 * column of the rows, and no matrix is made.
 */
class RowQuadratic implements Quadratic {
  private readonly totalWeight: number;
  /** The weights' address, or 0 if each is 1. */
  private readonly factor: Address;
  /** Σ w z and Σ w z² of each column, or NaN until they are needed. */
  private readonly sums: Float64Array;
  private readonly squares: Float64Array;

  constructor(
    private readonly columns: HeldColumns,
    private readonly derivatives: RowVector,
    private readonly weights: Address,
    private readonly scratch: Address,
    isUnweighted: boolean,
  ) {
    this.totalWeight = columns.space.kernels.sum(weights, columns.rows);
    this.factor = isUnweighted ? 0 : weights;
    [this.sums, this.squares] = [0, 1].map(() => new Float64Array(columns.scales.length).fill(NaN));
  }

  derivative(j: number): number {
    return this.columns.dot(j, this.derivatives, this.sum(j));
  }

  diagonal(j: number): number {
    this.sum(j);
    return this.squares[j];
  }

  move(j: number, step: number, vector = this.derivatives): void {
    this.columns.add(vector, step, j, this.factor, this.sum(j), this.totalWeight);
  }

  times(coordinates: readonly number[], vector: Float64Array): Float64Array {
    const change = { address: this.scratch, shift: 0, total: 0 };
    this.columns.space.fill(this.scratch, this.columns.rows, 0);
    coordinates.forEach((j, k) => this.move(j, vector[k], change));
    return vector.map((_, k) => this.columns.dot(coordinates[k], change, this.sums[coordinates[k]]));
  }

  gradient(thresholds: Float64Array): Float64Array {
    this.columns.settle(this.derivatives, this.factor);
    return this.columns.products(this.derivatives, thresholds);
  }

  private sum(j: number): number {
    if (Number.isNaN(this.sums[j]))
      ({ sum: this.sums[j], squares: this.squares[j] } = this.columns.weightedMoments(
        j,
        this.weights,
        this.totalWeight,
      ));
    return this.sums[j];
  }
}

/** A convex loss with one linear predictor, as a function of the coefficients of standardised columns. */
export function expandableByColumn(
  columns: HeldColumns,
  { value, gradient, hessian }: Loss,
  { frame, chunk, offset }: { frame: ModelFrame; chunk: Chunk; offset?: number },
  isQuadratic: boolean,
): Expandable {
  const [derivatives, weights, scratch] = [0, 1, 2].map(() => columns.allocate());
  const slots = new Map([[predictorOf(0).name, chunk.numbers.length]]);
  let last: object[] = [];
  return {
    isQuadratic,
    release() {
      columns.release();
      last.forEach(retire);
    },
    *expand(at) {
      const eta = { address: scratch, shift: 0, total: 0 };
      columns.space.fill(scratch, columns.rows, 0);
      if (offset !== undefined) columns.write(scratch, chunk.numbers[offset]);
      at.forEach((coefficient, j) => coefficient !== 0 && columns.add(eta, coefficient, j, 0, 0, 0));
      columns.settle(eta, 0);
      const rows = { ...chunk, numbers: [...chunk.numbers, columns.space.view(scratch, chunk.length)] };
      const [values, first, second] = evaluateRows([value, gradient[0], hessian[0][0]], { slots }, frame, rows);
      const vector = { address: columns.write(derivatives, first), shift: 0, total: sumOf(first) };
      const isUnweighted = second.every((weight) => weight === 1);
      const quadratic = new RowQuadratic(columns, vector, columns.write(weights, second), scratch, isUnweighted);
      const point = { at, value: Number.isFinite(vector.total + sumOf(second)) ? sumOf(values) : NaN, quadratic };
      last = [vector, quadratic, point];
      return point;
    },
  };
}
