// Functions of a plain record, because V8 would compile closures, or the methods of a class, anew for every fit.
import { portable, type Program } from "../expr/program";
import { isShared } from "../numeric/shared";
import { acquireWorkers, awaited, DONE, isReady, releaseWorkers, WAITING, type Thread } from "../numeric/threads";
import { resultSize } from "./fused";
import { endOf, roomFor, sumSegment, type Job } from "./job";
import { TransferBuffer, type JobDescription, type Message } from "./transfer";

/** Queued segments keep a worker busy while the calling thread sums one. */
const BUFFERS_PER_WORKER = 3;
const LARGEST_BUFFER = 32 * 2 ** 20;

/** A worker, and what it keeps from pass to pass. */
interface PoolWorker extends Thread {
  transfers: TransferBuffer[];
  /** The last program that it was sent, which it has ready to run. */
  program?: Program;
}

/** Workers that sum some of a job's segments, while the caller sums the others. */
export interface WorkerPool {
  readonly job: Job;
  readonly workers: readonly PoolWorker[];
  readonly description: JobDescription;
  readonly bufferBytes: number;
  readonly engaged: Set<PoolWorker>;
}

/** The pool for a job, or nothing if there can be none. Columns that are not in shared memory reach it in transfer buffers. */
export function openPool(job: Job, threads: number | undefined): WorkerPool | undefined {
  const { plan, chunk, used, segmentRows } = job;
  const shared: Float64Array[] = [];
  for (const slot of used.numbers) if (isShared(chunk.numbers[slot])) shared[slot] = chunk.numbers[slot];
  const copied = { numbers: used.numbers.filter((slot) => !shared[slot]), codes: used.codes };
  const bufferBytes = TransferBuffer.bytesFor(resultSize(plan, segmentRows), copied, segmentRows);
  const { program, ...rest } = plan;
  if (!portable(program) || bufferBytes > LARGEST_BUFFER) return undefined;
  const description = { plan: rest, shared, copied };
  const workers = acquireWorkers(threads) as PoolWorker[];
  for (const worker of workers) worker.transfers ??= [];
  return { job, workers, description, bufferBytes, engaged: new Set() };
}

function sendJob(pool: WorkerPool, worker: PoolWorker): void {
  if (!(worker.transfers[0]?.buffer.byteLength >= pool.bufferBytes)) {
    worker.transfers = Array.from(
      { length: BUFFERS_PER_WORKER },
      () => new TransferBuffer(new SharedArrayBuffer(pool.bufferBytes)),
    );
  }
  const buffers = worker.transfers.map((transfer) => transfer.buffer);
  const needed = portable(pool.job.plan.program);
  const program = needed === worker.program ? undefined : (worker.program = needed);
  worker.port.postMessage({ kind: "plan", description: pool.description, program, buffers } satisfies Message);
  pool.engaged.add(worker);
}

const isInUse = (transfer: TransferBuffer): boolean => transfer.segment !== undefined;

/** Sends a segment to the worker that has the fewest, if it has room. `left` counts the segments not yet begun. */
export function submit(pool: WorkerPool, segment: number, left: number): boolean {
  const { job, workers, description } = pool;
  // Near the end, a further segment would only wait in line while the caller stood idle.
  let fewest = Math.min(BUFFERS_PER_WORKER, Math.floor((left - 1) / workers.length));
  let chosen: PoolWorker | undefined;
  for (const worker of workers) {
    const pending = worker.transfers.filter(isInUse).length;
    if (pending < fewest && isReady(worker)) [chosen, fewest] = [worker, pending];
  }
  if (!chosen) return false;
  if (!pool.engaged.has(chosen)) sendJob(pool, chosen);
  const transfer = chosen.transfers.findIndex((candidate) => !isInUse(candidate));
  const [from, to] = [segment * job.segmentRows, endOf(job, segment)];
  chosen.transfers[transfer].fill(resultSize(job.plan, to - from), description.copied, job.chunk, from, to);
  chosen.transfers[transfer].segment = segment;
  chosen.port.postMessage({ kind: "segment", transfer, from, to } satisfies Message);
  return true;
}

/** Puts the totals that are ready in `done`, or with `all` waits for them. The caller sums what a worker failed to. */
export function collect({ job, engaged }: WorkerPool, done: Map<number, Float64Array>, all: boolean): void {
  for (const worker of engaged) {
    for (const transfer of worker.transfers) {
      const { segment } = transfer;
      if (segment === undefined || (!all && Atomics.load(transfer.state, 0) === WAITING)) continue;
      const isDone = awaited(worker, transfer.state) === DONE;
      transfer.segment = undefined;
      done.set(segment, isDone ? transfer.readTotals(roomFor(job, segment)) : sumSegment(job, segment));
    }
  }
}

/** Waits for the segments that are still out, so that their buffers can be used again. */
export function closePool({ engaged }: WorkerPool): void {
  for (const worker of engaged) {
    for (const transfer of worker.transfers.filter(isInUse)) {
      awaited(worker, transfer.state);
      transfer.segment = undefined;
    }
    worker.port.postMessage({ kind: "end" } satisfies Message);
  }
  releaseWorkers();
}
