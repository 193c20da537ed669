import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { describe, expect, test, vi } from "vitest";
import { binomial, glm, useWorkers } from "tildefit";
import { simulate, typed } from "../estimate/simulate";
import { bundling, folder, listen, segmentsIn, workers } from "./workers";

const data = simulate(8, 200_000, { numbers: 6, levels: 20 });
const fit = (threads) => glm("binary ~ x1 * g + x2 + x3 + x4 + x5 + x6", { data, family: binomial, threads }).tidy();

test("the number of threads changes no bit of the result", async () => {
  const messages = listen(3);
  const alone = fit(1);
  glm("binary ~ x1", { data: simulate(1, 5000), family: binomial });
  expect(workers).toHaveLength(0);
  await vi.waitFor(() => expect(fit(3) && segmentsIn(messages)).toBeGreaterThan(10), { timeout: 60_000 });
  expect(fit(2)).toEqual(alone);
  expect(fit(3)).toEqual(alone);
});

test("a worker that never starts holds nothing up", () => {
  useWorkers(() => ({ postMessage: () => undefined }), 2);
  expect(fit(2)).toEqual(fit(1));
});

describe("columns in shared memory", () => {
  const many = simulate(9, 250_000, { numbers: 10 });
  const formula = "binary ~ . - count - amount + log(amount)";
  const fitMany = (data, threads) => glm(formula, { data, family: binomial, threads });
  const isShared = ({ description }) => description?.shared.length > 0;

  test("give the bits of one thread, and are the model's own", async () => {
    const alone = fitMany(typed(many), 1);
    const messages = listen(2);
    await vi.waitFor(() => expect(fitMany(typed(many), 2) && messages.some(isShared)).toBe(true), { timeout: 60_000 });
    const data = typed(many);
    const model = fitMany(data, 2);
    for (const column of Object.values(data)) column.fill(0);
    expect(model.tidy()).toEqual(alone.tidy());
    expect(model.logLik).toBe(alone.logLik);
    expect(Buffer.from(model.fitted().buffer).equals(Buffer.from(alone.fitted().buffer))).toBe(true);
  });

  test("can be given up part of the way", () => {
    const stop = new AbortController();
    const onProgress = ({ pass, fraction }) => pass === 2 && fraction > 0.3 && stop.abort();
    const options = { data: typed(many), family: binomial, threads: 2 };
    expect(() => glm(formula, { ...options, signal: stop.signal, onProgress })).toThrow(/cancelled/);
    expect(glm(formula, options).tidy()).toEqual(fitMany(typed(many), 1).tidy());
  });

  test("are freed with their models, without a call to gc", () => {
    buildSync({ entryPoints: ["test/likelihood/many-fits.ts"], ...bundling, outfile: join(folder, "many-fits.mjs") });
    const printed = execFileSync(process.execPath, ["--expose-gc", "many-fits.mjs"], { cwd: folder, encoding: "utf8" });
    const { sharedPasses, mostHeld, left } = JSON.parse(printed);
    expect(sharedPasses).toBeGreaterThan(20);
    expect(mostHeld).toBeLessThan(12);
    expect(left).toBeLessThan(0.5);
  });
});

test.each([NaN, Infinity])("a copy into shared memory finds %s in its last row", (value) => {
  listen(2);
  const data = typed(simulate(9, 250_001, { numbers: 10 }));
  data.x7[250_000] = value;
  const fitAll = () => glm("binary ~ . - count - amount", { data, family: binomial });
  if (Number.isNaN(value)) expect(fitAll().nobs).toBe(250_000);
  else expect(fitAll).toThrow(/x7 is infinite in row 250001/);
});
