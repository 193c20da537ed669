import { countSteps } from "../deadline";
import type { Address } from "../numeric/kernels";
import { padded, type Workspace } from "../numeric/workspace";

/** A vector is rounded to whole numbers after it is given this length, so that no product of two overflows 32 bits. */
const LENGTH = 32_767;

function beyond(
  whole: Int32Array,
  unit: number,
  error: number,
  columns: Int32Array,
  lengths: Float64Array,
  thresholds: Float64Array,
  rough: Float64Array,
): number[] {
  const found: number[] = [];
  for (let k = 0; k < columns.length; k++) {
    const j = columns[k];
    rough[j] = lengths[j] * unit * whole[k];
    if (!(Math.abs(rough[j]) + lengths[j] * error <= thresholds[j])) found.push(j);
  }
  return found;
}

/**
 * Rough products of one vector with many columns, and a bound on their error. Each column is held in 16 bits a row, so
 * this reads a quarter of the memory that exact products would.
 */
export class Screen {
  private readonly width: number;
  private readonly columns: Address;
  private readonly vector: Address;
  private readonly products: Address;
  /** The vector of the last products, and its length. */
  private readonly last: Address;
  private lastLength = NaN;
  private readonly difference: Address;

  /** `rows` is a multiple of 8. */
  constructor(
    private readonly space: Workspace,
    count: number,
    private readonly rows: number,
  ) {
    this.width = padded(count);
    this.columns = space.allocate((this.width * rows) / 4);
    this.vector = space.allocate(rows / 4);
    this.products = space.allocate(this.width / 2);
    this.last = space.allocate(rows);
    this.difference = space.allocate(rows);
  }

  /** Column k is (x - centre) * w, which has this length. */
  setColumn(k: number, x: Address, centre: number, w: Address, length: number): void {
    this.space.kernels.packShorts(this.columns + 2 * k * this.rows, x, centre, w, LENGTH / length, this.rows);
  }

  /** Takes the products with v. `ones` is a column of ones. */
  multiply(v: Address, ones: Address): void {
    const { space, rows } = this;
    countSteps(this.width * rows);
    this.lastLength = Math.sqrt(space.kernels.dot(v, v, rows));
    space.kernels.copy(this.last, v, v, v, rows);
    space.kernels.packShorts(this.vector, v, 0, ones, LENGTH / (this.lastLength || 1), rows);
    space.kernels.shortProducts(this.products, this.columns, this.width, this.vector, rows);
  }

  /**
   * Writes the last products into `rough`, at the places of `columns` and times their `lengths`. Returns the columns
   * whose product with v may be beyond their threshold.
   */
  doubtful(
    v: Address,
    columns: Int32Array,
    lengths: Float64Array,
    thresholds: Float64Array,
    rough: Float64Array,
  ): number[] {
    const whole = this.space.integers.subarray(this.products / 4);
    return beyond(whole, this.lastLength / LENGTH ** 2, this.error(v), columns, lengths, thresholds, rough);
  }

  /** How far the exact products with v can be from those, by the inequality of Cauchy and Schwarz. NaN before the first. */
  private error(v: Address): number {
    const { space, rows, difference } = this;
    space.kernels.subtract(difference, v, this.last, v, rows);
    const squares = space.kernels.dot(difference, difference, rows);
    const rounding = Math.sqrt(this.rows) / (2 * LENGTH);
    return Math.sqrt(squares) + this.lastLength * rounding * (2 + rounding);
  }
}
