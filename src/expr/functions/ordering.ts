import { takeFromColumn, type Column } from "../../data/column";
import { distinct, factor } from "../../data/factor";
import { DistinctNumbers } from "../../numeric/grouping";
import { sortedRows } from "../../numeric/ordering";
import { checkChoice } from "../../suggest";
import { asNumbers, fromOne, numbers, shapedLike, sizeOf, trueRows, type PlainColumn } from "./coerce";
import type { Arguments, FunctionTable, VectorFunction } from "./vector-function";

/** Numbers that sort as the elements do. */
const sortKey = (column: Column): Float64Array => asNumbers(column.kind === "text" ? factor(column) : column);

/** The positions from 0 that sort by the first key, then the next. Ties keep their order, and missing values come last. */
export const orderOf = (columns: readonly Column[], decreasing = false): Int32Array =>
  sortedRows(columns.map(sortKey), decreasing);

/** The same for one column, without its missing values. */
export function orderOfPresent(column: Column, decreasing = false): Int32Array {
  const key = sortKey(column);
  const rows = sortedRows([key], decreasing);
  let count = rows.length;
  while (count > 0 && Number.isNaN(key[rows[count - 1]])) count--;
  return rows.subarray(0, count);
}

/** The distinct elements of a vector, of which a missing one may be one. */
export const distinctOf = (column: PlainColumn): DistinctNumbers =>
  new DistinctNumbers(column.kind === "text" ? new Float64Array(distinct(column.values).codes) : asNumbers(column));

/** The rank at `position` in a run of equal values from `first` to `last`. */
type Tie = (first: number, last: number, position: number) => number;

const ties = {
  average: (first, last) => (first + last) / 2,
  min: (first) => first,
  max: (_first, last) => last,
  first: (_first, _last, position) => position,
} satisfies Record<string, Tie>;

/** Ranks from 1, with missing values last. */
export function ranksOf(column: Column, tied: Tie = ties.average): Float64Array {
  const key = sortKey(column);
  const order = sortedRows([key]);
  const ranks = new Float64Array(key.length);
  for (let first = 0, last = 0; first < order.length; first = ++last) {
    while (last + 1 < order.length && key[order[last + 1]] === key[order[first]]) last++;
    for (let position = first; position <= last; position++) ranks[order[position]] = 1 + tied(first, last, position);
  }
  return ranks;
}

function rank(args: Arguments): Column {
  const x = args.vector("x");
  const method = checkChoice("ties.method", args.text("ties.method", "average"), ["average", "min", "max", "first"]);
  return shapedLike(numbers(ranksOf(x, ties[method])), x);
}

/** Positions from 1, with the names that `x` has there. */
function positions(x: Column, rows: Int32Array): Column {
  const names = x.kind === "matrix" ? undefined : x.names;
  return { ...fromOne(rows), names: names && Array.from(rows, (row) => names[row]) };
}

function whichExtreme(sign: 1 | -1): VectorFunction {
  return {
    parameters: ["x"],
    apply(args) {
      const values = args.numbers("x");
      let best = values.findIndex((value) => !Number.isNaN(value));
      if (best < 0) return positions(args.column("x"), new Int32Array(0));
      for (let row = best + 1; row < values.length; row++) if (sign * values[row] > sign * values[best]) best = row;
      return positions(args.column("x"), Int32Array.of(best));
    },
  };
}

export const orderingFunctions: FunctionTable = {
  order: {
    parameters: ["...", "decreasing"],
    apply(args) {
      const keys = args.unnamedRest();
      if (keys.length === 0 || keys.some((key) => sizeOf(key) !== sizeOf(keys[0])))
        throw args.error("needs vectors of one length.");
      return fromOne(orderOf(keys, args.flag("decreasing")));
    },
  },
  sort: {
    parameters: ["x", "decreasing"],
    apply(args) {
      const x = args.vector("x");
      return takeFromColumn(x, orderOfPresent(x, args.flag("decreasing")));
    },
  },
  rank: { parameters: ["x", "ties.method"], apply: rank },
  rev: {
    parameters: ["x"],
    apply(args) {
      const x = args.vector("x");
      const rows = new Int32Array(sizeOf(x));
      for (let row = 0; row < rows.length; row++) rows[row] = rows.length - 1 - row;
      return takeFromColumn(x, rows);
    },
  },
  unique: {
    parameters: ["x"],
    apply(args) {
      const x = args.vector("x");
      return takeFromColumn({ ...x, names: undefined }, distinctOf(x).firstRows);
    },
  },
  which: { parameters: ["x"], apply: (args) => positions(args.column("x"), trueRows(args.numbers("x"))) },
  "which.min": whichExtreme(-1),
  "which.max": whichExtreme(1),
};
