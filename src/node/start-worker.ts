import { Worker } from "node:worker_threads";
import type { PassWorker } from "../numeric/threads";

/** A worker that does not keep the process alive. If it cannot run, as when a bundler left it out, passes do without. */
export function startWorker(script: URL): PassWorker {
  try {
    // It prints nothing, and piping its output to the process's takes time.
    const worker = new Worker(script, { execArgv: [], stdout: true, stderr: true }).on("error", () => undefined);
    worker.unref();
    return worker;
  } catch {
    return { postMessage: () => undefined };
  }
}
