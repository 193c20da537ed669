import { TildefitError, type ErrorCode, type Position } from "../errors";
import { deparseName } from "../parser/deparse";
import { isSyntacticName } from "../parser/literals";

const UNKNOWN: readonly ErrorCode[] = ["unknown-column", "unknown-name", "unknown-function"];

/** The column whose name stands without backticks at the place of an error, as `Dose (mg)` does in `y ~ Dose (mg)`. */
function unquotedColumn({ source, offset }: Position, columns: readonly string[]): string | undefined {
  return columns.find((column) => {
    if (isSyntacticName(column)) return false;
    const start = source.indexOf(column, offset - column.length + 1);
    return start >= 0 && start <= offset && source[start - 1] !== "`";
  });
}

/** An error about an unknown name in a formula, with its likely cause: no data, or a column that needs backticks. */
export function withNameHint(error: unknown, columns: readonly string[]): unknown {
  if (!(error instanceof TildefitError) || !UNKNOWN.includes(error.code)) return error;
  if (columns.length === 0 && error.code !== "unknown-function") {
    return error.saying(`${error.reason} The call has no data: name the data frame with data = .`);
  }
  const column = error.at && unquotedColumn(error.at, columns);
  if (column === undefined) return error;
  return error.saying(`The column "${column}" needs backticks in a formula. Write ${deparseName(column)}.`);
}
