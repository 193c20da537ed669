import { describe, expect, test } from "vitest";
import { defineFamily, fit } from "tildefit";
import { createRandom } from "../../src/numeric/random";

const silent = { onWarning: () => undefined };

/** A column that is `unit` in 20 rows and otherwise 0, and a response drawn with each row's mean. */
function rare(rows: number, unit: number, mean: (isRare: boolean) => number) {
  const random = createRandom(rows);
  const z = new Float64Array(rows);
  for (let k = 0; k < 20; k++) z[random.below(rows)] = unit;
  return { z, x: z.map(random.normal), y: z.map((value) => Math.ceil(-mean(value > 0) * Math.log(random.uniform()))) };
}

describe.each([3000, 30_000])("among %d rows, a column that is zero in all but 20", (rows) => {
  // With one two-valued predictor, each group's fitted mean is its average, under every family and link.
  const families = [
    "poisson",
    "poisson('sqrt')",
    "quasipoisson('sqrt')",
    "poisson('identity')",
    "Gamma",
    "Gamma('log')",
    "gaussian('log')",
    "gaussian('inverse')",
    "inverse.gaussian('log')",
  ];
  test.each(families)("has the average of those rows under %s", (family) => {
    for (const [unit, common, few] of [
      [1e4, 1e6, 5],
      [1e-4, 5, 5000],
      [250, 5, 100],
    ]) {
      const data = rare(rows, unit, (isRare) => (isRare ? few : common));
      const theirs = data.y.filter((_, row) => data.z[row] > 0);
      const [mean] = fit(`glm(y ~ z, ${family})`, data).predict({ z: [unit] }, { type: "response" });
      expect(mean / (theirs.reduce((sum, y) => sum + y) / theirs.length), `${unit}, ${common}, ${few}`).toBeCloseTo(
        1,
        2,
      );
    }
  });

  const own = [
    defineFamily({
      name: "counts",
      parameters: { mu: "log", size: "log" },
      support: "count",
      logDensity: "dnbinom(y, size = size, mu = mu, log = TRUE)",
    }),
  ];
  test.each([
    "glm(y > 2 ~ x + z, binomial)",
    "glm(y ~ x + z, poisson)",
    "glm.nb(y ~ x + z)",
    "hurdle(y - (y == 1) ~ x | z)",
    "glm(y ~ x + z, counts)",
  ])("has a coefficient of minus infinity in %s if their responses are 0", (call) => {
    for (const unit of [1e-4, 1e4]) {
      const data = rare(rows, unit, () => 4);
      const model = fit(
        call,
        { ...data, y: data.y.map((y, row) => (data.z[row] ? 0 : y)) },
        { ...silent, families: own },
      );
      expect(model.tidy().find(({ term }) => /(^|_)z$/.test(term))?.estimate).toBe(-Infinity);
      expect(model.warnings.map(({ code }) => code)).toEqual(["separation"]);
    }
  });
});

test("the inverse Gaussian's plateau is not taken for the maximum, though IRLS leaps onto it from every start", () => {
  const z = Array.from({ length: 15_000 }, (_, row) => Number(row < 4));
  const y = z.map((isRare, row) => (isRare ? [2, 5000, 7000, 7998][row] : 1 + (row % 9)));
  const [mean] = fit("glm(y ~ z, inverse.gaussian('log'))", { y, z }).predict({ z: [1] }, { type: "response" });
  expect(mean / 5000).toBeCloseTo(1, 3);
});

test("separation is found in a column with a period of two rows", () => {
  const { uniform } = createRandom(1);
  const z = Array.from({ length: 1000 }, (_, row) => 250 * (row % 2));
  const model = fit("glm(y ~ z, binomial)", { z, y: z.map((value) => Number(!value && uniform() < 0.4)) }, silent);
  expect(model.coefficients.values[1]).toBe(-Infinity);
});
