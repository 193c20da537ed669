import { describe, expect, it } from "vitest";
import { betabinomial, defineFamily, glm, mixture, type FamilyDefinition, type Model } from "../../src";
import { read } from "../models/saved-kinds";
import { expectClose } from "./close";
import { own } from "./own";

const data = read("mtcars");
const figures = (model: Model): number[] => [model.logLik, model.tidy()[1].estimate, model.tidy()[1].stdError];

// The log-likelihood, and the slope with its error, from R's optim and optimHess on R's densities.
const expected = {
  beta: ["I(mpg / 40) ~ wt", [37.840591, -0.58422459, 0.064937546]],
  weibull: ["mpg ~ wt", [-78.773764, -0.25369788, 0.020713113]],
  student: ["hp ~ wt", [-164.74601, 45.071338, 3.9942066]],
  lognormal: ["mpg ~ wt", [-75.216135, -0.27178466, 0.024205768]],
  truncated: ["carb ~ wt", [-52.847526, 0.29514557, 0.11537349]],
  gamma: ["mpg ~ wt", [-75.554289, -0.2690151, 0.023777848]],
  gumbel: ["mpg ~ wt", [-78.182065, -5.4533662, 0.68452776]],
  // This one has a variance, so its error is that of R's Gamma GLM at a dispersion of 1.
  exponential: ["mpg ~ wt", [-126.9238, 0.2690151, 0.18355965]],
  betabinomial: ['cbind(ncases, ncontrols) ~ I(alcgp == "120+")', [-151.24641, 1.933553, 0.37197595]],
} as const;

describe.each(["newton", "bfgs", "nelder-mead"] as const)("with no start, %s", (method) => {
  it.each(Object.keys(expected) as (keyof typeof expected)[])("fits the %s family", (name) => {
    const [formula, numbers] = expected[name];
    const model = glm(formula, { data: name === "betabinomial" ? read("esoph") : data, family: own[name], method });
    expectClose(figures(model), numbers, 1e-4);
    expect(model.warnings).toEqual([]);
  });

  it.each([1e-9, 1e9])("is indifferent to units of %d", (unit) => {
    for (const name of ["student", "weibull", "lognormal", "gumbel"] as const) {
      const [formula, [logLik]] = expected[name];
      const model = glm(formula.replace(/(\w+) ~ wt/, `I($1 * ${unit}) ~ I(wt / ${unit})`), {
        data,
        family: own[name],
        method,
      });
      expectClose([model.logLik + 32 * Math.log(unit)], [logLik]);
    }
  });
});

it("reports a parameter whose best value is infinite, and fits the limit", () => {
  const y = [1, 2, 3, 4, 5, 6, 7, 8];
  const model = glm("y ~ 1", { data: { y }, family: own.student, onWarning: () => undefined });
  expect(model.warnings.map(({ message }) => message)).toEqual([expect.stringContaining("nu goes to Inf")]);
  expect(model.coefficients.values[2]).toBe(Infinity);
  expectClose(
    [...model.coefficients.values.slice(0, 2), model.tidy()[0].stdError],
    [4.5, Math.sqrt(5.25), Math.sqrt(5.25 / 8)],
    1e-4,
  );
});

describe("a density in TypeScript", () => {
  const normal = {
    name: "normal",
    parameters: { mu: "identity", sigma: "log" },
    logDensity: ({ y, mu, sigma }) => -(((y - mu) / sigma) ** 2) / 2 - Math.log(sigma * Math.sqrt(2 * Math.PI)),
  } satisfies FamilyDefinition<"mu" | "sigma">;
  const written = defineFamily({ ...normal, logDensity: "dnorm(y, mu, sigma, log = TRUE)" });
  const exact = defineFamily<"mu" | "sigma">({
    ...normal,
    gradient: ({ y, mu, sigma }) => [(y - mu) / sigma ** 2, (y - mu) ** 2 / sigma ** 3 - 1 / sigma],
    hessian: ({ y, mu, sigma }) => [
      [-1 / sigma ** 2, (-2 * (y - mu)) / sigma ** 3],
      [(-2 * (y - mu)) / sigma ** 3, 1 / sigma ** 2 - (3 * (y - mu) ** 2) / sigma ** 4],
    ],
  });

  it("fits as its formula does, with or without derivatives", () => {
    const reference = figures(glm("mpg ~ wt", { data, family: written, weights: "gear" }));
    expectClose(figures(glm("mpg ~ wt", { data, family: exact, weights: "gear" })), reference, 1e-9);
    expectClose(figures(glm("mpg ~ wt", { data, family: defineFamily(normal), weights: "gear" })), reference, 1e-6);
  });

  it("works in a mixture", () => {
    const [first, second] = [exact, written].map((family) =>
      glm("waiting ~ 1", { data: read("faithful"), family: mixture(family, { k: 2 }) }),
    );
    expectClose([first.logLik], [second.logLik], 1e-9);
  });

  it("says by name that it cannot be saved", () => {
    expect(() => JSON.stringify(glm("mpg ~ wt", { data, family: exact }))).toThrow(
      /family normal has TypeScript functions/,
    );
  });
});

it.each<[Partial<FamilyDefinition>, RegExp]>([
  [{ logDensity: "y * log(nu) - mu" }, /reads "nu".*Did you mean "mu"/],
  [{ logDensity: "y * lg(mu)" }, /lg\(\) is not a row-wise function/],
  [{ logDensity: "-mu" }, /never reads the response/],
  [{ logDensity: "dpois(y, mu)" }, /Add log = TRUE/],
  [{ logDensity: "-dpois(y, mu, log = TRUE)" }, /Leave out the minus sign/],
  [{ logDensity: undefined }, /needs a logDensity/],
  [{ parameters: { mu: "log", phi: "log" } }, /never uses its parameter "phi"/],
  [{ parameters: { mu: "lg" as "log" } }, /no link "lg"/],
  [{ support: "counts" }, /Did you mean "count"/],
  [{ gradient: () => [0] }, /only as functions/],
  [{ logDensity: (() => undefined) as never }, /logDensity of the family mine must return a number/],
  [{ logDensity: "log(-mu) * y" }, /No coefficients were found/],
])("explains the mistake in %o", (change, message) => {
  const definition = { name: "mine", parameters: { mu: "log" }, logDensity: "y * log(mu) - mu", ...change } as const;
  expect(() => glm("carb ~ wt", { data, family: defineFamily(definition) })).toThrow(message);
});

it.each(["am ~ wt", "vs ~ wt + hp", "vs ~ mpg", "am ~ drat + vs", "vs ~ disp + am"])(
  "one trial a row leaves the beta-binomial's phi without an estimate: %s",
  (formula) => {
    const { warnings } = glm(formula, { data, family: betabinomial, onWarning: () => undefined });
    expect(warnings.map(({ message }) => message)).toEqual([expect.stringMatching(/flat in phi/)]);
  },
);
