import type { Context } from "../../context";
import { lengthOf } from "../../data/column";
import { countSteps } from "../../deadline";
import { asNumbers, asTexts } from "../../expr/functions/coerce";
import { formatNumber } from "../../report/numbers";
import type { Arguments } from "../arguments";
import { builtin, type Builtin, type Builtins } from "../builtin";
import { applyVectorFunction, asVector, ITEM_COST, lazyColumns } from "../convert";
import { invoke } from "../interpreter";
import { elementsOf } from "../replacing";
import { bare, integerValue, isVector, itemsOf, logicalValue, numberValue, sizeOf, textValue } from "../value";
import type { Bare, List, Value, Vector } from "../value";
import { callOnVectors } from "../vector-calls";

/** R's `as.list`. */
export function asList(source: Bare, context: Context): List {
  if (source?.kind === "list") return source;
  if (source?.kind === "frame") return { kind: "list", items: lazyColumns(source), names: source.names };
  const vector = asVector(source, "A list");
  context.allocate(ITEM_COST * lengthOf(vector));
  return { kind: "list", items: elementsOf(vector), names: vector.names };
}

/** R's `unlist`: the elements of all items, named by the path to each. */
export function unlist(list: List, context: Context): Vector {
  const parts = itemsOf(list).map((item, index) => {
    countSteps();
    const inner = bare(item);
    const vector =
      inner?.kind === "list" || inner?.kind === "frame"
        ? unlist(asList(inner, context), context)
        : asVector(inner, "unlist()");
    const outer = list.names?.[index];
    if (!outer) return vector;
    const length = lengthOf(vector);
    const nameOf = (i: number): string =>
      vector.names?.[i] ? `${outer}.${vector.names[i]}` : length > 1 ? outer + (i + 1) : outer;
    return { ...vector, names: Array.from({ length }, (_, i) => (countSteps(), nameOf(i))) };
  });
  return applyVectorFunction("c", parts, context);
}

const restNames = ({ rest }: Arguments): string[] | undefined =>
  rest.some(({ name }) => name) ? rest.map(({ name }) => name ?? "") : undefined;

function combine(args: Arguments): Value {
  const values = args.restValues();
  if (values.every((value) => value === null || isVector(value) || value.kind === "matrix" || value.kind === "table")) {
    return callOnVectors(args);
  }
  const parts = values.map((value, index): List => {
    const name = args.rest[index].name;
    if (value && ["model", "family", "code", "function"].includes(value.kind))
      return { kind: "list", items: [value], names: name ? [name] : undefined };
    const list = asList(value, args.context);
    return name && list.items.length === 1 ? { ...list, names: [name] } : list;
  });
  args.context.allocate(parts.reduce((sum, { items }) => sum + ITEM_COST * items.length, 0));
  const names = parts.some((part) => part.names)
    ? parts.flatMap((part) => part.items.map((_, i) => part.names?.[i] ?? ""))
    : undefined;
  return { kind: "list", items: parts.flatMap((part) => part.items), names };
}

/** R's `all.equal` of numbers: the mean relative difference of those that differ. */
function allEqual(args: Arguments): Value {
  const [target, current] = [args.vector("target"), args.vector("current")];
  if (lengthOf(target) !== lengthOf(current))
    return textValue(`Lengths (${lengthOf(target)}, ${lengthOf(current)}) differ`);
  if (target.kind !== "number" || current.kind !== "number")
    return sameCells(target, current) ? logicalValue(true) : textValue("The values differ");
  const tolerance = args.optional("tolerance", "number") ?? 1.5e-8;
  let [difference, size, count] = [0, 0, 0];
  target.values.forEach((value, i) => {
    if (value === current.values[i] || Object.is(value, current.values[i])) return;
    difference += Math.abs(value - current.values[i]);
    size += Math.abs(value);
    count++;
  });
  const isRelative = size > tolerance * count;
  const mean = difference / (isRelative ? size : count);
  if (count === 0 || mean < tolerance) return logicalValue(true);
  return textValue(`Mean ${isRelative ? "relative" : "absolute"} difference: ${formatNumber(mean)}`);
}

function sameCells(a: Vector, b: Vector): boolean {
  const cells = (vector: Vector): ArrayLike<unknown> =>
    vector.kind === "number" ? asNumbers(vector) : asTexts(vector);
  const [first, second] = [cells(a), cells(b)];
  return (
    first.length === second.length &&
    Array.from(first).every((cell, i) => cell === second[i] || Object.is(cell, second[i]))
  );
}

const test = (holds: (value: Bare) => boolean): Builtin => builtin("x", (args) => logicalValue(holds(args.value("x"))));

function zeros(args: Arguments): Float64Array {
  const length = args.optional("length", "count") ?? 0;
  args.context.allocate(length);
  return new Float64Array(length);
}

/** Lists, and questions about any value. */
export const lists: Builtins = {
  list: builtin("...", (args) => ({
    kind: "list",
    items: args.rest.map(({ expr }) => args.evaluate(expr)),
    names: restNames(args),
  })),
  c: builtin("...", combine),
  "as.list": builtin("x", (args) => asList(args.value("x"), args.context)),
  unlist: builtin("x, recursive, use.names", (args) => {
    const value = args.value("x");
    if (value?.kind !== "list" && value?.kind !== "frame") return value;
    const vector = unlist(asList(value, args.context), args.context);
    return args.optional("use.names", "flag") === false ? { ...vector, names: undefined } : vector;
  }),
  length: builtin("x", (args) => integerValue(sizeOf(args.value("x")))),
  "do.call": builtin(
    "what, args",
    (args) => {
      const list = asList(args.value("args"), args.context);
      return invoke(
        args.function("what"),
        itemsOf(list),
        args.environment,
        list.names?.map((name) => name || undefined),
      );
    },
    "inherited",
  ),
  numeric: builtin("length", (args) => numberValue(zeros(args))),
  integer: builtin("length", (args) => integerValue(zeros(args))),
  "all.equal": builtin("target, current, tolerance, check.attributes, check.names", allEqual),
  identical: builtin("x, y", (args) => {
    const [x, y] = [args.vector("x"), args.vector("y")];
    return logicalValue(x.kind === y.kind && String(x.names) === String(y.names) && sameCells(x, y));
  }),
  isTRUE: test((value) => value?.kind === "logical" && value.values.length === 1 && value.values[0] === 1),
  "is.null": test((value) => value === null),
  "is.numeric": test((value) =>
    value?.kind === "number" ? value.type !== "date" : value?.kind === "matrix" || value?.kind === "table",
  ),
  "is.character": test((value) => value?.kind === "text"),
  "is.logical": test((value) => value?.kind === "logical"),
  "is.factor": test((value) => value?.kind === "factor"),
  "is.ordered": test((value) => value?.kind === "factor" && value.ordered),
  "is.matrix": test((value) => value?.kind === "matrix"),
  "is.list": test((value) => value?.kind === "list" || value?.kind === "frame"),
  "is.data.frame": test((value) => value?.kind === "frame"),
};
