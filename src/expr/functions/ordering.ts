import { takeFromColumn, type Column } from "../../data/column";
import { distinct, factor } from "../../data/factor";
import { checkChoice } from "../../suggest";
import { asNumbers, integers, missingFlags, numbers, shapedLike, sizeOf } from "./coerce";
import type { Arguments, FunctionTable, VectorFunction } from "./vector-function";

/** Numbers that sort as the elements do. */
const sortKey = (column: Column): Float64Array => asNumbers(column.kind === "text" ? factor(column) : column);

/** The positions from 0 that sort by the first key, then the next. Ties keep their order, and missing values come last. */
export function orderOf(columns: readonly Column[], decreasing: boolean): number[] {
  const keys = columns.map(sortKey);
  return [...keys[0].keys()].sort((a, b) => {
    for (const key of keys) {
      const difference = +Number.isNaN(key[a]) - +Number.isNaN(key[b]) || (key[a] - key[b]) * (decreasing ? -1 : 1);
      if (difference) return difference;
    }
    return 0;
  });
}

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
  const order = orderOf([numbers(key)], false);
  const ranks = new Float64Array(key.length);
  for (let first = 0, last = 0; first < order.length; first = ++last) {
    while (key[order[last + 1]] === key[order[first]]) last++;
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
function positions(x: Column, rows: readonly number[]): Column {
  const names = x.kind === "matrix" ? undefined : x.names;
  return { ...integers(rows.map((row) => row + 1)), names: names && rows.map((row) => names[row]) };
}

function whichExtreme(sign: 1 | -1): VectorFunction {
  return {
    parameters: ["x"],
    apply(args) {
      const values = args.numbers("x");
      let best = -1;
      values.forEach((value, row) => {
        if (best < 0 ? !Number.isNaN(value) : sign * value > sign * values[best]) best = row;
      });
      return positions(args.column("x"), best < 0 ? [] : [best]);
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
      return integers(orderOf(keys, args.flag("decreasing")).map((row) => row + 1));
    },
  },
  sort: {
    parameters: ["x", "decreasing"],
    apply(args) {
      const x = args.vector("x");
      const missing = missingFlags(x);
      return takeFromColumn(
        x,
        orderOf([x], args.flag("decreasing")).filter((row) => !missing[row]),
      );
    },
  },
  rank: { parameters: ["x", "ties.method"], apply: rank },
  rev: {
    parameters: ["x"],
    apply(args) {
      const x = args.vector("x");
      return takeFromColumn(
        x,
        new Int32Array(sizeOf(x)).map((_, row, rows) => rows.length - 1 - row),
      );
    },
  },
  unique: {
    parameters: ["x"],
    apply(args) {
      const x = args.vector("x");
      const { codes } = distinct<string | number>(x.kind === "factor" ? x.codes : x.values);
      const firstRows = new Map<number, number>();
      codes.forEach((code, row) => firstRows.has(code) || firstRows.set(code, row));
      return takeFromColumn({ ...x, names: undefined }, [...firstRows.values()]);
    },
  },
  which: {
    parameters: ["x"],
    apply(args) {
      const flags = args.numbers("x");
      return positions(
        args.column("x"),
        [...flags.keys()].filter((row) => flags[row]),
      );
    },
  },
  "which.min": whichExtreme(-1),
  "which.max": whichExtreme(1),
};
