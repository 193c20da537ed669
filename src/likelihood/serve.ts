import { revived } from "../expr/program";
import { totalRows } from "./fused";
import { DONE, FAILED, Tray, type Message } from "./tray";

let job: (Extract<Message, { kind: "plan" }> & { readonly trays: readonly Tray[] }) | undefined;

/** All that a worker does. Call it with each message that the worker gets. */
export function servePasses(data: unknown): void {
  const message = data as Message;
  if (message.kind === "start") Atomics.store(message.started, 0, 1);
  if (message.kind === "plan") {
    const plan = { ...message.plan, program: revived(message.plan.program) };
    job = { ...message, plan, trays: message.buffers.map((buffer) => new Tray(buffer)) };
  }
  if (message.kind !== "segment" || !job) return;
  const { plan, used } = job;
  const tray = job.trays[message.tray];
  let state = FAILED;
  try {
    tray.totals(plan.size).set(totalRows(plan, tray.chunk(plan.size, used, message.rows), 0, message.rows));
    state = DONE;
  } finally {
    Atomics.store(tray.state, 0, state);
    Atomics.notify(tray.state, 0);
  }
}
