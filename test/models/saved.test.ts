import { readdirSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  lm,
  loadModel,
  Model,
  poisson,
  TildefitError,
  TwoPartModel,
  type Data,
  type SavedModel,
  type LevelPrediction,
} from "../../src";
import { SavedPart } from "../../src/design/saved-part";
import { template } from "../../src/expr/substitute";
import { loadFamily, saveFamily } from "../../src/models/saved/family";
import { expectedChecksum } from "../../src/models/saved/format";
import { deparse } from "../../src/parser/deparse";
import { name } from "../../src/parser/expr";
import { fitted, fixtures, kinds, like, read, resultsOf } from "./saved-kinds";

const silent = { onWarning: () => undefined };

/** A result, or the code of the error that stands in its place. Any other kind of error fails the test. */
function outcome(compute: () => unknown): unknown {
  try {
    return compute();
  } catch (error) {
    if (error instanceof TildefitError) return error.code;
    throw error;
  }
}

const signed = (saved: Record<string, unknown>): object => ({
  ...saved,
  checksum: expectedChecksum(new SavedPart(saved), saved.formatVersion === 1 ? 1 : 2),
});

const everything = (model: Model, data: Data): unknown[] =>
  [
    () => model.predict(data, { ...silent, type: model.kind === "coxph" ? "risk" : "response" }),
    () => model.predict(data, { ...silent, type: "link", interval: "confidence" }),
    () => model.predict(data, { ...silent, type: "response", seFit: true }),
    () =>
      model instanceof TwoPartModel && [model.predict(data, { type: "zero" }), model.predict(data, { type: "prob" })],
    () => [model.coefficients, model.tidy(), model.glance(), model.vcov(), model.warnings],
    () => [model.summary(), String(model), model.constructor],
  ].map(outcome);

describe.each(Object.keys(kinds))("a saved %s model", (kind) => {
  it("gives the same to the last bit, from text or an object, and saves again as it was", () => {
    const { model, data } = fitted(kind);
    const text = JSON.stringify(model);
    const expected = everything(model, data);
    expect("levels" in model ? (expected[0] as LevelPrediction).fit[0] : expected[0]).toBeInstanceOf(Float64Array);
    expect(everything(loadModel(text), data)).toEqual(expected);
    expect(everything(loadModel(model.toJSON()), data)).toEqual(expected);
    expect(JSON.stringify(loadModel(text))).toBe(text);
    expect(outcome(() => loadModel(text).predict())).toBe("no-rows");
  });
});

describe("the files of every release", () => {
  it("are all recorded", () => {
    const files = [1, 2].flatMap((n) => readdirSync(`test/fixtures/format-${n}`).map((file) => `format-${n}/${file}`));
    expect(fixtures.map(({ name }) => name).sort()).toEqual(files.sort());
  });

  it.each(fixtures)(
    "$name gives what it gave, and so it does once saved again",
    ({ text, rows, recorded, options }) => {
      const model = loadModel(text);
      expect(resultsOf(model, rows, options)).toMatchObject(like(recorded) as object);
      expect(resultsOf(loadModel(JSON.stringify(model)), rows)).toEqual(resultsOf(model, rows));
    },
  );
});

describe("format 2", () => {
  it("describes working columns by the model's own", () => {
    const [{ basis }] = fitted("collinear").model.toJSON().predictors as { basis: object }[];
    const residual = { position: 3, sum: { columns: [0, 1, 2, 3], byCell: [] } };
    expect(basis).toMatchObject({ kept: [0, 1, 2, 3], centres: { length: 4 }, residuals: [residual] });
  });

  it("takes a term by its cells, however the engine lays that term out", () => {
    const data = read("mtcars");
    const model = lm("mpg ~ factor(cyl)", { data });
    const saved = model.toJSON();
    const sum = { columns: [], weights: [], byCell: [{ numbers: [], factors: [0], cells: [2], weights: [1] }] };
    const residuals = [{ position: 2, sum, inModel: { columns: [2], weights: [1] } }];
    const predictors = [{ ...saved.predictors[0], basis: { size: 3, kept: [0, 1, 2], residuals } }];
    expect(everything(loadModel(signed({ ...saved, predictors })), data)).toEqual(everything(model, data));
  });

  it("holds coded blocks, whose effects go by the labels of a factor that no design has", () => {
    const { fit, modelKind: kind, goodness } = lm("mpg ~ wt", { data: read("mtcars") });
    const frame = {
      ...fit.frame,
      columns: [...fit.frame.columns, { name: "g", type: "text" as const }],
      factors: [{ label: "g", expr: name("g"), levels: ["b", "a"] }],
    };
    const blocks = [
      { factor: 0, effects: Float64Array.of(10, 20), unknown: 0 },
      { factor: 0, times: 0, effects: Float64Array.of(1, 2), unknown: 0 },
    ];
    const model = new Model({ kind, goodness, fit: { ...fit, frame, predictors: [{ ...fit.predictors[0], blocks }] } });
    const [a, b] = fit.coefficients.values;
    const predictions = loadModel(JSON.stringify(model)).predict({ wt: [3, 3, 3], g: ["a", "b", null] });
    expect([...predictions]).toEqual(like([a + 3 * b + 20 + 3 * 2, a + 3 * b + 10 + 3, a + 3 * b]));
  });

  it("holds a family's further formulas and columns", () => {
    const family = {
      ...poisson(),
      cdf: template("ifelse(y < limit, mu, 1)"),
      quantile: template("p * mu"),
      columns: ["limit"],
    };
    const { cdf, quantile, columns } = loadFamily(new SavedPart(JSON.parse(JSON.stringify(saveFamily(family)))));
    expect([deparse(cdf!), deparse(quantile!), columns]).toEqual(["ifelse(y < limit, mu, 1)", "p * mu", ["limit"]]);
  });

  it("keeps infinite and missing coefficients apart", () => {
    expect(fitted("separated").model.toJSON().coefficients.values).toEqual(
      expect.arrayContaining(["Infinity", "-Infinity"]),
    );
    expect(fitted("aliased").model.toJSON().coefficients.values[2]).toBe("NaN");
  });

  it("does not grow with the rows", () => {
    const sizeAt = (length: number): number => {
      const x = Float64Array.from({ length }, (_, i) => Math.sin(i));
      return JSON.stringify(lm("y ~ x", { data: { x, y: x.map((_, i) => Math.cos(3 * i)) } })).length;
    };
    expect(sizeAt(10_000)).toBeLessThan(sizeAt(20) + 200);
  });

  it("takes any spacing and order of keys, a byte order mark, and fields of the user's own", () => {
    const { model, data } = fitted("declarations");
    const reversed = (_: string, value: unknown): unknown =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
    const text = `\uFEFF${JSON.stringify({ ...model.toJSON(), author: "me" }, reversed, 2)}`;
    expect(loadModel(text).predict(data)).toEqual(model.predict(data));
  });

  it("needs a formula's own functions again", () => {
    const [data, functions] = [read("trees"), { twice: (x: Float64Array) => x.map((value) => 2 * value) }];
    const model = lm("Volume ~ twice(Girth)", { data, functions });
    const loaded = loadModel(JSON.stringify(model));
    expect(loaded.predict(data, { functions })).toEqual(model.predict(data));
    expect(() => loaded.predict(data)).toThrow(/twice/);
  });
});

describe("a damaged file", () => {
  const chosen = ["lm", "separated", "collinear", "collinear-with-a-factor", "own-family", "hurdle", "mle", "mixture"];
  const samples = chosen.flatMap((kind) => {
    const { model, data } = fitted(kind);
    const old = fixtures.filter(({ name }) => name === `format-1/${kind}.json`).map(({ text }) => text);
    return [JSON.stringify(model), ...old].map((text) => ({
      text,
      data,
      predictions: loadModel(text).predict(data, silent),
    }));
  });

  it("says what is wrong", () => {
    const { text } = samples[0];
    const saved = JSON.parse(text) as SavedModel;
    expect(() => loadModel({ ...saved, formatVersion: 3 })).toThrow(/version 3, by a newer tildefit/);
    expect(() => loadModel(text.slice(0, -20))).toThrow(/not complete JSON/);
    expect(() => loadModel({ ...saved, working: {} })).toThrow(/model.working.coefficients should be a list/);
    expect(() => loadModel({ ...saved, call: "lm(y ~ x)" })).toThrow(/checksum/);
    for (const source of ["", "null", "[]", "{}", undefined, 1n])
      expect(outcome(() => loadModel(source as string))).toBe("bad-model");
  });

  /** The JSON with one value, chosen by a path of positions, replaced or removed. */
  function mutated(text: string, path: number[], replacement: unknown): Record<string, unknown> {
    const root = JSON.parse(text) as Record<string, unknown>;
    let owner = root;
    for (const [depth, position] of path.entries()) {
      const keys = Object.keys(owner);
      const key = keys[position % keys.length];
      const value = owner[key];
      if (depth < path.length - 1 && typeof value === "object" && value && Object.keys(value).length > 0)
        owner = value as typeof owner;
      else return ((owner[key] = replacement), JSON.parse(JSON.stringify(root)) as typeof root);
    }
    return root;
  }
  const mutation = fc.tuple(
    fc.constantFrom(...samples),
    fc.array(fc.nat(), { minLength: 2, maxLength: 9, size: "max" }),
    fc.oneof(fc.constantFrom(undefined, null, true, "NaN", "__proto__", [], {}, [0], 1e300, -1, 0.5), fc.nat(12)),
  );

  it("is refused, or predicts as before, whichever value or character changes", () => {
    const check = (source: string | object, { data, predictions }: (typeof samples)[number]): void => {
      expect(["bad-model", predictions]).toContainEqual(outcome(() => loadModel(source).predict(data, silent)));
    };
    fc.assert(
      fc.property(mutation, ([sample, path, value]) => check(mutated(sample.text, path, value), sample)),
      { seed: 1, numRuns: 500 },
    );
    const typo = fc.tuple(fc.constantFrom(...samples), fc.nat(), fc.constantFrom("", "1", "7", "-", "e", '"', "]"));
    fc.assert(
      fc.property(typo, ([sample, place, character]) => {
        const at = place % sample.text.length;
        check(sample.text.slice(0, at) + character + sample.text.slice(at + 1), sample);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it("cannot crash, even with a checksum that was made to match", () => {
    fc.assert(
      fc.property(mutation, ([{ text, data }, path, value]) => {
        const saved = signed(mutated(text, path, value));
        expect(outcome(() => everything(loadModel(saved), data))).toBeDefined();
      }),
      { seed: 1, numRuns: Number(process.env.RUNS ?? 400) },
    );
  });
});
