import type { Context } from "../context";
import { scanChunk, type Chunk, type ModelFrame } from "../design/model-frame";
import { createRandom } from "../numeric/random";
import { sumOf } from "../numeric/sums";
import { BLOCK_ROWS } from "../numeric/workspace";
import type { Expr } from "../parser/expr";
import { isPauseDue, mapTask, pause, runSync, type Task } from "../task";
import { hasBlocks } from "./by-level";
import { evaluateRows, mirror, totalRows } from "./fused";
import type { Pass, Rows, RowVariables } from "./pass";
import { planPass, resultsOf, type Plan } from "./plan";
import { createSampler, rowsAt } from "./sample";
import { addChunk, segmentRowsOf } from "./segments";

/** Rows that this process can read: all in one `chunk`, or a chunk at a time. */
export interface ChunkedRows {
  readonly frame: ModelFrame;
  readonly count: number;
  readonly chunk?: Chunk;
  scan(visit: (chunk: Chunk, sourceRow: (index: number) => number) => void): Task<void>;
}

/** Runs passes on this machine. */
export function localRows(data: ChunkedRows, context: Context): Rows {
  let passes = 0;
  const drawn: Drawn = { size: undefined, sample: undefined };
  return {
    frame: data.frame,
    count: data.count,
    scan: (visit) => data.scan(visit),
    total: (pass) =>
      totalOf(data.chunk || !pass.sampleSize ? data : sampling(data, pass.sampleSize, drawn), pass, ++passes, context),
    sample: (size) => sampleOf(data, size, drawn),
    sampleByChance: (chance, variables) => sampleByChance(data, chance, variables),
  };
}

function* totalOf(data: ChunkedRows, pass: Pass, number: number, context: Context): Task<Float64Array[]> {
  const { frame, count, chunk } = data;
  if (isPauseDue()) yield pause();
  const plan = planPass(pass, frame);
  const isPlain = chunk && plan.fullSize === plan.size && !hasBlocks(plan.inputs);
  const isOneSegment = isPlain && (count <= BLOCK_ROWS || count <= segmentRowsOf(plan));
  if (isOneSegment) context.tick({ stage: "fitting", pass: number, rows: count, fraction: 1 });
  const totals = isOneSegment ? totalRows(plan, chunk, 0, count) : yield* totalOfChunks(data, plan, number, context);
  return resultsOf(pass, plan, mirror(plan, totals));
}

function* totalOfChunks(data: ChunkedRows, plan: Plan, pass: number, context: Context): Task<Float64Array> {
  const { count, chunk } = data;
  const totals = new Float64Array(plan.fullSize);
  let rows = 0;
  // A stream reports its own progress.
  const onRows = (more: number): void =>
    context.tick(chunk && { stage: "fitting", pass, rows: (rows += more), fraction: rows / count });
  if (chunk) yield* addChunk(totals, plan, chunk, count, context, onRows);
  else yield* data.scan((next) => runSync(addChunk(totals, plan, next, count, context, onRows)));
  return totals;
}

/** A sample that was drawn during a pass, until it is asked for. */
interface Drawn {
  size?: number;
  sample?: Chunk;
}

/** The same rows, a scan of which also draws a sample. */
function sampling(data: ChunkedRows, size: number, drawn: Drawn): ChunkedRows {
  const sampler = createSampler(data.count, size);
  const scan: ChunkedRows["scan"] = (visit) =>
    mapTask(
      data.scan((chunk, sourceRow) => (sampler.add(chunk), visit(chunk, sourceRow))),
      () => void Object.assign(drawn, { size, sample: sampler.result() }),
    );
  return { frame: data.frame, count: data.count, scan };
}

function* sampleOf(data: ChunkedRows, size: number, drawn: Drawn): Task<Chunk> {
  if (data.chunk && data.count <= size) return data.chunk;
  if (drawn.size !== size) yield* sampling(data, size, drawn).scan(() => undefined);
  const sample = drawn.sample as Chunk;
  drawn.size = drawn.sample = undefined;
  return sample;
}

function* sampleByChance(data: ChunkedRows, chance: Expr, variables: RowVariables): Task<Chunk> {
  // Rows that were simulated from the same seed would be taken by their values. No script sets this one.
  const random = createRandom(Math.SQRT1_2);
  const pieces: Chunk[] = [];
  yield* data.scan((chunk) => {
    const [chances] = evaluateRows([chance], variables, data.frame, chunk);
    const taken: number[] = [];
    for (let row = 0; row < chunk.length; row++) if (random.uniform() < chances[row]) taken.push(row);
    pieces.push(rowsAt(chunk, taken));
  });
  const all = createSampler(sumOf(Float64Array.from(pieces, ({ length }) => length)), Infinity);
  for (const piece of pieces) all.add(piece);
  return all.result();
}

/** The rows of one chunk, such as a sample. Its passes are no news to whoever watches the progress. */
export function rowsOfChunk(frame: ModelFrame, chunk: Chunk, context: Context): Rows {
  const data: ChunkedRows = { frame, count: chunk.length, chunk, scan: (visit) => scanChunk(chunk, visit) };
  return localRows(data, { ...context, tick: () => context.tick() });
}
