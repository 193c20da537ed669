import type { Context } from "../context";
import type { Task } from "../task";
import { drive, type DriverOptions, type Method, type Solution } from "./driver";
import {
  accept,
  clamp,
  evaluate,
  magnitude,
  type Point,
  type Setting,
  type Steps,
  type StopReason,
  subtract,
} from "./solver";

/** What one E step and M step find. */
export interface EmStep {
  /** Minus the log-likelihood where the step began. Not finite where the parameters are out of range. */
  readonly value: number;
  readonly next: Float64Array;
}

/** Any update that never raises the value. An extrapolation may hand it parameters that are out of range. */
export interface EmMap {
  step(at: Float64Array): Task<EmStep>;
}

type EmPoint = Point & EmStep;

/** Runs an EM algorithm to its fixed point, accelerated by SQUAREM (Varadhan and Roland 2008). The value never rises. */
export function solveEm(map: EmMap, start: Float64Array, options: DriverOptions, context: Context): Task<Solution> {
  return drive(em, { order: 0, evaluate: (at) => map.step(at) }, start, options, context);
}

const em: Method<EmPoint> = { solver, order: 0, maxIterations: () => 5000 };

function* solver(start: EmPoint, setting: Setting): Steps<StopReason, EmPoint> {
  const travelled = new Float64Array(start.at.length);
  let [longestLeap, slowness, calmRounds] = [4, 1, 0];
  for (let point = start; calmRounds < 2;) {
    const size = magnitude(point.value, setting);
    const plain = yield* follow(point, setting);
    if (!(plain.value < point.value)) return plain.value < point.value + 1e-9 * size ? "converged" : "stalled";
    yield* accept(plain);

    // The steps shrink by about 1 - 1 / reach each, so their sum is reach times the first. Measuring each parameter
    // against its size and how far it has come makes that estimate free of units.
    const first = subtract(plain.at, point.at);
    const bend = subtract(subtract(plain.next, plain.at), first);
    first.forEach((change, i) => (travelled[i] += Math.abs(change)));
    const units = travelled.map((distance, i) => distance + Math.abs(plain.at[i]));
    const norm = (vector: Float64Array): number => Math.hypot(...vector.map((x, i) => x / units[i] || 0));
    const reach = norm(first) / norm(bend) || 1;
    const leap = Math.min(reach, longestLeap);

    let next: EmPoint | undefined;
    if (leap > 1.01) {
      const target = point.at.map((x, i) => x + leap * (2 * first[i] + leap * bend[i]));
      next = yield* evaluate<EmPoint>(clamp(target, setting), 0);
      // A leap magnifies the errors that plain steps remove quickly, so it is judged after a few of those.
      for (let count = 0; count < 5 && next.value < Infinity && (count === 0 || next.value > plain.value); count++) {
        next = yield* follow(next, setting);
      }
      if (next.value <= plain.value) longestLeap *= leap === longestLeap ? 4 : 1;
      else [next, longestLeap] = [undefined, Math.max(2, leap / 4)];
    }
    if (next) yield* accept(next);
    next ??= plain;

    slowness = Math.max(Math.min(reach, 1e6), slowness / 2);
    const remaining = Math.max(point.value - next.value, (point.value - plain.value) * slowness);
    calmRounds = remaining <= (setting.tolerance ?? 1e-13) * size ? calmRounds + 1 : 0;
    point = next;
  }
  return "converged";
}

function* follow(point: EmPoint, setting: Setting): Steps<EmPoint, EmPoint> {
  if (!point.next.every(Number.isFinite)) return { ...point, value: Infinity };
  return yield* evaluate<EmPoint>(clamp(point.next, setting), 0);
}
