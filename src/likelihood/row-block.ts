import type { Chunk } from "../design/model-frame";
import { padded, STRIDE, type Address, type Workspace } from "../numeric/workspace";
import { combine, widthOf, type ColumnLayout, type DenseColumn, type Product } from "./layout";

/** As `packRows` has it. */
export const PACKED_COLUMNS = 8;

/** One number in each row: `values`, or else 1, in the layout's column `first`, plus `codes` if there are any. */
export interface Entry {
  readonly first: number;
  readonly codes?: Address;
  readonly values?: Address;
}

type LoadedIndicators = Entry & { readonly codes: Address };

/** Reads one number from each cache line. The sum means nothing, but unless it is kept the reads are compiled away. */
function sumOfLines(
  a: Float64Array,
  b: Float64Array,
  c: Float64Array,
  d: Float64Array,
  from: number,
  to: number,
): number {
  let sum = 0;
  for (let i = from; i < to; i += 8) sum += a[i] + b[i] + c[i] + d[i];
  return sum;
}

/** A slot of numbers, and where its rows go. */
interface Copy {
  readonly slot: number;
  readonly out: Address;
}

const isCopied = ({ numbers, table }: DenseColumn): boolean => numbers.length === 1 && !table;

function copyColumns(
  space: Workspace,
  copies: readonly Copy[],
  x: Chunk["numbers"],
  first: number,
  rows: number,
): void {
  for (let j = 0; j < copies.length; j++) {
    const { slot, out } = copies[j];
    // Memory serves four columns side by side much faster than in turn, so they are brought into cache together.
    if (j % 4 === 0 && j + 3 < copies.length && rows < x[slot].length) {
      const b = copies[j + 1].slot, c = copies[j + 2].slot, d = copies[j + 3].slot; // prettier-ignore
      space.numbers[out / 8] = sumOfLines(x[slot], x[b], x[c], x[d], first, first + rows);
    }
    space.load(out, x[slot], first, rows);
  }
}

/** Some rows of a layout in a workspace, and their linear predictors and quadratic forms. */
export class RowBlock {
  readonly width: number;
  readonly dense: Address;
  readonly denseCount: number;
  readonly indicators: LoadedIndicators[];
  readonly ones: Address;
  readonly scratch: Address;
  /** For each dense column, its centre or its table. */
  private readonly constants: Address[];
  private readonly copied: Copy[] = [];
  /** The dense columns that are more than a copy of one slot. */
  private readonly computed: number[] = [];
  private readonly derived: Address[];
  rows = 0;

  constructor(
    readonly space: Workspace,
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
    layout.dense.forEach((column, j) => {
      if (isCopied(column)) this.copied.push({ slot: column.numbers[0], out: this.dense + j * STRIDE });
      if (!isCopied(column) || column.centre) this.computed.push(j);
    });
    this.derived = layout.derived.map((combination) => space.store(combine([combination], [1], this.width)));
  }

  load(chunk: Chunk, first: number, rows: number): void {
    const { space, layout } = this;
    this.rows = padded(rows);
    for (let s = 0; s < this.indicators.length; s++) {
      const { codes, values } = this.indicators[s];
      this.loadCodes(codes, layout.indicators[s], chunk, first, rows);
      if (values) this.loadProduct(values, layout.indicators[s], chunk, first, rows);
    }
    copyColumns(space, this.copied, chunk.numbers, first, rows);
    for (let k = 0; k < this.computed.length; k++) this.compute(this.computed[k], chunk, first, rows);
    for (let k = 0; k < this.derived.length; k++) {
      const column = this.dense + (layout.dense.length + k) * STRIDE;
      space.fill(column, this.rows, 0);
      this.addPredictor(column, this.derived[k], layout.dense.length);
      space.clearPadding(column, rows);
    }
  }

  private compute(j: number, chunk: Chunk, first: number, rows: number): void {
    const { space, scratch } = this;
    const source = this.layout.dense[j];
    const constant = this.constants[j];
    const column = this.dense + j * STRIDE;
    if (source.table) {
      const [codes, values] = [scratch + STRIDE, scratch + 2 * STRIDE];
      this.loadCodes(codes, source, chunk, first, rows);
      this.loadProduct(values, source, chunk, first, rows);
      space.fill(column, this.rows, 0);
      space.kernels.addLookup(column, codes, values, constant, this.rows);
    } else {
      if (!isCopied(source)) this.loadProduct(column, source, chunk, first, rows);
      if (constant) space.kernels.subtract(column, column, constant, constant, this.rows);
    }
    space.clearPadding(column, rows);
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
  weighted(w: Address, { values }: LoadedIndicators, column: number): Address {
    if (!values) return w;
    const out = this.scratch + column * STRIDE;
    this.space.kernels.multiply(out, w, values, values, this.rows);
    return out;
  }
}
