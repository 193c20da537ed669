import { determinant, inverse, Matrix } from "ml-matrix";
import { describe, expect, test } from "vitest";
import { cholesky, choleskyInAnyOrder, regressionOf } from "../../src/linalg/cholesky";
import { DenseCurvature } from "../../src/linalg/curvature";
import { createRandom } from "../../src/numeric/random";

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

test("a pivot is judged against its own diagonal entry, in any units, or against a given scale", () => {
  const matrix = Float64Array.of(1e20, 0, 0, 1e-20);
  expect(DenseCurvature.of(matrix, { tolerance: 1e-8 }).singular).toEqual([]);
  expect(DenseCurvature.of(matrix, { tolerance: 1e-8, scales: Float64Array.of(1e30, 1e-20) }).singular).toEqual([0]);
});

test("an indefinite matrix is not taken for a definite one", () => {
  expect(DenseCurvature.of(Float64Array.of(1, 2, 2, 1))).toMatchObject({ singular: [1], pivots: [1, -3] });
});
