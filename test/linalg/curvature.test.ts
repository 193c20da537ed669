import { determinant, inverse, Matrix } from "ml-matrix";
import { describe, expect, test } from "vitest";
import { cholesky, choleskyInAnyOrder, invertCholesky, regressionOf } from "../../src/linalg/cholesky";
import { blockOf, DenseCurvature } from "../../src/linalg/curvature";
import { createRandom } from "../../src/numeric/random";
import { Workspace } from "../../src/numeric/workspace";

const random = createRandom(1);
const gramOf = (x: Matrix) => Float64Array.from(x.transpose().mmul(x).to1DArray());
const expectClose = (found: ArrayLike<number>, expected: ArrayLike<number>) =>
  expect(Array.from(found)).toEqual(Array.from(expected, (x) => expect.closeTo(x, 9)));

/** Three dense columns, and then an indicator for each level. */
const designOf = (levels: number) =>
  new Matrix(
    Array.from({ length: 4 * levels + 4 }, (_, row) =>
      Array.from({ length: 3 + levels }, (_, j) => (j < 3 ? random.normal() : Number(row % levels === j - 3))),
    ),
  );

describe.each([
  ["in order", 4],
  ["with a factor's levels first", 70],
])("a matrix that is factored %s", (_, levels) => {
  const gram = gramOf(designOf(levels));
  const size = 3 + levels;
  const matrix = Matrix.from1DArray(size, size, gram);
  const curvature = DenseCurvature.of(gram);

  test("is reordered only if it is large", () =>
    expect(choleskyInAnyOrder(gram, size).lead).toBe(levels < 64 ? 0 : levels));

  test("solves", () => {
    const x = Array.from({ length: size }, random.normal);
    expectClose(curvature.solve(matrix.mmul(Matrix.columnVector(x)).to1DArray()), x);
  });

  test("has the inverse and the determinant of an LU decomposition", () => {
    expectClose(curvature.inverseBlock(), inverse(matrix).to1DArray());
    expectClose(curvature.inverseBlock([5, 1]), inverse(matrix).selection([5, 1], [5, 1]).to1DArray());
    expect(curvature.logDet()).toBeCloseTo(Math.log(determinant(matrix)), 9);
    expectClose(curvature.diagonal(), matrix.diag());
  });
});

describe("a column that the earlier ones determine", () => {
  const rows = Array.from({ length: 9 }, () => [random.normal(), random.normal(), random.normal()]);
  const gram = gramOf(new Matrix(rows.map(([a, b, c]) => [a, b, 2 * a - b, c])));
  const curvature = DenseCurvature.of(gram, { tolerance: 1e-10 });

  test("is singular, with its regression on them", () => {
    expect(curvature.singular).toEqual([2]);
    expectClose(regressionOf(cholesky(gram, 4, 1e-10), 2), [2, -1]);
    expectClose(curvature.nullVector(2), [-2, 1, 1, 0]);
  });

  test("is held, so that the rest is the matrix without it", () => {
    const rest = Matrix.from1DArray(3, 3, gramOf(new Matrix(rows)));
    expectClose(curvature.inverseBlock([0, 1, 3]), inverse(rest).to1DArray());
    expect([curvature.solve([1, 1, 1, 1])[2], curvature.logDet()]).toEqual([
      0,
      expect.closeTo(Math.log(determinant(rest)), 9),
    ]);
  });
});

describe.each([
  [64, 0],
  [101, 0],
  [1, 63],
  [0, 68],
  [0, 69],
  [2, 97],
  [55, 50],
])("a large matrix of %i dense columns and %i levels", (dense, levels) => {
  const size = dense + levels;
  const rows = Array.from({ length: 3 * size }, (_, row) =>
    Array.from({ length: size }, (_, j) => (j < dense ? random.normal() : Number(row % levels === j - dense))),
  );
  const expected = inverse(Matrix.from1DArray(size, size, gramOf(new Matrix(rows)))).to1DArray();
  const widened = rows.map((row) => [
    ...row.slice(0, 7),
    row[2] - 3 * row[5],
    ...row.slice(7, 40),
    0,
    ...row.slice(40),
  ]);
  const kept = [...widened[0].keys()].filter((j) => j !== 7 && j !== 41);

  test.each([cholesky, choleskyInAnyOrder])(
    "has the inverse of an LU decomposition, whatever was in memory",
    (factor) => {
      Workspace.lend((space) => space.fill(space.allocate(2 ** 17), 2 ** 17, NaN));
      expectClose(invertCholesky(factor(gramOf(new Matrix(rows)), size)), expected);
    },
  );

  test("passes over a column of zeros and one that the earlier ones determine", () => {
    const factor = cholesky(gramOf(new Matrix(widened)), size + 2, 1e-10);
    expect(factor.weak).toEqual([7, 41]);
    expectClose(regressionOf(factor, 7), [0, 0, 1, 0, 0, -3, 0]);
    expectClose(blockOf(invertCholesky(factor), kept), expected);
    expectClose(blockOf(invertCholesky(factor), [7, 41, 0]), [0, 0, 0, 0, 0, 0, 0, 0, expected[0]]);
  });

  test("has a generalised inverse in any order", () => {
    const gram = gramOf(new Matrix(widened));
    const factor = choleskyInAnyOrder(gram, size + 2, 1e-10);
    const [a, g] = [gram, invertCholesky(factor)].map((entries) => Matrix.from1DArray(size + 2, size + 2, entries));
    expect(factor.weak).toHaveLength(2);
    expect(a.mmul(g).mmul(a).sub(a).abs().max()).toBeLessThan(1e-8);
  });
});

test("a pivot is judged against its own diagonal entry, in any units, or against a given scale", () => {
  const matrix = Float64Array.of(1e20, 0, 0, 1e-20);
  expect(DenseCurvature.of(matrix, { tolerance: 1e-8 }).singular).toEqual([]);
  expect(DenseCurvature.of(matrix, { tolerance: 1e-8, scales: Float64Array.of(1e30, 1e-20) }).singular).toEqual([0]);
});

test("an indefinite matrix is not taken for a definite one", () => {
  expect(DenseCurvature.of(Float64Array.of(1, 2, 2, 1))).toMatchObject({ singular: [1], pivots: [1, -3] });
});
