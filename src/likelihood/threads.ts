import type { Chunk } from "../design/model-frame";
import { portable } from "../expr/program";
import type { Plan } from "./plan";
import type { UsedSlots } from "./segments";
import { DONE, FAILED, Tray, WAITING, type Message } from "./tray";

/** A Node or browser worker that runs tildefit's worker script. */
export interface PassWorker {
  postMessage(message: unknown): void;
}

interface Hand {
  readonly worker: PassWorker;
  /** Becomes 1 once the worker runs. No pass waits for that. */
  readonly started: Int32Array;
  /** Two, so that the worker has the next segment when it ends one. */
  trays: Tray[];
}

/** Past this many, copying rows to the trays is what takes the time. */
const MOST_THREADS = 8;
const LARGEST_TRAY = 32 * 2 ** 20;
/** A worker that takes this long over one segment is taken for dead. */
const PATIENCE_MS = 10_000;

let spawn: (() => PassWorker) | undefined;
let cores = 1;
let hands: Hand[] = [];
let isHired = false;

/**
 * Lets large passes share their rows among workers, which are started when first needed. Under Node this is done for
 * you. A browser allows it inside a worker of a cross-origin isolated page, and elsewhere this does nothing.
 */
export function useWorkers(start: () => PassWorker, threads: number): void {
  const mayBlock =
    typeof SharedArrayBuffer === "function" && !("document" in globalThis && "crossOriginIsolated" in globalThis);
  [spawn, cores, hands] = [mayBlock ? start : undefined, Math.min(threads, MOST_THREADS), []];
}

/** Workers that sum some of a chunk's segments, while the caller sums the others. */
export interface Team {
  /** Hands a segment over if a worker has room for it. `left` counts the segments not yet begun. */
  give(segment: number, chunk: Chunk, from: number, to: number, left: number): boolean;
  /** Takes the totals that are ready, or with `all` waits for them. A segment that failed comes with none. */
  collect(take: (segment: number, totals?: Float64Array) => void, all: boolean): void;
  dismiss(): void;
}

/** The team for one plan, or nothing if there can be none. Workers see copies of segments, and so keep no data alive. */
export function hireTeam(plan: Plan, used: UsedSlots, segmentRows: number, threads = cores): Team | undefined {
  const bytes = Tray.bytesFor(plan.size, used, segmentRows);
  if (!spawn || isHired || threads < 2 || bytes > LARGEST_TRAY) return undefined;
  const program = portable(plan.program);
  if (!program) return undefined;
  while (hands.length < Math.min(threads, MOST_THREADS) - 1) {
    const hand = { worker: spawn(), started: new Int32Array(new SharedArrayBuffer(4)), trays: [] };
    hand.worker.postMessage({ kind: "start", started: hand.started } satisfies Message);
    hands.push(hand);
  }
  const team = hands.slice(0, threads - 1).filter(({ started }) => Atomics.load(started, 0) === 1);
  for (const hand of team) {
    if (!(hand.trays[0]?.buffer.byteLength >= bytes))
      hand.trays = [0, 1].map(() => new Tray(new SharedArrayBuffer(bytes)));
    const buffers = hand.trays.map((tray) => tray.buffer);
    hand.worker.postMessage({ kind: "plan", plan: { ...plan, program }, used, buffers } satisfies Message);
  }
  isHired = true;

  const busy = new Map<Tray, { segment: number; hand: Hand }>();
  const collect: Team["collect"] = (take, all) => {
    for (const [tray, { segment, hand }] of busy) {
      if (all) Atomics.wait(tray.state, 0, WAITING, PATIENCE_MS);
      const state = Atomics.load(tray.state, 0);
      if (state === WAITING && !all) continue;
      if (state === WAITING || state === FAILED) Atomics.store(hand.started, 0, 0);
      busy.delete(tray);
      take(segment, state === DONE ? tray.totals(plan.size).slice() : undefined);
    }
  };
  return {
    collect,
    give(segment, chunk, from, to, left) {
      // Near the end, a second segment would only wait in line while the caller stood idle.
      for (const depth of left > 2 * team.length ? [0, 1] : [0]) {
        const hand = team.find(({ trays }) => trays.filter((tray) => busy.has(tray)).length === depth);
        const index = hand?.trays.findIndex((tray) => !busy.has(tray)) ?? -1;
        if (!hand || Atomics.load(hand.started, 0) === 0) continue;
        hand.trays[index].fill(plan.size, used, chunk, from, to);
        busy.set(hand.trays[index], { segment, hand });
        hand.worker.postMessage({ kind: "segment", tray: index, rows: to - from } satisfies Message);
        return true;
      }
      return false;
    },
    dismiss() {
      collect(() => undefined, true);
      isHired = false;
    },
  };
}
