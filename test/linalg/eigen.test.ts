import { expect, test } from "vitest";
import { symmetricEigen } from "../../src/linalg/eigen";

const entries: Record<string, (i: number, j: number) => number> = {
  indefinite: (i, j) => Math.sin((i + 1) * (j + 1)),
  "of rank one": () => 1,
  diagonal: (i, j) => (i === j ? (i % 3) - 1 : 0),
  zero: () => 0,
  "with no diagonal": (i, j) => Number(Math.abs(i - j) === 1),
  graded: (i, j) => 10 ** -(i + j) / (1 + i + j),
};

test.each(Object.keys(entries))(
  "a matrix that is %s has Av = λv, with orthonormal vectors and rising values",
  (name) => {
    for (const size of [1, 2, 3, 30]) {
      const rows = Array.from({ length: size }, (_, i) => Array.from({ length: size }, (_, j) => entries[name](i, j)));
      const { values, vectors } = symmetricEigen(rows.flat(), size);
      const dot = (x: ArrayLike<number>, y: Float64Array): number => y.reduce((sum, entry, i) => sum + entry * x[i], 0);
      expect(values).toEqual(values.toSorted((a, b) => a - b));
      vectors.forEach((vector, k) => {
        rows.forEach((row, i) => expect(dot(row, vector)).toBeCloseTo(values[k] * vector[i], 12));
        vectors.forEach((other, l) => expect(dot(other, vector)).toBeCloseTo(Number(k === l), 13));
      });
    }
  },
);
