import { serveCells } from "../data/csv/batches";
import { revived, type Program } from "../expr/program";
import { promptCollection, touchPages } from "../numeric/shared";
import { answer } from "../numeric/threads";
import { resultSize, totalRows } from "./fused";
import type { Plan } from "./plan";
import { TransferBuffer, type JobDescription, type Message, type Segment } from "./transfer";

/** A model's columns are freed only once each worker has collected its views of them, which it does after this pause. */
const PAUSE_MS = 3;
/** It waits longer after mapping new columns, since more of them or a pass will follow. */
const TOUCH_PAUSE_MS = 50;

let program: Program;
let job: (JobDescription & { readonly plan: Plan; readonly transfers: readonly TransferBuffer[] }) | undefined;
let pause: ReturnType<typeof setTimeout> | undefined;
let hasViews = false;

/** All that a worker does. Call it with each message that the worker gets. */
export function servePasses(data: unknown): void {
  const message = data as Message;
  if (message.kind === "start") Atomics.store(message.started, 0, 1);
  if (message.kind === "cells") serveCells(message);
  if (message.kind === "collect") dropViews();
  if (message.kind === "touch") touch(message.columns);
  if (message.kind === "plan") begin(message);
  if (message.kind === "segment") sumSegment(message);
  if (message.kind === "end") end(PAUSE_MS);
}

function end(pauseMs: number): void {
  clearTimeout(pause);
  [job, pause] = [undefined, setTimeout(dropViews, pauseMs)];
}

function touch(columns: readonly Float64Array[]): void {
  touchPages(columns);
  hasViews = true;
  end(TOUCH_PAUSE_MS);
}

function begin(message: Extract<Message, { kind: "plan" }>): void {
  const { plan, shared, copied } = message.description;
  if (message.program) program = revived(message.program);
  clearTimeout(pause);
  hasViews ||= shared.length > 0;
  const transfers = message.buffers.map((buffer) => new TransferBuffer(buffer));
  job = { plan: { ...plan, program }, shared, copied, transfers };
}

function dropViews(): void {
  if (hasViews) promptCollection();
  hasViews = false;
}

function sumSegment({ transfer: index, from, to }: Segment): void {
  if (!job) return;
  const { plan, shared, copied } = job;
  const transfer = job.transfers[index];
  answer(transfer.state, () => {
    const inPlace = shared.map((column) => column.subarray(from, to));
    const size = resultSize(plan, to - from);
    const chunk = transfer.chunk(size, copied, to - from, inPlace);
    totalRows(plan, chunk, 0, chunk.length, transfer.totals(size));
  });
}
