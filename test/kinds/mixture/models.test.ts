import { inverse } from "ml-matrix";
import { describe, expect, it } from "vitest";
import {
  binomial,
  defineFamily,
  fit,
  Gamma,
  gaussian,
  glm,
  likelihood,
  mixture,
  negativeBinomial,
  numericGradient,
  numericHessian,
  poisson,
  quasipoisson,
  run,
  type MixtureModel,
} from "../../../src";
import { logGamma } from "../../../src/numeric/special";
import { draw, heights, normalDensity, read, strict, sum } from "./rows";

/** Checks a fit against its log-likelihood, written out as a function of the coefficients. */
function expectMaximumOf(model: MixtureModel, logLik: (coefficients: number[]) => number): void {
  const at = [...model.coefficients.values];
  expect(model.logLik).toBeCloseTo(logLik(at), 7);
  const [gradient, covariance] = [numericGradient(logLik, at), inverse(numericHessian(logLik, at)).neg()];
  model.tidy().forEach(({ stdError }, j) => {
    expect(gradient[j] * stdError).toBeCloseTo(0, 4);
    expect(stdError / Math.sqrt(covariance.get(j, j))).toBeCloseTo(1, 3);
  });
}

const logistic = (eta: number): number => 1 / (1 + Math.exp(-eta));
const logMix = (odds: number, first: number, second: number): number =>
  Math.log(logistic(-odds) * first + logistic(odds) * second);
const gammaDensity = (y: number, mean: number, shape: number): number =>
  y > 0 ? Math.exp(shape * Math.log((shape * y) / mean) - (shape * y) / mean - logGamma(shape)) / y : 0;
const poissonDensity = (y: number, mean: number): number => Math.exp(y * Math.log(mean) - mean - logGamma(y + 1));

const x = draw(300, 1, (random) => random.normal());
const isHigh = draw(300, 2, (random, row) => Number(random.uniform() < logistic(1.5 * x[row])));
const y = draw(300, 3, (random, row) => (isHigh[row] ? 4 - x[row] : x[row]) + random.normal());

describe("estimates and standard errors", () => {
  it.each(["em", "newton", "bfgs"] as const)("are those of the observed information, by %s", (method) => {
    const model = glm("y ~ 1", { data: { y: heights }, family: mixture(gaussian), method, ...strict });
    expectMaximumOf(model, ([m1, s1, m2, s2, odds]) =>
      sum(heights.map((h) => logMix(odds, normalDensity(h, m1, s1), normalDensity(h, m2, s2)))),
    );
  });

  it("with concomitants and a shared sigma", () => {
    const family = mixture(gaussian, { shared: "sigma", concomitant: "~ x" });
    const model = glm("y ~ x", { data: { x, y }, family, ...strict });
    expect(model.coefficients.names.slice(2)).toEqual([
      "sigma",
      "Comp.2_(Intercept)",
      "Comp.2_x",
      "Comp.2_logOdds_(Intercept)",
      "Comp.2_logOdds_x",
    ]);
    expectMaximumOf(model, ([a1, b1, sigma, a2, b2, c, d]) =>
      sum(
        y.map((own, i) =>
          logMix(c + d * x[i], normalDensity(own, a1 + b1 * x[i], sigma), normalDensity(own, a2 + b2 * x[i], sigma)),
        ),
      ),
    );
    expect(model.prior[1]).toBeCloseTo(sum(model.priors().values.map((row) => row[1])) / 300, 9);
  });

  it("with different families, one of which does not allow every row", () => {
    const amounts = draw(200, 4, (random, row) => (row % 2 ? random.normal() : 4 * Math.exp(0.25 * random.normal())));
    const model = glm("y ~ 1", { data: { y: amounts }, family: mixture(Gamma({ link: "log" }), gaussian), ...strict });
    expect(model.parameters.rows).toEqual(["(Intercept)", "sigma", "shape"]);
    expect(model.parameters.values[2][0]).toBeNaN();
    expectMaximumOf(model, ([mean, sigma, eta, shape, odds]) =>
      sum(amounts.map((own) => logMix(odds, normalDensity(own, mean, sigma), gammaDensity(own, Math.exp(eta), shape)))),
    );
  });

  it("with offsets and weights", () => {
    const rows = read("insurance")
      .toRows()
      .map((row, i) => ({ y: Number(row.Claims), n: Number(row.Holders), w: 1 + (i % 3) }));
    const model = glm("y ~ offset(log(n))", { data: rows, weights: "w", family: mixture(poisson), ...strict });
    expectMaximumOf(model, ([a, b, odds]) =>
      sum(
        rows.map(
          ({ y, n, w }) => w * logMix(odds, poissonDensity(y, n * Math.exp(a)), poissonDensity(y, n * Math.exp(b))),
        ),
      ),
    );
  });

  it("with a user's family", () => {
    const logNormal = defineFamily({
      name: "lognormal",
      parameters: { meanlog: "identity", sdlog: "log" },
      logDensity: "dlnorm(y, meanlog, sdlog, log = TRUE)",
      mean: "exp(meanlog + sdlog^2 / 2)",
      support: "positive",
    });
    const data = read("faithful");
    const own = glm("eruptions ~ 1", { data, family: mixture(logNormal), ...strict }).tidy();
    glm("log(eruptions) ~ 1", { data, family: mixture(gaussian) })
      .tidy()
      .forEach(({ estimate, stdError }, j) => {
        expect(own[j].estimate).toBeCloseTo(estimate, 6);
        expect(own[j].stdError).toBeCloseTo(stdError, 6);
      });
  });

  it("with a theta for each negative binomial component", () => {
    const model = glm("Days ~ 1", { data: read("quine"), family: mixture(negativeBinomial, { k: 1 }), ...strict });
    // MASS::glm.nb(Days ~ 1, quine)
    expect(model.parameters.values[1][0]).toBeCloseTo(1.066785, 5);
  });

  it("count a weight of 2 as a repeated row", () => {
    const weights = y.map((_, row) => 1 + (row % 2));
    const weighted = glm("y ~ 1", { data: { y }, weights, family: mixture(gaussian) });
    const repeated = glm("y ~ 1", { data: { y: [...y, ...y.filter((_, row) => row % 2)] }, family: mixture(gaussian) });
    weighted.coefficients.values.forEach((value, j) => expect(value).toBeCloseTo(repeated.coefficients.values[j], 6));
  });

  it("take a proportion's weight as its trials", () => {
    const [data, family] = [read("betablocker"), mixture(binomial)];
    const counts = glm("cbind(Deaths, Total - Deaths) ~ 1", { data, family });
    const shares = glm("Deaths / Total ~ 1", { data, weights: "Total", family });
    expect(shares.logLik).toBeCloseTo(counts.logLik, 7);
    for (const model of [counts, shares]) expect(model.posterior(data)).toEqual(model.posterior());
  });

  it("are a stationary point of likelihood()", () => {
    const options = { data: { x, y }, family: mixture(gaussian, { concomitant: "~ x" }) };
    const [model, objective] = [glm("y ~ x", options), likelihood("y ~ x", options)];
    const at = model.coefficients.values.map((value, j) =>
      objective.names[j].startsWith("log(") ? Math.log(value) : value,
    );
    expect(objective.value(at)).toBeCloseTo(model.logLik, 8);
    for (const slope of objective.gradient(at)) expect(slope).toBeCloseTo(0, 5);
  });
});

describe("results for rows", () => {
  const model = glm("y ~ x", { data: { x, y }, family: mixture(gaussian) });
  const [[a1, a2], [b1, b2], [s1, s2]] = model.parameters.values;
  const [p1, p2] = model.prior;

  it("follow from the parameters", () => {
    const parts = [p1 * normalDensity(2, a1 + b1, s1), p2 * normalDensity(2, a2 + b2, s2)];
    expect(model.posterior([{ x: 1, y: 2 }]).values[0][0]).toBeCloseTo(parts[0] / sum(parts), 10);
    expect(model.density([0, 2], [{ x: 1 }]).total[1]).toBeCloseTo(sum(parts), 10);
    expect(model.componentMeans([{ x: 1 }]).values[0][1]).toBeCloseTo(a2 + b2, 10);
    expect(model.predict([{ x: 1 }])[0]).toBeCloseTo(p1 * (a1 + b1) + p2 * (a2 + b2), 10);
    expect([...model.clusters({ x: [0, 0, 0], y: [0, 4, null] })]).toEqual([1, 2, NaN]);
  });

  it("have the delta method's standard errors", () => {
    const mean = ([a1, b1, , a2, b2, , odds]: number[]): number =>
      logistic(-odds) * (a1 + b1) + logistic(odds) * (a2 + b2);
    const slopes = numericGradient(mean, model.coefficients.values);
    const variance = sum(model.vcov().values.flatMap((row, i) => row.map((entry, j) => slopes[i] * entry * slopes[j])));
    expect(model.predict([{ x: 1 }], { seFit: true }).seFit[0]).toBeCloseTo(Math.sqrt(variance), 7);
  });

  it("as the mixing weights have", () => {
    const error = p1 * p2 * model.tidy()[6].stdError;
    const printed = /Mixing weights:[^]*Comp\.2 +\S+ +(\S+)/.exec(model.summary())?.[1];
    expect(Number(printed)).toBeCloseTo(error, 4);
  });

  it("are the same in a script", () => {
    const { output } = run("m = glm(y ~ x, mixture(gaussian, 2), d)\nclusters(m, data.frame(x = 0, y = c(0, 4)))", {
      d: { x, y },
    });
    expect(output.trim()).toBe("[1] 1 2");
  });
});

describe("mistakes", () => {
  it.each([
    ["mixture(gaussian, k = 0)", /whole numbers from 1/],
    ["mixture(gaussian, k = 1e9)", /limit of 20/],
    ["mixture(gaussian, Gamma, k = 3)", /2 components/],
    ['mixture(gaussian, shared = "sgma")', /Did you mean "sigma"/],
    ['mixture(gaussian, shraed = "sigma")', /Did you mean "shared"/],
    ["mixture(gaussian, concomitant = y ~ x)", /one-sided/],
    ["mixture(poisson, gaussian)", /cannot be mixed/],
    ["mixture(gaussian), start = list(parameters = c(1, 2))", /a row for each of \(Intercept\), sigma/],
    ["mixture(gaussian), start = list(parameters = rbind(1:2, c(1, -1)))", /sigma of Comp.2 cannot be -1/],
    ['mixture(gaussian), method = "irls"', /"em"/],
  ])("in %s are named", (family, message) => {
    expect(() => fit(`glm(y ~ 1, family = ${family})`, { x, y })).toThrow(message);
  });

  it("include a family with no density, and too many components", () => {
    expect(() => mixture(quasipoisson)).toThrow(/no density/);
    expect(() => glm("y ~ 1", { data: { y }, family: mixture(gaussian, { k: 3 }), limits: { components: 2 } })).toThrow(
      /limit of 2/,
    );
  });
});
