import { describe, expect, it } from "vitest";
import { gaussian, glm, glmAsync, mixture, poisson } from "../../../src";
import { simulateLevels, strict, sum, type Levels } from "./rows";

/** No maximum that the search returns may be below the one that is nearest to the truth. */
function expectHighest(levels: Levels, seed: number): void {
  const { data, start } = simulateLevels(levels, seed);
  const family = mixture(levels.isCount ? poisson : gaussian, { k: levels.prior.length });
  const fromTruth = glm("y ~ g", { data, family, start });
  expect(glm("y ~ g", { data, family, ...strict }).logLik).toBeGreaterThan(fromTruth.logLik - 1e-4);
}

const two = { prior: [0.7, 0.3], means: [0, 6] };
const oneRare: Levels = { count: 20_000, ...two, levels: [{ share: 0.004, means: [10, 26] }] };

const settings: Record<string, Levels> = {
  "one rare level": oneRare,
  "several rare levels, in some of which the components change order": {
    count: 20_000,
    ...two,
    levels: [
      { share: 0.004, means: [26, 10] },
      { share: 0.002, means: [-20, -9] },
      { share: 0.01, means: [6, 0] },
      { share: 0.2, means: [9, 2] },
    ],
  },
  "three components": {
    count: 12_000,
    prior: [0.5, 0.3, 0.2],
    means: [0, 6, 12],
    levels: [
      { share: 0.01, means: [30, 14, 22] },
      { share: 0.008, means: [-8, 3, -20] },
    ],
  },
  "Poisson components": {
    count: 20_000,
    isCount: true,
    prior: [0.7, 0.3],
    means: [1, 3],
    levels: [
      { share: 0.004, means: [4.5, 2] },
      { share: 0.003, means: [3, 5] },
    ],
  },
  "many levels in few rows": {
    count: 600,
    ...two,
    levels: Array.from({ length: 8 }, (_, level) => ({
      share: 0.06,
      means: [3 * level, 3 * level + (level % 2 ? 7 : -7)],
    })),
  },
  "large levels, and mixing weights that only all their rows tell apart": {
    count: 30_000,
    prior: [0.52, 0.48],
    means: [0, 6],
    levels: [1, 2, 3].map((level) => ({ share: 0.2, means: [level + 6, level] })),
  },
};

describe("components do not trade places within a level", () => {
  describe.each(Object.keys(settings))("with %s", (name) => {
    it.each([1, 2, 3])("from data seed %i", (seed) => expectHighest(settings[name], seed));
  });

  const { data, start } = simulateLevels(oneRare, 4);
  const family = mixture(gaussian);
  const { logLik } = glm("y ~ g", { data, family, start });
  const coded = <T>(usual: T, rare: T): T[] => data.g.map((level) => (level === "a" ? usual : rare));

  it.each([
    ["the reference level", coded("usual", "rare")],
    ["a number that is 0 or 0.0001", coded(0, 1e-4)],
    ["a number that is 0 or 10,000", coded(0, 1e4)],
    ["a number that is 2001 or 2000", coded(2001, 2000)],
  ])("that is %s", (_, g) => {
    expect(glm("y ~ g", { data: { y: data.y, g }, family, ...strict }).logLik).toBeCloseTo(logLik, 4);
  });

  it("whose rows come last in a stream", async () => {
    const rows = data.y.map((y, row) => ({ y, g: data.g[row] })).sort((a, b) => a.g.localeCompare(b.g));
    async function* chunks() {
      for (let first = 0; first < rows.length; first += 3000) yield rows.slice(first, first + 3000);
    }
    expect((await glmAsync("y ~ g", { data: chunks, family, ...strict })).logLik).toBeCloseTo(logLik, 4);
  });

  it("that has slopes of its own, along lines that cross", () => {
    const x = data.y.map((_, row) => ((row * 37) % 101) / 50 - 1);
    const y = data.y.map((own, row) =>
      data.g[row] === "a" ? own + x[row] : own < 18 ? own + 9 * x[row] : own - 16 - 9 * x[row],
    );
    const truth = { prior: two.prior, parameters: [[0, 6], [10, 4], [1, 1], [8, -10], [1, 1]] }; // prettier-ignore
    const options = { data: { ...data, x, y }, family, ...strict };
    expect(glm("y ~ g * x", options).logLik).toBeCloseTo(glm("y ~ g * x", { ...options, start: truth }).logLik, 4);
  });

  it("whose counts are all zero, where both coefficients are infinite", () => {
    const counts = simulateLevels(
      { ...settings["Poisson components"], levels: [{ share: 0.002, means: [-50, -50] }] },
      1,
    ).data;
    const model = glm("y ~ g", { data: counts, family: mixture(poisson), onWarning: () => undefined });
    expect(sum(counts.y.filter((_, row) => counts.g[row] !== "a"))).toBe(0);
    expect(model.parameters.values[1]).toEqual([-Infinity, -Infinity]);
    expect(model.tidy()[0].stdError).toBeGreaterThan(0);
  });
});
