import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  avgSlopes,
  avgSlopesAsync,
  confint,
  fit,
  fitAsync,
  gaussian,
  glm,
  likelihood,
  loadModel,
  mixture,
  poisson,
  run,
  vcovHC,
  type MixtureModel,
} from "../../../src";
import { loadModel as loadScorer } from "../../../src/predict";
import { read } from "../../models/saved-kinds";
import { rowsOf, simulate, tableOf } from "../../sql/duckdb";
import { expectSameFit } from "../../sql/helpers";

interface Recorded {
  cases: Record<string, { script: string; logLik: number; df: number; bic: number; surest: number[] }>;
  normal: { script: string; logLik: number; estimates: number[]; errors: number[] };
}
const { cases, normal }: Recorded = JSON.parse(readFileSync("test/kinds/mixture/groups.json", "utf8"));
const modelOf = (script: string) => run(`${script}\nm`).value as MixtureModel;

test.each(Object.entries(cases))("flexmix's maximum: %s", (_, { script, logLik, df, bic, surest }) => {
  const model = modelOf(script);
  expect(model.warnings).toEqual([]);
  expect(model.logLik).toBeCloseTo(logLik, 3);
  expect(model.coefficients.values).toHaveLength(df);
  expect(model.bic).toBeCloseTo(bic, 2);
  const { values } = model.posterior();
  surest.forEach((wanted, row) => expect(Math.max(...values[row])).toBeCloseTo(wanted, 2));
});

test("has the estimates and errors of the likelihood written out in R", () => {
  const model = modelOf(normal.script);
  expect(model.logLik).toBeCloseTo(normal.logLik, 6);
  model.tidy().forEach(({ estimate, stdError }, j) => {
    expect(estimate).toBeCloseTo(normal.estimates[j], 4);
    expect(stdError / normal.errors[j]).toBeCloseTo(1, 3);
  });
  expect(model.parameters.rows).toEqual(["(Intercept)", "x", "z", "sigma"]);
  expect(model.summary()).toMatch(/Shared by all components:\n.*\nz .*in 150 groups/s);
});

describe("latent classes of clinics", () => {
  const data = read("betablocker");
  const call = (k: string, more = "") =>
    `glm(cbind(Deaths, Total - Deaths) ~ Treatment, mixture(binomial, k = ${k}, group = ~ Center, shared = ~ Treatment)${more})`;
  const model = fit(call("3"), data) as MixtureModel;

  test("each k of a choice is the fit that it is alone", () => {
    const { selection } = fit(call("1:4"), data) as MixtureModel;
    expect(selection[0].logLik).toBeCloseTo(
      fit("glm(cbind(Deaths, Total - Deaths) ~ Treatment, binomial)", data).logLik,
      6,
    );
    expect(selection[2].logLik).toBeCloseTo(model.logLik, 6);
  });

  test("a saved model classifies new groups, by those of their rows that have a response", () => {
    const loaded = loadModel(JSON.stringify(model)) as MixtureModel;
    const renamed = data.toRows().map((row) => ({ ...row, Center: Number(row.Center) + 100 }));
    const [first] = renamed;
    const { values } = loaded.posterior([...renamed, { ...first, Deaths: null }, { ...first, Center: null }]);
    expect(values.slice(0, -2)).toEqual(model.posterior().values);
    expect(values.slice(-2)).toEqual([values[0], [NaN, NaN, NaN]]);
    const rows = [{ Treatment: "Treated" }];
    expect(loadScorer(JSON.stringify(model)).predict(rows, { seFit: true })).toEqual(
      model.predict(rows, { seFit: true }),
    );
    expect(loaded.glance()).toEqual(model.glance());
  });

  test("predicts the weighted mean of its components", () => {
    const [intercepts, [slope]] = model.parameters.values;
    const mean = model.prior.reduce((sum, prior, j) => sum + prior / (1 + Math.exp(-intercepts[j] - slope)), 0);
    expect(model.predict([{ Treatment: "Treated" }])[0]).toBeCloseTo(mean, 10);
  });

  test("takes its own estimates as a start", () => {
    const again = run(
      `m <- ${call("3", ", d")}\n${call("3", ", d, start = list(prior = prior(m), parameters = parameters(m))")}`,
      { d: data },
    );
    expect((again.value as MixtureModel).logLik).toBeCloseTo(model.logLik, 8);
  });

  test("refuses what would treat its rows as independent", () => {
    expect(() => vcovHC(model, { type: "HC0" })).toThrow(/grouped mixture/);
    expect(() => confint(model, { method: "profile" })).toThrow(/grouped mixture/);
  });

  test("explains what cannot be fitted", () => {
    const attempt = (text: string) => () => fit(text, data);
    expect(attempt("glm(Deaths ~ Treatment | Center, mixture(poisson))")).toThrow(/group = ~ Center/);
    expect(attempt("glm(Deaths ~ 1, mixture(poisson, group = ~ Center, concomitant = ~ Treatment))")).toThrow(
      /group "1"/,
    );
    expect(attempt("glm(Deaths ~ 1, mixture(poisson, k = 3, group = ~ Treatment))")).toThrow(/2 groups/);
    expect(attempt("glm(Deaths ~ 1, mixture(poisson, group = ~ Center + Treatment))")).toThrow(/one variable/);
    expect(attempt("glm(Deaths ~ Total, mixture(poisson, shared = ~ I(2 * Total)))")).toThrow(/cannot be shared/);
    expect(attempt("glm(Deaths ~ 1, mixture(poisson, shared = ~ 0 + Total))")).toThrow(/cannot remove the intercept/);
  });

  test.each([
    ["~ 1 + Treatment", true],
    ["list(~ 1, ~ Treatment)", true],
    ["~ Treatment", false],
    ["~ offset(log(Total))", false],
  ])("shared = %s shares the intercept only if it is written", (shared, isShared) => {
    const { names } = fit(`glm(Deaths ~ log(Total), mixture(poisson, shared = ${shared}))`, data).coefficients;
    expect(names.includes("(Intercept)")).toBe(isShared);
  });
});

test("groups of one row are no groups", () => {
  const data = read("tone")
    .toRows()
    .map((row, id) => ({ ...row, id }));
  const shared = ["sigma", "~ 1"];
  const [plain, grouped] = [undefined, "~ id"].map((group) =>
    glm("tuned ~ stretchratio", { data, family: mixture(gaussian, { shared, group }) }),
  );
  expectSameFit(grouped, plain);
  expect(plain.coefficients.names).toEqual(expect.arrayContaining(["(Intercept)", "sigma", "Comp.2_stretchratio"]));
});

test("a weight repeats a row within its group, and likelihood() is the same function", () => {
  const rows = read("betablocker")
    .toRows()
    .map((row, i) => ({ ...row, w: 1 + (i % 3) }));
  const family = mixture(poisson, { group: "~ Center" });
  const weighted = glm("Deaths ~ 1", { data: rows, weights: "w", family });
  expectSameFit(weighted, glm("Deaths ~ 1", { data: rows.flatMap((row) => Array(row.w).fill(row)), family }));
  const objective = likelihood("Deaths ~ 1", { data: rows, weights: "w", family });
  expect(objective.value(weighted.coefficients.values)).toBeCloseTo(weighted.logLik, 7);
});

test("gives the same fit on a stream and in a database, where a group's rows lie apart", async () => {
  await simulate("latent", 3000);
  const call = "glm(I(y + 2 * (k > 7)) ~ x + z, mixture(gaussian, group = ~ interaction(k, g, h), shared = ~ z))";
  async function* inHalves() {
    for (const part of ["LIMIT 1250", "OFFSET 1250"]) yield await rowsOf(`SELECT * FROM latent ${part}`);
  }
  const inMemory = fit(call, await rowsOf("SELECT * FROM latent"));
  const [{ stdError }] = avgSlopes(inMemory, { variables: "x" });
  for (const source of [inHalves, tableOf("latent")]) {
    const model = await fitAsync(call, source);
    expectSameFit(model, inMemory);
    expect((await avgSlopesAsync(model, { variables: "x" }))[0].stdError).toBeCloseTo(stdError!, 6);
  }
});

test("notices that a stream's rows have changed since the fit", async () => {
  const rows = read("betablocker").toRows();
  async function* source() {
    yield rows;
  }
  const model = await fitAsync("glm(Deaths ~ Treatment, mixture(poisson, group = ~ Center))", source);
  await expect(avgSlopesAsync(model)).resolves.toHaveLength(1);
  rows[0] = { ...rows[0], Deaths: 9 };
  await expect(avgSlopesAsync(model)).rejects.toThrow(/no longer has the rows/);
});
