import { describe, expect, it } from "vitest";
import { expandDensities } from "../../src/expr/densities";
import { differentiate } from "../../src/expr/differentiate";
import { computeColumns } from "../../src/expr/machine";
import { numericGradient, numericHessian } from "../../src/optim/minimize";
import type { Expr } from "../../src/parser/expr";
import { parseExpression } from "../../src/parser/parse";

const expand = (text: string): Expr => expandDensities(parseExpression(text));
const at = (expr: Expr, values: Record<string, number>): number =>
  computeColumns([expr], new Map(Object.entries(values)), 1)[0][0];

function expectClose(actual: number, expected: number, tolerance: number): void {
  if (Number.isFinite(expected) && expected !== 0) expect(Math.abs(actual / expected - 1)).toBeLessThan(tolerance);
  else expect(actual + 0).toBe(expected + 0);
}

describe("R's values at x = -1, 0, 0.3, 3, 900 and NA", () => {
  it.each<[string, number[]]>([
    ["dnorm(x, 1, 2)", [0.1209853622596, 0.1760326633821, 0.1876201734585, 0.1209853622596, 0, NaN]],
    ["dnorm(x, sd = -1)", [NaN, NaN, NaN, NaN, NaN, NaN]],
    [
      "pnorm(x, 1, 2, FALSE, TRUE)",
      [-0.1727537790234, -0.3689464152887, -0.4512515124828, -1.841021645009, -101032.1520793, NaN],
    ],
    ["dlnorm(x, 0.5, 0.3, TRUE)", [-Infinity, -Infinity, -14.6416780239, -2.804337307238, -227.1850257854, NaN]],
    ["plnorm(x)", [0, 0, 0.1143000450492, 0.8640313923586, 0.9999999999949, NaN]],
    [
      "dlogis(x, 1, 2)",
      [0.09830596662074, 0.1175018561008, 0.1212486975113, 0.09830596662074, 3.045091793247e-196, NaN],
    ],
    [
      "plogis(x, lower = F, log = T)",
      [-0.3132616875182, -0.6931471805599, -0.8543552444685, -3.048587351574, -900, NaN],
    ],
    [
      "dcauchy(x, 1, 2)",
      [0.07957747154595, 0.1273239544735, 0.1417861408391, 0.07957747154595, 7.876959092898e-7, NaN],
    ],
    ["pcauchy(x)", [0.25, 0.5, 0.5927735790777, 0.8975836176504, 0.9996463224942, NaN]],
    ["dt(x, 3)", [0.2067483357832, 0.3675525969479, 0.3464535742745, 0.02297203730924, 5.041836410853e-12, NaN]],
    [
      "pt(-x, 300, log.p = TRUE)",
      [-0.1732328273675, -0.6931471805599, -0.9618309767948, -6.527191018254, -1188.978082247, NaN],
    ],
    ["dexp(x, 0.2)", [0, 0.2, 0.1883529067168, 0.1097623272188, 1.342836857642e-79, NaN]],
    ["pexp(x, 0.2)", [0, 0, 0.05823546641575, 0.451188363906, 1, NaN]],
    ["dgamma(x, 0.3, scale = 4)", [0, Infinity, 0.4752542570651, 0.04828110936795, 3.624555843677e-101, NaN]],
    ["pgamma(x, 2.5, 3, lower = F, log = T)", [0, 0, -0.1323111085316, -5.827169635721, -2688.432616788, NaN]],
    ["dchisq(x, 7)", [0, 0, 0.00112843817861, 0.09250819788226, 2.387306738503e-190, NaN]],
    ["pchisq(x, 1, lower.tail = FALSE)", [1, 1, 0.5838824207704, 0.08326451666355, 9.813427854296e-198, NaN]],
    ["dweibull(x, 1, 3)", [0, 0.3333333333333, 0.3016124726787, 0.1226264803905, 1.716066740804e-131, NaN]],
    ["pweibull(x, 2.5, 3, log.p = TRUE)", [-Infinity, -Infinity, -5.758043454649, -0.4586751453871, -0, NaN]],
    ["dbeta(x, 2, 3)", [0, 0, 1.764, 0, 0, NaN]],
    ["pbeta(x, 2, 3)", [0, 0, 0.3483, 1, 1, NaN]],
    ["df(x, 5, 3)", [0, 0, 0.5928008666055, 0.07322659911699, 9.714780204312e-8, NaN]],
    ["pf(x, 2, 26, lower = FALSE)", [1, 1, 0.7433481200424, 0.0672517833849, 9.888797236329e-25, NaN]],
    ["dunif(x, -1, 4)", [0.2, 0.2, 0.2, 0.2, 0, NaN]],
    ["punif(x, -1, 4)", [0, 0.2, 0.26, 0.8, 1, NaN]],
    ["dpois(x, 3.5, log = TRUE)", [-Infinity, -3.5, -Infinity, -1.533470563742, -4102.488843854, NaN]],
    ["dpois(x, 0)", [0, 1, 0, 0, 0, NaN]],
    ["ppois(x, 3.5, FALSE, TRUE)", [0, -0.03066271625546, -0.03066271625546, -0.7692351655862, -4108.035698346, NaN]],
    ["dbinom(x, 10, 0.3)", [0, 0.0282475249, 0, 0.266827932, 0, NaN]],
    ["dbinom(x, 3, 1)", [0, 0, 0, 1, 0, NaN]],
    ["dbinom(x, 3, 1.2)", [NaN, NaN, NaN, NaN, NaN, NaN]],
    ["pbinom(x, 10, 0.3)", [0, 0.0282475249, 0.0282475249, 0.6496107184, 1, NaN]],
    ["dgeom(x, 0.2)", [0, 0.2, 0, 0.1024, 1.207864697976e-88, NaN]],
    ["pgeom(x, 0.2)", [0, 0.2, 0.2, 0.5904, 1, NaN]],
    ["dnbinom(x, 2.5, 0.3)", [0, 0.04929503017546, 0, 0.1109600319856, 3.887503783501e-137, NaN]],
    ["dnbinom(x, 0.5, mu = 4)", [0, 0.3333333333333, 0, 0.07315957933242, 5.752439144044e-49, NaN]],
    ["pnbinom(x, 0.5, mu = 4)", [0, 0.3333333333333, 0.3333333333333, 0.6534064929127, 1, NaN]],
    ["qnorm(x, 1, 2)", [NaN, -Infinity, -0.04880102541608, NaN, NaN, NaN]],
    ["qt(x, 4, lower = FALSE)", [NaN, Infinity, 0.5686490630497, NaN, NaN, NaN]],
    ["qchisq(x, 3)", [NaN, 0, 1.423652243035, NaN, NaN, NaN]],
    ["qf(x, 2, 26, lower = FALSE)", [NaN, Infinity, 1.261486470222, NaN, NaN, NaN]],
    ["qlogis(x)", [NaN, -Infinity, -0.8472978603872, NaN, NaN, NaN]],
    ["lchoose(40, floor(x))", [-Infinity, 0, 0, 9.198267790742, -Infinity, NaN]],
  ])("%s", (text, expected) => {
    [-1, 0, 0.3, 3, 900, NaN].forEach((x, i) => expectClose(at(expand(text), { x }), expected[i], 1e-11));
  });
});

describe("logarithms far from the data", () => {
  const logRootTwoPi = Math.log(2 * Math.PI) / 2;
  it.each<[string, number]>([
    ["log(dnorm(100))", -5000 - logRootTwoPi],
    ["log(0.25 * dnorm(100) + (1 - 0.25) * dnorm(200))", Math.log(0.25) - 5000 - logRootTwoPi],
    ["log(0 * dnorm(0) + dnorm(100) / 2)", Math.log(0.5) - 5000 - logRootTwoPi],
    ["log(0.3 * (1 == 0) + 0.7 * dpois(1, 2000))", Math.log(0.7 * 2000) - 2000],
    ["log(2 * dexp(1000, 1) - dexp(1000, 2))", Math.log(2) - 1000],
    ["log(dexp(1000)^1 * (1 - pexp(1000))^0)", -1000],
    ["log(ifelse(1 > 2, dexp(1), 1 - pweibull(50, 2)))", -2500],
    ["log(plogis(1001) - plogis(1000))", Math.log1p(-Math.exp(-1)) - 1000],
    ["dbinom(0, 1, plogis(800), log = TRUE)", -800],
    ["dpois(2, exp(-800), log = TRUE)", -1600 - Math.log(2)],
    ["log(dexp(-1) + dexp(-2))", -Infinity],
    ["log(dnorm(0) - dnorm(0, sd = 0.5))", NaN],
  ])("%s", (text, expected) => expectClose(at(expand(text), {}), expected, 1e-13));
});

describe("first and second derivatives", () => {
  it.each(
    [
      ...["norm(1.3, a, b", "lnorm(1.3, a, b", "logis(1.3, a, b", "cauchy(1.3, a, b", "t(a, b", "t(a - 0.4, b"],
      ...["gamma(1.3, a, b", "gamma(1.3, a, scale = b", "weibull(1.3, a, b", "beta(0.3, a, b", "f(1.3, a, b"],
      ...[
        "unif(1, a, b",
        "pois(3, a * b",
        "binom(3, 7, a / b",
        "nbinom(3, b, a",
        "nbinom(0, a, mu = b",
        "geom(2, a / b",
      ],
    ]
      .flatMap((rest) => [`d${rest}, log = TRUE)`, `p${rest})`, `log(1 - p${rest}))`])
      .concat([
        "log(a * dnorm(1, b) + (1 - a) * dnorm(1, 0, b))",
        "log((a - 0.4) * dnorm(1, b) + dnorm(1, a))",
        "log(pnorm(3, a, b) - pnorm(2, a, b))",
        "log(pnorm(Inf, a, b) - pnorm(2, a, b)) + log(plogis((1 - a) / b) - plogis(-Inf / b))",
        "log(pgamma(3, a, b) - pgamma(0, a, b))",
        "dbinom(2, 5, 1 / (1 + exp(-a * b)), log = TRUE)",
        "dbinom(2, 5, pnorm(a - b), log = TRUE)",
      ]),
  )("%s", (text) => {
    const expr = expand(text);
    const value = ([a, b]: number[]): number => at(expr, { a, b });
    const [gradient, hessian] = [numericGradient(value, [0.4, 2.2]), numericHessian(value, [0.4, 2.2])];
    const exact = (...names: string[]): number => at(names.reduce(differentiate, expr), { a: 0.4, b: 2.2 });
    expect([exact("a"), exact("b")]).toEqual(gradient.map((x) => expect.closeTo(x, 8)));
    const second = [exact("a", "a"), exact("a", "b"), exact("b", "a"), exact("b", "b")];
    expect(second).toEqual(hessian.flat().map((x) => expect.closeTo(x, 5)));
  });
});

it.each([
  ["dpois(1)", /needs the argument "lambda"/],
  ["dnorm(1, sdd = 2)", /Did you mean "sd"/],
  ["dgamma(1, 2, rate = 1, scale = 1)", /not both/],
  ["dt(1, 2, 3)", /ncp/],
])("refuses %s", (text, message) => expect(() => expand(text)).toThrow(message));
