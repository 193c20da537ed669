import { Worker } from "node:worker_threads";
import type { PassWorker } from "../likelihood/threads";

/** A worker that does not keep the process alive. If it cannot run, as when a bundler left it out, passes do without. */
export function startWorker(script: URL): PassWorker {
  try {
    const worker = new Worker(script, { execArgv: [] }).on("error", () => undefined);
    worker.unref();
    return worker;
  } catch {
    return { postMessage: () => undefined };
  }
}
