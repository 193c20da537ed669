import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { confint, defineFamily, glmer, lmer, parseCsv, run } from "../../../src/index";
import { createRandom } from "../../../src/numeric/random";
import { expectClose } from "../../families/close";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const refusal = (code, reason) => expect.objectContaining({ code, reason: expect.stringMatching(reason) });

const random = createRandom(3);
const rows = [...Array(120).keys()];
const effects = rows.map(() => random.normal());
const [g, h, x] = [rows.map((i) => i % 12), rows.map((i) => i % 7), rows.map(() => random.normal())];
const eta = rows.map((i) => 0.5 * x[i] + effects[g[i]] + 0.6 * effects[20 + g[i]] * x[i] + 0.5 * effects[40 + h[i]]);
const y = eta.map((mean) => mean + random.normal());
const data = { g, h, x, y, binary: eta.map((own) => Number(random.uniform() < 1 / (1 + Math.exp(-own)))) };

describe("the maximum", () => {
  test.each(JSON.parse(read("designs.json")))(
    "is no lower than lme4's or glmmTMB's: %# $call",
    ({ call, d, logLik }) => {
      const { value, warnings } = run(call, { d });
      expect(value.logLik).toBeGreaterThan(logLik - 1e-5);
      expect(value.logLik).toBeLessThan(logLik + 0.5);
      expect(warnings.filter(({ code }) => code !== "boundary")).toEqual([]);
    },
  );

  test.each([
    ["lmer", (d) => lmer("y ~ x + (x | g) + (1 | h)", { data: d, reml: false })],
    ["glmer", (d) => glmer("binary ~ x + (x | g) + (1 | h)", { data: d, family: "binomial" })],
  ])("of %s is the same in any units", (_, fitTo) => {
    const plain = fitTo(data);
    for (const [scale, shift] of [
      [1e6, 0],
      [1e-6, 0],
      [1, 2020],
    ]) {
      // prettier-ignore
      const moved = fitTo({ ...data, x: x.map((own) => own * scale + shift) });
      expect(moved.logLik).toBeCloseTo(plain.logLik, 6);
      expectClose([moved.coefficients.values[1] * scale], [plain.coefficients.values[1]], 1e-4);
      expect(moved.warnings).toEqual(plain.warnings);
    }
  });

  test("is found where large counts fix each row's own effect", () => {
    // The log of a count near a million is known to 0.001, so this is all but a linear model of it.
    const d = { ...data, row: rows, count: y.map((own) => Math.round(Math.exp(16 + own))) };
    const model = glmer("count ~ x + (1 | g) + (1 | row)", { data: d, family: "poisson" });
    const linear = lmer("log(count) ~ x + (1 | g)", { data: d, reml: false });
    expectClose(model.coefficients.values, linear.coefficients.values, 1e-4);
    // A linear model's standard errors take the variances as known.
    expectClose([model.tidy()[0].stdError], [linear.tidy()[0].stdError], 0.01);
  });

  test("is that of the analysis of variance where the groups differ 10,000 times as much as their rows", () => {
    const far = rows.map((i) => 1e4 * effects[g[i]] + x[i]);
    const means = rows
      .slice(0, 12)
      .map((level) => far.reduce((sum, own, i) => sum + (g[i] === level ? own / 10 : 0), 0));
    const within = far.reduce((sum, own, i) => sum + (own - means[g[i]]) ** 2, 0) / 108;
    expectClose([lmer("y ~ 1 + (1 | g)", { data: { g, y: far } }).glance().sigma ** 2], [within]);
  });

  test("of many trials is that of a linear model of the log-odds", () => {
    const successes = y.map((own) => Math.round(1e8 / (1 + Math.exp(-own))));
    const d = { ...data, row: rows, successes };
    const model = glmer("cbind(successes, 1e8 - successes) ~ x + (1 | g) + (1 | row)", { data: d, family: "binomial" });
    expectClose(model.coefficients.values, lmer("y ~ x + (1 | g)", { data, reml: false }).coefficients.values, 1e-4);
  });

  test("has the heavy tails that only the random effects reveal", () => {
    // The noise is t with 2 degrees of freedom, by its quantile function. Beside the groups it is too small to be seen.
    const noise = rows.map((i) => (((i * 47) % 120) + 0.5) / 120).map((p) => (2 * p - 1) / Math.sqrt(2 * p * (1 - p)));
    const d = { g, y: rows.map((i) => g[i] + 0.05 * noise[i]) };
    expect(run("glm(y ~ 1, student, d)", { d }).value.coefficients.values[2]).toBe(Infinity);
    const { value, warnings } = run("glmer(y ~ 1 + (1 | g), d, student)", { d });
    expect(warnings).toEqual([]);
    expectClose(value.coefficients.values, [5.5, 0.05, 2], 0.25);
  });

  test("by Laplace's approximation is exact for a user's normal density", () => {
    const normal = defineFamily({
      name: "normal",
      parameters: { mu: "identity", sigma: "log" },
      logDensity: "-((y - mu) / sigma)^2 / 2 - log(sigma * sqrt(2 * pi))",
    });
    const formula = "y ~ x + (x | g) + (1 | h)";
    const [own, linear] = [glmer(formula, { data, family: normal }), lmer(formula, { data, reml: false })];
    expect(own.logLik).toBeCloseTo(linear.logLik, 7);
    expectClose(own.coefficients.values.slice(0, 2), linear.coefficients.values.slice(0, 2));
  });

  test("by quadrature is that of the integral on a fine grid", () => {
    const model = glmer("binary ~ x + (1 | g)", { data, family: "binomial", nAGQ: 25 });
    const [intercept, slope] = model.coefficients.values;
    const grid = Array.from({ length: 321 }, (_, k) => (k - 160) / 20);
    const logLikAt = (sd) =>
      [...new Set(g)].reduce((sum, level) => {
        const own = rows.filter((i) => g[i] === level);
        const densityAt = (u) =>
          own.reduce(
            (product, i) => product / (1 + Math.exp((1 - 2 * data.binary[i]) * (intercept + slope * x[i] + sd * u))),
            Math.exp((-u * u) / 2) / Math.sqrt(2 * Math.PI),
          );
        return sum + Math.log(grid.reduce((total, u) => total + densityAt(u) / 20, 0));
      }, 0);
    let [low, high] = [0, 4];
    for (let step = 0; step < 40; step++) {
      const third = (high - low) / 3;
      if (logLikAt(low + third) < logLikAt(high - third)) low += third;
      else high -= third;
    }
    expect(model.logLik).toBeCloseTo(logLikAt(low), 7);
  });
});

describe("a profile", () => {
  test.each(JSON.parse(read("profiles.json")))("is lme4's: $call", ({ data: file, call, rows: names, ends }) => {
    const found = confint(run(call, { d: parseCsv(read(`../../data/${file}.csv`)) }).value);
    expect(found.rows).toEqual(names);
    // lme4 interpolates its profile by a spline.
    ends.forEach(([lower, upper], i) => {
      const digits = -Math.log10(2e-3 * (upper - lower));
      expect(found.values[i]).toEqual([expect.closeTo(lower, digits), expect.closeTo(upper, digits)]);
    });
  });
});

describe("a model that the data cannot identify", () => {
  test.each([
    ["lmer(y ~ x + (1 | row), d)", /120 random effects for 120 rows/],
    ["lmer(y ~ x + (1 | one), d)", /one has only one level/],
    ["lmer(y ~ x + (1 | g) + (1 | twin), d)", /likelihood is flat/],
    ["lmer(y ~ factor(g) + (1 | g), d)", /likelihood is flat/],
    ["lmer(g ~ 1 + (1 | twin), d)", /fit the response exactly/],
    ["glmer(g < 5 ~ x + (1 | g), d, binomial)", /groups separate the outcomes/],
  ])("is refused: %s", (call, reason) => {
    const d = { ...data, row: rows, one: rows.map(() => "a"), twin: g.map((level) => `t${level}`) };
    expect(() => run(call, { d })).toThrow(refusal("degenerate", reason));
  });
});

test("only the levels that are crossed with the largest factor count towards the limit", () => {
  const options = { data: { ...data, pair: rows.map((i) => i % 60) }, limits: { modelColumns: 6 } };
  expect(lmer("y ~ x + (1 | pair) + (1 | g)", options).converged).toBe(true);
  expect(() => lmer("y ~ x + (1 | g) + (1 | h)", options)).toThrow(refusal("limit", /crossed with the largest: 7/));
});
