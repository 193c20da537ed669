import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { anova, coxph, coxZph, loadModel, lrtest, parseCsv, survfit, type CoxModel } from "../../../src";
import { read } from "../../models/saved-kinds";

const [lung, cgd] = [read("lung"), read("cgd")];
const silent = { onWarning: () => undefined };
const cox = (formula: string, data = lung): CoxModel => coxph(formula, { data, robust: true });

function expectNear(found: ArrayLike<number>, wanted: ArrayLike<number>, tolerance = 1e-6): void {
  const size = Math.max(...Array.from(wanted, Math.abs));
  expect(found.length).toBe(wanted.length);
  expect(Math.max(...Array.from(wanted, (x, i) => Math.abs(found[i] - x))) / size).toBeLessThan(tolerance);
}

describe("a change that the partial likelihood cannot see", () => {
  it.each([
    ["Surv(time, status) ~ age + strata(sex)", "Surv(time, status) ~ I(age + 1e5 * sex) + strata(sex)", lung],
    ["Surv(time, status) ~ age", "Surv(time, status) ~ age + offset(800 + 0 * age)", lung],
    ["Surv(time, status) ~ age", "Surv(exp(time / 20), status) ~ age", lung],
    ["Surv(time, status) ~ age", "Surv(time + 1.7e9, status) ~ age", lung],
    ["Surv(time, status) ~ age", "Surv((time / 7 + age) - age, status) ~ age", lung],
    ["Surv(tstart, tstop, status) ~ age", "Surv(tstart, tstop, status) ~ age + offset(0 * age - 900)", cgd],
  ])("leaves %s as %s", (plain, changed, data) => {
    const figuresOf = (model: CoxModel): ArrayLike<number>[] => [
      model.tidy().flatMap(({ estimate, stdError }) => [estimate, stdError]),
      model.residuals(),
      model.residualMatrix({ type: "score" }).values.flat(),
      coxZph(model, { transform: "rank" }).table.values[0],
      model.predict(data, { type: "expected", seFit: true }).seFit,
      loadModel(JSON.stringify(model)).predict(data, { type: "expected" }) as Float64Array,
    ];
    const wanted = figuresOf(cox(plain, data));
    figuresOf(cox(changed, data)).forEach((found, i) => expectNear(found, wanted[i]));
  });

  it("leaves the leading coefficient of a polynomial in the calendar year", () => {
    const [near, far] = ["(age - 60)", "(age + 1950)"].map((x) =>
      coxph(`Surv(time, status) ~ I(${x}) + I(${x}^2) + I(${x}^3)`, { data: lung }),
    );
    const figuresOf = (model: CoxModel): number[] => [model.tidy()[2].estimate, model.tidy()[2].stdError];
    expectNear(figuresOf(far), figuresOf(near));
    expectNear(far.residuals(), near.residuals());
  });
});

describe("many rows", () => {
  // Under Breslow's method, copies of the rows leave the estimates, and multiply the information.
  const COPIES = 400;
  const [header, ...lines] = readFileSync("test/data/lung.csv", "utf8").trim().split("\n");
  const copied = parseCsv([header, ...Array.from({ length: COPIES }, () => lines).flat()].join("\n"));

  it.each([
    "Surv(time, status) ~ age + sex",
    "Surv(time / 2, time, status) ~ age + I(2 * age) + strata(sex)",
    "Surv(time, status) ~ age + I(status == 1)",
  ])("give what few do, for %s", (formula) => {
    const [few, many] = [lung, copied].map((data) => coxph(formula, { data, ties: "breslow", ...silent }));
    expect(many.warnings).toEqual(few.warnings);
    expectNear([many.tidy()[0].estimate], [few.tidy()[0].estimate]);
    expectNear([many.tidy()[0].stdError * Math.sqrt(COPIES)], [few.tidy()[0].stdError], 1e-4);
    expectNear([many.tests.score.statistic / COPIES], [few.tests.score.statistic]);
    expectNear(many.residuals().subarray(0, 228), few.residuals(), 1e-5);
  });
});

describe("a monotone likelihood", () => {
  it("has the limit in which the time itself makes strata", () => {
    const model = coxph("Surv(time, status) ~ age + time", { data: lung, ...silent });
    const [limit] = coxph("Surv(time, status) ~ age + strata(time)", { data: lung }).tidy();
    expect(model.warnings.map(({ code }) => code)).toEqual(["separation"]);
    expect(model.tidy()[1].estimate).toBe(-Infinity);
    expectNear([model.tidy()[0].estimate, model.tidy()[0].stdError], [limit.estimate, limit.stdError], 1e-5);
  });

  it("is found where the rows of high risk enter late", () => {
    const data = { from: [0, 0, 0, 3, 3], to: [1, 2, 6, 4, 5], status: [1, 1, 0, 1, 1], late: [0, 0, 0, 1, 1] };
    const model = coxph("Surv(from, to, status) ~ late", { data, ...silent });
    expect(model.tidy()[0].estimate).toBe(Infinity);
    expect(model.logLik).toBeCloseTo(-Math.log(3 * 2 * 2), 5);
  });
});

it("does not compare likelihoods of other strata or ties", () => {
  const small = coxph("Surv(time, status) ~ age", { data: lung });
  const stratified = coxph("Surv(time, status) ~ age + I(age^2) + strata(sex)", { data: lung });
  const breslow = coxph("Surv(time, status) ~ age + sex", { data: lung, ties: "breslow" });
  expect(() => anova([small, stratified])).toThrow(/no strata.*strata\(sex\)/);
  expect(() => lrtest([small, breslow])).toThrow(/efron.*breslow/);
});

it("writes curves as plain JSON", () => {
  const curves = survfit("Surv(time) ~ 1", { data: { time: [2, 1] } });
  expect(JSON.parse(JSON.stringify(curves))).toMatchObject({ curves: [{ time: [1, 2], surv: [0.5, 0] }] });
});

it("names a start and an end that differ only by rounding", () => {
  const data = { from: [0, 0.3], to: [1, 0.1 + 0.2], status: [1, 1] };
  expect(() => survfit("Surv(from, to, status) ~ 1", { data })).toThrow(/start 0.3 .* only by rounding/);
});
