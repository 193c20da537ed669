import { expect, test } from "vitest";
import { fit, formulaText, lm, parseFormula, run } from "tildefit";

// What a text comes to is kept from one fit to the next. Each test fits one text to data that must read differently.
const y = [1, 3, 2, 6, 5, 9];
const x = [1, 2, 3, 1, 2, 3];
const namesOf = (call, data, options?) => fit(call, data, options).coefficients.names;

test("a column may be numbers in one fit, and text or logical in the next", () => {
  expect(namesOf("lm(y ~ x)", { y, x })).toEqual(["(Intercept)", "x"]);
  expect(namesOf("lm(y ~ x)", { y, x: x.map(String) })).toEqual(["(Intercept)", "x2", "x3"]);
  expect(namesOf("lm(y ~ x)", { y, x: x.map((value) => value > 1) })).toEqual(["(Intercept)", "xTRUE"]);
  expect(namesOf("lm(y ~ x)", { y, x })).toEqual(["(Intercept)", "x"]);
});

test("a dot stands for the columns of each fit's own data", () => {
  expect(namesOf("lm(y ~ .)", { y, x })).toEqual(["(Intercept)", "x"]);
  expect(namesOf("lm(y ~ .)", { y, z: x })).toEqual(["(Intercept)", "z"]);
});

test("aggregates and shifts are learnt from each fit's own rows", () => {
  for (const shift of [0, 1e9, 5]) {
    const data = { y, x: x.map((value) => value + shift) };
    expect(fit("lm(y ~ I(x - mean(x)))", data).coefficients.values[0]).toBeCloseTo(26 / 6, 9);
    expect(fit("lm(y ~ x)", data).coefficients.values[1]).toBeCloseTo(1, 9);
  }
});

test("a subset of row numbers is counted in each fit's own rows", () => {
  expect(fit("lm(y ~ x, subset = -1)", { y, x }).nobs).toBe(5);
  expect(fit("lm(y ~ x, subset = -1)", { y: [...y, 4], x: [...x, 4] }).nobs).toBe(6);
});

test("a script's variable is read afresh", () => {
  const slope = (k) => run("coef(lm(y ~ I(k * x), d))[[2]]", { d: { y, x }, k }).value;
  expect(slope(1)).toBeCloseTo(1, 12);
  expect(slope(2)).toBeCloseTo(0.5, 12);
});

test("a user's function hides a built-in one only where it is given", () => {
  const slope = (functions?) => lm("y ~ abs(x)", { data: { y, x }, functions }).coefficients.values[1];
  expect(slope()).toBeCloseTo(1, 12);
  expect(slope({ abs: (values) => values.map((value) => -value) })).toBeCloseTo(-1, 12);
  expect(slope()).toBeCloseTo(1, 12);
});

test("a warning about the formula comes every time", () => {
  for (let time = 0; time < 2; time++) {
    expect(fit("lm(y ~ x^2)", { y, x }, { onWarning: () => undefined }).warnings).toHaveLength(1);
  }
});

test("many models take turns without disturbing each other", () => {
  const powers = Array.from({ length: 40 }, (_, k) => 1 + k / 10);
  const models = powers.map((power) => fit(`glm(y ~ I(x^${power}), poisson)`, { y, x }));
  // With an intercept and the log link, the fitted counts add up to the counts.
  for (const model of [...models, ...models]) expect(model.fitted().reduce((a, b) => a + b)).toBeCloseTo(26, 6);
});

test("a parsed formula is the caller's to change", () => {
  const formula = parseFormula("y ~ x");
  expect(formulaText(formula)).toBe("y ~ x");
  formula.response = parseFormula("z ~ x").response;
  expect(formulaText(formula)).toBe("z ~ x");
  expect(lm("y ~ x", { data: { y, x } }).coefficients.values[1]).toBeCloseTo(1, 12);
});
