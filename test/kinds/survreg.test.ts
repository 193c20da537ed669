import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { fit, glm, run, survreg, weibull } from "../../src/index";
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

  it("prints its scales and its test", () => {
    const summary = fit("survreg(Surv(t, k > 0) ~ x + survival::strata(w))", data).summary();
    expect(summary).toMatch(/Weibull[^]*Value Std. Error[^]*Scale:\s+w=1\s+w=2\s+w=3[^]*on 1 degrees of freedom/);
  });

  it.each([
    ["survreg(t ~ x)", /needs a response such as Surv/],
    ["survreg(Surv(k, w > 1) ~ x)", /must be positive, but row/],
    ["survreg(Surv(t) ~ x * strata(w))", /term by itself/],
    ["survreg(Surv(t) ~ strata(w), dist = 'exponential')", /cannot be fixed/],
    ["survreg(Surv(t) ~ x, cluster = w)", /vcovCL/],
    ["survreg(Surv(t) ~ x, parms = 3)", /no degrees of freedom/],
  ])("refuses %s", (call, message) => expect(() => fit(call, data)).toThrow(message));
});
