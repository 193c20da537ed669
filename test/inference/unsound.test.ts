import { describe, expect, test } from "vitest";
import {
  add1,
  Anova,
  anova,
  coeftest,
  confint,
  drop1,
  fit,
  Gamma,
  glm,
  linearHypothesis,
  lm,
  lmAsync,
  loadModel,
  lrtest,
  mle,
  poisson,
  run,
  vcovCL,
  vcovCLAsync,
  vcovHC,
  waldtest,
  zeroinfl,
  type LabelledMatrix,
  type Model,
  type Prediction,
} from "../../src/index";
import { csvFile } from "../../src/node/index";
import { answers, articles, cars, column, errorsOf, expectClose, path, read, silent } from "./helpers";

/** The result of some work, and its warnings as one text. */
function heard<T>(work: (options: { onWarning(warning: { message: string }): void }) => T): [T, string] {
  const messages: string[] = [];
  return [work({ onWarning: ({ message }) => messages.push(message) }), messages.join("\n")];
}

describe("a prediction interval", () => {
  const model = lm("mpg ~ wt", { data: cars, weights: "1 / hp" });
  const rows = { wt: [2, 4], hp: [90, 250] };
  const interval = "prediction";
  const ends = ({ lower, upper }: Prediction): number[] => [...lower!, ...upper!];

  test("has each row's own weight", () => {
    expectClose(ends(model.predict(undefined, { interval })), answers.fittedWeights);
    expectClose(ends(model.predict(undefined, { interval, weights: "1 / hp" })), answers.fittedWeights);
    expectClose(ends(model.predict(rows, { interval })), answers.ownWeights);
    expectClose(ends(loadModel(JSON.stringify(model)).predict(rows, { interval })), answers.ownWeights);
  });

  test("takes weights", async () => {
    expectClose(ends(model.predict({ wt: rows.wt }, { interval, weights: [0.5, 2] })), answers.givenWeights);
    expectClose(ends(model.predict({ wt: rows.wt }, { interval, weights: "wt^2 / 8" })), answers.givenWeights);
    const script =
      'm <- lm(mpg ~ wt, d, weights = 1 / hp); p <- predict(m, data.frame(wt = c(2, 4)), interval = "p", weights = ~ wt^2 / 8); c(p[, 2], p[, 3])';
    expectClose(run(script, { d: cars }).value as number[], answers.givenWeights);
    const chunks: number[] = [];
    await model.predictEach(csvFile(path("mtcars")), (p) => chunks.push(...ends(p as Prediction)), {
      interval,
      weights: "1 / hp",
    });
    expectClose(chunks, answers.fittedWeights);
  });

  test("asks for weights that it cannot compute", () => {
    const listed = lm("mpg ~ wt", { data: cars, weights: Array.from({ length: 32 }, (_, row) => row + 1) });
    expect(() => listed.predict(rows, { interval })).toThrow("Give weights");
    expect(() => model.predict({ wt: [2] }, { interval })).toThrow("Give weights");
    expect(model.predict({ wt: [2] }, { interval: "confidence" }).lower![0]).toBeGreaterThan(0);
    expect(() => model.predict(rows, { interval, weights: [1, 2, 3] })).toThrow("3 values");
    expect(() => model.predict(rows, { interval, weights: -1 })).toThrow("negative");
  });
});

describe("an exact fit", () => {
  const [x, z] = [
    [0, 0.7, 1.9, 2.4, 3.3, 5.1, 6.2],
    [3, 1, 4, 1, 5, 9, 2],
  ];
  const tails = (table: LabelledMatrix): number[] => table.values.map((row) => row.at(-1)!);
  const curves = {
    line: x.map((value) => 1e6 + value / 3),
    growth: x.map((value) => Math.exp(0.3 + value / 7)),
    one: x.map(() => 1),
    tiny: x.map(() => 3e-7),
  };

  test.each([
    "lm(line ~ x + z)",
    "lm(tiny ~ x + z)",
    'glm(growth ~ x + z, gaussian("log"))',
    'glm(growth ~ x + z, Gamma("log"))',
    "glm(growth ~ x + z, quasipoisson)",
    "glm(one ~ x + z, quasipoisson)",
    "glm(one ~ x + z, inverse.gaussian)",
    "glm(I(growth / (1 + growth)) ~ x + z, quasibinomial)",
  ])("has no tests: %s", (call) => {
    const model = fit(call, { x, z, ...curves }, silent) as Model;
    expect(model.warnings.map(({ code }) => code)).toEqual(["perfect-fit"]);
    expect(model.summary()).not.toContain("***");
    const tables = [
      (options: object) => anova(model, options),
      (options: object) => Anova(model, options),
      (options: object) => Anova(model, { ...options, test: "F" }),
      (options: object) => drop1(model, { ...options, test: "F" }),
      (options: object) => drop1(model, { ...options, test: "Chisq" }),
      (options: object) => drop1(model, { ...options, test: "Rao" }),
      (options: object) => confint(model, options),
      (options: object) => coeftest(model, { vcov: vcovHC(model, options) }),
    ].map((work) => heard(work));
    for (const [, warnings] of tables) expect(warnings).toContain("exact");
    const values = [
      ...tables.flatMap(([table]) => tails(table)),
      ...tails(coeftest(model)),
      ...loadModel(JSON.stringify(model))
        .tidy()
        .map(({ pValue }) => pValue),
      model.glance().pValue ?? NaN,
    ];
    expect(values.filter((value) => !Number.isNaN(value))).toEqual([]);
    expect(() => linearHypothesis(model, "z = 0")).toThrow("exact");
  });

  test("has none against a smaller model", () => {
    const [smaller, larger] = ["line ~ z", "line ~ z + x"].map((text) =>
      lm(text, { data: { x, z, ...curves }, ...silent }),
    );
    const tables = [
      anova([smaller, larger], silent),
      lrtest([smaller, larger], silent),
      add1(smaller, { scope: "~ . + x", test: "F", ...silent }),
    ];
    expect(tables.flatMap(tails)).toEqual(Array(6).fill(NaN));
  });

  test.each(["lm(y ~ x)", 'glm(y ~ x, Gamma("identity"))'])("is not one with small residuals: %s", (call) => {
    const model = fit(call, { x, y: x.map((value, i) => 1 + value + 1e-11 * z[i]) }) as Model;
    expect([model.warnings, model.tidy()[1].pValue < 1e-20]).toEqual([[], true]);
  });
});

describe("a robust covariance", () => {
  test("leaves out what rests on a row of leverage 1", () => {
    const model = lm("mpg ~ wt + factor(carb)", { data: cars });
    const [covariance, warnings] = heard((options) => vcovHC(model, { ...options, type: "HC1" }));
    expectClose(errorsOf(covariance), [...answers.singleRows.slice(0, 5), NaN, NaN]);
    expect(warnings).toMatch(/factor\(carb\)6, factor\(carb\)8.*leverage 1/);
    expect(column(Anova(model, { vcov: covariance }), "Chisq").map(Number.isNaN)).toEqual([false, true]);
  });

  test("leaves out the effects of the clusters themselves", () => {
    const model = lm("mpg ~ wt + factor(gear)", { data: cars });
    const [covariance, warnings] = heard((options) => vcovCL(model, { ...options, cluster: "~ gear" }));
    expectClose(errorsOf(covariance), [NaN, answers.withinClusters[1], NaN, NaN]);
    expect(warnings).toContain("cluster");
  });

  test("has no test with a cluster for each arm, in any model", () => {
    const models = [
      glm("I(art + 0.1) ~ fem + ment", { data: articles, family: Gamma({ link: "log" }) }),
      glm("art ~ fem + ment", { data: articles, family: poisson }),
      zeroinfl("art ~ fem", { data: articles }),
    ];
    for (const model of models) {
      const vcov = vcovCL(model, { cluster: "~ fem", ...silent });
      expect([coeftest(model, { vcov }).values[1][3], confint(model, { vcov }).values[1][0]]).toEqual([NaN, NaN]);
    }
  });

  test("has no joint test of as many hypotheses as clusters", () => {
    const model = lm("mpg ~ poly(wt, 3)", { data: cars });
    const vcov = vcovCL(model, { cluster: "~ cyl" });
    const equations = [1, 2, 3].map((power) => `poly(wt, 3)${power} = 0`);
    expect(() => waldtest(model, { vcov })).toThrow("singular");
    expect(() => Anova(model, { vcov })).toThrow("singular");
    expect(() => linearHypothesis(model, equations, { vcov })).toThrow("singular");
    expect(column(linearHypothesis(model, equations.slice(1), { vcov }), "F")[1]).toBeGreaterThan(0);
  });

  test("crosses clusters, in memory and in a stream", async () => {
    const model = glm("art ~ fem + kid5", { data: articles, family: poisson });
    expectClose(errorsOf(vcovCL(model, { cluster: "~ ment + I(phd)" })), answers.twoWays, 1e-6);
    const streamed = await lmAsync("mpg ~ wt + factor(gear)", { data: csvFile(path("mtcars")) });
    const errors = errorsOf(await vcovCLAsync(streamed, { cluster: "~ gear", ...silent }));
    expectClose(errors, [NaN, answers.withinClusters[1], NaN, NaN]);
  });
});

test("a type III test with an empty cell is an error", () => {
  const options = { data: read("warpbreaks"), subset: 'wool == "A" | tension != "H"', ...silent };
  for (const model of [
    lm("breaks ~ wool * tension", options),
    glm("breaks ~ wool * tension", { ...options, family: poisson }),
  ]) {
    expect(() => Anova(model, { type: 3 })).toThrow("empty cell");
    expect(column(Anova(model), "Df").slice(0, 3)).toEqual([1, 2, 1]);
  }
});

test.each(["glm(Days ~ Sex, mixture(poisson, negative.binomial))", "glm(Days ~ Sex, mixture(gaussian, k = 2))"])(
  "constants are not exponentiated: %s",
  (call) => {
    const model = fit(call, read("quine"), silent) as Model;
    const [plain, ratios] = [false, true].map((exponentiate) => model.tidy({ exponentiate, confInt: true }));
    const isConstant = plain.map(({ term }) => /theta|sigma/.test(term));
    expect(isConstant).toContain(true);
    expectClose(
      ratios.flatMap(({ estimate, confHigh }) => [estimate, confHigh!]),
      plain.flatMap(({ estimate, confHigh }, j) => [estimate, confHigh!].map(isConstant[j] ? Number : Math.exp)),
    );
  },
);

test.each([
  "zeroinfl(art ~ ment, d)",
  "glm(art ~ 1, mixture(poisson, k = 2), d)",
  "mle(art ~ dpois(m), data = d, start = c(m = 1))",
])("sigma is refused: %s", (call) =>
  expect(() => run(`sigma(${call})`, { d: articles })).toThrow("sigma() is not available"),
);

describe("an estimate at its bound has an interval", () => {
  const half = 3.841458820694124 / 2;

  test.each([0, 1])("for 20 outcomes of %d", (outcome) => {
    const options = { data: { y: Array(20).fill(outcome) }, start: { p: 0.5 }, lower: 0, upper: 1, ...silent };
    const end = Math.exp(-half / 20);
    expectClose(confint(mle("y ~ dbinom(1, p)", options)).values[0], outcome ? [end, 1] : [0, 1 - end], 1e-6);
  });

  test("beside a free parameter", () => {
    // With s profiled out, the loss is n / 2 log(mean((y - m)^2)), and the mean of y is -1.
    const options = { data: { y: [-3, -2, -1, 0, 1] }, start: { m: 1, s: 1 }, lower: { m: 0, s: 0.01 }, ...silent };
    const end = Math.sqrt(3 * Math.exp((2 * half) / 5) - 2) - 1;
    expectClose(confint(mle("y ~ dnorm(m, s)", options)).values[0], [0, end], 1e-6);
  });
});
