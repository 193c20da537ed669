import type { Context } from "../context";
import { lengthOf, type MatrixColumn } from "../data/column";
import { DataFrame, findColumn, takeRows, unknownColumn } from "../data/frame";
import { TildefitError } from "../errors";
import { flatten } from "../expr/functions/coerce";
import { didYouMean } from "../suggest";
import { asVector, numberedNames, selectRows, unnamed } from "./convert";
import { familyFields, modelFields } from "./fields";
import { checkSingle, existingPositions, positionsOf, type Axis, type Index } from "./positions";
import type { Environment } from "./session";
import { describeValue, isVector, itemAt, numberValue } from "./value";
import type { Bare, List, Table, Value, Vector } from "./value";

export function elementAxis(value: Vector | List): Axis {
  return {
    length: value.kind === "list" ? value.items.length : lengthOf(value),
    names: () => value.names,
    noun: "element",
  };
}

export function rowAxis(value: DataFrame | MatrixColumn): Axis {
  const names = (): readonly string[] | undefined =>
    value.kind === "matrix" ? value.rowNames : (value.origin.rowNames ?? numberedNames(value.rowCount));
  return { length: value.rowCount, names, noun: "row" };
}

export function columnAxis(value: DataFrame | MatrixColumn): Axis {
  return value.kind === "frame"
    ? { length: value.names.length, names: () => value.names, noun: "column" }
    : { length: value.columns.length, names: () => value.columnNames, noun: "column" };
}

/** A model or a family as the list of its fields, and any other value as it is. */
export function withFields(value: Bare, environment: Environment): Bare {
  if (value?.kind === "model") return modelFields(value, environment);
  return value?.kind === "family" ? familyFields(value.family) : value;
}

/** `x[i]` and `x[i, j]`. */
export function subscript(value: Bare, indices: readonly Index[], drop: boolean, environment: Environment): Bare {
  const { context } = environment.session;
  const target = withFields(value, environment);
  if (target === null || indices.length === 0) return target;
  const [first, second] = indices;
  if (target.kind === "table" && indices.length === target.dimensions.length)
    return subTable(target, indices, drop, context);
  if (indices.length === 1) {
    if (target.kind === "frame") return selectColumns(target, existingPositions(first, columnAxis(target)));
    if (target.kind === "list") return subList(target, positionsOf(first, elementAxis(target)));
    const vector = asVector(target, "[ ]");
    return takeRows(vector, positionsOf(first, elementAxis(vector)));
  }
  if (indices.length === 2 && target.kind === "matrix") return subMatrix(target, first, second, drop, context);
  if (indices.length === 2 && target.kind === "frame") {
    const narrow = selectColumns(target, existingPositions(second, columnAxis(target)));
    const rows = first === undefined ? undefined : positionsOf(first, rowAxis(target));
    if (rows) context.allocate(rows.length * narrow.names.length);
    const part = rows ? selectRows(narrow, rows) : narrow;
    return drop && second !== undefined && part.names.length === 1 ? part.columnAt(0) : part;
  }
  throw wrongDimensions(target, indices.length);
}

export function wrongDimensions(target: Bare, count: number): TildefitError {
  return new TildefitError("bad-argument", `${count} indices do not suit ${describeValue(target)}.`);
}

export function selectColumns(frame: DataFrame, positions: ArrayLike<number>): DataFrame {
  const names = Array.from(positions, (j) => frame.names[j]);
  const columns = Array.from(positions, (j) => frame.sharedColumn(j));
  return new DataFrame(names, columns, frame.rowCount, frame.origin);
}

function subList({ items, names }: List, positions: Int32Array): List {
  const chosen = Array.from(positions, (position) => items[position] ?? null);
  return {
    kind: "list",
    items: chosen,
    names: names && Array.from(positions, (position) => names[position] ?? "<NA>"),
  };
}

function subMatrix(matrix: MatrixColumn, first: Index, second: Index, drop: boolean, context: Context): Bare {
  const positions = [...existingPositions(second, columnAxis(matrix))];
  const rows = existingPositions(first, rowAxis(matrix));
  context.allocate(rows.length * positions.length);
  const { columnNames } = matrix;
  const narrow = {
    ...matrix,
    columns: positions.map((j) => matrix.columns[j]),
    columnNames: columnNames && positions.map((j) => columnNames[j]),
  };
  // All rows can share their names. The numbers are copied, since they may be the caller's.
  const part =
    first === undefined
      ? { ...narrow, columns: narrow.columns.map((values) => values.slice()) }
      : takeRows(narrow, rows);
  if (!drop || (rows.length !== 1 && positions.length !== 1)) return part;
  const { rowNames: down, columnNames: across } = part;
  // A single cell has a name only if just one of its dimensions gives it one.
  const names =
    rows.length !== 1 ? down : positions.length !== 1 ? across : down && across ? undefined : (down ?? across);
  return { ...flatten(part), names };
}

function subTable({ dimensions, counts }: Table, indices: readonly Index[], drop: boolean, context: Context): Bare {
  let cells = [0];
  let stride = 1;
  const chosen = dimensions.map(({ name, levels }, axis) => {
    const positions = [
      ...existingPositions(indices[axis], { length: levels.length, names: () => levels, noun: "element" }),
    ];
    context.allocate(cells.length * positions.length);
    const earlier = cells;
    cells = positions.flatMap((position) => earlier.map((cell) => cell + position * stride));
    stride *= levels.length;
    return { name, levels: positions.map((position) => levels[position]) };
  });
  const kept = chosen.filter(({ levels }) => !drop || levels.length !== 1);
  const values = Float64Array.from(cells, (cell) => counts[cell]);
  if (kept.length > 1 || (kept.length === 1 && dimensions.length === 1))
    return { kind: "table", dimensions: kept, counts: values };
  return numberValue(values, dimensions.length === 1 ? chosen[0].levels : kept[0]?.levels);
}

/** `x[[i]]` and `x[[i, j]]`. */
export function element(value: Bare, indices: readonly Index[], environment: Environment): Value {
  const target = withFields(value, environment);
  if (target === null) return null;
  if (indices.length === 0) throw wrongDimensions(target, 0);
  indices.forEach(checkSingle);
  const [index] = indices;
  if (indices.length === 1 && target.kind === "frame") {
    if (index?.kind === "text") return member(target, index.values[0] ?? "NA", environment);
    return target.columnAt(existingPositions(index, columnAxis(target))[0]);
  }
  if (indices.length === 1 && target.kind === "list")
    return itemAt(target, existingPositions(index, elementAxis(target))[0]);
  if (indices.length === 1 && target.kind === "code" && target.expr.kind === "call") {
    const parts = [{ kind: "name", name: target.expr.name } as const, ...target.expr.args];
    const [position] = existingPositions(index, { length: parts.length, names: () => undefined, noun: "element" });
    return { kind: "code", expr: parts[position] };
  }
  if (indices.length === 1 && isVector(target)) existingPositions(index, elementAxis(target));
  return unnamed(asVector(subscript(target, indices, true, environment), "[[ ]]"));
}

/** `x$name`. R gives `NULL` for a name that is not there, which hides a misspelling; here that is an error. */
export function member(value: Bare, name: string, environment: Environment): Value {
  const target = withFields(value, environment);
  if (target === null) return null;
  if (target.kind !== "frame" && target.kind !== "list") {
    const hint =
      isVector(target) || target.kind === "matrix" ? ` Use [${target.kind === "matrix" ? ", " : ""}"${name}"].` : "";
    throw new TildefitError("bad-argument", `$ does not work on ${describeValue(target)}.${hint}`);
  }
  const names = target.names ?? [];
  const started = names.filter((other) => other.startsWith(name));
  const meant = started.length === 1 ? started[0] : name;
  if (target.kind === "frame") {
    const column = findColumn(target, meant, environment.session.context);
    if (column) return column;
    throw unknownColumn(name, names);
  }
  if (names.includes(meant)) return itemAt(target, names.indexOf(meant));
  const hint = didYouMean(name, names) || (names.length > 0 ? ` It has: ${names.slice(0, 30).join(", ")}.` : "");
  throw new TildefitError("unknown-name", `There is no "${name}" in ${describeValue(value)}.${hint}`);
}
