import type { Context } from "../context";
import type { OpenStream } from "../data/chunked";
import type { Column } from "../data/column";
import { sortLevels } from "../data/factor";
import { DataFrame, findName, takeRows } from "../data/frame";
import { TildefitError } from "../errors";
import { isDate } from "../expr/functions/coerce";
import {
  mergeMoments,
  momentsOf,
  tallyOf,
  type Answer,
  type Moments,
  type Question,
  type Tally,
} from "../expr/learning";
import { deparse } from "../parser/deparse";
import type { Expr } from "../parser/expr";
import { isPauseDue, needsSlices, pause, type Task } from "../task";
import type { ModelFrame } from "./model-frame";
import { RowValues } from "./row-values";
import { numbersInSlices } from "./slices";

/** Where a model's rows are: in memory, in a stream or in a database. */
export interface Source {
  readonly names: readonly string[];
  /** If so, a column is also found in another letter case. */
  readonly fromFile: boolean;
  readonly isInMemory?: boolean;
  /** Columns that a formula's dot leaves out. */
  readonly indexNames?: readonly string[];
  /** Starts on one model, which uses no other `columns`. */
  open(columns: readonly string[], context: Context): Task<RowReader>;
}

/** What a model may ask of its rows. All expressions are frozen. */
export interface RowReader {
  /** Some rows, which give the columns' types. */
  readonly sample: RowValues;
  /** Whether the sample is all the rows. */
  readonly complete: boolean;
  /** Answers questions about all rows, in one pass. */
  ask(questions: readonly Question[]): Task<Answer[]>;
  /** Visits all rows in order. */
  scan(visit: (rows: RowValues) => void): Task<void>;
  /** For rows that are better counted where they are than scanned. It makes the checks of `RowSelector`. */
  countRows?(frame: ModelFrame, failOnMissing: boolean): Task<RowCounts>;
}

/** The rows that a frame keeps: those in its subset, with nothing missing and a weight above zero. */
export interface RowCounts {
  readonly count: number;
  /** Rows of the subset that were dropped as missing. */
  readonly missing: number;
  /** For each factor slot, the rows kept at each level. */
  readonly levelCounts: readonly Float64Array[];
}

/** The variables of a script. */
export interface Scope {
  /**
   * The value of a name that is not a column, or of a call such as `d$x` that formulas do not know; nothing for an unknown
   * name. In a call, `columns` hide the script's variables.
   */
  lookup(expr: Expr, columns?: ReadonlyMap<string, Column>): Column | undefined;
  /** The default codings of unordered and of ordered factors, if the script has chosen them. */
  readonly codings?: readonly string[];
}

/** The rows of a data frame, whose columns are found by their exact names. */
export function rowValuesOf(data: DataFrame, context: Context, firstRow = 0): RowValues {
  return new RowValues(data.rowCount, data, context, firstRow);
}

function answer(rows: RowValues, questions: readonly Question[], exprs: readonly Expr[]): Answer[] {
  const moments = rows.numbers(exprs).map(momentsOf);
  return questions.map(({ kind, expr }) => (kind === "levels" ? tallyOf(rows.factor(expr)) : moments.shift()!));
}

const momentExprs = (questions: readonly Question[]): Expr[] =>
  questions.filter(({ kind }) => kind === "moments").map(({ expr }) => expr);

class MemoryReader implements RowReader {
  readonly complete = true;

  constructor(readonly sample: RowValues) {}

  *ask(questions: readonly Question[]): Task<Answer[]> {
    const rows = this.sample;
    if (!needsSlices(rows.length)) return answer(rows, questions, momentExprs(questions));
    const answers: Answer[] = [];
    for (const { kind, expr } of questions) {
      if (isPauseDue()) yield pause();
      answers.push(
        kind === "levels" ? tallyOf(yield* rows.factorInSlices(expr)) : momentsOf(yield* numbersInSlices(rows, expr)),
      );
    }
    return answers;
  }

  *scan(visit: (rows: RowValues) => void): Task<void> {
    visit(this.sample);
  }
}

/** Adds up the tallies of chunks. A factor keeps its own order of levels if no chunk contradicts it. */
export class LevelCounter {
  readonly #counts = new Map<string, number>();
  #longest: readonly string[] = [];
  #agree = true;

  add({ levels, counts }: Tally): void {
    levels.forEach((level, code) => this.#counts.set(level, (this.#counts.get(level) ?? 0) + counts[code]));
    const [short, long] = levels.length > this.#longest.length ? [this.#longest, levels] : [levels, this.#longest];
    this.#agree &&= long.reduce((found, level) => found + +(level === short[found]), 0) === short.length;
    this.#longest = long;
  }

  /** `like` is some of the values, whose type decides how levels sort. */
  total(like: Column, label: string): Tally {
    let levels = this.#longest;
    if (like.kind === "factor" && like.ordered && !this.#agree) {
      throw new TildefitError("bad-data", `The ordered factor ${label} needs the same levels in every chunk.`);
    }
    if (like.kind !== "factor" || !this.#agree) {
      const value = (level: string): number => Number(level.replace("Inf", "Infinity"));
      const ascends = (level: string, code: number): boolean =>
        value(level) > (code > 0 ? value(levels[code - 1]) : -Infinity);
      const byText = like.kind === "factor" ? !levels.every(ascends) : like.kind !== "number" || isDate(like);
      levels = byText ? sortLevels(this.#counts.keys()) : [...this.#counts.keys()].sort((a, b) => value(a) - value(b));
    }
    return { levels, counts: levels.map((level) => this.#counts.get(level) ?? 0) };
  }
}

const SAMPLE_ROWS = 100;

function* readStream(stream: OpenStream, columns: readonly string[], context: Context): Task<RowReader> {
  let head: DataFrame | undefined;
  yield* stream.head(columns, (chunk) => {
    const rows = Array.from({ length: Math.min(chunk.rowCount, SAMPLE_ROWS) }, (_, row) => row);
    // A chunk's memory may be used again for the next, so its rows are taken now.
    head = new DataFrame(
      chunk.names,
      chunk.names.map((_, index) => takeRows(chunk.columnAt(index), rows)),
      rows.length,
    );
  });
  if (!head) throw new TildefitError("no-rows", "The data has no rows.");
  const sample = rowValuesOf(head, context);
  const scan: RowReader["scan"] = (visit) =>
    stream.scan(columns, (chunk, firstRow) => visit(rowValuesOf(chunk, context, firstRow)));
  return {
    sample,
    complete: false,
    scan,
    *ask(questions) {
      const exprs = momentExprs(questions);
      const totals = questions.map(({ kind }) =>
        kind === "levels" ? new LevelCounter() : momentsOf(new Float64Array()),
      );
      yield* scan((rows) =>
        answer(rows, questions, exprs).forEach((part, index) => {
          const total = totals[index];
          if (total instanceof LevelCounter) total.add(part as Tally);
          else totals[index] = mergeMoments(total, part as Moments);
        }),
      );
      return totals.map((total, index) => {
        const { expr } = questions[index];
        return total instanceof LevelCounter ? total.total(sample.column(expr), deparse(expr)) : total;
      });
    },
  };
}

/** Rows in memory or in a stream, as a source. */
export function sourceOf(data: DataFrame | OpenStream): Source {
  const { names } = data;
  const { indexNames } = data instanceof DataFrame ? data.origin : data;
  if (!(data instanceof DataFrame))
    return {
      names,
      indexNames,
      fromFile: data.fromFile,
      open: (columns, context) => readStream(data, columns, context),
    };
  return {
    names,
    indexNames,
    fromFile: data.origin.fromFile ?? false,
    isInMemory: true,
    open: (columns, context) => readMemory(data, columns, context),
  };
}

function* readMemory(data: DataFrame, columns: readonly string[], context: Context): Task<RowReader> {
  if (needsSlices(data.rowCount)) for (const name of columns) yield* data.convert(findName(data.names, name));
  return new MemoryReader(rowValuesOf(data, context));
}
