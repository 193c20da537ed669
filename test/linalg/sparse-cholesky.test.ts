import { CholeskyDecomposition, inverse, Matrix } from "ml-matrix";
import { expect, test } from "vitest";
import { SparseCholesky } from "../../src/linalg/sparse-cholesky";
import { runSync } from "../../src/task";
import { createRandom } from "../../src/numeric/random";

const random = createRandom(2);
const closeTo = (values) => Array.from(values, (value) => expect.closeTo(value, 9));

test.each([
  [30, 30],
  [30, 0],
  [40, 33],
  [80, 16],
  [131, 20],
])("a matrix of %i columns, %i of them sparse, has the dense determinant, solution and inverse", (size, leading) => {
  // Z'Z, where each row of Z has three entries.
  const z = Matrix.zeros(size, size);
  for (let row = 0; row < size; row++) for (let k = 0; k < 3; k++) z.set(row, random.below(size), random.normal());
  const gram = z.transpose().mmul(z);
  const cells = gram
    .to2DArray()
    .flatMap((row, i) => row.flatMap((value, j) => (value !== 0 && j <= i ? [[i, j]] : [])));
  const factor = runSync(
    SparseCholesky.withPattern(size, leading, [[0, 1].map((side) => Int32Array.from(cells, (cell) => cell[side]))]),
  );

  for (const scale of [1, 7]) {
    const matrix = Matrix.mul(gram, scale).add(Matrix.eye(size));
    const logDet = new CholeskyDecomposition(matrix).lowerTriangularMatrix
      .diag()
      .reduce((sum, root) => sum + 2 * Math.log(root), 0);
    expect(runSync(factor.factor([Float64Array.from(cells, ([i, j]) => scale * gram.get(i, j))]))).toBeCloseTo(
      logDet,
      9,
    );
    const [b, inverted] = [Array.from({ length: size }, () => random.normal()), inverse(matrix)];
    expect([...factor.solve(Float64Array.from(b))]).toEqual(closeTo(inverted.mmul(Matrix.columnVector(b)).to1DArray()));
    expect([...runSync(factor.invert())[0]]).toEqual(closeTo(cells.map(([i, j]) => inverted.get(i, j))));
  }
});

test.each([0, 2])(
  "a matrix that is not positive definite has no log-determinant, with %i sparse columns",
  (leading) => {
    const factor = runSync(SparseCholesky.withPattern(2, leading, [[Int32Array.of(1), Int32Array.of(0)]]));
    expect(runSync(factor.factor([Float64Array.of(3)]))).toBeNaN();
  },
);
