import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  confint,
  effectPlot,
  fit,
  loadModel,
  multinom,
  polr,
  run,
  type LevelPrediction,
  type Model,
} from "../../../src";
import { toSql } from "../../../src/sql";
import { query } from "../../sql/duckdb";
import { read } from "../../models/saved-kinds";

const cases: Record<string, { script: string[]; answers: Record<string, number[]> }> = JSON.parse(
  readFileSync("test/kinds/categories/answers.json", "utf8"),
);
const [wine, iris] = ["wine", "iris"].map(read);
const quietly = { onWarning: () => undefined };
const codesOf = (model: Model): string[] => model.warnings.map(({ code }) => code);

function expectClose(found: ArrayLike<number>, wanted: ArrayLike<number>, tolerance: number, label?: string): void {
  const isClose = (x: number, i: number) => Math.abs(x - wanted[i]) <= tolerance * (Math.abs(wanted[i]) + 0.1);
  expect(
    Array.from(found, (x, i) => (isClose(x, i) ? wanted[i] : x)),
    label,
  ).toEqual(Array.from(wanted));
}

test.each(Object.entries(cases))("R's answers: %s", (_, { script, answers }) => {
  const values = Object.keys(answers).map((value, i) => `v${i} = as.numeric(${value})`);
  const found = run(`${script}\nlist(${values.join(", ")})`).value as Record<string, number | ArrayLike<number>>;
  Object.entries(answers).forEach(([value, wanted], i) => {
    const own = found[`v${i}`];
    expectClose(typeof own === "number" ? [own] : own, wanted, 3e-4, value);
  });
});

describe("polr", () => {
  test("asks for the order of text, and prints it with the convention", () => {
    expect(() => polr("Species ~ Sepal.Width", { data: iris })).toThrow(/have no order/);
    expect(() => polr("Sepal.Length ~ Sepal.Width", { data: iris })).toThrow(/must be a factor/);
    expect(() => polr("factor(temp) ~ contact", { data: wine })).toThrow(/binomial/);
    expect(polr("factor(rating) ~ temp", { data: wine }).summary()).toMatch(/1 < 2 < 3 < 4 < 5\n.*favours higher/);
  });

  test("moves only the thresholds when a column is shifted, and finds what the constant aliases", () => {
    const near = polr("factor(rating) ~ judge + temp", { data: wine });
    const far = polr("factor(rating) ~ I(judge + 1e5) + temp + I(temp == 'cold') - 1", { data: wine, ...quietly });
    expect(codesOf(far)).toEqual(["aliased"]);
    const [slope] = near.coefficients.values;
    expectClose(
      far.zeta.values,
      near.zeta.values.map((zeta) => zeta + 1e5 * slope),
      1e-7,
    );
    expectClose([far.tidy()[0].stdError], [near.tidy()[0].stdError], 1e-7);
    const options = { type: "probs", seFit: true } as const;
    const wanted = near.predict(wine, options);
    for (const model of [far, loadModel(JSON.stringify(far)) as typeof far]) {
      const found = model.predict(wine, options);
      expectClose(found.fit[1], wanted.fit[1], 1e-7);
      expectClose(found.seFit![1], wanted.seFit![1], 1e-5);
    }
  });

  test("without terms, the thresholds are the logits of the cumulative shares", () => {
    const { zeta } = polr("factor(rating) ~ 1", { data: wine });
    expectClose(
      zeta.values,
      [5, 27, 53, 65].map((count) => Math.log(count / (72 - count))),
      1e-7,
    );
  });

  test.each(["logistic", "probit", "loglog", "cloglog"] as const)("reports separation: %s", (method) => {
    const data = { y: [1, 1, 1, 2, 2, 2, 3, 3, 3], x: [101, 102, 103, 104, 105, 106, 107, 108, 109] };
    const model = polr("factor(y) ~ x", { data, method, ...quietly });
    expect(codesOf(model)).toContain("separation");
    expect(model.coefficients.values).toEqual([Infinity, Infinity, Infinity]);
    expect(model.predict()).toEqual(data.y.map(String));
  });

  test("leaves out a level that no row has, and says so", () => {
    const model = polr("factor(rating, levels = 0:5) ~ temp", { data: wine, ...quietly });
    expect([model.levels.join(""), codesOf(model)]).toEqual(["12345", ["levels"]]);
  });

  test("takes a start whose thresholds increase", () => {
    const from = (start: number[]) => polr("factor(rating) ~ temp", { data: wine, start }).logLik;
    expect(from([1, -2, 0, 1, 3])).toBeCloseTo(polr("factor(rating) ~ temp", { data: wine }).logLik, 8);
    expect(() => from([1, 0, 0, 1, 3])).toThrow(/increase/);
  });
});

describe("multinom", () => {
  test("fits a factor's shares exactly, with their binomial errors", () => {
    const model = multinom("pmin(rating, 3) ~ contact", { data: wine });
    const { levels, fit, seFit } = model.predict({ contact: ["no", null] }, { type: "probs", seFit: true });
    const shares = [4, 14, 18].map((count) => count / 36);
    expect(levels).toEqual(["1", "2", "3"]);
    expectClose(
      fit.map(([share]) => share),
      shares,
      1e-7,
    );
    expectClose(
      seFit!.map(([error]) => error),
      shares.map((p) => Math.sqrt((p * (1 - p)) / 36)),
      1e-6,
    );
    expect(model.predict({ contact: ["no", null] })).toEqual(["3", null]);
  });

  test("reports separation, and predicts its limit", () => {
    const model = multinom("Species ~ Petal.Length", { data: iris, ...quietly });
    const others = fit("glm(factor(Species) ~ Petal.Length, binomial, subset = Species != 'setosa')", iris);
    expect(codesOf(model)).toEqual(["separation"]);
    expect(model.logLik).toBeCloseTo(others.logLik, 7);
    const rows = { "Petal.Length": [4.8] };
    expectClose(model.predict(rows, { type: "probs" }).fit[2], others.predict(rows, { type: "response" }), 1e-6);
  });

  test("with two levels is logistic regression, profile and all", () => {
    const [model, logistic] = [
      multinom("contact ~ response", { data: wine }),
      fit("glm(factor(contact) ~ response, binomial)", wine),
    ];
    expectClose(confint(model, { method: "profile" }).values.flat(), confint(logistic).values.flat(), 1e-3);
  });

  test("predicts a stream a chunk at a time", async () => {
    const model = multinom("Species ~ Sepal.Width", { data: iris });
    const parts: LevelPrediction[] = [];
    async function* chunks() {
      yield* [{ "Sepal.Width": [2] }, { "Sepal.Width": [4] }];
    }
    await model.predictEach(chunks, (part) => parts.push(part), { type: "probs" });
    expect(parts.flatMap(({ fit }) => [...fit[0]])).toEqual([
      ...model.predict({ "Sepal.Width": [2, 4] }, { type: "probs" }).fit[0],
    ]);
  });

  test("gives a level's probability as SQL, and a curve for each level", async () => {
    const model = multinom("Species ~ Sepal.Width", { data: iris });
    const probability = toSql(model, { level: "virginica", dialect: "duckdb" });
    const [[found]] = await query(`SELECT ${probability} FROM (SELECT 3.0::DOUBLE AS "Sepal.Width")`, {
      signal: new AbortController().signal,
    });
    expect(found).toBeCloseTo(model.predict({ "Sepal.Width": [3] }, { type: "probs" }).fit[2][0], 12);
    expect(effectPlot(model, "Sepal.Width").layers.filter(({ kind }) => kind === "line")).toHaveLength(3);
  });

  test("refuses what is impossible", () => {
    expect(() => multinom("cbind(a, b) ~ 1", { data: { a: [1, -1], b: [2, 2] } })).toThrow(/count of a.*row 2/);
    expect(() => multinom("y ~ 1", { data: { y: ["a", "a"] } })).toThrow(/2 or more levels/);
    expect(() => multinom("rating ~ offset(judge)", { data: wine })).toThrow(/offset/);
    expect(() => multinom("y ~ 1", { data: { y: Array.from({ length: 2000 }, (_, i) => i / 7) } })).toThrow(/limit/);
    expect(() => multinom("rating ~ 1", { data: wine }).predict(wine, { seFit: true })).toThrow(/probs/);
  });
});
