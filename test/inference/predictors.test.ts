import { describe, expect, test } from "vitest";
import { add1, Anova, anova, confint, drop1, hurdle, run, step, vcovCL, vif, zeroinfl } from "../../src/index";
import { answers, articles, column, errorsOf, expectClose, silent } from "./helpers";

describe.each([
  ["zeroinfl", zeroinfl],
  ["hurdle", hurdle],
] as const)("the terms of both parts of %s", (name, fit) => {
  const model = fit("art ~ fem + kid5 | ment + phd", { data: articles });
  const labels = ["count_fem", "count_kid5", "zero_ment", "zero_phd"];
  const wanted = answers[name];

  test("are dropped", () => {
    const table = drop1(model, { test: "LRT" });
    expect(table.rows).toEqual(["<none>", ...labels]);
    expectClose(column(table, "LRT").slice(1), wanted.dropped, 1e-4);
    expectClose(column(Anova(model), "LR Chisq"), wanted.dropped, 1e-4);
    expectClose(column(Anova(model, { test: "Wald" }), "Chisq"), wanted.wald, 1e-3);
  });

  test("are chosen by a scope", () => {
    const rows = (scope: string | string[]) => drop1(model, { scope }).rows!.slice(1);
    expect(rows("~ kid5")).toEqual(["count_kid5"]);
    expect(rows("~ 1 | phd")).toEqual(["zero_phd"]);
    expect(rows(["fem", "count_kid5", "zero_phd"])).toEqual(["count_fem", "count_kid5", "zero_phd"]);
    expect(() => rows("~ ment")).toThrow("count_ment");
  });

  test.each([["~ . + ment | . + mar"], [["ment", "zero_mar"]]])("are added by %j", (scope) => {
    const table = add1(model, { scope, test: "LRT" });
    expect(table.rows).toEqual(["<none>", "count_ment", "zero_mar"]);
    expectClose(column(table, "LRT").slice(1), wanted.added, 1e-4);
  });

  test("are added in order", () => expectClose(column(anova(model), "-2 logLik"), wanted.sequence));

  test("are stepped through", () => {
    // Of the recorded ratios, only that of zero_phd is below 2.
    expect(wanted.dropped.map((ratio: number) => ratio < 2)).toEqual([false, false, false, true]);
    expect(step(model).fit.formula).toBe("art ~ fem + kid5 | ment");
    expect(step(model, { lower: "~ 1 | phd" }).fit.formula).toBe("art ~ fem + kid5 | ment + phd");
    const shared = step(fit("art ~ ment + phd", { data: articles }), { lower: "~ phd" });
    expect(shared.fit.formula).toBe("art ~ ment + phd | ment");
  });

  test("have variance inflation, predictions and clustered errors", () => {
    expect(vif(model).rows).toEqual(labels);
    expectClose(column(vif(model), "GVIF"), wanted.inflation, 1e-4);
    const script = `predict(${name}(art ~ fem + kid5 | ment + phd, d), type = "terms")[1:3, "zero_ment"]`;
    expectClose(Object.values(run(`unname(${script})`, { d: articles }).value as number[]), wanted.zeroTerm, 1e-4);
    expectClose(errorsOf(vcovCL(model, { cluster: "~ ment" })), wanted.clustered, 1e-3);
  });
});

test("a separated coefficient of the zero part has one finite end", () => {
  const model = hurdle("art ~ fem | phd + as.numeric(art > 0 & ment > 30)", { data: articles, ...silent });
  expectClose(confint(model, { parm: 4, method: "profile" }).values[0], [answers.separatedEnd, Infinity], 1e-4);
});
