import { quoted } from "../cells";
import type { Specimen } from "./column-cells";

/** Past this many distinct numbers, a column is judged by how its numerals are padded. */
export const MOST_SPELLINGS = 200;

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
    this.#hasSeenAll &&= !isPattern && this.#first.size < MOST_SPELLINGS;
    // 1 and 1.0 are no different as labels.
    const spelling = cell
      .replace(",", ".")
      .replace(/^\+|\.0*$/g, "")
      .replace(/^(-?)\./, "$10.");
    const parts = /^-?(\d+)(?:\.(\d+))?(e[-+]?\d+)?$/i.exec(spelling);
    if (!parts || this.#clash) return;
    const [, whole, decimals, exponent] = parts;
    const first = this.#first.get(+spelling);
    if (first !== undefined && first !== spelling && +spelling !== 0) {
      this.#clash = `${quoted(cell)} on ${place()} and ${quoted(first)} above it, which are one number but may be two labels`;
    }
    if (this.#hasSeenAll) this.#first.set(+spelling, spelling);
    if (exponent) return;
    this.#wholeDigits.add(whole.length);
    if (decimals) this.#decimals.add(decimals.length);
    if (/^0\d/.test(whole)) this.#leading ??= cell;
    if (decimals?.endsWith("0")) this.#trailing ??= cell;
  }

  /** What the column has that makes its numbers unsafe as labels. */
  get ambiguity(): string | undefined {
    if (this.#clash || this.#hasSeenAll) return this.#clash;
    const padded = (this.#wholeDigits.size > 1 && this.#leading) || (this.#decimals.size > 1 && this.#trailing);
    return padded ? `${quoted(padded)} among numerals of other lengths, so its zeros may tell labels apart` : undefined;
  }
}
