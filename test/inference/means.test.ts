import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import * as tf from "../../src";
import { toFrame } from "../../src/data/convert";
import { rowsOf, simulate, tableOf } from "../sql/duckdb";

type Cell = string | number | null;

const quietly = { onWarning: () => undefined };
const read = (path: string): string => readFileSync(path, "utf8");
const [setup, ...answers] = read("test/inference/means-answers.jsonl")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const options = { files: { read }, ...quietly };
const { variables } = tf.run(setup, {}, options);
const valueOf = (script: string): unknown => tf.run(script, variables, options).value;
const SPECIAL: Record<string, number> = { Inf: Infinity, "-Inf": -Infinity, NA: NaN };

test("under the log-log link, the cumulative probability of the first cut is that of the first level", () => {
  const [cumulative, own] = ["cum.prob", "prob"].map((mode) =>
    valueOf(`as.data.frame(emmeans(update(graded, method = "loglog"), ~ 1, mode = "${mode}"))$SE[1]`),
  );
  expect(cumulative).toBeCloseTo(own as number, 12);
});

describe("against R", () => {
  test.each(answers as { case: string; columns: Record<string, Cell[]> }[])("$case", ({ case: script, columns }) => {
    const isMatrix = script.startsWith("TukeyHSD");
    const frame = isMatrix ? `data.frame(row = rownames(v), v, check.names = FALSE)` : "as.data.frame(v)";
    const made = tf.run(`v <- ${script}; f <- ${frame}`, variables, options).variables;
    expect(tf.run("names(f)", made).value).toEqual(Object.keys(columns));
    Object.entries(columns).forEach(([column, expected], j) => {
      const isText = expected.some((cell) => typeof cell === "string" && !(cell in SPECIAL));
      const found = tf.run(`as.${isText ? "character" : "numeric"}(f[[${j + 1}]])`, made).value;
      const cells = typeof found === "object" ? Array.from(found as ArrayLike<Cell>) : [found];
      if (isText) return expect(cells).toEqual(expected);
      expect(cells).toHaveLength(expected.length);
      // R simulates the multivariate t, and its quantiles of the range and of Dunnett's statistic have four digits.
      const isEnd = /CL|lwr|upr/.test(column);
      const isSimulated = script.includes("consec") && (isEnd || column === "p.value");
      const tolerance = isSimulated
        ? 5e-3
        : script.includes("ref = 2") && isEnd
          ? 3e-4
          : /articles|graded|chosen/.test(script)
            ? 1e-5
            : 1e-6;
      expected.forEach((cell, row) => {
        const [own, wanted] = [(cells[row] ?? NaN) as number, SPECIAL[cell!] ?? cell];
        if (!Number.isFinite(wanted)) expect(own, column).toBe(wanted);
        else expect(Math.abs(own - wanted), `${column}: ${own}`).toBeLessThan(tolerance * (Math.abs(wanted) + 0.1));
      });
    });
  });
});

describe("typed functions", () => {
  const data = toFrame(variables.d as tf.Data);
  const additive = tf.lm("breaks ~ wool + tension + x", { data });
  const estimates = (rows: readonly { estimate: number }[]) => rows.map(({ estimate }) => estimate);
  const closeTo = (values: readonly number[]) => values.map((value) => expect.closeTo(value, 9));

  test("give plain rows, which contrasts take further", () => {
    const means = tf.emmeans(additive, "~ wool | tension");
    expect(Object.keys(means[0])).toEqual(["wool", "tension", "estimate", "stdError", "df", "confLow", "confHigh"]);
    const { estimate, stdError, pValue } = additive.tidy()[1];
    for (const row of [...tf.pairs(means, { reverse: true }), ...tf.contrast(means, { "B - A": [-1, 1] })]) {
      expect(row.contrast).toBe("B - A");
      expect([row.estimate, row.stdError, row.pValue]).toEqual(closeTo([estimate, stdError, pValue]));
    }
    expect(String(means)).toMatch(/^tension = H:\n wool +emmean +SE df lower.CL upper.CL\n A /);
  });

  test("a stream and a database give the means of the rows that were fitted", async () => {
    await simulate("for_means", 400);
    const query = "SELECT y, w, g, k, h, CASE WHEN z > 0.8 THEN NULL ELSE x END AS x FROM for_means";
    await rowsOf(`CREATE TABLE with_gaps AS ${query}`);
    const rows = await rowsOf(query);
    async function* chunks() {
      for (const part of ["LIMIT 150", "OFFSET 150"]) yield await rowsOf(`${query} ${part}`);
    }
    const call = "lm(y ~ g * x + factor(k) + h, weights = w, subset = k < 4)";
    const asked = { weights: "proportional", ...quietly } as const;
    const inMemory = tf.fit(call, rows);
    for (const source of [chunks, tableOf("with_gaps")]) {
      const model = await tf.fitAsync(call, source);
      expect(String(await tf.emmeansAsync(model, "~ g | k", asked))).toBe(
        String(tf.emmeans(inMemory, "~ g | k", asked)),
      );
      expect(estimates(await tf.TukeyHSDAsync(model))).toEqual(closeTo(estimates(tf.TukeyHSD(inMemory))));
    }
  });

  test("a script tidies and plots them", () => {
    const { value, plots } = tf.run("plot(r); tidy(r, conf.int = TRUE)$conf.low - confint(r)$asymp.LCL", variables);
    expect(Array.from(value as number[])).toEqual([0, 0, 0]);
    expect(plots[0]).toMatchObject({ x: { label: "rate" }, y: { categories: ["M", "L", "H"] } });
  });

  test("a saved model needs only its covariates", () => {
    const saved = tf.loadModel(JSON.stringify(additive));
    const wanted = closeTo(estimates(tf.emmeans(additive, "wool")));
    expect(() => tf.emmeans(saved, "wool")).toThrow(/mean of x/);
    expect(estimates(tf.emmeans(saved, "wool", { at: { x: valueOf("mean(d$x)") as number } }))).toEqual(wanted);
    expect(estimates(tf.emmeans(saved, "wool", { data }))).toEqual(wanted);
  });

  test.each(["log(breaks + 1)", "scale(breaks)", "I(1/breaks)"])("a saved model undoes %s", (response) => {
    const model = tf.lm(`${response} ~ factor(dose) + wool`, { data });
    const [own, saved] = [model, tf.loadModel(JSON.stringify(model))].map((m) =>
      tf.emmeans(m, "dose", { type: "response" }),
    );
    expect(estimates(saved)).toEqual(closeTo(estimates(own)));
    for (const { confLow, estimate, confHigh } of own)
      expect([10 < confLow!, confLow! < estimate, estimate < confHigh!]).not.toContain(false);
  });

  test("Tukey's differences in an unbalanced design are adjusted for the other terms", () => {
    const differences = tf.TukeyHSD(additive, { which: "tension" });
    expect(differences.map(({ contrast }) => contrast)).toEqual(["L-H", "M-H", "M-L"]);
    expect(estimates(differences).slice(0, 2)).toEqual(closeTo(additive.coefficients.values.slice(2, 4)));
  });

  test("a contrast of empty cells is not estimable, whatever its weights", () => {
    const cells = ["aA", "aB", "aC", "bA", "cA"].flatMap((cell, i) =>
      [0, 1].map((j) => ({ f: cell[0], g: cell[1], y: i * i + j })),
    );
    const means = tf.emmeans(tf.lm("y ~ f * g", { data: cells, ...quietly }), "~ f * g");
    expect(estimates(tf.contrast(means, { corner: [0, 0, 0, 0, 1, -1, 0, -1, 1] }))).toEqual([NaN]);
  });

  test("random effects are at zero, and absorbed ones at their mean, where only differences have errors", () => {
    const withBlock = (unknown: number, capabilities: string[]) => {
      const blocks = [{ factor: 0, effects: Float64Array.of(1, 5), unknown }];
      const predictors = [{ ...additive.fit.predictors[0], blocks }];
      const fit = { ...additive.fit, predictors, conventions: { ...additive.fit.conventions, capabilities } };
      return tf.emmeans(Object.create(additive, { fit: { value: fit } }), "tension");
    };
    const [plain, absorbed] = [tf.emmeans(additive, "tension"), withBlock(NaN, [])];
    expect([...withBlock(0, ["effects"])]).toEqual([...plain]);
    expect(estimates(absorbed)).toEqual(closeTo(estimates(plain).map((mean) => mean + 3)));
    expect(absorbed.map(({ stdError }) => stdError)).toEqual([NaN, NaN, NaN]);
    expect(tf.pairs(absorbed).map(({ pValue }) => pValue)).toEqual(
      closeTo(tf.pairs(plain).map(({ pValue }) => pValue!)),
    );
  });

  test("each combination may have degrees of freedom of its own", () => {
    const degreesOfFreedom = (_: unknown, combination: Float64Array) => 3 + Math.abs(combination[1]);
    const fit = { ...additive.fit, conventions: { ...additive.fit.conventions, degreesOfFreedom } };
    const means = tf.emmeans(Object.create(additive, { fit: { value: fit } }), "wool");
    expect(tf.contrast(means, { once: [1, -1], twice: [2, -2] }).map(({ df }) => df)).toEqual(closeTo([4, 5]));
  });

  test.each([
    ["emmeans(m, ~ tensoin)", /no predictor "tensoin".*tension/],
    ["emmeans(m, ~ log(x))", /raw columns/],
    ['emmeans(m, ~ wool, at = list(tension = "X"))', /level of tension/],
    ['emmeans(m, ~ wool, at = list(x = "a"))', /at must give x/],
    ["emmeans(m, ~ wool, at = list(z = 1))", /no predictor "z"/],
    ["emmeans(m, ~ x, at = list(x = 1:2000, b = 1:2000))", /reference grid would have/],
    ["emmeans(lm(breaks ~ log(t), d), ~ t, at = list(t = -1))", /not defined/],
    ["contrast(e, list(a = c(1, -1)))", /needs 3 finite weights/],
    ['contrast(e, "trt.vs.ctrl", ref = 4)', /outside the 3 means/],
    ["pairs(emmeans(m, ~ 1))", /two means/],
    ["contrast(m)", /result of emmeans/],
    ["confint(e, level = 95)", /between 0 and 1/],
    ['TukeyHSD(m, "x")', /which/],
  ])("%s is refused", (script, message) => expect(() => valueOf(script)).toThrow(message));
});
