import type { Context } from "../../context";
import { lengthOf, type Column } from "../../data/column";
import { DataFrame, takeRows } from "../../data/frame";
import { TildefitError } from "../../errors";
import { asNumbers, asTexts, recycle } from "../../expr/functions/coerce";
import { orderOf } from "../../expr/functions/ordering";
import { rowsOfGroups } from "../../numeric/grouping";
import type { Arguments } from "../arguments";
import { builtin, type Builtins } from "../builtin";
import { asMatrix, asVector, ITEM_COST, selectRows, unnamed } from "../convert";
import { invoke } from "../interpreter";
import { bare, isVector, itemsOf, numberValue, sizeOf, type Bare, type List, type Value, type Vector } from "../value";
import { asList, unlist } from "./lists";
import { transpose } from "./matrices";
import { completeRows, distinctRows } from "./rows";
import { axesOf, checkRows, crossClassify, formulaVariables, groupingsOf, marginCells, tableOf } from "./tables";
import type { Grouping } from "./tables";

/** The `FUN` argument, with the arguments in `...` passed on to it. */
function functionOf(args: Arguments): (value: Value) => Value {
  const callee = args.function("FUN");
  const names = [undefined, ...args.rest.map(({ name }) => name)];
  return (value) => invoke(callee, [value, ...args.restValues()], args.environment, names);
}

/** Single values as a vector, and numbers of one length as the columns of a matrix. */
function simplify(list: List, context: Context): Bare {
  const items = itemsOf(list).map(bare);
  const [first] = items;
  if (!isVector(first) || !items.every((item) => isVector(item) && lengthOf(item) === lengthOf(first))) return list;
  if (lengthOf(first) === 1) return unlist(list, context);
  if (!items.every((item) => item?.kind === "number" || item?.kind === "logical")) return list;
  return {
    kind: "matrix",
    rowCount: lengthOf(first),
    columns: items.map(asNumbers),
    rowNames: first.names,
    columnNames: list.names,
  };
}

function mapList(args: Arguments): List {
  const list = asList(args.value("X"), args.context);
  return { ...list, items: itemsOf(list).map(functionOf(args)) };
}

/** The rows in each cell. */
function rowsByCell({ size, cells }: { size: number; cells: Int32Array }, context: Context): Int32Array[] {
  context.allocate(ITEM_COST * size);
  return rowsOfGroups(cells, size);
}

/** One result for each cell of a crossing: a vector, a matrix or a table if they are single numbers. */
function byCell(vector: Vector, crossing: ReturnType<typeof crossClassify>, args: Arguments): Bare {
  const { context } = args;
  checkRows(crossing.cells.length, lengthOf(vector));
  const summarise = functionOf(args);
  const items = rowsByCell(crossing, context).map((rows) =>
    rows.length > 0 ? summarise(takeRows(vector, rows)) : null,
  );
  const { dimensions } = crossing;
  const names = dimensions.length === 1 ? dimensions[0].levels : undefined;
  if (items.some((item) => item !== null && sizeOf(bare(item)) !== 1)) return { kind: "list", items, names };
  const values = unlist({ kind: "list", items: items.map((item) => item ?? numberValue(NaN)) }, context);
  if (names) return { ...values, names };
  const table = { kind: "table", dimensions, counts: asNumbers(values) } as const;
  return dimensions.length === 2 && !dimensions.some(({ name }) => name) ? asMatrix(table, "The result") : table;
}

function apply(args: Arguments): Bare {
  const value = args.value("X");
  const table = tableOf(args, "X");
  const axes = axesOf(args, "MARGIN", table);
  if (table.dimensions.length !== 2 || axes.length !== 1)
    return byCell(numberValue(table.counts), marginCells(table, axes), args);
  const matrix = axes[0] === 0 ? transpose(asMatrix(value, "apply()"), args.context) : args.matrix("X");
  const items = matrix.columns.map((values) => numberValue(values, matrix.rowNames)).map(functionOf(args));
  const single = items.every((item) => isVector(item) && lengthOf(item) === 1);
  return simplify(
    { kind: "list", items: single ? (items as Vector[]).map(unnamed) : items, names: matrix.columnNames },
    args.context,
  );
}

function split(args: Arguments): List {
  const value = args.value("x");
  const crossing = crossClassify(groupingsOf(args.value("f"), args.context), args.context);
  checkRows(crossing.cells.length, value?.kind === "frame" ? value.rowCount : sizeOf(value));
  const part = (rows: Int32Array): Value =>
    value?.kind === "frame" ? selectRows(value, rows) : takeRows(args.vector("x"), rows);
  const labels = crossing.dimensions.map(({ levels }) => levels);
  const names = labels.reduce((earlier, levels) =>
    levels.flatMap((level) => earlier.map((name) => `${name}.${level}`)),
  );
  return { kind: "list", items: rowsByCell(crossing, args.context).map(part), names };
}

function aggregate(generic: Arguments): DataFrame {
  const { context } = generic;
  const isFormula = generic.value("x")?.kind === "code";
  const args = generic.rematch(isFormula ? "x, data, FUN, ..." : "x, by, FUN, ...");
  const { left, right } = isFormula
    ? formulaVariables(args, "x")
    : { left: groupingsOf(args.value("x"), context, "x"), right: groupingsOf(args.value("by"), context) };
  const vectorsOf = (variables: Grouping[]): Vector[] => variables.map(({ value }) => asVector(value, "aggregate()"));
  const [responses, keys] = [vectorsOf(left), vectorsOf(right)];
  if (responses.length === 0 || keys.length === 0)
    throw new TildefitError("bad-argument", "aggregate() needs values and groups, as in y ~ g.");
  for (const vector of [...responses, ...keys]) checkRows(lengthOf(vector), lengthOf(responses[0]));
  const complete = asNumbers(completeRows(isFormula ? [...keys, ...responses] : keys));
  const distinct = distinctRows(keys);
  const cells = distinct.codes.slice();
  for (let row = 0; row < cells.length; row++) if (complete[row] === 0) cells[row] = -1;
  const found = rowsByCell({ cells, size: distinct.firstRows.length }, context).filter((rows) => rows.length > 0);
  const firstRows = (groups: Int32Array[]): number[] => groups.map((rows) => rows[0]);
  const order = orderOf(keys.map((key) => takeRows(key, firstRows(found))).reverse());
  const groups = Array.from(order, (position) => found[position]);
  const summarise = functionOf(args);
  const results = responses.map((response): Column => {
    const result = simplify(
      { kind: "list", items: groups.map((rows) => summarise(takeRows(response, rows))) },
      context,
    );
    return result?.kind === "matrix" ? transpose(result, context) : unnamed(asVector(result, "aggregate()"));
  });
  const names = [...right.map(({ name }, j) => name || `Group.${j + 1}`), ...left.map(({ name }) => name)];
  return new DataFrame(
    names,
    [...keys.map((key) => unnamed(takeRows(key, firstRows(groups)))), ...results],
    groups.length,
  );
}

/** Each value replaced by its group's summary. */
function average(args: Arguments): Vector {
  const values = args.numbers("x").slice();
  const crossing = crossClassify(
    args.restValues().flatMap((value) => groupingsOf(value, args.context)),
    args.context,
  );
  checkRows(crossing.cells.length, values.length);
  const callee = args.expr("FUN") ? args.function("FUN") : ({ kind: "function", name: "mean" } as const);
  for (const rows of rowsByCell(crossing, args.context).filter(({ length }) => length > 0)) {
    const result = asNumbers(
      asVector(invoke(callee, [takeRows(numberValue(values), rows)], args.environment), "ave()"),
    );
    const repeated = recycle(result, rows.length);
    for (let i = 0; i < rows.length; i++) values[rows[i]] = repeated[i];
  }
  return numberValue(values);
}

/** By item, column or group. The function is given by its name. */
export const applying: Builtins = {
  lapply: builtin("X, FUN, ...", mapList),
  sapply: builtin("X, FUN, ...", (args) => {
    const [value, list] = [args.value("X"), mapList(args)];
    return simplify(
      value?.kind === "text" && !list.names ? { ...list, names: asTexts(value).map(String) } : list,
      args.context,
    );
  }),
  apply: builtin("X, MARGIN, FUN, ...", apply),
  tapply: builtin("X, INDEX, FUN, ...", (args) =>
    byCell(args.vector("X"), crossClassify(groupingsOf(args.value("INDEX"), args.context), args.context), args),
  ),
  aggregate: builtin("x, ..., by, data, FUN", aggregate),
  split: builtin("x, f", split),
  ave: builtin("x, ..., FUN", average),
};
