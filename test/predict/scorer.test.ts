import { describe, expect, test } from "vitest";
import { fit, lm, loadModel, TildefitError } from "../../src";
import { densityNames } from "../../src/expr/densities";
import { vectorFunctions } from "../../src/expr/evaluate";
import { frozenFunctions } from "../../src/expr/frozen-functions";
import { PAGE, ROW_KERNELS } from "../../src/numeric/kernels";
import { createKernels } from "../../src/numeric/plain-kernels";
import { Workspace } from "../../src/numeric/workspace";
import { fixtures, like, predictionsOf, read } from "../models/saved-kinds";
import { modules, scorer } from "./bundled";

const cars = read("mtcars");

test("it holds no parser, fitter, stream, kind of model or WebAssembly", () => {
  const barred = /chevrotain|ml-matrix|densities|generated|^src\/(estimate|language|stream|report|kinds\/(?!format-1))/;
  expect(modules.filter((file) => barred.test(file))).toEqual([]);
});

test.each(fixtures)("$name predicts what it did", ({ text, rows, recorded, options }) => {
  const predictions = predictionsOf(scorer.loadModel(text), rows, options) as Record<string, unknown>;
  for (const [name, wanted] of Object.entries(recorded.predictions)) {
    // Its exp and log round otherwise in the last digit, which the terms of a variance magnify as they cancel.
    const tolerance = name.endsWith("alone") ? 1e-10 : 1e-8;
    expect({ [name]: predictions[name] }).toMatchObject({ [name]: like(wanted, tolerance) });
  }
});

test("raw rows go through every sort of transform, in batches longer than a block", () => {
  const model = fit(
    `name = paste0("c", cyl, "g", gear)
     glm(mpg ~ grepl("^c[46]g4", name) + bs(hp, 4) + cut(wt, 3) * scale(qsec) + pgamma(drat, 3) + gamma(carb / 4) +
         interaction(vs, am) + I(round(disp, -2) %in% c(100, 200)), Gamma(log))`,
    cars,
    { onWarning: () => undefined },
  );
  const all = cars.toRows();
  const rows = Array.from({ length: 2500 }, (_, row) => ({ ...all[row % 32], ...(row % 7 === 0 && { wt: null }) }));
  expect(predictionsOf(scorer.loadModel(JSON.stringify(model)), rows)).toEqual(like(predictionsOf(model, rows)));
});

test.each([
  ["glm(mpg ~ wt, Gamma(log))", true],
  ["glm(mpg ~ wt, weibull)", true],
  ["glm(carb ~ wt, poisson)", false],
  ["glm(mpg ~ 1, mixture(gaussian, k = 2))", true],
])("quantiles of %s come from the saved distribution", (call, seFit) => {
  const model = fit(call, cars, { onWarning: () => undefined });
  const [options, saved] = [{ type: "quantile", p: 0.9, seFit } as never, scorer.loadModel(JSON.stringify(model))];
  const plain = (result: unknown): unknown => JSON.parse(JSON.stringify(result));
  expect(plain(saved.predict(cars, options))).toEqual(like(plain(model.predict(cars, options))));
});

test("it has every row-wise function that freezing leaves in an expression", () => {
  const rewritten = new Set([...densityNames, "cbind", "C"]);
  const absent = [...vectorFunctions].filter(
    ([name, { rowWise }]) => rowWise && !frozenFunctions.has(name) && !rewritten.has(name),
  );
  expect(absent).toEqual([]);
});

test("it describes itself, and takes a formula's own functions", () => {
  const functions = { twice: (x: Float64Array) => x.map((value) => 2 * value) };
  const model = lm("mpg ~ twice(wt) + factor(cyl)", { data: cars, functions });
  const { kind, formula, inputs, types, predict } = scorer.loadModel(model.toJSON());
  expect([kind, formula, inputs, types]).toEqual(["lm", model.formula, model.inputs, ["link", "response"]]);
  expect([...predict(cars, { functions })]).toEqual(like([...model.predict(cars)]));
});

describe("it refuses with a TildefitError", () => {
  const text = JSON.stringify(lm("mpg ~ wt + factor(cyl)", { data: cars }));
  const { predict } = scorer.loadModel(text);
  const noResponse = fit("mle(~ dnorm(mpg, mu, 6, log = TRUE), start = c(mu = 1))", cars);
  test.each([
    ["bad-model", () => scorer.loadModel(text.replace('"nobs":32', '"nobs":33'))],
    ["new-level", () => predict({ wt: [1], cyl: [5] })],
    ["unknown-column", () => predict({ wt: [1] })],
    ["bad-argument", () => predict(cars, { type: "zero" })],
    ["no-rows", () => predict(undefined as never)],
    ["unsupported", () => predict(cars, { interval: "prediction", weights: "wt" as never })],
    ["unsupported", () => scorer.loadModel(JSON.stringify(noResponse)).predict(cars)],
  ])("%s", (code, work) => {
    expect(work).toThrow(expect.objectContaining({ code }));
    expect(work).toThrow(TildefitError);
  });

  test("whose class is the main entry's too", () => {
    expect(() => loadModel("")).toThrow(scorer.TildefitError);
    expect(new Error()).not.toBeInstanceOf(TildefitError);
  });
});

test.each(ROW_KERNELS)("the plain kernel %s gives what the SIMD one does", (name) => {
  const values = [NaN, -Infinity, -2, -1, 0, 0.3, 1, Infinity];
  const rows = values.length ** 3;
  const [expected, actual] = Workspace.lend((space) => {
    const columns = [0, 3, 6].map((bits) => Array.from({ length: rows }, (_, i) => values[(i >> bits) & 7]));
    const [out, x, y, z] = [columns[0], ...columns].map((column) => space.store(column));
    const twin = createKernels();
    twin.memory.grow(space.numbers.byteLength / PAGE);
    new Float64Array(twin.memory.buffer).set(space.numbers);
    return [space.kernels, twin].map((kernels) => {
      kernels[name](out, x, y, z, rows);
      return [...new Float64Array(kernels.memory.buffer, out, rows)];
    });
  });
  expect(actual).toEqual(expected.map((value) => (Number.isFinite(value) ? like(value) : value)));
});
