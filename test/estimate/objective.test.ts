import { describe, expect, test, vi } from "vitest";
import * as tf from "../../src";
import { createRandom } from "../../src/numeric/random";

const random = createRandom(5);
const data = Array.from({ length: 120 }, (_, row) => {
  const x = random.uniform();
  const y = Math.exp(x + random.uniform());
  return {
    x,
    year: 2000 + (row % 20),
    g: "abc"[row % 3],
    w: 1 + (row % 2),
    y,
    twin: y + 6 * (row % 2),
    n: row % 4 ? Math.floor(y ** 2 * random.uniform()) : 0,
  };
});
const normal = tf.defineFamily({
  name: "normal",
  parameters: { mu: "identity", sigma: "log" },
  logDensity: "dnorm(y, mu, sigma, log = TRUE)",
});

function expectClose(found: readonly number[], wanted: readonly number[], digits: number): void {
  expect(found).toHaveLength(wanted.length);
  found.forEach((value, j) => expect(value).toBeCloseTo(wanted[j], digits));
}

describe("likelihood", () => {
  test.each([
    ["gaussian", "y ~ x + g", tf.gaussian()],
    ["Gamma", "y ~ x + g", tf.Gamma({ link: "log" })],
    ["inverse Gaussian", "y ~ x", tf.inverseGaussian({ link: "log" })],
    ["a family with a constant", "y ~ x + g", normal()],
    ["a mixture", "twin ~ x", tf.mixture(tf.gaussian)],
  ])("of %s is a model's logLik at its coefficients", (_, formula, family) => {
    const options = { data, family, weights: "w" };
    const [model, objective] = [tf.glm(formula, options), tf.likelihood(formula, options)];
    const at = objective.parametersOf(model.coefficients);
    expect(objective.value(at)).toBeCloseTo(model.logLik, 8);
    expect(objective.coefficientsAt(at).names).toEqual(model.coefficients.names);
    expectClose(objective.coefficientsAt(at).values, model.coefficients.values, 12);
  });

  test("holds a dispersion that is given", () => {
    const objective = tf.likelihood("y ~ 1", { data: { y: [1, 3] }, dispersion: 4 });
    expect(objective.value([2])).toBeCloseTo(-Math.log(8 * Math.PI) - 1 / 4, 12);
  });
});

describe("a method of your own", () => {
  const fits: Record<string, (options: { method?: tf.OwnSolver }) => tf.Model> = {
    poisson: (options) => tf.glm("n ~ x + year + g", { data, family: "poisson", ...options }),
    gaussian: (options) => tf.glm("y ~ x + year", { data, ...options }),
    constant: (options) => tf.glm("y ~ x + year", { data, family: normal, ...options }),
    zeroinfl: (options) => tf.zeroinfl("n ~ x | 1", { data, ...options }),
    glmNb: (options) => tf.glmNb("n ~ x", { data, ...options }),
    mixture: (options) => tf.glm("twin ~ x", { data, family: tf.mixture(tf.gaussian), ...options }),
    mle: (options) =>
      tf.mle("y ~ dnorm(a + b * x, s)", { data, start: { a: 0, b: 0, s: 1 }, lower: { s: 0.01 }, ...options }),
  };

  test.each(Object.keys(fits))("maximises the log-likelihood of %s, and gives an ordinary model", (name) => {
    const ends: number[] = [];
    const method: tf.OwnSolver = (objective, start, bounds) => {
      const optimum = tf.maximize(objective, start, bounds);
      ends.push(optimum.value);
      return optimum;
    };
    const [model, wanted] = [fits[name]({ method }), fits[name]({})];
    expect(ends.at(-1)).toBeCloseTo(wanted.logLik, 5);
    expectClose(model.coefficients.values, wanted.coefficients.values, 4);
    expect(tf.loadModel(JSON.stringify(model)).summary()).toBe(model.summary());
  });

  test("sees the model's own coefficients, without the aliased ones", () => {
    const wanted = tf.glm("n ~ year + x", { data, family: "poisson", epsilon: 1e-14 });
    const method = vi.fn<tf.OwnSolver>(() => wanted.coefficients.values);
    const model = tf.glm("n ~ year + I(2 * year) + x", { data, family: "poisson", method, onWarning: () => undefined });
    const [[objective]] = method.mock.calls;
    expect(objective.names).toEqual(["(Intercept)", "year", "x"]);
    expect(objective.value(wanted.coefficients.values)).toBeCloseTo(wanted.logLik, 8);
    expect(model.iterations).toBeLessThanOrEqual(1);
  });

  test("is finished by Newton's method if it stops short", () => {
    const model = fits.poisson({ method: (_, start) => start });
    expect(model.logLik).toBeCloseTo(fits.poisson({}).logLik, 8);
  });

  test("is refused for a wrong result, and for a stream", async () => {
    expect(() => fits.poisson({ method: () => [1] })).toThrow("must be an array of 5 numbers");
    expect(() => fits.poisson({ method: (_, start) => start.map(() => NaN) })).toThrow("not all finite");
    const stream = async function* () {
      yield data;
    };
    await expect(tf.glmAsync("y ~ x", { data: stream, method: (_, start) => start })).rejects.toThrow("in memory");
  });
});
