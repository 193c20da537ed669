import { describe, expect, it } from "vitest";
import {
  fit,
  glm,
  glmNb,
  glmNbAsync,
  hurdle,
  likelihood,
  poisson,
  run,
  zeroinfl,
  zeroinflAsync,
  type Model,
  type TwoPartModel,
} from "../../src";
import { overdispersed } from "../../src/families/negative-binomial";
import { createRandom } from "../../src/numeric/random";
import { read } from "../models/saved-kinds";
import { expectClose } from "../families/close";

// Expected numbers are from R 4.5 with MASS, statmod and pscl. pscl's standard errors come from differences.
const [data, quine] = [read("biochemists"), read("quine")];
const silent = { onWarning: () => undefined };
const table = (model: Model): number[] => [...model.coefficients.values, ...model.tidy().map((row) => row.stdError)];
const codes = (model: Model): string[] => model.warnings.map(({ code }) => code);

describe("glm.nb", () => {
  it("agrees with MASS, with weights and another link", () => {
    const model = glmNb("art ~ fem + ment", { data, weights: "kid5 + 1", link: "sqrt" });
    expectClose(
      [...table(model), model.theta, model.seTheta, model.aic, model.deviance],
      [
        1.0971519, -0.091669693, 0.022915073, 0.028642662, 0.036239997, 0.002123574, 2.1641704, 0.21106515, 4633.1007,
        1498.8288,
      ],
    );
  });

  it("prints as MASS does", () => {
    const text = fit("glm.nb(Days ~ Sex + Age)", quine).summary();
    expect(text).toContain("(Dispersion parameter for Negative Binomial(1.1474) family taken to be 1)");
    expect(text).toContain(
      "iterations: 1\n\n\n              Theta:  1.147 \n          Std. Err.:  0.141 \n\n 2 x log-likelihood:  -1107.813 ",
    );
  });

  it("is the Poisson fit when the counts vary too little", () => {
    const options = { data: { x: [1, 2, 3, 4, 5, 6, 7, 8], y: [3, 4, 3, 4, 4, 5, 4, 5] }, ...silent };
    const model = glmNb("y ~ x", options);
    expect([model.theta, codes(model)]).toEqual([Infinity, ["boundary"]]);
    expectClose(table(model), table(glm("y ~ x", { ...options, family: poisson })));
  });

  it("names a cell of zeros, and fits the other rows as if it were absent", () => {
    const rows = quine.toRows().map((row) => ({ ...row, Days: row.Age === "F2" ? 0 : row.Days }));
    const model = glmNb("Days ~ Age", { data: rows, ...silent });
    const rest = glmNb("Days ~ Age", { data: rows, subset: 'Age != "F2"' });
    expect(model.warnings.map(({ message }) => message)).toEqual([
      expect.stringContaining("no finite estimate of AgeF2"),
    ]);
    expect(model.coefficients.values[2]).toBe(-Infinity);
    expectClose([model.theta, model.seTheta, model.logLik], [rest.theta, rest.seTheta, rest.logLik]);
  });
});

it.each([
  ["tweedie(1.5)", [0.065204021, 0.019892905, 505.47387]],
  ["tweedie(2, 0)", [-0.56697267, 0.15726401, 189.4728]],
  ["quasi(power(1/3), mu)", [-0.44980646, 0.12943764, 1749.5027]],
  ["quasi(log, mu^2)", [-0.56697267, 0.15726401, 130.02626]],
  ["negative.binomial(2)", [-0.55818965, 0.15669824, 243.23509]],
])("%s agrees with R on counts with zeros", (family, expected) => {
  const model = fit(`glm(Days ~ Eth + Age, ${family})`, quine);
  expectClose([model.tidy()[1].estimate, model.tidy()[1].stdError, model.deviance], expected);
});

describe("two-part models", () => {
  const firstRow = (model: TwoPartModel): number[] => [
    ...(["response", "count", "zero"] as const).map((type) => model.predict(data, { type })[0]),
    ...model.predict(undefined, { type: "prob", at: [0, 2] }).values[0],
    model.residuals()[0],
  ];

  it.each([
    [
      () => zeroinfl("art ~ fem + offset(log(phd)) | ment", { data, weights: "kid5 + 1", link: "probit" }),
      [
        -2524.2378, -0.31878244, -0.19860791, -0.38937428, -0.060655912, 0.029354966, 0.048697555, 0.083338681,
        0.012824789,
      ],
      [1.4513502, 1.8321249, 0.20783231, 0.33463702, 0.21282152, -1.025238],
    ],
    [
      () => hurdle("art ~ fem | ment + offset(phd / 5)", { data, dist: "geometric", link: "cloglog" }),
      [
        -1585.5636, 0.46860598, -0.29043008, -0.69929089, 0.031588756, 0.067391009, 0.10514279, 0.061921352,
        0.0052723972,
      ],
      [1.6667833, 1.5977653, 1.0431966, 0.35837803, 0.15191211, -0.81187067],
    ],
    [
      () => hurdle("art ~ fem | ment", { data, dist: "negbin", zeroDist: "poisson" }),
      [
        -1577.1554, 0.56759819, -0.28213271, -0.11910823, 0.037806306, 0.087459637, 0.097797759, 0.062153201,
        0.0053837164,
      ],
      [1.7806767, 1.7640251, 1.0094396, 0.3145352, 0.16753809, -0.88743773],
    ],
  ])("agree with pscl: %#", (make, estimates, predictions) => {
    const model = make();
    expectClose([model.logLik, ...table(model)], estimates, 1e-3);
    expectClose(firstRow(model), predictions, 1e-4);
  });

  it("keep theta out of the coefficients, and print as pscl does", () => {
    const { output } = run('z <- zeroinfl(art ~ fem + ment | ment, d, dist = "negbin"); dim(vcov(z)); summary(z)', {
      d: data,
    });
    expect(output).toContain("[1] 5 5");
    expect(output).toContain("-1.2899 -0.7703 -0.2718  0.4474  6.1678");
    expect(output).toMatch(/Log\(theta\) +0.97006\d +0.14004\d +6.927/);
    expect(output).toMatch(/Theta = 2.6381 \n.*\nLog-likelihood: -1558 on 6 Df/);
  });

  it("are the Poisson fit, with a warning, when there are too few zeros", () => {
    const options = { data: read("warpbreaks"), ...silent };
    const model = zeroinfl("breaks ~ tension | 1", options);
    const plain = glm("breaks ~ tension", { ...options, family: poisson });
    expect([model.coefficients.values[3], codes(model)]).toEqual([-Infinity, ["separation"]]);
    expectClose([model.logLik, ...table(model).filter(Number.isFinite)], [plain.logLik, ...table(plain)]);
  });

  it("take counts whose exponential overflows", () => {
    const y = [0, 0, 1500, 1600, 1550, 1450];
    expectClose(hurdle("y ~ 1", { data: { y } }).coefficients.values, [Math.log(1525), Math.log(2)]);
  });

  it("cannot estimate the counts of a level that never clears the hurdle", () => {
    const model = hurdle("y ~ g | 1", { data: { y: [0, 2, 3, 1, 0, 0], g: [..."aaaabb"] }, ...silent });
    expect([model.coefficients.values[1], codes(model)]).toEqual([NaN, ["aliased"]]);
    expect(model.predict([{ g: "b" }], silent)[0]).toBeNaN();
  });

  it("refuse what they cannot mean", () => {
    for (const option of ["se.fit = TRUE", 'interval = "confidence"'])
      expect(() => run(`predict(hurdle(art ~ fem, data), type = "prob", ${option})`, { data })).toThrow(/left out/);
    expect(() => zeroinfl("art ~ fem | ment | phd", { data })).toThrow(/at most two parts/);
    expect(() => zeroinfl("I(art - 1) ~ fem", { data })).toThrow(/cannot be negative/);
    expect(() => hurdle("art ~ fem", { data, dist: "negbn" as "negbin" })).toThrow(/Did you mean "negbin"/);
  });
});

describe("many rows, fitted from a sample", () => {
  const random = createRandom(4);
  const x = Float64Array.from({ length: 30_000 }, () => random.normal());
  // Geometric counts, and a level of five rows that a sample is likely to miss.
  const y = x.map((value) => Math.floor(-Math.log(random.uniform()) / Math.log1p(Math.exp(-1 - value / 2))));
  const many = {
    x,
    y,
    inflated: y.map((count) => (random.uniform() < 0.3 ? 0 : count)),
    g: Array.from(x, (_, row) => (row < 5 ? "rare" : "common")),
  };

  it.each(["y ~ x", "y ~ x + g"])("%s reaches a zero score", async (formula) => {
    const model = await glmNbAsync(formula, { data: many });
    const score = likelihood(formula, { data: many, family: overdispersed }).gradient([
      ...model.coefficients.values,
      Math.log(model.theta),
    ]);
    for (const slope of score) expect(Math.abs(slope)).toBeLessThan(1e-4);
  });

  it("a zero-inflated model reaches the fit from a given start", async () => {
    const options = { data: many, dist: "negbin" } as const;
    const sampled = await zeroinflAsync("inflated ~ x | 1", options);
    expectClose(table(sampled), table(zeroinfl("inflated ~ x | 1", { ...options, start: [1, 0.5, -1, 1] })), 1e-4);
  });
});
