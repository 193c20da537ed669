import { countSteps } from "../deadline";
import { TildefitError } from "../errors";
import { checkOptions } from "../suggest";
import { inSlices, runSync, type Task } from "../task";
import { cellAt, labelCodesOf, type Cell, type Column, type Factor, type MatrixColumn } from "./column";
import { cellText } from "./number-text";
import { toColumn, type ColumnData } from "./to-column";

/** Options of {@link factor}. */
export interface FactorOptions {
  /** The values to keep, in order; others become missing. The default is the distinct values, sorted. */
  readonly levels?: ColumnData;
  /** A name for each level. Levels with the same label merge. */
  readonly labels?: ColumnData;
  /** An ordered factor gets polynomial contrasts. */
  readonly ordered?: boolean;
}

type Vector = Exclude<Column, MatrixColumn>;

let collator: Intl.Collator | undefined;

/** Text in the order that levels take on every machine. */
export function sortLevels(levels: Iterable<string>): string[] {
  const { compare } = (collator ??= new Intl.Collator("en"));
  // Distinct texts can collate as equal, and their order must not depend on that of the rows.
  return [...levels].sort((a, b) => (countSteps(), compare(a, b) || (a < b ? -1 : 1)));
}

/** A categorical column, as R's `factor` makes it. The first level is the baseline. */
export function factor(values: ColumnData, options: FactorOptions = {}): Factor {
  return runSync(factorTask(values, options));
}

/** {@link factor}, as a task that can pause. */
export function* factorTask(values: ColumnData, options: FactorOptions = {}): Task<Factor> {
  checkOptions("factor", options, ["levels", "labels", "ordered"]);
  const column = toVector(values, "values");
  checkAsLabels(column);
  const { codes, levels: found } = yield* encode(column);
  const levels = options.levels === undefined ? usedLevels(column, codes, found) : texts(options.levels, "levels");
  const positions = levelCodes(levels);
  if (positions.size < levels.length) {
    const repeated = levels.find((level, position) => positions.get(level) !== position);
    throw new TildefitError("bad-argument", `factor() was given the level "${repeated}" twice.`);
  }
  const labels = options.labels === undefined ? levels : labelsFor(levels, texts(options.labels, "labels"));
  const merged = labels === levels ? positions : levelCodes(distinct(labels).found);
  const recoding = Int32Array.from(
    found,
    (level) => (countSteps(), merged.get(labels[positions.get(level) ?? -1]) ?? -1),
  );
  const recoded = column.kind === "factor" || labelCodesOf(column) ? new Int32Array(codes.length) : codes;
  yield* recode(codes, recoding, recoded);
  const ordered = options.ordered ?? (column.kind === "factor" && column.ordered);
  const names = column.names && { names: column.names };
  return { kind: "factor", codes: recoded, levels: [...merged.keys()], ordered, ...names };
}

/** Refuses numbers that would merge labels which their file kept apart. */
export function checkAsLabels<T extends Column>(column: T): T {
  if (column.kind === "number" && column.doubtAsLabels) throw new TildefitError("bad-data", column.doubtAsLabels);
  return column;
}

/** Each level's position, from 0. */
export function levelCodes<T = string>(levels: readonly T[]): Map<T, number> {
  const positions = new Map<T, number>();
  levels.forEach((level, position) => (countSteps(), positions.set(level, position)));
  return positions;
}

function recode(codes: Int32Array, table: Int32Array, into: Int32Array): Task<void> {
  return inSlices(codes.length, (from, to) => {
    for (let row = from; row < to; row++) into[row] = codes[row] < 0 ? -1 : table[codes[row]];
  });
}

/** {@link distinct}, as a task that can pause. */
export function* findDistinct<T>(values: ArrayLike<T | null>): Task<{ codes: Int32Array; found: T[] }> {
  const codes = new Int32Array(values.length);
  const positions = new Map<T, number>();
  // Ids are mostly small whole numbers, for which an array is ten times as quick as a Map. It holds each code plus 1.
  const ofWhole = new Int32Array(values instanceof Float64Array ? values.length : 0);
  yield* inSlices(codes.length, (from, to) => {
    for (let row = from; row < to; row++) {
      const value = values[row];
      const whole = typeof value === "number" && value >>> 0 === value && value < ofWhole.length ? value >>> 0 : -1;
      if (whole >= 0 && (codes[row] = ofWhole[whole] - 1) >= 0) continue;
      countSteps();
      let code = value === null || value !== value ? -1 : positions.get(value);
      if (code === undefined) positions.set(value as T, (code = positions.size));
      codes[row] = code;
      if (whole >= 0) ofWhole[whole] = code + 1;
    }
  });
  return { codes, found: [...positions.keys()] };
}

/** The distinct values in the order met, and each row's position among them. */
export const distinct = <T>(values: ArrayLike<T | null>): { codes: Int32Array; found: T[] } =>
  runSync(findDistinct(values));

/** Codes for any vector, with the levels of numbers sorted and those of text as met. */
function* encode(column: Vector): Task<Pick<Factor, "codes" | "levels">> {
  if (column.kind === "factor") return column;
  const coded = labelCodesOf(column);
  if (coded) return coded;
  if (column.kind === "text") {
    const { codes, found } = yield* findDistinct(column.values);
    return { codes, levels: found };
  }
  const { codes, found } = yield* findDistinct(column.values);
  const sorted = { ...column, values: Float64Array.from(found).sort() };
  const ranks = levelCodes(Array.from(sorted.values));
  const recoding = Int32Array.from(found, (value) => (countSteps(), ranks.get(value) ?? -1));
  yield* recode(codes, recoding, codes);
  return { codes, levels: texts(sorted, "values") };
}

function usedLevels(column: Vector, codes: Int32Array, found: readonly string[]): string[] {
  // Numbers that agree to 15 digits have one name, and so share a level.
  if (column.kind !== "factor" && column.kind !== "text") return distinct(found).found;
  const used = new Uint8Array(found.length);
  for (let row = 0; row < codes.length; row++) if (codes[row] >= 0) used[codes[row]] = 1;
  const levels = found.filter((_, code) => used[code]);
  return column.kind === "text" ? sortLevels(levels) : levels;
}

function labelsFor(levels: readonly string[], labels: string[]): string[] {
  if (labels.length === levels.length) return labels;
  if (labels.length === 1) return levels.map((_, position) => `${labels[0]}${position + 1}`);
  const shown = levels.slice(0, 8).join(", ") + (levels.length > 8 ? ", …" : "");
  const message = `factor() was given ${labels.length} labels for ${levels.length} levels (${shown}).`;
  throw new TildefitError("bad-argument", message);
}

function toVector(values: ColumnData, name: string): Vector {
  const column = toColumn(values, name);
  if (column.kind !== "matrix") return column;
  if (column.columns.length === 1) return { kind: "number", values: column.columns[0] };
  throw new TildefitError("bad-argument", `factor() takes a vector as its ${name}, not a matrix.`);
}

function texts(values: ColumnData, name: string): string[] {
  const column = toVector(values, name);
  const { length } = column.kind === "factor" ? column.codes : column.values;
  return Array.from({ length }, (_, row) => (countSteps(), cellAt(column, row)))
    .filter((cell): cell is NonNullable<Cell> => cell !== null)
    .map(cellText);
}
