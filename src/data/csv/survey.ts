import { countSteps } from "../../deadline";
import { quoted } from "../cells";
import { codedText, type ValueColumn } from "../column";
import type { Block } from "./block";
import { ColumnCells } from "./column-cells";
import type { Layout } from "./layout";
import type { ColumnClass, CsvOptions } from "./options";
import { readDate, readNumber, shapeOf, type Shape } from "./shapes";
import { MOST_SPELLINGS, Spellings } from "./spellings";

/** How the cells of a column are to be read. */
export type Format =
  | { readonly kind: "number"; readonly dec: "." | ","; readonly whole: boolean; readonly doubtAsLabels?: string }
  | { readonly kind: "date"; readonly order: "dmy" | "mdy" }
  | { readonly kind: "logical" }
  | { readonly kind: "text"; readonly doubt?: string; readonly numerals?: true };

interface Sighting {
  count: number;
  /** Its place among the column's cells. */
  readonly row: number;
  readonly cell: string;
  readonly place: string;
}

const NUMBERS: readonly Shape[] = [
  "integer",
  "number",
  "long",
  "point",
  "comma",
  "point-or-thousands",
  "comma-or-thousands",
];
const DATES: readonly Shape[] = ["date", "day-first", "month-first", "either-first"];
const LOGICALS: readonly Shape[] = ["boolean", "T", "F"];
const MISSING_NUMBER = /^(?:#?n\/a|-?nan|null|<na>)$/i;
/** More distinct numerals than this are measurements, not labels. */
const MOST_NUMERIC_LABELS = 20;
const OUTVOTED = 8;
const SHAPES_OF_CLASS = {
  numeric: NUMBERS,
  integer: ["integer", "number"],
  logical: LOGICALS,
  Date: DATES,
  POSIXct: DATES,
} as const;

/** Tallies what the cells of one column look like, and from all of them decides what the column is. */
export class Survey {
  readonly #sightings = new Map<Shape, Sighting>();
  readonly #numerals = new Set<string>();
  readonly #missing: ReadonlySet<string>;
  readonly #spellings = new Spellings();
  #rows = 0;

  constructor(
    private readonly name: string,
    private readonly columnClass: ColumnClass | undefined,
    private readonly layout: Pick<Layout, "sep" | "mark">,
    private readonly options: CsvOptions,
  ) {
    this.#missing = new Set(["", ...(options.naStrings ?? ["NA"])]);
  }

  /** Reads one column of some blocks. `file` follows a line's number in messages. */
  add(blocks: readonly Block[], position: number, file = ""): ColumnCells {
    const cells = new ColumnCells(blocks, position, MOST_SPELLINGS, this.options.naStrings);
    for (const specimen of cells.specimens) {
      countSteps();
      const { text: cell, row, count } = specimen;
      if (this.#missing.has(cell) || MISSING_NUMBER.test(cell)) continue;
      const place = (): string => `line ${cells.lineOf(row)}${file}`;
      const shape = shapeOf(cell);
      const sighting = this.#sightings.get(shape);
      if (sighting) sighting.count += count;
      else this.#sightings.set(shape, { count, row: this.#rows + row, cell, place: place() });
      const isNumber = NUMBERS.includes(shape);
      if (isNumber) this.#spellings.add(specimen, place);
      if (this.#numerals.size <= MOST_NUMERIC_LABELS && (isNumber || shape === "measure")) this.#numerals.add(cell);
    }
    this.#rows += cells.rowCount;
    return cells;
  }

  /** Every cell so far is missing. */
  get isEmpty(): boolean {
    return this.#sightings.size === 0;
  }

  /** The format that the cells so far call for. */
  format(): Format {
    if (this.columnClass) return this.#formatOfClass(this.columnClass);
    const [all, numbers, dates] = [this.#count([...this.#sightings.keys()]), this.#count(NUMBERS), this.#count(DATES)];
    // A column of F alone is more likely a sex than a truth value.
    const letters = this.#sightings.has("boolean") || this.#sightings.has("T") === this.#sightings.has("F");
    if (this.#count(LOGICALS) === all && letters) return { kind: "logical" };
    if (this.#sightings.has("long") && this.#count(["integer", "number", "long"]) === all)
      return { kind: "text", numerals: true };
    if (numbers === all) return this.#numberFormat();
    if (dates === all) return this.#dateFormat();
    const distinct = this.#numerals.size;
    const measured = distinct > MOST_NUMERIC_LABELS || distinct > Math.max(MOST_NUMERIC_LABELS / 3, all / 2);
    if (numbers > all / 2 || (numbers > 0 && measured)) return this.#stray("numbers", NUMBERS);
    if (dates > all / 2) return this.#stray("dates", DATES);
    if (measured && this.#count(["measure"]) > all / 2) {
      return this.#doubt(this.#first(["measure"]), `Remove what stands beside the numbers, ${this.#orLabels}`);
    }
    if (this.#count(["short-year"]) > all / 2) {
      return this.#doubt(
        this.#first(["short-year"]),
        `Its century is unknown. Write the dates in full, as 2024-01-31, ${this.#orLabels}`,
      );
    }
    return { kind: "text" };
  }

  /** What `add` gave, as a column. It can be converted only once. */
  convert(cells: ColumnCells, format: Format): ValueColumn {
    if (format.kind === "text") {
      const { codes, levels } = cells.labels((cell) => (this.#missing.has(cell) ? null : cell.normalize()));
      return codedText(codes, levels, format);
    }
    const valueOf = (cell: string): number => {
      if (this.#missing.has(cell)) return NaN;
      if (format.kind === "number") return readNumber(cell, format.dec);
      if (format.kind === "date") return readDate(cell, format.order);
      return /^t/i.test(cell) ? 1 : /^f/i.test(cell) ? 0 : NaN;
    };
    const values = cells.numbers(valueOf, format.kind === "number" ? format.dec : undefined);
    if (format.kind === "logical") return { kind: "logical", values };
    const type = format.kind === "date" ? "date" : format.whole ? "integer" : undefined;
    const doubtAsLabels = format.kind === "number" && format.doubtAsLabels;
    return { kind: "number", values, ...(type && { type }), ...(doubtAsLabels && { doubtAsLabels }) };
  }

  #formatOfClass(columnClass: ColumnClass): Format {
    if (columnClass === "character" || columnClass === "factor" || columnClass === "NULL") return { kind: "text" };
    const allowed: readonly Shape[] = SHAPES_OF_CLASS[columnClass];
    const strays = [...this.#sightings.keys()].filter((shape) => !allowed.includes(shape));
    if (strays.length > 0) {
      return this.#doubt(
        this.#first(strays),
        `colClasses says that it is ${columnClass}. Correct the cell, or the class.`,
      );
    }
    return allowed === LOGICALS ? { kind: "logical" } : allowed === DATES ? this.#dateFormat() : this.#numberFormat();
  }

  #numberFormat(): Format {
    const has = (shape: Shape): boolean => this.#sightings.has(shape);
    const { sep, mark } = this.layout;
    let dec = this.options.dec ?? (has("point") ? "." : has("comma") ? "," : undefined);
    const otherMark = dec === "." ? "comma" : "point";
    if (dec && has(otherMark)) {
      const way = `The column's decimal mark is "${dec}". Use one mark throughout, or give the right one as dec.`;
      return this.#doubt(this.#first([otherMark]), way);
    }
    // One mistyped mark must not multiply all the other cells by a thousand.
    const ownMark = dec === "." ? "point" : "comma";
    if (dec && !this.options.dec && this.#count([`${otherMark}-or-thousands`]) > OUTVOTED * this.#count([ownMark])) {
      const way = "Nearly all its other cells use the other mark. Correct the cell, or name the decimal mark with dec.";
      return this.#doubt(this.#first([ownMark]), way);
    }
    if (!dec && !has("comma-or-thousands")) {
      // Only where commas may be decimal marks can 1.234 be more than a thousand.
      if (!has("point-or-thousands") || sep === "," || (sep !== ";" && mark !== ",")) dec = ".";
    }
    dec ??= mark;
    if (dec && this.columnClass) return { kind: "number", dec, whole: this.columnClass === "integer" };
    if (dec)
      return {
        kind: "number",
        dec,
        whole: this.#sightings.size === 1 && has("integer"),
        doubtAsLabels: this.#doubtAsLabels,
      };
    const way = `Nothing tells whether that mark groups thousands or starts decimals. Name the decimal mark with dec = "." or dec = "," (--dec on the command line).`;
    return this.#doubt(this.#first(["comma-or-thousands", "point-or-thousands"]), way);
  }

  #dateFormat(): Format {
    const has = (shape: Shape): boolean => this.#sightings.has(shape);
    const order = this.options.dateOrder ?? (has("day-first") ? "dmy" : has("month-first") ? "mdy" : undefined);
    if (!order && has("either-first")) {
      const way = `Its day and month could be swapped. Give dateOrder = "dmy" or "mdy" (--date-order on the command line), or write dates as 2024-01-31.`;
      return this.#doubt(this.#first(["either-first"]), way);
    }
    const otherOrder = order === "mdy" ? "day-first" : "month-first";
    if (!has(otherOrder)) return { kind: "date", order: order ?? "dmy" };
    const way = `The column's dates have the ${order === "mdy" ? "month" : "day"} first. Write them all as 2024-01-31.`;
    return this.#doubt(this.#first([otherOrder]), way);
  }

  #stray(what: string, shapes: readonly Shape[]): Format {
    const strays = [...this.#sightings.keys()].filter((shape) => !shapes.includes(shape));
    const stray = this.#first(strays);
    const way =
      stray.row === 0 && this.#count(strays) === 1
        ? "If that line is a row of units, delete it. Otherwise correct the cell,"
        : "Correct the cell, empty it if it is missing (or list it in naStrings, --na on the command line),";
    return this.#doubt(stray, `The column also holds ${what}. ${way} ${this.#orLabels}`);
  }

  get #doubtAsLabels(): string | undefined {
    const { ambiguity } = this.#spellings;
    const way = `Give its class as "character" or "numeric" in colClasses (--col-classes on the command line).`;
    return ambiguity && `Column "${this.name}" is used as a category, and has ${ambiguity}. ${way}`;
  }

  get #orLabels(): string {
    return `or write factor(${/^[\p{L}.][\p{L}\p{N}._]*$/u.test(this.name) ? this.name : `\`${this.name}\``}) if these are labels.`;
  }

  #doubt({ cell, place }: Sighting, way: string): Format {
    return { kind: "text", doubt: `Column "${this.name}" has ${quoted(cell)} on ${place}. ${way}` };
  }

  #count(shapes: readonly Shape[]): number {
    return shapes.reduce((sum, shape) => sum + (this.#sightings.get(shape)?.count ?? 0), 0);
  }

  /** The earliest cell with one of these shapes. */
  #first(shapes: readonly Shape[]): Sighting {
    return [...this.#sightings].find(([shape]) => shapes.includes(shape))![1];
  }
}
