import { lengthOf } from "../../data/column";
import { TildefitError } from "../../errors";
import { asNumbers, isDate, tabulate } from "../../expr/functions/coerce";
import { deparse } from "../../parser/deparse";
import { call, isCall, type Expr } from "../../parser/expr";
import type { Axis, Figure, Layer } from "../../report/plots/figure";
import { polyline, scatter, spikes } from "../../report/plots/thinning";
import type { Arguments } from "../arguments";
import { asVector } from "../convert";
import { evaluate } from "../interpreter";
import { itemAt, numberValue, type Bare, type Value, type Vector } from "../value";
import { warnOfLogAxes } from "./plotting-canvas";
import { styleParameters, Styles } from "./plotting-style";

/** What goes along one axis. */
export interface Series {
  readonly vector: Vector;
  readonly label: string;
}

export const axisFor = ({ vector, label }: Series): Axis => ({
  label,
  ...(isDate(vector) && { dates: true }),
  ...(vector.kind === "factor" && { categories: vector.levels }),
});

export function seriesOf(args: Arguments, value: Value, label: string): Series {
  return { vector: asVector(value, `${args.call.name}()`), label };
}

export function numbersOf(args: Arguments, { vector, label }: Series): Float64Array {
  if (vector.kind !== "text") return asNumbers(vector);
  throw new TildefitError("bad-argument", `${args.call.name}() needs numbers, but ${label} is text.`);
}

/** The item of a list that has this name. */
export function fieldOf(value: Bare, name: string): Value | undefined {
  const index = value?.kind === "list" ? (value.names?.indexOf(name) ?? -1) : -1;
  return value?.kind === "list" && index >= 0 ? itemAt(value, index) : undefined;
}

/** The columns of a data frame or matrix, or the items of a list. */
export function partsOf(args: Arguments, value: Bare): Series[] | undefined {
  if (value?.kind === "frame") return value.names.map((name, j) => seriesOf(args, value.columnAt(j), name));
  if (value?.kind === "list")
    return value.items.map((_, j) => seriesOf(args, itemAt(value, j), value.names?.[j] || `${j + 1}`));
  if (value?.kind !== "matrix" || value.columns.length < 2) return undefined;
  return value.columns.map((column, j) => seriesOf(args, numberValue(column), value.columnNames?.[j] ?? `${j + 1}`));
}

/** The variables of `a * b`, `a + b` or `a:b`. */
function variablesOf(side: Expr): Expr[] {
  return side.kind === "call" && ["+", "*", ":", "("].includes(side.name) ? side.args.flatMap(variablesOf) : [side];
}

/**
 * The right and left sides of `y ~ x`, evaluated in the data frame that the argument `data` holds. If `crossed`, several
 * variables on the right are one factor of all their combinations.
 */
export function sidesOf(args: Arguments, formula: Expr, data: string, crossed = false): [Series, Series] {
  if (!isCall(formula, "~") || formula.args.length !== 2 || (!crossed && isCall(formula.args[1], "+"))) {
    throw new TildefitError(
      "bad-formula",
      `${args.call.name}() takes a formula with one variable on each side, as in y ~ x.`,
    );
  }
  const environment = args.environment.within(args.optional(data, "frame"));
  const [left, right] = formula.args;
  const variables = new Map((crossed ? variablesOf(right) : [right]).map((expr) => [deparse(expr), expr]));
  const across = variables.size > 1 ? call("interaction", ...variables.values()) : [...variables.values()][0];
  const y = seriesOf(args, evaluate(left, environment), deparse(left));
  return checkLengths(args, seriesOf(args, evaluate(across, environment), [...variables.keys()].join(" : ")), y);
}

function checkLengths(args: Arguments, x: Series, y: Series): [Series, Series] {
  const [across, up] = [lengthOf(x.vector), lengthOf(y.vector)];
  if (across === up) return [x, y];
  throw new TildefitError(
    "bad-argument",
    `In ${args.call.name}(), ${x.label} has ${across} values but ${y.label} has ${up}.`,
  );
}

/** The coordinates that `x` and `y` give in any of R's ways: two vectors, one, a formula, two columns, or a list. */
export function coordinatesOf(args: Arguments, readsY = true): [Series, Series] {
  const [x, label] = [args.value("x"), deparse(args.required("x"))];
  if (x?.kind === "code") return sidesOf(args, x.expr, args.has("data") ? "data" : "y");
  if (readsY && args.has("y")) {
    return checkLengths(args, seriesOf(args, x, label), seriesOf(args, args.value("y"), deparse(args.required("y"))));
  }
  const [listX, listY] = ["x", "y"].map((name) => fieldOf(x, name));
  if (listX && listY)
    return checkLengths(args, seriesOf(args, listX, `${label}$x`), seriesOf(args, listY, `${label}$y`));
  const parts = partsOf(args, x) ?? [];
  if (parts.length > 1) return checkLengths(args, parts[0], parts[1]);
  const only = parts[0] ?? seriesOf(args, x, label);
  return [{ vector: numberValue(tabulate(lengthOf(only.vector), (row) => row + 1)), label: "Index" }, only];
}

const types = ["p", "l", "b", "o", "h", "s", "n"] as const;

/** The points or lines that the argument `type` asks for. */
export function seriesLayers(
  args: Arguments,
  [x, y]: readonly Float64Array[],
  axes: Pick<Figure, "x" | "y">,
  usual: (typeof types)[number],
): Layer[] {
  const type = args.choice("type", types) ?? usual;
  const styles = new Styles(args, styleParameters.series);
  const layers: Layer[] = [];
  warnOfLogAxes(args, axes, { x, y });
  if ("lbos".includes(type)) {
    const line = polyline(x, y);
    const steps = { x: line.x.flatMap((at) => [at, at]).slice(1), y: line.y.flatMap((at) => [at, at]).slice(0, -1) };
    layers.push({ ...line, ...(type === "s" && steps), ...styles.at(0) });
  }
  if (!"pboh".includes(type)) return layers;
  const marksAt = (across: ArrayLike<number>, up: ArrayLike<number>): Layer =>
    type === "h" ? spikes(across, up) : scatter(across, up, axes);
  const groups = styles.groups(x.length);
  if (!groups) return [...layers, { ...marksAt(x, y), ...styles.at(0) }];
  for (const rows of groups) {
    args.context.tick();
    const [groupX, groupY] = [x, y].map((values) => rows.map((row) => values[row]));
    layers.push({ ...marksAt(groupX, groupY), ...styles.at(rows[0]) });
  }
  return layers;
}
