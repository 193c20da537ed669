import type { Program } from "../expr/program";
import type { Message, TransferBuffer } from "./transfer";

/** A Node or browser worker that runs tildefit's worker script. */
export interface PassWorker {
  postMessage(message: unknown): void;
}

/** A worker, and what it keeps from pass to pass. */
export interface PoolWorker {
  readonly port: PassWorker;
  /** Becomes 1 once the worker runs. No pass waits for that. */
  readonly started: Int32Array;
  transfers: TransferBuffer[];
  /** The last program that it was sent, which it has ready to run. */
  program?: Program;
  /** It failed, or did not answer. */
  isLost: boolean;
}

/** Past this many, the one thread that copies the rows cannot keep up. */
const MOST_THREADS = 8;

let spawn: (() => PassWorker) | undefined;
let cores = 1;
let workers: PoolWorker[] = [];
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

/** The workers that may help with a pass, started if need be. Nobody else can have them until `releaseWorkers`. */
export function acquireWorkers(threads = cores): PoolWorker[] {
  while (spawn && workers.length < Math.min(threads, MOST_THREADS) - 1) {
    const worker = { port: spawn(), started: new Int32Array(new SharedArrayBuffer(4)), transfers: [], isLost: false };
    worker.port.postMessage({ kind: "start", started: worker.started } satisfies Message);
    workers.push(worker);
  }
  areAcquired = true;
  return workers.slice(0, threads - 1);
}

export function releaseWorkers(): void {
  areAcquired = false;
}
