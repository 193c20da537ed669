import type { Method } from "./driver";
import {
  accept,
  evaluate,
  magnitude,
  move,
  type Point,
  type Setting,
  type Steps,
  type StopReason,
  subtract,
} from "./solver";
import { findStencil, risesOver } from "./stencil";

/**
 * The simplex method of Nelder and Mead (1965), which needs no derivatives. A simplex can collapse short of the minimum
 * (McKinnon 1998), so it starts afresh until that brings nothing.
 */
export const nelderMead: Method = { solver, order: 0, maxIterations: (size) => 10_000 + 2000 * size * size };

function* solver(start: Point, setting: Setting): Steps<StopReason> {
  const axes = [...start.at.keys()].filter((i) => setting.lower[i] < setting.upper[i]);
  for (let best = start, round = 0, idleRounds = 0; ; round++) {
    const simplex = [best];
    let rises = true;
    for (const axis of axes) {
      // Small simplexes follow a narrow valley that large ones cannot enter.
      const stencil = yield* findStencil(best, axis, round % 2 ? 1e-3 : 0.1, 0, setting);
      const [first, second] = stencil.points;
      simplex.push(second.value < first.value ? second : first);
      rises &&= risesOver(stencil, best, setting);
    }
    const found = yield* collapse(simplex, setting);
    idleRounds = best.value - found.value > 100 * resolution(found, setting) ? 0 : idleRounds + 1;
    if (idleRounds >= 2 && round % 2 === 0) return rises ? "converged" : "flat";
    best = found;
  }
}

function resolution({ value }: Point, setting: Setting): number {
  return Math.max(setting.tolerance ?? 1e-14, Number.EPSILON) * magnitude(value, setting);
}

/** Moves a simplex until its values agree or it can shrink no further, and returns its best vertex. */
function* collapse(simplex: Point[], setting: Setting): Steps<Point> {
  const last = simplex.length - 1;
  // Gentler moves in more dimensions (Gao and Han 2012).
  const dimension = Math.max(last, 2);
  const [expansion, contraction, shrinkage] = [1 + 2 / dimension, 0.75 - 0.5 / dimension, 1 - 1 / dimension];
  const byValue = (a: Point, b: Point): number => (a.value < b.value ? -1 : Number(a.value > b.value));
  simplex.sort(byValue);
  for (let idle = 0; ;) {
    const [best, worst] = [simplex[0], simplex[last]];
    yield* accept(best);
    if (worst.value - best.value <= resolution(best, setting) || idle > 30 * dimension ** 2) return best;

    const centroid = best.at.map(
      (x, i) => x + simplex.slice(1, last).reduce((sum, { at }) => sum + (at[i] - x), 0) / last,
    );
    const away = subtract(centroid, worst.at);
    const tryAt = (length: number): Steps<Point> => evaluate(move(centroid, away, length, setting), 0);
    const reflected = yield* tryAt(1);
    if (reflected.value < best.value) {
      const expanded = yield* tryAt(expansion);
      simplex[last] = expanded.value < reflected.value ? expanded : reflected;
    } else if (reflected.value < simplex[last - 1].value) {
      simplex[last] = reflected;
    } else {
      const contracted = yield* tryAt(reflected.value < worst.value ? contraction : -contraction);
      if (contracted.value < worst.value && contracted.value <= reflected.value) simplex[last] = contracted;
      else {
        for (let i = 1; i <= last; i++) {
          simplex[i] = yield* evaluate(move(best.at, subtract(simplex[i].at, best.at), shrinkage, setting), 0);
        }
      }
    }
    simplex.sort(byValue);
    idle = simplex[0].value < best.value ? 0 : idle + 1;
  }
}
