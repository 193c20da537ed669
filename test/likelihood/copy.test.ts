import { describe, expect, test } from "vitest";
import { fit, glm, lm, poisson, run } from "tildefit";
import { simulate, takeRows, typed } from "../estimate/simulate";

const ROWS = 30_000;
const rows = simulate(4, ROWS, { numbers: 3 });
const ROW = 1;
const rest = takeRows(rows, [...rows.count.keys()].toSpliced(ROW, 1));
const withValue = (name, value, data = rows) => typed({ ...data, [name]: data[name].with(ROW, value) });

describe("one missing value among many rows", () => {
  test.each([
    ["lm(amount ~ x1 + x2)", "x2"],
    ["lm(amount ~ x1 + x2)", "amount"],
    ["lm(amount ~ x1 + I(x2^2))", "x2"],
    ["glm(count ~ x1 + x2:g, poisson)", "x2"],
    ["glm(count ~ x1 + offset(x2), poisson)", "x2"],
    ["glm(count ~ x1, poisson, weights = amount)", "amount"],
    ["glm(count ~ x1 + x2 - x2, poisson)", "x2"],
    ["glm.nb(count ~ x1 + x2)", "x1"],
    ["hurdle(count ~ x1 | x2)", "x2"],
    ["glm(x1 ~ x2, mixture(gaussian, k = 2))", "x2"],
    ["mle(x1 ~ dnorm(a + ifelse(x3 > 9, b * x2, 0) + b * x3, 1), start = c(a = 0, b = 0))", "x2"],
  ])("is left out of %s, in %s", (call, name) => {
    const [told, expected] = [[], []];
    const model = fit(call, withValue(name, NaN), { onWarning: (warning) => told.push(warning) });
    const without = fit(call, typed(rest), { onWarning: (warning) => expected.push(warning) });
    expect(model.nobs).toBe(ROWS - 1);
    expect(model.tidy()).toEqual(without.tidy());
    expect(told).toEqual(expected);
  });

  test("hides what else is wrong with its row", () => {
    const data = withValue("x1", NaN, { ...rows, count: rows.count.with(ROW, -1) });
    expect(glm("count ~ x1", { data, family: poisson }).nobs).toBe(ROWS - 1);
  });

  test("raises no warning that only its row deserves", () => {
    const data = withValue("x1", NaN, { ...rows, count: rows.count.with(ROW, 0.5) });
    const told = [];
    const model = glm("count ~ x1", { data, family: poisson, onWarning: (warning) => told.push(warning) });
    expect([told, model.warnings]).toEqual([[], []]);
  });

  test("takes with it a level that only its row has", () => {
    const data = withValue("x1", NaN, { ...rows, g: rows.g.with(ROW, "lone") });
    expect(lm("amount ~ x1 + g", { data }).tidy()).toEqual(lm("amount ~ x1 + g", { data: rest }).tidy());
  });

  test("counts as missing in a row of weight zero too", () => {
    const data = withValue("x1", NaN, { ...rows, amount: rows.amount.with(ROW, 0) });
    expect(() => lm("x2 ~ x1", { data, weights: "amount", naAction: "fail" })).toThrow(/Row 2 has a missing value/);
  });

  test("does not draw a script's random numbers twice", () => {
    const d = withValue("x1", NaN);
    const after = (weights) => run(`set.seed(1); ${weights}; c(coef(m), runif(1))`, { d }).output;
    expect(after("m <- lm(x2 ~ x1, d, weights = runif(30000))")).toBe(
      after("w <- runif(30000); m <- lm(x2 ~ x1, d, weights = w)"),
    );
  });

  test("does not report a pass twice", () => {
    const passes = [];
    glm("count ~ x1", { data: withValue("x1", NaN), family: poisson, onProgress: ({ pass }) => passes.push(pass) });
    expect(passes).toEqual(passes.toSorted((a, b) => a - b));
  });

  test("prints one trace", () => {
    const traceOf = (data, lines = []) =>
      glm("count ~ x1", { data, family: poisson, trace: true, onTrace: (line) => lines.push(line) }) && lines;
    expect(traceOf(withValue("x1", NaN))).toEqual(traceOf(rest));
  });
});

test("one infinite value among many rows is named", () => {
  expect(() => lm("amount ~ x1", { data: withValue("x1", -Infinity) })).toThrow(/x1 is infinite in row 2/);
});

test("a large model has its own copy of the columns", () => {
  const data = typed(rows);
  const model = glm("count ~ x1 + offset(x2)", { data, family: poisson, weights: "amount" });
  const expected = glm("count ~ x1 + offset(x2)", { data: rows, family: poisson, weights: "amount" });
  for (const column of Object.values(data)) column.fill(1);
  expect(model.logLik).toBe(expected.logLik);
  expect(model.residuals().subarray(0, 50)).toEqual(expected.residuals().subarray(0, 50));
});

test("a callback that changes the caller's columns changes nothing", () => {
  const data = typed(rows);
  const model = lm("amount ~ x1", { data, onProgress: () => data.x1.fill(0) });
  expect(model.tidy()).toEqual(lm("amount ~ x1", { data: rows }).tidy());
});
