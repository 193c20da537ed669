import { inverse, Matrix } from "ml-matrix";
import { describe, expect, test } from "vitest";
import { binomial, Gamma, gaussian, glm, likelihood, lm, modelMatrix, poisson } from "tildefit";
import { simulate, takeRows } from "./simulate";

const ROWS = 60_000;
const data = simulate(3, ROWS, { numbers: 14, levels: 12 });
const wide = Array.from({ length: 14 }, (_, j) => `x${j + 1}`).join(" + ");
const silent = { onWarning: () => undefined };

/** At the maximum the score is zero: this is the length of the Newton step that is left, in standard errors. */
function stepLeft(model, formula, options) {
  const gradient = likelihood(formula, { ...options, dispersion: 1 }).gradient(model.coefficients.values);
  const { values } = model.vcov();
  const form = gradient.reduce((sum, g, i) => sum + g * values[i].reduce((row, v, j) => row + v * gradient[j], 0), 0);
  return Math.sqrt(form) / model.glance().dispersion;
}

describe("a fit that starts from a sample", () => {
  test.each([
    [`count ~ ${wide}`, poisson()],
    ["binary ~ x1 * g + x2", binomial()],
    [`binary ~ ${wide} + g`, binomial({ link: "cloglog" })],
    ["amount ~ x1 + g", Gamma({ link: "log" })],
    [`amount ~ ${wide} + g`, gaussian()],
  ])("reaches the maximum of %s", (formula, family) => {
    expect(stepLeft(glm(formula, { data, family }), formula, { data, family })).toBeLessThan(1e-3);
  });

  test("has the deviance of its residuals", () => {
    for (const model of [lm("amount ~ x1 + g", { data }), glm(`count ~ ${wide}`, { data, family: poisson })]) {
      expect(model.residuals().reduce((sum, r) => sum + r * r, 0) / model.deviance).toBeCloseTo(1, 10);
    }
  });

  test("keeps the digits of a response that least squares fits almost exactly", () => {
    const far = data.amount.map((noise, row) => 1e6 + 1e4 * data.x1[row] + 1e-3 * noise);
    const [plain, moved] = ["amount", "far"].map((y) => lm(`${y} ~ x1`, { data: { ...data, far } }));
    expect((1e6 * moved.deviance) / plain.deviance).toBeCloseTo(1, 6);
  });

  test("has the exact means of sorted rows with rare levels", () => {
    const sorted = takeRows(
      data,
      [...data.count.keys()].sort((a, b) => data.count[a] - data.count[b]),
    );
    const g = sorted.g.map((level, row) => (row === ROWS - 1 ? "a" : row === 40_001 || row === 17 ? "z" : level));
    const model = glm("count ~ g", { data: { ...sorted, g }, family: poisson });
    const means = model.predict({ g: ["a", "z"] }, { type: "response" });
    expect(means[0] / sorted.count[ROWS - 1]).toBeCloseTo(1, 5);
    expect(means[1] / ((sorted.count[40_001] + sorted.count[17]) / 2)).toBeCloseTo(1, 5);
    expect(model.warnings).toEqual([]);
  });

  test("finds an aliased column, and keeps one that only a few rows tell apart", () => {
    const nearly = data.x1.map((x, row) => (row === 31_234 ? x + 1 : x));
    const model = lm("amount ~ x1 + x2 + I(x1 - x2) + nearly", { data: { ...data, nearly }, ...silent });
    expect(model.coefficients.values.map(Number.isNaN)).toEqual([false, false, false, true, false]);
  });

  test("finds a separated level of three rows", () => {
    const rows = [...data.binary.keys()].filter((row) => data.binary[row] === 0).slice(1000, 1003);
    const g = data.g.map((level, row) => (rows.includes(row) ? "rare" : level));
    const model = glm("binary ~ x1 + g", { data: { ...data, g }, family: binomial, ...silent });
    expect(model.tidy().filter(({ estimate }) => !Number.isFinite(estimate))).toMatchObject([
      { term: "grare", estimate: -Infinity },
    ]);
  });
});

test("a factor of 600 levels has the means and errors of its groups", () => {
  const many = simulate(4, 9000, { levels: 600 });
  const groups = new Map();
  many.count.forEach((y, row) => groups.set(many.g[row], [...(groups.get(many.g[row]) ?? []), y]));
  const total = (level) => groups.get(level).reduce((sum, y) => sum + y, 0);
  const mean = (level) => total(level) / groups.get(level).length;
  for (const { term, estimate, stdError } of glm("count ~ g", { data: many, family: poisson, epsilon: 1e-14 })
    .tidy()
    .slice(1)) {
    expect(estimate).toBeCloseTo(Math.log(mean(term.slice(1)) / mean("g0000")), 8);
    expect(stdError).toBeCloseTo(Math.sqrt(1 / total(term.slice(1)) + 1 / total("g0000")), 6);
  }
});

describe("a wide fit, whose curvature may be taken in single precision", () => {
  const many = simulate(5, 25_000, { numbers: 37 });
  const formula = "count ~ . - binary - amount";
  const changed = (name, change) => ({ ...many, [name]: many[name].map(change) });

  /** The largest relative error of a variance, against the inverse of X'WX in doubles at the same weights. */
  function errorOf(data) {
    const model = glm(formula, { data, family: poisson, epsilon: 1e-15 });
    const centred = Object.entries(data).map(([name, x]) => [name, /^x/.test(name) ? x.map((v) => v - x[0]) : x]);
    const { values } = modelMatrix(formula, { data: Object.fromEntries(centred) });
    const mu = model.fitted();
    const weighted = new Matrix(values).mulColumnVector(Array.from(mu, Math.sqrt));
    const norms = Matrix.pow(weighted, 2).sum("column").map(Math.sqrt);
    weighted.divRowVector(norms);
    const exact = inverse(weighted.transpose().mmul(weighted)).diag();
    const errors = model.tidy().map(({ stdError }, j) => Math.abs((stdError * norms[j]) ** 2 / exact[j] - 1));
    return Math.max(...errors.slice(1));
  }

  test.each([
    ["plain columns", many],
    ["a column some way from zero", changed("x3", (x) => x + 8)],
    ["a column that is nearly another", changed("x3", (x, row) => many.x4[row] + 6e-3 * x)],
    ["a column too small for singles", changed("x3", (x) => 1e-30 * x)],
    ["a column too large for singles", changed("x3", (x) => 1e30 * x)],
  ])("has exact standard errors with %s", (_, data) => expect(errorOf(data)).toBeLessThan(3e-7));
});
