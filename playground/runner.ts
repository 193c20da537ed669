import type { Reply, Request } from "./messages";
import FitWorker from "./worker?worker&inline";

/** Runs one script at a time in a worker, so that the page stays responsive. */
export class Runner {
  #worker?: Worker;
  #running = false;

  constructor(private readonly onReply: (reply: Reply) => void) {}

  get running(): boolean {
    return this.#running;
  }

  start(request: Request): void {
    this.cancel();
    this.#worker ??= this.#spawn();
    this.#running = true;
    this.#worker.postMessage(request);
  }

  /** A busy worker reads no messages, so it is ended, and the next run starts another. */
  cancel(): void {
    if (!this.#running) return;
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#running = false;
  }

  #spawn(): Worker {
    const worker = new FitWorker();
    worker.onmessage = ({ data: reply }: MessageEvent<Reply>) => {
      if (worker !== this.#worker) return;
      if (reply.kind === "done" || reply.kind === "failed") this.#running = false;
      this.onReply(reply);
    };
    worker.onerror = ({ message }) => {
      this.cancel();
      this.onReply({ kind: "failed", failure: { message: `The worker stopped: ${message}` } });
    };
    return worker;
  }
}
