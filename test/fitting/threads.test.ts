import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { buildSync } from "esbuild";
import { afterAll, expect, test, vi } from "vitest";
import { binomial, glm, useWorkers } from "tildefit";
import { simulate } from "./simulate";

const folder = mkdtempSync(join(tmpdir(), "tildefit-"));
const script = join(folder, "worker.mjs");
buildSync({ entryPoints: ["src/node/worker.ts"], bundle: true, format: "esm", external: ["node:*"], outfile: script });
const workers = [];
afterAll(async () => {
  await Promise.all(workers.map((worker) => worker.terminate()));
  rmSync(folder, { recursive: true });
});

const data = simulate(8, 200_000, { numbers: 6, levels: 20 });
const fit = (threads) => glm("binary ~ x1 * g + x2 + x3 + x4 + x5 + x6", { data, family: binomial, threads }).tidy();

test("the number of threads changes no bit of the result", async () => {
  let segments = 0;
  const start = () => {
    const worker = workers[workers.push(new Worker(script)) - 1];
    return { postMessage: (message) => worker.postMessage(((segments += message.kind === "segment"), message)) };
  };
  useWorkers(start, 3);
  const alone = fit(1);
  glm("binary ~ x1", { data: simulate(1, 5000), family: binomial });
  expect(workers).toHaveLength(0);
  await vi.waitFor(() => expect(fit(3) && segments).toBeGreaterThan(10), { timeout: 60_000 });
  expect(fit(2)).toEqual(alone);
  expect(fit(3)).toEqual(alone);
});

test("a worker that never starts holds nothing up", () => {
  useWorkers(() => ({ postMessage: () => undefined }), 2);
  expect(fit(2)).toEqual(fit(1));
});
