/** A factor as its rows' codes, which are below `size`. */
export interface Codes {
  readonly codes: Int32Array;
  readonly size: number;
}

/** A factor whose levels have the places from `first` on in a longer vector. */
export interface PlacedCodes extends Codes {
  readonly first: number;
}

/**
 * D'WE, the weight in each cell of one factor crossed with some others, as a sparse matrix with a row for each level of
 * the first. It multiplies `width` vectors at once, which lie side by side: level 0 of each, then level 1…
 */
export class CrossTable {
  /** The cells of level `i` are those from `starts[i]` up to `starts[i + 1]`. */
  readonly starts: Int32Array;
  /** For each cell: the place of its other level, and its weight. */
  readonly places: Int32Array;
  readonly values: Float64Array;
  /** Where each row of the data stands once they are sorted by the first factor, and then its cell with each other. */
  readonly #positions: Int32Array;
  readonly #cells: Int32Array;

  constructor(
    readonly factor: PlacedCodes,
    private readonly others: readonly PlacedCodes[],
  ) {
    const [{ codes, size }, count] = [factor, others.length];
    const ends = new Int32Array(size + 1);
    for (let row = 0; row < codes.length; row++) ends[codes[row] + 1]++;
    for (let level = 0; level < size; level++) ends[level + 1] += ends[level];
    const positions = (this.#positions = new Int32Array(codes.length));
    for (let row = 0; row < codes.length; row++) positions[row] = ends[codes[row]]++;

    const cells = (this.#cells = new Int32Array(codes.length * count));
    others.forEach(({ codes: own, first }, k) => {
      for (let row = 0; row < own.length; row++) cells[positions[row] * count + k] = first + own[row];
    });
    const cellAt = new Int32Array(Math.max(...others.map((other) => other.first + other.size))).fill(-1);
    const [starts, places] = [new Int32Array(size + 1), new Int32Array(cells.length)];
    for (let level = 0, i = 0, next = 0; level < size; starts[++level] = next) {
      for (const start = next, end = ends[level] * count; i < end; i++) {
        const place = cells[i];
        if (cellAt[place] < start) places[(cellAt[place] = next++)] = place;
        cells[i] = cellAt[place];
      }
    }
    this.starts = starts;
    this.places = places.subarray(0, starts[size]);
    this.values = new Float64Array(starts[size]);
  }

  /** Totals the rows' weights, which are by default 1. `scratch` has room for them. */
  weigh(weights: Float64Array | undefined, scratch: Float64Array): void {
    const [values, cells, positions, count] = [this.values.fill(0), this.#cells, this.#positions, this.others.length];
    if (!weights) {
      for (let i = 0; i < cells.length; i++) values[cells[i]]++;
      return;
    }
    for (let row = 0; row < weights.length; row++) scratch[positions[row]] = weights[row];
    for (let row = 0, i = 0; row < weights.length; row++)
      for (let k = 0; k < count; k++) values[cells[i++]] += scratch[row];
  }

  /** out += D'WE x */
  addProduct(out: Float64Array, x: Float64Array, width: number): void {
    const { starts, places, values, factor } = this;
    for (let level = 0, to = factor.first * width; level < factor.size; level++, to += width) {
      for (let cell = starts[level], end = starts[level + 1]; cell < end; cell++) {
        const value = values[cell], from = places[cell] * width; // prettier-ignore
        for (let c = 0; c < width; c++) out[to + c] += value * x[from + c];
      }
    }
  }

  /** out += E'WD x */
  addTransposedProduct(out: Float64Array, x: Float64Array, width: number): void {
    const { starts, places, values, factor } = this;
    for (let level = 0, from = factor.first * width; level < factor.size; level++, from += width) {
      for (let cell = starts[level], end = starts[level + 1]; cell < end; cell++) {
        const value = values[cell], to = places[cell] * width; // prettier-ignore
        for (let c = 0; c < width; c++) out[to + c] += value * x[from + c];
      }
    }
  }
}
