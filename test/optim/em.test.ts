import { expect, it } from "vitest";
import { createContext } from "../../src/context";
import { type EmMap, solveEm } from "../../src/optim/em";
import { runSync } from "../../src/task";

// Days with 0 to 9 death notices in The Times (Hasselblad 1969). Plain EM needs thousands of steps on them.
const days = [162, 267, 271, 185, 111, 61, 27, 8, 3, 1];

/** EM for two Poisson components, with the means in units of `unit`. The value leaves out the factorials. */
const poissonMixture = (unit: number): EmMap => ({
  *step([p, first, second]) {
    const [a, b] = [first / unit, second / unit];
    if (!(p > 0 && p < 1 && a > 0 && b > 0)) return { value: NaN, next: new Float64Array(3) };
    let [value, count, sum, allCount, allSum] = [0, 0, 0, 0, 0];
    days.forEach((n, y) => {
      const [one, other] = [p * a ** y * Math.exp(-a), (1 - p) * b ** y * Math.exp(-b)];
      value -= n * Math.log(one + other);
      count += (n * one) / (one + other);
      sum += (y * n * one) / (one + other);
      allCount += n;
      allSum += n * y;
    });
    const means = [sum / count, (allSum - sum) / (allCount - count)];
    return { value, next: Float64Array.of(count / allCount, ...means.map((mean) => mean * unit)) };
  },
});

it.each([
  [1, [0.3, 1, 2.5]],
  [1e6, [0.3, 1, 2.5]],
  [1, [0.9, 0.2, 9]],
  [1e-6, [0.5, 2, 2.2]],
])("reaches the published maximum in few steps, and never loses ground (unit %d, start %j)", (unit, [p, a, b]) => {
  const values: number[] = [];
  const trace = (_: number, value: number): string => String(values.push(value));
  const context = createContext({ onTrace: () => undefined });
  const solution = runSync(solveEm(poissonMixture(unit), Float64Array.of(p, a * unit, b * unit), { trace }, context));
  expect(solution.reason).toBe("converged");
  const estimates = [solution.at[0], solution.at[1] / unit, solution.at[2] / unit];
  expect(estimates).toEqual([0.3599, 1.2561, 2.6634].map((x) => expect.closeTo(x, 3)));
  expect(solution.evaluations).toBeLessThan(250);
  expect(values).toEqual(values.toSorted((x, y) => y - x));
});

it("does not call a step that loses ground convergence", () => {
  const uphill: EmMap = {
    *step([x]) {
      return { value: x * x, next: Float64Array.of(2 * x) };
    },
  };
  expect(runSync(solveEm(uphill, Float64Array.of(1), {}, createContext()))).toMatchObject({
    reason: "stalled",
    value: 1,
  });
});
