import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { lm, loadModel, TildefitError, TwoPartModel, type Data, type Model, type SavedModel } from "../../src";
import { checksumOf } from "../../src/models/saved/checksum";
import { SAVED_FIELDS } from "../../src/models/saved/save";
import { fitted, kinds, read } from "./saved-kinds";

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

const everything = (model: Model, data: Data): unknown[] =>
  [
    () => model.predict(data, { ...silent, type: "response" }),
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
    expect(expected[0]).toBeInstanceOf(Float64Array);
    expect(everything(loadModel(text), data)).toEqual(expected);
    expect(everything(loadModel(model.toJSON()), data)).toEqual(expected);
    expect(JSON.stringify(loadModel(text))).toBe(text);
    expect(outcome(() => loadModel(text).fitted())).toBe("no-rows");
  });
});

describe("format 1", () => {
  const folder = "test/fixtures/format-1";

  // The files were written by the first release and never change. A later one may round differently in the last digits.
  it.each(readdirSync(folder))("still reads %s", (file) => {
    const text = readFileSync(`${folder}/${file}`, "utf8");
    const { example } = JSON.parse(text) as { example: { rows: Data; predictions: (number | null)[] } };
    const model = loadModel(text);
    const predictions = model.predict(example.rows, { ...silent, type: "response" });
    example.predictions.forEach((value, row) => expect(predictions[row]).toBeCloseTo(value as number, 9));
    expect(model.summary()).toContain("Call:");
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
  const samples = ["lm", "separated", "collinear", "own-family", "hurdle", "mle", "mixture"].map((kind) => {
    const { model, data } = fitted(kind);
    return { text: JSON.stringify(model), data, predictions: model.predict(data, silent) };
  });

  it("says what is wrong", () => {
    const { text } = samples[0];
    const saved = JSON.parse(text) as SavedModel;
    expect(() => loadModel({ ...saved, formatVersion: 2 })).toThrow(/version 2, by a newer tildefit/);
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
        const saved = mutated(text, path, value);
        saved.checksum = checksumOf(SAVED_FIELDS.map((field) => saved[field]));
        expect(outcome(() => everything(loadModel(saved), data))).toBeDefined();
      }),
      { seed: 1, numRuns: Number(process.env.RUNS ?? 400) },
    );
  });
});
