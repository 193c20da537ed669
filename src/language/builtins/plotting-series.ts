import { lengthOf } from "../../data/column";
import { TildefitError } from "../../errors";
import { asNumbers, isDate, tabulate } from "../../expr/functions/coerce";
import { deparse } from "../../parser/deparse";
import { isCall, type Expr } from "../../parser/expr";
import type { Axis, Figure, Layer } from "../../report/plots/figure";
import { polyline, scatter } from "../../report/plots/thinning";
import type { Arguments } from "../arguments";
import { asVector } from "../convert";
import { evaluate } from "../interpreter";
import { Styles } from "./plotting-style";
import { itemAt, numberValue, type Bare, type Value, type Vector } from "../value";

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

/** The right and left sides of `y ~ x`, evaluated in the data frame that the argument `data` holds. */
export function sidesOf(args: Arguments, formula: Expr, data: string): [Series, Series] {
  if (!isCall(formula, "~") || formula.args.length !== 2 || isCall(formula.args[1], "+")) {
    throw new TildefitError(
      "bad-formula",
      `${args.call.name}() takes a formula with one variable on each side, as in y ~ x.`,
    );
  }
  const environment = args.environment.within(args.optional(data, "frame"));
  const [y, x] = formula.args.map((side) => seriesOf(args, evaluate(side, environment), deparse(side)));
  return checkLengths(args, x, y);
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
export function coordinatesOf(args: Arguments): [Series, Series] {
  const [x, label] = [args.value("x"), deparse(args.required("x"))];
  if (x?.kind === "code") return sidesOf(args, x.expr, args.has("data") ? "data" : "y");
  if (args.has("y")) {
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
  const styles = new Styles(args);
  const layers: Layer[] = [];
  if ("lbohs".includes(type)) {
    const line = polyline(x, y);
    const steps = { x: line.x.flatMap((at) => [at, at]).slice(1), y: line.y.flatMap((at) => [at, at]).slice(0, -1) };
    const spikes = { kind: "segments", x1: line.x, x2: line.x, y1: line.y.map(() => 0), y2: line.y } as const;
    layers.push({ ...(type === "h" ? spikes : type === "s" ? { ...line, ...steps } : line), ...styles.at(0) });
  }
  if (!"pbo".includes(type)) return layers;
  const groups = styles.groups(x.length);
  if (!groups) return [...layers, { ...scatter(x, y, axes), ...styles.at(0) }];
  for (const rows of groups) {
    args.context.tick();
    const [groupX, groupY] = [x, y].map((values) => rows.map((row) => values[row]));
    layers.push({ ...scatter(groupX, groupY, axes), ...styles.at(rows[0]) });
  }
  return layers;
}
