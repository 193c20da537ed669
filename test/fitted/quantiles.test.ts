import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import {
  defineFamily,
  diagnosticPlots,
  fit,
  gaussian,
  glm,
  loadModel,
  mixture,
  run,
  type Model,
} from "../../src/index";
import { normalCdf } from "../../src/numeric/special";

const read = <T>(path: string): T => JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8")) as T;
const { data } = read<{ data: Record<string, number[]> }>("../families/censored.json");
const head = Object.fromEntries(Object.entries(data).map(([key, values]) => [key, values.slice(0, 4)]));

/** Written by quantiles.R: the 5% and 95% quantiles of four rows, and the range of each one's residual. */
const cases = read<{ call: string; quantiles: number[]; lower: unknown[]; upper: unknown[] }[]>("quantiles.json");
const toNumber = (value: unknown): number => Number(String(value).replace("Inf", "Infinity"));
const near = (values: readonly number[]): unknown[] => values.map((value) => expect.closeTo(value, 5));

describe.each(cases)("$call", ({ call, quantiles, lower, upper }) => {
  it("has R's quantiles, also as an interval and when loaded", () => {
    const model: Model = fit(call, data);
    expect([0.05, 0.95].flatMap((p) => [...model.predict(head, { type: "quantile", p })])).toEqual(near(quantiles));
    const loaded: Model = loadModel(JSON.stringify(model));
    const interval = loaded.predict(head, { interval: "prediction", level: 0.9 });
    expect([...interval.lower, ...interval.upper]).toEqual(near(quantiles));
  });

  it("has quantile residuals in R's range, and plots of them", () => {
    const model = fit(call, data);
    const residuals = model.residuals("quantile");
    for (let row = 0; row < 4; row++) {
      expect(residuals[row]).toBeGreaterThan(toNumber(lower[row]) - 1e-4);
      expect(residuals[row]).toBeLessThan(toNumber(upper[row]) + 1e-4);
    }
    expect(residuals.every(Number.isFinite)).toBe(true);
    expect(diagnosticPlots(model, { type: "quantile" })).toHaveLength(3);
  });
});

describe("quantiles", () => {
  it("of a mixture invert the sum of its components' distribution functions", () => {
    const model = glm("z ~ 1", { data, family: mixture(gaussian, { k: 2 }) });
    const [means, sigmas] = model.parameters.values;
    const cdf = (y: number): number =>
      model.prior.reduce((sum, prior, j) => sum + prior * normalCdf((y - means[j]) / sigmas[j]), 0);
    for (const p of [1e-9, 0.3, 0.99])
      expect(cdf(model.predict(head, { type: "quantile", p })[0]) / p).toBeCloseTo(1, 9);
    expect(normalCdf(model.residuals("quantile")[0])).toBeCloseTo(cdf(data.z[0]), 10);
  });

  it("are found where a user's formula holds only inside the support", () => {
    const pareto = defineFamily({
      name: "pareto",
      parameters: { alpha: "log" },
      logDensity: "log(alpha) - (alpha + 1) * log(y)",
      cdf: "1 - y^-alpha",
      support: "y > 1",
    });
    const model = glm("exp(t) ~ 1", { data, family: pareto });
    const alpha = Math.exp(model.coefficients.values[0]);
    expect(model.predict(head, { type: "quantile", p: 0.1 })[0]).toBeCloseTo(0.9 ** (-1 / alpha), 10);
  });

  it("have the standard error of the mean, at the median of normal errors", () => {
    const model = glm("z ~ x", { data });
    const { seFit } = model.predict(head, { type: "quantile", seFit: true });
    expect([...seFit]).toEqual(near([...model.predict(head, { seFit: true }).seFit]));
  });

  it("come as a matrix for several p in a script", () => {
    const script =
      "q <- predict(glm(k ~ x, poisson, d), d[1:4, ], type = 'quantile', p = c(0.05, 0.95)); cat(colnames(q), q)";
    expect(run(script, { d: data }).output.trim()).toBe(["5%", "95%", ...cases[1].quantiles].join(" "));
  });

  it("are refused without a distribution function, or a probability", () => {
    const quasi: Model = fit("glm(k ~ x, quasipoisson)", data);
    expect(() => quasi.predict(head, { type: "quantile" })).toThrow(/distribution function/);
    expect(() => glm("z ~ x", { data }).predict(head, { type: "quantile", p: 50 })).toThrow(/between 0 and 1/);
  });
});

it("draws the residuals of counts from their seed", () => {
  const model = fit("glm(k ~ x, poisson)", data);
  expect(model.residuals("quantile")).toEqual(model.residuals({ type: "quantile", seed: 1 }));
  expect(model.residuals("quantile")).not.toEqual(model.residuals({ type: "quantile", seed: 2 }));
});
