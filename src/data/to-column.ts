import { TildefitError } from "../errors";
import { columnOfCells, describe } from "./cells";
import { labelCodesOf, type Column, type Factor } from "./column";

/** One column as a caller holds it. `null`, `undefined` and `NaN` are missing. */
export type ColumnData = ArrayLike<number | bigint | boolean | string | Date | null | undefined> | Column;

const COLUMN_KINDS: readonly unknown[] = ["number", "logical", "text", "factor", "matrix"];

/** Whether a value is a column in tildefit's own form, such as `factor` returns. */
export function isColumn(value: unknown): value is Column {
  if (!isObject(value) || !COLUMN_KINDS.includes(value.kind)) return false;
  if (value.kind === "factor") return value.codes instanceof Int32Array && Array.isArray(value.levels);
  if (value.kind === "matrix") return Array.isArray(value.columns);
  if (labelCodesOf(value as unknown as Column)) return true;
  return value.kind === "text" ? Array.isArray(value.values) : value.values instanceof Float64Array;
}

/** Whether `toColumn` takes this value. */
export function isColumnData(value: unknown): value is ColumnData {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value) || isColumn(value);
}

/** A caller's values as a column. A `Float64Array` is borrowed, and anything else is copied. */
export function toColumn(values: unknown, name: string): Column {
  if (!isColumnData(values)) throw notAColumn(values, name);
  if (isColumn(values)) return values.kind === "factor" ? withCodesChecked(values, name) : values;
  if (values instanceof Float64Array) return { kind: "number", values, borrowed: true };
  if (!ArrayBuffer.isView(values) || typeof values[0] === "bigint") return columnOfCells(values, name);
  // By its tag, since the array may come from another realm.
  const isFloat = Object.prototype.toString.call(values).includes("Float");
  const numbers = new Float64Array(values as ArrayLike<number>);
  return { kind: "number", values: numbers, ...(isFloat ? {} : { type: "integer" }) };
}

/** The kernels use codes as addresses, so a factor made by hand must not have one outside its levels. */
function withCodesChecked(column: Factor, name: string): Factor {
  const { codes, levels } = column;
  for (let row = 0; row < codes.length; row++) {
    if (codes[row] >= -1 && codes[row] < levels.length) continue;
    const message = `The factor "${name}" has ${levels.length} levels, but the code ${codes[row]} in row ${row + 1}.`;
    throw new TildefitError("bad-data", message);
  }
  return column;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

export function notAColumn(values: unknown, name: string): TildefitError {
  return new TildefitError("bad-data", `Column "${name}" must be an array, not ${describe(values)}.`);
}
