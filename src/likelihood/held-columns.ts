import { countSteps } from "../deadline";
import { cellsOf, valuesOf } from "../design/design";
import type { Chunk, Design, ModelFrame } from "../design/model-frame";
import { retire } from "../memo";
import type { Address } from "../numeric/kernels";
import { sumOf } from "../numeric/sums";
import { Workspace } from "../numeric/workspace";
import { isPauseDue, pause, type Task } from "../task";
import { checkSquarable } from "./basis";
import { Screen } from "./screen";
import { scaleOf, type Standardisation } from "./standardised";

/** The rows in which a column is not zero, and its values there. */
interface SparseColumn {
  readonly rows: Int32Array;
  readonly values: Float64Array;
}

/** A vector of the rows in the workspace, plus `shift` times some weights. Thus a sparse column need not be centred. */
export interface RowVector {
  readonly address: Address;
  shift: number;
  /** The sum of what is at the address. */
  total: number;
}

interface Moments {
  readonly sum: number;
  readonly squares: number;
}

/** A column of a factor that is zero in all but this share of the rows is held as a list of them. */
const SPARSE_SHARE = 1 / 4;

/** For each column of a design, its sparse form if it has one. The intercept is a column of zeros, less a centre of -1. */
function sparseColumns({ columns }: Design, frame: ModelFrame, chunk: Chunk): (SparseColumn | undefined)[] {
  let [key, rowsByCell] = ["", new Map<number, number[]>()];
  return columns.map(({ numbers, factors, cells, weights }) => {
    if (factors.length === 0)
      return numbers.length > 0 ? undefined : { rows: new Int32Array(), values: new Float64Array() };
    if (key !== factors.join()) {
      [key, rowsByCell] = [factors.join(), new Map()];
      countSteps(chunk.length);
      const sizes = factors.map((slot) => frame.factors[slot].levels.length);
      cellsOf(factors, sizes, chunk).forEach(
        (cell, row) => rowsByCell.get(cell)?.push(row) ?? rowsByCell.set(cell, [row]),
      );
    }
    const lists = cells.map((cell) => rowsByCell.get(cell) ?? []);
    if (lists.reduce((count, list) => count + list.length, 0) > SPARSE_SHARE * chunk.length) return undefined;
    const valueIn = (row: number, weight: number): number =>
      numbers.reduce((product, slot) => product * chunk.numbers[slot][row], weight);
    return {
      rows: Int32Array.from(lists.flat()),
      values: Float64Array.from(lists.flatMap((list, i) => list.map((row) => valueIn(row, weights[i])))),
    };
  });
}

/**
 * The standardised columns of a design whose rows are in memory, for work on one column at a time. A dense column is
 * copied into the workspace when it is first used, and until then has only its place in a `Screen`.
 */
export class HeldColumns implements Standardisation {
  readonly centres: Float64Array;
  readonly scales: Float64Array;
  readonly space = Workspace.take();
  /** The rows, with padding. */
  readonly rows: number;
  private readonly sparse: (SparseColumn | undefined)[];
  private readonly addresses: Uint32Array;
  /** The length of each column under the prior weights. */
  private readonly lengths: Float64Array;
  /** The columns that vary: the dense ones, in the order of the screen, and the others. */
  private screened = new Int32Array();
  private readonly listed: number[] = [];
  private readonly screen: Screen;
  private readonly ones: Address;
  private readonly inverseRoots: Address;
  private readonly scratch: Address;
  private readonly sums: Address;

  constructor(
    private readonly design: Design,
    private readonly frame: ModelFrame,
    private readonly chunk: Chunk,
  ) {
    const size = design.columns.length;
    this.rows = 8 * Math.ceil(chunk.length / 8);
    [this.centres, this.scales, this.lengths] = [0, 1, 2].map(() => new Float64Array(size));
    this.addresses = new Uint32Array(size);
    this.sparse = sparseColumns(design, frame, chunk);
    [this.ones, this.inverseRoots, this.scratch] = [0, 1, 2].map(() => this.allocate());
    this.space.fill(this.ones, chunk.length, 1);
    this.sums = this.space.allocate(2);
    this.screen = new Screen(this.space, this.sparse.filter((sparse) => !sparse).length, this.rows);
  }

  /** A vector of the rows, whose padding is zero. */
  allocate(): Address {
    const address = this.space.allocate(this.rows);
    this.space.fill(address + 8 * this.chunk.length, this.rows - this.chunk.length, 0);
    return address;
  }

  write(address: Address, values: Float64Array): Address {
    this.space.numbers.set(values, address / 8);
    return address;
  }

  /** Finds the centres and the scales. Call it once, before all else. */
  *standardise(priorWeights: Float64Array, isCentred: boolean): Task<void> {
    const [weights, roots] = [priorWeights, priorWeights.map(Math.sqrt)].map((x) => this.write(this.allocate(), x));
    this.write(
      this.inverseRoots,
      priorWeights.map((weight) => weight ** -0.5),
    );
    const total = sumOf(priorWeights);
    const screened: number[] = [];
    for (let j = 0; j < this.scales.length; j++) {
      if (j % 64 === 0 && isPauseDue()) yield pause();
      this.measure(j, weights, total, isCentred);
      if (this.scales[j] === 0) continue;
      if (this.sparse[j]) this.listed.push(j);
      else
        this.screen.setColumn(
          screened.push(j) - 1,
          this.scratch,
          this.centres[j],
          roots,
          this.lengths[j] * this.scales[j],
        );
    }
    this.screened = Int32Array.from(screened);
  }

  /** Finds a column's centre, scale and length. It leaves a dense one in `scratch`. */
  private measure(j: number, weights: Address, total: number, isCentred: boolean): void {
    const { name, term } = this.design.columns[j];
    const sparse = this.sparse[j];
    if (term === 0) {
      [this.centres[j], this.scales[j]] = [-1, 1];
      return;
    }
    // Departures from the first value keep their digits when squared, however far from zero the column lies.
    const origin = sparse ? 0 : this.space.numbers[this.write(this.scratch, this.values(j)) / 8];
    const { sum, squares } = this.moments(sparse ?? this.scratch, origin, weights);
    checkSquarable(name, Math.max(Math.abs(origin), Math.sqrt(squares / total)));
    const mean = origin + sum / total;
    this.scales[j] = scaleOf(sum / total, squares / total);
    this.centres[j] = isCentred ? mean : 0;
    this.lengths[j] = Math.sqrt(total) * (isCentred ? 1 : Math.hypot(1, mean / this.scales[j]));
  }

  /** Σ w z and Σ w z² of a column, where the weights w add up to `total`. */
  weightedMoments(j: number, w: Address, total: number): Moments {
    const sparse = this.sparse[j];
    if (!sparse) return this.moments(this.address(j), 0, w);
    const [{ sum, squares }, centre, scale] = [this.moments(sparse, 0, w), this.centres[j], this.scales[j]];
    return {
      sum: (sum - centre * total) / scale,
      squares: (squares - centre * (2 * sum - centre * total)) / scale ** 2,
    };
  }

  /** z'v, where `sum` is Σ w z for the vector's weights. */
  dot(j: number, v: RowVector, sum: number): number {
    const sparse = this.sparse[j];
    countSteps(sparse ? 1 : this.rows >> 4);
    if (!sparse) return this.space.kernels.dot(this.address(j), v.address, this.rows) + v.shift * sum;
    const [{ rows, values }, { numbers }, first] = [sparse, this.space, v.address / 8];
    let product = 0;
    for (let i = 0; i < rows.length; i++) product += values[i] * numbers[first + rows[i]];
    return (product - this.centres[j] * v.total) / this.scales[j] + v.shift * sum;
  }

  /** v += amount * w * z, where `sum` is Σ w z and `total` Σ w. The address 0 stands for weights of 1. */
  add(v: RowVector, amount: number, j: number, w: Address, sum: number, total: number): void {
    const sparse = this.sparse[j];
    v.total += amount * sum;
    if (!sparse) return this.space.kernels.addMultiple(v.address, amount, this.address(j), w, this.rows);
    const [{ rows, values }, { numbers }, factor] = [sparse, this.space, amount / this.scales[j]];
    const [out, weights] = [v.address / 8, (w || this.ones) / 8];
    for (let i = 0; i < rows.length; i++) numbers[out + rows[i]] += factor * values[i] * numbers[weights + rows[i]];
    v.shift -= factor * this.centres[j];
    v.total += factor * this.centres[j] * total;
  }

  /** Adds a vector's shift to its rows. */
  settle(v: RowVector, w: Address): void {
    this.space.kernels.addMultiple(v.address, v.shift, this.ones, w, this.rows);
    [v.shift, v.total] = [0, this.space.kernels.sum(v.address, this.rows)];
  }

  /** Z'v of a settled vector. A product that is surely within ± its threshold may be a rough one. */
  products(v: RowVector, thresholds: Float64Array): Float64Array {
    const { space, screen, scratch, screened, lengths } = this;
    const products = new Float64Array(lengths.length);
    space.kernels.multiply(scratch, v.address, this.inverseRoots, scratch, this.rows);
    // The last rough products serve as long as few exact ones are then needed.
    let needed = screen.doubtful(scratch, screened, lengths, thresholds, products);
    if (needed.length > screened.length / 32) {
      screen.multiply(scratch, this.ones);
      needed = screen.doubtful(scratch, screened, lengths, thresholds, products);
    }
    for (const j of needed)
      products[j] = space.kernels.dot(this.addresses[j] || this.standardised(j, scratch), v.address, this.rows);
    for (const j of this.listed) products[j] = this.dot(j, v, 0);
    return products;
  }

  /** Gives back the workspace, after which nothing here may be used. */
  release(): void {
    Workspace.release(this.space);
    [this.screen, this].forEach(retire);
  }

  private values(j: number): Float64Array {
    countSteps(this.rows >> 4);
    const column = this.design.columns[j];
    if (column.factors.length === 0 && column.numbers.length === 1) return this.chunk.numbers[column.numbers[0]];
    return [...valuesOf([column], this.frame, this.chunk)][0];
  }

  private standardised(j: number, out: Address): Address {
    const { kernels } = this.space;
    this.write(out, this.values(j));
    this.space.setScalar(this.sums, 1 / this.scales[j]);
    kernels.addMultiple(out, -this.centres[j], this.ones, 0, this.rows);
    kernels.multiply(out, out, this.sums + 1, out, this.rows);
    return out;
  }

  private address(j: number): Address {
    return (this.addresses[j] ||= this.standardised(j, this.allocate()));
  }

  private moments(x: Address | SparseColumn, origin: number, w: Address): Moments {
    const { numbers, kernels } = this.space;
    if (typeof x === "number") {
      kernels.moments(this.sums, x, origin, w, this.rows);
      return { sum: numbers[this.sums / 8], squares: numbers[this.sums / 8 + 1] };
    }
    let [sum, squares] = [0, 0];
    x.rows.forEach((row, i) => {
      sum += numbers[w / 8 + row] * x.values[i];
      squares += numbers[w / 8 + row] * x.values[i] ** 2;
    });
    return { sum, squares };
  }
}
