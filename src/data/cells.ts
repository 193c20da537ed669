import { TildefitError } from "../errors";
import { inSlices, runSync, type Task } from "../task";
import { MILLISECONDS_PER_DAY, type Column, type TextColumn } from "./column";

/** `instanceof` misses a date from another realm, such as a frame or a test runner's sandbox. */
export const isDateObject = (value: unknown): value is Date =>
  value instanceof Date || Object.prototype.toString.call(value) === "[object Date]";

/** A value in a few words, for a message. */
export function describe(value: unknown): string {
  if (typeof value === "string") return `the text ${quoted(value)}`;
  if (typeof value === "number" || typeof value === "bigint") return `the number ${value}`;
  if (typeof value === "function" || typeof value === "symbol") return `a ${typeof value}`;
  if (typeof value !== "object" || value === null) return String(value);
  if (isDateObject(value)) return "a date";
  return Array.isArray(value) || ArrayBuffer.isView(value) ? "an array" : "an object";
}

/** The start of a text in quotes, for a message. */
export function quoted(text: string): string {
  return `"${text.length > 40 ? `${text.slice(0, 40)}…` : text}"`;
}

const isMissing = (cell: unknown): boolean => cell === null || cell === undefined || cell !== cell;

/** JavaScript values of one type as a column. The first that is not missing decides the type. */
export const columnOfCells = (cells: ArrayLike<unknown>, name: string): Column => runSync(readCells(cells, name));

/** {@link columnOfCells}, as a task that can pause. */
export function* readCells(cells: ArrayLike<unknown>, name: string): Task<Column> {
  let first = 0;
  while (first < cells.length && isMissing(cells[first])) first++;
  const example = cells[first];
  const refuse = (row: number): never => {
    const clash =
      row === first
        ? "A column holds numbers, text, booleans or dates."
        : `Row ${first + 1} has ${describe(example)}, and a column holds one type. Use null for a missing value.`;
    throw new TildefitError("bad-data", `Column "${name}" has ${describe(cells[row])} in row ${row + 1}. ${clash}`, {
      row: row + 1,
      columnName: name,
    });
  };

  if (typeof example === "string") {
    const values = new Array<string | null>(cells.length);
    yield* inSlices(values.length, (from, to) => {
      for (let row = from; row < to; row++) {
        const cell = cells[row];
        values[row] = typeof cell === "string" ? cell : isMissing(cell) ? null : refuse(row);
      }
    });
    return textColumn(values, name);
  }

  const values = new Float64Array(cells.length);
  if (typeof example === "number" || typeof example === "bigint") {
    let isExact = true;
    yield* inSlices(values.length, (from, to) => {
      for (let row = from; row < to; row++) {
        const cell = cells[row];
        if (typeof cell === "number") values[row] = cell;
        else if (typeof cell === "bigint") isExact = Number.isSafeInteger((values[row] = Number(cell))) && isExact;
        else values[row] = isMissing(cell) ? NaN : refuse(row);
      }
    });
    if (isExact) return { kind: "number", values };
    // Whole numbers past 2^53 would merge as doubles.
    return textColumn(
      Array.from(cells, (cell) => (isMissing(cell) ? null : String(cell))),
      name,
    );
  }
  if (isDateObject(example)) {
    yield* inSlices(values.length, (from, to) => {
      for (let row = from; row < to; row++) {
        const cell = cells[row];
        values[row] = isDateObject(cell) ? cell.getTime() / MILLISECONDS_PER_DAY : isMissing(cell) ? NaN : refuse(row);
      }
    });
    return { kind: "number", values, type: "date" };
  }
  yield* inSlices(values.length, (from, to) => {
    for (let row = from; row < to; row++) {
      const cell = cells[row];
      values[row] = typeof cell === "boolean" ? Number(cell) : isMissing(cell) ? NaN : refuse(row);
    }
  });
  return { kind: "logical", values };
}

const NUMERAL = /^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?|NA|)$/;
const MOST_LIKELY_LEVELS = 20;

/** Text that may be measurements left as strings, as many CSV readers and database drivers leave them. */
export function textColumn(values: readonly (string | null)[], name: string, rowCount = values.length): TextColumn {
  const numerals = new Set<string>();
  for (const value of values) {
    if (value === null || numerals.has(value)) continue;
    if (!NUMERAL.test(value)) return { kind: "text", values };
    numerals.add(value);
  }
  const found = [...numerals];
  const fractions = found.some((numeral) => numeral.includes("."));
  // Whole numbers that repeat are often the labels of groups, which only a bare predictor must not presume.
  const isDoubtful =
    found.length > (fractions ? MOST_LIKELY_LEVELS / 2 : Math.max(MOST_LIKELY_LEVELS, Math.min(rowCount, 1000) / 2));
  return { kind: "text", values, numerals: true, ...(isDoubtful && { doubt: numbersAsText(name, found) }) };
}

/** Refuses a predictor whose levels, from all the rows, are too many numerals to be labels. */
export function refuseNumerals(name: string, levels: readonly string[]): void {
  const fractions = levels.some((level) => level.includes("."));
  if (levels.length <= MOST_LIKELY_LEVELS / (fractions ? 2 : 1) || !levels.every((level) => NUMERAL.test(level)))
    return;
  throw new TildefitError("bad-data", numbersAsText(name, levels));
}

function numbersAsText(name: string, numerals: readonly string[]): string {
  const example = numerals.find((numeral) => /\d/.test(numeral));
  return `Column "${name}" holds numbers as text, such as "${example}". Write as.numeric(${name}) if they are numbers, or factor(${name}) if they are labels.`;
}
