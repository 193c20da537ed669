import type { Context } from "../../context";
import type { Chunk } from "../../design/model-frame";
import type { Training } from "../../estimate/training";
import { ONE } from "../../expr/algebra";
import { countCodes } from "../../expr/learning";
import { localRows, type ChunkedRows } from "../../likelihood/local-rows";
import type { Rows } from "../../likelihood/pass";
import { inSlices, type Task } from "../../task";
import {
  eventSetsOf,
  lifeTableOf,
  riskSetsOf,
  scanInOrder,
  survivalChunk,
  type EventSets,
  type LifeTable,
} from "../survfit/risk-sets";

export type Ties = "efron" | "breslow";

/** The rows of a Cox model, with their risk sets as further factors. */
export interface RiskRows {
  readonly rows: Rows;
  readonly sets: EventSets;
  readonly ties: Ties;
  readonly table: LifeTable;
  /** The factor slot of the exit. Its levels are the sets, and then one for each tie that Efron's method breaks. */
  readonly exit: number;
  /** For each set, the level of its tied events, or 0 if they have none of their own. */
  readonly tied: Int32Array;
  /** The factor slot of the entry. */
  readonly entry?: number;
  /** For each set, how many of its rows are in the next one too. */
  readonly staying: Float64Array;
}

export function* riskRowsOf(
  training: Training,
  strata: number | undefined,
  ties: Ties,
  context: Context,
): Task<RiskRows> {
  const all = yield* riskSetsOf(training.rows.frame, yield* survivalChunk(training, [strata]), strata);
  return yield* withRiskSets(training.rows, training.prepared.chunk, yield* eventSetsOf(all), ties, context);
}

/** `chunk` has all the rows, if they are in memory. */
export function* withRiskSets(
  rows: Rows,
  chunk: Chunk | undefined,
  sets: EventSets,
  ties: Ties,
  context: Context,
): Task<RiskRows> {
  const [{ exit, entry, status, times }, table] = [sets, lifeTableOf(sets)];
  let levels = times.length;
  const tied = new Int32Array(levels).map((_, set) => (ties === "efron" && table.eventRows[set] > 1 ? levels++ : 0));
  const exits = new Int32Array(exit.length);
  yield* inSlices(exit.length, (from, to) => {
    for (let row = from; row < to; row++) exits[row] = status[row] * tied[exit[row]] || exit[row];
  });
  const codes = entry ? [exits, entry] : [exits];
  // Totals by level read only the number of levels.
  const factors = codes.map((_, i) => ({
    label: "time",
    expr: ONE,
    levels: new Array<string>(i === 0 ? levels : times.length),
  }));
  const coded = (part: Chunk, first: number): Chunk => ({
    ...part,
    codes: [...part.codes, ...codes.map((all) => all.subarray(first, first + part.length))],
  });
  const data: ChunkedRows = {
    frame: { ...rows.frame, factors: [...rows.frame.factors, ...factors] },
    count: rows.count,
    chunk: chunk && coded(chunk, 0),
    scan: (visit) => scanInOrder(rows, (part, first) => visit(coded(part, first), (row) => first + row)),
  };
  const slot = rows.frame.factors.length;
  const leaving = countCodes(exit, times.length);
  const staying = table.riskRows.map((count, set) => (times[set] === -Infinity ? 0 : count - leaving[set]));
  return { rows: localRows(data, context), sets, ties, table, exit: slot, tied, staying, entry: entry && slot + 1 };
}
