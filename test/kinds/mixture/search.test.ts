import { describe, expect, it } from "vitest";
import { binomial, Gamma, gaussian, glm, glmAsync, mixture, poisson, type MixtureModel } from "../../../src";
import { draw, heights, read, strict } from "./rows";

const two = mixture(gaussian, { k: 2 });
const quietly = { onWarning: () => undefined };

describe("the search for the highest maximum", () => {
  it.each([1, 2, 3, 4, 5])(
    "finds the narrow component of Davis's heights from seed %i, and lists the other",
    (seed) => {
      const model = glm("y ~ 1", { data: { y: heights }, family: two, seed, ...strict });
      expect(model.logLik).toBeCloseTo(-717.27725, 4);
      expect(model.parameters.values[0][0]).toBeCloseTo(163.76, 2);
      expect(model.maxima[1].logLik).toBeCloseTo(-717.95243, 4);
      expect(model.summary()).toMatch(/Other local maxima:[^]*-717\.95243/);
    },
  );

  it("gives the same answer to the same call", () => {
    const fit = () => glm("art ~ ment", { data: read("biochemists"), family: mixture(poisson, { k: 2 }) });
    expect(JSON.stringify(fit())).toBe(JSON.stringify(fit()));
  });

  it.each([
    { kind: "rare", count: 200, rows: 5, mean: 6, sigma: 0.5 },
    { kind: "tight", count: 200, rows: 30, mean: 0.5, sigma: 0.01 },
    { kind: "rare, tight and far", count: 100, rows: 3, mean: 50, sigma: 0.001 },
    { kind: "far, and too rare for a sample", count: 40_000, rows: 4, mean: 40, sigma: 1 },
  ])("finds a component that is $kind", ({ count, rows, mean, sigma }) => {
    const y = draw(count, 7, (random, row) => (row < rows ? mean + sigma * random.normal() : random.normal()));
    const parameters = [
      [0, mean],
      [1, sigma],
    ];
    const fromTruth = glm("y ~ 1", { data: { y }, family: two, start: { prior: [count, rows], parameters } });
    const model = glm("y ~ 1", { data: { y }, family: two, ...strict });
    expect(model.logLik).toBeCloseTo(fromTruth.logLik, 5);
    expect(Math.abs(model.prior[1] * count - rows)).toBeLessThan(0.5 + rows / 10);
  });

  it("passes over a spike on two rows that are nearly tied", () => {
    const y = [...heights, 171.3, 171.30001];
    const spike = {
      prior: [200, 2],
      parameters: [
        [170, 171.300005],
        [9, 5e-6],
      ],
    };
    const model = glm("y ~ 1", { data: { y }, family: two, ...strict });
    expect(glm("y ~ 1", { data: { y }, family: two, start: spike, ...quietly }).logLik).toBeGreaterThan(model.logLik);
    expect(Math.min(...model.parameters.values[1])).toBeGreaterThan(2);
  });

  it.each([1e-9, 1e9])("does not depend on units of %d, or on the origin", (unit) => {
    const y = [1, 2, 3, 4, 5, 11, 12, 13, 14, 15];
    const scaled = glm("y ~ 1", { data: { y: y.map((value) => value * unit) }, family: two, ...strict });
    expect(scaled.parameters.values[0][1] / unit).toBeCloseTo(13, 5);
    const shifted = glm("y ~ 1", { data: { y: y.map((value) => value + unit) }, family: two, ...strict });
    expect(shifted.parameters.values[1][0]).toBeCloseTo(Math.SQRT2, 5);
  });

  it("chooses k by BIC, and shows the table", () => {
    const model = glm("waiting ~ 1", {
      data: read("faithful"),
      family: mixture(gaussian, { k: [1, 2, 3] }),
      ...strict,
    });
    expect(model.selection.map(({ k, df }) => [k, df])).toEqual([
      [1, 2],
      [2, 5],
      [3, 8],
    ]);
    expect(model.bic).toBeCloseTo(2096.03251, 4);
    expect(String(model)).toMatch(/chosen by BIC[^]*2096\.033 </);
  });

  it("fits a stream as it fits the same rows in memory", async () => {
    const x = draw(6000, 1, (random) => random.uniform());
    const y = draw(6000, 2, (random, row) => (row % 3 ? x[row] : 3 - x[row]) + 0.4 * random.normal());
    async function* chunks() {
      for (let first = 0; first < y.length; first += 777)
        yield { x: x.slice(first, first + 777), y: y.slice(first, first + 777) };
    }
    const [held, streamed] = [
      glm("y ~ x", { data: { x, y }, family: two }),
      await glmAsync("y ~ x", { data: chunks, family: two }),
    ];
    expect(held.prior[0]).toBeCloseTo(2 / 3, 1);
    held.tidy().forEach(({ estimate, stdError }, j) => {
      expect(streamed.tidy()[j].estimate).toBeCloseTo(estimate, 6);
      expect(streamed.tidy()[j].stdError).toBeCloseTo(stdError, 7);
    });
  });
});

describe("EM", () => {
  const start = {
    prior: [0.5, 0.5],
    parameters: [
      [150, 200],
      [1, 1],
    ],
  };

  it("reaches the textbook maximum from the textbook start", () => {
    const model = glm("y ~ 1", { data: { y: heights }, family: two, start, ...strict });
    expect(model.logLik).toBeCloseTo(-717.95243, 5);
    expect(model.prior[0]).toBeCloseTo(0.59965, 5);
  });

  const fits: Record<string, () => MixtureModel> = {
    gaussian: () => glm("y ~ 1", { data: { y: heights }, family: two, start }),
    poisson: () =>
      glm("art ~ ment", {
        data: read("biochemists"),
        family: mixture(poisson),
        start: {
          parameters: [
            [-3, 3],
            [0, 0],
          ],
        },
      }),
    binomial: () =>
      glm("cbind(Deaths, Total - Deaths) ~ 1", {
        data: read("betablocker"),
        family: mixture(binomial),
        start: { parameters: [[-3.5, -1]] },
      }),
    Gamma: () =>
      glm("eruptions ~ 1", {
        data: read("faithful"),
        family: mixture(Gamma),
        start: {
          parameters: [
            [1, 0.1],
            [1, 1],
          ],
        },
      }),
  };
  it.each(Object.keys(fits))("never lowers the likelihood of %s components", (family) => {
    const { history } = fits[family]().fit;
    expect(history.length).toBeGreaterThan(4);
    history.slice(1).forEach((value, i) => expect(value).toBeLessThanOrEqual(history[i] + 1e-10));
  });

  it("traces its path, and warns if maxit cuts it short", () => {
    const lines: string[] = [];
    const options = { start, maxit: 3, trace: true, onTrace: (line: string) => lines.push(line), ...quietly };
    const model = glm("y ~ 1", { data: { y: heights }, family: two, ...options });
    expect([lines.length, model.converged, model.warnings[0].code]).toEqual([4, false, "no-convergence"]);
  });
});

describe("degenerate mixtures", () => {
  it.each([gaussian, Gamma])("refuses components that collapse onto ties", (family) => {
    expect(() => glm("y ~ 1", { data: { y: [1, 1, 1, 1, 9, 9, 9] }, family: mixture(family) })).toThrow(/collapses/);
  });

  it("refuses a start that collapses", () => {
    const start = {
      parameters: [
        [3, 100],
        [1, 1],
      ],
    };
    expect(() => glm("y ~ 1", { data: { y: [1, 2, 3, 4, 100] }, family: two, start })).toThrow(/collapses/);
  });

  it("refuses a mixture of single trials", () => {
    expect(() => glm("y ~ 1", { data: { y: [0, 1, 1, 0, 1] }, family: mixture(binomial) })).toThrow(/one trial/);
  });

  it("warns when fewer components fit as well", () => {
    const model = glm("y ~ 1", { data: { y: [2, 3, 4, 5, 2, 3, 4, 5] }, family: mixture(poisson), ...quietly });
    expect(model.warnings.map(({ message }) => message).join()).toMatch(/fewer than 2 components/);
  });

  it("sees that a component is a step in x, though the search hands over a start that is already on the plateau", () => {
    const x = draw(200, 1, (random) => random.normal());
    const y = draw(200, 2, (random, row) => (row % 2 ? 8 * Number(x[row] > 0) : 2 + random.below(4)));
    const model = glm("cbind(y, 8 - y) ~ x", { data: { x, y }, family: mixture(binomial), ...quietly });
    expect(model.parameters.values[1]).toContain(Infinity);
  });

  it("gives a component of zeros an infinite coefficient", () => {
    const y = [...new Array<number>(20).fill(0), 13, 14, 15, 16, 17];
    const model = glm("y ~ 1", { data: { y }, family: mixture(poisson), ...quietly });
    expect(model.parameters.values[0][0]).toBe(-Infinity);
    expect(model.parameters.values[0][1]).toBeCloseTo(Math.log(15), 4);
    expect(model.warnings[0].code).toBe("separation");
  });
});
