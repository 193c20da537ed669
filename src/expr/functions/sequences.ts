import { takeFromColumn, type Column } from "../../data/column";
import { integers, isDate, numbers, shapedLike, sizeOf } from "./coerce";
import type { Arguments, FunctionTable, VectorFunction } from "./vector-function";

function progression(args: Arguments, from: number, by: number, length: number): Float64Array {
  if (!Number.isFinite(from) || !Number.isFinite(by)) throw args.error("needs finite numbers.");
  args.context.allocate(length);
  const values = new Float64Array(length);
  for (let index = 0; index < length; index++) values[index] = from + index * by;
  return values;
}

function unitSteps(args: Arguments, from: number, to: number): Column {
  const values = progression(args, from, to < from ? -1 : 1, Math.floor(Math.abs(to - from) + 1e-10) + 1);
  return Number.isInteger(from) && Math.max(Math.abs(from), Math.abs(to)) < 2 ** 31
    ? integers(values)
    : numbers(values);
}

const countTo = (args: Arguments, length: number): Column => integers(progression(args, 1, 1, length));

function seq(args: Arguments): Column {
  const [start, along] = [args.optional("from"), args.optional("along.with")];
  if (start && args.named.size === 1)
    return sizeOf(start) === 1 ? unitSteps(args, 1, args.number("from")) : countTo(args, sizeOf(start));
  const [from, to, by, wanted] = ["from", "to", "by", "length.out"].map(
    (parameter) => args.optional(parameter) && args.number(parameter),
  );
  const length = along ? sizeOf(along) : wanted && Math.ceil(wanted);
  const typed = (values: Float64Array): Column =>
    start && isDate(start) ? { kind: "number", values, type: "date" } : numbers(values);
  if (length === undefined) {
    const [first, last] = [from ?? 1, to ?? 1];
    if (by === undefined || first === last) return unitSteps(args, first, last);
    const steps = (last - first) / by;
    if (!(steps >= 0) || by === 0) throw args.error(`cannot get from ${first} to ${last} by ${by}.`);
    const clamp = by > 0 ? Math.min : Math.max;
    return typed(progression(args, first, by, Math.floor(steps + 1e-10) + 1).map((value) => clamp(value, last)));
  }
  if (length < 0) throw args.error(`needs a "length.out" of 0 or more.`);
  if (to === undefined) return typed(progression(args, from ?? 1, by ?? 1, length));
  if (from === undefined) return typed(progression(args, to, -(by ?? 1), length).reverse());
  if (by !== undefined) throw args.error(`takes at most three of "from", "to", "by" and "length.out".`);
  return typed(
    progression(args, from, (to - from) / Math.max(length - 1, 1), length).fill(to, Math.max(length - 1, 1)),
  );
}

function rep(args: Arguments): Column {
  const x = args.vector("x");
  const each = args.count("each", 0, 1);
  const stretched = sizeOf(x) * each;
  const times = args.optional("times") ? args.numbers("times").map(Math.trunc) : Float64Array.of(1);
  if (!times.every((count) => count >= 0) || (times.length !== 1 && times.length !== stretched)) {
    throw args.error(`needs as "times" one count, or one for each element.`);
  }
  const inTurn = times.length === 1 || args.optional("length.out");
  const total = times.length === 1 ? times[0] * stretched : times.reduce((sum, count) => sum + count, 0);
  const length = args.count("length.out", 0, total === Infinity ? Number.MAX_SAFE_INTEGER : total);
  args.context.allocate(length);
  const rows = new Int32Array(length);
  if (inTurn) for (let row = 0; row < length; row++) rows[row] = Math.floor((row % stretched) / each);
  else
    times.reduce(
      (start, count, index) => (rows.fill(Math.floor(index / each), start, start + count), start + count),
      0,
    );
  return takeFromColumn(x, rows);
}

function cumulative(operation: "sum" | "product" | "min" | "max"): VectorFunction {
  return {
    parameters: ["x"],
    apply(args) {
      const values = args.numbers("x").slice();
      // A function for the step would cost several times the step itself.
      for (let row = 1; row < values.length; row++) {
        if (operation === "sum") values[row] += values[row - 1];
        else if (operation === "product") values[row] *= values[row - 1];
        else if (operation === "min") values[row] = Math.min(values[row - 1], values[row]);
        else values[row] = Math.max(values[row - 1], values[row]);
      }
      return shapedLike(numbers(values), args.vector("x"));
    },
  };
}

function diff(args: Arguments): Column {
  const lag = args.count("lag", 1, 1);
  let values = args.numbers("x");
  for (let order = args.count("differences", 1, 1); order > 0 && values.length > 0; order--) {
    const earlier = values;
    args.context.allocate(earlier.length);
    values = earlier.slice(lag);
    for (let row = 0; row < values.length; row++) values[row] -= earlier[row];
  }
  const { names } = args.vector("x");
  return { ...numbers(values), names: names?.slice(names.length - values.length) };
}

export const sequenceFunctions: FunctionTable = {
  ":": { parameters: ["from", "to"], apply: (args) => unitSteps(args, args.number("from"), args.number("to")) },
  seq: { parameters: ["from", "to", "by", "length.out", "along.with"], apply: seq },
  seq_len: { parameters: ["length.out"], apply: (args) => countTo(args, args.count("length.out", 0)) },
  seq_along: { parameters: ["along.with"], apply: (args) => countTo(args, sizeOf(args.column("along.with"))) },
  rep: { parameters: ["x", "times", "length.out", "each"], apply: rep },
  cumsum: cumulative("sum"),
  cumprod: cumulative("product"),
  cummin: cumulative("min"),
  cummax: cumulative("max"),
  diff: { parameters: ["x", "lag", "differences"], apply: diff },
};
