import { expect, test } from "vitest";
import { glm, lm, poisson } from "tildefit";
import { createContext } from "../../src/context";
import { underDeadline } from "../../src/deadline";
import { cholesky, invertCholesky } from "../../src/linalg/cholesky";
import { createRandom } from "../../src/numeric/random";

const random = createRandom(3);
const normals = (length) => Float64Array.from({ length }, () => random.normal());
const named = (columns) => Object.fromEntries(columns.map((x, j) => [`x${j}`, x]));
const estimated = (model) => model.tidy().filter(({ estimate }) => !Number.isNaN(estimate));
const quietly = { onWarning: () => undefined };

test("of far more columns than rows, the first ones fit every row", () => {
  const data = { y: normals(50), ...named(Array.from({ length: 1500 }, () => normals(50))) };
  const model = lm("y ~ .", { data, ...quietly });
  expect(estimated(model).map(({ term }) => term)).toEqual(["(Intercept)", ...Object.keys(data).slice(1, 50)]);
  model.predict(data).forEach((value, row) => expect(value).toBeCloseTo(data.y[row], 8));
});

test("columns that add something are found among many that do not", () => {
  const ROWS = 40;
  const own = new Map([0, 1, 45, 170, 299].map((j) => [j, normals(ROWS).map((x) => x + (j === 170 ? 1e4 : 0))]));
  const columns = Array.from({ length: 300 }, (_, j) => {
    const earlier = [...own].filter(([k]) => k < j).map(([, x]) => x);
    return (
      own.get(j) ?? new Float64Array(ROWS).map((_, row) => earlier.reduce((sum, x, k) => sum + x[row] / (j + k), 1))
    );
  });
  const data = { y: normals(ROWS).map((x) => Math.round(3 * Math.exp(x / 2))), ...named(columns) };
  const options = { data, family: poisson, ...quietly };
  const [all, few] = [glm("y ~ .", options), glm("y ~ x0 + x1 + x45 + x170 + x299", options)];
  expect(estimated(all).map(({ term }) => term)).toEqual(few.coefficients.names);
  few.tidy().forEach(({ estimate, stdError }, j) => {
    expect(estimated(all)[j].estimate / estimate).toBeCloseTo(1, 7);
    expect(estimated(all)[j].stdError / stdError).toBeCloseTo(1, 7);
  });
  expect(all.predict(data)[3]).toBeCloseTo(few.predict(data)[3], 7);
});

test("a factorisation and an inverse answer to the deadline", () => {
  const SIZE = 100;
  const matrix = new Float64Array(SIZE * SIZE).map((_, i) => (i % (SIZE + 1) === 0 ? 2 : 1));
  const late = createContext({ signal: AbortSignal.abort() });
  const factor = cholesky(matrix, SIZE);
  expect(() => underDeadline(late, () => cholesky(matrix, SIZE))).toThrow(/cancelled/);
  expect(() => underDeadline(late, () => invertCholesky(factor))).toThrow(/cancelled/);
});
