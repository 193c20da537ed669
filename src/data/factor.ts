import { countSteps } from "../deadline";
import { TildefitError } from "../errors";
import { DistinctNumbers } from "../numeric/grouping";
import { checkOptions } from "../suggest";
import { inSlices, isPauseDue, pause, runSync, type Task } from "../task";
import { cellAt, labelCodesOf, lengthOf, type Cell, type Column, type Factor, type MatrixColumn } from "./column";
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
  const ordered = options.ordered ?? (column.kind === "factor" && column.ordered);
  const names = column.names && { names: column.names };
  const isShared = column.kind === "factor" || labelCodesOf(column) !== undefined;
  if (options.levels === undefined && options.labels === undefined && isSameLevels(levels, found))
    return { kind: "factor", codes: isShared ? codes.slice() : codes, levels, ordered, ...names };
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
  const recoded = isShared ? new Int32Array(codes.length) : codes;
  yield* recode(codes, recoding, recoded);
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
  return inSlices(codes.length, (from, to) => recodeRows(codes, table, into, from, to));
}

function recodeRows(codes: Int32Array, table: Int32Array, into: Int32Array, from: number, to: number): void {
  for (let row = from; row < to; row++) into[row] = codes[row] < 0 ? -1 : table[codes[row]];
}

/** {@link distinct}, as a task that can pause. */
export function* findDistinct<T>(values: ArrayLike<T | null>): Task<{ codes: Int32Array; found: T[] }> {
  const codes = new Int32Array(values.length);
  const positions = new Map<T, number>();
  yield* inSlices(codes.length, (from, to) => {
    for (let row = from; row < to; row++) {
      const value = values[row];
      countSteps();
      let code = value === null || value !== value ? -1 : positions.get(value);
      if (code === undefined) positions.set(value as T, (code = positions.size));
      codes[row] = code;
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
  const { codes, sorted } = yield* rankNumbers(column.values);
  return { codes, levels: texts({ ...column, values: sorted }, "values") };
}

/** Each row's combination of the values of some vectors, of which missing is one, and a row that has each. */
export function combinationsOf(columns: readonly Vector[]): { codes: Int32Array; rows: Int32Array } {
  let found: Ranks = { codes: new Int32Array(lengthOf(columns[0])), sorted: Float64Array.of(0) };
  for (const column of columns) {
    const [{ codes, levels }, cells] = [runSync(encode(column)), new Float64Array(found.codes.length)];
    for (let row = 0; row < cells.length; row++) cells[row] = found.codes[row] * (levels.length + 1) + codes[row] + 1;
    found = runSync(rankNumbers(cells));
  }
  const [{ codes }, rows] = [found, new Int32Array(found.sorted.length)];
  for (let row = 0; row < codes.length; row++) rows[codes[row]] = row;
  return { codes, rows };
}

/** The distinct numbers in order, and each row's position among them. */
interface Ranks {
  readonly codes: Int32Array;
  readonly sorted: Float64Array;
}

export function* rankNumbers(values: Float64Array): Task<Ranks> {
  const { least, span } = rangeOfWhole(values);
  if (span > 4 * values.length) {
    const { codes, found } = yield* findDistinct(values);
    const met = new Float64Array(found);
    const sorted = met.slice().sort();
    if (isPauseDue()) yield pause();
    const ranks = new DistinctNumbers(sorted).positionsOf(met).map((position) => position - 1);
    yield* recode(codes, new Int32Array(ranks), codes);
    return { codes, sorted };
  }
  // Ids are mostly whole numbers in a short range, which need no hashing or sorting.
  const [codes, ranks, sorted] = [new Int32Array(values.length), new Int32Array(span), [] as number[]];
  yield* inSlices(codes.length, (from, to) => markWhole(values, least, codes, ranks, from, to));
  for (let i = 0; i < span; i++) if (ranks[i]) ranks[i] = sorted.push(least + i) - 1;
  if (sorted.length < span) yield* recode(codes, ranks, codes);
  return { codes, sorted: new Float64Array(sorted) };
}

/** The least of some whole numbers, and how many lie from there to the greatest. Other numbers have no end of them. */
function rangeOfWhole(values: Float64Array): { least: number; span: number } {
  let least = Infinity, greatest = -Infinity; // prettier-ignore
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (value < least) least = value;
    if (value > greatest) greatest = value;
    if (value > Math.floor(value)) return { least, span: Infinity };
  }
  return { least, span: Number.isSafeInteger(least + greatest) ? greatest - least + 1 : Infinity };
}

function markWhole(
  values: Float64Array,
  least: number,
  codes: Int32Array,
  marks: Int32Array,
  from: number,
  to: number,
): void {
  for (let row = from; row < to; row++) {
    if (Number.isNaN(values[row])) codes[row] = -1;
    else marks[(codes[row] = (values[row] - least) | 0)] = 1;
  }
}

function usedLevels(column: Vector, codes: Int32Array, found: readonly string[]): string[] {
  // Numbers that agree to 15 digits have one name, and so share a level.
  if (column.kind !== "factor" && column.kind !== "text")
    return found.filter((level, i) => i === 0 || level !== found[i - 1]);
  const used = new Uint8Array(found.length);
  for (let row = 0; row < codes.length; row++) if (codes[row] >= 0) used[codes[row]] = 1;
  const levels = found.filter((_, code) => used[code]);
  return column.kind === "text" ? sortLevels(levels) : levels;
}

export const isSameLevels = (a: readonly string[], b: readonly string[]): boolean =>
  a === b || (a.length === b.length && a.every((level, code) => level === b[code]));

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
