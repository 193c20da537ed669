import { describe, expect, it } from "vitest";
import {
  avgSlopes,
  crossValidationPlot,
  cvGlmnet,
  cvGlmnetAsync,
  fit,
  glmnet,
  glmnetAsync,
  lm,
  loadModel,
  pathPlot,
  run,
  update,
  type GlmnetModel,
} from "../../../src/index";
import { expectClose } from "../../families/close";
import { simulate } from "./rows";

const { data, numbers, terms } = simulate(120, 4);
const formula = `y ~ ${terms}`;
const SETUP = `x <- model.matrix(~ ${terms}, d)[, -1]; y <- d$y; m <- glmnet(x, y)\n`;
const numbersOf = (script: string): number[] =>
  run(`${SETUP}cat(sprintf("%.15g", as.numeric({${script}})))`, { d: data }).output.split(" ").map(Number);
const rowsWhere = (isKept: (row: number) => boolean) =>
  Object.fromEntries(
    Object.entries(data).map(([name, column]) => [name, (column as number[]).filter((_, row) => isKept(row))]),
  );

describe("a path", () => {
  const model = glmnet(formula, { data });

  it("is the same from matrices, a formula, a typed call and a stream", async () => {
    const expected = [...model.predict(data, { s: 0.1 })];
    expectClose(numbersOf("predict(m, x, s = 0.1)"), expected, 1e-8);
    expectClose(numbersOf(`predict(glmnet(${formula}, d), d, s = 0.1)`), expected, 1e-8);
    expect(fit(`glmnet(${formula})`, data).coefficients).toEqual(model.coefficients);
    const stream = async function* () {
      yield* [rowsWhere((row) => row < 50), rowsWhere((row) => row >= 50)];
    };
    expectClose([...(await glmnetAsync(formula, { data: stream })).predict(data, { s: 0.1 })], expected, 1e-8);
    await expect(cvGlmnetAsync(formula, { data: stream as never })).rejects.toThrow(/rows in memory/);
  });

  it("matches the columns of new rows by name, and takes one row as a vector", () => {
    const expected = numbersOf("predict(m, x[1:2, ], s = 0.1)");
    expect(numbersOf("predict(m, x[1:2, 7:1], s = 0.1)")).toEqual(expected);
    expect(numbersOf("predict(m, unname(x[1:2, ]), s = 0.1)")).toEqual(expected);
    expect(numbersOf("predict(m, x[1, 7:1], s = 0.1)")).toEqual([expected[0]]);
    expect(numbersOf("predict(m, unname(x[1, ]), s = 0.1)")).toEqual([expected[0]]);
  });

  it("takes penalty factors by the name of a column or a term", () => {
    const { coefficients } = glmnet(formula, { data, penaltyFactor: [1, 3, 1, 1, 0, 0, 0], lambda: 0.3 });
    const named = glmnet(formula, { data, penaltyFactor: { g: 0, x2: 3 }, lambda: 0.3 });
    expect(named.coefficients).toEqual(coefficients);
    expect(named.summary().replace(/\s+/g, " ")).toContain("penalty.factor = c(g = 0, x2 = 3)");
    for (const factors of ["c(g = 0, x2 = 3)", "setNames(c(1, 3, 1, 1, 0, 0, 0), letters[1:7])"])
      expect(fit(`glmnet(${formula}, penalty.factor = ${factors}, lambda = 0.3)`, data).coefficients).toEqual(
        coefficients,
      );
  });

  it("fits again for exact = TRUE", () => {
    expectClose(
      numbersOf("coef(m, s = 0, exact = TRUE, x = x, y = y)"),
      lm(formula, { data }).coefficients.values,
      1e-8,
    );
    const exact = [...glmnet(formula, { data, lambda: 0.77 }).predict(data)];
    expectClose(numbersOf("predict(glmnet(x, y, nlambda = 3), x, s = 0.77, exact = TRUE)"), exact, 1e-8);
  });

  it("is the null model above its first lambda", () => {
    const mean = numbers.y.reduce((sum, y) => sum + y) / 120;
    expect(model.at(1e6).coefficients.values).toEqual([expect.closeTo(mean, 12), 0, 0, 0, 0, 0, 0, 0]);
  });

  it("says why it ends early", () => {
    expect(model.summary()).toContain("smaller penalties explain no more");
    expect(glmnet(formula, { data, dfmax: 2 }).summary()).toContain("more than dfmax columns");
    const options = { data, family: "binomial", lambda: [0.1, 0], onWarning: () => undefined } as const;
    const separated = glmnet(`x1 > 0 ~ ${terms}`, options);
    expect([separated.path.length, separated.converged]).toEqual([1, false]);
    expect(separated.warnings[0].message).toMatch(/did not converge at lambda = 0/);
  });

  it("plots a curve for each coefficient", () => {
    const curves = pathPlot(model).layers.filter((layer) => layer.kind === "line");
    expect(curves).toHaveLength(7);
    expect(curves.find(({ name }) => name === "x1")!.y).toEqual(model.coefficientPath().values[1]);
  });
});

describe("cross-validation", () => {
  const foldid = numbers.y.map((_, row) => row % 4);

  it("standardises each fold's own rows", () => {
    const lambda = [0.5, 0.1];
    const errors = lambda.map((s) => {
      const squares = [0, 1, 2, 3].flatMap((fold) => {
        const held = rowsWhere((row) => foldid[row] === fold);
        const without = glmnet(formula, { data: rowsWhere((row) => foldid[row] !== fold), lambda });
        return Array.from(without.predict(held, { s }), (mu, row) => (held.y[row] - mu) ** 2);
      });
      return squares.reduce((sum, square) => sum + square) / 120;
    });
    expectClose(cvGlmnet(formula, { data, foldid, lambda }).crossValidation!.cvm, errors, 1e-9);
  });

  it("draws its folds from the seed, or reads them from a column", () => {
    const { cvm } = cvGlmnet(formula, { data, seed: 5 }).crossValidation!;
    expectClose(numbersOf("set.seed(5); cv.glmnet(x, y)$cvm"), cvm, 1e-8);
    expect(cvGlmnet(formula, { data, seed: 6 }).crossValidation!.cvm).not.toEqual(cvm);
    expect(cvGlmnet(formula, { data: { ...data, f: foldid }, foldid: "f" }).crossValidation).toEqual(
      cvGlmnet(formula, { data, foldid }).crossValidation,
    );
    expect(numbersOf("v <- cv.glmnet(x, y); v$lambda[v$index] - c(v$lambda.min, v$lambda.1se)")).toEqual([0, 0]);
  });

  it("is saved with its whole path, and updated with its folds", () => {
    const model = cvGlmnet(`yes ~ ${terms}`, { data, family: "binomial", foldid, offset: "o" });
    const loaded = loadModel(JSON.stringify(model)) as GlmnetModel;
    for (const s of ["lambda.min", "lambda.1se", 0.05] as const)
      expect(loaded.predict(data, { s, type: "response" })).toEqual(model.predict(data, { s, type: "response" }));
    expect(loaded.summary()).toBe(model.summary());
    expect(crossValidationPlot(loaded)).toEqual(crossValidationPlot(model));
    expect(update(update(model, { alpha: 0.5 }), { alpha: null }).crossValidation).toEqual(model.crossValidation);
  });
});

describe("refusals", () => {
  it.each(["vcov(m)", "confint(m)", "predict(m, x, s = 0.1, se.fit = TRUE)", "coeftest(m)"])(
    "gives the reason against %s",
    (script) => {
      expect(() => numbersOf(script)).toThrow(/no standard errors for a penalised fit. The penalty biases/);
    },
  );

  it("gives it against the errors of marginal effects, and leaves their estimates", () => {
    const model = glmnet(formula, { data, lambda: 0.1 });
    expect(() => avgSlopes(model)).toThrow(/The penalty biases.*vcov = FALSE/);
    expect(avgSlopes(model, { variables: ["x1"], vcov: false })[0].estimate).toBeCloseTo(
      model.coefficients.values[1],
      9,
    );
  });

  it.each([
    ["AIC(m)", /does not maximise the likelihood/],
    ["coef(m, s = 0)", /s = 0 is outside the path/],
    ["coef(glmnet(x, y, lambda = c(0.2, 0.1)), s = 0.5)", /outside the path, which runs from 0.2 down to 0.1/],
    ["coef(m, s = 'lambda.min')", /chosen by cross-validation/],
    ["coef(m, s = -1, exact = TRUE)", /s must be finite numbers from 0/],
    ["predict(m, x[, -2], s = 0.1)", /no column "x2"/],
    ["predict(m, unname(x[, -2]), s = 0.1)", /matrix of 7 columns/],
    ["predict(m, x, type = 'class')", /for binomial responses/],
    ["predict(glmnet(x, y, offset = d$o), x)", /newoffset/],
    ["glmnet(x, y[-1])", /one value for each of 120 rows/],
    ["glmnet(x, 0 * y + 3)", /response is constant/],
    ["glmnet(x, y, alpha = 2)", /alpha must be a number from 0 to 1/],
    ["glmnet(x, y, lambda = -1)", /lambda must be finite numbers from 0/],
    ["glmnet(x, y, weights = -d$w)", /negative/],
    ["glmnet(x, y, penalty.factor = 1:2)", /2 values, for 7 columns/],
    ["glmnet(x, y, penalty.factor = c(x11 = 0))", /"x11", which is no column or term/],
    ["glmnet(x, y, penalty.factor = 0)", /above 0 for at least one/],
    ["glmnet(x, y, lower.limits = 1)", /numbers up to 0/],
    ["glmnet(x, y, exclude = 8)", /there are 7 columns/],
    ["glmnet(x, y, family = 'cox')", /no penalised Cox model/],
    ["glmnet(x, d$g, family = 'multinomial')", /one linear predictor/],
    ["glmnet(x, y, family = mixture(gaussian, k = 2))", /one linear predictor/],
    ["glmnet(list(y ~ x1, sigma ~ x2), d)", /formula for sigma is not available/],
    ["glmnet(y ~ x1 + (1 | g), d)", /random effect/],
    ["glmnet(y ~ 1, d)", /at least one term/],
    [
      "glmnet(x[1:6, 1:4] %*% matrix(1:40, 4), d$amount[1:6], family = weibull)",
      /shape of the weibull family has no estimate/,
    ],
    ["glmnet(x, x[, 1] > 0, family = 'binomial', penalty.factor = c(x1 = 0))", /no penalty have no finite estimates/],
    ["cv.glmnet(x, y, type.measure = 'auc')", /for binomial responses/],
    ["cv.glmnet(x, y, nfolds = 121)", /121 folds for 120 rows/],
    ["cv.glmnet(x, y, foldid = rep(1:2, 60))", /at least 3 folds/],
    ["cv.glmnet(x, y, foldid = 1:5)", /5 values, for 120 rows/],
    ["cv.glmnet(x, 1:120 == 1, family = 'binomial', foldid = rep(1:3, 40))", /Without fold 1/],
  ])("refuses %s", (script, message) => {
    expect(() => numbersOf(script)).toThrow(
      expect.objectContaining({ name: "TildefitError", message: expect.stringMatching(message) }),
    );
  });
});
