import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it, vi } from "vitest";
import { fit } from "../../src/index";
import { readCsv, readModel, saveModel } from "../../src/node/index";

const folder = fs.mkdtempSync(join(tmpdir(), "tildefit-files-"));
afterAll(() => fs.rmSync(folder, { recursive: true }));

it("keeps a saved model whole when saving another fails", () => {
  const data = readCsv(new URL("../data/aircraft.csv", import.meta.url));
  const [model, path] = [fit("lm(damage ~ load)", data), join(folder, "model.json")];
  saveModel(model, path);
  const { writeFileSync } = fs;
  vi.spyOn(fs, "writeFileSync").mockImplementationOnce((file) => {
    writeFileSync(file, '{"half');
    throw Object.assign(new Error(), { code: "ENOSPC" });
  });
  expect(() => saveModel(fit("lm(damage ~ 1)", data), path)).toThrow(/model\.json: The disk is full/);
  expect(fs.readdirSync(folder)).toEqual(["model.json"]);
  expect(readModel(path).predict(data)).toEqual(model.predict(data));
});

it("names a file that cannot be read", () => {
  expect(() => readCsv(folder)).toThrow(/is a folder/);
  expect(() => readCsv("test/data/aircraft.csv", { encoding: "runes" })).toThrow(/aircraft\.csv.*"runes"/);
});
