import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import {
  fit,
  likelihood,
  lm,
  loadModel,
  maximize,
  mle,
  mleAsync,
  numericGradient,
  numericHessian,
  parseCsv,
  poisson,
  run,
} from "../../src";
import type { DataFrame, MleOptions, Model } from "../../src";
import { createRandom } from "../../src/numeric/random";
import { solverNames } from "../../src/optim/solve";

const read = (name: string): DataFrame =>
  parseCsv(readFileSync(new URL(`../data/${name}.csv`, import.meta.url), "utf8"));
const [aircraft, mtcars] = [read("aircraft"), read("mtcars")];
const onWarning = (): void => undefined;
const errorsOf = (model: Model): number[] => model.tidy().map(({ stdError }) => stdError);

function expectRatios(actual: ArrayLike<number>, expected: readonly number[], digits = 5): void {
  expect(Array.from(actual, (x, i) => x / expected[i])).toEqual(expected.map(() => expect.closeTo(1, digits)));
}

describe("the likelihood of the aircraft model", () => {
  const formula = "damage ~ bomber + load + experience";
  const objective = likelihood(formula, { data: aircraft, family: poisson });
  const at = [-0.5, 0.5, 0.5, -0.05];

  it("has the textbook's value and derivatives", () => {
    expectRatios(
      [objective.value(at), ...objective.gradient(at)],
      [-121.8364, -107.8044, -111.6042, -1484.693, -6768.9506],
    );
    const hessian = objective.hessian(at);
    expectRatios([...hessian[0], hessian[3][3]], [-153.8044, -147.6042, -1961.693, -10250.551, -706790.727]);
    expectRatios(numericGradient(objective.value, at), objective.gradient(at), 8);
    expectRatios(numericHessian(objective.value, at).flat(), hessian.flat(), 6);
  });

  it.each([
    ["exact derivatives", objective],
    ["values alone", objective.value],
  ])("is climbed by BFGS from the least-squares coefficients, with %s", (_, target) => {
    const values: number[] = [];
    const onTrace = (line: string): number => values.push(Number(line.split(" ").at(-1)));
    const start = lm(formula, { data: aircraft }).coefficients.values;
    expect(maximize(target, start, { method: "bfgs", trace: true, onTrace }).converged).toBe(true);
    expect([values[0], values.at(-1)]).toEqual([expect.closeTo(-237.034129, 6), expect.closeTo(-39.8246107, 7)]);
  });
});

describe.each(solverNames)("mle by %s", (method) => {
  it("fits two normals to Davis's heights from a poor start", () => {
    const script = `d[12, c(2, 3)] = d[12, c(3, 2)]
      mle(~ log(p * dnorm(height, m1, s1) + (1 - p) * dnorm(height, m2, s2)), data = d, method = "${method}",
          start = c(p = .5, m1 = 160, s1 = 1, m2 = 180, s2 = 1), lower = c(p = 0, s1 = 0, s2 = 0), upper = c(p = 1))`;
    const model = run(script, { d: read("davis") }).value as Model;
    expect(model.logLik).toBeCloseTo(-717.95243, 5);
    expectRatios(model.coefficients.values, [0.59965, 165.269, 5.945, 178.497, 6.357], 3);
  });

  // From R's nlminb started near the answer, polished by Newton's method, with numDeriv's Hessian.
  it.each<[string, string, Record<string, number>, number[], number[], number]>([
    [
      "mtcars",
      "dnorm(mpg * 1e6, a + b * disp, s, log = TRUE)",
      { a: 1, b: 1, s: 1 },
      [29599855.0, -41215.12, 3148207.3],
      [1190671.0, 4562.213, 393525.9],
      -524.2010324,
    ],
    [
      "quine",
      "dnbinom(Days, size = k, mu = m, log = TRUE)",
      { k: 10, m: 1 },
      [1.0667846, 16.458904],
      [0.1292212, 1.360891],
      -559.1334813,
    ],
    [
      "biochemists",
      "log(p * (art == 0) + (1 - p) * dpois(art, exp(a + b * ment)))",
      { p: 0.5, a: 1, b: 0.1 },
      [0.16796855, 0.48324439, 0.021536393],
      [0.02041977, 0.04300818, 0.002087586],
      -1634.7178442,
    ],
    [
      "airquality",
      "log(pgamma(Wind + 1, a, b) - pgamma(Wind - 1, a, b))",
      { a: 1, b: 1 },
      [7.6497318, 0.76813058],
      [0.8987386, 0.09278187],
      -303.4958223,
    ],
    [
      "airquality",
      "ifelse(Wind < 14, dweibull(Wind, k, s, log = TRUE), log(1 - pweibull(14, k, s)))",
      { k: 1, s: 1 },
      [3.0466271, 11.166779],
      [0.2240303, 0.324875],
      -371.1809423,
    ],
  ])("agrees with R on %s: %s", (name, density, start, estimates, errors, logLik) => {
    const model = mle(`~ ${density}`, { data: read(name), start, method });
    expectRatios(model.coefficients.values, estimates);
    expectRatios(errorsOf(model), errors);
    expect([model.logLik, model.warnings]).toEqual([expect.closeTo(logLik, 6), []]);
  });

  it.each(["top / (1 + (dose / half)^slope)", "top / (1 + exp(slope * (log(dose) - log(half))))"])(
    "copes with a dose of 0 in %s",
    (curve) => {
      const data = { dose: [0, 1, 3, 10, 30, 0, 1, 3, 10, 30], y: [10.2, 8.9, 6.4, 2.2, 0.9, 9.7, 9.3, 5.8, 2.9, 0.4] };
      const model = mle(`y ~ dnorm(${curve}, sigma)`, { data, start: { top: 8, half: 2, slope: 1, sigma: 1 }, method });
      expectRatios(model.coefficients.values, [10.0549218, 4.3539591, 1.3751439, 0.3118996]);
      expectRatios(errorsOf(model), [0.2026032, 0.2779995, 0.0907366, 0.0697429], 4);
    },
  );

  it("warns of an estimate at its bound, and holds it there for the other errors", () => {
    const data = { y: [1, 3, 5, 7] };
    const model = mle("y ~ dnorm(mu, sigma)", {
      data,
      start: { mu: 0, sigma: 1 },
      upper: { mu: 2 },
      method,
      onWarning,
    });
    expect(model.warnings).toEqual([{ code: "boundary", message: expect.stringMatching(/mu is at its upper bound/) }]);
    expect(model.coefficients.values).toEqual([expect.closeTo(2, 9), expect.closeTo(3, 5)]);
    expect(errorsOf(model)).toEqual([NaN, expect.closeTo(3 / Math.sqrt(8), 5)]);
  });

  it("refuses a maximum at infinity, and tells where it stopped", () => {
    const data = { x: [0, 0, 0, 1, 1, 1], y: [0, 1, 0, 1, 1, 1] };
    expect(() => mle("y ~ dbinom(1, plogis(a + b * x))", { data, start: { a: 0, b: 0 }, method })).toThrow(
      expect.objectContaining({ code: "no-convergence", lastIterate: expect.objectContaining({ names: ["a", "b"] }) }),
    );
  });
});

describe("a response and a density", () => {
  const model = fit("mle(damage ~ dpois(exp(a + b * (load - mean(load)))), start = list(a = 0, b = 0))", aircraft);

  it("predicts as R's glm does, with the mean of the rows fitted", () => {
    const { fit: means, seFit } = model.predict({ load: [5, 12] }, { seFit: true });
    expectRatios([...means, ...seFit], [0.579636966979, 2.922689432523, 0.16878744644, 0.485138387491], 7);
    expect(model.predict(aircraft)).toEqual(model.fitted());
    expect(model.residuals().reduce((sum, x) => sum + x)).toBeCloseTo(0, 6);
  });

  it("has a summary", () => {
    expect(model.summary()).toMatch(/^b +0\.231123 +0\.046765 +4\.9422 7\.725e-07 \*\*\*$/m);
    expect(model.summary()).toContain("Log-likelihood: -41.45098 on 2 Df, from 30 observations");
  });
});

describe("rows", () => {
  const rate = (formula: string, options: Omit<MleOptions, "start">): number =>
    mle(formula, { ...options, start: { rate: 1 } }).coefficients.values[0];

  it("takes weights, a subset, missing values and tests of text", () => {
    const data = { y: [1, 2, null, 4, 50], w: [1, 2, 1, 3, 1], g: ["a", "a", "a", "b", "c"] };
    expect(rate('y ~ dpois(rate * ifelse(g == "b", 2, 1))', { data, weights: "w", subset: 'g != "c"' })).toBeCloseTo(
      17 / 9,
      8,
    );
  });

  it("keeps a row whose other branch is undefined, or whose missing value the likelihood tests for", () => {
    const data = { y: [0, 2, 4], limit: [null, null, 4] };
    expect(rate("~ ifelse(y == 0, 0, y * log(y)) + dpois(y, rate, log = TRUE)", { data })).toBeCloseTo(2, 8);
    expect(rate("~ ifelse(is.na(limit), dexp(y, rate, log = TRUE), log(1 - pexp(limit, rate)))", { data })).toBeCloseTo(
      2 / 6,
      8,
    );
  });

  it("lets parameters have any name, and holds the fixed ones", () => {
    const start = { names: ["weight", "__proto__", "y"], values: [0, 1, 1] };
    const model = mle("x ~ dnorm(weight + y, `__proto__`)", {
      data: { x: [1, 3], weight: [9, 9] },
      start,
      fixed: { y: 5 },
    });
    expect(model.coefficients).toEqual({
      names: ["weight", "__proto__"],
      values: [expect.closeTo(-3, 7), expect.closeTo(1, 7)],
    });
  });

  it("fits a stream in a few passes, from the fit of a sample", async () => {
    const { uniform } = createRandom(1);
    const y = Float64Array.from({ length: 60_000 }, () => -500 * Math.log(uniform()));
    let passes = 0;
    async function* data(): AsyncGenerator<{ y: Float64Array }> {
      passes++;
      for (let first = 0; first < y.length; first += 7000) yield { y: y.subarray(first, first + 7000) };
    }
    const model = await mleAsync("y ~ dexp(rate)", { data, start: { rate: 50 } });
    const expected = y.length / y.reduce((sum, x) => sum + x);
    expectRatios([...model.coefficients.values, ...errorsOf(model)], [expected, expected / Math.sqrt(y.length)], 7);
    expectRatios([model.logLik], [y.length * (Math.log(expected) - 1)], 10);
    expect(passes).toBeLessThan(10);
  });
});

it.each<[string, Record<string, number>, number[], RegExp]>([
  ["~ -abs(y - m) / s - log(2 * s)", { m: 0, s: 1 }, [4, 3.2], /kink/],
  ["y ~ dunif(m, s)", { m: -9, s: 99 }, [1, 12], /edge/],
])("finds the maximum of %s, and gives no standard errors there", (formula, start, estimates, message) => {
  const model = mle(formula, { data: { y: [1, 2, 4, 7, 12] }, start, onWarning });
  expectRatios(model.coefficients.values, estimates);
  expect([errorsOf(model), model.warnings[0].message]).toEqual([[NaN, NaN], expect.stringMatching(message)]);
});

it("profiles a likelihood that has no response, and survives saving", () => {
  // The ends solve 2 (l(2) - l(rate)) = 3.841459 for l = 6 log(rate) - 3 rate.
  const model = mle("~ dpois(y, rate, log = TRUE)", { data: { y: [1, 2, 3] }, start: { rate: 1 } });
  const { confLow, confHigh } = model.tidy({ confInt: true })[0];
  const rises = [confLow!, confHigh!].map((rate) => 2 * (6 * Math.log(2 / rate) - 3 * (2 - rate)));
  expectRatios(rises, [3.841459, 3.841459], 4);
  expect(loadModel(JSON.stringify(model)).summary()).toBe(model.summary());
});

it("warns of parameters that the data cannot tell apart", () => {
  const model = mle("mpg ~ dnorm(a + b, s)", { data: mtcars, start: { a: 1, b: 1, s: 1 }, onWarning });
  expect(model.warnings).toEqual([{ code: "not-estimable", message: expect.stringContaining("flat in b") }]);
});

it("refuses a valley too narrow to follow, rather than stop short in it", () => {
  const steps = [0, 1, 2, 3, 4, 5];
  const data = { t: steps.map((i) => 1.7e12 + 60 * i), y: steps.map((i) => i + Math.sin(i * i)) };
  expect(() => mle("y ~ dnorm(a + b * t, s)", { data, start: { a: 0, b: 0, s: 1 } })).toThrow(/centred columns/);
});

it("returns an unconverged fit, with a warning, only if the user set the limit", () => {
  const model = mle("mpg ~ dnorm(m, s)", { data: mtcars, start: { m: 1, s: 1 }, maxit: 2, onWarning });
  expect([model.converged, model.iterations, model.warnings[0].code]).toEqual([false, 2, "no-convergence"]);
});

it.each([
  ["mle(~ dnorm(mpg, m, 1), d, c(m = 1))", /log = TRUE/],
  ["mle(~ sum(dnorm(mpg, m, 1, TRUE)), d, c(m = 1))", /Leave out sum/],
  ["mle(mpg ~ dnorm(m, s), d, c(m = 1))", /no column "s".*named in start/],
  ["mle(mpg ~ dnorm(m, sigma), d, c(m = 1, sigme = 1))", /Did you mean "sigma"/],
  ["mle(mpg ~ dnorm(m, s), d, c(m = 1, s = -1))", /NaN in row 1/],
  ["mle(mpg ~ dpois(m), d, c(m = 1))", /-Inf in row 3/],
  ["mle(mpg ~ dnorm(m), d, 1)", /needs a name/],
  ["mle(mpg ~ dnorm(m), d, c(m = 1), lower = c(mm = 0))", /"mm".*Did you mean "m"/],
  ["mle(mpg ~ dnorm(m), d, c(m = 1), lower = 2, upper = 1)", /No value of m/],
  ["mle(mpg ~ dnrom(m), d, c(m = 1))", /Did you mean "dnorm"/],
  ["mle(mpg^m ~ dnorm(m), d, c(m = 1))", /Jacobian/],
  ["mle(mpg ~ dnorm(max(m, wt)), d, c(m = 1))", /Did you mean "pmax"/],
  ["fitted(mle(~ dnorm(mpg, m, log = TRUE), d, c(m = 1)))", /needs a response/],
])("refuses %s", (script, message) => {
  expect(() => run(script, { d: mtcars })).toThrow(
    expect.objectContaining({ name: "TildefitError", message: expect.stringMatching(message) }),
  );
});
