import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import {
  fit,
  fitAsync,
  gaussian,
  glm,
  likelihood,
  loadModel,
  mixture,
  run,
  type DataFrame,
  type MixtureModel,
} from "../../../src";
import { createRandom } from "../../../src/numeric/random";
import { loadModel as loadScorer } from "../../../src/predict";
import { rowsOf, simulate, tableOf } from "../../sql/duckdb";
import { expectSameFit } from "../../sql/helpers";

type Recorded = { simulation: string; call: string; logLik: number; estimates: number[]; errors: number[] };
const cases: Record<string, Recorded> = JSON.parse(readFileSync("test/kinds/mixture/written.json", "utf8"));

const rowsFrom = (simulation: string) => (run(simulation).variables.d as DataFrame).toRows();

describe.each(Object.entries(cases))("%s", (_, { simulation, call, logLik, estimates, errors }) => {
  const data = rowsFrom(simulation);
  const model = fit(call, data) as MixtureModel;

  test("has the maximum and the errors of the likelihood written out in R", () => {
    expect(model.warnings).toEqual([]);
    expect(model.logLik).toBeCloseTo(logLik, 6);
    expect(model.tidy()).toHaveLength(estimates.length);
    model.tidy().forEach(({ estimate, stdError }, j) => {
      expect(estimate).toBeCloseTo(estimates[j], 3);
      expect(stdError / errors[j]).toBeCloseTo(1, 3);
    });
  });

  test("is saved, and scored", () => {
    const [text, rows] = [JSON.stringify(model), data.slice(0, 5)];
    const loaded = loadModel(text) as MixtureModel;
    expect(loaded.summary()).toBe(model.summary());
    expect(loaded.posterior(rows)).toEqual(model.posterior(rows));
    const quantiles = model.predict(rows, { type: "quantile", p: 0.8 });
    loadScorer(text)
      .predict(rows, { type: "quantile", p: 0.8 })
      .forEach((q, row) => expect(q).toBeCloseTo(quantiles[row], 8));
  });
});

test("a start has a row for each coefficient of a further parameter", () => {
  const data = rowsFrom(cases["a formula for sigma"].simulation);
  const [formula, family] = [["y ~ x", "sigma ~ z"], mixture(gaussian)];
  const { prior, parameters, logLik } = glm(formula, { data, family });
  expect(parameters.rows).toEqual(["(Intercept)", "x", "sigma_(Intercept)", "sigma_z"]);
  const again = glm(formula, { data, family, start: { prior, parameters }, method: "newton" });
  expect(again.iterations).toBeLessThan(3);
  expect(again.logLik).toBeCloseTo(logLik, 8);
  expect(likelihood(formula, { data, family }).value(again.coefficients.values)).toBeCloseTo(logLik, 8);
});

test("a scale does not collapse onto the tied rows of one level", () => {
  const random = createRandom(4);
  const data = Array.from({ length: 200 }, (_, row) => ({
    y: Math.round(4 * (4 * (row % 2) + random.normal())) / 4,
    g: row < 16 ? "rare" : "usual",
  }));
  const [level, difference] = glm(["y ~ 1", "sigma ~ g"], { data, family: mixture(gaussian) }).parameters.values.slice(
    1,
  );
  for (const j of [0, 1]) expect(Math.max(Math.abs(level[j]), Math.abs(level[j] + difference[j]))).toBeLessThan(1);
});

beforeAll(() => simulate("written", 600));

test.each([
  "glm(list(I(y + 4 * (k > 7)) ~ x, sigma ~ z), mixture(gaussian))",
  "glm(Surv(pmin(0.1, exp(y / 3) / 2), exp(y / 3 + 2 * (k > 7)), k > 1) ~ 1, mixture(weibull))",
])("a stream and a database give the same fit of %s", async (call) => {
  async function* inHalves() {
    for (const part of ["LIMIT 250", "OFFSET 250"]) yield await rowsOf(`SELECT * FROM written ${part}`);
  }
  const inMemory = fit(call, await rowsOf("SELECT * FROM written"));
  for (const source of [inHalves, tableOf("written")]) expectSameFit(await fitAsync(call, source), inMemory);
});
