import { describe, expect, test } from "vitest";
import * as tf from "../../../src";
import { predictorOf } from "../../../src/families/family";
import { template } from "../../../src/expr/substitute";
import type { Fit } from "../../../src/fitted/fit";
import { toSvg } from "../../../src/plot/node";
import { rowsOf, simulate, tableOf } from "../../sql/duckdb";
import { beta } from "../../sql/helpers";
import { cars, expectClose, read, silent } from "../helpers";

await simulate("effects", 900);
const data = await rowsOf("SELECT * FROM effects");
const complete = (await rowsOf("SELECT * FROM effects WHERE z IS NOT NULL")) as Record<string, number[]>;

async function* inParts() {
  for (const part of ["LIMIT 400", "OFFSET 400"]) yield await rowsOf(`SELECT * FROM effects ${part}`);
}

const fieldOf = (rows: readonly tf.EffectRow[], field: string): number[] => rows.map((row) => row[field] as number);
const mean = (values: Float64Array): number => values.reduce((sum, x) => sum + x) / values.length;

function expectSame(actual: readonly tf.EffectRow[], expected: readonly tf.EffectRow[], tolerance = 1e-8): void {
  for (const field of ["estimate", "stdError"])
    expectClose(fieldOf(actual, field), fieldOf(expected, field), tolerance);
}

/** The model with some of its fit replaced. */
const altered = (model: tf.Model, changes: Partial<Fit>): tf.Model =>
  new tf.Model({ kind: model.modelKind, origin: model.origin, fit: { ...model.fit, ...changes } });

describe("a slope", () => {
  test.each([
    "glm(events ~ poly(x, 3) * h + log(z) + offset(log(z + 1)), poisson)",
    "glm(won ~ ns(x, 4):g + pmax(z - 0.5, 0) + ifelse(h == 'no', x, z^x), binomial('cloglog'))",
    "u <- exp(z) * x; glm(wait ~ scale(u) + bs(z, 5), Gamma('log'))",
    "hurdle(events ~ x * z | I(x^2) + g)",
    "glm(twin ~ x + z, mixture(gaussian, k = 2))",
    "mle(events ~ dpois(exp(a + b * x) * (1 + z^2)), start = c(a = 0, b = 0))",
    "glm(share ~ x * z, beta)",
  ])("is the derivative of predict in %s", (call) => {
    const model = tf.fit(call, complete, { ...silent, families: [beta] });
    const differences = ["x", "z"].map((column) => {
      const at = (h: number) => ({ ...complete, [column]: complete[column].map((x) => x + h) });
      const [up, down] = [1e-7, -1e-7].map((h) => mean(model.predict(at(h), { type: "response", ...silent })));
      return (up - down) / 2e-7;
    });
    expectClose(fieldOf(tf.avgSlopes(model, { variables: ["x", "z"] }), "estimate"), differences, 1e-5);
  });

  test("does not depend on how the same model is written, or on a column's distance from zero", () => {
    const far = { ...complete, x: complete.x.map((x) => x + 1e4) };
    const plain = tf.avgSlopes(tf.fit("glm(won ~ x + I(x^2) + g, binomial)", complete));
    expectSame(tf.avgSlopes(tf.fit("glm(won ~ poly(x, 2) + C(factor(g), sum), binomial)", complete)), plain, 1e-6);
    expectSame(tf.avgSlopes(tf.fit("glm(won ~ x + I(x^2) + g, binomial)", far, silent)), plain, 1e-4);
  });

  test("in a date is by the day", () => {
    const day = complete.k.map((k) => new Date(Date.UTC(2024, 0, 1 + Number(k))));
    const [byDate, byNumber] = ["day", "k"].map((x) => tf.fit(`glm(events ~ ${x} * h, poisson)`, { ...complete, day }));
    expectSame(tf.avgSlopes(byDate, { variables: "day" }), tf.avgSlopes(byNumber, { variables: "k" }), 1e-6);
    expectSame(tf.avgComparisons(byDate, { variables: "day" }), tf.avgComparisons(byNumber, { variables: "k" }), 1e-6);
  });

  test("that aliasing leaves open is NaN", () => {
    const model = tf.lm("y ~ x + twice + z", { data: { ...complete, twice: complete.x.map((x) => 2 * x) }, ...silent });
    for (const rows of [tf.avgSlopes(model), tf.avgComparisons(model)])
      expectClose(fieldOf(rows, "estimate"), [NaN, NaN, model.coefficients.values[3]]);
  });
});

test("in a separated model, the mean prediction of a level is its share", () => {
  const rows = { y: [0, 0, 0, 1, 0, 1, 1, 0], g: [..."aaabbbbb"] };
  const [a, b] = tf.avgPredictions(tf.fit("glm(y ~ g, binomial)", rows, silent), { variables: "g" });
  expect(a).toMatchObject({ estimate: 0, stdError: NaN });
  expectClose([b.estimate, b.stdError!], [0.6, Math.sqrt((0.6 * 0.4) / 5)], 1e-4);
});

test("each row of a large table has the standard error of predict", () => {
  const model = tf.fit("zeroinfl(events ~ x * g + factor(k) | x)", complete);
  const many = Object.fromEntries(["x", "g", "k"].map((key) => [key, Array(60).fill(complete[key]).flat()]));
  const [rows, { fit, seFit }] = [tf.predictions(model, { newdata: many }), model.predict(many, { seFit: true })];
  expect(Math.max(...rows.map((row, i) => Math.abs(row.estimate / fit[i] - 1)))).toBeLessThan(1e-10);
  expect(Math.max(...rows.map((row, i) => Math.abs(row.stdError! / seFit[i] - 1)))).toBeLessThan(1e-8);
  expect(String(rows)).toMatch(/rows are not shown/);
});

test("a factor with more levels than a pass takes has the coefficients for its differences", () => {
  const model = tf.lm("y ~ id", { data: { y: complete.y, id: complete.y.map((_, row) => `n${10 + (row % 70)}`) } });
  expectSame(tf.avgComparisons(model), model.tidy().slice(1) as never);
});

test("an edit of the data after the fit changes nothing", () => {
  const own = { y: Float64Array.from(complete.y), x: Float64Array.from(complete.x), z: Float64Array.from(complete.z) };
  const model = tf.lm("y ~ x * log(z)", { data: own });
  const expected = tf.avgSlopes(tf.lm("y ~ x * log(z)", { data: complete }));
  for (const column of Object.values(own)) column.fill(1);
  expectSame(tf.avgSlopes(model), expected);
});

test("a script's own vectors are columns too", () => {
  const { value } = tf.run("u <- d$wt; v <- d$mpg; m <- lm(v ~ log(u)); u <- 0; avg_slopes(m)$estimate", { d: cars });
  const slope = tf.lm("mpg ~ log(wt)", { data: cars }).coefficients.values[1];
  expectClose([value].flat() as number[], [mean((cars.get("wt") as Float64Array).map((wt) => slope / wt))]);
});

test("new rows with a missing value have NaN, and are left out of averages", () => {
  const model = tf.fit("glm(events ~ x + h, poisson)", complete);
  const newdata = { x: [0, null, 1, 2], h: ["no", "no", null, "yes"] };
  const each = fieldOf(tf.slopes(model, { newdata, variables: "x" }), "estimate");
  expect(each.map(Number.isNaN)).toEqual([false, true, true, false]);
  const warnings: tf.Warning[] = [];
  const [average] = tf.avgSlopes(model, { newdata, variables: "x", onWarning: (warning) => warnings.push(warning) });
  expectClose([average.estimate], [(each[0] + each[3]) / 2]);
  expect(warnings[0].message).toMatch(/2 of the new rows/);
});

describe.each([
  ["a stream", inParts],
  ["a database", tableOf("effects")],
])("%s", async (_, source) => {
  const call =
    "glm(won ~ poly(x, 2) + z^2 * g + I(w^z) + ifelse(h == 'no', x, 0) + factor(k > 5), binomial, subset = k != 3)";
  const [local, remote] = [tf.fit(call, data), await tf.fitAsync(call, source)];

  test.each<tf.ComparisonsOptions>([
    { variables: ["x", "g", "h"] },
    { variables: { z: "sd", x: "minmax", g: "pairwise" }, comparison: "lnratio", by: "h" },
    { variables: "x", by: ["events", "g"], wts: "share", vcov: "HC1" },
  ])("gives the comparisons of rows in memory for %j", async (options) => {
    expectSame(await tf.avgComparisonsAsync(remote, options), tf.avgComparisons(local, options), 1e-5);
  });

  test("gives their slopes and their grid", async () => {
    const variables = ["x", "z", "w"];
    expectSame(await tf.avgSlopesAsync(remote, { variables }), tf.avgSlopes(local, { variables }), 1e-5);
    const options = { newdata: "balanced", type: "response" } as const;
    expectSame(await tf.predictionsAsync(remote, options), tf.predictions(local, options), 1e-5);
  });

  test("refuses what needs each row", async () => {
    await expect(tf.slopesAsync(remote)).rejects.toThrow(/Give it newdata, or average them/);
    await expect(tf.avgComparisonsAsync(remote, { variables: { x: "iqr" } })).rejects.toThrow(/needs all rows at once/);
  });
});

test("a column to average within may not be missing, and a stream needs the Async form", async () => {
  const model = tf.fit("glm(events ~ x + g, poisson)", data);
  const streamed = await tf.fitAsync("glm(events ~ x + g, poisson)", inParts);
  await expect(tf.avgSlopesAsync(streamed, { by: "z" })).rejects.toThrow(/z is missing in some/);
  expect(() => tf.avgSlopes(model, { by: "z" })).toThrow(/z is missing in some/);
  expect(() => tf.avgSlopes(streamed)).toThrow(/Async/);
});

test("a saved model gives them for new rows, with all the levels that it was fitted to", () => {
  const model = tf.fit("glm(events ~ ns(x, 3) * g + h, poisson)", data);
  const saved = tf.loadModel(JSON.stringify(model));
  const newdata = { x: [0.3, -1], g: ["b", "b"], h: ["no", "no"] };
  expectSame(tf.avgSlopes(saved, { newdata }), tf.avgSlopes(model, { newdata }));
  expect(tf.datagrid(saved, { x: [1, 2], g: "c", h: "no" })).toHaveLength(2);
  expect(() => tf.avgSlopes(saved)).toThrow(/Give it newdata/);
});

describe("what a kind supplies", () => {
  const model = tf.fit("glm(won ~ x + h, binomial)", complete);
  const { conventions } = model.fit;

  test("a probability for each level gives a row for each", () => {
    const exprs = ["1 - logistic(eta)", "logistic(eta)"].map((text) => template(text, { eta: predictorOf(0) }));
    const predictions = () => ({ probs: { levels: ["lost", "won"], exprs } });
    const rows = tf.avgSlopes(altered(model, { conventions: { ...conventions, predictions } }));
    expect(rows.map(({ term, group }) => `${term} ${group}`)).toEqual(["h lost", "h won", "x lost", "x won"]);
    const both = tf.avgSlopes(model).flatMap((row) => [{ ...row, estimate: -row.estimate }, row]);
    expectSame(rows, both);
  });

  test("coded blocks count in predictions, and without their uncertainty only what they cancel from is tested", () => {
    const linear = tf.fit("lm(y ~ x + z + h)", complete);
    const blocks = [{ factor: 0, effects: Float64Array.of(0, 3), times: 1 }];
    const withBlocks = { predictors: [{ ...linear.fit.predictors[0], blocks }] };
    const share = complete.h.filter((level) => String(level) === "yes").length / complete.h.length;
    const [z] = tf.avgSlopes(altered(linear, withBlocks), { variables: "z" });
    expectClose([z.estimate], [linear.coefficients.values[2] + 3 * share]);

    const absorbed = altered(linear, { ...withBlocks, conventions: { ...linear.fit.conventions, capabilities: [] } });
    expectSame(tf.avgSlopes(absorbed, { variables: "x" }), tf.avgSlopes(linear, { variables: "x" }));
    expect(() => tf.avgSlopes(absorbed, { variables: "z" })).toThrow(/leaves out part of their uncertainty/);
    expect(() => tf.avgPredictions(absorbed)).toThrow(/vcov = FALSE/);
    expect(tf.avgPredictions(absorbed, { vcov: false })[0]).toEqual({ estimate: expect.any(Number) });
  });
});

describe("a function of the coefficients", () => {
  const model = tf.lm("mpg ~ log(wt) * hp + I(qsec^2)", { data: cars });

  test("may name them as they print", () => {
    const byPosition = tf.hypotheses(model, "b1 * b2 / b4 + b5 = 1");
    expectSame(tf.hypotheses(model, "(Intercept) * log(wt) / I(qsec^2) + log(wt):hp = 1"), byPosition);
  });

  test("has the standard error of its derivative", () => {
    const { estimate, stdError } = model.tidy()[2];
    const p = 1 / (1 + Math.exp(-estimate));
    expectSame([tf.deltaMethod(model, "plogis(hp)")], [{ estimate: p, stdError: p * (1 - p) * stdError }]);
  });

  test("a covariance that is given gives what the model's own does, with a parameter on its own scale", () => {
    const own = tf.glm("share ~ I(x + 1000) * h", { data: complete, family: beta });
    expectSame(tf.avgSlopes(own, { vcov: own.vcov() }), tf.avgSlopes(own), 1e-6);
  });
});

describe("a plot", () => {
  const model = tf.fit("glm(low ~ lwt * factor(race) + smoke, binomial)", read("birthwt"));

  test("by two columns has a line and a band for each level, which are those of predict", () => {
    const figure = tf.predictionPlot(model, { condition: ["lwt", "race"] });
    const bands = figure.layers.filter((layer) => layer.kind === "band");
    expect(figure.layers.flatMap(({ name }) => name ?? [])).toEqual(["race = 1", "race = 2", "race = 3"]);
    const { upper } = model.predict({ lwt: [80], race: [2], smoke: [0] }, { type: "response", interval: "confidence" });
    expectClose([bands[1].x[0], bands[1].upper[0]], [80, upper[0]]);
    expect(toSvg(figure)).not.toMatch(/NaN|undefined/);
  });

  test("of average slopes by a factor has a bar for each level", () => {
    const options = { variables: "lwt", by: "race" };
    const { x, y, layers } = tf.slopePlot(model, options);
    expect([x.categories, y.label]).toEqual([["1", "2", "3"], "Effect of lwt: dY/dX"]);
    expect(layers[1]).toMatchObject({ kind: "segments", y1: fieldOf(tf.avgSlopes(model, options), "confLow") });
  });

  test("is recorded by a script", () => {
    const script = 'plot_comparisons(m, variables = "race", condition = list(lwt = c(90, 150)), main = "Race")';
    const { plots, output } = tf.run(script, { m: model });
    expect([plots[0].title, plots[0].layers[2].name, output]).toEqual(["Race", "3 - 1", ""]);
  });
});

test.each([
  ['avg_slopes(m, variables = "weight")', /no predictor "weight"/],
  ['avg_slopes(m, by = "cyls")', /Did you mean "cyl"/],
  ['avg_slopes(m, type = "probs")', /type/],
  ["avg_slopes(m, wts = 1:3)", /3 values, for 32 rows/],
  ["avg_slopes(m, wts = -d$wt)", /not negative/],
  ['avg_slopes(m, vcov = "HC9")', /vcov/],
  ["avg_slopes(m, conf_level = 95)", /between 0 and 1/],
  ["avg_slopes(lm(mpg ~ 1, d))", /needs a model with a predictor/],
  ["avg_comparisons(m, variables = list(cyl = c(4, 5)))", /cannot be set to 5: it takes one of its levels, 4, 6, 8/],
  ["avg_comparisons(m, variables = list(wt = 1:3))", /two values of wt, not 3/],
  ['avg_comparisons(m, variables = list(wt = "sdd"))', /"sd"/],
  ["avg_comparisons(m, variables = list(wt = NA))", /cannot be set to NA/],
  ["predictions(m, newdata = datagrid(wtt = 2))", /no predictor "wtt"/],
  ["predictions(m, newdata = datagrid(cyl = 5))", /not fitted to/],
  ["predictions(m, newdata = d[0, ])", /no rows/],
  ["predictions(m, newdata = datagrid(wt = 1:1e5, cyl = 1:1e5))", /limit/],
  ['hypotheses(m, "wtt = 0")', /Did you mean "wt"/],
  ['hypotheses(m, "b9 = 0")', /no estimate named b9/],
  ['hypotheses(m, "wt > 0")', /must be an equation/],
  ['hypotheses(m, "1 = 0")', /names none/],
  ["hypotheses(m, c(1, -1))", /2 weights, but there are 4/],
  ['deltaMethod(m, "paste(wt)")', /paste/],
  ['plot_slopes(m, condition = "wt")', /one column to vary/],
  ["avg_comparisons(lm(mpg ~ cut(hp, 3), d))", /With hp changed, cut\(hp, 3\) is missing/],
  ["plot_predictions(m)", /one or two columns/],
])("%s is refused", (call, message) => {
  const attempt = () => tf.run(`m <- lm(mpg ~ wt + factor(cyl), d); ${call}`, { d: cars });
  expect(attempt).toThrow(tf.TildefitError);
  expect(attempt).toThrow(message);
});

test("a plot of a mixed model's predictions can leave out the random effects", () => {
  const script = `m <- lmer(Reaction ~ Days + (Days | Subject), d)
    plot_predictions(m, condition = list(Days = 0:1), re.form = NA, draw = FALSE)$estimate`;
  // lme4's fixed effects are 251.405105 and 10.467286.
  expectClose(tf.run(script, { d: read("sleepstudy") }).value as number[], [251.405105, 261.872391], 1e-7);
});
