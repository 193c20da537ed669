import { lengthOf, type Column } from "../../data/column";
import { plainColumns, type DataFrame } from "../../data/frame";
import { anyMissing, asNumbers, fromOne, logicals, missingFlags } from "../../expr/functions/coerce";
import { distinctOf } from "../../expr/functions/ordering";
import { DistinctNumbers } from "../../numeric/grouping";
import type { Arguments } from "../arguments";
import { builtin, type Builtin, type Builtins } from "../builtin";
import { asVector, numberedNames, positionsTo } from "../convert";
import { subscript } from "../indexing";
import { evaluate } from "../interpreter";
import { bare, integerValue, logicalValue, sizeOf, type Bare, type Value, type Vector } from "../value";
import { callOnVectors } from "../vector-calls";

const hasRows = (value: Bare): value is DataFrame | Extract<Column, { kind: "matrix" }> =>
  value?.kind === "frame" || value?.kind === "matrix";

/** The chosen rows of a frame or matrix, or those elements of anything else. */
function pick(args: Arguments, value: Bare, index: Bare): Bare {
  return subscript(value, hasRows(value) ? [index, undefined] : [index], false, args.environment);
}

const endOf = (end: "head" | "tail"): Builtin =>
  builtin("x, n", (args) => {
    const given = args.value("x");
    let value = given?.kind === "table" && given.dimensions.length === 2 ? args.matrix("x") : given;
    const length = hasRows(value) ? value.rowCount : sizeOf(value);
    const wanted = Math.trunc(args.optional("n", "number") ?? 6);
    const count = wanted < 0 ? Math.max(0, length + wanted) : Math.min(wanted, length);
    const first = end === "head" ? 1 : length - count + 1;
    if (end === "tail" && value?.kind === "matrix" && !value.rowNames) {
      value = { ...value, rowNames: numberedNames(length).map((row) => `[${row},]`) };
    }
    return pick(args, value, integerValue(positionsTo(count).map((row) => row + first)));
  });

function subset(args: Arguments): Value {
  const value = args.value("x");
  const [condition, selection] = [args.expr("subset"), args.expr("select")];
  const flags =
    condition &&
    asVector(evaluate(condition, args.environment.within(value?.kind === "frame" ? value : undefined)), "subset()");
  if (flags && flags.kind !== "logical") args.refuse("subset", "a condition, such as x > 0");
  const rows = flags && anyMissing(flags) ? logicals(asNumbers(flags).map((flag) => flag || 0)) : flags;
  if (!hasRows(value)) return subscript(value, [rows], false, args.environment);
  // In `select`, a column's name stands for its position, so that `-x` and `x:z` work.
  const positions = args.environment.within();
  (value.kind === "frame" ? value.names : value.columnNames)?.forEach((name, j) =>
    positions.variables.set(name, integerValue(j + 1)),
  );
  const columns = selection && bare(evaluate(selection, positions));
  return subscript(value, [rows, columns], args.optional("drop", "flag") ?? false, args.environment);
}

/** The columns of a frame or matrix, or a vector alone. */
export function vectorsOf(value: Bare): Vector[] {
  if (value?.kind === "frame") return plainColumns(value).map(({ column }) => column);
  return value?.kind === "matrix"
    ? value.columns.map((values) => ({ kind: "number", values }))
    : [asVector(value, "The data")];
}

/** Which rows have no missing value in any of the vectors. */
export function completeRows(vectors: readonly Vector[]): Vector {
  const values = new Float64Array(vectors.length > 0 ? lengthOf(vectors[0]) : 0).fill(1);
  for (const vector of vectors.filter(anyMissing)) {
    const missing = missingFlags(vector);
    for (let row = 0; row < missing.length; row++) if (missing[row] === 1) values[row] = 0;
  }
  return { kind: "logical", values };
}

/** The distinct rows of some vectors: two rows have one code if they are the same in all. */
export function distinctRows(vectors: readonly Vector[]): DistinctNumbers {
  let rows = vectors.length > 0 ? distinctOf(vectors[0]) : new DistinctNumbers(new Float64Array(0));
  for (const vector of vectors.slice(1)) {
    if (rows.firstRows.length === rows.codes.length) break;
    const { codes, firstRows } = distinctOf(vector);
    const pairs = new Float64Array(codes.length);
    for (let row = 0; row < pairs.length; row++) pairs[row] = rows.codes[row] * firstRows.length + codes[row];
    rows = new DistinctNumbers(pairs);
  }
  return rows;
}

function duplicated(value: Bare): Vector {
  const { codes, firstRows } = distinctRows(vectorsOf(value));
  const flags = new Float64Array(codes.length).fill(1);
  for (let code = 0; code < firstRows.length; code++) flags[firstRows[code]] = 0;
  return logicals(flags);
}

/** A function of vectors that keeps a table's names, as `sort(table(x))` does. */
const reordering = builtin("...", (args) => {
  const [value] = args.restValues();
  if (value?.kind === "list" && args.call.name === "rev")
    return { kind: "list", items: value.items.toReversed(), names: value.names?.toReversed() };
  const result = callOnVectors(args);
  if (value?.kind !== "table" || value.dimensions.length !== 1 || result?.kind !== "number" || !result.names)
    return result;
  return {
    kind: "table",
    dimensions: [{ name: value.dimensions[0].name, levels: result.names }],
    counts: result.values,
  };
});

/** Choosing rows. */
export const rows: Builtins = {
  head: endOf("head"),
  tail: endOf("tail"),
  subset: builtin("x, subset, select, drop", subset),
  "complete.cases": builtin("...", (args) => completeRows(args.restValues().flatMap(vectorsOf))),
  "na.omit": builtin("object", (args) =>
    pick(args, args.value("object"), completeRows(vectorsOf(args.value("object")))),
  ),
  anyNA: builtin("x", (args) => logicalValue(vectorsOf(args.value("x")).some(anyMissing))),
  "is.na": builtin("x", (args) => {
    const value = args.value("x");
    if (value?.kind !== "frame") return callOnVectors(args);
    const columns = vectorsOf(value).map(missingFlags);
    const columnNames = plainColumns(value).map(({ name }) => name);
    return {
      kind: "matrix",
      rowCount: value.rowCount,
      columns,
      logical: true,
      columnNames,
      rowNames: value.origin.rowNames,
    };
  }),
  duplicated: builtin("x", (args) => duplicated(args.value("x"))),
  unique: builtin("x", (args) => {
    const value = args.value("x");
    return hasRows(value) ? pick(args, value, fromOne(distinctRows(vectorsOf(value)).firstRows)) : callOnVectors(args);
  }),
  sort: reordering,
  rev: reordering,
};
