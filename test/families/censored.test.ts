import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { defineFamily, fit, fitAsync, gaussian, glm, loadModel, mixture, update, weibull } from "../../src/index";
import { createRandom } from "../../src/numeric/random";
import { connection, tableOf } from "../sql/duckdb";
import { expectSameFit } from "../sql/helpers";
import { expectClose } from "./close";

/** Written by censored.R. */
const { data, fits } = JSON.parse(readFileSync(new URL("censored.json", import.meta.url), "utf8")) as {
  data: Record<string, number[]>;
  fits: { call: string; coefficients: number[]; errors: number[]; logLik: number }[];
};
const rows = data.x.map((_, row) => Object.fromEntries(Object.keys(data).map((key) => [key, data[key][row]])));
const withoutData = (call: string): string => call.replace(/, d\b/, "");

describe("a censored response", () => {
  it.each(fits)("has the maximum of R's likelihood: $call", ({ call, coefficients, errors, logLik }) => {
    const model = fit(withoutData(call), data);
    model.tidy().forEach(({ estimate }, j) => expect((estimate - coefficients[j]) / errors[j]).toBeCloseTo(0, 5));
    expectClose(
      model.tidy().map(({ stdError }) => stdError),
      errors,
    );
    expect(model.logLik).toBeCloseTo(logLik, 7);
    expect(model.warnings).toEqual([]);
    expect(loadModel(JSON.stringify(model)).summary()).toBe(model.summary());
  });

  it("is the same in a stream and in a database, where all the rows decide the status's coding", async () => {
    const sorted = rows
      .map((row): Record<string, number> => ({ ...row, s: row.w > 1 ? 2 : 1 }))
      .sort((a, b) => a.s - b.s);
    const values = sorted.map(({ x, t, z, s, entry, from, to }) => `(${[x, t, z, s, entry, from, to ?? "NULL"]})`);
    await connection.run(
      `CREATE TABLE lives (x DOUBLE, t DOUBLE, z DOUBLE, s INT, entry DOUBLE, "from" DOUBLE, "to" DOUBLE)`,
    );
    await connection.run(`INSERT INTO lives VALUES ${values}`);
    const stream = async function* (): AsyncGenerator<typeof sorted> {
      yield* [sorted.slice(0, 10), sorted.slice(10)];
    };
    for (const call of [
      "glm(list(Surv(entry, t, s) ~ x, shape ~ x), weibull)",
      "glm(Surv(from, to, type = 'interval2') ~ x, lognormal)",
      "survreg(Surv(t, s) ~ x + strata(z > 0), dist = 'loglogistic')",
      "glm(Surv(z, s, type = 'left') ~ x, gaussian)",
    ]) {
      expectSameFit(await fitAsync(call, stream), fit(call, sorted));
      expectSameFit(await fitAsync(call, tableOf("lives")), fit(call, sorted));
    }
    const impossible = "glm(Surv(t, entry, s) ~ x, weibull)";
    await expect(fitAsync(impossible, tableOf("lives"))).rejects.toThrow(/before the start t in 120 rows/);
    await expect(fitAsync("glm(Surv(t, s) ~ x, Gamma)", tableOf("lives"))).rejects.toThrow(/pgamma/);
  });

  it("takes a user's cdf, and keeps a tail that underflows", () => {
    const own = defineFamily({
      name: "own",
      parameters: { rate: "log" },
      logDensity: "log(rate) - rate * y",
      cdf: "1 - exp(-rate * y)",
      support: "positive",
    });
    // The rate is the events over the time at risk, and the last row outlasts the chance exp(-1000).
    const t = [...Array<number>(1000).fill(1e-6), 1e3];
    const model = glm("Surv(t, t < 1) ~ 1", { data: { t }, family: own });
    const rate = 1000 / (1e3 + 1e-3);
    expect(model.logLik).toBeCloseTo(1000 * (Math.log(rate) - 1), 6);
    expect(model.residuals().every(Number.isFinite)).toBe(true);
  });

  it("keeps the digits of an interval far in the upper tail", () => {
    const far = { a: [-1, 1, 40], b: [-1, 1, 41], zero: [0, 0, 0] };
    const unit = defineFamily({ name: "unit", parameters: { mu: "identity" }, logDensity: "dnorm(y, mu, log = TRUE)" });
    const model = glm("Surv(a, b, type = 'interval2') ~ 0 + offset(zero)", { data: far, family: unit });
    // R: 2 * dnorm(1, log = TRUE) + pnorm(40, lower.tail = FALSE, log.p = TRUE)
    expect(model.logLik).toBeCloseTo(-2.837877066409 - 804.608442013754, 8);
  });

  it.each([
    ["Surv(pmin(w, 2), w <= 2) ~ x", "negative.binomial()", "poisson"],
    ["Surv(pmin(size, 10), size < 10) ~ x", "student", "gaussian"],
  ])("is fitted by the limiting family where a shape is infinite: %s, %s", (formula, family, limit) => {
    const model = fit(`glm(${formula}, ${family})`, data, { onWarning: () => undefined });
    expect(model.coefficients.values.at(-1)).toBe(Infinity);
    expectClose(
      model.coefficients.values.slice(0, -1),
      fit(`glm(${formula}, ${limit})`, data).coefficients.values,
      1e-4,
    );
  });

  it("can be updated to another response", () => {
    const model = glm("Surv(z, w > 1) ~ x", { data, family: gaussian });
    expect(update(model, "z ~ .").coefficients).toEqual(glm("z ~ x", { data }).coefficients);
  });

  it("recovers the components of a mixture", () => {
    const random = createRandom(3);
    const t = Array.from({ length: 1500 }, (_, row) => (row % 3 ? 10 : 1) * (-Math.log(random.uniform())) ** (1 / 3));
    const model = glm("Surv(pmin(t, 10), t < 10) ~ 1", { data: { t }, family: mixture(weibull, { k: 2 }) });
    expectClose([...model.prior, ...model.parameters.values[1]], [1 / 3, 2 / 3, 3, 3], 0.1);
    expect(Math.exp(model.parameters.values[0][1])).toBeCloseTo(10, 0);
    expect(loadModel(JSON.stringify(model)).summary()).toBe(model.summary());
  });

  it.each([
    ["glm(Surv(k, w > 1) ~ x, quasipoisson)", /needs a distribution function/],
    ["glm(Surv(z, w > 1) ~ x, weibull)", /must be positive, but row \d+/],
    ["glm(Surv(entry, t, w > 1) ~ x, mixture(weibull, group = ~ k))", /late entry/],
    ["lm(Surv(t, w > 1) ~ x)", /is censored/],
  ])("refuses %s", (call, message) => expect(() => fit(call, data)).toThrow(message));
});
