import type { Column } from "../data/column";
import type { RowValues } from "../design/row-values";
import { LevelCounter } from "../design/source";
import { TildefitError } from "../errors";
import { asTexts, logicals, numbers, texts } from "../expr/functions/coerce";
import type { Answer, Moments, Question, Tally } from "../expr/learning";
import { deparse } from "../parser/deparse";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";
import type { Dialect } from "./dialects";
import { INFINITY, type Sql } from "./fragment";
import { subquery } from "./layers";
import { numberIn, type Session } from "./session";
import type { Translator } from "./translate";
import { nullable, type Value } from "./values";

/** A value in a form that every driver hands over unharmed: text, or a number. */
export function transported(dialect: Dialect, value: Value): Sql {
  return value.type === "text" || value.type === "factor" ? value.sql : nullable(dialect, value);
}

/** The cells that came of a transported value. */
export function received({ type, levels }: Value, cells: readonly unknown[]): Column {
  if (levels) return texts(cells.map((cell) => levels[numberIn(cell) - 1] ?? null));
  if (type === "text") return texts(cells.map((cell) => (cell === null || cell === undefined ? null : String(cell))));
  const values = cells.map(numberIn);
  return type === "logical" ? logicals(values) : type === "date" ? { ...numbers(values), type } : numbers(values);
}

/** The most levels that one query may send. */
const MOST_LEVELS = 100_000;

/** The variance leaves out infinite values, at which DuckDB's would stop. */
const aggregatesOf = (x: string): string[] => [
  ...["count", "sum", "min", "max"].map((aggregate) => `${aggregate}(${x})`),
  `var_pop(CASE WHEN abs(${x}) < ${INFINITY} THEN ${x} END)`,
];

function momentsFrom([count, sum, min, max, variance]: readonly number[], rowCount: number): Moments {
  if (count === 0) return { count, missing: rowCount, sum: 0, squares: 0, min: Infinity, max: -Infinity };
  const squares = min === max ? 0 : Number.isFinite(max - min) ? variance * count : NaN;
  return { count, missing: rowCount - count, sum, squares, min, max };
}

/** `like` is some of the values. If it is a factor, it was frozen with all its levels. */
function tallyFrom(found: Column, counts: readonly number[], like: Column, expr: Expr): Tally {
  const counter = new LevelCounter();
  if (like.kind === "factor") counter.add({ levels: like.levels, counts: like.levels.map(() => 0) });
  asTexts(found).forEach((level, i) => level === null || counter.add({ levels: [level], counts: [counts[i]] }));
  return counter.total(like, deparse(expr));
}

/** Answers all the questions in one pass, with a grouping for each question of levels. `head` is some of the rows. */
export function* answer(
  session: Session,
  translator: Translator,
  head: RowValues,
  questions: readonly Question[],
): Task<Answer[]> {
  const values = questions.map(({ expr }) => translator.valueOf(expr));
  const { from, names } = subquery(
    values.map((value) => transported(session.dialect, value)),
    session.table,
  );
  const namesOf = (kind: Question["kind"]): string[] => [
    ...new Set(names.filter((_, i) => questions[i].kind === kind)),
  ];
  const [keys, measured] = [namesOf("levels"), namesOf("moments")];
  const grouped = `${keys.length}${keys.map((key) => ` - grouping(${key})`).join("")}`;
  const list = [grouped, "count(*)", ...keys, ...measured.flatMap(aggregatesOf)];
  const groupBy = keys.length > 0 ? `\nGROUP BY GROUPING SETS (()${keys.map((key) => `, (${key})`).join("")})` : "";
  // Without an order, DuckDB 2.0 never ends a query of grouping sets that reaches its limit.
  const result = yield* session.pass(
    `SELECT ${list.join(", ")}\nFROM ${from}${groupBy}\nORDER BY 1 LIMIT ${MOST_LEVELS + 1}`,
    "reading",
  );
  if (result.length > MOST_LEVELS) {
    const labels = questions.flatMap(({ kind, expr }) => (kind === "levels" ? [deparse(expr)] : []));
    throw new TildefitError("limit", `Too many levels: there are more than ${MOST_LEVELS} in ${labels.join(", ")}.`);
  }
  const whole = result.find(([groups]) => numberIn(groups) === 0) ?? [];
  const rowCount = numberIn(whole[1]);
  session.counted(rowCount);
  return questions.map(({ kind, expr }, i) => {
    if (kind === "moments") {
      const cells = aggregatesOf(names[i]).map((aggregate) => numberIn(whole[list.indexOf(aggregate)]));
      return momentsFrom(cells, rowCount);
    }
    const found = received(
      values[i],
      result.map((cells) => cells[2 + keys.indexOf(names[i])]),
    );
    return tallyFrom(
      found,
      result.map((cells) => numberIn(cells[1])),
      head.column(expr),
      expr,
    );
  });
}
