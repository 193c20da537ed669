import { countSteps } from "../deadline";
import { sumOfProducts } from "../numeric/sums";
import { padded, Workspace } from "../numeric/workspace";

/** Rows at a time, so that they stay in the second-level cache while the earlier rows go by. */
const PANEL = 48;

/**
 * A large positive definite matrix, factored and inverted in the kernels' own memory. One object serves any number of
 * matrices of its size in turn. Each has rows of `pitch` numbers, of which the lower triangle counts.
 */
export class PositiveDefinite {
  readonly pitch: number;
  /** What the earlier columns leave of each diagonal entry, after `factor`. */
  readonly pivots: Float64Array;
  /** This many rows at the start are zero but for the diagonal. */
  private readonly lead: number;
  /** In numbers from the start of the memory: L, the rows of L⁻ᵀ, A⁻¹, and a right-hand side. */
  private readonly lower: number;
  private readonly upper: number;
  private readonly inverse: number;
  private readonly vector: number;

  constructor(
    readonly size: number,
    private readonly space = new Workspace(),
    lead = 0,
  ) {
    // Rows that are a multiple of 4 kB apart would compete for the same lines of the cache.
    this.pitch = padded(size) % 64 === 0 ? padded(size) + 4 : padded(size);
    this.pivots = new Float64Array(this.pitch);
    this.lead = Math.max(0, Math.min(lead, size - 1)) & ~3;
    this.lower = this.space.allocate(this.pitch ** 2) / 8;
    this.upper = this.space.allocate(this.pitch ** 2) / 8;
    this.inverse = this.space.allocate(this.pitch ** 2) / 8;
    this.vector = this.space.allocate(this.pitch) / 8;
  }

  /** The matrix to fill before `factor`. It then holds L. */
  get entries(): Float64Array {
    return this.space.view(8 * this.lower, this.pitch ** 2);
  }

  /** The first column of a row that is read. */
  firstOf(row: number): number {
    return row < this.lead ? row : 0;
  }

  /**
   * Replaces A by L, where A = L L', and gives log det A. That is NaN unless A is positive definite. A column whose pivot
   * is not above its floor is passed over, and is 0 in L and in the inverse.
   */
  factor(floors: ArrayLike<number> = []): number {
    const { pitch, lower, lead, pivots } = this;
    const { numbers } = this.space;
    const finish = (i: number, from: number): void => {
      const row = lower + i * pitch;
      this.substitute(row, from, i);
      pivots[i] = numbers[row + i] - sumOfProducts(numbers, row + from, numbers, row + from, i - from);
      numbers[row + i] = pivots[i] > (floors[i] ?? 0) ? Math.sqrt(pivots[i]) : 0;
    };
    this.pad();
    for (let i = 0; i < lead; i++) finish(i, i);
    for (let top = lead; top < pitch; top += PANEL) {
      const end = Math.min(top + PANEL, pitch);
      for (let j = 0; j < lead; j++) for (let i = top; i < end; i++) this.substitute(lower + i * pitch, j, j + 1);
      this.forward(lower, top, end, lead, top, 0);
      for (let j = top; j < end; j += 4) {
        this.subtract(lower, j, j + 4, j, 0);
        for (let i = j; i < j + 4; i++) finish(i, j);
        this.forward(lower, j + 4, end, j, j + 4, 0);
      }
    }
    return pivots.reduce((sum, pivot) => sum + Math.log(pivot), 0);
  }

  /** Overwrites x with A⁻¹ x, after `factor`. */
  solve(x: Float64Array): void {
    const { pitch, lower, size, vector } = this;
    const { numbers, kernels } = this.space;
    // The kernels take eight numbers at a time, and loops do the rest.
    for (let i = 0, row = lower; i < size; i++, row += pitch) {
      const whole = i - (i % 8);
      const rest = sumOfProducts(numbers, row + whole, numbers, vector + whole, i - whole);
      numbers[vector + i] = (x[i] - (whole && kernels.dot(8 * row, 8 * vector, whole)) - rest) / numbers[row + i];
    }
    for (let i = size - 1, row = lower + i * pitch; i >= 0; i--, row -= pitch) {
      const value = (x[i] = numbers[vector + i] / numbers[row + i]), whole = i - (i % 8); // prettier-ignore
      if (whole > 0) kernels.addMultiple(8 * vector, -value, 8 * row, 0, whole);
      for (let j = whole; j < i; j++) numbers[vector + j] -= numbers[row + j] * value;
    }
  }

  /** The lower triangle of A⁻¹ = L⁻ᵀ L⁻¹, once `entries` holds L. */
  invert(): Float64Array {
    const { pitch, lead, lower, inverse, upper, space } = this;
    const { numbers, kernels } = space;
    this.pad();
    for (let top = 0; top < pitch; top += PANEL) {
      const [end, from] = [Math.min(top + PANEL, pitch), Math.max(top, lead)];
      for (let i = top; i < end; i++) this.beginInverse(i);
      this.forward(upper, top, end, from, pitch);
      for (let j = 0; j < end; j += 4) {
        const [out, a, b] = [inverse + top * pitch + j, upper + top * pitch + from, upper + j * pitch + from];
        kernels.subtractRowProducts(8 * out, 8 * a, end - top, 8 * b, pitch - from, 8 * pitch);
      }
      for (let i = top; i < end; i++) {
        const [row, diagonal] = [inverse + i * pitch, numbers[lower + i * pitch + i]];
        kernels.negate(8 * row, 8 * row, 8 * row, 8 * row, end);
        if (i < lead && diagonal > 0) numbers[row + i] += diagonal ** -2;
      }
      countSteps((end - top) * pitch);
    }
    return space.view(8 * inverse, pitch ** 2);
  }

  /** Clears row i of A⁻¹, and writes what the lead leaves of row i of the identity, from which L⁻ᵀ is solved. */
  private beginInverse(i: number): void {
    const { pitch, lead, lower } = this;
    const { numbers } = this.space;
    const [row, diagonal] = [this.upper + i * pitch, numbers[lower + i * pitch + i]];
    numbers.fill(0, this.inverse + i * pitch, this.inverse + i * pitch + Math.min(i + PANEL, pitch));
    numbers.fill(0, row + lead, row + pitch);
    if (i >= lead) numbers[row + i] = 1;
    else if (diagonal > 0)
      for (let j = lead; j < pitch; j++) numbers[row + j] = -numbers[lower + j * pitch + i] / diagonal;
  }

  /** The rows past `size` are those of the identity. */
  private pad(): void {
    const { pitch, size, entries } = this;
    entries.fill(0, size * pitch);
    for (let i = size; i < pitch; i++) entries[i * pitch + i] = 1;
  }

  /** Solves X L' = X in columns `from` up to `to`, for rows `top` up to `end` of X, which are zero before column `first`. */
  private forward(x: number, top: number, end: number, from: number, to: number, first = from): void {
    countSteps((end - top) * (to - from));
    for (let j = from; j < to && top < end; j += 4) {
      this.subtract(x, top, end, j, first);
      for (let i = top; i < end; i++) this.substitute(x + i * this.pitch, j, j + 4);
    }
  }

  /** Takes from four columns of X, from `j` on, what its columns from `first` up to `j` explain. */
  private subtract(x: number, top: number, end: number, j: number, first: number): void {
    const { pitch, lower } = this;
    if (j === first) return;
    const row = x + top * pitch;
    this.space.kernels.subtractRowProducts(
      8 * (row + j),
      8 * (row + first),
      end - top,
      8 * (lower + j * pitch + first),
      j - first,
      8 * pitch,
    );
  }

  /** The rest of the forward substitution in one row, within columns `from` up to `to`. */
  private substitute(row: number, from: number, to: number): void {
    const { numbers } = this.space;
    for (let j = from, own = this.lower + from * this.pitch; j < to; j++, own += this.pitch) {
      let value = numbers[row + j];
      for (let k = from; k < j; k++) value -= numbers[row + k] * numbers[own + k];
      numbers[row + j] = numbers[own + j] === 0 ? 0 : value / numbers[own + j];
    }
  }
}
