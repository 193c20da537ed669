import { lengthOf, takeFromColumn, type Column } from "../data/column";
import { TildefitError } from "../errors";
import { asNumbers, asTexts, isCategorical } from "../expr/functions/coerce";
import type { Expr } from "../parser/expr";
import { emptied, literalOf, matrixRows, type Frozen } from "./frozen";
import type { FrozenCall } from "./frozen-call";
import { matrixColumn, userCall } from "./row-values";

const PROBED_ROWS = 8;

function sameValues(a: Column, b: Column): boolean {
  const cells = (column: Column): unknown[] => [
    ...(isCategorical(a) || isCategorical(b) ? asTexts(column) : asNumbers(column)),
  ];
  const [left, right] = [cells(a), cells(b)];
  return (
    left.length === right.length && left.every((cell, index) => cell === right[index] || Object.is(cell, right[index]))
  );
}

/** Rows spread over the data and those with extreme arguments, which a function such as winsorising treats apart. */
function probeRows(length: number, operands: Iterable<Column>): number[] {
  const rows = new Set(
    Array.from({ length: PROBED_ROWS }, (_, step) => Math.round((step * (length - 1)) / (PROBED_ROWS - 1))),
  );
  for (const operand of operands) {
    if (operand.kind !== "number") continue;
    const { values } = operand;
    let [lowest, highest] = [0, 0];
    for (let row = 0; row < length; row++) {
      if (values[row] < values[lowest] || Number.isNaN(values[lowest])) lowest = row;
      if (values[row] > values[highest] || Number.isNaN(values[highest])) highest = row;
    }
    rows
      .add(lowest)
      .add(highest)
      .add(Math.max(values.findIndex(Number.isNaN), 0));
  }
  return [...rows];
}

/**
 * A user's function counts as row-wise if some rows give the same alone, and together in reverse, as among all the
 * others. If not, its values are a constant: they can be fitted, and new rows are refused.
 */
export function freezeUserCall(site: FrozenCall): Frozen {
  const { freezer, written, frozen, args } = site;
  const { sample } = freezer.lookup.reader;
  const perRow = site.rowArguments().filter((expr) => freezer.isPerRow(frozen.get(expr)!));
  const operands = new Map<Expr, Column>(perRow.map((expr) => [expr, sample.column(site.rows(expr).expr)]));
  const all = site.applyTo(operands);
  const holdsOn = (rows: number[]): boolean => {
    try {
      const some = new Map([...operands].map(([expr, column]) => [expr, takeFromColumn(column, rows)]));
      return sameValues(site.applyTo(some), takeFromColumn(all, rows));
    } catch (error) {
      if (error instanceof TildefitError) return false;
      throw error;
    }
  };
  const rows = probeRows(sample.length, operands.values());
  if (lengthOf(all) !== sample.length || !holdsOn(rows.toReversed()) || !rows.every((row) => holdsOn([row]))) {
    freezer.needMemory(written, "Make it a column of the data.");
    return site.constant(all);
  }
  const operandExprs = site
    .rowArguments()
    .map((arg) => (operands.has(arg) ? site.rows(arg).expr : literalOf(args.valueOf(arg))));
  (freezer.functions ??= new Map()).set(written.name, freezer.context.functions.get(written.name));
  const expr = userCall(written.name, operandExprs);
  if (all.kind !== "matrix") return { kind: "rows", expr, like: emptied(all) };
  return matrixRows({ columns: all.columns.map((_, index) => matrixColumn(expr, index)), names: all.columnNames });
}
