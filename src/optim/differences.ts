import type { Order } from "./problem";
import { evaluate, type Point, type Setting, type Steps } from "./solver";
import { curvatureOver, extrapolate, findStencil, slopeOver, type Stencil, stencilAt } from "./stencil";

/** ε^⅓ and ε^¼ balance rounding against truncation, for first and for second differences. */
const [FIRST_SHARE, SECOND_SHARE] = [6e-6, 1e-4];

/** Extrapolation cancels the leading error of truncation, so its steps can be longer. */
const EXTRAPOLATED_SHARE = 1e-3;

/** Adds to a point the derivatives up to `order` that it lacks, by differences that stay within the bounds. */
export function* withDifferences(point: Point, order: Order, setting: Setting): Steps<Point> {
  const stencils = yield* findStencils(point, FIRST_SHARE, setting);
  if (point.gradient) return { ...point, hessian: yield* hessianOver(stencils, point) };
  const gradient = yield* gradientOver(stencils, point);
  if (order === 1) return { ...point, gradient };
  return { ...point, gradient, hessian: yield* hessianOver(yield* findStencils(point, SECOND_SHARE, setting), point) };
}

/** The gradient (order 1) or the Hessian (2), to more digits at twice the cost: Richardson's extrapolation. */
export function* extrapolatedDifferences(point: Point, order: 1 | 2, setting: Setting): Steps<Float64Array> {
  const over = order === 1 ? gradientOver : hessianOver;
  const wide = yield* findStencils(point, EXTRAPOLATED_SHARE, setting);
  const narrow: Stencil[] = [];
  for (const [axis, { offsets }] of wide.entries()) {
    narrow.push(yield* stencilAt(point, axis, [offsets[0] / 2, offsets[1] / 2], point.gradient ? 1 : 0, setting));
  }
  const coarse = yield* over(wide, point);
  return (yield* over(narrow, point)).map((fine, i) => (4 * fine - coarse[i]) / 3);
}

function* findStencils(point: Point, share: number, setting: Setting): Steps<Stencil[]> {
  const stencils: Stencil[] = [];
  for (const axis of point.at.keys()) {
    stencils.push(yield* findStencil(point, axis, share, point.gradient ? 1 : 0, setting));
  }
  return stencils;
}

function* gradientOver(stencils: readonly Stencil[], centre: Point): Steps<Float64Array> {
  return Float64Array.from(stencils, (stencil) => slopeOver(stencil, centre, ({ value }) => value));
}

function* hessianOver(stencils: readonly Stencil[], centre: Point): Steps<Float64Array> {
  const size = stencils.length;
  const hessian = new Float64Array(size * size);
  const change = (i: number, j: number): number => slopeOver(stencils[i], centre, (at) => at.gradient?.[j] ?? NaN);
  for (let i = 0; i < size; i++) {
    for (let j = 0; j <= i; j++) {
      let entry: number;
      if (centre.gradient) entry = (change(i, j) + change(j, i)) / 2;
      else entry = i === j ? curvatureOver(stencils[i], centre) : yield* mixedDerivative(stencils, centre, i, j);
      hessian[i * size + j] = hessian[j * size + i] = entry;
    }
  }
  return hessian;
}

/** ∂²f/∂xᵢ∂xⱼ from the two corners that pair the neighbours along i with those along j. */
function* mixedDerivative(stencils: readonly Stencil[], centre: Point, i: number, j: number): Steps<number> {
  const [first, second] = [stencils[i], stencils[j]];
  const estimates: number[] = [];
  for (const side of [0, 1]) {
    const [alongFirst, alongSecond] = [first.points[side], second.points[side]];
    const corner = yield* evaluate(alongFirst.at.with(j, alongSecond.at[j]), 0);
    const twist = corner.value - alongFirst.value - (alongSecond.value - centre.value);
    estimates.push(twist / first.offsets[side] / second.offsets[side]);
  }
  return extrapolate(first, (side) => estimates[side]);
}
