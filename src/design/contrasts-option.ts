import type { MatrixColumn } from "../data/column";
import { TildefitError } from "../errors";
import type { codingNames } from "../expr/functions/coding-names";

/** The name of a coding, or its matrix: a row for each level, with the names of its columns if it has any. */
export type Contrasts =
  | (typeof codingNames)[number]
  | readonly (readonly number[])[]
  | { readonly columns?: readonly string[]; readonly values: readonly (readonly number[])[] };

/** Codings by the factor's name in the formula, such as `{ wool: "contr.sum" }`. */
export type ContrastsOption = Readonly<Record<string, Contrasts>>;

function toCoding(label: string, given: Contrasts): string | MatrixColumn {
  if (typeof given === "string") return given;
  const { values: rows, columns: columnNames } = Array.isArray(given)
    ? { values: given, columns: undefined }
    : { ...(given as { values?: unknown; columns?: unknown }) };
  const width = Array.isArray(rows) && Array.isArray(rows[0]) ? rows[0].length : 0;
  const isRow = (row: unknown): boolean => Array.isArray(row) && row.length === width && row.every(Number.isFinite);
  const hasNames = Array.isArray(columnNames) && columnNames.length === width;
  if (!Array.isArray(rows) || width === 0 || !rows.every(isRow) || (columnNames !== undefined && !hasNames)) {
    throw new TildefitError(
      "bad-argument",
      `The contrasts of ${label} must be a name such as "contr.sum", or a row of numbers for each level.`,
    );
  }
  const columns = Array.from({ length: width }, (_, index) => Float64Array.from(rows, (row) => row[index]));
  return {
    kind: "matrix",
    rowCount: rows.length,
    columns,
    columnNames: hasNames ? columnNames.map(String) : undefined,
  };
}

/** The `contrasts` option of a typed function, as a frame takes it. */
export function readContrasts(option: ContrastsOption | undefined): Map<string, string | MatrixColumn> | undefined {
  if (option === undefined) return undefined;
  if (typeof option !== "object" || option === null || Symbol.iterator in option) {
    throw new TildefitError("bad-argument", `contrasts is an object such as { group: "contr.sum" }.`);
  }
  return new Map(Object.entries(option).map(([label, given]) => [label, toCoding(label, given)]));
}
