import { describe, expect, expectTypeOf, test } from "vitest";
import * as tf from "../../src";

const data = {
  y: [2, 3, 6, 7, 8, 9, 10, 12, 15, 4, 0, 5],
  x: [1, 2, 3, 4, 5, 6, 7, 8, 9, 3, 1, 2],
  z: [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8],
  g: ["a", "b", "c", "a", "b", "c", "a", "b", "c", "a", "b", "c"],
  cyl: [4, 4, 6, 6, 4, 6, 4, 6, 4, 4, 6, 6],
  ok: [true, false, false, true, true, false, true, true, false, false, true, false],
  w: [1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2],
};
const reloaded = (model: tf.Model) => tf.loadModel(JSON.stringify(model));

describe.each([
  ["fitted", (model: tf.Model) => model],
  ["loaded", reloaded],
])("a %s model", (_, made) => {
  test("gives its formula, family and terms", () => {
    const model = made(tf.glm("y ~ log(x) * g", { data, family: "poisson" }));
    expect(model.formula).toBe("y ~ log(x) * g");
    expect(model.family).toEqual({ name: "poisson", link: "log", parameters: [{ name: "mu", link: "log" }] });
    expect(model.terms).toEqual(["log(x)", "g", "log(x):g"]);
  });

  test("lists the raw columns of a prediction, without the response or the weights", () => {
    const model = made(tf.lm("y ~ log(x) + g + factor(cyl) + ok + offset(z)", { data, weights: "w" }));
    expect(model.inputs.toSorted((a, b) => a.name.localeCompare(b.name))).toEqual([
      { name: "cyl", type: "number", levels: ["4", "6"] },
      { name: "g", type: "text", levels: ["a", "b", "c"] },
      { name: "ok", type: "logical" },
      { name: "x", type: "number" },
      { name: "z", type: "number" },
    ]);
  });

  test("gives raw levels where the formula relabels them, and only those that were fitted", () => {
    const relabelled = made(tf.fit('f = factor(cyl, labels = c("few", "many")); lm(y ~ f)', data));
    expect(relabelled.inputs).toEqual([{ name: "cyl", type: "number", levels: ["4", "6"] }]);
    expect(made(tf.lm("y ~ g", { data, subset: 'g != "b"' })).inputs[0].levels).toEqual(["a", "c"]);
  });

  test("maps each coefficient to its term and levels", () => {
    const { coefficientTerms } = made(tf.lm("y ~ g * ok", { data, onWarning: () => undefined }));
    expect(coefficientTerms[0]).toEqual({ name: "(Intercept)", parameter: "mu", term: null, levels: {} });
    expect(coefficientTerms.at(-1)).toMatchObject({ name: "gc:okTRUE", term: "g:ok", levels: { g: "c", ok: "TRUE" } });
    const summed = made(tf.lm("y ~ g", { data, contrasts: { g: "contr.sum" } }));
    expect(summed.coefficientTerms[1].levels).toEqual({ g: null });
  });
});

test("a likelihood with no mean needs no inputs", () => {
  expect(tf.mle("~ -(y - m)^2", { data, start: { m: 1 } }).inputs).toEqual([]);
});

test("kind narrows the type, and an interval has its ends", () => {
  const model = tf.fit("glm.nb(y ~ z)", data);
  expect(model.kind === "glm.nb" && model.theta).toBeGreaterThan(0);
  if (model.kind === "mixture") expectTypeOf(model.prior).toEqualTypeOf<number[]>();
  expectTypeOf(model.predict(data)).toEqualTypeOf<Float64Array>();
  expectTypeOf(model.predict(data, { interval: "confidence" }).lower).toEqualTypeOf<Float64Array>();
});

test("a typed function takes a parsed formula, and a family by name", () => {
  const wanted = tf.glm("y ~ x", { data, family: tf.poisson });
  expect(tf.glm(tf.parseFormula("y ~ x"), { data, family: "poisson" }).summary()).toBe(wanted.summary());
  expect(tf.mixture("gaussian", "Gamma").components).toHaveLength(2);
  // @ts-expect-error It is misspelt.
  expect(() => tf.glm("y ~ x", { data, family: "poison" })).toThrow('Did you mean "poisson"?');
  // @ts-expect-error It is misspelt.
  expect(() => tf.poisson({ lnk: "log" })).toThrow('Did you mean "link"?');
});

describe("update", () => {
  const model = tf.glm("y ~ x + g", { data, family: tf.poisson, weights: data.w, start: [1, 0, 0, 0] });

  test("changes the formula, and keeps the options", () => {
    const wanted = tf.glm("y ~ x + z", { data, family: tf.poisson, weights: data.w });
    expect(tf.update(model, ". ~ . - g + z").summary()).toBe(wanted.summary());
  });

  test("changes and removes options, and writes them in the call", () => {
    const other = { ...data, y: data.z };
    const updated = tf.update(model, { data: other, family: "gaussian", weights: null, subset: "x > 1", start: null });
    expect(updated.summary()).toBe(tf.glm("y ~ x + g", { data: other, subset: "x > 1" }).summary());
  });

  test("keeps the columns that a call declared, and the model's own functions", () => {
    const functions = { twice: (x: Float64Array) => x.map((value) => 2 * value) };
    const updated = tf.update(tf.fit("u = log(x); lm(y ~ twice(u))", data, { functions }), ". ~ . + z");
    const wanted = tf.lm("y ~ I(2 * log(x)) + z", { data }).coefficients.values;
    updated.coefficients.values.forEach((value, j) => expect(value).toBeCloseTo(wanted[j], 10));
  });

  test("leaves the arithmetic of a written likelihood as it is", () => {
    const written = tf.mle("~ -(y - m)^2", { data, start: { m: 1 } });
    // The maximum of -Σ(y - m)² - Σm² is half the mean.
    expect(tf.update(written, "~ . - m^2").coefficients.values[0]).toBeCloseTo(81 / 24, 8);
  });

  test("refuses what it cannot do", () => {
    expect(() => tf.update(model, { familly: "gaussian" })).toThrow('Did you mean "family"?');
    expect(() => tf.update(model, { family: tf.mixture(tf.poisson) })).toThrow("keeps the kind");
    expect(() => tf.update(reloaded(model), { data })).toThrow(expect.objectContaining({ code: "no-rows" }));
  });
});
