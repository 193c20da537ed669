import { describe, expect, test } from "vitest";
import {
  add1,
  binomial,
  defineFamily,
  defineLink,
  drop1Async,
  fit,
  fitAsync,
  glm,
  likelihood,
  lm,
  loadModel,
  mixture,
  mle,
  negativeBinomial,
  nls,
  update,
  type FamilyDefinition,
  type Link,
  type Model,
} from "../../src";
import { expectClose } from "../families/close";
import { read } from "../models/saved-kinds";
import { rowsOf, simulate, tableOf } from "../sql/duckdb";

const cars = read("mtcars");
const figures = (model: Model): number[] => [
  model.logLik,
  ...model.tidy().flatMap(({ estimate, stdError }) => [estimate, stdError]),
];

describe("an array of formulas", () => {
  const mpg = [...lm("mpg ~ factor(am)", { data: cars }).residuals()];
  const am = cars.toRows().map((row) => row.am);
  const model = glm(["mpg ~ factor(am)", "sigma ~ factor(am)"], { data: cars });

  test("gives each group the root of its mean squared residual", () => {
    const spreads = [0, 1].map((group) => {
      const own = mpg.filter((_, row) => am[row] === group);
      return Math.sqrt(own.reduce((sum, x) => sum + x * x, 0) / own.length);
    });
    for (const one of [model, loadModel(JSON.stringify(model))])
      expectClose([...one.predict({ am: [0, 1] }, { type: "sigma" })], spreads, 1e-8);
  });

  test("is the list of a script, in any order", () => {
    const family = defineFamily({
      name: "t",
      parameters: { mu: "identity", s: "log", df: "log" },
      logDensity: "dt((y - mu) / s, df, log = TRUE) - log(s)",
    });
    const typed = glm(["hp ~ wt", "df ~ 1", "s ~ wt"], { data: cars, family });
    expect(typed.formula).toBe("list(hp ~ wt, s ~ wt, df ~ 1)");
    expect(figures(fit("glm(list(hp ~ wt, s = ~ wt, df ~ 1), t)", cars, { families: [family] }))).toEqual(
      figures(typed),
    );
    expect(add1(typed, { scope: "df ~ am" }).rows).toEqual(["<none>", "df_am"]);
  });

  test("is updated by name", () => {
    expect(update(model, "sigma ~ . + wt").formula).toBe("list(mpg ~ factor(am), sigma ~ factor(am) + wt)");
    expect(update(model, ". ~ wt").formula).toBe("list(mpg ~ wt, sigma ~ factor(am))");
    expect(update(glm("mpg ~ wt", { data: cars }), [". ~ .", "sigma ~ hp"]).formula).toBe("list(mpg ~ wt, sigma ~ hp)");
  });

  test("has a likelihood whose maximum is the model", () => {
    const objective = likelihood(["mpg ~ factor(am)", "sigma ~ factor(am)"], { data: cars });
    expect(objective.names).toEqual(model.coefficients.names);
    expect(objective.value(model.coefficients.values)).toBeCloseTo(model.logLik, 9);
    expect(Math.max(...objective.gradient(model.coefficients.values).map(Math.abs))).toBeLessThan(1e-6);
  });

  test("gives a group with no overdispersion an infinite theta", () => {
    const data = { y: [0, 9, 1, 14, 0, 3, 4, 5, 4, 5, 4, 5], g: [..."aaaaaabbbbbb"] };
    const { coefficients } = glm(["y ~ g", "theta ~ g"], {
      data,
      family: negativeBinomial,
      onWarning: () => undefined,
    });
    expectClose(coefficients.values.slice(0, 1), [Math.log(4.5)], 1e-6);
    expect(coefficients.values[3]).toBe(Infinity);
  });

  test.each([
    [() => glm(["mpg ~ wt", "sd ~ wt"], { data: cars }), /no parameter "sd".*sigma/],
    [() => glm(["mpg ~ wt", "mu ~ wt"], { data: cars }), /first formula/],
    [() => glm(["mpg ~ wt", "sigma ~ wt", "sigma ~ hp"], { data: cars }), /two formulas/],
    [() => glm(["mpg ~ wt", "~ wt"], { data: cars }), /parameter's name/],
    [() => glm([], { data: cars }), /formula/],
    [() => lm(["mpg ~ wt", "sigma ~ wt"], { data: cars }), /not available/],
    [() => glm(["mpg ~ wt", "sd ~ wt"], { data: cars, family: mixture("gaussian") }), /parameter "sd".*sigma/],
    [() => add1(glm("mpg ~ wt", { data: cars }), { scope: ["~ .", "sigma ~ hp"] }), /sigma ~ 1/],
    [() => glm(["mpg ~ factor(carb)", "sigma ~ factor(carb)"], { data: cars }), /fitted exactly/],
    [() => mle("carb ~ dpois(m)", { data: cars, parameters: "m ~ wt", start: { m: 1 }, lower: 0 }), /exp\(m\)/],
    [() => nls("log(mpg - a) ~ b * wt", { data: cars, start: { a: 0, b: 0 } }), /response/],
  ])("refuses %s", (attempt, message) => expect(attempt).toThrow(message));
});

describe("the mean of a family that gives none", () => {
  const meanOverFirst = (more: Omit<FamilyDefinition, "name">, formula = "carb ~ wt"): number => {
    const model = glm(formula, { data: cars, family: defineFamily({ name: "own", ...more }) });
    const [first] = Object.keys(more.parameters);
    return model.fitted()[0] / model.predict(undefined, { type: first })[0];
  };
  const [mu, located] = [{ mu: "log" }, { mu: "identity", s: "log" }] as const;

  test.each<[Omit<FamilyDefinition, "name">, string?]>([
    [{ parameters: mu, logDensity: "y * log(mu) - mu" }],
    [{ parameters: mu, logDensity: "-y / mu - log(mu)", support: "positive" }],
    [{ parameters: located, logDensity: "dlogis((y - mu) / s, log = TRUE) - log(s)" }],
    [{ parameters: located, logDensity: ({ y, mu: m, s }) => -Math.log(Math.cosh((y - m) / s) * s) }],
    [{ parameters: { mu: "log", s: "log" }, logDensity: "dnorm(log(y), log(mu) - s^2 / 2, s, log = TRUE) - log(y)" }],
    [
      {
        parameters: { mu: "logit", phi: "log" },
        logDensity: `lchoose(trials, trials * y) - lbeta(mu * phi, (1 - mu) * phi) +
          lbeta(trials * y + mu * phi, trials * (1 - y) + (1 - mu) * phi)`,
        support: "proportion",
      },
      "cbind(cyl, carb^2) ~ wt",
    ],
  ])("is its first parameter, where that is so: %j", (definition, formula) =>
    expect(meanOverFirst(definition, formula)).toBe(1),
  );

  test.each<Omit<FamilyDefinition, "name">>([
    { parameters: mu, logDensity: "dpois(y, mu, log = TRUE) - log1p(-exp(-mu))", support: "y > 0" },
    { parameters: mu, logDensity: "log(mu) - mu * y" },
    { parameters: located, logDensity: "-(y - mu) / s - exp(-(y - mu) / s) - log(s)" },
    { parameters: located, logDensity: "dnorm(log(y), mu, s, log = TRUE) - log(y)", support: "positive" },
  ])("is refused otherwise, also once saved: %j", (definition) => {
    const model = glm("carb ~ wt", { data: cars, family: defineFamily({ name: "own", ...definition }) });
    for (const one of [model, loadModel(JSON.stringify(model))]) {
      expect(() => one.predict(cars, { type: "response" })).toThrow(/mean of the own family is not known/);
      expect(one.predict(cars, { type: "mu" })).toHaveLength(32);
    }
  });
});

describe("defineLink", () => {
  test.each([
    ["log(mu)", "exp(eta)", "positive", false],
    ["qlogis(mu)", "plogis(eta)", "unit", false],
    ["sqrt(mu)", "eta^2", "positive", true],
    ["1 / mu^2", "1 / sqrt(eta)", "positive", true],
    ["1 / mu", "1 / eta", "real", false],
  ])("finds the range of %s", (link, inverse, image, positiveEta) =>
    expect(defineLink({ name: "own", link, inverse })).toMatchObject({ image, positiveEta }),
  );

  test("is the one way to write a link", () => {
    const byHand = { name: "own", link: Math.log, inverse: Math.exp } as unknown as Link;
    expect(() => binomial({ link: byHand })).toThrow(/defineLink/);
    expect(() => defineLink({ name: "own", link: "log(mu)", inverse: "eta^2" })).toThrow(/undo each other/);
    expect(() => defineLink({ name: "own", link: "log(x)", inverse: "exp(eta)" })).toThrow(/reads "x"/);
  });
});

await simulate("formulas", 600);
const data = await rowsOf("SELECT * FROM formulas");

async function* inHalves() {
  for (const part of ["LIMIT 250", "OFFSET 250"]) yield await rowsOf(`SELECT * FROM formulas ${part}`);
}

test.each([
  "glm(list(y ~ x + h, sigma ~ h + w))",
  "glm(list(events ~ x, theta ~ w), negative.binomial)",
  `soft <- defineLink("soft", ~ log(expm1(mu)), ~ log1pexp(eta))
   rate <- defineFamily("rate", list(mu = soft), ~ dpois(y, mu * w, log = TRUE), columns = "w")
   glm(events ~ x + h, rate)`,
  "mle(events ~ dnbinom(mu = exp(eta), size = k), parameters = eta ~ x + h, start = c(k = 1), lower = c(k = 0))",
  "nls(y ~ a + b * x, parameters = list(a ~ h), start = c(b = 0), weights = w)",
])("%s is the same on a stream, in a database and once saved", async (call) => {
  const model = fit(call, data);
  const predicted = (one: Model): number[] => [...one.predict(data, { type: "response" })].filter(Number.isFinite);
  const others = [await fitAsync(call, inHalves), await fitAsync(call, tableOf("formulas"))];
  for (const other of [...others, loadModel(JSON.stringify(model))]) {
    expectClose(figures(other), figures(model), 1e-5);
    expectClose(predicted(other), predicted(model), 1e-5);
  }
  if (model.kind !== "glm") return;
  const criteria = async (one: Model): Promise<number[]> => (await drop1Async(one)).values.map((row) => row.at(-1)!);
  for (const other of others) expectClose(await criteria(other), await criteria(model), 1e-7);
});
