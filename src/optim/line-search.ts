import type { ModelStep } from "./direction";
import { dot, evaluate, isUsable, magnitude, move, type Point, type Setting, type Steps, subtract } from "./solver";

/** The share of the fall promised by the slope that a step must deliver (Armijo 1966). */
const SUFFICIENT = 1e-4;

/** A gain below this share of the value may be hidden by rounding, so slopes judge it (Hager and Zhang 2005). */
export const FAINT = 1e-7;

/**
 * Searches along a step, bent by the bounds, for a point that meets Wolfe's conditions: the value has fallen enough,
 * and the slope has flattened to `flatten` times what it was. A step is taken as too long where anything is not finite.
 */
export function* searchLine(
  from: Point,
  { direction, gain }: ModelStep,
  order: 1 | 2,
  flatten: number,
  setting: Setting,
): Steps<Point | undefined> {
  const size = magnitude(from.value, setting);
  const allowance = gain < FAINT * size ? FAINT * size : 0;
  const firstBound = distanceToBound(from.at, direction, setting);
  let [tooShort, tooLong] = [0, Infinity];
  let best: Point | undefined;
  for (let trial = 0, length = 1; trial < 50; trial++) {
    const at = move(from.at, direction, length, setting);
    if (at.every((x, i) => x === (best ?? from).at[i])) break;
    const moved = subtract(at, from.at);
    const slope = dot(from.gradient!, moved);
    const enough = Math.min(from.value + SUFFICIENT * Math.min(slope, 0), best?.value ?? Infinity);
    // Once a step has failed the next may too, and a Hessian is dear.
    const wary = order === 2 && tooLong < Infinity;
    let point = yield* evaluate(at, wary ? 0 : order, enough + allowance);
    if (wary && point.value <= enough + allowance) point = yield* evaluate(at, order);

    const usable = point.value <= enough + allowance && isUsable(point, setting);
    const endSlope = usable ? dot(point.gradient!, moved) : NaN;
    const reachesBound = length === firstBound;
    if (usable && (point.value < enough || Math.abs(endSlope) < -0.8 * slope || reachesBound)) {
      // Going on towards a step that failed would creep up to the edge of the function's domain.
      if (endSlope >= flatten * slope || reachesBound || (tooLong < Infinity && (best || order === 2))) return point;
      [best, tooShort] = [point, length];
      length = Math.min(4 * length, Math.sqrt(length * tooLong));
    } else if (best) {
      if (tooLong < Infinity) break;
      [tooLong, length] = [length, Math.sqrt(tooShort * length)];
    } else {
      tooLong = length;
      // The minimum of the parabola through what is known, but no step that promises far more than the whole value.
      const share = -slope / (2 * (point.value - from.value - slope));
      length = Math.min(length * Math.min(share > 0.1 ? share : 0.1, 0.5), (10 * (size + 1)) / gain);
      if (length < firstBound && firstBound < tooLong) length = firstBound;
      else if (length * gain < 1e-3 * Number.EPSILON * size || (allowance > 0 && trial > 6)) break;
    }
  }
  return best;
}

/** The length of step that just passes the first bound in its way, so that clamping lands exactly on it. */
function distanceToBound(at: Float64Array, direction: Float64Array, { lower, upper }: Setting): number {
  const lengths = direction.map((d, i) => (d === 0 ? Infinity : ((d > 0 ? upper[i] : lower[i]) - at[i]) / d));
  return Math.min(...lengths) * (1 + 1e-12);
}
