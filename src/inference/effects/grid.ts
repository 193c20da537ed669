import type { Context } from "../../context";
import { lengthOf, type Column } from "../../data/column";
import { factor } from "../../data/factor";
import { DataFrame, takeRows } from "../../data/frame";
import { TildefitError } from "../../errors";
import { asNumbers, fromOne, type PlainColumn } from "../../expr/functions/coerce";
import { quantilesOf } from "../../expr/functions/quantile";
import { template } from "../../expr/substitute";
import { name } from "../../parser/expr";
import type { Task } from "../../task";
import { levelsOf, sortedValues, spreadsOf, valuesLike, wholeColumn, type ModelColumns } from "./columns";
import type { RawRows } from "./population";

/** The values of one column of a grid, or a function that makes them from those in the rows. */
export type GridValues = PlainColumn | ((column: PlainColumn) => PlainColumn);

export const gridTypes = ["mean_or_mode", "balanced", "counterfactual"] as const;

/** Every combination of some values, with the model's other columns held. */
export interface GridSpec {
  readonly values: ReadonlyMap<string, GridValues>;
  /**
   * The others are at their means or commonest levels, or with `"balanced"` at every level, or with `"counterfactual"`
   * as they are in each row.
   */
  readonly type?: (typeof gridTypes)[number] | "median";
}

export type NamedColumn = readonly [name: string, column: Column];

export const frameOf = (columns: readonly NamedColumn[], rowCount = lengthOf(columns[0][1])): DataFrame =>
  new DataFrame(
    columns.map(([label]) => label),
    columns.map(([, column]) => column),
    rowCount,
  );

/** For lists of these lengths, each one's position in every combination. The last varies fastest. */
export function combinations(lengths: readonly number[], context: Context): Int32Array[] {
  const count = lengths.reduce((product, length) => product * length, 1);
  context.allocate(count * lengths.length);
  let stride = count;
  return lengths.map((length) => {
    stride /= length;
    return new Int32Array(count).map((_, row) => Math.floor(row / stride) % length);
  });
}

/** Every combination of the values of some columns. The last varies fastest. */
export function crossed(columns: readonly NamedColumn[], context: Context): NamedColumn[] {
  const lengths = columns.map(([, column]) => lengthOf(column));
  return combinations(lengths, context).map((rows, j) => [columns[j][0], takeRows(columns[j][1], rows)]);
}

/** The value at which a grid holds each column. As in marginaleffects, the mean of whole numbers is rounded. */
export function* typicalValues(
  population: RawRows,
  columns: readonly string[],
  categorical: ReadonlySet<string>,
  type: GridSpec["type"],
): Task<NamedColumn[]> {
  const typical = new Map<string, PlainColumn>();
  const numeric = columns.filter((column) => population.like(column).kind === "number" && !categorical.has(column));
  const fractions = numeric.map((x) => template("as.numeric(x) - floor(as.numeric(x))", { x: name(x) }));
  const spreads = yield* spreadsOf(population, [...numeric.map((column) => name(column)), ...fractions]);
  numeric.forEach((column, i) => {
    const [{ mean, isBinary }, isWhole] = [spreads[i], spreads[numeric.length + i].max === 0];
    if (isBinary) return;
    const centre = type === "median" ? quantilesOf(sortedValues(population, column, "The median"), [0.5])[0] : mean;
    const even = Math.abs(centre % 1) === 0.5 ? 2 * Math.round(centre / 2) : Math.round(centre);
    typical.set(column, valuesLike(population.like(column), [isWhole && type !== "median" ? even : centre]));
  });
  const others = columns.filter((column) => !typical.has(column));
  (yield* levelsOf(population, others)).forEach(({ values, counts }, i) => {
    const commonest = counts.reduce((best, count, code) => (count > counts[best] ? code : best), 0);
    typical.set(others[i], type === "balanced" ? values : takeRows(values, [commonest]));
  });
  return columns.map((column) => [column, typical.get(column)!]);
}

/** The columns of each grid that were given values, which tell its rows apart in print. */
export const variedColumns = new WeakMap<object, readonly string[]>();

/** As in marginaleffects, the values that a function gives are put in order. */
function sorted(values: PlainColumn): PlainColumn {
  const { codes } = factor(values);
  return takeRows(
    values,
    Int32Array.from(codes.keys()).sort((a, b) => codes[a] - codes[b]),
  );
}

/** The grid of `spec`. The columns `held` that it gives no values take theirs from the rows. */
export function* gridOf(
  { values, type }: GridSpec,
  { all: held, categorical, response }: Pick<ModelColumns, "all" | "categorical" | "response">,
  population: RawRows | undefined,
  context: Context,
): Task<DataFrame> {
  const given = [...values].map(([column, own]): NamedColumn => {
    const made = typeof own === "function" ? sorted(own(wholeColumn(population!, column))) : own;
    if (lengthOf(made) > 0) return [column, { ...made, names: undefined }];
    throw new TildefitError("bad-argument", `The grid has no values for ${column}.`);
  });
  const others = held.filter((column) => !values.has(column)).sort();
  let columns: NamedColumn[];
  if (type === "counterfactual") {
    const data = population?.data;
    if (!data) throw new TildefitError("unsupported", "A counterfactual grid needs the rows in memory.");
    const rowid = fromOne(new Int32Array(data.rowCount).map((_, row) => row));
    const all = crossed([...given, ["rowidcf", rowid]], context);
    const rows = Int32Array.from(asNumbers(all[given.length][1]), (row) => row - 1);
    const own = others.map((column): NamedColumn => [column, takeRows(population!.like(column), rows)]);
    columns = [all[given.length], ...own, ...all.slice(0, -1)];
  } else {
    const typical = others.length > 0 ? yield* typicalValues(population!, others, categorical, type) : [];
    const single = typical.map(([column, own]): NamedColumn => [
      column,
      column === response ? takeRows(own, [0]) : own,
    ]);
    columns = crossed([...single, ...given], context);
  }
  const count = columns.length > 0 ? lengthOf(columns[0][1]) : 1;
  const grid = frameOf([["rowid", fromOne(new Int32Array(count).map((_, row) => row))], ...columns]);
  variedColumns.set(grid, [...(type === "balanced" ? others.filter((x) => categorical.has(x)) : []), ...values.keys()]);
  return grid;
}
