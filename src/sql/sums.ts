import type { Cells } from "../likelihood/layout";
import type { Dialect } from "./dialects";
import { ONE, sql, type Sql } from "./fragment";
import { subquery } from "./layers";
import type { SqlRow } from "./row";
import { numberIn } from "./session";

/** The sum of `column * weight` over the rows, for each cell of some factors. */
export interface Sum extends Cells {
  /** A column of a design, or 1. */
  readonly column: Sql;
  readonly weight: Sql;
  /** Takes a part of the sum for the cell with these codes from 0, by factor slot. */
  add(amount: number, codes: readonly number[]): void;
}

/** Factors are grouped together while they have no more cells than this, since each further grouping reads every row again. */
const MOST_CELLS = 1000;

/** Sets of factor slots, such that the factors of each sum lie within one. */
function groupingsOf(sums: readonly Sum[]): number[][] {
  const sizes = new Map(sums.flatMap(({ factors, sizes }) => factors.map((slot, f) => [slot, sizes[f]])));
  const cellsOf = (slots: readonly number[]): number => slots.reduce((cells, slot) => cells * sizes.get(slot)!, 1);
  const needed = new Map(sums.map(({ factors }) => [factors.join(), [...new Set(factors)]]));
  const groupings: number[][] = [];
  for (const slots of [...needed.values()].sort((a, b) => cellsOf(b) - cellsOf(a))) {
    if (groupings.some((grouping) => slots.every((slot) => grouping.includes(slot)))) continue;
    const unions = groupings.map((grouping) => [...new Set([...grouping, ...slots])]);
    const small = unions.findIndex((union) => cellsOf(union) <= MOST_CELLS);
    if (small < 0) groupings.push(slots);
    else groupings[small] = unions[small];
  }
  return groupings;
}

/** A statement, and the function that hands its result to the sums. */
export interface SumQuery {
  readonly statement: string;
  collect(result: readonly unknown[][]): void;
}

/**
 * One query for all the sums. Factors are summed by GROUP BY, so that their levels cost no further sums. A wide design
 * would need a sum for each pair of columns; there each row is unnested into one for each column instead.
 */
export function sumQuery(dialect: Dialect, row: SqlRow, sums: readonly Sum[], table: string, filter?: Sql): SumQuery {
  const groupings = groupingsOf(sums);
  const slots = [...new Set(groupings.flat())];
  // A key is never NULL in its own grouping, so the NULLs of a result's row tell which grouping it is of.
  const keyPieces = slots.map((slot) => sql`(COALESCE(${row.position(slot)}, 1) - 1)`);
  const pieces = [...new Set([ONE, ...sums.flatMap(({ column, weight }) => [column, weight])])];
  const { from, names } = subquery([...keyPieces, ...pieces], table, filter);
  const nameOf = new Map(pieces.map((piece, i) => [piece, names[slots.length + i]]));
  const distinct = (side: "column" | "weight"): string[] => [...new Set(sums.map((sum) => nameOf.get(sum[side])!))];
  const [columns, weights] = [distinct("column"), distinct("weight")];
  const termOf = (column: string, weight: Sql): string =>
    column === nameOf.get(ONE) ? nameOf.get(weight)! : `${column} * ${nameOf.get(weight)}`;
  const flat = sums.map(({ column, weight }) => termOf(nameOf.get(column)!, weight));
  const isWide = new Set(flat).size > Math.max(dialect.mostSums, 3 * weights.length);
  const terms = isWide ? sums.map(({ weight }) => termOf("u", weight)) : flat;
  const places = new Map([...new Set(terms)].map((term, i) => [term, i]));

  // Two factors may be the same column of the subquery, and so the same key.
  const keyOf = (slot: number): string => names[slots.indexOf(slot)];
  const keys = [...new Set(slots.map(keyOf)), ...(isWide ? ["i"] : [])];
  const setOf = (grouping: readonly number[]): string =>
    keys.filter((key) => key === "i" || grouping.some((slot) => keyOf(slot) === key)).join(", ");
  const sets = [...new Set(groupings.map(setOf))];
  const groupBy = sets.length > 1 ? `GROUPING SETS (${sets.map((set) => `(${set})`).join(", ")})` : sets[0];
  const list = [...keys, ...[...places.keys()].map((term) => `sum(${term})`)].join(", ");
  const statement = `SELECT ${list}\nFROM ${isWide ? dialect.spread(from, columns) : from}${groupBy && `\nGROUP BY ${groupBy}`}`;

  function collect(result: readonly unknown[][]): void {
    const takers = new Map<string, { sum: Sum; place: number }[]>();
    const ordinals = new Map(columns.map((column, i) => [column, i + 1]));
    sums.forEach((sum, i) => {
      const grouping = groupings.find((candidate) => sum.factors.every((slot) => candidate.includes(slot)))!;
      const address = `${setOf(grouping)};${isWide ? ordinals.get(nameOf.get(sum.column)!) : ""}`;
      if (!takers.has(address)) takers.set(address, []);
      takers.get(address)!.push({ sum, place: keys.length + places.get(terms[i])! });
    });
    const codes: number[] = [];
    for (const cells of result) {
      for (const slot of slots) codes[slot] = numberIn(cells[keys.indexOf(keyOf(slot))]);
      const set = keys.filter((_, k) => !Number.isNaN(numberIn(cells[k]))).join(", ");
      for (const { sum, place } of takers.get(`${set};${isWide ? numberIn(cells[keys.length - 1]) : ""}`) ?? [])
        sum.add(numberIn(cells[place]), codes);
    }
  }
  return { statement, collect };
}

/** A sum that counts the rows which pass a test. */
export class Count implements Sum {
  readonly column = ONE;
  readonly factors = [];
  readonly sizes = [];
  readonly weight: Sql;
  rows = 0;

  constructor(test?: Sql) {
    this.weight = test === undefined ? ONE : sql`CASE WHEN ${test} THEN 1e0 ELSE 0e0 END`;
  }

  add(amount: number): void {
    // The sum of no rows is NULL.
    this.rows += amount || 0;
  }
}
