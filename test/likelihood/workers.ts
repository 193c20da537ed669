import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { buildSync } from "esbuild";
import { afterAll } from "vitest";
import { useWorkers } from "tildefit";

export const folder = mkdtempSync(join(tmpdir(), "tildefit-"));
const script = join(folder, "worker.mjs");
export const bundling = { bundle: true, format: "esm", external: ["node:*"] } as const;
buildSync({ entryPoints: ["src/node/worker.ts"], ...bundling, outfile: script });
export const workers = [];
afterAll(async () => {
  await Promise.all(workers.map((worker) => worker.terminate()));
  rmSync(folder, { recursive: true });
});

/** Starts real workers, and gives what they are told. */
export function listen(threads) {
  const messages = [];
  const start = () => {
    const worker = workers[workers.push(new Worker(script)) - 1];
    return { postMessage: (message) => worker.postMessage((messages.push(message), message)) };
  };
  useWorkers(start, threads);
  return messages;
}
export const segmentsIn = (messages) => messages.filter(({ kind }) => kind === "segment").length;
