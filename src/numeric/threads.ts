/** A Node or browser worker that runs tildefit's worker script. */
export interface PassWorker {
  postMessage(message: unknown): void;
}

/** A worker that has been started. */
export interface Thread {
  readonly port: PassWorker;
  /** Becomes 1 once the worker runs. No pass waits for that. */
  readonly started: Int32Array;
  /** It failed, or did not answer. */
  isLost: boolean;
}

export interface StartMessage {
  readonly kind: "start";
  readonly started: Int32Array;
}

/** The states of some work that a worker was given. New memory has none out. */
export const [DONE, WAITING, FAILED] = [0, 1, 2];

/** A worker that takes this long over one piece of work is taken for dead. */
const TIMEOUT_MS = 10_000;
/** Past this many, the one thread that copies the rows cannot keep up. */
const MOST_THREADS = 8;

let spawn: (() => PassWorker) | undefined;
let cores = 1;
let workers: Thread[] = [];
let areAcquired = false;

/**
 * Lets large passes share their rows among workers, which are started when first needed. Under Node this is done for
 * you. A browser allows it inside a worker of a cross-origin isolated page, and elsewhere this does nothing.
 */
export function useWorkers(start: () => PassWorker, threads: number): void {
  const mayBlock =
    typeof SharedArrayBuffer === "function" && !("document" in globalThis && "crossOriginIsolated" in globalThis);
  [spawn, cores, workers] = [mayBlock ? start : undefined, Math.min(threads, MOST_THREADS), []];
}

export const hasWorkers = (threads = cores): boolean => spawn !== undefined && !areAcquired && threads > 1;

/** The workers that may help, started if need be. */
export function workersFor(threads = cores): Thread[] {
  if (!hasWorkers(threads)) return [];
  while (spawn && workers.length < Math.min(threads, MOST_THREADS) - 1) {
    const worker = { port: spawn(), started: new Int32Array(new SharedArrayBuffer(4)), isLost: false };
    worker.port.postMessage({ kind: "start", started: worker.started } satisfies StartMessage);
    workers.push(worker);
  }
  return workers.slice(0, threads - 1);
}

/** {@link workersFor} a pass. Nobody else can have them until `releaseWorkers`. */
export function acquireWorkers(threads?: number): Thread[] {
  const acquired = workersFor(threads);
  areAcquired = true;
  return acquired;
}

export function releaseWorkers(): void {
  areAcquired = false;
}

export const isReady = ({ isLost, started }: Thread): boolean => !isLost && Atomics.load(started, 0) === 1;

/** The `state` of some work, once it is no longer `WAITING` or the worker has timed out. */
export function awaited(worker: Thread, state: Int32Array): number {
  if (!worker.isLost) Atomics.wait(state, 0, WAITING, TIMEOUT_MS);
  const reached = Atomics.load(state, 0);
  worker.isLost ||= reached !== DONE;
  return reached;
}

/** Does `work` in a worker, and tells the thread that waits on `state` how it ended. */
export function answer(state: Int32Array, work: () => void): void {
  let reached = FAILED;
  try {
    work();
    reached = DONE;
  } finally {
    Atomics.store(state, 0, reached);
    Atomics.notify(state, 0);
  }
}
