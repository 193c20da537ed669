import { expect, it } from "vitest";
import { createContext } from "../../src/context";
import { asNumbers, asTexts, isDate } from "../../src/expr/functions/coerce";
import { applyPrimitive } from "../../src/expr/machine";
import { primitives } from "../../src/expr/primitives";
import { prepare } from "../../src/design/prepare";
import { rowValuesOf, sourceOf } from "../../src/design/source";
import type { Column } from "../../src/data/column";
import { toFrame } from "../../src/data/convert";
import { call, name } from "../../src/parser/expr";
import { parseExpression } from "../../src/parser/parse";
import { apply } from "../../src/sql/arithmetic";
import { dialectOf, type DialectName } from "../../src/sql/dialects";
import { double, quoteName, quoteText } from "../../src/sql/fragment";
import { subquery } from "../../src/sql/layers";
import { received, transported } from "../../src/sql/questions";
import type { SqlQuery } from "../../src/sql/session";
import { Translator } from "../../src/sql/translate";
import { columnValue, type Value } from "../../src/sql/values";
import { runSync } from "../../src/task";

const MAGNITUDES = [
  0,
  1e-300,
  3e-16,
  1e-9,
  0.003,
  0.3,
  0.5,
  0.97,
  1,
  1.5,
  2,
  3.7,
  8.95,
  9.5,
  10,
  37,
  710.5,
  1e9,
  Infinity,
];
const NUMBERS = [NaN, ...MAGNITUDES, ...MAGNITUDES.slice(1).map((x) => -x)];
const FEW = [NaN, -Infinity, -7, -0.5, 0, 1, 2, 2.5, 3e4, Infinity];
const POSITIVE = [NaN, 0.01, 1, 2.5, 40, 3e4, 1e9];

const refused = /^(logp(t|gamma|beta).*|.*quantile)$/;
/** These are defined for shapes and counts above zero. */
const ofPositives = ["lbeta", "logchoose", "logdt", "logrising"];

/** R gives Inf at these. */
const isPole = (primitive: string, x: number): boolean =>
  (primitive === "trigamma" && x <= 0 && Number.isInteger(x)) || (primitive === "lgamma" && x === -Infinity);

const argumentsOf = (primitive: string, arity: number): number[][] =>
  Array.from({ length: arity }).reduce<number[][]>(
    (rows) =>
      rows.flatMap((row) =>
        (arity === 1 ? NUMBERS : ofPositives.includes(primitive) ? POSITIVE : arity === 2 ? FEW : [NaN, 0, 2]).map(
          (x) => [...row, x],
        ),
      ),
    [[]],
  );

const DAY = 86_400_000;
const DATA = {
  x: [-2.5, 0.15, 0.1 + 0.2, 2.5, 1234.5678, null, 0, 3],
  n: [1, 2, 3, null, 7, 2, -7, 100],
  g: ["a", "B b ", "it's", null, "a", "12.5", "T", "NA"],
  flag: [true, false, null, true, false, true, true, false],
  day: [0, 18321, -1, null, 20000, 20453, 59, 11016].map((days) => (days === null ? null : new Date(days * DAY))),
};

const TRANSFORMS = [
  "n / 2", "n %/% 2", "n %% -3", "flag + 1", "!flag | x > 0", "xor(flag, n > 2)", "ifelse(flag, n > 2, NA)", "log(n, 3)",
  "round(x)", "round(x, 1)", "round(x, -2)", "signif(x, 2)", "pmin(x, n, na.rm = TRUE)", "pmax(x, n, 1)", "factorial(n)",
  "is.na(g)", "is.finite(1 / x)", "is.infinite(1 / x)", "as.integer(x)", "as.logical(g)", "as.logical(x)", "as.numeric(g)",
  'g == "a"', 'g != "it\'s"', 'n == "2"', 'g %in% c("a", NA)', "n %in% 2:30", "match(x, c(3, 0, NA))", 'match(x, "0.3")',
  "factor(x)", "as.numeric(factor(g))", "as.numeric(as.character(factor(n)))", "factor(flag)", "factor(day)", "addNA(g)",
  'factor(n, levels = 1:12, labels = rep(c("p", "q", "r"), 4))', 'ordered(g) > "a"', 'relevel(factor(g), "T")',
  "cut(x, c(-2.5, 0, 2.5, 3))", "cut(x, c(-2.5, 0, 3), include.lowest = TRUE)", "cut(n, 3, labels = FALSE)",
  "cut(x, c(-2.5, 0, 3), right = FALSE, include.lowest = TRUE)", "cut(x, c(-Inf, 0, 3), right = FALSE)",
  "interaction(g, flag)", 'interaction(n, g, sep = "/", drop = TRUE)', 'ifelse(x > 0, g, "none")', "paste(g, n, flag, day)",
  "toupper(g)", "tolower(g)", "trimws(g)", "substr(g, 2, 3)", "nchar(g)", "as.numeric(day)", 'day > "2000-01-01"',
  'day - as.Date("2020-02-29")', "factor(day + 1)", "weekdays(day)", "months(day, TRUE)", 'strftime(day, "%Y %y-%m-%d %j %u %w")',
  'as.Date(strftime(day, "%Y-%m-%d"))', 'as.Date(n, origin = "2000-01-01")',
]; // prettier-ignore

function literal(cell: number | string | boolean | Date | null): string {
  if (cell instanceof Date) return `DATE '${cell.toISOString().slice(0, 10)}'`;
  return typeof cell === "string"
    ? quoteText(cell)
    : typeof cell === "number" && !Number.isInteger(cell)
      ? double(cell)
      : `${cell}`;
}

/** The cells in which two columns differ by more than rounding. */
function differences(found: ArrayLike<number>, wanted: ArrayLike<number>, floor = 0): number[] {
  const agree = (a: number, b: number): boolean =>
    a === b || Object.is(a, b) || (Number.isFinite(b) && Math.abs(a - b) <= 1e-12 * Math.abs(b) + floor);
  return Array.from(wanted, (_, row) => row).filter((row) => !agree(found[row], wanted[row]));
}

/** Tests that an engine computes every primitive and transform as it is computed in memory. */
export function testExpressions(dialectName: DialectName, query: SqlQuery): void {
  const dialect = dialectOf(dialectName);
  const run = (sql: string): ReturnType<SqlQuery> => query(sql, { signal: new AbortController().signal });
  let tables = 0;

  async function compute(
    values: readonly Value[],
    columns: readonly string[],
    rows: readonly string[][],
  ): Promise<Column[]> {
    // Trino would write a whole query out once for each row of a VALUES list, so the rows go in a table.
    const table = `cases${++tables}`;
    const list = rows.map((row, i) => `(${i}, ${row.join(", ")})`).join(", ");
    await run(`DROP TABLE IF EXISTS ${table}`);
    await run(`CREATE TABLE ${table} AS SELECT * FROM (VALUES ${list}) AS t (i, ${columns.map(quoteName).join(", ")})`);
    const { from, names } = subquery([{ column: "i" }, ...values.map((value) => transported(dialect, value))], table);
    const result = await run(`SELECT ${names.join(", ")} FROM ${from} ORDER BY 1`);
    return values.map((value, i) =>
      received(
        value,
        result.map((row) => Object.values(row)[i + 1]),
      ),
    );
  }

  const kinds = new Map<string, string[]>();
  for (const [primitive, { arity }] of primitives) {
    const kind = ofPositives.includes(primitive) ? "shapes" : `${arity} argument(s)`;
    if (!refused.test(primitive)) kinds.set(kind, [...(kinds.get(kind) ?? []), primitive]);
  }

  it.each([...kinds])("computes the primitives of %s, in and out of their range", async (_, group) => {
    const rows = argumentsOf(group[0], primitives.get(group[0])!.arity);
    const columns = ["x", "y", "z"].slice(0, rows[0].length);
    const operands = columns.map((column) => columnValue(dialect, { name: column, type: "number" }));
    const results = await compute(
      group.map((primitive) => apply(dialect, primitive, operands)),
      columns,
      rows.map((row) => row.map(double)),
    );
    const faults = group.flatMap((primitive, i) => {
      const wanted = applyPrimitive(
        primitive,
        columns.map((_, j) => Float64Array.from(rows, (row) => row[j])),
      );
      rows.forEach(([x], row) => isPole(primitive, x) && (wanted[row] = Infinity));
      const found = asNumbers(results[i]);
      // Near its zeros a difference of log-gammas is exact only in absolute terms.
      const floor = ofPositives.includes(primitive) ? 1e-9 : /gamma|qnorm/.test(primitive) ? 1e-14 : 0;
      return differences(found, wanted, floor).map(
        (row) => `${primitive}(${rows[row]}) is ${found[row]}, not ${wanted[row]}`,
      );
    });
    expect(faults).toEqual([]);
  });

  it("computes the transforms of formulas", async () => {
    const context = createContext({ onWarning: () => undefined });
    const data = toFrame(DATA);
    const frames = TRANSFORMS.map((text) => {
      const declarations = [{ name: "it", expr: parseExpression(text) }];
      return runSync(prepare({ sides: [call("-", name("it"), name("it"))], declarations }, sourceOf(data), context))
        .frame;
    });
    const values = frames.map(({ columns, required }) =>
      new Translator(dialect, columns, context).valueOf(required[0]),
    );
    const rows = DATA.x.map((_, row) => Object.values(DATA).map((column) => literal(column[row])));
    const results = await compute(values, Object.keys(DATA), rows);
    // Numbers are compared to 12 digits.
    const cellsOf = (column: Column): readonly unknown[] =>
      column.kind === "number" && !isDate(column)
        ? Array.from(column.values, (x) => x.toPrecision(12))
        : asTexts(column);
    const wanted = frames.map(({ required }) => rowValuesOf(data, context).column(required[0]));
    const labelled = (columns: Column[]): unknown =>
      columns.map((column, i) => `${TRANSFORMS[i]}: ${JSON.stringify(cellsOf(column))}`);
    expect(labelled(results)).toEqual(labelled(wanted));
  });
}
