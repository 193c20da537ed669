import type { Context } from "../context";
import { quoted } from "../data/cells";
import type { Column } from "../data/column";
import { rowObjectsOf } from "../data/convert";
import { findColumn, findName, unknownColumn, type DataFrame } from "../data/frame";
import { TildefitError } from "../errors";
import { asNumbers, asTexts, isCategorical, isDate, missingFlags, texts } from "../expr/functions/coerce";
import { readDates } from "../expr/functions/dates";
import { warnOfExtrapolation } from "../expr/functions/transform";
import { fold, namesIn } from "../expr/substitute";
import { memoizedByItems } from "../memo";
import { hasMissing } from "../numeric/samples";
import type { Expr } from "../parser/expr";
import { didYouMean } from "../suggest";
import type { Chunk, Design, FactorSlot, ModelColumn, ModelFrame, RawColumn } from "./model-frame";
import { columnOfRowObjects } from "./row-objects";
import { RowValues, withoutLevels } from "./row-values";
import { firstUndefinedRow } from "./select";

/** The context of a prediction. */
export interface NewRowsContext extends Context {
  /** What becomes of a row with a level that the model was not fitted to. The default is an error. */
  readonly newLevels?: "error" | "missing";
  /** The factors that only `further` terms read are the groups of random effects. A new one that is allowed has the code -1. */
  readonly newGroups?: "refused" | "allowed";
  /** The position of the first of these rows in their stream, for messages. */
  readonly firstRow?: number;
}

/** What some designs need from new rows. */
interface RequiredSlots {
  readonly numbers: readonly number[];
  readonly exprs: readonly Expr[];
  readonly factors: readonly number[];
  readonly columns: readonly NeededColumn[];
}

interface NeededColumn extends RawColumn {
  /** The label of a slot that reads it. */
  readonly user: string;
  /** It only ever names a level, so `4` and `"4"` are the same. */
  readonly onlyLabel: boolean;
}

const NO_NUMBERS = new Float64Array();
const NO_CODES = new Int32Array();

/** The slots that a term reads. */
type Slots = Pick<ModelColumn, "numbers" | "factors">;

function requiredSlots(
  frame: ModelFrame,
  designs: readonly Design[],
  inputs: readonly string[],
  further: readonly Slots[],
): RequiredSlots {
  return slotsOfParts([frame, ...designs, ...further, ...frame.inputs.filter(({ name }) => inputs.includes(name))]);
}

/** A server predicts a row at a time, and would spend half of its time here. The frame comes first. */
const slotsOfParts = memoizedByItems((items: readonly object[]): RequiredSlots => {
  const [frame, ...parts] = items as [ModelFrame, ...(Design | Slots | ModelFrame["inputs"][number])[]];
  const modelColumns = parts.flatMap((part): readonly Slots[] =>
    "columns" in part ? part.columns : "numbers" in part ? [part] : [],
  );
  const numbers = [
    ...new Set([
      ...modelColumns.flatMap((column) => column.numbers),
      ...parts.flatMap((part) => ("columns" in part ? (part.offset ?? []) : "slot" in part ? part.slot : [])),
    ]),
  ];
  const factors = [...new Set(modelColumns.flatMap((column) => column.factors))];
  const exprs = numbers.map((slot) => frame.numbers[slot].expr);
  const users = new Map<string, string>();
  const computedWith = new Set(exprs.flatMap((expr) => (expr.kind === "name" ? expr.name : [])));
  for (const { label, expr: root } of [
    ...numbers.map((slot) => frame.numbers[slot]),
    ...factors.map((slot) => frame.factors[slot]),
  ]) {
    for (const name of namesIn(root)) users.set(name, label);
    fold(root, (expr) => {
      if (expr.kind !== "call" || expr.name === "factor" || withoutLevels(expr) !== expr) return;
      for (const arg of expr.args) if (arg.kind === "name") computedWith.add(arg.name);
    });
  }
  const columns = frame.columns
    .filter(({ name }) => users.has(name))
    .map((column) => ({ ...column, user: users.get(column.name)!, onlyLabel: !computedWith.has(column.name) }));
  return { numbers, exprs, factors, columns };
});

function absent({ name, outside, user }: NeededColumn, data: DataFrame): TildefitError {
  if (!outside) return unknownColumn(name, data.names);
  const message =
    `${user} cannot be computed for new rows: the fit took ${name} from outside its data, or from all its rows at once. ` +
    "Make it a column of the data and of the new rows.";
  return new TildefitError("unknown-column", message, { columnName: name });
}

/** A column of new rows, in the type that the model was fitted to. */
function conform({ name, type, onlyLabel }: NeededColumn, column: Column, firstRow: number): Column {
  if (type === "matrix" || (onlyLabel && column.kind !== "matrix")) return column;
  if (type === "text" && column.kind !== "matrix") return isCategorical(column) ? column : texts(asTexts(column));
  if (column.kind === type && !isDate(column)) return column;
  if (type === "date" ? isDate(column) : type === "number" && column.kind === "logical") return column;
  const cells = asTexts(column);
  const values = type === "date" ? readDates(cells) : missingFlags(column).fill(NaN);
  const row = cells.findIndex((text, at) => text !== null && Number.isNaN(values[at]));
  if (row < 0 && column.kind !== "matrix")
    return type === "date" ? { kind: "number", values, type } : { kind: type === "logical" ? type : "number", values };
  const place = { row: row < 0 ? undefined : firstRow + row + 1, columnName: name };
  if (column.kind === "text" && column.doubt) throw new TildefitError("bad-data", column.doubt, place);
  const wanted = type === "logical" ? "TRUE or FALSE" : `a ${type}`;
  const found =
    column.kind === "matrix"
      ? "it is a matrix"
      : `row ${place.row} has ${isCategorical(column) ? `the text ${quoted(cells[row] ?? "")}` : cells[row]}`;
  throw new TildefitError(
    "bad-data",
    `The model was fitted with ${wanted} as ${name}, but in the new data ${found}.`,
    place,
  );
}

/** A key that a row object lacks is a missing value, whether or not the rows beside it have that key. */
function readColumn(needed: NeededColumn, data: DataFrame, context: NewRowsContext): Column {
  const conformed = (column: Column): Column => conform(needed, column, context.firstRow ?? 0);
  const rows = needed.outside || needed.type === "matrix" ? undefined : rowObjectsOf(data);
  if (!rows) {
    const column = findColumn(data, needed.name, context);
    if (!column) throw absent(needed, data);
    return conformed(column);
  }
  const key = data.names[findName(data.names, needed.name)];
  if (key === undefined)
    context.warn(
      "column-name",
      `No row has "${needed.name}", so the results are missing.${didYouMean(needed.name, data.names)}`,
    );
  return columnOfRowObjects(
    rows,
    { ...needed, name: key ?? needed.name },
    needed.onlyLabel || needed.type === "text",
    conformed,
  );
}

/** The chunk with nothing known in these rows, since an expression such as `is.na(g)` would make something of them. */
function withRowsMissing({ length, numbers, codes }: Chunk, rows: readonly number[]): Chunk {
  const blank = <T extends Float64Array | Int32Array>(column: T, missing: number): T => {
    const copy = column.slice() as T;
    for (const row of rows) copy[row] = missing;
    return copy;
  };
  return {
    length,
    numbers: numbers.map((column) => blank(column, NaN)),
    codes: codes.map((column) => blank(column, -1)),
  };
}

/** The codes of a grouping factor. A new level is named by its raw columns. */
function groupCodes({ expr, levels }: FactorSlot, rows: RowValues, { newGroups }: NewRowsContext): Int32Array {
  const [others, found] = [rows.newLevelRows, [] as number[]];
  rows.newLevelRows = newGroups === "allowed" ? found : (others ?? found);
  const codes = rows.codes(expr, levels);
  rows.newLevelRows = others;
  if (newGroups === "allowed" || found.length === 0) return codes;
  const [names, row] = [[...namesIn(expr)], rows.firstRow + found[0] + 1];
  const level = names.map((name) => asTexts(rows.rawColumn(name))[found[0]]).join(":");
  const message =
    `${names.join(":")} is "${level}" in row ${row}, a group that the model was not fitted to. ` +
    "allow.new.levels = TRUE gives new groups an effect of zero, and re.form = NA does so for all.";
  throw new TildefitError("new-level", message, { row, columnName: names.length === 1 ? names[0] : undefined });
}

/**
 * The slots that `designs`, the named `inputs` and any `further` terms use, for rows that the model has not seen; other slots are left empty.
 * Nothing is learnt from these rows, and none is dropped: a missing number is `NaN`, and a missing level -1. The chunk
 * may share arrays with `data`.
 */
export function evaluateNewRows(
  frame: ModelFrame,
  designs: readonly Design[],
  data: DataFrame,
  context: NewRowsContext,
  inputs: readonly string[] = [],
  further: readonly Slots[] = [],
): Chunk {
  // An empty array of rows has no columns to look for.
  if (data.rowCount === 0)
    return { length: 0, numbers: frame.numbers.map(() => NO_NUMBERS), codes: frame.factors.map(() => NO_CODES) };
  const needs = requiredSlots(frame, designs, inputs, further);
  const columns = new Map<string, Column>();
  for (const needed of needs.columns) columns.set(needed.name, readColumn(needed, data, context));
  const { functions } = frame;
  const rows = new RowValues(
    data.rowCount,
    { columnNamed: (name) => columns.get(name)! },
    functions ? { ...context, functions } : context,
    context.firstRow,
  );
  if (context.newLevels === "missing") rows.newLevelRows = [];
  const numbers: Float64Array[] = frame.numbers.map(() => NO_NUMBERS);
  const codes: Int32Array[] = frame.factors.map(() => NO_CODES);
  rows.numbers(needs.exprs).forEach((values, index) => (numbers[needs.numbers[index]] = values));
  for (const slot of needs.factors) {
    const { expr, levels, label } = frame.factors[slot];
    const isGroup =
      context.newGroups && !designs.some(({ columns }) => columns.some(({ factors }) => factors.includes(slot)));
    codes[slot] = isGroup ? groupCodes(frame.factors[slot], rows, context) : rows.codes(expr, levels, label);
  }
  for (const slot of needs.numbers) {
    const { label, expr } = frame.numbers[slot];
    if (!hasMissing(numbers[slot]) || firstUndefinedRow(expr, numbers[slot], rows) < 0) continue;
    context.warn("coercion", `${label} is not a number in some of the new rows, whose results are missing.`);
  }
  for (const boundary of frame.boundaries ?? []) {
    const { label, expr, low, high } = boundary;
    if (![...namesIn(expr)].every((name) => columns.has(name))) continue;
    if (asNumbers(rows.column(expr)).some((x) => x < low || x > high)) warnOfExtrapolation(label, boundary, context);
  }
  const chunk = { length: data.rowCount, numbers, codes };
  return rows.newLevelRows?.length ? withRowsMissing(chunk, rows.newLevelRows) : chunk;
}

/** The raw columns that `evaluateNewRows` reads. */
export const neededColumns = (...args: Parameters<typeof requiredSlots>): readonly RawColumn[] =>
  requiredSlots(...args).columns;
