// Functions of a plain record, because V8 would compile closures, or the methods of a class, anew for every fit.
import { portable } from "../expr/program";
import { isShared } from "../numeric/shared";
import { resultSize } from "./fused";
import { endOf, sumSegment, type Job } from "./job";
import { releaseHands, takeHands, type Hand } from "./threads";
import { DONE, Tray, WAITING, type Briefing, type Message } from "./tray";

/** A worker's segments in hand keep it busy while the caller sums one. */
const TRAYS = 3;
const LARGEST_TRAY = 32 * 2 ** 20;
/** A worker that takes this long over one segment is taken for dead. */
const PATIENCE_MS = 10_000;

/** Workers that sum some of a job's segments, while the caller sums the others. */
export interface Team {
  readonly job: Job;
  readonly hands: readonly Hand[];
  readonly briefing: Briefing;
  readonly trayBytes: number;
  readonly briefed: Set<Hand>;
}

const seen = new WeakSet<Float64Array>();

/** The team for a job, or nothing if there can be none. Columns that are not in shared memory reach it on trays. */
export function hire(job: Job, threads: number | undefined): Team | undefined {
  const { plan, chunk, used, segmentRows } = job;
  const shared: Float64Array[] = [];
  for (const slot of used.numbers) if (isShared(chunk.numbers[slot])) shared[slot] = chunk.numbers[slot];
  const carried = { numbers: used.numbers.filter((slot) => !shared[slot]), codes: used.codes };
  const trayBytes = Tray.bytesFor(resultSize(plan, segmentRows), carried, segmentRows);
  const { program, ...rest } = plan;
  if (!portable(program) || trayBytes > LARGEST_TRAY) return undefined;
  const briefing = { plan: rest, shared, carried, areNew: shared.some((column) => !seen.has(column)) };
  shared.forEach((column) => seen.add(column));
  return { job, hands: takeHands(threads), briefing, trayBytes, briefed: new Set() };
}

function brief(team: Team, hand: Hand): void {
  if (!(hand.trays[0]?.buffer.byteLength >= team.trayBytes)) {
    hand.trays = Array.from({ length: TRAYS }, () => new Tray(new SharedArrayBuffer(team.trayBytes)));
  }
  const buffers = hand.trays.map((tray) => tray.buffer);
  const needed = portable(team.job.plan.program);
  const program = needed === hand.program ? undefined : (hand.program = needed);
  hand.worker.postMessage({ kind: "plan", briefing: team.briefing, program, buffers } satisfies Message);
  team.briefed.add(hand);
}

const isOut = (tray: Tray): boolean => tray.segment !== undefined;

/** Hands a segment to the worker that has the fewest, if it has room. `left` counts the segments not yet begun. */
export function give(team: Team, segment: number, left: number): boolean {
  const { job, hands, briefing } = team;
  // Near the end, a further segment would only wait in line while the caller stood idle.
  let fewest = Math.min(TRAYS, Math.floor((left - 1) / hands.length));
  let chosen: Hand | undefined;
  for (const hand of hands) {
    const inHand = hand.trays.filter(isOut).length;
    if (inHand < fewest && !hand.isLost && Atomics.load(hand.started, 0) === 1) [chosen, fewest] = [hand, inHand];
  }
  if (!chosen) return false;
  if (!team.briefed.has(chosen)) brief(team, chosen);
  const tray = chosen.trays.findIndex((candidate) => !isOut(candidate));
  const [from, to] = [segment * job.segmentRows, endOf(job, segment)];
  chosen.trays[tray].fill(resultSize(job.plan, to - from), briefing.carried, job.chunk, from, to);
  chosen.trays[tray].segment = segment;
  chosen.worker.postMessage({ kind: "segment", tray, from, to } satisfies Message);
  return true;
}

/** The tray's state, once it is no longer `WAITING` or patience has run out. */
function awaited(hand: Hand, tray: Tray): number {
  if (!hand.isLost) Atomics.wait(tray.state, 0, WAITING, PATIENCE_MS);
  const state = Atomics.load(tray.state, 0);
  hand.isLost ||= state !== DONE;
  return state;
}

/** Puts the totals that are ready in `done`, or with `all` waits for them. The caller sums what a worker failed to. */
export function collect({ job, briefed }: Team, done: Map<number, Float64Array>, all: boolean): void {
  for (const hand of briefed) {
    for (const tray of hand.trays) {
      const { segment } = tray;
      if (segment === undefined || (!all && Atomics.load(tray.state, 0) === WAITING)) continue;
      const isDone = awaited(hand, tray) === DONE;
      tray.segment = undefined;
      const size = resultSize(job.plan, endOf(job, segment) - segment * job.segmentRows);
      done.set(segment, isDone ? tray.totals(size).slice() : sumSegment(job, segment));
    }
  }
}

export function dismiss({ briefed }: Team): void {
  for (const hand of briefed) {
    for (const tray of hand.trays.filter(isOut)) {
      awaited(hand, tray);
      tray.segment = undefined;
    }
    hand.worker.postMessage({ kind: "end" } satisfies Message);
  }
  releaseHands();
}
