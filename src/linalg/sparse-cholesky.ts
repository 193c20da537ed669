import { countSteps } from "../deadline";
import { groupRows } from "../numeric/grouping";
import { inSlices, isPauseDue, pause, type Task } from "../task";
import { PositiveDefinite } from "./positive-definite";

/** Some entries of a symmetric matrix: the row and the column of each. */
export type Entries = readonly [rows: Int32Array, columns: Int32Array];

/** A column can take as long as thousands of rows, so the slices between pauses are short. */
function* eachColumn(count: number, work: (column: number) => void): Task<void> {
  for (let from = 0; from < count; from += 64) {
    for (let j = from; j < Math.min(from + 64, count); j++) work(j);
    if (isPauseDue()) yield pause();
  }
}

/** So many entries of the sparse columns stay in the cache, beside one row of the dense block. */
const CACHED = 2 ** 16;

/**
 * A positive definite matrix whose leading columns have a sparse Cholesky factor, and whose other columns fill in, so
 * that they are one dense block. The pattern is worked out once, and serves any number of matrices in turn.
 */
export class SparseCholesky {
  private readonly values: Float64Array;
  private readonly dense: PositiveDefinite;
  /** For each list of entries, where they are: in `values`, or if past its end, that far into the dense block. */
  private readonly positions: Int32Array[] = [];
  /** The entries of the leading columns that lie in the dense block's rows, row by row. */
  private readonly byRow: Int32Array;
  /** For each entry, the first of its column's that lies in those rows. */
  private readonly firstDense: Int32Array;

  private constructor(
    size: number,
    private readonly leading: number,
    /** For each leading column, where its entries start. The first is on the diagonal, and the rest are in order. */
    private readonly starts: Int32Array,
    private readonly rows: Int32Array,
  ) {
    this.values = new Float64Array(rows.length);
    this.dense = new PositiveDefinite(size - leading);
    const width = size - leading;
    const keys = rows.map((row, a) => (row < leading ? -1 : Math.floor(a / CACHED) * width + row - leading));
    this.byRow = groupRows(keys, Math.ceil(rows.length / CACHED) * width).rows;
    this.firstDense = new Int32Array(rows.length);
    for (let a = 0; a < rows.length; a++) this.firstDense[a] = rows[a] < leading ? a + 1 : this.firstDense[a - 1];
  }

  static *withPattern(size: number, leading: number, lists: readonly Entries[]): Task<SparseCholesky> {
    const below = Array.from({ length: leading }, (): number[] => []);
    for (const [rows, columns] of lists) {
      yield* inSlices(rows.length, (from, to) => {
        for (let k = from; k < to; k++)
          if (rows[k] !== columns[k]) below[Math.min(rows[k], columns[k])]?.push(Math.max(rows[k], columns[k]));
      });
    }
    const starts = new Int32Array(leading + 1);
    const pattern: number[] = [];
    yield* eachColumn(leading, (j) => {
      const rows = below[j];
      const sorted = rows.length > 1 ? Int32Array.from(rows).sort() : rows;
      pattern.push(j);
      // Eliminating a column joins its rows to each other, so the first of them inherits the rest.
      for (let k = 0; k < sorted.length; k++) {
        if (k > 0 && sorted[k] === sorted[k - 1]) continue;
        pattern.push(sorted[k]);
        if (k > 0) below[sorted[0]]?.push(sorted[k]);
      }
      starts[j + 1] = pattern.length;
    });
    const matrix = new SparseCholesky(size, leading, starts, new Int32Array(pattern));
    for (const [rows, columns] of lists) {
      const positions = new Int32Array(rows.length);
      yield* inSlices(rows.length, (from, to) => {
        for (let k = from; k < to; k++)
          positions[k] = matrix.positionOf(Math.max(rows[k], columns[k]), Math.min(rows[k], columns[k]));
      });
      matrix.positions.push(positions);
    }
    return matrix;
  }

  /** Factors the identity plus a matrix with these values in each list of entries. The log-determinant is NaN if it cannot. */
  *factor(lists: readonly Float64Array[]): Task<number> {
    const { starts, rows, values, leading, byRow, firstDense } = this;
    const [{ entries: block, pitch, size }, count] = [this.dense, values.length];
    values.fill(0);
    block.fill(0);
    this.positions.forEach((positions, list) => {
      const given = lists[list];
      for (let k = 0; k < given.length; k++) {
        if (positions[k] < count) values[positions[k]] = given[k];
        else block[positions[k] - count] = given[k];
      }
    });
    for (let i = 0; i < size; i++) block[i * pitch + i]++;

    let logDet = 0;
    yield* eachColumn(leading, (j) => {
      const first = starts[j], end = starts[j + 1]; // prettier-ignore
      const root = (values[first] = Math.sqrt(values[first] + 1));
      logDet += 2 * Math.log(root);
      for (let a = first + 1; a < end; a++) {
        const value = (values[a] /= root);
        for (let b = first + 1; b <= a && rows[b] < leading; b++)
          values[this.positionOf(rows[a], rows[b])] -= value * values[b];
      }
      countSteps(end - first);
    });
    yield* inSlices(byRow.length, (from, to) => {
      for (let k = from; k < to; k++) {
        const a = byRow[k], value = values[a], row = (rows[a] - leading) * pitch - leading; // prettier-ignore
        for (let b = firstDense[a]; b <= a; b++) block[row + rows[b]] -= value * values[b];
        countSteps(a - firstDense[a]);
      }
    });
    return logDet + this.dense.factor();
  }

  /** A⁻¹ b, after `factor`. */
  solve(b: Float64Array): Float64Array {
    const { starts, rows, values, leading } = this;
    const x = b.slice();
    for (let j = 0; j < leading; j++) {
      const value = (x[j] /= values[starts[j]]);
      for (let a = starts[j] + 1; a < starts[j + 1]; a++) x[rows[a]] -= values[a] * value;
    }
    this.dense.solve(x.subarray(leading));
    for (let j = leading - 1; j >= 0; j--) {
      let value = x[j];
      for (let a = starts[j] + 1; a < starts[j + 1]; a++) value -= values[a] * x[rows[a]];
      x[j] = value / values[starts[j]];
    }
    return x;
  }

  /** The values of A⁻¹ in each list of entries, without the rest of it (Takahashi et al., 1973). */
  *invert(): Task<Float64Array[]> {
    const { starts, rows, leading, byRow, firstDense } = this;
    const [values, block, { pitch }, count] = [this.values.slice(), this.dense.invert(), this.dense, rows.length];
    // In each column, sums = (the inverse among its rows) × (that column of L). The dense block's part comes first.
    const sums = new Float64Array(count);
    yield* inSlices(byRow.length, (from, to) => {
      for (let k = from; k < to; k++) {
        const a = byRow[k], value = values[a], row = (rows[a] - leading) * pitch - leading; // prettier-ignore
        let sum = block[row + rows[a]] * value;
        for (let b = firstDense[a]; b < a; b++) {
          const entry = block[row + rows[b]];
          sum += entry * values[b];
          sums[b] += entry * value;
        }
        sums[a] += sum;
        countSteps(a - firstDense[a]);
      }
    });
    yield* eachColumn(leading, (fromLast) => {
      const j = leading - 1 - fromLast;
      const first = starts[j], end = starts[j + 1], root = values[first]; // prettier-ignore
      for (let a = first + 1; a < end; a++) {
        for (let b = first + 1; b <= a && rows[b] < leading; b++) {
          const entry = values[this.positionOf(rows[a], rows[b])];
          sums[a] += entry * values[b];
          if (b < a) sums[b] += entry * values[a];
        }
      }
      let diagonal = 1;
      for (let a = first + 1; a < end; a++) {
        diagonal += sums[a] * values[a];
        values[a] = -sums[a] / root;
      }
      values[first] = diagonal / root ** 2;
      countSteps(end - first);
    });
    return this.positions.map((positions) => {
      const found = new Float64Array(positions.length);
      for (let k = 0; k < found.length; k++)
        found[k] = positions[k] < count ? values[positions[k]] : block[positions[k] - count];
      return found;
    });
  }

  /** Where an entry on or below the diagonal is kept. */
  private positionOf(i: number, j: number): number {
    const { starts, rows, leading } = this;
    if (j >= leading) return rows.length + (i - leading) * this.dense.pitch + j - leading;
    let low = starts[j];
    for (let high = starts[j + 1] - 1; low < high;) {
      const middle = (low + high) >> 1;
      if (rows[middle] < i) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
