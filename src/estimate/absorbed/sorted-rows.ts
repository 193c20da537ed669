import { BLOCK_ROWS, padded, Workspace, type Address } from "../../numeric/workspace";

/** A factor as its rows' codes, which are below `size`. */
export interface Codes {
  readonly codes: Int32Array;
  readonly size: number;
}

/** A factor whose levels have the places from `first` on in a longer vector. */
export interface PlacedCodes extends Codes {
  readonly first: number;
}

/** The most columns of one sweep. Their sums stay in registers, so that six cost little more than two. */
export const MOST_COLUMNS = 6;

/** Columns to sweep, each of which is taken less its centre. */
export interface Swept {
  readonly columns: readonly Float64Array[];
  readonly centres: readonly number[];
  /** It gets the mean that each level of the largest factor took. */
  readonly means: Float64Array;
  /** Whether their residuals replace them. */
  readonly isFinal: boolean;
}

/** What a sweep finds. Numbers by level lie side by side: level 0 of each column, then level 1… */
export interface Sweep {
  /** D'W times the residuals. */
  readonly totals: Float64Array;
  /** Each column's weighted sum of squares about its centre. */
  readonly squares: Float64Array;
}

/** Some whole levels of the largest factor from `first` on, and their rows. */
interface Block extends Readonly<Record<"first" | "levels" | "from" | "rows", number>> {
  readonly at: Readonly<Record<"weights" | "starts" | "places", Address>>;
}

function zerosIn(space: Workspace, count: number): Address {
  const address = space.allocate(count);
  space.fill(address, count, 0);
  return address;
}

function scatter<T extends Float64Array | Int32Array>(out: T, values: T, positions: Int32Array): T {
  for (let row = 0; row < values.length; row++) out[positions[row]] = values[row];
  return out;
}

/** Rows in the order of the factor with the most levels, whose effects are then means of neighbouring rows. */
export class SortedRows {
  readonly length: number;
  /** The rows of its level `i` are those from `starts[i]` up to `starts[i + 1]`. */
  readonly #starts: Int32Array;
  /** Where each row of the data now stands. */
  readonly positions: Int32Array;
  /** The indicators D of the other factors: the places of each row's levels. */
  readonly #places: Int32Array;
  readonly #count: number;
  /** The first level of each block of rows. A level is never split. */
  readonly #blocks = [0];
  #mostRows = 0;
  #mostLevels = 0;

  /** The rows that are `omitted` go after all others, and take no part. */
  constructor({ codes, size }: Codes, others: readonly PlacedCodes[], omitted: readonly number[]) {
    const starts = (this.#starts = new Int32Array(size + 1));
    for (let row = 0; row < codes.length; row++) starts[codes[row] + 1]++;
    for (const row of omitted) starts[codes[row] + 1]--;
    for (let level = 0; level < size; level++) starts[level + 1] += starts[level];
    const [positions, next] = [(this.positions = new Int32Array(codes.length)), starts.slice()];
    for (const row of omitted) positions[row] = -1;
    for (let row = 0; row < codes.length; row++) positions[row] = next[positions[row] < 0 ? size : codes[row]]++;
    this.length = starts[size];

    const count = (this.#count = others.length);
    const places = (this.#places = new Int32Array(codes.length * count));
    others.forEach(({ codes: own, first }, k) => {
      for (let row = 0; row < own.length; row++) places[positions[row] * count + k] = first + own[row];
    });
    for (let level = 1, first = 0; level <= size; level++) {
      if (level < size && starts[level + 1] - starts[first] <= BLOCK_ROWS) continue;
      this.#mostRows = Math.max(this.#mostRows, padded(starts[level] - starts[first]));
      this.#mostLevels = Math.max(this.#mostLevels, level - first);
      this.#blocks.push((first = level));
    }
  }

  /** A new array of the values of the data's rows, in this order. */
  sort<T extends Float64Array | Int32Array>(values: T): T {
    const out = values instanceof Float64Array ? new Float64Array(values.length) : new Int32Array(values.length);
    return scatter(out as T, values, this.positions).subarray(0, this.length) as T;
  }

  /** Writes each row's sum of its levels' effects, of which those of the largest factor are the last. */
  sumEffects(out: Float64Array, effects: Float64Array): void {
    const [starts, places, count] = [this.#starts, this.#places, this.#count];
    const first = effects.length - (starts.length - 1);
    for (let level = 0, row = 0, i = 0; level < starts.length - 1; level++) {
      for (const end = starts[level + 1]; row < end; row++) {
        let sum = effects[first + level];
        for (let k = 0; k < count; k++) sum += effects[places[i++]];
        out[row] = sum;
      }
    }
  }

  /** The weight of each level of the largest factor, and for each of `size` places the sums of `addDiagonal`. */
  diagonal(size: number, weights?: Float64Array): { levelWeights: Float64Array; sums: Float64Array } {
    const levelWeights = new Float64Array(this.#starts.length - 1);
    return Workspace.lend((space) => {
      const [sums, own] = [zerosIn(space, 3 * size), space.allocate(this.#mostLevels)];
      this.#eachBlock(space, weights, ({ first, levels, at }) => {
        space.kernels.addDiagonal(at.weights, at.starts, levels, at.places, this.#count, own, sums);
        levelWeights.set(space.view(own, levels), first);
      });
      return { levelWeights, sums: space.view(sums, 3 * size).slice() };
    });
  }

  /** Takes D x from some columns, or from zeros, and then their means in each level. `width` is even. */
  sweep(x: Float64Array, width: number, weights: Float64Array | undefined, swept?: Swept): Sweep {
    const [pitch, pairs] = [8 * this.#mostRows, width / 2];
    return Workspace.lend((space) => {
      const { kernels } = space;
      const [effects, totals, squares] = [space.store(x), zerosIn(space, x.length), zerosIn(space, width)];
      const [centres, means] = [zerosIn(space, width), space.allocate(this.#mostLevels * width)];
      const [columns, values] = [0, 1].map(() => zerosIn(space, (this.#mostRows + 2) * width));
      space.numbers.set(swept?.centres ?? [], centres / 8);
      this.#eachBlock(space, weights, ({ first, levels, from, rows, at }) => {
        swept?.columns.forEach((column, c) => space.load(columns + c * pitch, column, from, rows));
        if (swept) kernels.interleave(values, columns, pitch, centres, at.weights, squares, pairs, rows);
        else space.fill(values, rows * width, 0);
        kernels.demean(values, pairs, at.weights, at.starts, levels, at.places, this.#count, effects, means, totals);
        swept?.means.set(space.view(means, levels * width), first * width);
        if (!swept?.isFinal) return;
        kernels.deinterleave(columns, pitch, values, pairs, rows);
        swept.columns.forEach((column, c) => column.set(space.view(columns + c * pitch, rows), from));
      });
      return { totals: space.view(totals, x.length).slice(), squares: space.view(squares, width).slice() };
    });
  }

  /** Copies each block's weights, starts and places to where the kernels read them. */
  #eachBlock(space: Workspace, weights: Float64Array | undefined, visit: (block: Block) => void): void {
    const [starts, blocks, count, most] = [this.#starts, this.#blocks, this.#count, this.#mostRows];
    const at = {
      weights: space.allocate(most),
      starts: space.allocate(this.#mostLevels + 1),
      places: space.allocate((most * count) / 2),
    };
    space.fill(at.weights, most, 1);
    for (let b = 1; b < blocks.length; b++) {
      const [first, from, to] = [blocks[b - 1], starts[blocks[b - 1]], starts[blocks[b]]];
      space.integers.set(starts.subarray(first, blocks[b] + 1), at.starts / 4);
      space.integers.set(this.#places.subarray(from * count, to * count), at.places / 4);
      if (weights) space.load(at.weights, weights, from, to - from);
      visit({ first, levels: blocks[b] - first, from, rows: to - from, at });
    }
  }
}
