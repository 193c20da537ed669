import { describe, expect, test } from "vitest";
import { createContext } from "../../src/context";
import type { Curvature } from "../../src/linalg/curvature";
import { drive } from "../../src/optim/driver";
import { newton } from "../../src/optim/newton";
import type { Problem } from "../../src/optim/problem";
import { scoring } from "../../src/optim/scoring";
import { done, runSync } from "../../src/task";

/** Poisson means for separate counts, whose curvature is diagonal and is never formed as a matrix. */
function meansOf(counts: number[]): Problem {
  return {
    order: 2,
    evaluate(at) {
      const means = at.map(Math.exp);
      const solve = (b: ArrayLike<number>) => means.map((mean, i) => b[i] / mean);
      const curvature = {
        pivots: [...means],
        singular: [],
        diagonal: () => means,
        solve,
      } as Partial<Curvature> as Curvature;
      const value = means.reduce((sum, mean, i) => sum + mean - counts[i] * at[i], 0);
      return done({ value, gradient: means.map((mean, i) => mean - counts[i]), curvature });
    },
  };
}

const fisher = scoring({ tolerance: () => 1e-10 });
const run = (method: typeof fisher, counts: number[]) =>
  runSync(drive(method, meansOf(counts), new Float64Array(counts.length), {}, createContext()));

test.each([
  ["Newton's method", newton],
  ["scoring", fisher],
])("%s needs no more of a curvature than its interface", (_, method) => {
  const counts = Array.from({ length: 500 }, (_, i) => 1 + (i % 7));
  const { at, converged } = run(method, counts);
  expect(converged).toBe(true);
  counts.forEach((count, i) => expect(at[i]).toBeCloseTo(Math.log(count), 7));
});

describe("the information", () => {
  test("is steady at a minimum", () => expect(run(fisher, [3, 5]).step?.isSteady).toBe(true));
  test("is not on the way to infinity, where the value levels off too", () =>
    expect(run(fisher, [3, 0])).toMatchObject({ converged: true, step: { isSteady: false } }));
});
