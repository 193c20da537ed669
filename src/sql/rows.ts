import type { Chunk, ModelFrame } from "../design/model-frame";
import type { Cells } from "../likelihood/layout";
import { passOf, type Pass, type Rows } from "../likelihood/pass";
import { planPass, resultsOf, spanOf, type Plan } from "../likelihood/plan";
import type { Task } from "../task";
import type { Chosen } from "./census";
import { allOf, anyOf, double, ONE, product, sql, type Sql } from "./fragment";
import { subquery } from "./layers";
import { SqlRow, type SqlEntry } from "./row";
import { numberIn, type Session } from "./session";
import { Count, sumQuery, type Sum } from "./sums";
import type { Translator } from "./translate";

const UNIT: readonly SqlEntry[] = [{ value: ONE, first: 0, factors: [], sizes: [] }];
const UNGROUPED: Cells = { factors: [], sizes: [] };

/** The cell of the rows with these codes. */
function cellOf({ factors, sizes }: Cells, codes: readonly number[]): number {
  return factors.reduceRight((cell, slot, f) => cell * sizes[f] + codes[slot], 0);
}

/** The sums that add up to a plan's `totals`. Of a symmetric matrix they are one triangle. */
function sumsOf({ program, inputs, layouts, reductions }: Plan, row: SqlRow, totals: Float64Array): Sum[] {
  const outputs = row.run(program, inputs, layouts);
  const entriesOf = (layout?: number): readonly SqlEntry[] =>
    layout === undefined ? UNIT : row.entries(layouts[layout]);
  return reductions.flatMap(({ left, right, by = UNGROUPED, first }, k) => {
    const [height, width] = [spanOf(layouts, left), spanOf(layouts, right)];
    return entriesOf(right).flatMap((b, j) => {
      const weight = product([outputs[k], b.value]);
      return entriesOf(left)
        .slice(left === right ? j : 0)
        .map((a): Sum => ({
          column: a.value,
          weight,
          factors: [...a.factors, ...b.factors, ...by.factors],
          sizes: [...a.sizes, ...b.sizes, ...by.sizes],
          add(amount, codes) {
            const [down, across] = [a.first + cellOf(a, codes), b.first + cellOf(b, codes)];
            const corner = first + cellOf(by, codes) * height * width;
            totals[corner + down * width + across] += amount;
            if (left === right && a !== b) totals[corner + across * width + down] += amount;
          },
        }));
    });
  });
}

/** The rows of a model in a database. Each pass is one query. */
export function tableRows(
  session: Session,
  translator: Translator,
  frame: ModelFrame,
  { count, filter }: Chosen,
): Rows {
  const { dialect, table } = session;
  const checkCount = (found: number): void => {
    if (found !== count) throw session.changed(`it had ${count} rows to fit, and then ${found}`);
  };
  const incomplete = (): Error => session.changed("it has a new level or a new missing value");
  /** A fit comes back to the totals of its response, which are the same each time. */
  const results = new Map<string, unknown[][]>();

  function* total(pass: Pass): Task<Float64Array[]> {
    const plan = planPass(pass, frame);
    const row = new SqlRow(frame, translator);
    const totals = new Float64Array(plan.fullSize);
    const sums = sumsOf(plan, row, totals);
    for (const { factors } of sums) for (const slot of factors) row.position(slot);
    const gaps = [
      ...[...row.numbers.values()].map(dialect.isNaN),
      ...[...row.positions.values()].map((at) => sql`${at} IS NULL`),
    ];
    const [all, broken] = [new Count(), new Count(anyOf(gaps))];
    const query = sumQuery(dialect, row, [...sums, all, broken], table, filter);
    const known = results.get(query.statement);
    const result = known ?? (yield* session.pass(query.statement, "fitting"));
    query.collect(result);
    checkCount(all.rows);
    if (broken.rows > 0) throw incomplete();
    if (!known) session.passed("fitting", count);
    if (plan.layouts.length === 0 && plan.fullSize === plan.size) results.set(query.statement, result);
    return resultsOf(pass, plan, totals);
  }

  /** About `size` of the rows, or those of them that `passes` picks. */
  function* draw(size: number, passes?: (row: SqlRow) => Sql): Task<Chunk> {
    const row = new SqlRow(frame, translator);
    const wanted: Sql[] = [
      ...frame.numbers.map((_, slot) => row.number(slot)),
      ...frame.factors.map((_, slot) => row.position(slot)),
    ];
    const source = size < count ? dialect.sample(table, double((100 * size) / count)) : table;
    const { from, names } = subquery(wanted, source, passes ? allOf([filter ?? "TRUE", passes(row)]) : filter);
    const order = dialect.keepsOrder || size < count ? "" : `\nORDER BY ${names.map((_, i) => i + 1).join(", ")}`;
    const result = yield* session.pass(
      `SELECT ${names.map((name, i) => `${name} AS c${i}`).join(", ")}\nFROM ${from}${order}`,
      "fitting",
    );
    if (size >= count && !passes) checkCount(result.length);
    const columns = wanted.map((_, i) => Float64Array.from(result, (cells) => numberIn(cells[i])));
    if (columns.some((column) => column.includes(NaN))) throw incomplete();
    session.passed("fitting", count);
    const codes = columns
      .splice(frame.numbers.length)
      .map((positions) => Int32Array.from(positions, (position) => position - 1));
    return { length: result.length, numbers: columns, codes };
  }

  const samples = new Map<number, Chunk>();
  return {
    frame,
    count,
    total,
    *sample(size) {
      if (!samples.has(size)) samples.set(size, yield* draw(size));
      return samples.get(size)!;
    },
    sampleByChance(chance, variables) {
      const { program, inputs, layouts } = planPass(passOf([{ of: chance }], variables), frame);
      return draw(count, (row) => sql`(random() < ${row.run(program, inputs, layouts)[0]})`);
    },
  };
}
