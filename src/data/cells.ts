import { TildefitError } from "../errors";
import { MILLISECONDS_PER_DAY, type Column } from "./column";

/** A value in a few words, for a message. */
export function describe(value: unknown): string {
  if (typeof value === "string") return `the text ${quoted(value)}`;
  if (typeof value === "number" || typeof value === "bigint") return `the number ${value}`;
  if (typeof value === "function" || typeof value === "symbol") return `a ${typeof value}`;
  if (typeof value !== "object" || value === null) return String(value);
  if (value instanceof Date) return "a date";
  return Array.isArray(value) || ArrayBuffer.isView(value) ? "an array" : "an object";
}

/** The start of a text in quotes, for a message. */
export function quoted(text: string): string {
  return `"${text.length > 40 ? `${text.slice(0, 40)}…` : text}"`;
}

const isMissing = (cell: unknown): boolean => cell === null || cell === undefined || cell !== cell;

/** JavaScript values of one type as a column. The first that is not missing decides the type. `above` counts the rows before these, for messages. */
export function columnOfCells(cells: ArrayLike<unknown>, name: string, above = 0): Column {
  let first = 0;
  while (first < cells.length && isMissing(cells[first])) first++;
  const example = cells[first];
  const refuse = (row: number): never => {
    const clash =
      row === first
        ? "A column holds numbers, text, booleans or dates."
        : `Row ${above + first + 1} has ${describe(example)}, and a column holds one type. Use null for a missing value.`;
    throw new TildefitError(
      "bad-data",
      `Column "${name}" has ${describe(cells[row])} in row ${above + row + 1}. ${clash}`,
    );
  };

  if (typeof example === "string") {
    const values = new Array<string | null>(cells.length);
    for (let row = 0; row < values.length; row++) {
      const cell = cells[row];
      values[row] = typeof cell === "string" ? cell : isMissing(cell) ? null : refuse(row);
    }
    const doubt = doubtAboutNumerals(values, name);
    return { kind: "text", values, ...(doubt && { doubt }) };
  }

  const values = new Float64Array(cells.length);
  if (typeof example === "number" || typeof example === "bigint") {
    for (let row = 0; row < values.length; row++) {
      const cell = cells[row];
      if (typeof cell === "number") values[row] = cell;
      else if (typeof cell === "bigint") values[row] = exactNumber(cell, name, above + row);
      else values[row] = isMissing(cell) ? NaN : refuse(row);
    }
    return { kind: "number", values };
  }
  if (example instanceof Date) {
    for (let row = 0; row < values.length; row++) {
      const cell = cells[row];
      values[row] = cell instanceof Date ? cell.getTime() / MILLISECONDS_PER_DAY : isMissing(cell) ? NaN : refuse(row);
    }
    return { kind: "number", values, type: "date" };
  }
  for (let row = 0; row < values.length; row++) {
    const cell = cells[row];
    values[row] = typeof cell === "boolean" ? Number(cell) : isMissing(cell) ? NaN : refuse(row);
  }
  return { kind: "logical", values };
}

function exactNumber(cell: bigint, name: string, row: number): number {
  const number = Number(cell);
  if (Number.isSafeInteger(number)) return number;
  const message = `Column "${name}" has ${cell} in row ${row + 1}, which is too large to hold exactly. Convert it to text if it is a label, or else to a number.`;
  throw new TildefitError("bad-data", message);
}

const SAMPLE = 1000;
const MOST_LIKELY_LEVELS = 20;

/** Measurements left as strings, as many CSV readers leave them, would become a factor with a level for nearly every row. */
function doubtAboutNumerals(values: readonly (string | null)[], name: string): string | undefined {
  const numerals = new Set<string>();
  const sampled = Math.min(values.length, SAMPLE);
  let fractions = false;
  for (let row = 0; row < sampled; row++) {
    const value = values[row];
    if (!value || value === "NA") continue;
    if (!/^-?(0|[1-9]\d*)(\.\d+)?$/.test(value)) return undefined;
    fractions ||= value.includes(".");
    numerals.add(value);
  }
  if (numerals.size <= (fractions ? MOST_LIKELY_LEVELS / 2 : Math.max(MOST_LIKELY_LEVELS, sampled / 2)))
    return undefined;
  const [example] = numerals;
  return `Column "${name}" holds numbers as text, such as "${example}". Write as.numeric(${name}) if they are numbers, or factor(${name}) if they are labels.`;
}
