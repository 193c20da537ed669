import type { Chunk, ModelFrame } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import type { Training } from "../../estimate/training";
import { countCodes } from "../../expr/learning";
import type { Rows } from "../../likelihood/pass";
import { DistinctNumbers } from "../../numeric/grouping";
import { sortedRows } from "../../numeric/ordering";
import { sumOf } from "../../numeric/sums";
import { inSlices, isPauseDue, pause, type Task } from "../../task";

/**
 * The distinct times at which rows leave, stratum by stratum and in order. Each such time is a risk set. A stratum starts
 * with one at minus infinity, which is empty, so that every row has a set at or before its entry.
 */
export interface Timeline {
  readonly times: Float64Array;
  /** The first risk set of each stratum, and last of all their number. */
  readonly starts: Int32Array;
}

/** A row is at risk in the sets after its `entry`, up to and including its `exit`. */
export interface RiskSets extends Timeline {
  /** The factor slot of the strata. */
  readonly strata?: number;
  readonly exit: Int32Array;
  /** Without late entry, a row is at risk from the start of its stratum. */
  readonly entry?: Int32Array;
  readonly status: Float64Array;
  readonly weights?: Float64Array;
}

/** Times differ by rounding, and are tied, if the gap is under both these shares: of their own size, and of the mean size. */
const ROUNDING = { own: 1e-8, mean: 1e-11 };

/** The distinct values in order, and each value's place among them. */
export function* rankValues(
  values: Float64Array,
  ignoresRounding = false,
): Task<{ sorted: Float64Array; ranks: Int32Array }> {
  const { codes, firstRows } = new DistinctNumbers(values);
  if (isPauseDue()) yield pause();
  const found = new Float64Array(firstRows.length).map((_, code) => values[firstRows[code]]);
  const widest = ignoresRounding ? (ROUNDING.mean * sumOf(found.map(Math.abs))) / found.length : 0;
  const [order, sorted, places] = [sortedRows([found]), new Float64Array(found.length), new Int32Array(found.length)];
  let count = 0;
  yield* inSlices(order.length, (from, to) => {
    for (let i = from; i < to; i++) {
      const value = found[order[i]];
      const isTied = count > 0 && value - sorted[count - 1] <= Math.min(widest, ROUNDING.own * Math.abs(value));
      if (!isTied) sorted[count++] = value;
      places[order[i]] = count - 1;
    }
  });
  return { sorted: sorted.subarray(0, count), ranks: yield* recoded(codes, places) };
}

function* recoded(codes: Int32Array, places: Int32Array): Task<Int32Array> {
  const result = new Int32Array(codes.length);
  yield* inSlices(codes.length, (from, to) => {
    for (let row = from; row < to; row++) result[row] = places[codes[row]];
  });
  return result;
}

/** The last place from `first` and before `end` whose value is at most `x`. The value at `first` is taken to be. */
export function lastAtOrBefore(sorted: ArrayLike<number>, x: number, first = 0, end = sorted.length): number {
  while (end - first > 1) {
    const middle = (first + end) >>> 1;
    if (sorted[middle] <= x) first = middle;
    else end = middle;
  }
  return first;
}

function joined(first: Float64Array, second: Float64Array): Float64Array {
  const both = new Float64Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

/** The risk sets of some rows, within the levels of the factor slot `strata`. */
export function* riskSetsOf(frame: ModelFrame, chunk: Chunk, strata?: number): Task<RiskSets> {
  const input = (wanted: string): Float64Array | undefined =>
    chunk.numbers[frame.inputs.find(({ name }) => name === wanted)?.slot ?? -1];
  const [time, start, count] = [input("y")!, input(".entry"), chunk.length];
  const [status, weights] = [input(".status")!, input("weight")];
  const { sorted, ranks } = yield* rankValues(start ? joined(time, start) : time, true);
  if (strata === undefined && !start) {
    for (let row = 0; row < count; row++) ranks[row]++;
    const times = joined(Float64Array.of(-Infinity), sorted);
    return { times, starts: Int32Array.of(0, times.length), exit: ranks, status, weights };
  }

  // One key orders the rows by stratum, and then by time.
  const [codes, span] = [chunk.codes[strata ?? -1], sorted.length + 1];
  const strataCount = strata === undefined ? 1 : frame.factors[strata].levels.length;
  const keyOf = (row: number, rank: number): number => (codes ? codes[row] * span : 0) + rank + 1;
  const keys = new Float64Array(count + strataCount);
  for (let row = 0; row < count; row++) keys[row] = keyOf(row, ranks[row]);
  for (let stratum = 0; stratum < strataCount; stratum++) keys[count + stratum] = stratum * span;
  const sets = yield* rankValues(keys);
  const exit = sets.ranks.subarray(0, count);
  const starts = Int32Array.from([...sets.ranks.subarray(count), sets.sorted.length]);
  const entry = start && new Int32Array(count);
  yield* inSlices(entry ? count : 0, (from, to) => {
    for (let row = from; row < to; row++) {
      entry![row] = lastAtOrBefore(sets.sorted, keyOf(row, ranks[count + row]), starts[codes?.[row] ?? 0], exit[row]);
      if (ranks[row] > ranks[count + row]) continue;
      const message = `The start ${start![row]} and the end ${time[row]} differ only by rounding, which leaves no time at risk.`;
      throw new TildefitError("bad-data", message);
    }
  });
  return {
    times: sets.sorted.map((key) => sorted[(key % span) - 1] ?? -Infinity),
    starts,
    strata,
    exit,
    entry,
    status,
    weights,
  };
}

/** The sets that have events, after each stratum's empty one. A row leaves from the last of them that it is in. */
export interface EventSets extends RiskSets {
  readonly all: RiskSets;
  /** For each of `all` the sets, the last of these at or before it. */
  readonly places: Int32Array;
}

export function* eventSetsOf(all: RiskSets): Task<EventSets> {
  const isKept = new Uint8Array(all.times.length);
  for (let row = 0; row < all.exit.length; row++) isKept[all.exit[row]] |= all.status[row];
  const [places, times] = [new Int32Array(isKept.length), new Float64Array(isKept.length)];
  let count = 0;
  for (let set = 0; set < isKept.length; set++) {
    if (isKept[set] || all.times[set] === -Infinity) times[count++] = all.times[set];
    places[set] = count - 1;
  }
  const [exit, entry] = [yield* recoded(all.exit, places), all.entry && (yield* recoded(all.entry, places))];
  const starts = all.starts.map((set) => places[set] ?? count);
  // A row that is in none of them must not be added and taken away again.
  for (let row = 0; entry && row < exit.length; row++)
    if (entry[row] === exit[row]) entry[row] = exit[row] = starts[lastAtOrBefore(starts, exit[row])];
  return { ...all, times: times.subarray(0, count), starts, exit, entry, all, places };
}

/** The response, the weights and some factor slots of all the rows. It is all that a stream has to hold. */
export function* survivalChunk({ rows, prepared }: Training, factors: readonly (number | undefined)[]): Task<Chunk> {
  if (prepared.chunk) return prepared.chunk;
  const [numbers, codes]: [Float64Array[], Int32Array[]] = [[], []];
  for (const { slot } of rows.frame.inputs) numbers[slot] = new Float64Array(rows.count);
  for (const slot of factors) if (slot !== undefined) codes[slot] = new Int32Array(rows.count);
  yield* scanInOrder(rows, (chunk, first) => {
    numbers.forEach((column, slot) => column.set(chunk.numbers[slot], first));
    codes.forEach((column, slot) => column.set(chunk.codes[slot], first));
  });
  return { length: rows.count, numbers, codes };
}

/** Visits the rows with the place of each chunk's first. */
export function* scanInOrder(rows: Rows, visit: (chunk: Chunk, first: number) => void): Task<void> {
  const changed = (): TildefitError => new TildefitError("source-changed", "The source changed while it was read.");
  let first = 0;
  yield* rows.scan!((chunk) => {
    if (first + chunk.length > rows.count) throw changed();
    visit(chunk, first);
    first += chunk.length;
  });
  if (first < rows.count) throw changed();
}

/** What happens in each risk set, in weights. */
export interface LifeTable extends Timeline {
  readonly nRisk: Float64Array;
  readonly nEvent: Float64Array;
  readonly nCensor: Float64Array;
  /** How many rows have an event there, and how many are at risk. */
  readonly eventRows: Float64Array;
  readonly riskRows: Float64Array;
}

export function lifeTableOf({ times, starts, exit, entry, status, weights }: RiskSets): LifeTable {
  const [nRisk, nEvent, nCensor, eventRows, riskRows] = Array.from({ length: 5 }, () => new Float64Array(times.length));
  for (let row = 0; row < exit.length; row++) {
    const set = exit[row], weight = weights ? weights[row] : 1; // prettier-ignore
    if (status[row]) {
      nEvent[set] += weight;
      eventRows[set]++;
    } else nCensor[set] += weight;
    riskRows[set]++;
    if (!entry) continue;
    nRisk[entry[row]] -= weight;
    riskRows[entry[row]]--;
  }
  for (let set = times.length - 1; set >= 0; set--) {
    const isLast = set === times.length - 1;
    riskRows[set] = times[set] === -Infinity ? 0 : riskRows[set] + (isLast ? 0 : riskRows[set + 1]);
    // Where every row has its event, no rounding may be left of those that entered later.
    nRisk[set] =
      riskRows[set] === eventRows[set]
        ? nEvent[set]
        : nRisk[set] + nEvent[set] + nCensor[set] + (isLast ? 0 : nRisk[set + 1]);
  }
  return { times, starts, nRisk, nEvent, nCensor, eventRows, riskRows };
}

/** Sums `width` numbers for each risk set over the sets of its stratum so far, in place. The sum is multiplied by `carried` on coming to a set. */
export function cumulate({ times }: Timeline, values: Float64Array, width = 1, carried?: Float64Array): Float64Array {
  for (let set = 1; set < times.length; set++) {
    if (times[set] === -Infinity) continue;
    const factor = carried ? carried[set] : 1;
    for (let i = set * width; i < (set + 1) * width; i++) values[i] += factor * values[i - width];
  }
  return values;
}

/** Kaplan and Meier's estimate in each risk set. */
export function productLimit({ times, nRisk, nEvent }: LifeTable): Float64Array {
  let surv = 1;
  return times.map((time, set) => (surv = time === -Infinity ? 1 : surv * (1 - nEvent[set] / nRisk[set])));
}

/** How many rows each stratum has. */
export function stratumSizes({ starts, exit }: RiskSets): number[] {
  const leaving = countCodes(exit, starts[starts.length - 1]);
  return Array.from(starts.subarray(1), (end, stratum) => sumOf(leaving.subarray(starts[stratum], end)));
}

/** A stratum's part of something that each risk set has. */
export const inStratum = ({ starts }: Timeline, stratum: number, values: Float64Array): Float64Array =>
  values.slice(starts[stratum] + 1, starts[stratum + 1]);

/** The times and counts of a stratum's curve. */
export function countsIn(
  table: Omit<LifeTable, "eventRows" | "riskRows">,
  stratum: number,
): Record<"time" | "nRisk" | "nEvent" | "nCensor", Float64Array> {
  const [time, nRisk, nEvent, nCensor] = [table.times, table.nRisk, table.nEvent, table.nCensor].map((values) =>
    inStratum(table, stratum, values),
  );
  return { time, nRisk, nEvent, nCensor };
}
