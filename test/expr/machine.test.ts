import fc from "fast-check";
import { expect, test } from "vitest";
import { differentiate } from "../../src/expr/differentiate";
import { applyPrimitive, computeColumns } from "../../src/expr/machine";
import { template } from "../../src/expr/substitute";

const apply = (name, ...args) => [
  ...applyPrimitive(
    name,
    args.map((arg) => Float64Array.from(arg)),
  ),
];
const at = (expr, x) => computeColumns([expr], new Map([["x", Float64Array.of(x)]]), 1)[0][0];

test.each(["exp", "expm1", "log", "log1p"])("%s is within a few units in the last place of the engine's", (name) => {
  const edges = [0, 1, -1, NaN, Infinity, -Infinity, 5e-324, 1e-310, 709.7, 709.8, -708.5, -745, -746, 1.7e308];
  const ordinary = fc.sample(fc.integer({ min: -1e9, max: 1e9 }), { seed: 1, numRuns: 3000 });
  const values = [...edges, ...ordinary.flatMap((k) => [k / 1e9, k / 1.4e6]), ...fc.sample(fc.double(), { seed: 1 })];
  const wrong = apply(name, values).filter((actual, i) => {
    const expected = Math[name](values[i]);
    return !Object.is(actual, expected) && !(Math.abs(actual - expected) <= 9e-16 * Math.abs(expected) + 5e-324);
  });
  expect(wrong).toEqual([]);
});

test("logic follows R's rules for NA", () => {
  expect(apply("&", [0, 1, NaN, 2], [NaN, NaN, 0, 3])).toEqual([0, NaN, 0, 1]);
  expect(apply("|", [0, 1, 0], [NaN, NaN, 0])).toEqual([NaN, 1, 0]);
  expect(apply(">", [1, 2, NaN], [1])).toEqual([0, 1, NaN]);
  expect(apply("ifelse", [1, 0, NaN], [5, NaN, 5], [NaN, 6, 6])).toEqual([5, 6, NaN]);
  expect(apply("%%", [-7, 7], [3, -3])).toEqual([2, -2]);
});

test.each([
  "x^3 / (1 + exp(-x))",
  "lgamma(2 * x) - xlogy(x, 1 + x)",
  "logaddexp(x, -x^2) * log1mexp(-x)",
  "ifelse(x > 1, 0, sqrt(x)) + 2^x",
  "logpnorm(x) + logpgumbel(x) + log1pexp(x) + qnorm(logistic(x))",
])("the derivatives of %s agree with differences", (text) => {
  for (const expr of [template(text), differentiate(template(text), "x")]) {
    const slope = (at(expr, 0.7 + 1e-6) - at(expr, 0.7 - 1e-6)) / 2e-6;
    expect(at(differentiate(expr, "x"), 0.7)).toBeCloseTo(slope, 7);
  }
});
