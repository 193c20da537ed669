import type { Chunk } from "../../design/model-frame";
import { WEIGHT } from "../../families/loss";
import { evaluateRows } from "../../likelihood/fused";
import type { Rows } from "../../likelihood/pass";
import type { Context } from "../../context";
import type { Task } from "../../task";
import { withWeights } from "./observations";

/** The numbers and codes of each distinct row, and how often it came. */
interface Tally {
  readonly distinct: readonly number[][];
  readonly counts: readonly number[];
}

/** Counts rows as their chunks go by. It gives up past `most` distinct rows, or if two of them have one hash. */
function createTally(most: number): { add(chunk: Chunk): void; result(): Tally | undefined } {
  const distinct: number[][] = [];
  const counts: number[] = [];
  const byHash = new Map<number, number>();
  let isComplete = true;
  function add({ length, numbers, codes }: Chunk): void {
    const columns = [...numbers, ...codes];
    for (let row = 0; row < length && isComplete; row++) {
      let hash = 0;
      for (let j = 0; j < columns.length; j++) hash = hash * Math.LN2 + columns[j][row];
      let index = byHash.get(hash);
      if (index === undefined) byHash.set(hash, (index = distinct.push(columns.map((column) => column[row])) - 1));
      counts[index] = (counts[index] ?? 0) + 1;
      for (let j = 0; j < columns.length; j++) isComplete &&= distinct[index][j] === columns[j][row];
      isComplete &&= distinct.length <= most;
    }
  }
  return { add, result: () => (isComplete ? { distinct, counts } : undefined) };
}

/**
 * The same cases as at most `most` weighted rows, if they come to so few, as counts and rounded measurements often do.
 * A search can then see them all. The `pilot` sample spares the look where most of its own rows differ.
 */
export function* tallied(rows: Rows, pilot: Chunk, most: number, context: Context): Task<Rows | undefined> {
  const [trial, tally] = [createTally(pilot.length / 2), createTally(most)];
  trial.add(pilot);
  if (rows.count <= most || !rows.scan || !trial.result()) return undefined;
  yield* rows.scan(tally.add);
  const { distinct, counts } = tally.result() ?? {};
  if (!distinct || !counts) return undefined;
  const chunk = {
    length: counts.length,
    numbers: pilot.numbers.map((_, j) => Float64Array.from(distinct, (row) => row[j])),
    codes: pilot.codes.map((_, j) => Int32Array.from(distinct, (row) => row[pilot.numbers.length + j])),
  };
  const [weights] = evaluateRows([WEIGHT], {}, rows.frame, chunk);
  return withWeights(
    rows.frame,
    chunk,
    weights.map((weight, row) => weight * counts[row]),
    context,
  );
}
