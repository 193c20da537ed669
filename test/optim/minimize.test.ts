import { describe, expect, it } from "vitest";
import { maximize, minimize, numericGradient, numericHessian } from "../../src/optim/minimize";
import type { Objective } from "../../src/optim/objective";
import { solverNames } from "../../src/optim/solve";
import { problems, sumOfSquares } from "./problems";

type Plain = (x: number[]) => number;

const rosenbrock: Objective = {
  names: ["a", "b"],
  value: ([a, b]) => 100 * (b - a * a) ** 2 + (1 - a) ** 2,
  gradient: ([a, b]) => [-400 * a * (b - a * a) - 2 * (1 - a), 200 * (b - a * a)],
  hessian: ([a, b]) => [
    [1200 * a * a - 400 * b + 2, -400 * a],
    [-400 * a, 200],
  ],
};

const logistic =
  (xs: number[], ys: number[]): Plain =>
  ([a, b]) =>
    xs.reduce((sum, x, i) => sum + Math.log1p(Math.exp((ys[i] ? -1 : 1) * (a + b * x))), 0);

function expectNear(actual: readonly number[], expected: readonly number[], digits = 5): void {
  expect(actual).toEqual(expected.map((x) => expect.closeTo(x, digits)));
}

describe.each(solverNames)("%s", (method) => {
  describe.each(problems)("$name", ({ residuals, gradient, start, minima }) => {
    it.each([
      ["as published", [1]],
      ["in odd units", [1e-7, 1e6, 1e3, 1e-3]],
    ])("%s", (_, cycle) => {
      const unit = (i: number): number => cycle[i % cycle.length];
      const plain = (x: readonly number[]): number[] => x.map((v, i) => v / unit(i));
      const objective = {
        value: (x: readonly number[]) => sumOfSquares(residuals(plain(x))),
        gradient: gradient && ((x: readonly number[]) => gradient(plain(x)).map((g, i) => g / unit(i))),
      };
      const { value, reason } = minimize(
        objective,
        start.map((x, i) => x * unit(i)),
        { method },
      );
      expect(reason).toBe("converged");
      expect(Math.min(...minima.map((least) => Math.abs(value - least) - 1e-5 * least))).toBeLessThan(1e-12);
    });
  });

  it.each<[string, Plain, number[], number[]]>([
    ["leaves a saddle", ([x, y]) => x * x + (y * y - 1) ** 2, [1, 0], [0, 1]],
    ["leaves a saddle with no curvature along the axes", ([x, y]) => x * y + x ** 4 + y ** 4, [0, 0], [0.5, 0.5]],
    ["steps back from NaN", ([x]) => x - Math.log(x), [50], [1]],
    ["descends an exponential wall", ([x]) => Math.exp(x) - x, [300], [0]],
    ["works at the origin of a timestamp", ([x]) => Math.cosh(x - 1.7e9 - 3), [1.7e9], [1.7e9 + 3]],
    ["works on a tiny function", (x) => 1e-20 * rosenbrock.value(x), [-1.2, 1], [1, 1]],
    ["accepts a start at the minimum", rosenbrock.value, [1, 1], [1, 1]],
  ])("%s", (_, fn, start, size) => {
    const { par, converged } = minimize(fn, start, { method });
    expect(converged).toBe(true);
    expectNear(par.map(Math.abs), size);
  });

  it.each<[string, Plain, number[], number[], number[]]>([
    ["one active bound", rosenbrock.value, [-2, -2], [0.5, Infinity], [0.5, 0.25]],
    ["a fixed parameter", rosenbrock.value, [0.5, -9], [0.5, 9], [0.5, 0.25]],
    ["bounds that the minimum clears", rosenbrock.value, [0, 0], [1.5, 1.01], [1, 1]],
    ["a corner", ([a, b]) => a - b, [0, 0], [1, 2], [0, 2]],
    ["an infinite slope at the bound", ([a, b]) => Math.sqrt(a) + (b - 1) ** 2, [0, 0], [9, 9], [0, 1]],
  ])("never leaves the bounds, with %s", (_, fn, lower, upper, expected) => {
    let strays = 0;
    const watched: Plain = (x) => ((strays += x.filter((v, i) => v < lower[i] || v > upper[i]).length), fn(x));
    const { par, converged } = minimize(watched, [0.3, 0.9], { method, lower, upper });
    expect([converged, strays]).toEqual([true, 0]);
    expectNear(par, expected);
  });

  it.each<[string, Plain, number[]]>([
    ["a slope", ([x, y]) => x + y * y, [1, 1]],
    ["an inflection", ([x]) => x ** 3, [0]],
    ["a pole", ([x]) => Math.log(x), [1]],
    ["an asymptote", ([x]) => Math.exp(-x), [0]],
    ["a slanting asymptote", ([x, y]) => 1 + Math.exp(-x - y) + (x - y - 1) ** 2, [0, 0]],
    ["a plateau", ([x]) => -Math.exp(-x * x), [50]],
    ["complete separation", logistic([1, 2, 3, 4, 5, 6], [0, 0, 0, 1, 1, 1]), [0, 0]],
    ["quasi-complete separation", logistic([1, 2, 3, 3, 5, 6], [0, 0, 0, 1, 1, 1]), [0, 0]],
  ])("claims no minimum on %s", (name, fn, start) => {
    const { converged, value } = minimize(fn, start, { method });
    // Off the plateau there is a true minimum, which a lucky search may find.
    expect(converged && !(name === "a plateau" && value < -0.999999)).toBe(false);
  });

  it("names the limit that stopped it", () => {
    const stopped = minimize(rosenbrock, [-1.2, 1], { method, maxIterations: 3 });
    expect(stopped).toMatchObject({ converged: false, reason: "iteration-limit", iterations: 3 });
    const spent = minimize(rosenbrock, [-1.2, 1], { method, maxEvaluations: 10 });
    expect(spent).toMatchObject({ converged: false, reason: "evaluation-limit", evaluations: 10 });
  });

  it("maximises, and traces the value with its own sign", () => {
    const lines: string[] = [];
    const options = { method, trace: true, hessian: true, onTrace: (line: string) => lines.push(line) };
    const { value, iterations, hessian } = maximize(([x]) => 5 - (x - 2) ** 2, [0], options);
    expectNear([value, hessian![0][0]], [5, -2]);
    expect(lines).toHaveLength(iterations + 1);
    expect([lines[0], lines.at(-1)]).toEqual([expect.stringMatching(/ 1$/), expect.stringMatching(/ 5$/)]);
  });
});

it("spends one evaluation on each of Newton's full steps", () => {
  const objective: Objective = {
    names: ["x"],
    value: ([x]) => Math.exp(x) - 3 * x,
    gradient: ([x]) => [Math.exp(x) - 3],
    hessian: ([x]) => [[Math.exp(x)]],
  };
  const { par, iterations, evaluations } = minimize(objective, [2]);
  expectNear(par, [Math.log(3)], 8);
  expect(evaluations).toBe(iterations + 1);
});

it("does not trust a wrong gradient", () => {
  const wrong = { value: rosenbrock.value, gradient: (x: readonly number[]) => rosenbrock.gradient(x).map((g) => -g) };
  expect(minimize(wrong, [-1.2, 1]).converged).toBe(false);
});

it("differentiates numerically, whatever the units", () => {
  const at = [-1.2, 0.7];
  expectNear(numericGradient(rosenbrock.value, at), rosenbrock.gradient(at), 7);
  expectNear(numericHessian(rosenbrock.value, at).flat(), rosenbrock.hessian(at).flat(), 5);
  const steep: Plain = ([x, y]) => Math.exp(1e9 * x + 1e-9 * y);
  const [dx, dy] = numericGradient(steep, [0, 0]);
  const [[dxx, dxy], [, dyy]] = numericHessian(steep, [0, 0]);
  expectNear([dx / 1e9, dy * 1e9, dxx / 1e18, dxy, dyy * 1e18], [1, 1, 1, 1, 1]);
});

it.each<[() => unknown, RegExp]>([
  [() => minimize(rosenbrock, [0, 0], { method: "newtn" as "newton" }), /Did you mean "newton"/],
  [() => minimize(rosenbrock, [0, 0], { lowr: 0 } as object), /Did you mean "lower"/],
  [() => minimize(rosenbrock, [0, NaN]), /element 2/],
  [() => minimize(rosenbrock, [0, 0], { lower: [1] }), /lower must be an array of 2 numbers/],
  [() => minimize(rosenbrock, [0, 0], { lower: 1, upper: [2, 0] }), /parameter 2/],
  [() => minimize(rosenbrock, [0, 0], { maxIterations: -1 }), /whole number/],
  [() => minimize(([x]) => Math.log(x), [-1]), /not finite at the start/],
  [() => minimize((() => "1") as never, [1]), /must return a number/],
  [() => minimize(null as never, [1]), /Expected a function/],
])("refuses bad input (%#)", (call, message) => {
  expect(call).toThrow(expect.objectContaining({ name: "TildefitError", message: expect.stringMatching(message) }));
});
