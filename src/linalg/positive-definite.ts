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
  private readonly space = new Workspace();
  /** In numbers from the start of the memory: L, the rows of L⁻ᵀ, A⁻¹, and a right-hand side. */
  private readonly lower: number;
  private readonly upper: number;
  private readonly inverse: number;
  private readonly vector: number;

  constructor(readonly size: number) {
    // Rows that are a multiple of 4 kB apart would compete for the same lines of the cache.
    this.pitch = padded(size) % 64 === 0 ? padded(size) + 4 : padded(size);
    this.lower = this.space.allocate(this.pitch ** 2) / 8;
    this.upper = this.space.allocate(this.pitch ** 2) / 8;
    this.inverse = this.space.allocate(this.pitch ** 2) / 8;
    this.vector = this.space.allocate(this.pitch) / 8;
  }

  /** The matrix to fill before `factor`. It then holds L. */
  get entries(): Float64Array {
    return this.space.view(8 * this.lower, this.pitch ** 2);
  }

  /** Replaces A by L, where A = L L', and gives log det A. That is NaN unless A is positive definite. */
  factor(): number {
    const { pitch, lower, size } = this;
    const { numbers } = this.space;
    for (let i = size; i < pitch; i++) numbers[lower + i * pitch + i] = 1;
    let logDet = 0;
    for (let top = 0; top < pitch; top += PANEL) {
      const end = Math.min(top + PANEL, pitch);
      this.forward(lower, top, end, 0, top);
      for (let j = top; j < end; j += 4) {
        this.subtract(lower, j, j + 4, j, 0);
        for (let i = j; i < j + 4; i++) {
          const row = lower + i * pitch;
          this.substitute(row, j, i);
          const pivot = numbers[row + i] - sumOfProducts(numbers, row + j, numbers, row + j, i - j);
          numbers[row + i] = Math.sqrt(pivot);
          logDet += Math.log(pivot);
        }
        this.forward(lower, j + 4, end, j, j + 4, 0);
      }
    }
    return logDet;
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

  /** A⁻¹ = L⁻ᵀ L⁻¹, after `factor`. */
  invert(): Float64Array {
    const { pitch, inverse, upper, space } = this;
    const { numbers, kernels } = space;
    numbers.fill(0, upper, upper + pitch ** 2);
    for (let i = 0; i < pitch; i++) numbers[upper + i * pitch + i] = 1;
    for (let top = 0; top < pitch; top += PANEL) this.forward(upper, top, Math.min(top + PANEL, pitch), top, pitch);
    numbers.fill(0, inverse, inverse + pitch ** 2);
    for (let top = 0; top < pitch; top += PANEL) {
      const [rows, corner] = [Math.min(PANEL, pitch - top), top * pitch];
      countSteps(rows * pitch);
      for (let j = 0; j < top + rows; j += 4) {
        const [out, a, b] = [inverse + corner + j, upper + corner + top, upper + j * pitch + top];
        kernels.subtractRowProducts(8 * out, 8 * a, rows, 8 * b, pitch - top, 8 * pitch);
      }
      for (let at = inverse + corner; at < inverse + corner + rows * pitch; at++) numbers[at] = -numbers[at];
    }
    return space.view(8 * inverse, pitch ** 2);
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
      numbers[row + j] = value / numbers[own + j];
    }
  }
}
