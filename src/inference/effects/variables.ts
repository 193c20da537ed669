import type { Context } from "../../context";
import { lengthOf } from "../../data/column";
import { levelCodes } from "../../data/factor";
import { takeRows } from "../../data/frame";
import { numberText } from "../../data/number-text";
import { literalOf } from "../../design/frozen";
import type { RawColumn } from "../../design/model-frame";
import { everyRow, LOGICAL_LEVELS } from "../../design/row-values";
import { TildefitError } from "../../errors";
import { asNumbers, asTexts, isCategorical, numbers, texts, type PlainColumn } from "../../expr/functions/coerce";
import { readDates } from "../../expr/functions/dates";
import { quantilesOf } from "../../expr/functions/quantile";
import { listOf } from "../../fitted/coefficients";
import type { Fit } from "../../fitted/fit";
import { call, name, number, type Expr } from "../../parser/expr";
import { checkChoice } from "../../suggest";
import type { Task } from "../../task";
import type { FittedModel } from "../fitted-model";
import {
  checkPredictor,
  levelsOf,
  sortedValues,
  spreadsOf,
  wholeColumn,
  type ModelColumns,
  type Spread,
} from "./columns";
import type { GridValues } from "./grid";
import { pairingNames, pairsOf } from "./hypothesis";
import { valuesOfType, type RawRows } from "./population";
import { NO_CHANGES, type Changes } from "./scenarios";

/** The raw columns to vary, each with its values, or the name of a rule for them, or nothing for the default. */
export type VariedColumns = ReadonlyMap<string, GridValues | undefined>;

/** What is known of a column that is varied. */
export interface Varied {
  readonly column: string;
  readonly type: RawColumn["type"];
  /** If it is categorical, or binary. */
  readonly levels?: PlainColumn;
  readonly spread?: Spread;
  readonly rule?: string;
  readonly given?: PlainColumn;
  sorted(purpose: string): Float64Array;
}

/** A saved model knows the levels of a column that is a factor as it stands. */
function fittedLevels({ frame }: Fit, column: string): readonly string[] | undefined {
  return frame.factors.find(({ expr }) => expr.kind === "name" && expr.name === column)?.levels;
}

/** Describes the columns to vary by the rows that were fitted, or by the new rows of a saved model. */
export function* variedColumnsOf(
  { fit, origin }: FittedModel,
  variables: VariedColumns,
  { all, categorical }: ModelColumns,
  population: RawRows,
): Task<Varied[]> {
  const columns = [...variables.keys()].map((column) => checkPredictor(column, all));
  const numeric = columns.filter((column) => !categorical.has(column));
  const counted = columns.filter((column) => categorical.has(column) && (origin || !fittedLevels(fit, column)));
  for (const column of numeric) population.like(column);
  const spreads = yield* spreadsOf(
    population,
    numeric.map((column) => name(column)),
  );
  const found = yield* levelsOf(population, counted);
  return columns.map((column) => {
    const { type } = fit.frame.columns.find((raw) => raw.name === column)!;
    const spread: Spread | undefined = spreads[numeric.indexOf(column)];
    const labels =
      type === "logical" ? LOGICAL_LEVELS : (found[counted.indexOf(column)]?.labels ?? fittedLevels(fit, column));
    const levels = !spread ? levelValues(type, labels!, labels!) : spread.isBinary ? numbers([0, 1]) : undefined;
    const own = variables.get(column);
    const asked = typeof own === "function" ? own(wholeColumn(population, column)) : own;
    const [word] = asked?.kind === "text" && lengthOf(asked) === 1 ? asked.values : [];
    const isValue = spread
      ? type === "date" && !Number.isNaN(readDates([word ?? null])[0])
      : labels!.includes(word ?? "");
    const rule = word && !isValue ? word : undefined;
    const given = asked && !rule ? givenValues(column, type, asked, spread ? undefined : labels) : undefined;
    return {
      column,
      type,
      levels,
      spread,
      rule,
      given,
      sorted: (purpose) => sortedValues(population, column, purpose),
    };
  });
}

/** Some levels as values of their column. Text keeps the order of its levels. */
function levelValues(
  type: RawColumn["type"],
  labels: readonly (string | null)[],
  levels: readonly string[],
): PlainColumn {
  if (type !== "text") return valuesOfType(type, labels);
  const positions = levelCodes<string | null>(levels);
  return {
    kind: "factor",
    codes: Int32Array.from(labels, (label) => positions.get(label) ?? -1),
    levels,
    ordered: false,
  };
}

function givenValues(
  column: string,
  type: RawColumn["type"],
  asked: PlainColumn,
  levels?: readonly string[],
): PlainColumn {
  const labels = asTexts(asked);
  const values = levels ? levelValues(type, labels, levels) : isCategorical(asked) ? valuesOfType(type, labels) : asked;
  const bad = labels.findIndex((label, i) =>
    levels ? !levels.includes(label!) : !Number.isFinite(asNumbers(values)[i]),
  );
  if (bad < 0 && labels.length > 0) return values;
  const wanted = levels ? `one of its levels, ${listOf(levels)}` : "a number";
  throw new TildefitError("bad-argument", `${column} cannot be set to ${labels[bad] ?? "NA"}: it takes ${wanted}.`);
}

export const constantAt = (values: PlainColumn, index: number): Expr => everyRow(literalOf(takeRows(values, [index])));

/** Tukey's five numbers: the extremes, the hinges and the median. */
function fiveNumbers(sorted: Float64Array): number[] {
  const count = sorted.length;
  const hinge = Math.floor((count + 3) / 2) / 2;
  const depths = [1, hinge, (count + 1) / 2, count + 1 - hinge, count];
  return depths.map((depth) => (sorted[Math.floor(depth) - 1] + sorted[Math.ceil(depth) - 1]) / 2);
}

/** Values of a number, by the name of their rule. */
const spans: Record<string, (spread: Spread, sorted: Varied["sorted"]) => number[]> = {
  sd: ({ mean, sd }) => [mean - sd / 2, mean + sd / 2],
  "2sd": ({ mean, sd }) => [mean - sd, mean + sd],
  iqr: (_, sorted) => quantilesOf(sorted("The interquartile range"), [0.25, 0.75]),
  minmax: ({ min, max }) => [min, max],
  threenum: ({ mean, sd }) => [mean - sd, mean, mean + sd],
  fivenum: (_, sorted) => fiveNumbers(sorted("The five-number summary")),
};

function spanOfRule({ column, type, spread, sorted }: Varied, rule: string, rules = Object.keys(spans)): PlainColumn {
  const values = spans[checkChoice(`The rule for ${column}`, rule, rules)](spread!, sorted);
  return { ...numbers([...new Set(values)]), ...(type === "date" && { type }) };
}

/** The values that a column is set to in predictions: by default its levels, or its five numbers. */
export function settingsOf(varied: Varied): PlainColumn {
  const { column, type, given, rule, levels, spread } = varied;
  if (rule && !spread) givenValues(column, type, texts([rule]), asTexts(levels!) as string[]);
  return given ?? (rule || !levels ? spanOfRule(varied, rule ?? "fivenum") : levels);
}

/** Two settings of a column. `label` is all its name, or there is a name for each setting. */
export interface ColumnContrast {
  readonly high: Changes;
  readonly low: Changes;
  readonly label: string | readonly [high: string, low: string];
}

const SPAN_LABELS: Record<string, ColumnContrast["label"]> = {
  sd: ["(x + sd/2)", "(x - sd/2)"],
  "2sd": ["(x + sd)", "(x - sd)"],
  iqr: ["Q3", "Q1"],
  minmax: ["Max", "Min"],
};

/** The contrasts of a column: by default each level with the first, or a number raised by 1 with itself. */
export function contrastsIn(varied: Varied, context: Context): ColumnContrast[] {
  const { column, given, rule, levels, spread } = varied;
  const between = (values: PlainColumn, pairs: number[][], label?: ColumnContrast["label"]): ColumnContrast[] => {
    const labels = asTexts(values) as string[];
    const settings = labels.map((_, i): Changes => new Map([[column, constantAt(values, i)]]));
    return pairs.map(([high, low]) => ({
      high: settings[high],
      low: settings[low],
      label: label ?? [labels[high], labels[low]],
    }));
  };
  if (given && lengthOf(given) === 2) {
    const ordered = spread ? { ...given, values: asNumbers(given).toSorted() } : given;
    return between(ordered as PlainColumn, [[1, 0]]);
  }
  if (given && (lengthOf(given) > 2 || !spread))
    throw new TildefitError("bad-argument", `A comparison takes two values of ${column}, not ${lengthOf(given)}.`);
  if (spread && rule) {
    const values = spanOfRule(varied, rule, Object.keys(SPAN_LABELS));
    return between(values, [[lengthOf(values) - 1, 0]], SPAN_LABELS[rule]);
  }
  if (levels && !given) {
    const pairing = checkChoice(`The rule for ${column}`, rule ?? "reference", [...pairingNames, "minmax"]);
    const count = lengthOf(levels);
    return between(levels, pairing === "minmax" ? [[count - 1, 0]] : pairsOf(pairing, count, context));
  }
  const step = given ? asNumbers(given)[0] : 1;
  const high = new Map([[column, call("+", name(column), number(step))]]);
  return [{ high, low: NO_CHANGES, label: `+${numberText(step)}` }];
}
