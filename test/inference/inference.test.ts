import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import {
  add1,
  AIC,
  Anova,
  anova,
  anovaAsync,
  coeftest,
  confint,
  confintAsync,
  cooksDistance,
  defineFamily,
  dfbeta,
  drop1,
  glm,
  glmAsync,
  hatvalues,
  lm,
  loadModel,
  lrtest,
  mle,
  poisson,
  binomial,
  profile,
  step,
  stepAsync,
  vcovCL,
  vcovCLAsync,
  vcovHC,
  vcovHCAsync,
  vif,
  zeroinfl,
} from "../../src/index";
import { csvFile } from "../../src/node/index";
import { createRandom } from "../../src/numeric/random";
import { articles, cars, column, expectClose, path, read, silent } from "./helpers";

/** The 95% point of chi-squared on one degree of freedom. */
const CRITICAL = 3.841458820694124;

describe("results", () => {
  test("are plain data that print as tables", () => {
    const table = anova(lm("mpg ~ wt", { data: cars }));
    expect(Object.keys(JSON.parse(JSON.stringify(table)))).toEqual(["heading", "rows", "columns", "values"]);
    expect(inspect(table)).toContain("wt         1 847.73  847.73  91.375 1.294e-10 ***");
  });

  test("tidy gives rate ratios with robust intervals", () => {
    const model = glm("art ~ ment", { data: articles, family: poisson });
    const vcov = vcovHC(model);
    const [, row] = model.tidy({ confInt: true, exponentiate: true, vcov });
    const [estimate, error] = [model.coefficients.values[1], Math.sqrt(vcov.values[1][1])];
    const reach = Math.sqrt(CRITICAL) * error;
    expectClose(
      [row.estimate, row.stdError, row.confLow!, row.confHigh!],
      [Math.exp(estimate), error, Math.exp(estimate - reach), Math.exp(estimate + reach)],
    );
  });
});

describe("influence", () => {
  test("is what leaving a row out does to a linear model", () => {
    const model = lm("mpg ~ wt + factor(cyl)", { data: cars, weights: "hp" });
    const rest = lm("mpg ~ wt + factor(cyl)", { data: cars.toRows().slice(1), weights: "hp" });
    expectClose(
      dfbeta(model).values[0],
      model.coefficients.values.map((value, j) => value - rest.coefficients.values[j]),
    );
    expect(hatvalues(model).reduce((sum, hat) => sum + hat)).toBeCloseTo(4, 10);
  });

  test("is undefined in a row that fits itself", () => {
    const model = lm("y ~ g", { data: { g: ["a", "a", "a", "b"], y: [1, 2, 4, 9] } });
    expect([hatvalues(model)[3], cooksDistance(model)[3]]).toEqual([1, NaN]);
    const codes: string[] = [];
    expect(vcovHC(model, { onWarning: ({ code }) => codes.push(code) }).values[1][1]).toBeNaN();
    expect(codes).toEqual(["inference"]);
  });

  test("variance inflation is 1 / (1 - R²)", () => {
    const { rSquared } = lm("wt ~ hp + qsec", { data: cars }).glance();
    expectClose([vif(lm("mpg ~ wt + hp + qsec", { data: cars })).values[0][0]], [1 / (1 - rSquared!)]);
  });
});

describe("profiles", () => {
  test("of a normal mean have a closed form", () => {
    const model = mle("~ dnorm(mpg, mu, sigma, log = TRUE)", { data: cars, start: { mu: 10, sigma: 3 } });
    const [mu, sigma] = model.coefficients.values;
    const reach = sigma * Math.sqrt(Math.expm1(CRITICAL / 32));
    expectClose(confint(model, { parm: "mu" }).values[0], [mu - reach, mu + reach], 1e-6);
    const [{ values, z }] = profile(model, { parm: "mu" });
    expectClose(
      z.map(Math.abs),
      values.map((value) => Math.sqrt(32 * Math.log1p(((value - mu) / sigma) ** 2))),
      1e-6,
    );
  });

  test("stop at a bound", () => {
    const model = mle("~ dnorm(mpg, mu, sigma, log = TRUE)", {
      data: cars,
      start: { mu: 10, sigma: 6 },
      lower: { sigma: 5.5 },
    });
    expect(confint(model).values[1][0]).toBeCloseTo(5.5, 6);
  });

  test("have one finite end under separation", () => {
    const model = glm("y ~ x", { data: { x: [1, 2, 3, 4, 5, 6], y: [0, 0, 0, 1, 1, 1] }, family: binomial, ...silent });
    const [low, high] = confint(model).values[1];
    // By symmetry, the best line of any slope crosses a half at 3.5.
    const deviance = 4 * [0.5, 1.5, 2.5].reduce((sum, gap) => sum + Math.log1p(Math.exp(-low * gap)), 0);
    expectClose([deviance, high], [CRITICAL, Infinity], 1e-5);
  });

  test("do not depend on a predictor's origin", () => {
    const [near, far] = ["wt", "I(wt + 1e7)"].map((term) =>
      confint(glm(`carb ~ ${term}`, { data: cars, family: poisson })),
    );
    expectClose(far.values[1], near.values[1], 1e-6);
  });
});

describe("on many rows", () => {
  const random = createRandom(1);
  const draw = (next: () => number): Float64Array => Float64Array.from({ length: 25_000 }, next);
  const [x, z, g] = [draw(random.normal), draw(random.normal), draw(() => random.below(6))];
  const data = { x, z, g, y: x.map((value) => Number(random.uniform() < 1 / (1 + Math.exp(-value)))) };
  const fitOf = (formula: string) => glm(formula, { data, family: binomial });
  const model = fitOf("y ~ x + z + factor(g)");

  test("refits reach the maximum", () => {
    const expected = ["y ~ z + factor(g)", "y ~ x + factor(g)", "y ~ x + z"].map((formula) => fitOf(formula).deviance);
    expectClose(column(drop1(model), "Deviance").slice(1), expected);
    expectClose(column(add1(fitOf("y ~ x + z"), { scope: ["factor(g)"] }), "Deviance"), [expected[2], model.deviance]);
  });

  test("an interval ends where the deviance has risen enough", () => {
    const rises = confint(model, { parm: "x" }).values[0].map(
      (end) => fitOf(`y ~ offset(${end} * x) + z + factor(g)`).deviance - model.deviance,
    );
    expectClose(rises, [CRITICAL, CRITICAL], 1e-4);
  });

  test("clusters of one row give the unclustered covariance", () => {
    const clustered = vcovCL(model, { cluster: x.map((_, row) => row), cadjust: false });
    expectClose(clustered.values.flat(), vcovHC(model, { type: "HC0" }).values.flat(), 1e-7);
  });
});

describe("other likelihoods", () => {
  const builtIn = glm("art ~ ment + kid5", { data: articles, family: poisson, epsilon: 1e-14 });

  test("a family of the user's has the tests of the built-in one", () => {
    const family = defineFamily({
      name: "counts",
      parameters: { mu: "log" },
      logDensity: "y * log(mu) - mu - lgamma(y + 1)",
      support: "count",
    });
    const model = glm("art ~ ment + kid5", { data: articles, family });
    expectClose(column(Anova(model), "LR Chisq"), column(Anova(builtIn), "LR Chisq"), 1e-7);
    expectClose(column(drop1(model), "AIC"), column(drop1(builtIn), "AIC"));
    expectClose(confint(model).values.flat(), confint(builtIn).values.flat(), 1e-4);
  });

  test("a written likelihood has the robust covariance of its GLM", () => {
    const model = mle("art ~ dpois(exp(a + b * ment + c * kid5))", { data: articles, start: { a: 0, b: 0, c: 0 } });
    expectClose(vcovHC(model).values.flat(), vcovHC(builtIn, { type: "HC0" }).values.flat(), 1e-6);
    const cluster = "~ phd";
    expectClose(vcovCL(model, { cluster }).values.flat(), vcovCL(builtIn, { cluster }).values.flat(), 1e-6);
  });

  test("dropping a term of a two-part model drops it from the counts", () => {
    const [full, reduced] = ["art ~ fem + ment | ment", "art ~ fem | ment"].map((formula) =>
      zeroinfl(formula, { data: articles }),
    );
    expectClose([column(drop1(full, { test: "LRT" }), "LRT")[2]], [column(lrtest([reduced, full]), "Chisq")[1]], 1e-7);
  });
});

test("a stream gives the results of the same rows in memory", async () => {
  const options = { family: poisson, subset: "phd > 1" };
  const streamed = await glmAsync("art ~ fem + ment", { data: csvFile(path("biochemists")), ...options });
  const held = glm("art ~ fem + ment", { data: articles, ...options });
  const [cluster, scope] = ["~ phd + mar", "~ . + kid5 + phd"];
  const pairs = [
    [await vcovHCAsync(streamed), vcovHC(held)],
    [await vcovCLAsync(streamed, { cluster, ...silent }), vcovCL(held, { cluster, ...silent })],
    [await confintAsync(streamed), confint(held)],
    [await anovaAsync(streamed), anova(held)],
  ];
  for (const [actual, expected] of pairs) expectClose(actual.values.flat(), expected.values.flat());
  expect((await stepAsync(streamed, { scope })).coefficients.names).toEqual(step(held, { scope }).coefficients.names);
});

describe("refusals", () => {
  const air = read("airquality");
  const model = lm("mpg ~ wt + hp", { data: cars });
  test.each<[string, () => unknown, RegExp]>([
    [
      "different rows",
      () => anova(["Ozone ~ Wind", "Ozone ~ Solar.R"].map((formula) => lm(formula, { data: air }))),
      /116, 111/,
    ],
    ["different responses", () => anova([model, lm("log(mpg) ~ wt", { data: cars })]), /different responses/],
    [
      "a step that changes the rows",
      () => step(lm("Ozone ~ Wind", { data: air }), { scope: "~ . + Solar.R" }),
      /116 to 111/,
    ],
    ["a term that is not there", () => drop1(model, { scope: ["wtt"] }), /wtt.*"wt"/],
    [
      "a missing cluster",
      () => vcovCL(lm("Ozone ~ Wind", { data: air }), { cluster: "~ Solar.R" }),
      /cluster is missing/,
    ],
    ["clusters of another length", () => vcovCL(model, { cluster: [1, 2, 3] }), /3 values.*32 rows/],
    [
      "another model's covariance",
      () => coeftest(model, { vcov: lm("mpg ~ hp + wt", { data: cars }).vcov() }),
      /vcov must/,
    ],
    ["a level in percent", () => confint(model, { level: 95 }), /between 0 and 1/],
    ["a misspelt option", () => AIC(model, { nams: [] } as never), /nams.*names/],
    ["something that is no model", () => anova(null as never), /takes a fitted model/],
    ["a saved model", () => vcovHC(loadModel(JSON.stringify(model))), /saved model/],
  ])("%s", (_, work, message) => {
    expect(work).toThrow(expect.objectContaining({ name: "TildefitError", message: expect.stringMatching(message) }));
  });
});
