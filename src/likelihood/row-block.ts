import { checkDeadline } from "../deadline";
import type { Chunk } from "../design/model-frame";
import { padded, STRIDE, type Address, type Workspace } from "../numeric/workspace";
import { combine, widthOf, type ColumnLayout, type Product } from "./layout";

const CACHED_NUMBERS = 49_152;
/** As `packRows` has it. */
const PACKED_COLUMNS = 8;
/** Sums in single precision run over no more rows than this. */
const SINGLE_ROWS = 512;

export interface GramOptions {
  /** Every weight is 1. */
  readonly isUnweighted: boolean;
  /** Room from `roomForSingles`, in which the dense columns are multiplied in single precision. */
  readonly singles?: Address;
}

export const roomForSingles = (space: Workspace, width: number): Address =>
  space.allocate(padded(width) * (1 + SINGLE_ROWS / 2));

/** One number in each row: `values`, or else 1, in the layout's column `first`, plus `codes` if there are any. */
export interface Entry {
  readonly first: number;
  readonly codes?: Address;
  readonly values?: Address;
}

type LoadedIndicators = Entry & { readonly codes: Address };

/** Some rows of a layout in a workspace, and the products that a pass needs of them. */
export class RowBlock {
  readonly width: number;
  private readonly dense: Address;
  private readonly denseCount: number;
  private readonly indicators: LoadedIndicators[];
  private readonly ones: Address;
  private readonly scratch: Address;
  /** For each dense column, its centre or its table. */
  private readonly constants: Address[];
  private readonly derived: Address[];
  private rows = 0;

  constructor(
    private readonly space: Workspace,
    readonly layout: ColumnLayout,
    blockRows: number,
  ) {
    this.width = widthOf(layout);
    this.denseCount = this.width - layout.firstDense;
    this.dense = space.allocate((this.denseCount * STRIDE) / 8);
    // The kernels read past the last dense column, so the scratch space comes straight after it.
    this.scratch = space.allocate(((layout.indicators.length > 0 ? PACKED_COLUMNS : 3) * STRIDE) / 8);
    this.ones = space.allocate(blockRows);
    space.fill(this.ones, blockRows, 1);
    this.indicators = layout.indicators.map(({ numbers, first }) => {
      return {
        codes: space.allocate(blockRows / 2),
        values: numbers.length > 0 ? space.allocate(blockRows) : undefined,
        first,
      };
    });
    this.constants = layout.dense.map(({ table, centre }) =>
      table ? space.store(table) : centre && space.scalar(centre),
    );
    this.derived = layout.derived.map((combination) => space.store(combine([combination], [1], this.width)));
  }

  load(chunk: Chunk, first: number, rows: number): void {
    const { space, layout, scratch } = this;
    const count = (this.rows = padded(rows));
    for (let s = 0; s < this.indicators.length; s++) {
      const { codes, values } = this.indicators[s];
      this.loadCodes(codes, layout.indicators[s], chunk, first, rows);
      if (values) this.loadProduct(values, layout.indicators[s], chunk, first, rows);
    }
    let column = this.dense;
    for (let j = 0; j < layout.dense.length; j++, column += STRIDE) {
      const source = layout.dense[j];
      const constant = this.constants[j];
      if (source.table) {
        const [codes, values] = [scratch + STRIDE, scratch + 2 * STRIDE];
        this.loadCodes(codes, source, chunk, first, rows);
        this.loadProduct(values, source, chunk, first, rows);
        space.fill(column, count, 0);
        space.kernels.addLookup(column, codes, values, constant, count);
      } else {
        this.loadProduct(column, source, chunk, first, rows);
        if (constant) space.kernels.subtract(column, column, constant, constant, count);
      }
      space.clearPadding(column, rows);
    }
    for (const coefficients of this.derived) {
      space.fill(column, count, 0);
      this.addPredictor(column, coefficients, layout.dense.length);
      space.clearPadding(column, rows);
      column += STRIDE;
    }
  }

  /** All that is not zero in the loaded rows. */
  entries(): Entry[] {
    const entries: Entry[] = [...this.indicators];
    for (let j = 0; j < this.denseCount; j++)
      entries.push({ first: this.layout.firstDense + j, values: this.dense + j * STRIDE });
    return entries;
  }

  private loadProduct(out: Address, { numbers }: Product, chunk: Chunk, first: number, rows: number): void {
    const { space, scratch } = this;
    if (numbers.length === 0) return space.kernels.copy(out, this.ones, this.ones, this.ones, this.rows);
    space.load(out, chunk.numbers[numbers[0]], first, rows);
    for (let i = 1; i < numbers.length; i++) {
      space.load(scratch, chunk.numbers[numbers[i]], first, rows);
      space.kernels.multiply(out, out, scratch, scratch, this.rows);
    }
  }

  private loadCodes(out: Address, { factors, sizes }: Product, chunk: Chunk, first: number, rows: number): void {
    const { integers } = this.space;
    const start = out / 4;
    integers.set(chunk.codes[factors[0]].subarray(first, first + rows), start);
    for (let f = 1, step = sizes[0]; f < factors.length; step *= sizes[f++]) {
      const codes = chunk.codes[factors[f]];
      for (let i = 0; i < rows; i++) integers[start + i] += step * codes[first + i];
    }
    for (let i = rows; i < this.rows; i++) integers[start + i] = 0;
  }

  /** out += Zβ, over the indicator blocks and the first `denseCount` dense columns. */
  addPredictor(out: Address, coefficients: Address, denseCount = this.denseCount): void {
    const { kernels } = this.space;
    kernels.addCombination(out, this.dense, denseCount, coefficients + 8 * this.layout.firstDense, this.rows);
    for (const { codes, values, first } of this.indicators) {
      kernels.addLookup(out, codes, values ?? this.ones, coefficients + 8 * first, this.rows);
    }
  }

  /** out += Z'v */
  addProducts(out: Address, v: Address): void {
    const { kernels } = this.space;
    kernels.addProducts(out + 8 * this.layout.firstDense, this.dense, this.denseCount, v, this.rows);
    for (const indicator of this.indicators) {
      kernels.addByCodes(
        out + 8 * indicator.first,
        0,
        indicator.codes,
        indicator.codes,
        this.weighted(v, indicator, 0),
        this.rows,
      );
    }
  }

  /** out += Z' diag(w) Z₂. Of a block with itself it sums one of each pair of entries, for `mirror` to copy. */
  addGram(out: Address, other: RowBlock, w: Address, how: GramOptions): void {
    const { kernels } = this.space;
    const { rows } = this;
    const pitch = 8 * other.width;
    const left = 8 * other.layout.firstDense;
    const lower = out + this.layout.firstDense * pitch;
    if (how.singles && other === this) this.addSingleGram(lower + left, w, how.singles);
    else this.addDenseGram(lower + left, other, how.isUnweighted ? 0 : w);
    for (let j = 0; j < other.denseCount && this.indicators.length > 0; j += PACKED_COLUMNS) {
      const count = Math.min(PACKED_COLUMNS, other.denseCount - j);
      kernels.packRows(this.scratch, other.dense + j * STRIDE, count, w, rows);
      for (const { codes, values = this.ones, first } of this.indicators) {
        kernels.addRowsByCode(out + first * pitch + left + 8 * j, pitch, codes, values, this.scratch, count, rows);
      }
    }
    for (let s = 0; s < this.indicators.length; s++) {
      const indicator = this.indicators[s];
      const weights = this.weighted(w, indicator, 0);
      for (let t = other === this ? s : 0; t < other.indicators.length; t++) {
        const second = other.indicators[t];
        const corner = out + indicator.first * pitch + 8 * second.first;
        kernels.addByCodes(corner, pitch, indicator.codes, second.codes, this.weighted(weights, second, 1), rows);
      }
    }
    if (other === this) return;
    for (const indicator of other.indicators) {
      const weights = this.weighted(w, indicator, 0);
      kernels.addColumnsByCode(
        lower + 8 * indicator.first,
        pitch,
        indicator.codes,
        weights,
        this.dense,
        this.denseCount,
        rows,
      );
    }
  }

  private addDenseGram(out: Address, other: RowBlock, w: Address): void {
    const { space, dense, denseCount, scratch, rows } = this;
    const pitch = 8 * other.width;
    // Each column is read many times, so a wide block goes in slices that stay in the second-level cache.
    const slice = Math.max(128, padded(CACHED_NUMBERS / (other.denseCount + 1)));
    for (let row = 0; row < rows; row += slice) {
      if (row > 0) checkDeadline();
      const skip = 8 * row;
      const count = Math.min(slice, rows - row);
      const weights = w && w + skip;
      space.kernels.addGram(
        out,
        pitch,
        dense + skip,
        denseCount,
        other.dense + skip,
        other.denseCount,
        weights,
        scratch,
        count,
      );
    }
  }

  /** Only the columns' departures from their weighted means are rounded to singles, so no digits cancel later. */
  private addSingleGram(out: Address, w: Address, room: Address): void {
    const { space, denseCount, scratch: roots } = this;
    const { kernels, numbers } = space;
    const [means, panels] = [room, room + 8 * padded(denseCount)];
    for (let row = 0; row < this.rows; row += SINGLE_ROWS) {
      if (row > 0) checkDeadline();
      const [x, weights, count] = [this.dense + 8 * row, w + 8 * row, Math.min(SINGLE_ROWS, this.rows - row)];
      const weight = kernels.sum(weights, count);
      space.fill(means, denseCount, 0);
      kernels.addProducts(means, x, denseCount, weights, count);
      for (let j = 0; j < denseCount && weight > 0; j++) numbers[means / 8 + j] /= weight;
      kernels.squareRoot(roots, weights, weights, weights, count);
      kernels.packSingles(panels, x, denseCount, means, roots, count);
      kernels.addSingleGram(out, 8 * this.width, panels, denseCount, means, weight, count);
    }
  }

  /** Writes a symmetric matrix for `addQuadraticForm`, which reads one triangle, and so needs the off-diagonal entries doubled. */
  storeQuadraticForm(address: Address, matrix: Float64Array): void {
    const { numbers } = this.space;
    for (let i = 0; i < matrix.length; i++) numbers[address / 8 + i] = 2 * matrix[i];
    for (let i = 0; i < matrix.length; i += this.width + 1) numbers[address / 8 + i] = matrix[i];
  }

  /** out += z'Mz for each row z. */
  addQuadraticForm(out: Address, matrix: Address): void {
    const { space, scratch, rows, width } = this;
    const { kernels } = space;
    for (let j = 0; j < this.denseCount; j++) {
      space.fill(scratch, rows, 0);
      this.addPredictor(scratch, matrix + 8 * width * (this.layout.firstDense + j), j + 1);
      kernels.multiply(scratch, scratch, this.dense + j * STRIDE, scratch, rows);
      kernels.add(out, out, scratch, scratch, rows);
    }
    this.indicators.forEach((indicator, s) => {
      for (const second of this.indicators.slice(0, s + 1)) {
        const values = this.weighted(indicator.values ?? this.ones, second, 0);
        kernels.addPairLookup(
          out,
          indicator.codes,
          second.codes,
          values,
          matrix + 8 * (width * indicator.first + second.first),
          8 * width,
          rows,
        );
      }
    });
  }

  /** w times an indicator block's values, in a column of the scratch space. */
  private weighted(w: Address, { values }: LoadedIndicators, column: number): Address {
    if (!values) return w;
    const out = this.scratch + column * STRIDE;
    this.space.kernels.multiply(out, w, values, values, this.rows);
    return out;
  }
}
