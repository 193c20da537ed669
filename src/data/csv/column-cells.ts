import { countSteps } from "../../deadline";
import { distinct } from "../factor";
import { GROUP_WORDS, readBatches, type ReadCells } from "./batches";
import { textOf, type Block } from "./block";
import { Dictionary } from "./dictionary";

/** A cell that stands for `count` others: those with its text, or numerals with its pattern of digits. */
export interface Specimen {
  readonly text: string;
  /** The first of them, in the column. */
  readonly row: number;
  count: number;
  readonly isPattern: boolean;
}

/** The bytes are copied, since a browser may not decode shared memory. */
const textAt = ({ bytes, ends }: ReadCells, at: number): string =>
  textOf(bytes.slice(at === 0 ? 0 : ends[at - 1], ends[at] - 1)).trim();

/** Writes each row's code, which stands first in its group. */
function spreadCodes(groups: Int32Array, places: Int32Array, codes: Int32Array, firstRow: number): void {
  for (let row = 0; row < places.length; row++) codes[firstRow + row] = groups[places[row]];
}

function lengthened(codes: Int32Array, length: number): Int32Array<ArrayBuffer> {
  const longer = new Int32Array(length);
  longer.set(codes);
  return longer;
}

/** One column of some blocks, read once from the bytes. Only its specimens become strings. */
export class ColumnCells {
  /** In the order met. */
  readonly specimens: Specimen[] = [];
  readonly rowCount: number;
  readonly #reserved: readonly number[];
  #values?: Float64Array;
  /** 0 or absent where the cell is a numeral whose value is known. */
  #codes = new Int32Array();
  readonly #dictionary = new Dictionary();
  /** The specimen of each code from 1. */
  readonly #coded: Specimen[] = [];
  readonly #patterns = new Map<number, Specimen>();

  /**
   * The first `spelledOut` distinct numerals are specimens of their own, and so are any with the value of one of the
   * `naStrings`, such as -99.
   */
  constructor(
    private readonly blocks: readonly Block[],
    private readonly position: number,
    private spelledOut: number,
    naStrings: readonly string[] = [],
  ) {
    this.#reserved = naStrings
      .map((text) => parseFloat(text.replace(",", ".")))
      .filter((value) => !Number.isNaN(value));
    this.rowCount = blocks.reduce((sum, block) => sum + block.rowCount, 0);
    const byText = (): boolean => this.spelledOut > 0 || this.#reserved.length > 0;
    let firstRow = 0;
    for (const read of readBatches(blocks, position, byText)) firstRow = this.#add(read, firstRow);
  }

  #add(read: ReadCells, firstRow: number): number {
    const { values, groups, places } = read;
    const rowCount = values.length;
    countSteps(rowCount);
    let hasCodes = false;
    for (let k = 0; k < groups.length; k += GROUP_WORDS)
      if ((groups[k] = this.#tally(read, firstRow, groups[k + 1], groups[k])) > 0) hasCodes = true;
    if (hasCodes) {
      if (firstRow + rowCount > this.#codes.length)
        this.#codes = lengthened(this.#codes, firstRow === 0 ? rowCount : this.rowCount);
      spreadCodes(groups, places, this.#codes, firstRow);
    }
    if (this.#patterns.size > 0) (this.#values ??= new Float64Array(this.rowCount)).set(values, firstRow);
    return firstRow + rowCount;
  }

  /** Counts some cells that are like the one `at` a row of a batch, and gives their code. */
  #tally(read: ReadCells, firstRow: number, at: number, count: number): number {
    const { bytes, values, patterns, ends } = read;
    const pattern = patterns[at];
    if (pattern !== 0 && Number.isNaN(values[at])) values[at] = Number(textAt(read, at).replace(",", "."));
    if (pattern !== 0 && this.spelledOut === 0 && !this.#reserved.includes(values[at])) {
      let specimen = this.#patterns.get(pattern);
      if (!specimen) this.#patterns.set(pattern, (specimen = this.#specimen(textAt(read, at), firstRow + at, true)));
      specimen.count += count;
      return 0;
    }
    const code = this.#dictionary.codeOf(bytes, at === 0 ? 0 : ends[at - 1], ends[at] - 1);
    if (code > this.#coded.length) {
      this.#coded.push(this.#specimen(textAt(read, at), firstRow + at, false));
      if (pattern !== 0 && this.spelledOut > 0) this.spelledOut--;
    }
    this.#coded[code - 1].count += count;
    return code;
  }

  #specimen(text: string, row: number, isPattern: boolean): Specimen {
    const specimen = { text, row, count: 0, isPattern };
    this.specimens.push(specimen);
    return specimen;
  }

  lineOf(row: number): number {
    let index = 0;
    while (row >= this.blocks[index].rowCount) row -= this.blocks[index++].rowCount;
    return this.blocks[index].lineOf(row);
  }

  /** The cells as numbers. Plain numerals with the decimal mark `dec` have their values, and `valueOf` reads the others. */
  numbers(valueOf: (text: string) => number, dec?: "." | ","): Float64Array {
    const isMisread = ({ text }: Specimen): boolean => !dec || text.includes(dec === "." ? "," : ".");
    if ([...this.#patterns.values()].some(isMisread)) return this.#allSpelledOut().numbers(valueOf, dec);
    const [values, codes] = [this.#values ?? new Float64Array(this.rowCount), this.#codes];
    const table = Float64Array.from(this.#coded, ({ text }) => valueOf(text));
    for (let row = 0; row < codes.length; row++) if (codes[row] > 0) values[row] = table[codes[row] - 1];
    return values;
  }

  /** The cells as positions among the distinct labels that `valueOf` makes of them, or -1. */
  labels(valueOf: (text: string) => string | null): { codes: Int32Array; levels: string[] } {
    if (this.#patterns.size > 0) return this.#allSpelledOut().labels(valueOf);
    const { codes: table, found } = distinct(this.#coded.map(({ text }) => valueOf(text)));
    const codes = this.#codes;
    for (let row = 0; row < codes.length; row++) codes[row] = table[codes[row] - 1];
    return { codes, levels: found };
  }

  #allSpelledOut(): ColumnCells {
    return new ColumnCells(this.blocks, this.position, Infinity);
  }
}
