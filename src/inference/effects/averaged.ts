import type { Context } from "../../context";
import { distinct, factor } from "../../data/factor";
import { takeRows } from "../../data/frame";
import { TildefitError } from "../../errors";
import { asTexts, isCategorical, type PlainColumn } from "../../expr/functions/coerce";
import type { Moments } from "../../expr/learning";
import { namesIn } from "../../expr/substitute";
import type { Fit } from "../../fitted/fit";
import { name, type Expr } from "../../parser/expr";
import type { Task } from "../../task";
import { averagesOf, inTheLimit, type Estimates } from "./averages";
import { levelsOf } from "./columns";
import { combinations, type NamedColumn } from "./grid";
import { estimateAt, stacked, type NamedEstimates } from "./hypothesis";
import type { Population } from "./population";
import { estimatesOf, labelColumnsOf, type Series } from "./series";
import { estimatesTable, type EffectTable, type Inference } from "./table";

/** What the two forms of a table need: some series, the rows to take them in, and how to test them. */
export interface TableSpec {
  readonly fit: Fit;
  readonly series: readonly Series[];
  /** Of the working coefficients. Without one there are only estimates. */
  readonly covariance?: Float64Array;
  readonly inference: Inference;
}

/** The columns that tell averages apart. Those in `settings` were set, and the others are as observed. */
export interface Groups {
  readonly by: readonly string[];
  readonly settings: ReadonlyMap<string, PlainColumn>;
  readonly weights?: Expr;
}

function* checkWeights(population: Population, expr: Expr): Task<void> {
  for (const column of namesIn(expr)) population.like(column);
  if (expr.kind === "name" && isCategorical(population.like(expr.name)))
    throw new TildefitError("bad-data", `wts must be numbers, and ${expr.name} is not.`);
  const [{ missing, min, sum }] = (yield* population.ask([{ kind: "moments", expr }])) as Moments[];
  if ((missing > 0 && population.data) || min < 0 || !(sum > 0 && sum < Infinity))
    throw new TildefitError("bad-data", "wts must be finite, not negative, not missing and not all zero.");
}

/** The estimates with a name for each, which is its term or else its label. */
export function named(estimates: Estimates, keys: readonly NamedColumn[], covariance?: Float64Array): NamedEstimates {
  const cells = keys.map(([, column]) => asTexts(column));
  const labels = Array.from(estimates.values, (_, row) => cells.map((column) => column[row]).join(" "));
  const names = (cells[keys.findIndex(([key]) => key === "term")] as string[] | undefined) ?? labels;
  return { ...estimates, names, labels, covariance };
}

/** A row for each series in each group of rows, in the order of marginaleffects. */
export function* averagedTable(
  { fit, series, covariance, inference }: TableSpec,
  population: Population,
  { by, settings, weights }: Groups,
  context: Context,
): Task<EffectTable> {
  if (weights) yield* checkWeights(population, weights);
  const observed = by.filter((column) => !settings.has(column));
  const levels = yield* levelsOf(population, observed);
  const slots = levels.map(({ labels }, i) => ({ label: observed[i], expr: name(observed[i]), levels: labels }));
  const cellCount = levels.reduce((count, { labels }) => count * labels.length, 1);
  context.allocate(2 * series.length * cellCount * (fit.workingCoefficients.length + ROW_COST));
  let cells: Int32Array = new Int32Array();
  const estimates = yield* estimatesOf(series, function* (targets) {
    const found = yield* averagesOf(fit, population, targets, { by: slots, weights });
    cells = found.cells;
    return found.averages;
  });

  const codes = combinations(
    levels.map(({ labels }) => labels.length),
    context,
  );
  const ranks = new Map([...settings].map(([column, values]) => [column, factor(values).codes]));
  const isEffect = series[0].labels.term !== undefined;
  const blocks = distinct(series.map(({ labels }) => (isEffect ? labels.term! : (labels.group ?? "")))).codes;
  const rows = series.flatMap(({ setting = 0 }, index) =>
    Array.from(cells, (cell, place) => {
      const levelOf = (column: string): number => ranks.get(column)?.[setting] ?? codes[observed.indexOf(column)][cell];
      return { index, place, setting, cell, order: [blocks[index], ...by.map(levelOf), index] };
    }),
  );
  rows.sort((a, b) => a.order.reduce((sign, rank, i) => sign || rank - b.order[i], 0));

  const byColumns = by.map((column): NamedColumn => {
    const i = observed.indexOf(column);
    const positions = rows.map(({ setting, cell }) => (i < 0 ? setting : codes[i][cell]));
    return [column, takeRows(settings.get(column) ?? levels[i].values, positions)];
  });
  const keys = [
    ...labelColumnsOf(
      series,
      rows.map(({ index }) => index),
    ),
    ...byColumns,
  ];
  const all = stacked(rows.map(({ index, place }) => estimateAt(estimates[index], place)));
  return estimatesTable(
    named(inTheLimit(fit, all), keys, covariance),
    keys,
    inference,
    context,
    !isEffect || undefined,
  );
}

/** A row of the table takes about the memory of this many numbers while it is sorted. */
const ROW_COST = 32;
