import { describe, expect, it } from "vitest";
import * as distributions from "../../src/numeric/distributions";
import { createRandom } from "../../src/numeric/random";
import * as special from "../../src/numeric/special";

const { logBeta, logNormalCdf, normalQuantile, gammaCdf, logGammaCdf, betaCdf, logBetaCdf } = special;
const { twoSidedP, tCdf, tQuantile, chiSquaredCdf, chiSquaredQuantile, fCdf, fQuantile } = distributions;

describe("tails and quantiles", () => {
  // Each label is the call that gave the expected value in R 4.5.
  it.each([
    ["lbeta(0.5, 1e12)", logBeta(0.5, 1e12), -13.243145615039],
    ["lbeta(3, 4)", logBeta(3, 4), -4.0943445622221],
    ["pnorm(-100, log.p = TRUE)", logNormalCdf(-100), -5005.5242086942],
    ["pnorm(9, log.p = TRUE)", logNormalCdf(9), -1.1285884059538e-19],
    ["qnorm(1e-300)", normalQuantile(1e-300), -37.047096299361],
    ["pgamma(0.3, 2.5)", gammaCdf(0.3, 2.5), 0.011996757205906],
    ["pgamma(5000, 3, lower = FALSE, log = TRUE)", logGammaCdf(5000, 3, true), -4983.6583607977],
    ["pgamma(1e9 + 3e4, 1e9)", gammaCdf(1e9 + 3e4, 1e9), 0.82860941259816],
    ["pgamma(2e12 + 1e6, 2e12)", gammaCdf(2e12 + 1e6, 2e12), 0.76024997552247],
    ["pbeta(0.9, 3, 50, lower = FALSE)", betaCdf(0.9, 3, 50, true), 1.07875e-47],
    ["pbeta(0.01, 1000, 50, log = TRUE)", logBetaCdf(0.01, 1000, 50), -4410.5426198215],
    ["2 * pnorm(-30)", twoSidedP(30), 9.8134278542964e-198],
    ["2 * pt(-40, 26)", twoSidedP(40, 26), 6.9761139042472e-25],
    ["pt(0.7, 1e9)", tCdf(0.7, 1e9), 0.75803634769551],
    ["pt(-5, 3)", tCdf(-5, 3), 0.0076962190366511],
    ["qt(0.975, 7.5)", tQuantile(0.975, 7.5), 2.333039626865],
    ["qt(1e-30, 3)", tQuantile(1e-30, 3), -10331108360.446],
    ["pchisq(2087.6, 2000, lower = FALSE)", chiSquaredCdf(2087.6, 2000, true), 0.084432466953245],
    ["qchisq(0.95, 1)", chiSquaredQuantile(0.95, 1), 3.8414588206941],
    ["qchisq(1e-30, 200, lower = FALSE)", chiSquaredQuantile(1e-30, 200, true), 522.9757156658],
    ["pf(30, 5, 200, lower = FALSE)", fCdf(30, 5, 200, true), 1.0895661597077e-22],
    ["qnorm(1e-320)", normalQuantile(1e-320), -38.269125343033],
    ["qnorm(0.501)", normalQuantile(0.501), 0.0025066308995718],
    ["qnorm(0.49)", normalQuantile(0.49), -0.025068908258711],
    ["trigamma(0.3)", special.trigamma(0.3), 12.245364546108],
    ["trigamma(-2.3)", special.trigamma(-2.3), 14.725912160961],
    ["qt(0.975, 1e9)", tQuantile(0.975, 1e9), 1.9599639869123],
    ["pbeta(0.4999, 3e7, 3e7)", betaCdf(0.4999, 3e7, 3e7), 0.060667624093368],
    ["qf(0.95, 2, 26)", fQuantile(0.95, 2, 26), 3.3690163594954],
  ])("%s", (_, actual, expected) => {
    expect(actual / expected).toBeCloseTo(1, 9);
  });

  it("handles the ends of the range and missing values", () => {
    expect([chiSquaredCdf(0, 3, true), chiSquaredCdf(Infinity, 3, true), chiSquaredCdf(-1e-15, 1)]).toEqual([1, 0, 0]);
    expect([twoSidedP(Infinity, 5), twoSidedP(0, 5), fCdf(Infinity, 2, 3, true)]).toEqual([0, 1, 0]);
    expect([tQuantile(1, 4), tQuantile(0.5, 4), chiSquaredQuantile(1, 2)]).toEqual([Infinity, 0, Infinity]);
    expect([twoSidedP(NaN, 5), twoSidedP(1, 0), chiSquaredCdf(NaN, 1), tQuantile(0.9, 0)]).toEqual([
      NaN,
      NaN,
      NaN,
      NaN,
    ]);
  });
});

describe("random numbers", () => {
  const draw = (seed: number, count: number): number[] => Array.from({ length: count }, createRandom(seed).uniform);

  it("depend on the seed alone", () => {
    expect(draw(1, 5)).toEqual(draw(1, 5));
    expect(draw(1, 5)).not.toEqual(draw(1.5, 5));
  });

  it("are uniform by Kolmogorov's test", () => {
    const sorted = draw(7, 10_000).sort((a, b) => a - b);
    expect(Math.max(...sorted.map((x, i) => Math.abs(x - (i + 0.5) / 10_000)))).toBeLessThan(1.63 / 100);
  });
});
