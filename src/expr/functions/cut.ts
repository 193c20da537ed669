import type { Column, Factor } from "../../data/column";
import { distinct, factor } from "../../data/factor";
import { countSteps } from "../../deadline";
import { formatGeneral } from "../../numeric/decimals";
import { momentsOf, type Moments } from "../learning";
import { asNumbers, integers, sizeOf, tabulate } from "./coerce";
import type { Arguments, FunctionTable } from "./vector-function";

/** The breaks of `cut(x, count)`: equal steps over the range, with the ends moved out by a thousandth of it. */
export function evenBreaks(args: Arguments, { min, max }: Moments): Float64Array {
  const count = Math.floor(args.number("breaks"));
  if (count < 2) throw args.error("needs two intervals or more.");
  if (!Number.isFinite(max - min)) throw args.error("needs finite values to choose the breaks from.");
  args.context.allocate(8 * count);
  const margin = (max - min || Math.abs(min) || 1) / 1000;
  const [from, to] = max > min ? [min, max] : [min - margin, max + margin];
  const breaks = tabulate(count + 1, (index) => from + index * ((to - from) / count));
  [breaks[0], breaks[count]] = [min - margin, max + margin];
  return breaks;
}

function intervalLabels(breaks: Float64Array, digits: number, right: boolean, closed: boolean): string[] {
  const ends = Array.from(breaks, (value) => formatGeneral(value, digits));
  // R pads Inf to the width of -Inf when it has both.
  if (ends[0] === "-Inf" && ends.at(-1) === "Inf") ends[ends.length - 1] = " Inf";
  if (distinct(ends).found.length < ends.length) {
    if (digits < 12) return intervalLabels(breaks, digits + 1, right, closed);
    return ends.slice(1).map((_, index) => `Range_${index + 1}`);
  }
  return ends.slice(1).map((end, index) => {
    countSteps();
    const open = !right || (closed && index === 0) ? "[" : "(";
    const close = right || (closed && index === ends.length - 2) ? "]" : ")";
    return `${open}${ends[index]},${end}${close}`;
  });
}

function intervalCodes(values: Float64Array, breaks: Float64Array, right: boolean, closed: boolean): Int32Array {
  const last = breaks.length - 1;
  const excluded = closed ? NaN : breaks[right ? 0 : last];
  const codes = new Int32Array(values.length);
  for (let row = 0; row < codes.length; row++) {
    const value = values[row];
    countSteps();
    let low = 0;
    for (let high = last; high - low > 1;) {
      const middle = (low + high) >> 1;
      if (right ? value > breaks[middle] : value >= breaks[middle]) low = middle;
      else high = middle;
    }
    codes[row] = value >= breaks[0] && value <= breaks[last] && value !== excluded ? low : -1;
  }
  return codes;
}

function cut(args: Arguments): Column {
  const values = args.numbers("x");
  const given = args.numbers("breaks");
  args.context.allocate(8 * given.length);
  const breaks =
    given.length === 1 ? evenBreaks(args, momentsOf(values)) : given.filter((at) => !Number.isNaN(at)).sort();
  if (breaks.length < 2 || breaks.some((at, index) => at === breaks[index - 1]))
    throw args.error("needs breaks that all differ.");
  const [right, closed] = [args.flag("right", true), args.flag("include.lowest")];
  const codes = intervalCodes(values, breaks, right, closed);
  const levels = intervalLabels(breaks, Math.min(args.count("dig.lab", 1, 3), 17), right, closed);
  const intervals: Factor = { kind: "factor", codes, levels, ordered: args.flag("ordered_result") };
  const labels = args.optional("labels");
  if (!labels) return intervals;
  if (labels.kind === "logical" && sizeOf(labels) === 1 && !args.flag("labels")) return integers(asNumbers(intervals));
  if (sizeOf(labels) !== levels.length)
    throw args.error(`was given ${sizeOf(labels)} labels for ${levels.length} intervals.`);
  return factor(intervals, { levels, labels });
}

export const cutFunctions: FunctionTable = {
  cut: {
    parameters: ["x", "breaks", "labels", "include.lowest", "right", "dig.lab", "ordered_result"],
    rowWise: ["x"],
    apply: cut,
  },
};
