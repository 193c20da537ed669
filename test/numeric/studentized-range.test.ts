import { expect, test } from "vitest";
import { pAdjust } from "../../src/numeric/adjust-p";
import { fCdf } from "../../src/numeric/distributions";
import { studentizedRangeCdf, studentizedRangeQuantile } from "../../src/numeric/studentized-range";

test.each([1, 2.5, 7, 100, 1e5, Infinity])("the range of two means is √2 |t|, far into both tails, on %d df", (df) => {
  for (const upper of [false, true]) {
    for (const q of [1e-6, 0.01, 1, 4, 15, 40]) {
      expect(studentizedRangeCdf(2, df, upper)(q) / fCdf((q * q) / 2, 1, df, upper)).toBeCloseTo(1, 9);
    }
  }
});

test.each([
  // From R's ptukey, which has about eight decimals.
  [1, 10, 20, 8.73296948498e-4],
  [3.5, 3, 44, 0.955383125859],
  [8, 5, 10, 0.998474953435],
  [3, 100, 1000, 5.0232442543e-6],
  [5, 20, 2, 0.574074139394],
  [4, 4, Infinity, 0.975816684675],
])("P(Q < %d) for %d means on %d df", (q, count, df, wanted) => {
  expect(studentizedRangeCdf(count, df)(q)).toBeCloseTo(wanted, 7);
  expect(studentizedRangeCdf(count, df)(q) + studentizedRangeCdf(count, df, true)(q)).toBeCloseTo(1, 11);
});

test("far out, one pair at a time exceeds the range", () => {
  expect(studentizedRangeCdf(10, Infinity, true)(30) / fCdf(450, 1, Infinity, true)).toBeCloseTo(45, 8);
});

test.each([1e-30, 1e-5, 0.05, 0.5, 0.9])("the quantile of %d inverts each tail", (p) => {
  for (const [count, df, upper] of [
    [3, 5, true],
    [50, 30, true],
    [4, 10, false],
    [2, Infinity, true],
  ] as const) {
    const q = studentizedRangeQuantile(p, count, df, upper);
    expect(studentizedRangeCdf(count, df, upper)(q) / p).toBeCloseTo(1, 9);
  }
});

test.each([
  // From R's p.adjust.
  ["hommel", undefined, [0.05, 0.08, NaN, 0.06, 0.2, 0.03, 0.08]],
  ["hommel", 9, [0.08, 0.2, NaN, 0.15, 0.8, 0.045, 0.2]],
  ["BY", undefined, [0.0735, 0.1176, NaN, 0.1176, 0.49, 0.0735, 0.1176]],
  ["hochberg", 8, [0.07, 0.16, NaN, 0.16, 0.6, 0.04, 0.16]],
] as const)("p-values by %s, out of %s", (method, n, wanted) => {
  const adjusted = pAdjust([0.01, 0.04, NaN, 0.03, 0.2, 0.005, 0.04], method, n);
  expect(adjusted.map((p) => Number(p.toFixed(12)))).toEqual(wanted);
});

test("what is no p-value is refused", () => {
  expect(() => pAdjust([0.5, 2])).toThrow(/from 0 to 1/);
  expect(() => pAdjust([0.5, 0.2], "holm", 1)).toThrow(/no less than/);
});
