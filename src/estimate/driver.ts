import type { Context } from "../context";
import type { Chunk } from "../design/model-frame";
import { rowsOfChunk } from "../likelihood/local-rows";
import type { Rows } from "../likelihood/pass";
import type { Rank } from "../likelihood/rank";
import type { Task } from "../task";
import { isCutShort, type Control } from "./control";
import type { Run, Start } from "./run";

/** A way to maximise one model's likelihood on some rows. */
export interface Estimator {
  readonly rows: Rows;
  readonly control: Control;
  readonly context: Context;
  /** Starting values, in bases of full rank on these rows: the model's own, or those nearest to a pilot fit. */
  start(pilot?: Start): Task<Start>;
  /** The estimator of a pilot fit to a sample, which is rough and quiet. */
  onSample(sample: Rows): Estimator;
  iterate(start: Start): Task<Run>;
  /** Decides whether a run ended at a maximum, on its way to one at infinity, or at neither. */
  verify(run: Run): Task<Run>;
  /** What to try, in order, after a run that failed. */
  recoveries(): readonly Recovery[];
}

/** Another attempt after a run that failed, or nothing if it does not apply. */
export type Recovery = (failed: Run) => Task<Run | undefined>;

/** Up to this many rows there is no pilot fit, and IRLS takes R's path, and so gives R's digits. */
export const SMALL_ROWS = 20_000;

/** The rows of a pilot fit, whose information is off by about sqrt(coefficients / rows). All of them, if they are few. */
export function pilotSize({ count }: Rows, coefficients: number): number {
  return count <= SMALL_ROWS ? count : Math.max(4000, 50 * coefficients, Math.min(Math.ceil(count / 24), 200_000));
}

export const drawSample = (rows: Rows, coefficients: number): Task<Chunk> => rows.sample(pilotSize(rows, coefficients));

/** Start, sample, iterate, verify. A sample only suggests where to start: all the rows decide the rest. */
export function* maximise(estimator: Estimator, sample?: Chunk): Task<Run> {
  const near = sample && (yield* startFromSample(estimator, sample));
  let run = yield* estimator.verify(yield* estimator.iterate(near ?? (yield* estimator.start())));
  if (run.converged) return run;

  for (const recover of [...(near ? [() => withoutPilot(estimator)] : []), ...estimator.recoveries()]) {
    if (run.converged || isCutShort(run, estimator.control)) break;
    const attempt = yield* recover(run);
    const verified = attempt && (yield* estimator.verify(attempt));
    if (verified && (verified.converged || !(verified.value > run.value))) run = verified;
  }
  return run;
}

/** Fits the sample first, if it is under a third of the rows. */
function* startFromSample(estimator: Estimator, sample: Chunk): Task<Start | undefined> {
  const { rows, control, context } = estimator;
  if (3 * sample.length > rows.count || control.start || control.guess) return undefined;
  const rough = estimator.onSample(rowsOfChunk(rows.frame, sample, context));
  const pilot = yield* maximise(rough);
  if (!pilot.converged && !isCutShort(pilot, rough.control)) return undefined;

  // Full rank in a sample is full rank in all the rows. Otherwise only they can tell.
  const { predictors, ranks, at, origin, step } = pilot;
  if (!ranks.every(isFullRank)) return { ...(yield* estimator.start(pilot)), origin };
  return { predictors, ranks, at, origin, pilot: { share: sample.length / rows.count, curvature: step?.curvature } };
}

const isFullRank = ({ aliases, nearlyCollinear }: Rank): boolean => aliases.length + nearlyCollinear.length === 0;

/** A sample can mislead, as when the few rows that it missed overflow at its estimate. */
function* withoutPilot(estimator: Estimator): Task<Run> {
  return yield* estimator.iterate(yield* estimator.start());
}
