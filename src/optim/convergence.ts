import { diagonalOf } from "../linalg/curvature";
import type { ModelStep } from "./direction";
import { FAINT } from "./line-search";
import {
  evaluate,
  freeParameters,
  isUsable,
  magnitude,
  move,
  type Point,
  type Setting,
  type Steps,
  type StopReason,
} from "./solver";
import { findStencil, risesOver } from "./stencil";

/** Changes below this share of the value are taken for rounding. */
const NOISE = 1e-12;

/** The most that a model may still promise, as a share of the value, where rounding ends the search early. */
const ACCEPTABLE = 1e-10;

/**
 * Makes the test of whether another step is worth trying. It is not if the model promises less than the tolerance, or
 * if `patience` steps in a row have lowered neither the value nor that promise.
 */
export function watchProgress(patience: number, setting: Setting): (point: Point, step: ModelStep) => boolean {
  let [leastValue, leastGain, idle] = [Infinity, Infinity, 0];
  return ({ value }, { gain }) => {
    const size = magnitude(value, setting);
    const fell = value < leastValue - NOISE * size;
    const closer = gain < 0.8 * leastGain;
    idle = fell || closer ? 0 : idle + 1;
    if (fell) leastValue = value;
    if (closer || (fell && gain > FAINT * size)) leastGain = gain;
    return gain > (setting.tolerance ?? 1e-17) * size && idle < patience;
  };
}

/**
 * Decides what kind of place a search has ended in, from Newton's step under the true Hessian. A zero slope is not
 * enough: saddles and plateaus have one too. Returns a lower point, with its Hessian, if it comes upon one.
 */
export function* inspect(point: Point, step: ModelStep, setting: Setting): Steps<StopReason | Point> {
  const size = magnitude(point.value, setting);
  const margin = Math.max(NOISE, setting.tolerance ?? 0) * size;
  const isLower = ({ value }: Point): boolean => value < point.value - margin;
  function* resume({ at }: Point): Steps<StopReason | Point> {
    const lower = yield* evaluate(at, 2);
    return isUsable(lower, setting) ? lower : "stalled";
  }

  for (let fall = 0.1 * size; step.downhill && fall > 10 * margin; fall /= 100) {
    for (const sign of [1, -1]) {
      const aside = yield* evaluate(move(point.at, step.downhill, sign * Math.sqrt(fall), setting), 0);
      if (isLower(aside)) return yield* resume(aside);
    }
  }
  if (!(step.gain <= Math.max(ACCEPTABLE, setting.tolerance ?? 0) * Math.max(size, 1e-3))) return "stalled";

  const diagonal = point.curvature?.diagonal() ?? diagonalOf(point.hessian!);
  // The curvature proves nothing where it is too slight to show over the parameter's own size.
  const isDoubtful = (i: number): boolean => !(diagonal[i] * (point.at[i] ** 2 || 1) > FAINT * size);
  for (const axis of freeParameters(point, setting).filter(isDoubtful)) {
    const stencil = yield* findStencil(point, axis, 0.01, 0, setting);
    const lower = stencil.points.find(isLower);
    if (lower) return yield* resume(lower);
    if (!risesOver(stencil, point, setting)) return "flat";
  }
  return "converged";
}
