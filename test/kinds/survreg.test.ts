import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { emmeans, fit, glm, loadModel, pairs, predictions, run, slopes, survreg, weibull } from "../../src/index";
import { expectClose } from "../families/close";

const read = <T>(path: string): T => JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8")) as T;
const { data } = read<{ data: Record<string, number[]> }>("../families/censored.json");

/** Written by survreg.R. */
const cases = read<{ call: string; checks: Record<string, number[]> }[]>("survreg.json");

describe("survreg", () => {
  it.each(cases)("agrees with R: $call", ({ call, checks }) => {
    const lines = Object.keys(checks).map((check) => `cat(sprintf("%.12g", as.numeric(${check})), "\\n")`);
    const printed = run([`m <- ${call}`, ...lines].join("\n"), { d: data }).output.split("\n");
    Object.entries(checks).forEach(([check, values], line) => {
      const size = Math.max(...values.map(Math.abs));
      const found = printed[line].trim().split(" ").map(Number);
      expect.soft(found, check).toEqual(values.map((value) => expect.closeTo(value, 5 - Math.log10(size))));
    });
  });

  it("allows late entry and an interval from 0, as the weibull family does", () => {
    for (const response of ["Surv(entry, t, w > 1)", "Surv(from, to, type = 'interval2')"]) {
      const model = survreg(`${response} ~ x`, { data });
      const [intercept, slope, shape] = glm(`${response} ~ x`, { data, family: weibull }).coefficients.values;
      expectClose([...model.coefficients.values.slice(0, 2), ...model.scale], [intercept, slope, 1 / shape]);
      expect(model.residuals("deviance").every(Number.isFinite)).toBe(true);
    }
  });

  it.each([
    "Surv(t, w > 1)",
    "Surv(t, w > 1, type = 'left')",
    "Surv(entry, t, w > 1)",
    "Surv(from, to, type = 'interval2')",
  ])("takes %s from a variable or a column", (response) => {
    const script = `s <- with(d, ${response}); d$held <- s
        cat(coef(survreg(${response} ~ x, d, subset = x > -1)), "\n")
        cat(coef(survreg(s ~ x, d, subset = x > -1)), "\n")
        cat(coef(survreg(held ~ x, d[d$x > -1, ])), "\n")`;
    const [written, ...held] = run(script, { d: data }).output.split("\n").slice(0, 3);
    expect(held).toEqual([written, written]);
  });

  it("finds an infinite estimate, in a group with no events", () => {
    const model = survreg("Surv(t, w > 1) ~ I(w == 1)", { data, onWarning: () => undefined });
    expect(model.coefficients.values[1]).toBe(Infinity);
    expect(model.warnings).toHaveLength(1);
  });

  it("keeps its clustered errors in a saved form, and warns of likelihood ratios", () => {
    const model = survreg("Surv(t, k > 0) ~ x", { data, cluster: "size", onWarning: () => undefined });
    expect(loadModel(JSON.stringify(model)).summary()).toBe(model.summary());
    expect(model.summary()).toMatch(/Naive SE/);
    for (const script of ["drop1(m)", "anova(update(m, . ~ 1), m)"])
      expect(run(script, { m: model }).warnings).toMatchObject([{ message: expect.stringMatching(/independent/) }]);
  });

  it("gives effects on the median lifetime, as the Weibull family does", () => {
    const [location, family] = [survreg, (formula: string) => glm(formula, { data, family: weibull })].map((door) =>
      door("Surv(t, k > 0) ~ x", { data }),
    );
    const [intercept, slope, logScale] = location.coefficients.values;
    const median = Math.exp(intercept + slope) * Math.log(2) ** Math.exp(logScale);
    const { seFit } = location.predict([{ x: 1 }], { type: "quantile", p: 0.5, seFit: true });
    for (const model of [location, family]) {
      const options = { type: "quantile", newdata: [{ x: 1 }] };
      expect(predictions(model, options)[0].estimate).toBeCloseTo(median, 6);
      expect(predictions(model, options)[0].stdError).toBeCloseTo(seFit[0], 6);
      expect(slopes(model, options)[0].estimate).toBeCloseTo(slope * median, 6);
    }
  });

  it("has the marginal means of the lognormal family", () => {
    const [location, family] = [
      "survreg(Surv(t, k > 0) ~ w, dist = 'lognormal')",
      "glm(Surv(t, k > 0) ~ w, lognormal)",
    ].map((call) => pairs(emmeans(fit(call, data), "~ w", { at: { w: [2, 1] }, type: "response" }))[0]);
    const slope = fit("survreg(Surv(t, k > 0) ~ w, dist = 'lognormal')", data).coefficients.values[1];
    for (const ratio of [location, family]) expect(ratio.estimate).toBeCloseTo(Math.exp(slope), 6);
  });

  it("prints its scales and its test", () => {
    const summary = fit("survreg(Surv(t, k > 0) ~ x + survival::strata(w))", data).summary();
    expect(summary).toMatch(/Weibull[^]*Value Std. Error[^]*Scale:\s+w=1\s+w=2\s+w=3[^]*on 1 degrees of freedom/);
  });

  it.each([
    ["survreg(t ~ x)", /needs a response such as Surv/],
    ["survreg(Surv(k, w > 1) ~ x)", /must be positive, but row/],
    ["survreg(Surv(t) ~ x * strata(w))", /term by itself/],
    ["survreg(Surv(t) ~ strata(w), dist = 'exponential')", /cannot be fixed/],
    ["survreg(Surv(t) ~ x + cluster(k), cluster = w)", /one cluster/],
    ["survreg(Surv(t) ~ factor(w) + strata(w), cluster = w)", /no robust error of/],
    ["survreg(Surv(t) ~ x, parms = 3)", /no degrees of freedom/],
  ])("refuses %s", (call, message) => expect(() => fit(call, data)).toThrow(message));
});
