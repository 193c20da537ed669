import type { Reply, Request } from "./messages";
import FitWorker from "./worker?worker&inline";

/** Runs one script at a time in a worker, so that the page stays responsive. */
export class Runner {
  /** It starts with the page, since the editor's list of functions comes from it. */
  #worker = this.#spawn();
  #running = false;

  constructor(private readonly onReply: (reply: Reply) => void) {}

  get running(): boolean {
    return this.#running;
  }

  start(request: Request): void {
    this.cancel();
    this.#running = true;
    this.#worker.postMessage(request);
  }

  /** A busy worker reads no messages, so it is ended, and another takes its place. */
  cancel(): void {
    if (!this.#running) return;
    this.#worker.terminate();
    this.#worker = this.#spawn();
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
