import { countSteps } from "../deadline";
import type { Address } from "../numeric/kernels";
import { padded, type Workspace } from "../numeric/workspace";

/** A vector is rounded to whole numbers after it is given this length, so that no product of two overflows 32 bits. */
const LENGTH = 32_767;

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

  /** The last product with column k, as if that had length 1. */
  product(k: number): number {
    return (this.space.integers[this.products / 4 + k] * this.lastLength) / (LENGTH * LENGTH);
  }

  /** How far the exact products with v can be from those, by the inequality of Cauchy and Schwarz. NaN before the first. */
  error(v: Address): number {
    const [now, then] = [v, this.last].map((address) => this.space.view(address, this.rows));
    let squares = 0;
    for (let i = 0; i < now.length; i++) squares += (now[i] - then[i]) * (now[i] - then[i]);
    const rounding = Math.sqrt(this.rows) / (2 * LENGTH);
    return Math.sqrt(squares) + this.lastLength * rounding * (2 + rounding);
  }
}
