import { describe, expect, test } from "vitest";
import { binomial, Gamma, glm, inverseGaussian, lm, poisson, TildefitError } from "tildefit";
import { simulate } from "./simulate";

const silent = { onWarning: () => undefined };
const codes = (model) => model.warnings.map(({ code }) => code);
const logistic = (formula, data, more) => glm(formula, { data, family: binomial, ...silent, ...more });

describe("separation", () => {
  test("by one column is not blamed on nearly collinear others, far from zero", () => {
    for (let seed = 1; seed <= 60; seed++) {
      const { x1, x2, x3, binary } = simulate(seed, 200, { numbers: 3 });
      const near = (noise) => noise.map((e, row) => 1000 + x1[row] + 0.01 * e);
      const flag = binary.map((_, row) => (row % 20 === 0 ? 4 : 3));
      const data = { y: binary.map((y, row) => (flag[row] === 4 ? 1 : y)), a: near(x2), b: near(x3), flag };
      const { values } = glm("y ~ a + b + flag", { data, family: binomial, onWarning: () => undefined }).coefficients;
      expect(values.map(Number.isFinite)).toEqual([false, true, true, false]);
    }
  });

  test("by a combination of columns is found, though neither column separates alone", () => {
    const { x1, x2 } = simulate(1, 60);
    const model = logistic("y ~ x1 + x2", { x1, x2, y: x1.map((x, row) => Number(x > x2[row])) });
    expect(model.coefficients.values.slice(1)).toEqual([Infinity, -Infinity]);
    expect(model.deviance).toBe(0);
    expect([...model.predict({ x1: [3, -3], x2: [-3, 3] }, { type: "response" })]).toEqual([1, 0]);
  });

  test.each(["logit", "probit", "cloglog", "cauchit"])("under the %s link leaves the fit of the other rows", (link) => {
    const data = simulate(2, 200);
    const binary = data.binary.map((y, row) => (data.g[row] === "g0002" ? 1 : y));
    const options = { family: binomial({ link }), epsilon: 1e-11 };
    const model = logistic("binary ~ x1 + g", { ...data, binary }, options);
    const rest = logistic("binary ~ x1 + g", { ...data, binary }, { ...options, subset: 'g != "g0002"' });
    expect(model.warnings[0].message).toMatch(/gg0002.*firth/);
    expect(model.tidy()[3]).toMatchObject({ estimate: Infinity, stdError: NaN, pValue: NaN });
    expect(model.tidy()[1].estimate).toBeCloseTo(rest.tidy()[1].estimate, 5);
    expect(model.tidy()[1].stdError).toBeCloseTo(rest.tidy()[1].stdError, 4);
    expect(model.logLik).toBeCloseTo(rest.logLik, 8);
  });

  test("of the first level makes every contrast infinite, and leaves the means", () => {
    const data = { g: [..."aabbcc"], y: [0, 0, 1, 3, 4, 6] };
    const model = glm("y ~ g", { data, family: poisson, ...silent });
    expect(model.coefficients.values).toEqual([-Infinity, Infinity, Infinity]);
    [0, 2, 5].forEach((mean, i) => expect(model.fitted()[2 * i]).toBeCloseTo(mean, 8));
  });

  test("with ties on the boundary keeps their proportion", () => {
    const model = logistic("y ~ x", { x: [1, 2, 3, 3, 3, 4, 5], y: [0, 0, 0, 1, 1, 1, 1] });
    expect(codes(model)).toEqual(["separation"]);
    expect(model.predict({ x: [3] }, { type: "response" })[0]).toBeCloseTo(2 / 3, 8);
  });

  test.each([200, 1e6, 1e12])("is not claimed for a row at x = %d, which changes nothing", (far) => {
    const y = [0, 0, 1, 0, 1, 0, 1, 1];
    const x = [1, 2, 3, 4, 5, 6, 7, 8];
    const model = logistic("y ~ x", { x: [...x, far], y: [...y, 1] });
    expect(codes(model)).toEqual([]);
    expect(model.coefficients.values[1]).toBeCloseTo(logistic("y ~ x", { x, y }).coefficients.values[1], 6);
  });

  test("of every row is found when columns are shifted", () => {
    const model = logistic("y ~ x + log(x)", { x: [51, 52, 53, 54, 55, 56, 57], y: [0, 0, 1, 1, 1, 0, 0] });
    expect([codes(model), model.deviance]).toEqual([["separation"], 0]);
  });

  test("is found beside a maximum on the edge of the range", () => {
    const data = { g: [..."aaabbbccc"], y: [0, 1, 0, 1, 1, 1, 0, 0, 0] };
    const model = logistic("y ~ g", data, { family: binomial({ link: "log" }) });
    expect(codes(model)).toEqual(["boundary", "separation"]);
    [1 / 3, 1, 0].forEach((share, i) => expect(model.fitted()[3 * i]).toBeCloseTo(share, 6));
  });

  test("is found whichever solver is asked for", () => {
    for (const method of ["newton", "bfgs", "nelder-mead"]) {
      const model = logistic("y ~ g", { g: [..."aaaabbbb"], y: [0, 1, 0, 1, 1, 1, 1, 1] }, { method });
      expect(model.coefficients.values[1], method).toBe(Infinity);
    }
  });

  test("Firth's penalty adds a half to each cell of a saturated table", () => {
    const data = { g: [..."abc"], s: [0, 3, 7], f: [5, 1, 0] };
    const { values } = logistic("cbind(s, f) ~ 0 + g", data, { firth: true }).coefficients;
    values.forEach((value, i) => expect(value).toBeCloseTo(Math.log((data.s[i] + 0.5) / (data.f[i] + 0.5)), 6));
  });
});

describe("rank", () => {
  test("a polynomial of degree 10 in raw powers has the fit of the orthogonal one", () => {
    const x = Array.from({ length: 80 }, (_, i) => -9 + (6 * i) / 79);
    const data = { x, y: x.map((value, i) => Math.sin(value) + 0.01 * Math.cos(37 * i)) };
    const [raw, orthogonal] = ["poly(x, 10, raw = TRUE)", "poly(x, 10)"].map((right) =>
      lm(`y ~ ${right}`, { data, ...silent }),
    );
    expect(raw.coefficients.values.every(Number.isFinite)).toBe(true);
    expect(raw.deviance / orthogonal.deviance).toBeCloseTo(1, 6);
    expect(raw.tidy()[10].statistic).toBeCloseTo(orthogonal.tidy()[10].statistic, 5);
  });

  test("timestamps keep their slopes in an interaction, and their standard errors of prediction", () => {
    const data = simulate(3, 90);
    const seconds = data.x1.map((x) => Math.round(600 * x));
    const [near, far] = [0, 1.7e9].map((origin) => {
      const model = lm("amount ~ g * t", { data: { ...data, t: seconds.map((t) => t + origin) }, ...silent });
      return { slope: model.tidy().at(-1), ...model.predict({ g: ["g0001"], t: [origin + 50] }, { seFit: true }) };
    });
    expect(far.slope.statistic).toBeCloseTo(near.slope.statistic, 6);
    expect(far.fit[0]).toBeCloseTo(near.fit[0], 6);
    expect(far.seFit[0]).toBeCloseTo(near.seFit[0], 6);
  });

  test("an aliased fit predicts the rows that it determines, and no others", () => {
    const data = { a: [1, 2, 3, 4], b: [2, 4, 6, 8], y: [1, 3, 5, 7.5] };
    const warnings = [];
    const model = lm("y ~ a + b", { data, ...silent });
    const predicted = model.predict({ a: [2.5, 5], b: [5, 9] }, { onWarning: ({ code }) => warnings.push(code) });
    expect(predicted[0]).toBeCloseTo(16.5 / 4, 10);
    expect([predicted[1], warnings]).toEqual([NaN, ["not-estimable"]]);
  });

  test("more columns than rows leaves as many as there are rows", () => {
    const model = lm("amount ~ x1 + x2 + x3 + x4 + x5", { data: simulate(1, 4, { numbers: 5 }), ...silent });
    expect(model.coefficients.values.map(Number.isFinite)).toEqual([true, true, true, true, false, false]);
  });
});

describe("convergence", () => {
  const data = simulate(6, 100);

  test("a maximum on the edge of the range is reached, and named", () => {
    // With the line through zero at x = 0, the best slope is sum(y) / sum(x).
    const model = glm("y ~ x", {
      data: { x: [0, 1, 2, 3, 4], y: [0, 0, 1, 4, 9] },
      family: poisson({ link: "identity" }),
      ...silent,
    });
    expect(model.coefficients.values[0]).toBeCloseTo(0, 6);
    expect(model.coefficients.values[1]).toBeCloseTo(1.4, 5);
    expect(codes(model)).toEqual(["boundary"]);
  });

  test("a start that is far off, or out of range, still leads to the maximum", () => {
    for (const [formula, family, start] of [
      ["binary ~ x1", binomial(), [40, -90]],
      ["count ~ x1", poisson(), [900, 0]],
      ["count ~ x1", poisson(), [-50, 3]],
      ["amount ~ 1", Gamma(), [-1]],
    ]) {
      expect(glm(formula, { data, family, start }).deviance).toBeCloseTo(glm(formula, { data, family }).deviance, 5);
    }
  });

  test("a first step that lands on a plateau is not taken for the maximum", () => {
    const data = { g: [..."aaaabbbb"], y: [0.001, 2, 3, 7, 0.5, 1, 1.5, 2] };
    const model = glm("y ~ g", { data, family: inverseGaussian({ link: "log" }), start: [60, -60] });
    expect(model.fitted()[0]).toBeCloseTo(12.001 / 4, 1);
  });

  test("maxit gives a warning and the last iterate", () => {
    const model = glm("count ~ x1", { data, family: poisson, maxit: 2, ...silent });
    expect([model.converged, model.iterations, codes(model)]).toEqual([false, 2, ["no-convergence"]]);
  });

  test("timeoutMs and a signal stop a fit", () => {
    const fit = (more) => () => glm("count ~ x1", { data, family: poisson, ...more });
    expect(fit({ timeoutMs: 0 })).toThrow(expect.objectContaining({ code: "timeout" }));
    expect(fit({ signal: AbortSignal.abort() })).toThrow(TildefitError);
  });
});

test("a count whose fitted mean underflows to zero has a finite deviance", () => {
  const x = [...Array.from({ length: 2000 }, (_, row) => (row % 20) / 10), -500];
  const y = x.map((value) => Math.max(1, Math.round(Math.exp(3 + 2 * value))));
  const model = glm("y ~ x", { data: { x, y }, family: poisson, ...silent });
  // By Newton's method in R, with eta for log(mu). R's own glm holds the mean at 2e-16, and reports a deviance of 76.
  expect(model.coefficients.values).toEqual([3.01055718602, 1.99283762573].map((b) => expect.closeTo(b, 9)));
  expect(model.deviance).toBeCloseTo(1990.74890113912, 7);
  expect(model.logLik).toBeCloseTo(-7737.99570342016, 7);
});
