import type { Context } from "../../context";
import type { Factor } from "../../data/column";
import { factor } from "../../data/factor";
import { countSteps } from "../../deadline";
import { TildefitError } from "../../errors";
import { asNumbers, shapedLike } from "../../expr/functions/coerce";
import { deparse } from "../../parser/deparse";
import { name as nameExpr, type Expr } from "../../parser/expr";
import type { Arguments } from "../arguments";
import { builtin, type Builtins } from "../builtin";
import { asVector, numberedNames } from "../convert";
import { evaluate } from "../interpreter";
import { bare, itemsOf, numberValue, type Bare, type Table, type Value } from "../value";
import { asList } from "./lists";

/** A variable that sorts rows into groups. */
export interface Grouping {
  readonly name: string;
  readonly value: Bare;
}

/** The cells that some variables cross, and the cell of each row, or -1 where a variable is missing. */
export function crossClassify(
  groupings: readonly Grouping[],
  context: Context,
  useMissing: "no" | "ifany" | "always" = "no",
): { dimensions: Table["dimensions"]; size: number; cells: Int32Array } {
  if (groupings.length === 0) throw new TildefitError("bad-argument", "There is no variable to group by.");
  const factors = groupings.map(({ value }): Factor => {
    const made = value?.kind === "factor" ? value : factor(asVector(value, "A grouping"));
    if (useMissing === "no" || (useMissing === "ifany" && !made.codes.includes(-1))) return made;
    return {
      ...made,
      levels: [...made.levels, "<NA>"],
      codes: made.codes.map((code) => (code < 0 ? made.levels.length : code)),
    };
  });
  context.allocate(factors.reduce((product, { levels }) => product * levels.length, 1));
  const cells = new Int32Array(factors[0].codes.length);
  let size = 1;
  for (const { codes, levels } of factors) {
    checkRows(codes.length, cells.length);
    for (let row = 0; row < cells.length; row++)
      cells[row] = codes[row] < 0 || cells[row] < 0 ? -1 : cells[row] + size * codes[row];
    size *= levels.length;
  }
  return { dimensions: factors.map(({ levels }, axis) => ({ name: groupings[axis].name, levels })), size, cells };
}

export function checkRows(found: number, expected: number): void {
  if (found !== expected)
    throw new TildefitError("bad-argument", `The variables have different lengths: ${expected} and ${found}.`);
}

/** The items of a list or frame, or a single vector, as groupings. */
export function groupingsOf(value: Bare, context: Context, name = ""): Grouping[] {
  if (value?.kind !== "list" && value?.kind !== "frame") return [{ name, value }];
  const list = asList(value, context);
  return itemsOf(list).map((item, index) => ({ name: list.names?.[index] ?? "", value: bare(item) }));
}

/** The variables of a formula such as `y ~ a + b`, evaluated in the `data` argument. `.` is every other column. */
export function formulaVariables(args: Arguments, name: string): { left: Grouping[]; right: Grouping[] } {
  const sides = args.formula(name).args;
  const data = args.optional("data", "frame");
  const split = (side: Expr, joins: string[]): Expr[] => {
    const found: Expr[] = [];
    for (const pending = [side]; pending.length > 0;) {
      const next = pending.pop() as Expr;
      if (next.kind === "call" && joins.includes(next.name)) pending.push(...next.args.toReversed());
      else found.push(next);
    }
    return found;
  };
  const [left, right] = [
    sides.length > 1 ? split(sides[0], ["cbind"]) : [],
    split(sides[sides.length - 1], ["+", "*", ":", "("]),
  ];
  const used = new Set([...left, ...right].map(deparse));
  const others = (data?.names ?? []).filter((column) => !used.has(column)).map(nameExpr);
  const environment = args.environment.within(data);
  const values = (exprs: Expr[]): Grouping[] =>
    exprs
      .flatMap((expr) => (expr.kind === "name" && expr.name === "." ? others : [expr]))
      .map((expr) => ({
        name: expr.kind === "name" ? expr.name : deparse(expr),
        value: bare(evaluate(expr, environment)),
      }));
  return { left: values(left), right: values(right) };
}

function tabulate({ dimensions, size, cells }: ReturnType<typeof crossClassify>, weights?: Float64Array): Table {
  if (weights) checkRows(weights.length, cells.length);
  const counts = new Float64Array(size);
  for (let row = 0; row < cells.length; row++)
    if (cells[row] >= 0) counts[cells[row]] += weights ? weights[row] || 0 : 1;
  return { kind: "table", dimensions, counts };
}

function table(args: Arguments): Table {
  const titles = args.optional("dnn", "texts");
  const groupings = args.restValues().flatMap((value, index) => {
    const { name, expr } = args.rest[index];
    return groupingsOf(value, args.context, titles?.[index] ?? name ?? (expr.kind === "name" ? expr.name : ""));
  });
  return tabulate(crossClassify(groupings, args.context, args.choice("useNA", ["no", "ifany", "always"])));
}

/** Any table, matrix or vector of numbers as a table. */
export function tableOf(args: Arguments, name: string): Table {
  const value = args.value(name);
  if (value?.kind === "table") return value;
  const { rowCount, rowNames, columns, columnNames } = args.matrix(name);
  const letters = (length: number): string[] =>
    numberedNames(length).map((name, i) => (i < 26 ? String.fromCharCode(65 + i) : name));
  const dimensions = [rowNames ?? letters(rowCount), columnNames ?? letters(columns.length)].map((levels) => ({
    name: "",
    levels,
  }));
  const isFlat = value?.kind !== "matrix" && value?.kind !== "frame";
  return { kind: "table", dimensions: isFlat ? dimensions.slice(0, 1) : dimensions, counts: args.numbers(name) };
}

/** The axes, from 0, that an argument names by number or by title. */
export function axesOf(args: Arguments, name: string, { dimensions }: Table): number[] {
  const axes = args
    .texts(name)
    .map((given) => dimensions.findIndex((dimension, axis) => given === dimension.name || given === String(axis + 1)));
  return axes.length === 0 || axes.includes(-1) || new Set(axes).size < axes.length
    ? args.refuse(name, `among the ${dimensions.length} dimensions`)
    : axes;
}

/** For each cell of a table, its cell in the margin that keeps only `axes`. */
export function marginCells({ dimensions, counts }: Table, axes: readonly number[]): ReturnType<typeof crossClassify> {
  const cells = new Int32Array(counts.length);
  let size = 1;
  for (const axis of axes) {
    const stride = dimensions.slice(0, axis).reduce((product, { levels }) => product * levels.length, 1);
    const { length } = dimensions[axis].levels;
    for (let cell = 0; cell < cells.length; cell++) cells[cell] += size * (Math.floor(cell / stride) % length);
    countSteps(cells.length);
    size *= length;
  }
  return { dimensions: axes.map((axis) => dimensions[axis]), size, cells };
}

function sums(whole: Table, axes: readonly number[]): Table {
  const { dimensions, size, cells } = marginCells(whole, axes);
  const counts = new Float64Array(size);
  cells.forEach((cell, index) => (counts[cell] += whole.counts[index]));
  return { kind: "table", dimensions, counts };
}

const proportions = builtin("x, margin", (args): Value => {
  const [value, whole] = [args.value("x"), tableOf(args, "x")];
  const axes = args.has("margin") ? axesOf(args, "margin", whole) : [];
  const [{ cells }, totals] = [marginCells(whole, axes), sums(whole, axes).counts];
  const counts = whole.counts.map((count, cell) => count / totals[cells[cell]]);
  if (value?.kind === "matrix") return shapedLike(numberValue(counts), value);
  return value?.kind === "number" ? numberValue(counts, value.names) : { ...whole, counts };
});

const marginSums = builtin("x, margin", (args) => {
  const whole = tableOf(args, "x");
  return args.has("margin") ? sums(whole, axesOf(args, "margin", whole)) : numberValue(sums(whole, []).counts);
});

/** The table with one more level on `axis`, the sum of the others. */
function withSum({ dimensions, counts }: Table, axis: number): Table {
  const { name, levels } = dimensions[axis];
  const stride = dimensions.slice(0, axis).reduce((product, other) => product * other.levels.length, 1);
  const block = stride * levels.length;
  const extended = new Float64Array(levels.length > 0 ? (counts.length / levels.length) * (levels.length + 1) : 0);
  counts.forEach((count, cell) => {
    countSteps();
    const start = Math.floor(cell / block) * (block + stride);
    extended[start + (cell % block)] = count;
    extended[start + block + (cell % stride)] += count;
  });
  return { kind: "table", dimensions: dimensions.with(axis, { name, levels: [...levels, "Sum"] }), counts: extended };
}

/** Counting. */
export const tables: Builtins = {
  table: builtin("..., useNA, dnn", table),
  xtabs: builtin("formula, data", (args) => {
    const { left, right } = formulaVariables(args, "formula");
    if (left.length > 1) throw new TildefitError("unsupported", "xtabs() takes one variable on the left of ~.");
    return tabulate(crossClassify(right, args.context), left[0] && asNumbers(asVector(left[0].value, "xtabs()")));
  }),
  "as.table": builtin("x", (args) => tableOf(args, "x")),
  "prop.table": proportions,
  proportions,
  "margin.table": marginSums,
  marginSums,
  addmargins: builtin("A, margin", (args) => {
    const whole = tableOf(args, "A");
    const axes = args.has("margin") ? axesOf(args, "margin", whole) : whole.dimensions.map((_, axis) => axis);
    args.context.allocate(whole.dimensions.reduce((product, { levels }) => product * (levels.length + 1), 1));
    return axes.reduce(withSum, whole);
  }),
};
