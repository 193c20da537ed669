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
