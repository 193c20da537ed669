import type { FactorSlot, NumberSlot } from "../../design/model-frame";
import { withoutLevels } from "../../design/row-values";
import { TildefitError } from "../../errors";
import { asNumbers, datesLike, isCategorical, isDate, numbers, type PlainColumn } from "../../expr/functions/coerce";
import type { Moments, Tally } from "../../expr/learning";
import { namesIn } from "../../expr/substitute";
import { listOf } from "../../fitted/coefficients";
import type { Fit } from "../../fitted/fit";
import { name, type Expr } from "../../parser/expr";
import { didYouMean } from "../../suggest";
import type { Task } from "../../task";
import { valuesOfType, type RawRows } from "./population";

/** The raw columns that a model's predictions read, by the part that they play. */
export interface ModelColumns {
  readonly all: readonly string[];
  /** Those with effects of their own: not the groups of random or absorbed effects, nor an offset outside the formula. */
  readonly regressors: readonly string[];
  /** Those that a factor is made from, as in `cut(x, 3)`. */
  readonly leveled: ReadonlySet<string>;
  /** Those whose values are themselves levels, as in `factor(x)`. */
  readonly categorical: ReadonlySet<string>;
  /** Those that coded blocks read. */
  readonly inBlocks: ReadonlySet<string>;
  /** A column among `all` that no prediction reads, and that a grid holds at one value. */
  readonly response?: string;
}

const namesOf = (slots: readonly NumberSlot[]): Set<string> => new Set(slots.flatMap(({ expr }) => [...namesIn(expr)]));

/** The raw column whose values are a factor's levels, under any labels. */
function sourceColumn({ expr }: FactorSlot): string[] {
  while (expr.kind === "call" && (expr.name === "factor" || expr.name === "addNA" || withoutLevels(expr) !== expr))
    [expr] = expr.args;
  return expr.kind === "name" ? [expr.name] : [];
}

export function modelColumnsOf({ frame, predictors, formula }: Fit, quantities: readonly Expr[]): ModelColumns {
  const numbersAt = (slots: readonly (number | undefined)[]): NumberSlot[] =>
    slots.flatMap((slot) => frame.numbers[slot ?? -1] ?? []);
  const columns = predictors.flatMap(({ design }) => design.columns);
  const blocks = predictors.flatMap((predictor) => predictor.blocks ?? []);
  const read = new Set(quantities.flatMap((quantity) => [...namesIn(quantity)]));
  const factors = [...new Set(columns.flatMap((column) => column.factors))].map((slot) => frame.factors[slot]);
  const groups = blocks.map(({ factor }) => frame.factors[factor]);
  const slopes = numbersAt(blocks.map(({ times }) => times));
  const inputs = frame.inputs.filter((input) => read.has(input.name)).map(({ slot }) => slot);
  const offsets = numbersAt(predictors.map(({ offset }) => offset));
  const own = [
    ...factors,
    ...slopes,
    ...numbersAt([...new Set(columns.flatMap(({ numbers }) => numbers)), ...inputs]),
    ...(formula.includes("offset(") ? offsets : []),
  ];
  const [regressors, all] = [own, [...own, ...groups, ...offsets]]
    .map(namesOf)
    .map((names) => frame.columns.map((column) => column.name).filter((column) => names.has(column)));
  const labels = frame.columns.filter(({ type }) => type === "text" || type === "logical").map((column) => column.name);
  return {
    all,
    regressors,
    leveled: namesOf([...factors, ...groups]),
    categorical: new Set([...labels, ...[...factors, ...groups].flatMap(sourceColumn)]),
    inBlocks: namesOf([...groups, ...slopes]),
  };
}

/** Refuses a name that is none of a model's `columns`. */
export function checkPredictor(column: string, columns: readonly string[]): string {
  if (columns.includes(column)) return column;
  const hint = didYouMean(String(column), columns) || ` It has ${listOf(columns) || "none"}.`;
  throw new TildefitError("unknown-column", `The model has no predictor "${column}".${hint}`);
}

/** The distinct values of a raw column, in order, and the number of rows at each. */
export interface Levels {
  readonly values: PlainColumn;
  readonly labels: readonly string[];
  readonly counts: readonly number[];
}

export function levelsLike(like: PlainColumn, labels: readonly string[]): PlainColumn {
  if (!isCategorical(like)) return valuesOfType(isDate(like) ? "date" : (like.kind as "number" | "logical"), labels);
  const ordered = like.kind === "factor" && like.ordered;
  return { kind: "factor", codes: Int32Array.from(labels.keys()), levels: labels, ordered };
}

export function* levelsOf(population: RawRows, columns: readonly string[]): Task<Levels[]> {
  if (columns.length === 0) return [];
  const likes = columns.map((column) => population.like(column));
  const tallies = yield* population.ask(columns.map((column) => ({ kind: "levels", expr: name(column) })));
  return (tallies as Tally[]).map(({ levels, counts }, i) => {
    const labels = levels.filter((_, code) => counts[code] > 0);
    return { values: levelsLike(likes[i], labels), labels, counts: Array.from(counts).filter(Boolean) };
  });
}

/** What the rows say of a raw column of numbers or dates. */
export interface Spread {
  readonly mean: number;
  readonly sd: number;
  readonly min: number;
  readonly max: number;
  /** It has zeros and ones, and nothing else. */
  readonly isBinary: boolean;
}

export function* spreadsOf(population: RawRows, exprs: readonly Expr[]): Task<Spread[]> {
  if (exprs.length === 0) return [];
  const answers = yield* population.ask(exprs.map((expr) => ({ kind: "moments", expr })));
  return (answers as Moments[]).map(({ count, sum, squares, min, max }) => {
    const mean = sum / count;
    // Within [0, 1], only zeros and ones reach this sum of squares.
    const isBinary = min === 0 && max === 1 && Math.abs(squares - sum * (1 - mean)) < 1e-10 * squares;
    return { mean, sd: Math.sqrt(squares / (count - 1)), min, max, isBinary };
  });
}

/** All the values of a column, for `purpose`, which totals cannot serve. */
export function wholeColumn(population: RawRows, column: string, purpose = "A function"): PlainColumn {
  if (population.data) return population.like(column);
  const message = `${purpose} of ${column} needs all rows at once, and these are not in memory. Give the values.`;
  throw new TildefitError("unsupported", message);
}

export const sortedValues = (population: RawRows, column: string, purpose: string): Float64Array =>
  asNumbers(wholeColumn(population, column, purpose))
    .filter(Number.isFinite)
    .sort();

/** Numbers as values of the column `like`: dates, if it has dates. */
export const valuesLike = (like: PlainColumn, values: ArrayLike<number>): PlainColumn =>
  isDate(like) ? datesLike(Float64Array.from(values), like) : numbers(values);
