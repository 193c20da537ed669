import type { Program } from "../expr/program";
import type { Message, Tray } from "./tray";

/** A Node or browser worker that runs tildefit's worker script. */
export interface PassWorker {
  postMessage(message: unknown): void;
}

/** A worker, and what it keeps from pass to pass. */
export interface Hand {
  readonly worker: PassWorker;
  /** Becomes 1 once the worker runs. No pass waits for that. */
  readonly started: Int32Array;
  trays: Tray[];
  /** The last that it was sent. */
  program?: Program;
  /** It failed, or did not answer. */
  isLost: boolean;
}

/** Past this many, the one thread that copies the rows cannot keep up. */
const MOST_THREADS = 8;

let spawn: (() => PassWorker) | undefined;
let cores = 1;
let hands: Hand[] = [];
let areTaken = false;

/**
 * Lets large passes share their rows among workers, which are started when first needed. Under Node this is done for
 * you. A browser allows it inside a worker of a cross-origin isolated page, and elsewhere this does nothing.
 */
export function useWorkers(start: () => PassWorker, threads: number): void {
  const mayBlock =
    typeof SharedArrayBuffer === "function" && !("document" in globalThis && "crossOriginIsolated" in globalThis);
  [spawn, cores, hands] = [mayBlock ? start : undefined, Math.min(threads, MOST_THREADS), []];
}

export const hasWorkers = (threads = cores): boolean => spawn !== undefined && !areTaken && threads > 1;

/** The workers that may help with a pass, started if need be. Nobody else can have them until `releaseHands`. */
export function takeHands(threads = cores): Hand[] {
  while (spawn && hands.length < Math.min(threads, MOST_THREADS) - 1) {
    const hand = { worker: spawn(), started: new Int32Array(new SharedArrayBuffer(4)), trays: [], isLost: false };
    hand.worker.postMessage({ kind: "start", started: hand.started } satisfies Message);
    hands.push(hand);
  }
  areTaken = true;
  return hands.slice(0, threads - 1);
}

export function releaseHands(): void {
  areTaken = false;
}
