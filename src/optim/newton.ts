import { inspect, watchProgress } from "./convergence";
import { newtonStep } from "./direction";
import type { Method } from "./driver";
import { searchLine } from "./line-search";
import { accept, type Point, type Setting, type Steps, type StopReason } from "./solver";

/** Newton's method with a line search. While full steps succeed, each costs one evaluation. */
export const newton: Method = { solver, order: 2, maxIterations: () => 1000 };

function* solver(start: Point, setting: Setting): Steps<StopReason> {
  const isWorthTrying = watchProgress(2, setting);
  for (let point = start, shortSteps = 0; ;) {
    const step = newtonStep(point, setting);
    // On the wall of an exponential, every step gains more than promised and moves just one unit. Then go further.
    const flatten = shortSteps >= 4 ? 0.01 : Infinity;
    const found = isWorthTrying(point, step) ? yield* searchLine(point, step, 2, flatten, setting) : undefined;
    const next = found ?? (yield* inspect(point, step, setting));
    if (typeof next === "string") return next;
    const fall = point.value - next.value;
    shortSteps = fall > 1.15 * step.gain && fall > 1e6 * setting.floor ? shortSteps + 1 : 0;
    yield* accept((point = next));
  }
}

/**
 * Newton's method until the gain that it promises `isNegligible`. It does not ask what kind of place it has come to,
 * which would take further evaluations.
 */
export function newtonUntil(isNegligible: (gain: number, value: number) => boolean): Method {
  return { solver: (start, setting) => descend(start, setting, isNegligible), order: 2, maxIterations: () => 200 };
}

function* descend(
  start: Point,
  setting: Setting,
  isNegligible: (gain: number, value: number) => boolean,
): Steps<StopReason> {
  for (let point = start; ;) {
    const step = newtonStep(point, setting);
    if (isNegligible(step.gain, Math.abs(point.value))) return "converged";
    const next = yield* searchLine(point, step, 2, Infinity, setting);
    if (!next) return "stalled";
    yield* accept((point = next));
  }
}
