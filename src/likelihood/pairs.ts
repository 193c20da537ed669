import type { Context } from "../context";
import { countSteps } from "../deadline";
import type { Chunk } from "../design/model-frame";
import { ONE } from "../expr/algebra";
import { inSlices, isPauseDue, pause, runSync, type Task } from "../task";
import { localRows, rowsOfChunk, type ChunkedRows } from "./local-rows";
import type { Pass, Rows } from "./pass";

/** The pairs of levels of two factors that occur in the rows, as the levels of one more factor. */
export interface Pairs {
  readonly slot: number;
  /** For each pair, its level of each of the two factors. */
  readonly levels: readonly [Int32Array, Int32Array];
}

type Slots = readonly [number, number];

/**
 * The same rows, in which a total may be `by` the pairs of each two of these factor slots. That takes memory for the
 * pairs that occur and not for all that could, unless the rows are in a database. `chunk` is the rows, if in memory.
 */
export function* withPairs(
  rows: Rows,
  chunk: Chunk | undefined,
  wanted: readonly Slots[],
  context: Context,
): Task<{ rows: Rows; pairs: Pairs[] }> {
  if (wanted.length === 0) return { rows, pairs: [] };
  const { frame, count, scan } = rows;
  const sizeOf = (slot: number): number => frame.factors[slot].levels.length;
  const indices = wanted.map(() => new Map<number, number>());
  function* coded(part: Chunk): Task<Chunk> {
    const codes = [...part.codes];
    for (const [k, [first, second]] of wanted.entries())
      codes.push(yield* pairCodes(codes[first], codes[second], sizeOf(first), indices[k]));
    return { ...part, codes };
  }
  const whole = chunk && (yield* coded(chunk));
  if (!whole && scan) yield* scan((part) => void runSync(coded(part)));
  const counts = scan ? [] : yield* rows.total({ totals: wanted.map((by) => ({ of: ONE, by })) });
  counts.forEach((cells, k) =>
    cells.forEach((rowCount, cell) => rowCount > 0 && indices[k].set(cell, indices[k].size)),
  );

  const cells = indices.map((index) => new Float64Array([...index.keys()]));
  if (isPauseDue()) yield pause();
  const pairs = wanted.map(([first], k): Pairs => {
    const stride = sizeOf(first);
    const levels = [
      new Int32Array(cells[k].map((cell) => cell % stride)),
      new Int32Array(cells[k].map((cell) => cell / stride)),
    ] as const;
    return { slot: frame.factors.length + k, levels };
  });
  const factors = wanted.map(([first], k) => ({ ...frame.factors[first], levels: new Array<string>(cells[k].length) }));
  const widened = { ...frame, factors: [...frame.factors, ...factors] };
  if (scan) {
    const visitAll: ChunkedRows["scan"] = (visit) => scan((part, sourceRow) => visit(runSync(coded(part)), sourceRow));
    return {
      pairs,
      rows: whole
        ? rowsOfChunk(widened, whole, context)
        : localRows({ frame: widened, count, scan: visitAll }, context),
    };
  }

  // A database totals by both factors, and the pairs that occur are picked from those. Such totals are plain sums.
  function* total(pass: Pass): Task<Float64Array[]> {
    const places = pass.totals.map(({ by }) => (typeof by === "number" ? by - frame.factors.length : -1));
    const totals = pass.totals.map((own, i) => (places[i] < 0 ? own : { ...own, by: wanted[places[i]] }));
    const results = yield* rows.total({ ...pass, totals });
    return results.map((result, i) => (places[i] < 0 ? result : cells[places[i]].map((cell) => result[cell])));
  }
  return { pairs, rows: { ...rows, total } };
}

/** Each row's pair, counted in the order in which they first occur. */
function* pairCodes(
  first: Int32Array,
  second: Int32Array,
  stride: number,
  index: Map<number, number>,
): Task<Int32Array> {
  const codes = new Int32Array(first.length);
  yield* inSlices(codes.length, (from, to) => {
    for (let row = from; row < to; row++) {
      const cell = first[row] + stride * second[row];
      let code = index.get(cell);
      if (code === undefined) index.set(cell, (code = index.size));
      codes[row] = code;
    }
  });
  countSteps(codes.length);
  return codes;
}
