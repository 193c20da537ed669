import type { ModelFrame, NumberSlot } from "../design/model-frame";
import { isPlainArithmetic } from "../design/select";
import type { RowCounts } from "../design/source";
import { TildefitError } from "../errors";
import { namesIn } from "../expr/substitute";
import { deparse } from "../parser/deparse";
import { name, type Expr } from "../parser/expr";
import type { Task } from "../task";
import { allOf, anyOf, INFINITY, ONE, sql, type Sql } from "./fragment";
import { SqlRow } from "./row";
import type { Session } from "./session";
import { Count, sumQuery, type Sum } from "./sums";
import type { Translator } from "./translate";
import { isMissing, numberOf } from "./values";

/** The rows to fit, and the test that picks them from the table unless they are all of it. */
export interface Chosen extends RowCounts {
  readonly filter?: Sql;
}

const rowsText = (count: number): string => `${count} ${count === 1 ? "row" : "rows"}`;

/** Counts and checks the rows to fit in one pass, by the rules of `RowSelector`. Its messages count rows, which have no numbers. */
export function* takeCensus(
  session: Session,
  translator: Translator,
  frame: ModelFrame,
  failOnMissing: boolean,
): Task<Chosen> {
  const { dialect, context } = session;
  const row = new SqlRow(frame, translator);
  const missingOf = (expr: Expr): Sql => isMissing(dialect, translator.valueOf(expr));
  const valueOf = ({ expr }: NumberSlot): Sql => numberOf(dialect, translator.valueOf(expr));
  const sums: Sum[] = [];
  const count = (...tests: Sql[]): Count => {
    const counter = new Count(allOf(tests));
    return (sums.push(counter), counter);
  };

  const subset = frame.subset ? [translator.valueOf(frame.subset).sql] : [];
  const gaps = [
    ...frame.numbers,
    ...frame.factors,
    ...frame.required.map((expr) => ({ label: deparse(expr), expr })),
  ].map(({ label, expr }) => ({ label, test: missingOf(expr), found: count(...subset, missingOf(expr)) }));
  const hasGap = anyOf(gaps.map(({ test }) => test));
  const complete = [...subset, sql`NOT ${hasGap}`];
  const weight = frame.dropsZeroWeights && frame.inputs.find((input) => input.name === "weight");
  const hasWeight = weight ? [sql`${row.number(weight.slot)} <> 0e0`] : [];
  const isKept = allOf([...complete, ...hasWeight]);
  const [all, kept, missing] = [count(), count(isKept), count(...subset, hasGap)];

  const faults = [
    ...frame.nonNegative.flatMap((slot) => [
      {
        slot,
        problem: "negative",
        found: count(...complete, sql`${valueOf(slot)} < 0e0`, sql`${valueOf(slot)} > -${INFINITY}`),
      },
      { slot, problem: "infinite", found: count(...complete, sql`abs(${valueOf(slot)}) = ${INFINITY}`) },
    ]),
    ...frame.numbers
      .filter((slot) => !slot.mayBeInfinite)
      .map((slot) => ({ slot, problem: "infinite", found: count(isKept, sql`abs(${valueOf(slot)}) = ${INFINITY}`) })),
  ];
  const impossible = (frame.checks ?? []).map((check) => ({
    ...check,
    found: count(isKept, translator.valueOf(check.fails).sql),
  }));
  const undefinedOnes = frame.numbers
    .filter(({ expr }) => isPlainArithmetic(expr))
    .map(({ label, expr }) => {
      const present = [...namesIn(expr)].map((column) => sql`NOT ${missingOf(name(column))}`);
      return { label, found: count(...subset, missingOf(expr), ...present) };
    });
  const strangers = frame.factors.map(({ label }, slot) => ({
    label,
    found: count(isKept, sql`${row.position(slot)} IS NULL`),
  }));
  const levelCounts = frame.factors.map(({ levels }, slot) => {
    const counts = new Float64Array(levels.length);
    const add: Sum["add"] = (amount, codes) => void (counts[codes[slot]] += amount);
    sums.push({ column: ONE, weight: kept.weight, factors: [slot], sizes: [levels.length], add });
    return counts;
  });

  const { statement, collect } = sumQuery(dialect, row, sums, session.table);
  collect(yield* session.pass(statement, "reading"));
  session.counted(all.rows);

  const first = <T extends { found: Count }>(checks: readonly T[]): T | undefined =>
    checks.find(({ found }) => found.rows > 0);
  const [stranger, lost, fault, gap] = [first(strangers), first(undefinedOnes), first(faults), first(gaps)];
  if (stranger) throw session.changed(`${stranger.label} has a new level`);
  if (lost)
    context.warn(
      "coercion",
      `${lost.label} is not a number in ${rowsText(lost.found.rows)}. Such rows are left out as missing.`,
    );
  if (fault)
    throw new TildefitError("bad-data", `${fault.slot.label} is ${fault.problem} in ${rowsText(fault.found.rows)}.`);
  const failed = first(impossible);
  if (failed)
    throw new TildefitError(
      "bad-data",
      `${failed.problem} in ${rowsText(failed.found.rows)}. ${failed.advice ?? ""}`.trim(),
    );
  if (gap && failOnMissing)
    throw new TildefitError(
      "bad-data",
      `${gap.label} is missing in ${rowsText(gap.found.rows)}, and na.action is na.fail.`,
    );

  // Later passes make only the tests that some row failed.
  const needed = gaps.filter(({ found }) => found.rows > 0).map(({ test }) => sql`NOT ${test}`);
  const filter = kept.rows < all.rows ? allOf([...subset, ...needed, ...hasWeight]) : undefined;
  return { count: kept.rows, missing: missing.rows, levelCounts, filter };
}
