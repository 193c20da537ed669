import { quoted } from "../cells";
import { textsOfColumn, type Block } from "./block";
import { ColumnCells } from "./column-cells";
import type { CsvOptions } from "./options";
import { numberIn } from "./shapes";

/** A row is left out only if data would match the sums less often than this. */
const BEYOND_CHANCE = 1e-4;
/** A subtotal may be this weak, since all of them are judged together. */
const SUBTOTAL_CHANCE = 0.02;
/** How often a row of data has the label of a total. */
const LABEL_CHANCE = 1e-4;
/** Values may lie on a coarser grid than their digits show, as scaled counts do. */
const FINEST_MATCH = 1e-3;
const TOTAL_LABEL = /^(?:grand |sub-?)?(?:total|sum)s?:?$/i;
const SUMMARY_LABEL = /^(?:mean|average|median):?$/i;

/** A row that has numbers. */
interface Row {
  readonly block: Block;
  /** Its place in the block. */
  readonly at: number;
  /** `NaN` where the cell is no number. */
  readonly values: readonly number[];
}

/** The largest power of ten, up to `unit`, of which `value` is a multiple. */
function unitOf(value: number, unit: number): number {
  for (; unit > 1e-300; unit /= 10) {
    const multiple = value / unit;
    if (Math.abs(multiple - Math.round(multiple)) <= 1e-12 * Math.abs(multiple)) break;
  }
  return unit;
}

function labelOf({ block, at }: Row): string {
  let label = "";
  for (let position = 0; !label && position < block.layout.width; position++)
    label = textsOfColumn(block, position)[at];
  return label;
}

const isLabelledTotal = (row: Row): boolean => TOTAL_LABEL.test(labelOf(row));

/** The sums of some rows' columns. */
class Sums {
  count = 0;
  readonly #columns: { sum: number; largest: number; unit: number }[] = [];

  add({ values }: Row): this {
    this.count++;
    values.forEach((value, j) => {
      if (Number.isNaN(value)) return;
      const column = (this.#columns[j] ??= { sum: 0, largest: 0, unit: 1e6 });
      column.sum += value;
      column.largest = Math.max(column.largest, Math.abs(value));
      column.unit = unitOf(value, column.unit);
    });
    return this;
  }

  /** A quarter of the row's values, or more, are over twice any in their columns. */
  isDwarfedBy({ values }: Row): boolean {
    const large = values.filter((value, j) => Math.abs(value) > 2 * this.#columns[j]?.largest);
    return 4 * large.length >= values.filter(Number.isFinite).length;
  }

  equals({ values }: Row): boolean {
    return values.every((value, j) => Number.isNaN(value) || value === this.#columns[j]?.sum);
  }

  /**
   * About how often one more row of data would match the sums as this row does. It must be the largest of count + 1 values,
   * reach that far in a Pareto tail of index 2, and land that near, for how far it is beyond the others.
   */
  chanceOf(row: Row): number {
    // By the ratio of total to largest value, so that columns in proportion count once.
    const chances = new Map<number, number>();
    let [compared, matched] = [0, 0];
    row.values.forEach((value, j) => {
      if (Number.isNaN(value) || !this.#columns[j]) return;
      compared++;
      const { sum, largest, unit } = this.#columns[j];
      const size = Math.abs(value);
      if (size <= largest) return;
      const rounding = Math.min(size / 100, Math.max(unit * Math.sqrt(this.count), unitOf(value, 1) / 2, size * 1e-10));
      const miss = Math.abs(value - sum);
      // Each dose of a doubling series is the sum of those before it.
      if (miss > rounding || (size === 2 * largest && !isLabelledTotal(row))) return;
      const chance =
        ((largest / size) ** 2 / (this.count + 1)) * Math.max(FINEST_MATCH, (2 * miss + unit) / (size - largest));
      // In a slowly rising series, a row is near the sum of the one before it.
      if (10 * miss >= size - largest) return;
      matched++;
      chances.set(Math.fround(size / largest), chance);
    });
    if (matched === 0) return 1;
    const isLabelled = isLabelledTotal(row);
    // A row of totals may have rates and means too, but not mostly.
    if (4 * matched < compared && !isLabelled) return 1;
    // Any choice of that many columns might have been the ones to match.
    const chance = [...chances.values()].reduce((product, each, k) => (product * each * (compared - k)) / (k + 1), 1);
    return Math.min(1, isLabelled ? chance * LABEL_CHANCE : chance);
  }
}

/** Knows rows of totals by their numbers: the first row, the last, or one after each group of rows. */
export class TotalsSearch {
  #first?: Row;
  #last?: Row;
  readonly #afterFirst = new Sums();
  readonly #beforeLast = new Sums();
  /** The rows since the last subtotal. */
  #group = new Sums();
  readonly #subtotals: Row[] = [];
  #chanceOfSubtotals = 1;
  #rowCount = 0;

  constructor(private readonly options: CsvOptions) {}

  add(block: Block): this {
    const { positions, mark, sep } = block.layout;
    const dec = this.options.dec ?? mark ?? (sep === ";" ? "," : ".");
    const { naStrings } = this.options;
    const valueOf = (cell: string): number => (naStrings?.includes(cell) ? NaN : numberIn(cell, dec));
    const columns = positions.map((position) => new ColumnCells([block], position, 0, naStrings).numbers(valueOf, dec));
    for (let at = 0; at < block.rowCount; at++) {
      const values = columns.map((column) => (Number.isFinite(column[at]) ? column[at] : NaN));
      if (!values.every(Number.isNaN)) this.#addRow({ block, at, values });
    }
    this.#rowCount = block.firstRow + block.rowCount;
    return this;
  }

  #addRow(row: Row): void {
    if (this.#last) {
      this.#beforeLast.add(this.#last);
      this.#afterFirst.add(row);
    }
    this.#first ??= row;
    this.#last = row;
    // Any row of the group might have been the one to match.
    const chance = Math.min(1, this.#group.chanceOf(row) * Math.max(1, this.#group.count - 1));
    if (chance < SUBTOTAL_CHANCE || (this.#group.count === 1 && this.#group.equals(row) && isLabelledTotal(row))) {
      this.#subtotals.push(row);
      this.#chanceOfSubtotals *= chance;
      this.#group = new Sums();
    } else this.#group.add(row);
  }

  /** Whether these rows, as a sample of a file's two ends, give cause to search all of it. */
  get isSuggestive(): boolean {
    if (!this.#first || !this.#last) return false;
    if (this.#afterFirst.isDwarfedBy(this.#first) || this.#beforeLast.isDwarfedBy(this.#last)) return true;
    const isLabelled = isLabelledTotal(this.#first) || isLabelledTotal(this.#last);
    return isLabelled || this.#chanceOfSubtotals < BEYOND_CHANCE || this.#totals().length > 0;
  }

  #totals(): Row[] {
    const [first, last, subtotals] = [this.#first!, this.#last!, this.#subtotals];
    if (this.#afterFirst.chanceOf(first) < BEYOND_CHANCE) return [first];
    if (this.#beforeLast.chanceOf(last) < BEYOND_CHANCE) return [last];
    const ofSubtotals = subtotals.reduce((sums, row) => sums.add(row), new Sums());
    const grandChance = this.#group.count === 1 ? ofSubtotals.chanceOf(last) : 1;
    // The more rows that no subtotal covers, the more places there were for a match.
    if (this.#chanceOfSubtotals * grandChance * (this.#group.count + 1) >= BEYOND_CHANCE) return [];
    return grandChance < 1 ? [...subtotals, last] : subtotals;
  }

  /** The rows to leave out, counted from 0, once all rows have been added. */
  conclude(warn: (message: string) => void): Set<number> {
    const [first, last] = [this.#first, this.#last];
    if (!first || !last) return new Set();
    const totals = this.#totals();
    const rows = new Set(totals.map(({ block, at }) => block.firstRow + at));
    const place = (row: Row): string => `Line ${row.block.lineOf(row.at)} (${quoted(labelOf(row))})`;
    // What stands below the last total, with no number, is a note on the table.
    if (totals.includes(last)) for (let row = last.block.firstRow + last.at; row < this.#rowCount; row++) rows.add(row);
    for (const row of new Set([first, last])) {
      const isSuspect = isLabelledTotal(row) || (row === last && SUMMARY_LABEL.test(labelOf(row)));
      if (isSuspect && !totals.includes(row))
        warn(`${place(row)} is read as data. Delete it if it sums up the other rows.`);
    }
    if (totals.length === 0) return rows;
    const which =
      totals.length === 1
        ? "holds the sums of other rows, so it is left out as a row of totals"
        : `and ${totals.length - 1} more hold the sums of other rows, so they are left out as rows of totals`;
    const notes = rows.size > totals.length ? ", with the notes below" : "";
    warn(`${place(totals[0])} ${which}${notes}. keepTotals (--keep-totals on the command line) keeps every row.`);
    return rows;
  }
}

/** The blocks at the two ends of a file. They spare most files a search of every cell. */
export class Ends {
  readonly #blocks: Block[] = [];
  #isWhole = true;

  constructor(private readonly options: CsvOptions) {}

  add(block: Block): void {
    if (this.options.keepTotals || block.rowCount === 0 || this.#blocks.push(block) <= 3) return;
    this.#blocks.splice(1, 1);
    this.#isWhole = false;
  }

  /** A search that is finished, or nothing if all the rows must be searched. */
  search(): TotalsSearch | undefined {
    const search = this.#blocks.reduce((sample, block) => sample.add(block), new TotalsSearch(this.options));
    return this.#isWhole || !search.isSuggestive ? search : undefined;
  }
}
