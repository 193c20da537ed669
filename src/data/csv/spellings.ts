import { quoted } from "../cells";
import type { Specimen } from "./column-cells";

/** Past this many distinct numbers, a column is judged by how its numerals are padded. */
export const MOST_SPELLINGS = 64;

/** The digits on each side of the mark, and the exponent. 1 and 1.0 are no different as labels, so such zeros are passed over. */
const NUMERAL = /^[-+]?(\d*)(?:[.,](?:0*$|(\d+)))?(e[-+]?\d+)?$/i;

function spellingOf(cell: string): string {
  const [, whole, decimals, exponent] = NUMERAL.exec(cell)!;
  return [whole || "0", decimals, exponent].join();
}

/** Notices numerals that are one number but may be two labels, such as 1.1 and 1.10, or 7 and 07. */
export class Spellings {
  readonly #first = new Map<number, string>();
  readonly #wholeDigits = new Set<number>();
  readonly #decimals = new Set<number>();
  #leading?: string;
  #trailing?: string;
  #clash?: string;
  #hasSeenAll = true;

  add({ text: cell, isPattern }: Specimen, place: () => string): void {
    const parts = NUMERAL.exec(cell);
    if (!parts || this.#clash) return;
    this.#hasSeenAll &&= !isPattern && this.#first.size < MOST_SPELLINGS;
    const value = Number(cell.replace(",", "."));
    const first = this.#first.get(value);
    if (first === undefined) {
      if (this.#hasSeenAll) this.#first.set(value, cell);
    } else if (value !== 0 && first !== cell && spellingOf(first) !== spellingOf(cell)) {
      this.#clash = `${quoted(cell)} on ${place()} and ${quoted(first)} above it, which are one number but may be two labels`;
    }
    const { 1: whole, 2: decimals, 3: exponent } = parts;
    if (exponent) return;
    this.#wholeDigits.add(whole.length);
    if (decimals) this.#decimals.add(decimals.length);
    if (whole.length > 1 && whole[0] === "0") this.#leading ??= cell;
    if (decimals?.endsWith("0")) this.#trailing ??= cell;
  }

  /** What the column has that makes its numbers unsafe as labels. */
  get ambiguity(): string | undefined {
    if (this.#clash || this.#hasSeenAll) return this.#clash;
    const padded = (this.#wholeDigits.size > 1 && this.#leading) || (this.#decimals.size > 1 && this.#trailing);
    return padded ? `${quoted(padded)} among numerals of other lengths, so its zeros may tell labels apart` : undefined;
  }
}
