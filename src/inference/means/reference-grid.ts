import { lengthOf } from "../../data/column";
import type { DataFrame } from "../../data/frame";
import { cellsOf } from "../../design/design";
import type { RawColumn } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { asTexts, logicals, missingFlags, numbers, type PlainColumn } from "../../expr/functions/coerce";
import { template } from "../../expr/substitute";
import type { Fit } from "../../fitted/fit";
import { inputsOf, type ModelInput } from "../../fitted/inputs";
import { name, number, type Expr } from "../../parser/expr";
import { checkChoice } from "../../suggest";
import type { Task } from "../../task";
import { checkPredictor, levelsOf, modelColumnsOf, spreadsOf, valuesLike } from "../effects/columns";
import { valuesOfType, type Population } from "../effects/population";
import { inOrder } from "./contrasts";

/** The values of one raw column in a reference grid. */
export interface GridColumn {
  readonly name: string;
  readonly values: PlainColumn;
  /** The values that it has in the rows, if it is taken by its levels. */
  readonly levels?: readonly string[];
}

export const gridWeights = ["equal", "proportional", "outer", "cells", "flat"] as const;
export type GridWeights = (typeof gridWeights)[number];

const MOST_CELLS = 1_000_000;

export const cellCountOf = (columns: readonly GridColumn[]): number =>
  columns.reduce((count, { values }) => count * lengthOf(values), 1);

/** The values that a caller gave for a column, in the type that it has in the model. */
function givenValues(
  column: string,
  type: RawColumn["type"],
  given: PlainColumn,
  levels?: readonly string[],
): PlainColumn {
  const labels = [...new Set(asTexts(given))];
  const values =
    type === "number" && given.kind === "number" ? numbers([...new Set(given.values)]) : valuesOfType(type, labels);
  if (labels.length === 0 || missingFlags(values).includes(1)) {
    throw new TildefitError(
      "bad-argument",
      `at must give ${column} one value or more, each of its type and none missing.`,
    );
  }
  if (type !== "text") return values;
  return inOrder(
    labels.map((label) => (levels ? checkChoice(`A level of ${column}`, String(label), levels) : String(label))),
  );
}

/** Without rows, a model knows the levels of its factors and nothing of its covariates. */
function knownColumn({ name, type, levels }: ModelInput): GridColumn {
  if (type === "logical") return { name, values: logicals([0, 1]) };
  if (levels) return { name, values: type === "text" ? inOrder(levels) : valuesOfType(type, levels), levels };
  const message = `A saved model does not know the mean of ${name}. Give its value in "at", or rows as "data".`;
  throw new TildefitError("no-rows", message);
}

/** As in emmeans: a factor has each of its levels, as does a covariate with only two values, and any other its mean. */
function* observedColumns(
  population: Population,
  columns: readonly string[],
  categorical: ReadonlySet<string>,
): Task<GridColumn[]> {
  const covariates = columns.filter((column) => !categorical.has(column));
  const exprs = covariates.map((column) => name(column));
  const spreads = yield* spreadsOf(population, exprs);
  const inUnitRange = spreads.map(({ min, max }, i) =>
    template("(as.numeric(x) - min) / range", { x: exprs[i], min: number(min), range: number(max - min || 1) }),
  );
  const rescaled = yield* spreadsOf(population, inUnitRange);
  const means = new Map(covariates.flatMap((column, i) => (rescaled[i].isBinary ? [] : [[column, spreads[i].mean]])));
  const leveled = columns.filter((column) => !means.has(column));
  const levels = yield* levelsOf(population, leveled);
  return columns.map((name) => {
    const found = levels[leveled.indexOf(name)];
    return found
      ? { name, values: found.values, levels: found.labels }
      : { name, values: valuesLike(population.like(name), [means.get(name)!]) };
  });
}

/** The values of each raw column that the `quantities` read. The grid is every combination of them. */
export function* gridColumnsOf(
  fit: Fit,
  quantities: readonly Expr[],
  at: ReadonlyMap<string, PlainColumn>,
  population: Population | undefined,
): Task<GridColumn[]> {
  const { all, categorical } = modelColumnsOf(fit, quantities);
  for (const column of at.keys()) checkPredictor(column, all);
  const known = inputsOf(fit);
  const inputs = all.map(
    (column): ModelInput =>
      known.find((input) => input.name === column) ?? fit.frame.columns.find((raw) => raw.name === column)!,
  );
  const free = inputs.filter((input) => !at.has(input.name));
  const found = population
    ? yield* observedColumns(
        population,
        free.map((input) => input.name),
        categorical,
      )
    : free.map(knownColumn);
  const columns = inputs.map(({ name, type, levels }): GridColumn => {
    const given = at.get(name);
    return given
      ? { name, values: givenValues(name, type, given, levels), levels }
      : found.find((column) => column.name === name)!;
  });
  const cells = cellCountOf(columns);
  if (cells <= MOST_CELLS) return columns;
  const message = `The reference grid would have ${cells} cells, and the most is ${MOST_CELLS}. Hold some predictors at one value with "at".`;
  throw new TildefitError("limit", message);
}

/** For each cell of the grid, the number of rows that share its levels of some columns, or their total prior weight. */
function* frequencies(population: Population, columns: readonly GridColumn[], grid: DataFrame): Task<Float64Array> {
  const counted = columns.filter(({ levels }) => levels);
  if (counted.length === 0) return new Float64Array(grid.rowCount).fill(1);
  const { frame } = population;
  const slots = counted.map((column) => ({ label: column.name, expr: name(column.name), levels: column.levels! }));
  const by = slots.map((_, i) => frame.factors.length + i);
  const rows = population.rows({ ...frame, factors: [...frame.factors, ...slots] });
  const [totals] = yield* rows.total({ totals: [{ of: name("weight"), by }] });
  const codes = slots.map(({ label, levels }) => {
    const codeOf = new Map<string | null, number>(levels.map((level, code) => [level, code]));
    return Int32Array.from(asTexts(grid.columnAt(grid.names.indexOf(label))), (level) => codeOf.get(level) ?? -1);
  });
  const sizes = slots.map(({ levels }) => levels.length);
  const cells = cellsOf([...slots.keys()], sizes, { length: grid.rowCount, numbers: [], codes });
  return Float64Array.from(cells, (cell) => totals[cell] ?? 0);
}

/** The weight of each cell of the grid in its mean, which is over the columns `averaged`. */
export function* cellWeights(
  method: GridWeights,
  columns: readonly GridColumn[],
  averaged: readonly GridColumn[],
  grid: DataFrame,
  population: Population | undefined,
): Task<Float64Array> {
  let weights: Float64Array = new Float64Array(grid.rowCount).fill(1);
  if (method === "equal") return weights;
  if (!population) {
    throw new TildefitError(
      "no-rows",
      `The weights "${method}" count rows, which a saved model does not keep. Give it "data".`,
    );
  }
  const margins =
    method === "outer" ? averaged.map((column) => [column]) : [method === "proportional" ? averaged : columns];
  for (const margin of margins) {
    const counts = yield* frequencies(population, margin, grid);
    weights = weights.map((weight, cell) => weight * counts[cell]);
  }
  return method === "flat" ? weights.map(Math.sign) : weights;
}
