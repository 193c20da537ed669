import type { Context } from "../context";
import { lengthOf, type Column, type Factor, type MatrixColumn } from "../data/column";
import { DataFrame, fileOriginOf, takeRows } from "../data/frame";
import { TildefitError } from "../errors";
import { asTexts, shapedLike } from "../expr/functions/coerce";
import {
  applyVectorFunction,
  asColumn,
  asMatrix,
  asVector,
  ITEM_COST,
  lazyColumns,
  positionsTo,
  recycle,
  unnamed,
} from "./convert";
import { columnAxis, elementAxis, rowAxis, wrongDimensions } from "./indexing";
import { checkSingle, existingPositions, positionsOf, type Index } from "./positions";
import {
  bare,
  describeValue,
  isVector,
  itemsOf,
  textValue,
  type Bare,
  type List,
  type Value,
  type Vector,
} from "./value";

const VALUE = "The new value";

/** The result of `x[i] <- value` and `x[i, j] <- value`. */
export function replaceSubscript(target: Bare, indices: readonly Index[], value: Bare, context: Context): Bare {
  const [first, second] = indices;
  if (target?.kind === "frame" && indices.length <= 2) {
    if (indices.length === 2) return replaceCells(target, first, second, value, context);
    if (first?.kind === "matrix") return replaceMarked(target, first, value, context);
    return replaceCells(target, undefined, first, value, context);
  }
  if (indices.length === 2 && target?.kind === "matrix") {
    const rows = existingPositions(first, rowAxis(target));
    const columns = [...existingPositions(second, columnAxis(target))];
    context.allocate(rows.length * columns.length);
    const cells = columns.flatMap((j) => Array.from(rows, (row) => j * target.rowCount + row));
    return replaceInMatrix(target, Int32Array.from(cells), value, context);
  }
  if (indices.length > 1) throw wrongDimensions(target, indices.length);
  if (target?.kind === "list") {
    const items =
      value === null ? undefined : value.kind === "list" ? itemsOf(value) : elementsOf(asVector(value, VALUE));
    return replaceItems(target, first, items, context);
  }
  const vector = asVector(target, "[ ]");
  if (target?.kind === "matrix")
    return replaceInMatrix(target, existingPositions(first, elementAxis(vector)), value, context);
  const added: string[] = [];
  const positions = positionsOf(first, elementAxis(vector), added);
  const replaced = replaceElements(vector, positions, asVector(value, VALUE), context);
  return { ...replaced, names: extendedNames(vector.names, lengthOf(vector), lengthOf(replaced), added) };
}

/** The result of `x[[i]] <- value` and `x$name <- value`. */
export function replaceElement(target: Bare, index: Index, value: Value, context: Context): Bare {
  checkSingle(index);
  if (target === null || target.kind === "list") {
    return replaceItems(target ?? { kind: "list", items: [] }, index, value === null ? undefined : [value], context);
  }
  if (target.kind === "frame") {
    const column = value === null ? null : ({ kind: "list", items: [value] } as const);
    return replaceCells(target, undefined, index, column, context);
  }
  if (isVector(target)) return replaceSubscript(target, [index], bare(value), context);
  throw new TildefitError("bad-argument", `The parts of ${describeValue(target)} cannot be changed.`);
}

/** Each element as a vector of its own. */
export function elementsOf(vector: Vector): Vector[] {
  const plain = { ...vector, names: undefined };
  return Array.from({ length: lengthOf(vector) }, (_, position) => takeRows(plain, [position]));
}

function extendedNames(
  names: readonly string[] | undefined,
  from: number,
  to: number,
  added: string[],
): string[] | undefined {
  if (!names && added.length === 0) return undefined;
  return Array.from({ length: to }, (_, i) => (i < from ? names?.[i] : added[i - from]) ?? "");
}

const lengthReached = (positions: Int32Array, length: number): number =>
  positions.reduce((most, position) => Math.max(most, position + 1), length);

function replaceElements(target: Vector, positions: Int32Array, value: Vector, context: Context): Vector {
  if (positions.length === 0) return target;
  const [own, given] = [lengthOf(target), lengthOf(value)];
  if (given === 0 || positions.length % given !== 0) {
    throw new TildefitError("bad-argument", `${VALUE} has ${given} elements for ${positions.length} places.`);
  }
  if (given > 1 && positions.includes(-1)) {
    throw new TildefitError("bad-argument", "The index of an assignment has an NA. Wrap the condition in which().");
  }
  const length = lengthReached(positions, own);
  context.allocate(length);
  const sources = positionsTo(length).fill(-1, own);
  positions.forEach((position, i) => position >= 0 && (sources[position] = own + (i % given)));
  const joined = target.kind === "factor" ? appendToFactor(target, value) : append(target, value, context);
  return { ...takeRows({ ...joined, names: undefined }, sources), names: length === own ? target.names : undefined };
}

function append(target: Vector, value: Vector, context: Context): Vector {
  const addition = value.kind === "factor" && target.kind !== "number" ? textValue(asTexts(value)) : value;
  const joined = applyVectorFunction("c", [unnamed(target), unnamed(addition)], context);
  if (target.kind === "text" && joined.kind === "text") return { ...joined, doubt: target.doubt };
  return target.kind === "number" && target.type === "date" && joined.kind === "number"
    ? { ...joined, type: "date" }
    : joined;
}

function appendToFactor(target: Factor, value: Vector): Factor {
  const positions = new Map(target.levels.map((level, code) => [level, code]));
  const labels = asTexts(value);
  const codes = new Int32Array(target.codes.length + labels.length);
  codes.set(target.codes);
  labels.forEach((label, i) => {
    const code = label === null ? -1 : positions.get(label);
    if (code === undefined) {
      throw new TildefitError("new-level", `The factor has no level "${label}". Add it with levels(x) <- first.`);
    }
    codes[target.codes.length + i] = code;
  });
  return { ...target, codes };
}

function replaceInMatrix(target: MatrixColumn, cells: Int32Array, value: Bare, context: Context): MatrixColumn {
  const numbers = asVector(asMatrix(value, "A matrix"), VALUE);
  const replaced = replaceElements(asVector(target, "[ ]"), cells, numbers, context);
  return shapedLike(replaced, target) as MatrixColumn;
}

/** Without `items`, the chosen ones are removed. */
function replaceItems(target: List, index: Index, items: Value[] | undefined, context: Context): List {
  const added: string[] = [];
  const positions = positionsOf(index, elementAxis(target), added).filter((position) => position >= 0);
  if (!items) {
    const removed = new Set(positions);
    const kept = (_: unknown, position: number): boolean => !removed.has(position);
    return { kind: "list", items: target.items.filter(kept), names: target.names?.filter(kept) };
  }
  const length = lengthReached(positions, target.items.length);
  context.allocate(ITEM_COST * length);
  const replaced = Array.from({ length }, (_, position) => target.items[position] ?? null);
  positions.forEach((position, i) => (replaced[position] = items[i % items.length] ?? null));
  return { kind: "list", items: replaced, names: extendedNames(target.names, target.items.length, length, added) };
}

/** `d[is.na(d)] <- value`. */
function replaceMarked(frame: DataFrame, marks: MatrixColumn, value: Bare, context: Context): DataFrame {
  if (marks.rowCount !== frame.rowCount || marks.columns.length !== frame.names.length) throw wrongDimensions(frame, 1);
  const single = recycle(asVector(value, VALUE), 1, VALUE);
  const columns = marks.columns.map((values, j) => {
    const rows = positionsOf({ kind: "logical", values }, rowAxis(frame));
    return replaceElements(asVector(frame.columnAt(j), "[ ]"), rows, single, context);
  });
  return new DataFrame(frame.names, columns, frame.rowCount, frame.origin);
}

function replaceCells(frame: DataFrame, first: Index, second: Index, value: Bare, context: Context): DataFrame {
  const added: string[] = [];
  const positions = [...positionsOf(second, columnAxis(frame), added)];
  const columns: (Column | (() => Column))[] = lazyColumns(frame);
  const names = [...frame.names, ...added];
  if (value === null && first === undefined) {
    const kept = (_: unknown, j: number): boolean => j < columns.length && !positions.includes(j);
    return new DataFrame(names.filter(kept), columns.filter(kept), frame.rowCount, frame.origin);
  }
  const addedRows: string[] = [];
  const rows = first === undefined ? undefined : positionsOf(first, rowAxis(frame), addedRows);
  const parts = partsByColumn(value, rows?.length ?? frame.rowCount, positions.length);
  const empty = frame.names.length === 0 && frame.rowCount === 0 && parts.length > 0;
  const rowCount = rows ? lengthReached(rows, frame.rowCount) : empty ? lengthOf(parts[0]) : frame.rowCount;
  context.allocate(rowCount * (rowCount > frame.rowCount ? names.length : positions.length));
  const padded = (column: Column): Column =>
    rowCount > frame.rowCount ? takeRows(column, positionsTo(rowCount)) : column;
  if (rowCount > frame.rowCount) frame.names.forEach((_, j) => (columns[j] = padded(frame.columnAt(j))));
  positions.forEach((j, i) => {
    if (j < 0 || j > columns.length) throw new TildefitError("bad-argument", `A new column cannot be number ${j + 1}.`);
    names[j] ??= `V${j + 1}`;
    const part = parts[i % parts.length];
    if (!rows) return void (columns[j] = unnamed(recycle(part, rowCount, `The new column "${names[j]}"`)));
    const old = j < frame.names.length ? frame.columnAt(j) : takeRows(asVector(null, VALUE), positionsTo(rowCount));
    columns[j] = replaceElements(asVector(padded(old), "[ ]"), rows, asVector(part, VALUE), context);
  });
  if (rowCount === frame.rowCount) return new DataFrame(names, columns, rowCount, frame.origin);
  const oldNames = rowAxis(frame).names() ?? [];
  const rowNames = Array.from(
    { length: rowCount },
    (_, row) => oldNames[row] ?? addedRows[row - frame.rowCount] ?? `${row + 1}`,
  );
  return new DataFrame(names, columns, rowCount, { ...fileOriginOf(frame), rowNames });
}

/** What goes into each of the columns that an assignment chose. */
function partsByColumn(value: Bare, rowCount: number, columnCount: number): Column[] {
  if (value?.kind === "frame" || value?.kind === "list") {
    const items = value.kind === "frame" ? lazyColumns(value).map((column) => column()) : itemsOf(value);
    if (items.length === 0 || columnCount % items.length !== 0) {
      throw new TildefitError("bad-argument", `${VALUE} has ${items.length} columns, but ${columnCount} are chosen.`);
    }
    return items.map((item) => asColumn(item, "A column") ?? asVector(null, VALUE));
  }
  const vector = asVector(value, VALUE);
  if (columnCount === 1 || lengthOf(vector) === 1) return [vector];
  const all = recycle(vector, rowCount * columnCount, VALUE);
  return Array.from({ length: columnCount }, (_, j) =>
    takeRows(
      all,
      positionsTo(rowCount).map((row) => j * rowCount + row),
    ),
  );
}
