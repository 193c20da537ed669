import type { Context } from "../context";
import type { Chunk } from "../design/model-frame";
import { addInto } from "../numeric/sums";
import { hasWorkers } from "../numeric/threads";
import { BLOCK_ROWS } from "../numeric/workspace";
import { isPauseDue, pause, type Task } from "../task";
import { addByLevel, withBlocksAsOffsets } from "./by-level";
import { resultSize } from "./fused";
import { endOf, sumSegment, usedSlots, type Job } from "./job";
import type { Plan } from "./plan";
import { closePool, collect, openPool, submit, type WorkerPool } from "./worker-pool";

/** Work is counted in numbers read. A segment takes about a millisecond, and workers pay from about 16 of them. */
const SEGMENT_WORK = 2 ** 18;
const PARALLEL_WORK = 2 ** 22;
/** A worker cannot be stopped within a segment, so a wide one is kept under a second. */
const MOST_PRODUCTS = 2 ** 32;

function rowWorkOf(plan: Plan, { numbers, codes } = usedSlots(plan)): number {
  return resultSize(plan, 1) - plan.size + numbers.length + 4 * codes.length + plan.program.nodes.length / 4;
}

export function segmentRowsOf(plan: Plan, rowWork = rowWorkOf(plan)): number {
  const enough = Math.max(SEGMENT_WORK, 24 * plan.size) / rowWork;
  return BLOCK_ROWS * Math.ceil(Math.min(enough, MOST_PRODUCTS / productsOf(plan)) / BLOCK_ROWS);
}

/**
 * Adds the plan's totals over a chunk, which is part of `count` rows, to `totals`. `onRows` hears of each segment done.
 *
 * Rows are cut into segments by a rule that ignores the number of threads. Each segment is summed from zero, and the
 * segments are added in order, so which thread sums which changes no bit of the result.
 */
export function* addChunk(
  totals: Float64Array,
  whole: Plan,
  source: Chunk,
  count: number,
  { threads }: Context,
  onRows: (rows: number) => void,
): Task<void> {
  const [inputs, chunk] = withBlocksAsOffsets(whole.inputs, source);
  const plan = { ...whole, inputs };
  const used = usedSlots(plan);
  const rowWork = rowWorkOf(plan, used);
  const segmentRows = segmentRowsOf(plan, rowWork);
  const segments = Math.ceil(chunk.length / segmentRows);
  const isLarge = segments > 1 && count * (rowWork + productsOf(plan) / 16) >= PARALLEL_WORK;
  const job: Job = { plan, chunk, used, segmentRows, spare: [] };
  const add = (segment: number, part: Float64Array): void => {
    const [from, to] = [segment * segmentRows, endOf(job, segment)];
    addInto(totals, part.subarray(0, plan.size));
    if (part.length > plan.size) addByLevel(totals, plan, chunk, from, to, part.subarray(plan.size));
    job.spare.push(part);
    onRows(to - from);
  };
  for (let next = 0; next < segments;) {
    // The pool is closed before a pause, so that another fit may use the workers meanwhile.
    next = sumSegments(job, next, segments, isLarge && hasWorkers(threads) ? openPool(job, threads) : undefined, add);
    if (isPauseDue()) yield pause();
  }
}

/** Hands `add` the totals of each segment in order, from `first` until `end` or a pause. Returns the next segment. */
function sumSegments(
  job: Job,
  first: number,
  end: number,
  pool: WorkerPool | undefined,
  add: (segment: number, totals: Float64Array) => void,
): number {
  const done = new Map<number, Float64Array>();
  try {
    for (let next = first, added = first; added < end; next++) {
      if (next > first && next < end && isPauseDue()) end = next;
      if (pool) collect(pool, done, next >= end);
      if (next < end && !(pool && submit(pool, next, end - next))) done.set(next, sumSegment(job, next));
      for (let part; (part = done.get(added)); done.delete(added++)) add(added, part);
    }
  } finally {
    if (pool) closePool(pool);
  }
  return end;
}

/** The multiplications that a row adds to the plan's matrices. */
function productsOf({ reductions, layouts }: Plan): number {
  const dense = (layout?: number): number => (layout === undefined ? 0 : layouts[layout].dense.length);
  return reductions.reduce((sum, { left, right, by }) => (by ? sum : sum + dense(left) * dense(right)), 0);
}
