import { expect, test } from "vitest";
import { lm, loadModel, run, type Model, type Warning } from "../../src/index";

const data = { x: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], y: [1, 3, 4, 4, 5, 7, 6, 8, 8, 9] };

function warningsOf(model: Model, x: (number | null)[]): string[] {
  const warnings: Warning[] = [];
  model.predict({ x }, { onWarning: (warning) => warnings.push(warning) });
  return warnings.map(({ code }) => code);
}

test.each(["bs(x, df = 5)", "I(2 * bs(x, df = 5))", "bs(sqrt(x + 9), df = 4)"])("%s warns beyond its knots", (term) => {
  const fitted = lm(`y ~ ${term}`, { data });
  for (const model of [fitted, loadModel(JSON.stringify(fitted))]) {
    expect(warningsOf(model, [1, 5.5, 10, null])).toEqual([]);
    expect(warningsOf(model, [5, 20])).toEqual(["extrapolation"]);
    expect(warningsOf(model, [-5])).toEqual(["extrapolation"]);
  }
});

test("bs warns of its own rows beyond the given boundary, and ns never does", () => {
  expect(run("b <- bs(1:10, Boundary.knots = c(2, 9))").warnings).toMatchObject([{ code: "extrapolation" }]);
  expect(warningsOf(lm("y ~ ns(x, df = 3)", { data }), [20])).toEqual([]);
});

test("a prediction that is lost to log(-1) has a warning, and one of a missing value has none", () => {
  const model = lm("y ~ log(x)", { data });
  expect(warningsOf(model, [2, -1])).toEqual(["coercion"]);
  expect(warningsOf(model, [2, null])).toEqual([]);
});

test("C() takes the script's default contrasts, in a formula and outside one", () => {
  const start = 'options(contrasts = c("contr.sum", "contr.poly")); g <- gl(2, 2); y <- c(1, 3, 5, 7)';
  // The grand mean, and the first level's distance from it.
  for (const rest of ["lm(y ~ C(g))", 'f <- C(g); options(contrasts = c("contr.SAS", "contr.poly")); lm(y ~ f)']) {
    const [intercept, first] = (run(`${start}; ${rest}`).value as Model).coefficients.values;
    expect(intercept).toBeCloseTo(4, 10);
    expect(first).toBeCloseTo(-2, 10);
  }
});
