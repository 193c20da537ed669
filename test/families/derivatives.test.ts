import fc from "fast-check";
import { describe, expect, it } from "vitest";
import * as tildefit from "../../src";
import { computeColumns } from "../../src/expr/machine";
import { isGlmFamily, predictorOf, type Family } from "../../src/families/family";
import { linkNames } from "../../src/families/links";
import { overdispersed } from "../../src/families/negative-binomial";
import { glmTerms } from "../../src/families/scoring";
import { countDistributions, zeroLinks } from "../../src/kinds/two-part/family";
import { linkOf } from "../../src/estimate/starts";
import { logNormalCdf } from "../../src/numeric/special";
import { own } from "./own";

const twoPartFamily = (kind, options = {}) =>
  tildefit[kind]("y ~ 1", { data: { y: [0, 0, 0, 0, 0, 0, 1, 2, 3, 5, 9, 14] }, onWarning() {}, ...options }).fit
    .family;

const { binomial, Gamma, gaussian, inverseGaussian, likelihood, negativeBinomial, poisson, quasi, tweedie } = tildefit;
const silent = { onWarning: () => undefined };

const COUNTS = [0, 1, 3, 0, 2, 7];
const SHARES = [0, 1, 0.5, 1, 0, 0.5];
const AMOUNTS = [0.2, 0.7, 0.4, 0.9, 0.1, 0.55];

type Maker = (options: { link: tildefit.LinkName | tildefit.Link }) => Family;
const makers: [string, Maker, number[]][] = [
  ["gaussian", gaussian, AMOUNTS],
  ["binomial", binomial, SHARES],
  ["quasibinomial", tildefit.quasibinomial, SHARES],
  ["poisson", poisson, COUNTS],
  ["quasipoisson", tildefit.quasipoisson, COUNTS],
  ["Gamma", Gamma, AMOUNTS],
  ["inverse Gaussian", inverseGaussian, AMOUNTS],
  ["negative binomial", (options) => negativeBinomial(2.5, options), COUNTS],
  ["negative binomial with theta", overdispersed, COUNTS],
  ["quasi mu^2", ({ link }) => quasi({ link, variance: "mu^2" }), AMOUNTS],
  ["quasi mu^3", ({ link }) => quasi({ link, variance: "mu^3" }), AMOUNTS],
  ["beta", own.beta, AMOUNTS],
];

const cases: [string, Family, number[]][] = [
  ...makers.flatMap(([name, make, y]) =>
    [...linkNames, tildefit.powerLink(1 / 3)].map((link): [string, Family, number[]] => {
      const family = make({ link });
      return [`${name}, ${family.parameters[0].link.name}`, family, y];
    }),
  ),
  ...[1.2, 1.9].map((varPower): [string, Family, number[]] => [`Tweedie ${varPower}`, tweedie({ varPower }), COUNTS]),
  ...(["zeroinfl", "hurdle"] as const).flatMap((kind) =>
    countDistributions.flatMap((dist) =>
      zeroLinks.map((link): [string, Family, number[]] => [
        `${kind} ${dist} ${link}`,
        twoPartFamily(kind, { dist, link }),
        COUNTS,
      ]),
    ),
  ),
  ...(["weibull", "student", "gumbel"] as const).map((name): [string, Family, number[]] => [
    name,
    own[name](),
    AMOUNTS,
  ]),
];

describe("exact derivatives agree with differences", () => {
  it.each(cases)("%s", (_, family, y) => {
    const data = { y, x: [-1, -0.5, 0, 0.3, 0.6, 1], w: [2, 4, 2, 6, 2, 2] };
    const objective = likelihood("y ~ x", { data, family, weights: "w", ...silent });
    const between = (min: number, max: number): fc.Arbitrary<number> => fc.integer({ min, max }).map((x) => x / 100);
    fc.assert(
      fc.property(between(20, 70), between(-10, 10), between(20, 80), (mu, slope, other) => {
        const [first, ...rest] = family.parameters;
        const at = [linkOf(first.link, mu), slope, ...rest.map(({ link }) => linkOf(link, other))];
        const exact = [objective.gradient(at), objective.hessian(at)].flat(2);
        const numeric = [
          tildefit.numericGradient(objective.value, at),
          tildefit.numericHessian(objective.value, at),
        ].flat(2);
        const size = Math.max(...exact.map(Math.abs));
        exact.forEach((entry, i) => expect(Math.abs(entry - numeric[i])).toBeLessThan(1e-5 * size));
      }),
      { seed: 1, numRuns: 3 },
    );
  });
});

/** The logs of mu, of 1 - mu and of d mu / d eta, from the textbook. */
type Logs = (eta: number) => [number, number, number];
const softplus = (x: number): number => (x > 0 ? x + Math.log1p(Math.exp(-x)) : Math.log1p(Math.exp(x)));
const logCauchy = (x: number): number => Math.log(Math.atan2(1, -x) / Math.PI);
const unitLinks: Record<string, Logs> = {
  logit: (eta) => [-softplus(-eta), -softplus(eta), -softplus(eta) - softplus(-eta)],
  probit: (eta) => [logNormalCdf(eta), logNormalCdf(-eta), -(eta ** 2) / 2 - Math.log(2 * Math.PI) / 2],
  cauchit: (eta) => [logCauchy(eta), logCauchy(-eta), -Math.log(Math.PI * (1 + eta ** 2))],
  cloglog: (eta) => [Math.log(-Math.expm1(-Math.exp(eta))), -Math.exp(eta), eta - Math.exp(eta)],
};

const ETAS = [-700, -400, -100, -40, -9, -4, 4, 9, 40, 100, 400, 700];

/** A row's log-likelihood, score, curvature and expected information. */
function termsAt(family: Family, y: number, eta: number, others: number[] = []): Record<string, number> {
  const objective = likelihood("y ~ 1", { data: { y: [y] }, family, dispersion: 1, ...silent });
  const at = [eta, ...others];
  const inputs = new Map(Object.entries({ y, weight: 1, trials: 1, [predictorOf(0).name]: eta }));
  const information = isGlmFamily(family) ? computeColumns([glmTerms(family).information], inputs, 1)[0][0] : NaN;
  return {
    value: objective.value(at),
    score: objective.gradient(at)[0],
    curvature: objective.hessian(at)[0][0],
    information,
  };
}

/** Checks each true value that a double can hold. A value that is a sum of terms near 1 has their rounding, `floor`. */
function expectTerms(
  found: Record<string, number>,
  expected: Record<string, number>,
  label: string,
  floor = 1e-300,
): void {
  for (const [key, truth] of Object.entries(expected)) {
    if (!Number.isFinite(truth)) continue;
    expect(Math.abs(found[key] - truth), `${key} at ${label} is ${found[key]}, not ${truth}`).toBeLessThanOrEqual(
      1e-4 * Math.abs(truth) + floor,
    );
  }
}

describe("out to |eta| = 700", () => {
  it.each(Object.keys(unitLinks))("the binomial with the %s link", (link) => {
    const family = binomial({ link: link as tildefit.LinkName });
    for (const eta of ETAS) {
      const [logMu, logRest, logSlope] = unitLinks[link](eta);
      // For cloglog the slope over 1 - mu is exp(eta) exactly, which a difference of such large logs would lose.
      const logHazard = link === "cloglog" ? eta : logSlope - logRest;
      const information = Math.exp(logSlope - logMu + logHazard);
      const [success, failure] = [termsAt(family, 1, eta), termsAt(family, 0, eta)];
      expectTerms(success, { value: logMu, score: Math.exp(logSlope - logMu), information }, `${eta}, y = 1`, 1e-15);
      expectTerms(failure, { value: logRest, score: -Math.exp(logHazard), information }, `${eta}, y = 0`, 1e-15);
      expect([success.curvature, failure.curvature, success.information].every(Number.isFinite)).toBe(true);
    }
  });

  const y = 2;
  const { exp, log, PI } = Math;
  const logLinked: [string, Family, (eta: number) => Record<string, number>][] = [
    [
      "poisson",
      poisson(),
      (eta) => ({
        value: y * eta - exp(eta) - log(2),
        score: y - exp(eta),
        curvature: -exp(eta),
        information: exp(eta),
      }),
    ],
    [
      "Gamma",
      Gamma({ link: "log" }),
      (eta) => ({ value: -eta - y * exp(-eta), score: y * exp(-eta) - 1, curvature: -y * exp(-eta), information: 1 }),
    ],
    [
      "gaussian",
      gaussian({ link: "log" }),
      (eta) => ({
        value: -(log(2 * PI) + (y - exp(eta)) ** 2) / 2,
        score: (y - exp(eta)) * exp(eta),
        information: exp(2 * eta),
      }),
    ],
    [
      "inverse Gaussian",
      inverseGaussian({ link: "log" }),
      (eta) => ({
        value: -(log(2 * PI * y ** 3) + (y * exp(-eta) - 1) ** 2 / y) / 2,
        score: (y * exp(-eta) - 1) * exp(-eta),
        information: exp(-eta),
      }),
    ],
    [
      "negative binomial",
      negativeBinomial(3),
      (eta) => {
        const [share, rest] = [exp(-softplus(log(3) - eta)), exp(-softplus(eta - log(3)))];
        const value = log(6) - y * softplus(log(3) - eta) - 3 * softplus(eta - log(3));
        return { value, score: y * rest - 3 * share, curvature: -(y + 3) * share * rest, information: 3 * share };
      },
    ],
    [
      "Tweedie",
      tweedie({ varPower: 1.5, linkPower: 0 }),
      (eta) => ({
        value: 4 * Math.SQRT2 - 2 * y * exp(-eta / 2) - 2 * exp(eta / 2),
        score: y * exp(-eta / 2) - exp(eta / 2),
        information: exp(eta / 2),
      }),
    ],
  ];
  it.each(logLinked)("the %s with the log link", (_, family, truth) => {
    for (const eta of ETAS) expectTerms(termsAt(family, y, eta), truth(eta), `${eta}`, 1e-15);
  });

  it("the two parts of a zero-inflated or hurdle model", () => {
    const [inflated, hurdle] = (["zeroinfl", "hurdle"] as const).map((kind) => twoPartFamily(kind));
    for (const eta of ETAS) {
      const mu = exp(eta);
      expectTerms(
        termsAt(inflated, 0, eta, [0]),
        { value: softplus(-mu) - log(2), score: -exp(eta - softplus(mu)) },
        `${eta}`,
        1e-15,
      );
      const truncated = { value: y * eta - mu - 2 * log(2) - log(-Math.expm1(-mu)), score: y + mu / Math.expm1(-mu) };
      expectTerms(termsAt(hurdle, y, eta, [0]), truncated, `${eta}`, 1e-12);
      for (const family of [inflated, hurdle]) {
        for (const count of [0, y]) expect(termsAt(family, count, eta, [-eta]).curvature, `${eta}`).not.toBeNaN();
      }
    }
  });

  it("the negative binomial, as theta grows, tends to the Poisson at the rate that theory gives", () => {
    const data = { y: [7] };
    const limit = likelihood("y ~ 1", { data, family: poisson }).value([log(3)]);
    const objective = likelihood("y ~ 1", { data, family: overdispersed });
    for (const theta of [9e3, 2e4, 1e6, 1e9]) {
      const excess = ((7 - 3) ** 2 - 7) / (2 * theta);
      expect((objective.value([log(3), log(theta)]) - limit) / excess).toBeCloseTo(1, 2);
      expect(objective.gradient([log(3), log(theta)])[1] / -excess).toBeCloseTo(1, 2);
    }
    expect(objective.value([log(3), 700])).toBeCloseTo(limit, 12);
  });
});
