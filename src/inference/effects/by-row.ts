import type { Context } from "../../context";
import type { Column } from "../../data/column";
import { DataFrame, takeRows } from "../../data/frame";
import { TildefitError } from "../../errors";
import { fromOne, numbers } from "../../expr/functions/coerce";
import { name } from "../../parser/expr";
import type { Task } from "../../task";
import { named, type TableSpec } from "./averaged";
import { inTheLimit, standardErrors, valuesInRows, type Target } from "./averages";
import { variedColumns, type NamedColumn } from "./grid";
import { estimateAt, type NamedEstimates } from "./hypothesis";
import { sliceOf, type HeldRows } from "./population";
import { estimatesOf, labelColumnsOf, type Series } from "./series";
import { dfColumn, estimatesTable, testColumns, type EffectTable } from "./table";

/** The rows of a table, some of which may lack what a prediction needs. */
export interface ListedRows extends HeldRows {
  /** The columns to show, in all the rows. */
  readonly shown: DataFrame;
  /** The positions among those of the rows that are complete, unless all are. */
  readonly kept?: Int32Array;
}

/** Jacobians are held for this many numbers at a time. Those of a table within it are kept, for hypotheses. */
const MOST_GRADIENTS = 2 ** 22;

/** A row for each series in each row, and then that row's own columns. `extras` has further values for each series. */
export function* byRowTable(
  { fit, series, covariance, inference }: TableSpec,
  rows: ListedRows,
  extras: ReadonlyMap<string, (series: Series) => Target>,
  context: Context,
): Task<EffectTable> {
  const { shown, kept, chunk } = rows;
  const [length, size] = [shown.rowCount, fit.workingCoefficients.length];
  const count = series.length * length;
  context.allocate(count * (10 + extras.size));
  const isSmall = count * size <= MOST_GRADIENTS;
  if (!isSmall && typeof inference.hypothesis === "object")
    throw new TildefitError("limit", `There are too many estimates for a hypothesis: ${count}. Average them first.`);
  const blank = (cells = count): Float64Array => new Float64Array(cells).fill(NaN);
  const [values, errors, jacobian, more] = [
    blank(),
    blank(),
    blank(isSmall ? count * size : 0),
    [...extras].map(() => blank()),
  ];
  const further = [...extras.values()].flatMap((targetOf) =>
    series.map((one): Series => ({ labels: {}, formula: name("value"), targets: { value: targetOf(one) } })),
  );
  const step = Math.ceil(MOST_GRADIENTS / 4 / (series.length * (size + 1)));
  for (let from = 0; from < chunk.length; from += step) {
    const piece = sliceOf(rows, from, step);
    const placeOf = (index: number, row: number): number => index * length + (kept?.[from + row] ?? from + row);
    const put = (column: Float64Array, index: number, own: Float64Array): void =>
      own.forEach((value, row) => (column[placeOf(index, row)] = value));
    const results = yield* estimatesOf(series, (targets) => valuesInRows(fit, piece, targets, context));
    results
      .map((found) => inTheLimit(fit, found))
      .forEach((estimates, index) => {
        put(values, index, estimates.values);
        if (covariance) put(errors, index, standardErrors(estimates, covariance));
        for (let row = 0; isSmall && row < estimates.values.length; row++)
          jacobian.set(estimateAt(estimates, row).jacobian, placeOf(index, row) * size);
      });
    const others = yield* estimatesOf(further, (targets) => valuesInRows(fit, piece, targets, context, true));
    others.forEach((other, i) => put(more[Math.floor(i / series.length)], i % series.length, other.values));
  }

  const positions = new Int32Array(count).map((_, place) => place % length);
  const labels = labelColumnsOf(
    series,
    positions.map((_, place) => Math.floor(place / length)),
  );
  const ownColumn = (label: string): Column => takeRows(shown.columnAt(shown.names.indexOf(label)), positions);
  const varied = (variedColumns.get(shown) ?? []).filter((label) => !labels.some(([key]) => key === label));
  const keys = [...labels, ...varied.map((label): NamedColumn => [label, ownColumn(label)])];
  const rowid: NamedColumn = ["rowid", fromOne(positions)];
  const telling = varied.length > 0 || length === 1 ? keys : [...keys, rowid];
  const estimatesNamed = (): NamedEstimates => named({ values, jacobian }, telling, covariance);
  const isPrediction = series[0].labels.term === undefined;
  if (typeof inference.hypothesis === "object")
    return estimatesTable(estimatesNamed(), keys, inference, context, isPrediction || undefined);

  const first = shown.names.includes("rowidcf") ? [rowid, ["rowidcf", ownColumn("rowidcf")] as const] : [rowid];
  const before = [...first, ...labels, ...testColumns(values, covariance && errors, inference)];
  const after = [...extras.keys()].map((label, i): NamedColumn => [label, numbers(more[i])]);
  if (covariance && (isPrediction || Number.isFinite(inference.df))) after.push(dfColumn(inference.df, count));
  const taken = new Set([...before, ...after].map(([label]) => label));
  // The rows' own columns are repeated only if they are read.
  const own = shown.names.filter((label) => !taken.has(label)).map((label) => [label, () => ownColumn(label)] as const);
  const columns = [...before, ...own, ...after];
  return {
    frame: new DataFrame(
      columns.map(([label]) => label),
      columns.map(([, column]) => column),
      count,
    ),
    keys: keys.map(([key]) => key).filter((key) => !varied.includes(key) || !taken.has(key)),
    level: inference.level,
    get estimates() {
      return isSmall ? estimatesNamed() : undefined;
    },
  };
}
