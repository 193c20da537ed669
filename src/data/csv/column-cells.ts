import { countSteps } from "../../deadline";
import { distinct } from "../factor";
import { bytesOfColumn, textOf, type Block } from "./block";
import { Dictionary } from "./dictionary";
import { INPUT, load } from "./kernel";

/** The kernel's patterns are below this. */
const PATTERN_COUNT = 8192;

/** A cell that stands for `count` others: those with its text, or numerals with its pattern of digits. */
export interface Specimen {
  readonly text: string;
  /** The first of them, in the column. */
  readonly row: number;
  count: number;
  readonly isPattern: boolean;
}

/** Zeros, lent to each column in turn to count its numerals by pattern. */
let patternCounts: Int32Array | undefined;

/** Counts numerals while they have a value and a pattern that was met before, as most have. It gives the row at which it stopped. */
function countFamiliar(patterns: Int32Array, values: Float64Array, counts: Int32Array, row: number): number {
  for (; row < patterns.length && counts[patterns[row]] > 0 && values[row] === values[row]; row++)
    counts[patterns[row]]++;
  return row;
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
    const counts = patternCounts ?? new Int32Array(PATTERN_COUNT);
    patternCounts = undefined;
    blocks.reduce((firstRow, block) => this.#read(block, firstRow, counts), 0);
    for (const [pattern, specimen] of this.#patterns) [specimen.count, counts[pattern]] = [counts[pattern], 0];
    patternCounts = counts;
  }

  #read(block: Block, firstRow: number, counts: Int32Array): number {
    const { rowCount } = block;
    countSteps(rowCount);
    const bytes = bytesOfColumn(block, this.position);
    const { kernel, buffer, free } = load(bytes, 16 * rowCount);
    const values = new Float64Array(buffer, free, rowCount);
    const patterns = new Int32Array(buffer, free + 8 * rowCount, rowCount);
    const ends = new Int32Array(buffer, free + 12 * rowCount, rowCount);
    kernel.readNumerals(INPUT, rowCount, free, patterns.byteOffset, ends.byteOffset);
    const textAt = (at: number): string => textOf(bytes.subarray(at === 0 ? 0 : ends[at - 1], ends[at] - 1)).trim();
    const reserved = this.#reserved;
    for (let at = 0; at < rowCount; at++) {
      if (reserved.length === 0 && (at = countFamiliar(patterns, values, counts, at)) === rowCount) break;
      const pattern = patterns[at];
      if (pattern !== 0 && this.spelledOut === 0) {
        if (Number.isNaN(values[at])) values[at] = Number(textAt(at).replace(",", "."));
        if (reserved.length === 0 || !reserved.includes(values[at])) {
          if (counts[pattern]++ === 0) this.#patterns.set(pattern, this.#specimen(textAt(at), firstRow + at, true));
          continue;
        }
      }
      const code = this.#dictionary.codeOf(bytes, at === 0 ? 0 : ends[at - 1], ends[at] - 1);
      if (code > this.#coded.length) {
        this.#coded.push(this.#specimen(textAt(at), firstRow + at, false));
        if (pattern !== 0 && this.spelledOut > 0) this.spelledOut--;
      }
      this.#coded[code - 1].count++;
      if (firstRow + at >= this.#codes.length)
        this.#codes = lengthened(this.#codes, firstRow === 0 ? rowCount : this.rowCount);
      this.#codes[firstRow + at] = code;
    }
    if (this.#patterns.size > 0) (this.#values ??= new Float64Array(this.rowCount)).set(values, firstRow);
    return firstRow + rowCount;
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
