import { takeFromColumn, type Column } from "../../data/column";
import { numberText } from "../../data/number-text";
import { hasMissing, present } from "../../numeric/samples";
import { momentsOf, type Moments } from "../learning";
import { association } from "./association";
import { integers, datesLike, isDate, isWhole, logicals, numbers, sizeOf } from "./coerce";
import { orderOfPresent } from "./ordering";
import { quantilesOf } from "./quantile";
import { roundToSignificant } from "./rounding";
import { combine } from "./combine";
import type { Arguments, FunctionTable, VectorFunction } from "./vector-function";

const variance = ({ count, squares }: Moments): number => (count > 1 ? squares / (count - 1) : NaN);

const fromMoments = new Map<string, (moments: Moments) => number[]>([
  ["sum", ({ sum }) => [sum]],
  ["mean", ({ sum, count, min, max }) => [min === max ? min : sum / count]],
  ["var", (moments) => [variance(moments)]],
  ["sd", (moments) => [Math.sqrt(variance(moments))]],
  ["min", ({ min }) => [min]],
  ["max", ({ max }) => [max]],
  ["range", ({ min, max }) => [min, max]],
]);

/** Whether a summary follows from totals that can be gathered in one pass over any source. */
export const isMomentSummary = (name: string): boolean => fromMoments.has(name);

/** The value of such a summary, for values of the same type as `like`. */
export function summarize(args: Arguments, moments: Moments, like: Column): Column {
  const { name } = args.call;
  const unknown = moments.missing > 0 && !args.flag("na.rm");
  const values = Float64Array.from(fromMoments.get(name)?.(moments) ?? [], (value) => (unknown ? NaN : value));
  if (isDate(like) && name !== "var" && name !== "sd") return datesLike(values, like);
  return isWhole(like) && ["sum", "min", "max", "range"].includes(name) ? integers(values) : numbers(values);
}

const pooled = (args: Arguments): Column =>
  combine(
    args,
    args.unnamedRest().map((value) => ({ value })),
  ) ?? numbers([]);

/** A fresh array of the values that are there, or nothing if missing ones make the result unknown. */
function usable(args: Arguments, values: Float64Array): Float64Array | undefined {
  if (!hasMissing(values)) return values.slice();
  return args.flag("na.rm") ? present(values) : undefined;
}

const pooledSummary: VectorFunction = {
  parameters: ["...", "na.rm"],
  apply(args) {
    const x = pooled(args);
    const hasOrder = x.kind === "text" ? !x.doubt : x.kind === "factor" && x.ordered;
    if (!hasOrder || args.call.name === "sum") return summarize(args, momentsOf(args.numbersOf(x)), x);
    const rows = orderOfPresent(x);
    const [min, max] = rows.length < sizeOf(x) && !args.flag("na.rm") ? [-1, -1] : [rows[0], rows.at(-1)];
    return takeFromColumn(
      x,
      (args.call.name === "range" ? [min, max] : [args.call.name === "min" ? min : max]).map((row) => row ?? -1),
    );
  },
};

function mean(args: Arguments): Column {
  const [x, trim] = [args.column("x"), args.number("trim", 0)];
  const sorted = trim > 0 ? usable(args, args.numbers("x"))?.sort() : undefined;
  const cut = sorted ? Math.min(Math.floor(sorted.length * trim), (sorted.length - 1) >> 1) : 0;
  return summarize(args, momentsOf(sorted?.subarray(cut, sorted.length - cut) ?? args.numbers("x")), x);
}

function quantiles(args: Arguments, probabilities: readonly number[]): number[] {
  const values = usable(args, args.numbers("x"));
  if (values) return quantilesOf(values, probabilities);
  if (args.call.name === "median") return [NaN];
  throw args.error("met missing values. Leave them out with na.rm = TRUE.");
}

function quantile(args: Arguments): Column {
  const probabilities = args.optional("probs") ? [...args.numbers("probs")] : [0, 0.25, 0.5, 0.75, 1];
  if (!probabilities.every((p) => p >= 0 && p <= 1 + 1e-14)) throw args.error(`needs "probs" from 0 to 1.`);
  if (args.number("type", 7) !== 7) throw args.error("has only R's default, type = 7.");
  const names = probabilities.map((p) => `${numberText(roundToSignificant(100 * p, 7))}%`);
  const values = quantiles(
    args,
    probabilities.map((p) => Math.min(p, 1)),
  );
  return { ...numbers(values), names: args.flag("names", true) ? names : undefined };
}

function quantifier(decisive: 0 | 1): VectorFunction {
  return {
    parameters: ["...", "na.rm"],
    apply(args) {
      const values = args.numbersOf(pooled(args));
      for (let row = 0; row < values.length; row++)
        if (decisive ? Math.abs(values[row]) > 0 : values[row] === 0) return logicals([decisive]);
      return logicals([hasMissing(values) && !args.flag("na.rm") ? NaN : 1 - decisive]);
    },
  };
}

const spread = (args: Arguments): Column => summarize(args, momentsOf(args.numbers("x")), args.column("x"));

export const summaryFunctions: FunctionTable = {
  sum: pooledSummary,
  min: pooledSummary,
  max: pooledSummary,
  range: pooledSummary,
  mean: { parameters: ["x", "trim", "na.rm"], apply: mean },
  sd: { parameters: ["x", "na.rm"], apply: spread },
  var: {
    parameters: ["x", "y", "na.rm", "use"],
    apply: (args) =>
      args.optional("y") || args.optional("use") || args.column("x").kind === "matrix"
        ? association(args, false)
        : spread(args),
  },
  cov: { parameters: ["x", "y", "use", "method"], apply: (args) => association(args, false) },
  cor: { parameters: ["x", "y", "use", "method"], apply: (args) => association(args, true) },
  prod: {
    parameters: ["...", "na.rm"],
    apply: (args) => numbers([usable(args, args.numbersOf(pooled(args)))?.reduce((a, b) => a * b, 1) ?? NaN]),
  },
  median: {
    parameters: ["x", "na.rm"],
    apply: (args) => ({ ...numbers(quantiles(args, [0.5])), type: isDate(args.column("x")) ? "date" : undefined }),
  },
  quantile: { parameters: ["x", "probs", "na.rm", "names", "type"], apply: quantile },
  IQR: {
    parameters: ["x", "na.rm"],
    apply: (args) => numbers([quantiles(args, [0.75, 0.25]).reduce((a, b) => a - b)]),
  },
  "weighted.mean": {
    parameters: ["x", "w", "na.rm"],
    apply(args) {
      const [x, weights] = [args.numbers("x"), args.numbers("w")];
      if (x.length !== weights.length) throw args.error("needs a weight for each value.");
      const skipsMissing = args.flag("na.rm");
      const used = weights.slice();
      let total = 0;
      for (let row = 0; row < x.length; row++) {
        if (skipsMissing && Number.isNaN(x[row])) used[row] = 0;
        if (used[row] !== 0) total += used[row] * x[row];
      }
      return numbers([total / momentsOf(used).sum]);
    },
  },
  length: { parameters: ["x"], apply: (args) => integers([sizeOf(args.column("x"))]) },
  any: quantifier(1),
  all: quantifier(0),
};
