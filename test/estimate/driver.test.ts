import { describe, expect, test } from "vitest";
import { defineFamily, glm, glmAsync, mle, poisson } from "tildefit";
import { createContext } from "../../src/context";
import { toFrame } from "../../src/data/convert";
import { estimate } from "../../src/estimate/fit-family";
import { checkResponse } from "../../src/estimate/response";
import { withTraining } from "../../src/estimate/training";
import { coefficientsOf } from "../../src/fitted/coefficients";
import { createRandom } from "../../src/numeric/random";
import { parseExpression } from "../../src/parser/parse";
import { runSync } from "../../src/task";
import { simulate } from "./simulate";

const average = (values: number[]) => values.reduce((sum, x) => sum + x) / values.length;

describe.each([400, 24_000])("on %d rows, any parameter may have a design", (count) => {
  const family = defineFamily({
    name: "normal",
    parameters: { mu: "identity", sigma: "log" },
    logDensity: "dnorm(y, mu, sigma, log = TRUE)",
  })();
  const { normal } = createRandom(1);
  const z = Array.from({ length: count }, (_, row) => row % 2);
  const y = z.map((group) => 5000 + (group ? 900 : 100) * normal());
  const groups = [0, 1].map((group) => y.filter((_, row) => z[row] === group));
  const logSd = (values: number[], mean: number) => Math.log(average(values.map((x) => (x - mean) ** 2))) / 2;

  function fitWith(hasDesign: boolean[], prefixes?: string[]) {
    const context = createContext();
    const spec = { response: parseExpression("y"), sides: [parseExpression("z")] };
    return runSync(
      withTraining({ dataset: toFrame({ y, z }), spec }, context, function* ({ rows, prepared }) {
        const designs = hasDesign.map((has) => (has ? prepared.designs[0] : undefined));
        const response = yield* checkResponse(rows, family, context);
        return coefficientsOf({
          ...(yield* estimate({ rows, family, designs, prefixes, response }, {}, context)),
          family,
        });
      }),
    );
  }

  test("so that each group has its own mean and standard deviation", () => {
    const { names, values } = fitWith([true, true]);
    const [means, logSds] = [groups.map(average), groups.map((own) => logSd(own, average(own)))];
    expect(names).toEqual(["(Intercept)", "z", "sigma_(Intercept)", "sigma_z"]);
    [means[0], means[1] - means[0], logSds[0], logSds[1] - logSds[0]].forEach((x, j) =>
      expect(values[j]).toBeCloseTo(x, 4),
    );
  });

  test("while the first is a constant, which is then the mean weighted by the precisions", () => {
    const { names, values } = fitWith([false, true], ["", "spread:"]);
    const [mu, first, more] = values;
    const precisions = [first, first + more].map((eta) => Math.exp(-2 * eta));
    expect(names).toEqual(["mu", "spread:(Intercept)", "spread:z"]);
    expect(mu).toBeCloseTo(
      (precisions[0] * average(groups[0]) + precisions[1] * average(groups[1])) / (precisions[0] + precisions[1]),
      4,
    );
    expect(first + more).toBeCloseTo(logSd(groups[1], mu), 6);
  });
});

describe("a row of weight 0", () => {
  const data = { y: [2, 3, 5, 7, 11, 13], event: [1, 0, 1, 1, 0, 0], g: [..."aaabbb"] };
  const fitWith = (parameters: object, logDensity: string) =>
    glm("y ~ g", {
      data,
      weights: "event",
      family: defineFamily({ name: "own", parameters, logDensity } as never),
      onWarning: () => undefined,
    });

  test("counts where the weight marks an event: the rate is the events over the whole time at risk", () => {
    const model = fitWith({ rate: "log" }, "weight * log(rate) - rate * y");
    expect(model.nobs).toBe(6);
    [Math.log(2 / 10), Math.log(1 / 31 / (2 / 10))].forEach((x, j) =>
      expect(model.coefficients.values[j]).toBeCloseTo(x, 7),
    );
  });

  test("is left out where the weight is a precision", () => {
    expect(fitWith({ mu: "identity", sigma: "log" }, "dnorm(y, mu, sigma / sqrt(weight), log = TRUE)").nobs).toBe(3);
  });
});

test("a likelihood that grows without limit as a threshold nears the least value has no maximum", () => {
  const u = Array.from({ length: 60 }, (_, i) => 50 + 100 * Math.log(1 - (i + 0.5) / 60) ** 2);
  const fitting = () => mle("~ dweibull(u - g, k, s, log = TRUE)", { data: { u }, start: { g: 1, k: 2, s: 200 } });
  expect(fitting).toThrow(/without limit/);
});

test("a Poisson fit reads a stream for its first rows, their count, its response with a sample, two steps and its statistics", async () => {
  const { x1, x2, count } = simulate(1, 60_000);
  let passes = 0;
  async function* data() {
    passes++;
    yield { x1, x2, count };
  }
  await glmAsync("count ~ x1 + x2", { data, family: poisson });
  expect(passes).toBeLessThanOrEqual(6);
});
