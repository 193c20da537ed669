import { describe, expect, it } from "vitest";
import { binomial, gaussian, glm, loadModel, mixture, poisson, run, vcovHC, type MixtureModel } from "../../../src";
import { draw, heights, read, strict } from "./rows";

const quietly = { onWarning: () => undefined };

function tallied(values: readonly number[]): { y: number[]; n: number[] } {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return { y: [...counts.keys()], n: [...counts.values()] };
}

const expanded = ({ y, n }: { y: number[]; n: number[] }): number[] =>
  y.flatMap((value, row) => new Array<number>(n[row]).fill(value));

function expectSameMaximum(tally: MixtureModel, rows: MixtureModel): void {
  expect([tally.nobs, tally.dfResidual, tally.prior.length]).toEqual([rows.nobs, rows.dfResidual, rows.prior.length]);
  expect(tally.logLik).toBeCloseTo(rows.logLik, 4);
  expect(tally.bic).toBeCloseTo(rows.bic, 3);
}

describe("a tally is its expanded rows", () => {
  const waiting = read("faithful")
    .toRows()
    .map((row) => Number(row.waiting));
  const family = mixture(gaussian, { k: [1, 2, 3] });

  it.each([
    ["Old Faithful's waiting times", waiting],
    ["Davis's heights", heights],
  ])("in the table of k, for %s", (_, y) => {
    const [tally, rows] = [
      glm("y ~ 1", { data: tallied(y), weights: "n", family }),
      glm("y ~ 1", { data: { y }, family }),
    ];
    expectSameMaximum(tally, rows);
    rows.selection.forEach(({ bic }, i) => expect(tally.selection[i].bic).toBeCloseTo(bic, 3));
  });

  it("for Hasselblad's counts of death notices", () => {
    const data = { y: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], n: [162, 267, 271, 185, 111, 61, 27, 8, 3, 1] };
    const options = { family: mixture(poisson, { k: 3 }), ...quietly };
    const tally = glm("y ~ 1", { data, weights: "n", ...options });
    expect(tally.logLik).toBeCloseTo(-1989.9271, 3);
    expectSameMaximum(tally, glm("y ~ 1", { data: { y: expanded(data) }, ...options }));
  });

  it("where the rows are too many for one search", () => {
    const y = draw(6000, 3, (random, row) => Math.round(row % 3 ? 10 + 2 * random.normal() : 11 + 3 * random.normal()));
    const options = { family: mixture(gaussian, { k: 3 }), ...quietly };
    expectSameMaximum(
      glm("y ~ 1", { data: tallied(y), weights: "n", ...options }),
      glm("y ~ 1", { data: { y }, ...options }),
    );
  });

  it("where each of many rows is a proportion of its weight", () => {
    const data = { s: [0, 1, 2, 3, 4, 5], n: [900, 700, 400, 500, 800, 600] };
    const y = expanded({ y: data.s, n: data.n }).map((successes) => successes / 5);
    const tally = glm("cbind(s, 5 - s) ~ 1", { data, weights: "n", family: mixture(binomial), ...strict });
    expectSameMaximum(
      tally,
      glm("y ~ 1", { data: { y }, weights: y.map(() => 5), family: mixture(binomial), ...strict }),
    );
  });

  it("where a few rows of thousands hold a whole component", () => {
    const y = draw(6000, 1, (random, row) =>
      row < 12 ? 1 + 0.1 * random.normal() : 3 * (row % 2) + 2 * random.normal(),
    );
    const data = { y, n: y.map((_, row) => (row < 12 ? 400 : 1)) };
    const options = { family: mixture(gaussian), ...strict };
    expectSameMaximum(
      glm("y ~ 1", { data, weights: "n", ...options }),
      glm("y ~ 1", { data: { y: expanded(data) }, ...options }),
    );
  });

  it("when it is saved, and in a script", () => {
    const data = tallied(waiting);
    const model = glm("y ~ 1", { data, weights: "n", family });
    const loaded = loadModel(JSON.stringify(model));
    expect([loaded.nobs, loaded.bic]).toEqual([272, model.bic]);
    const script =
      'm = glm(y ~ 1, mixture(gaussian), d, weights = n)\nc(nobs(m), attr(logLik(m), "nobs"), round(BIC(m)), length(fitted(m)))';
    expect(run(script, { d: data }).output.trim()).toBe("[1]  272  272 2096   51");
    expect(vcovHC(model, { type: "HC0" }).values.flat().every(Number.isFinite)).toBe(true);
  });

  it("but weights that are scaled down leave the rows as many, and the estimates as they were", () => {
    const options = { data: { y: waiting }, family: mixture(gaussian), ...strict };
    const [scaled, plain] = [glm("y ~ 1", { ...options, weights: waiting.map(() => 1 / 272) }), glm("y ~ 1", options)];
    expect(scaled.nobs).toBe(272);
    plain.coefficients.values.forEach((value, j) => expect(scaled.coefficients.values[j]).toBeCloseTo(value, 4));
  });
});

describe("the table of k", () => {
  const x = draw(2500, 1, (random) => random.normal());
  it.each([
    ["few rows", "y ~ 1", { y: heights }],
    [
      "samples whose size grows with k",
      "y ~ poly(x, 5)",
      { x, y: draw(2500, 2, (random, row) => (row % 2) * x[row] + random.normal()) },
    ],
  ])(
    "has in each row the fit of that k alone, on %s",
    (_, formula, data) => {
      const fit = (k: number[]): MixtureModel => glm(formula, { data, family: mixture(gaussian, { k }), ...quietly });
      expect(fit([1, 2, 3, 4]).selection).toEqual([1, 2, 3, 4].flatMap((k) => fit([k]).selection));
    },
    30_000,
  );

  it("is a frame in scripts", () => {
    const script =
      "m = glm(waiting ~ 1, mixture(gaussian, k = 1:3), d)\ns = m$selection\ncat(names(s), s$df, s$BIC[2] == BIC(m))";
    expect(run(script, { d: read("faithful") }).output.trim()).toBe("k df logLik AIC BIC 2 5 8 TRUE");
  });
});

describe("a mixture that is not identified", () => {
  const expectNoErrors = (model: MixtureModel): void => {
    expect(model.tidy().filter(({ stdError }) => !Number.isNaN(stdError))).toEqual([]);
    expect(model.warnings.map(({ message }) => message).join()).toMatch(/no standard errors/);
  };

  it.each(["low ~ smoke", "low ~ smoke + ui", "low ~ factor(race) + smoke", "low ~ factor(race) * smoke"])(
    "has no standard errors, as in %s",
    (formula) => {
      for (const seed of [1, 2, 3])
        expectNoErrors(glm(formula, { data: read("birthwt"), family: mixture(binomial), seed, ...quietly }));
    },
  );

  it("has none with two trials in a row, but has them with three", () => {
    const fit = (trials: number, n: number[]): MixtureModel => {
      const data = { y: [...n.keys()], n };
      return glm(`cbind(y, ${trials} - y) ~ 1`, { data, weights: "n", family: mixture(binomial), ...quietly });
    };
    expectNoErrors(fit(2, [50, 25, 40]));
    expect(
      fit(3, [50, 25, 22, 40])
        .tidy()
        .every(({ stdError }) => stdError > 0),
    ).toBe(true);
  });

  it("is not one with a component at infinity, whose other components keep theirs", () => {
    const x = draw(400, 1, (random) => random.below(5) - 2);
    const y = draw(400, 2, (random, row) => (row % 3 ? Math.round(20 + 3 * x[row] + 4 * random.normal()) : 0));
    const rows = glm("y ~ x", { data: { x, y }, family: mixture(poisson), ...quietly }).tidy();
    const positive = glm("y ~ x", { data: { x, y }, subset: "y > 0", family: poisson }).tidy();
    expect(rows[0].estimate).toBe(-Infinity);
    expect(rows[3].stdError).toBeCloseTo(positive[1].stdError, 5);
  });
});
