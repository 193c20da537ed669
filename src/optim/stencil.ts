import type { Order } from "./problem";
import { clamp, evaluate, magnitude, type Point, type Setting, type Steps } from "./solver";

/** Two neighbours of a point along one axis: one on each side, or both on one side where the other is out of range. */
export interface Stencil {
  readonly points: readonly [Point, Point];
  /** How far each lies along the axis. */
  readonly offsets: readonly [number, number];
}

/** A quantity that errs in proportion to the offset, taken from each neighbour to an offset of zero. */
export function extrapolate({ offsets: [a, b] }: Stencil, atOffset: (side: number) => number): number {
  return (b * atOffset(0) - a * atOffset(1)) / (b - a);
}

/** The slope of the parabola through a quantity at the centre and at the two neighbours. */
export function slopeOver(stencil: Stencil, centre: Point, of: (point: Point) => number): number {
  return extrapolate(stencil, (side) => (of(stencil.points[side]) - of(centre)) / stencil.offsets[side]);
}

/** The second derivative of the parabola through the three values. */
export function curvatureOver({ points, offsets: [a, b] }: Stencil, { value }: Point): number {
  return (2 * ((points[0].value - value) / a - (points[1].value - value) / b)) / (a - b);
}

/** Evaluates the neighbours at `offsets` along an axis. */
export function* stencilAt(
  centre: Point,
  axis: number,
  offsets: readonly number[],
  order: Order,
  setting: Setting,
): Steps<Stencil> {
  const origin = centre.at[axis];
  const first = yield* evaluate(clamp(centre.at.with(axis, origin + offsets[0]), setting), order);
  const second = yield* evaluate(clamp(centre.at.with(axis, origin + offsets[1]), setting), order);
  return { points: [first, second], offsets: [first.at[axis] - origin, second.at[axis] - origin] };
}

/**
 * Finds neighbours at about `share` of the distance over which the function changes by its own magnitude. The first
 * guess is that share of the parameter, but the function has the last word, so neither units nor origin matter.
 */
export function* findStencil(
  centre: Point,
  axis: number,
  share: number,
  order: Order,
  setting: Setting,
): Steps<Stencil> {
  const origin = centre.at[axis];
  const [below, above] = [origin - setting.lower[axis], setting.upper[axis] - origin];
  const [shortest, longest] = [8 * Number.EPSILON * Math.abs(origin), Math.max(below, above) / 2];
  let step = Math.min(share * (Math.max(Math.abs(origin), setting.scales[axis]) || 1), longest);
  let [tooShort, tooLong] = [0, Infinity];
  let nearest: Stencil | undefined;
  for (let attempt = 0; ; attempt++) {
    const inward = above >= below ? step : -step;
    const offsets = step <= Math.min(below, above) ? [step, -step] : [inward, 2 * inward];
    let stencil = yield* stencilAt(centre, axis, offsets, order, setting);
    const inRange = stencil.offsets.filter((_, side) => stencil.points[side].value < Infinity);
    if (inRange.length === 1 && 2 * step <= (inRange[0] > 0 ? above : below)) {
      stencil = yield* stencilAt(centre, axis, [inRange[0], 2 * inRange[0]], order, setting);
    }
    const slope = Math.abs(slopeOver(stencil, centre, ({ value }) => value));
    const curvature = Math.abs(curvatureOver(stencil, centre));
    const excess = (size: number): number => (step / share) * Math.max(slope / size, Math.sqrt(curvature / size));
    // A value near zero may be the difference of large terms, so it can ask for a longer step but not a shorter one.
    const long = excess(Math.max(Math.abs(centre.value), 1));
    const short = excess(magnitude(centre.value, setting));
    let next = step;
    if (!(long <= 10)) [tooLong, next] = [step, step / Math.min(long || Infinity, 1e3)];
    else if (short < 0.03) [tooShort, next] = [step, step / Math.max(short, 1e-3)];
    if (next !== step && (next <= tooShort || next >= tooLong)) next = Math.sqrt(tooShort * tooLong);
    next = Math.min(Math.max(next, shortest), longest);
    if (long <= 10) nearest ??= stencil;
    if (next === step || attempt === 12) {
      // An axis with no effect of its own may still twist the others, which a far stencil would not measure.
      if (!(short >= 0.03 && long <= 10)) return nearest ?? stencil;
      setting.scales[axis] = step / share / Math.max(short, 1);
      return stencil;
    }
    step = next;
  }
}

/** Whether the value is clearly higher at both neighbours, as it is around a minimum and not on a plateau. */
export function risesOver({ points, offsets }: Stencil, { value }: Point, setting: Setting): boolean {
  const level = value + 1e-12 * magnitude(value, setting);
  return points.every((point, side) => point.value > level || offsets[side] === 0);
}
