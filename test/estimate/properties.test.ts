import fc from "fast-check";
import { expect, test } from "vitest";
import { binomial, factor, Gamma, gaussian, glm, glmAsync, poisson } from "tildefit";
import { distance, simulate, takeRows } from "./simulate";

const settings = { seed: 5, numRuns: 25 };
const models = fc
  .record({
    seed: fc.nat(1e6),
    rows: fc.integer({ min: 150, max: 2500 }),
    kind: fc.constantFrom(
      ["count", poisson()],
      ["count", poisson({ link: "sqrt" })],
      ["binary", binomial()],
      ["binary", binomial({ link: "probit" })],
      ["amount", Gamma({ link: "log" })],
      ["amount", gaussian()],
    ),
    right: fc.constantFrom("x1 + x2 + g", "x1 * g + x2", "0 + g + x1 + x2", "x1 + poly(x2, 2) + g"),
  })
  .map(({ seed, rows, kind: [response, family], right }) => {
    const options = { family, epsilon: 1e-13, onWarning: () => undefined };
    const formula = `${response} ~ ${right}`;
    return {
      data: simulate(seed, rows),
      rows,
      formula,
      options,
      fit: (data, more) => glm(formula, { data, ...options, ...more }),
    };
  });
const upTo = (count) => [...Array(count).keys()];

test("the order of the rows changes nothing", () => {
  const property = fc.property(models, ({ data, rows, fit }) => {
    const sorted = upTo(rows).sort((a, b) => data.x1[a] - data.x1[b]);
    expect(distance(fit(data), fit(takeRows(data, sorted)))).toBeLessThan(1e-6);
  });
  fc.assert(property, settings);
});

test("the size of the blocks changes nothing", async () => {
  const property = fc.asyncProperty(models, fc.integer({ min: 7, max: 700 }), async (model, size) => {
    const { data, rows, formula, options, fit } = model;
    async function* chunks() {
      for (let first = 0; first < rows; first += size) yield takeRows(data, upTo(rows).slice(first, first + size));
    }
    expect(distance(fit(data), await glmAsync(formula, { data: chunks, ...options }))).toBeLessThan(1e-6);
  });
  await fc.assert(property, { ...settings, numRuns: 10 });
});

test("the units and origin of a predictor change only what they must", () => {
  const property = fc.property(
    models,
    fc.integer({ min: -40, max: 40 }),
    fc.constantFrom(0, 30, 1e4, 1e7),
    (model, power, origin) => {
      const { data, fit } = model;
      const unit = 10 ** power;
      const [plain, moved] = [fit(data), fit({ ...data, x1: data.x1.map((x) => (x + origin) * unit) })];
      const slope = (fitted) => fitted.tidy().find(({ term }) => term === "x1");
      expect(moved.warnings.filter(({ code }) => code !== "collinear")).toEqual([]);
      expect(moved.deviance / plain.deviance).toBeCloseTo(1, 8);
      expect((slope(moved).estimate * unit - slope(plain).estimate) / slope(plain).stdError).toBeCloseTo(0, 4);
      expect((slope(moved).stdError * unit) / slope(plain).stdError).toBeCloseTo(1, 4);
    },
  );
  fc.assert(property, { ...settings, numRuns: 60 });
});

test("a weight of 2 gives the estimates of a repeated row", () => {
  const property = fc.property(models, ({ data, rows, formula, fit }) => {
    fc.pre(!formula.includes("poly"));
    const weighted = fit(data, { weights: upTo(rows).map((row) => (row % 3 ? 1 : 2)) });
    const repeated = fit(takeRows(data, [...upTo(rows), ...upTo(rows).filter((row) => row % 3 === 0)]));
    weighted.coefficients.values.forEach((value, j) => expect(value).toBeCloseTo(repeated.coefficients.values[j], 6));
  });
  fc.assert(property, settings);
});

test("predicting the training rows, together or one at a time, gives the fitted values", () => {
  const property = fc.property(models, ({ data, fit }) => {
    const model = fit(data);
    const fitted = model.fitted();
    expect(model.predict(data, { type: "response" })).toEqual(fitted);
    for (const row of [0, 5, 149])
      expect(model.predict(takeRows(data, [row]), { type: "response" })[0]).toBe(fitted[row]);
  });
  fc.assert(property, settings);
});

test("changing the data after a fit changes nothing that the model reports", () => {
  const data = Object.fromEntries(["x1", "count"].map((name) => [name, Float64Array.from(simulate(1, 50)[name])]));
  const g = factor(simulate(1, 50).g);
  const report = (model) => [model.logLik, model.fitted(), model.residuals(), model.summary()];
  const fit = () => glm("count ~ x1 + g", { data: { ...data, g }, family: poisson });
  const [expected, model] = [report(fit()), fit()];
  for (const column of [...Object.values(data), g.codes]) column.fill(1);
  expect(report(model)).toEqual(expected);
});
