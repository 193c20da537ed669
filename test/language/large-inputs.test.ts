// The routines for long vectors, against plain definitions, at lengths that reach each of their branches.
import { describe, expect, test } from "vitest";
import { run } from "../../src/index";
import { DistinctNumbers } from "../../src/numeric/grouping";
import { sortedRows } from "../../src/numeric/ordering";
import { crossInto, multiplyInto } from "../../src/numeric/products";
import { createRandom } from "../../src/numeric/random";

const random = createRandom(1);
const ODD = [NaN, -NaN, 0, -0, Infinity, -Infinity, 5e-324, -5e-324, Number.MAX_VALUE, -Number.MAX_VALUE, 1, -1];

const draws: Record<string, () => number> = {
  "normal values": () => random.normal(),
  "whole numbers": () => random.below(9) - 4,
  "values that differ in the last bits": () =>
    (random.below(2) ? 1 : -1) * (1 + random.below(2 ** 12) * 2 ** (random.below(20) - 52)),
  "any magnitude": () => random.normal() * 2 ** (random.below(2000) - 1000),
  "special values": () => ODD[random.below(ODD.length)],
};

const drawn = (length: number, draw: () => number): Float64Array => Float64Array.from({ length }, draw);

describe.each(Object.entries(draws))("%s", (_, draw) => {
  test.each([0, 1, 39, 40, 700, 70_000])("%i are ordered as by a stable comparison sort", (length) => {
    const keys = [drawn(length + 1, draw).subarray(1), drawn(length, draws["whole numbers"])];
    const sign = random.below(2) ? 1 : -1;
    const compare = (a: number, b: number): number =>
      +Number.isNaN(a) - +Number.isNaN(b) || sign * (+(a > b) - +(a < b));
    const expected = [...keys[0].keys()].sort(
      (a, b) => compare(keys[0][a], keys[0][b]) || compare(keys[1][a], keys[1][b]),
    );
    expect(sortedRows(keys, sign < 0).join()).toBe(expected.join());
  });

  test.each([0, 8, 9, 5000])("%i are told apart as by a Map", (length) => {
    const [values, wanted] = [drawn(length, draw), drawn(50, draw)];
    const codes = new Map([...new Set(values)].map((value, code) => [value, code]));
    const position = (value: number): number => values.findIndex((other) => other === value || Object.is(other, value));
    const distinct = new DistinctNumbers(values);
    expect([...distinct.codes]).toEqual([...values].map((value) => codes.get(value)));
    expect([...distinct.firstRows]).toEqual([...codes.keys()].map(position));
    expect(distinct.positionsOf(wanted)).toEqual(wanted.map((value) => position(value) + 1 || NaN));
  });
});

test.each([
  [1, 1, 1],
  [3, 0, 2],
  [1027, 5, 3],
  [5, 1027, 3],
  [99, 50, 53],
])("products of %i x %i by %i columns of whole numbers are exact", (height, inner, width) => {
  const matrix = (rows: number, length: number, draw = draws["whole numbers"]): Float64Array[] =>
    Array.from({ length }, () => drawn(rows, draw));
  const [a, b] = [matrix(height, inner), matrix(inner, width)];
  const rowsOfA = Array.from({ length: height }, (_, i) => Float64Array.from(a, (column) => column[i]));
  const products = (into: typeof crossInto, left: Float64Array[], right: Float64Array[]): string => {
    const out = matrix(height, right.length, () => 0);
    into(out, left, right, () => undefined);
    return out.join(";");
  };
  const expected = (right: Float64Array[]): string =>
    right.map((column) => rowsOfA.map((row) => row.reduce((sum, value, k) => sum + value * column[k], 0))).join(";");
  expect(products(multiplyInto, a, b)).toBe(expected(b));
  expect(products(crossInto, rowsOfA, b)).toBe(expected(b));
  expect(products(crossInto, rowsOfA, rowsOfA)).toBe(expected(rowsOfA));
});

test("a column's correlation with itself is exactly 1", () => {
  const script = "set.seed(1); X <- matrix(rnorm(7 * 2500, 1e6), 2500); c(diag(cor(X)), cor(X[, 1], X[, 1]))";
  expect(run(script).value).toEqual(new Array(8).fill(1));
});

test("a column with a gap still has a correlation of 1 with itself, as in R", () => {
  expect(run("sum(diag(cor(cbind(1:3, c(1, NA, 2)))))").value).toBe(2);
});
