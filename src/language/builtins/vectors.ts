import { lengthOf, type Factor } from "../../data/column";
import { factor } from "../../data/factor";
import { takeRows } from "../../data/frame";
import { asNumbers, asTexts, splitColumns } from "../../expr/functions/coerce";
import type { Arguments } from "../arguments";
import { builtin, type Builtin, type Builtins } from "../builtin";
import { applyVectorFunction, asVector, numberedNames, positionsTo, unnamed } from "../convert";
import { invoke } from "../interpreter";
import { replaceSubscript } from "../replacing";
import { integerValue, logicalValue, textValue, type Value, type Vector } from "../value";

/** `n` levels, each `k` times in turn. */
function generateLevels(args: Arguments): Factor {
  const [count, run] = [args.count("n"), args.count("k")];
  if (count * run === 0) args.refuse(count === 0 ? "n" : "k", "1 or more");
  const length = args.optional("length", "count") ?? count * run;
  args.context.allocate(length + 4 * count);
  const levels = args.optional("labels", "texts") ?? numberedNames(count);
  if (new Set(levels).size !== count || levels.length !== count) args.refuse("labels", `${count} different labels`);
  const codes = positionsTo(length).map((row) => Math.floor(row / run) % count);
  return { kind: "factor", codes, levels, ordered: args.optional("ordered", "flag") ?? false };
}

function reorder(args: Arguments): Factor {
  const original = factor(args.vector("x"));
  const summary = args.expr("FUN") ? args.function("FUN") : textValue("mean");
  const scores = invoke({ kind: "function", name: "tapply" }, [args.vector("X"), original, summary], args.environment);
  const order = asNumbers(applyVectorFunction("order", [asVector(scores, "reorder()")], args.context));
  return factor(original, { levels: Array.from(order, (position) => original.levels[position - 1]) });
}

/** A vector as a member of a set: without names, and a factor by its labels. */
function members(args: Arguments, name: string): Vector {
  const vector = args.vector(name);
  return vector.kind === "factor" ? textValue(asTexts(vector)) : { ...vector, names: undefined };
}

const filtered = (keepsShared: boolean): Builtin =>
  builtin("x, y", (args) => {
    const own = applyVectorFunction("unique", [members(args, "x")], args.context);
    const shared = asNumbers(applyVectorFunction("%in%", [own, members(args, "y")], args.context));
    return takeRows(
      own,
      positionsTo(shared.length).filter((row) => shared[row] === Number(keepsShared)),
    );
  });

function outer(args: Arguments): Value {
  const [rows, columns] = [args.vector("X"), args.vector("Y")];
  const [rowCount, columnCount] = [lengthOf(rows), lengthOf(columns)];
  args.context.allocate((rowCount + 16) * columnCount);
  const cells = positionsTo(rowCount * columnCount);
  const operands = [
    takeRows(
      unnamed(rows),
      cells.map((cell) => cell % rowCount),
    ),
    takeRows(
      unnamed(columns),
      cells.map((cell) => Math.floor(cell / rowCount)),
    ),
  ];
  const callee = args.expr("FUN") ? args.function("FUN") : ({ kind: "function", name: "*" } as const);
  const result = asVector(invoke(callee, operands, args.environment), "outer()");
  if (lengthOf(result) !== cells.length || result.kind === "text")
    args.refuse("FUN", "a function that gives a number for each pair");
  const parts = splitColumns(asNumbers(result), rowCount, columnCount);
  return { kind: "matrix", rowCount, columns: parts, rowNames: rows.names, columnNames: columns.names };
}

function grep(args: Arguments): Value {
  const flags = ["ignore.case", "perl", "fixed"].map((name) => logicalValue(args.optional(name, "flag") ?? false));
  const x = args.vector("x");
  const found = asNumbers(applyVectorFunction("grepl", [args.vector("pattern"), x, ...flags], args.context));
  const [texts, wanted] = [asTexts(x), args.optional("invert", "flag") ? 0 : 1];
  const rows = positionsTo(found.length).filter((row) => found[row] === wanted);
  if (args.optional("value", "flag")) return takeRows({ ...textValue(texts), names: x.names }, rows);
  return integerValue(rows.map((row) => row + 1));
}

/** Sets, generated factors and other whole vectors. */
export const vectors: Builtins = {
  gl: builtin("n, k, length, labels, ordered", generateLevels),
  reorder: builtin("x, X, FUN", reorder),
  union: builtin("x, y", (args) => {
    const all = applyVectorFunction("c", [members(args, "x"), members(args, "y")], args.context);
    return applyVectorFunction("unique", [all], args.context);
  }),
  intersect: filtered(true),
  setdiff: filtered(false),
  append: builtin("x, values, after", (args) => {
    const vector = args.vector("x");
    const rows = positionsTo(lengthOf(vector));
    const after = args.optional("after", "count") ?? rows.length;
    const parts = [
      takeRows(vector, rows.subarray(0, after)),
      args.vector("values"),
      takeRows(vector, rows.subarray(after)),
    ];
    return applyVectorFunction("c", parts, args.context);
  }),
  replace: builtin("x, list, values", (args) =>
    replaceSubscript(args.value("x"), [args.value("list")], args.value("values"), args.context),
  ),
  grep: builtin("pattern, x, ignore.case, perl, value, fixed, invert", grep),
  outer: builtin("X, Y, FUN", outer),
};
