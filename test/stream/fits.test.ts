import { describe, expect, it } from "vitest";
import { takeRows } from "../../src/data/frame";
import {
  defineFamily,
  fit,
  fitAsync,
  formatCsv,
  parseCsv,
  vcovHC,
  vcovHCAsync,
  type DataFrame,
  type Model,
} from "../../src/index";
import { toFrame } from "../../src/data/convert";
import { createRandom } from "../../src/numeric/random";

const random = createRandom(7);

/** Sorted by group, with one level that only the last rows have, and some missing values. */
function simulate(count: number): string {
  const rows = Array.from({ length: count }, (_, row) => {
    const [x, z] = [random.normal(), random.uniform()];
    const g = row >= count - 40 ? "a late one" : "bcd"[Math.floor((3 * row) / count)];
    const mean = Math.exp(0.5 + 0.3 * x + (g === "c" ? 0.4 : 0));
    return {
      x: row % 97 ? x : null,
      z,
      g,
      w: 1 + (row % 3),
      y: 2 * x + z + random.normal(),
      twin: random.normal() + (random.uniform() < 0.4 ? 5 : 0),
      events: random.uniform() < 0.2 ? 0 : Math.floor(-mean * Math.log(random.uniform())),
      wait: -mean * Math.log(random.uniform()),
      won: random.uniform() < mean / (1 + mean),
    };
  });
  return formatCsv(toFrame(rows));
}

function inChunks(frame: DataFrame, size: number): () => AsyncIterable<DataFrame> {
  return async function* () {
    for (let start = 0; start < frame.rowCount; start += size) {
      const length = Math.min(size, frame.rowCount - start);
      yield takeRows(
        frame,
        Int32Array.from({ length }, (_, row) => start + row),
      );
    }
  };
}

/** Estimates agree to a thousandth of a standard error. */
function expectSameFit(streamed: Model, whole: Model): void {
  expect(streamed.coefficients.names).toEqual(whole.coefficients.names);
  const rows = streamed.tidy();
  whole.tidy().forEach(({ estimate, stdError }, index) => {
    expect(Math.abs(rows[index].estimate - estimate) / stdError).toBeLessThan(1e-3);
    expect(rows[index].stdError / stdError).toBeCloseTo(1, 3);
  });
  expect(streamed.glance()).toMatchObject({ nobs: whole.nobs, deviance: expect.closeTo(whole.deviance, 3) });
  expect(streamed.warnings).toEqual(whole.warnings);
  expect(streamed.summary()).toMatch(/Estimate +Std\. Error/);
}

const families = [
  defineFamily({ name: "waiting", parameters: { mu: "log" }, logDensity: "-log(mu) - y / mu", support: "y > 0" }),
];

describe.each([900, 70_000])("a stream of %d rows gives the fit in memory", (count) => {
  const text = simulate(count);
  const frame = parseCsv(text);

  it.each([
    "lm(y ~ x * g + poly(z, 2) + I(scale(x)^2), weights = w)",
    "lm(y ~ ., subset = z > 0.2)",
    "u = x - mean(z); k = factor(w); glm(events ~ u + k + g + offset(log(w)), poisson)",
    'glm(won ~ ns(z, knots = 0.5) + g, binomial("probit"))',
    'glm(wait ~ x + g, Gamma("log"))',
    "glm(events ~ x, quasipoisson)",
    "glm(wait ~ x + g, waiting)",
    "glm.nb(events ~ x + g)",
    "zeroinfl(events ~ x | 1)",
    "hurdle(events ~ x | g)",
    "glm(twin ~ 1, mixture(gaussian, k = 2))",
    "mle(y ~ dnorm(a + b * z, exp(s)), start = c(a = 0, b = 0, s = 0))",
  ])("%s", async (call) => {
    const whole = fit(call, frame, { families });
    const source = count < 1000 ? new File([text], "rows.csv") : inChunks(frame, 9999);
    expectSameFit(await fitAsync(call, source, { families }), whole);
  });
});

describe("a stream", () => {
  const frame = parseCsv(simulate(900));

  it("is predicted as its rows are in memory", async () => {
    const model = fit("glm(events ~ x + g, poisson)", frame);
    const predictions = new Float64Array(frame.rowCount);
    await model.predictEach(inChunks(frame, 101), (part, first) => predictions.set(part as Float64Array, first));
    expect(predictions).toEqual(model.predict(frame));
  });

  it("gives the robust covariance of its rows in memory", async () => {
    const call = "glm(events ~ x + g, poisson)";
    const streamed = await vcovHCAsync(await fitAsync(call, inChunks(frame, 101)));
    const expected = vcovHC(fit(call, frame)).values.flat();
    expect(streamed.values.flat()).toEqual(expected.map((value) => expect.closeTo(value, 6)));
  });

  it("refuses a transform that needs all the rows at once, with the way out", async () => {
    await expect(fitAsync("lm(y ~ ns(z, df = 3))", inChunks(frame, 101))).rejects.toThrow(/knots/);
  });

  it("shows a stray word only to a model that uses its column", async () => {
    const file = new File(["y,x,z\n1,1,1\n2,oops,2\n4,3,3\n5,4,5"], "rows.csv");
    await expect(fitAsync("lm(y ~ x)", file)).rejects.toThrow(/"oops" on line 3/);
    expect((await fitAsync("lm(y ~ z)", file)).nobs).toBe(4);
  });
});
