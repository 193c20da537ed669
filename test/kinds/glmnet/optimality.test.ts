import { describe, expect, it } from "vitest";
import {
  binomial,
  defineFamily,
  Gamma,
  gaussian,
  glm,
  glmnet,
  negativeBinomial,
  poisson,
  student,
  weibull,
  type GlmnetOptions,
} from "../../../src/index";
import { expectClose } from "../../families/close";
import { simulate } from "./rows";

/** A family, with a row's log-likelihood written out again, up to what does not depend on the parameters. */
interface Case {
  readonly name: string;
  readonly family: GlmnetOptions["family"];
  readonly response: string;
  logLik(y: number, eta: number, constant: number): number;
}

const bernoulli = (y: number, p: number): number => Math.log(y ? p : 1 - p);
const logistic = defineFamily({
  name: "logistic",
  parameters: { mu: "identity" },
  logDensity: "mu - y - 2 * log(1 + exp(mu - y))",
});

const normal: Case = { name: "gaussian", family: gaussian, response: "y", logLik: (y, eta) => -((y - eta) ** 2) / 2 };
const logit: Case = {
  name: "logit",
  family: binomial,
  response: "yes",
  logLik: (y, eta) => y * eta - Math.log1p(Math.exp(eta)),
};
const counts: Case = {
  name: "poisson",
  family: poisson,
  response: "count",
  logLik: (y, eta) => y * eta - Math.exp(eta),
};
const cases: Case[] = [
  normal,
  logit,
  counts,
  {
    name: "cauchit",
    family: binomial({ link: "cauchit" }),
    response: "yes",
    logLik: (y, eta) => bernoulli(y, 0.5 + Math.atan(eta) / Math.PI),
  },
  { name: "gamma", family: Gamma({ link: "log" }), response: "amount", logLik: (y, eta) => -y * Math.exp(-eta) - eta },
  {
    name: "negative binomial",
    family: negativeBinomial(2),
    response: "count",
    logLik: (y, eta) => y * eta - (y + 2) * Math.log(2 + Math.exp(eta)),
  },
  {
    name: "a user's",
    family: logistic,
    response: "y",
    logLik: (y, eta) => eta - y - 2 * Math.log1p(Math.exp(eta - y)),
  },
];
const withShape: Case = {
  name: "weibull",
  family: weibull,
  response: "amount",
  logLik: (y, eta, shape) => Math.log(shape) + shape * (Math.log(y) - eta) - (y / Math.exp(eta)) ** shape,
};

type Options = Pick<
  GlmnetOptions,
  "alpha" | "standardize" | "intercept" | "weights" | "offset" | "thresh" | "lambda"
> & {
  readonly penaltyFactor?: number[];
  readonly lowerLimits?: number;
  readonly upperLimits?: number;
};

const derivative = (f: (x: number) => number, x: number): number => (f(x + 1e-5) - f(x - 1e-5)) / 2e-5;

/** The worst breach of the Karush-Kuhn-Tucker conditions on a path, for columns with a standard deviation of 1. */
function worstBreach(
  { numbers, data, terms, columns }: ReturnType<typeof simulate>,
  { family, response, logLik }: Case,
  options: Options,
): number {
  const model = glmnet(`${response} ~ ${terms}`, { data, family, nlambda: 12, lambdaMinRatio: 0.02, ...options });
  const { alpha = 1, standardize = true, intercept = true, lowerLimits = -Infinity, upperLimits = Infinity } = options;
  const y = numbers[response];
  const weights = options.weights ? numbers.w : y.map(() => 1);
  const total = weights.reduce((sum, weight) => sum + weight);
  const mean = (value: (row: number) => number): number =>
    weights.reduce((sum, weight, row) => sum + weight * value(row), 0) / total;
  const factors = options.penaltyFactor ?? columns.map(() => 1);
  const meanFactor = factors.reduce((sum, factor) => sum + factor) / factors.length;
  const centres = columns.map((x) => mean((row) => x[row]));
  const scales = columns.map((x, j) => Math.sqrt(mean((row) => (x[row] - centres[j]) ** 2)));

  expect(model.warnings).toEqual([]);
  expect(model.path.at(-1)!.df).toBeGreaterThan(2);
  let worst = 0;
  for (const { lambda } of model.path) {
    const [first, ...beta] = model.at(lambda).coefficients.values;
    const [constant] = beta.splice(columns.length);
    const eta = y.map((_, row) =>
      beta.reduce((sum, b, j) => sum + b * columns[j][row], first + (options.offset ? numbers.o[row] : 0)),
    );
    const scores = eta.map((at, row) => derivative((value) => logLik(y[row], value, constant), at));
    worst = Math.max(worst, Math.abs(intercept ? mean((row) => scores[row]) : first));
    if (constant)
      worst = Math.max(
        worst,
        Math.abs(mean((row) => derivative((value) => logLik(y[row], eta[row], value), constant))),
      );
    beta.forEach((b, j) => {
      const [unit, penalty] = [standardize ? scales[j] : 1, (lambda * factors[j]) / meanFactor];
      const pull =
        mean((row) => scores[row] * (columns[j][row] - (intercept ? centres[j] : 0))) -
        penalty * (1 - alpha) * unit ** 2 * b;
      const lasso = penalty * alpha * unit;
      // What a small step up, or down, would gain.
      const up = b > upperLimits - 1e-12 ? 0 : pull - (b >= 0 ? lasso : -lasso);
      const down = b < lowerLimits + 1e-12 ? 0 : -pull - (b <= 0 ? lasso : -lasso);
      worst = Math.max(worst, up / scales[j], down / scales[j], b - upperLimits, lowerLimits - b);
    });
  }
  return worst;
}

const optionsFor = (width: number): [string, Options][] => [
  ["the lasso", {}],
  ["ridge", { alpha: 0, lambda: [3, 1, 0.3] }],
  ["weights and an offset", { alpha: 0.4, weights: "w", offset: "o" }],
  ["raw columns", { alpha: 0.8, standardize: false }],
  ["no intercept", { alpha: 0.9, intercept: false }],
  ["penalty factors", { penaltyFactor: Array.from({ length: width }, (_, j) => (j === 1 ? 0 : 1 + (j % 3))) }],
  ["limits", { lowerLimits: -0.02, upperLimits: 0.3, weights: "w" }],
];

describe.each([
  { shape: "more rows than columns", rows: simulate(200, 12), families: [...cases, withShape] },
  { shape: "more columns than rows", rows: simulate(60, 520, 8), families: cases },
])("a path with $shape", ({ rows, families }) => {
  describe.each(families)("of $name family", (family) => {
    it.each(optionsFor(rows.columns.length))("is optimal with %s", (_, options) => {
      expect(worstBreach(rows, family, options)).toBeLessThan(1e-6);
    });
  });
});

describe.each([
  { shape: "many rows", rows: simulate(12_000, 90) },
  { shape: "more columns than a GLM may have", rows: simulate(200, 6000) },
  { shape: "a factor of many levels", rows: simulate(1500, 3, 800) },
])("a large path with $shape", ({ rows }) => {
  it.each([normal, logit, counts])("is near the optimum for $name, and at it with a small thresh", (family) => {
    expect(worstBreach(rows, family, { lambda: [0.2, 0.1, 0.05, 0.02] })).toBeLessThan(3e-3);
    expect(worstBreach(rows, family, { lambda: [0.1, 0.02], thresh: 1e-16 })).toBeLessThan(1e-6);
  });
});

describe("the ends of a path", () => {
  const { data, terms } = simulate(200, 5);

  it.each([...cases, withShape])("are the null model and the GLM for $name", ({ family, response }) => {
    const formula = `${response} ~ ${terms}`;
    const [first, second] = glmnet(formula, { data, family, nlambda: 2, lambdaMinRatio: 0.999 }).path;
    expect([first.df, second.df]).toEqual([0, 1]);
    expectClose(
      glmnet(formula, { data, family, lambda: 0 }).coefficients.values,
      glm(formula, { data, family, epsilon: 1e-14 }).coefficients.values,
      1e-4,
    );
  });

  it("bring back a constant that is infinite in the null model", () => {
    // The response is flatter than a normal one, and its errors have long tails.
    const x = data.o.map((value) => 60 * value);
    const rows = { x, y: x.map((value, row) => value + data.x2[row] / 100 + (data.yes[row] - 0.5) * data.amount[row]) };
    const model = glmnet("y ~ x", { data: rows, family: student, lambda: [10, 0.01, 0], onWarning: () => undefined });
    expect(model.warnings.map(({ message }) => message)).toEqual([expect.stringMatching(/At 1 of the 3 .* df runs/)]);
    expect(model.at(10).coefficients.values[3]).toBeGreaterThan(1e5);
    expectClose(model.coefficients.values, glm("y ~ x", { data: rows, family: student }).coefficients.values, 1e-4);
  });
});
