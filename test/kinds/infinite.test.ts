import { describe, expect, test } from "vitest";
import { avgComparisons, emmeans, fit, loadModel, pairs, predictions, survreg } from "../../src";
import { toSql } from "../../src/sql";
import { scorer } from "../predict/bundled";
import { rowsOf } from "../sql/duckdb";
import { quietly } from "./methods";

// No one in arm c has an event, and all there are at the lowest grade. In the limit they tell nothing of the other arms.
const rows = Array.from({ length: 90 }, (_, i) => {
  const arm = "abc"[i % 3];
  const [time, event, grade] = [1 + ((i * 37) % 23), Number(i % 5 > 0), 1 + ((i * i + (i >> 2)) % 4)];
  return { arm, x: Math.sin(i), time, ...(arm === "c" ? { event: 0, grade: 1 } : { event, grade }) };
});
const others = rows.filter(({ arm }) => arm !== "c");
const newdata = { arm: ["a", "c"], x: [0.5, 0.5] };

describe.each([
  ["survreg(Surv(time, event) ~ arm + x)", Infinity],
  ["coxph(Surv(time, event) ~ arm + x)", -Infinity],
  ["glm(Surv(time, event) ~ arm + x, weibull)", Infinity],
  ["polr(factor(grade) ~ arm + x)", -Infinity],
])("%s, with an infinite coefficient", (call, limit) => {
  const [model, finite] = [fit(call, rows, quietly), fit(call, others, quietly)];

  test("predicts the limit, with no error or interval", () => {
    const predicted = model.predict(newdata, { type: "link", interval: "confidence" });
    expect([predicted.fit[1], predicted.seFit[1], predicted.lower?.[1]]).toEqual([limit, NaN, NaN]);
    expect(Number.isFinite(predicted.fit[0] + predicted.seFit[0])).toBe(true);
    for (const { loadModel: load } of [{ loadModel }, scorer])
      expect(load(JSON.stringify(model)).predict(newdata, { type: "link" })).toEqual(predicted.fit);
    expect(predictions(model, { newdata, type: "link" })[1]).toMatchObject({ estimate: limit, stdError: NaN });
  });

  test("predicts the limit in SQL too", async () => {
    const sql = toSql(model, { dialect: "duckdb", type: "link" });
    const { eta } = await rowsOf(
      `SELECT ${sql} AS eta FROM (VALUES ('a', 0.5e0), ('c', 0.5e0), ('c', NULL)) t (arm, x)`,
    );
    expect(eta).toEqual([expect.closeTo(model.predict(newdata, { type: "link" })[0], 8), limit, null]);
  });

  test("tests only the contrasts that are finite", () => {
    const [ab, ac] = pairs(emmeans(model, "~ arm"));
    const [wanted] = pairs(emmeans(finite, "~ arm"));
    expect(ab.estimate).toBeCloseTo(wanted.estimate, 5);
    expect(ab.stdError).toBeCloseTo(wanted.stdError, 5);
    expect(ac).toMatchObject({ estimate: -limit, stdError: NaN, pValue: NaN });
    const [ba, ca] = avgComparisons(model, { variables: "arm", type: "link" });
    expect(ba.estimate).toBeCloseTo(-wanted.estimate, 5);
    expect(ca).toMatchObject({ estimate: limit, pValue: NaN });
  });
});

test("the fitted time of an arm without events is infinite", () => {
  const fitted = fit("glm(Surv(time, event) ~ arm + x, weibull)", rows, quietly).fitted();
  expect(Array.from(fitted, (time) => time === Infinity)).toEqual(rows.map(({ arm }) => arm === "c"));
});

test("the mean time of an arm without events is infinite beside a prediction interval too", () => {
  const model = fit("glm(Surv(time, event) ~ arm + x, weibull)", rows, quietly);
  const { fit: means, lower } = model.predict(newdata, { type: "response", interval: "prediction" });
  expect([means[1], lower[1]]).toEqual([Infinity, Infinity]);
});

test("the median time of an arm without events is infinite", () => {
  const [all, finite] = [rows, others].map((data) => survreg("Surv(time, event) ~ arm + x", { data, ...quietly }));
  const { fit: medians, seFit } = all.predict(newdata, { type: "quantile", p: 0.5, seFit: true });
  expect(medians[0]).toBeCloseTo(finite.predict({ arm: ["a"], x: [0.5] }, { type: "quantile", p: 0.5 })[0], 4);
  expect([medians[1], Number.isFinite(seFit[1])]).toEqual([Infinity, false]);
});
