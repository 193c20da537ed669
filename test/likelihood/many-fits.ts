// A program for threads.test.ts. It prints the memory that large fits hold, as multiples of their columns' size.
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { lm, useWorkers } from "../../src";

const worker = new Worker("./worker.mjs");
let sharedPasses = 0;
const seen = new WeakSet();
/** Counts only the passes over columns that no earlier pass had. */
function postMessage(message) {
  const shared = message.description?.shared ?? [];
  if (shared.some((column) => !seen.has(column))) sharedPasses++;
  shared.forEach((column) => seen.add(column));
  worker.postMessage(message);
}
useWorkers(() => ({ postMessage }), 2);
await once(worker, "online");

const [ROWS, COLUMNS] = [500_000, 10];
const column = (j) => new Float64Array(ROWS).map((_, row) => Math.sin(row * (j + 1)));
const data = Object.fromEntries(Array.from({ length: COLUMNS }, (_, j) => [`x${j}`, column(j)]));
const before = process.memoryUsage().arrayBuffers;
const held = () => (process.memoryUsage().arrayBuffers - before) / (8 * ROWS * COLUMNS);
const fitOnce = () => void lm("x0 ~ .", { data });

let mostHeld = 0;
for (let fits = 0; sharedPasses < 40 && fits < 500; fits++) {
  fitOnce();
  mostHeld = Math.max(mostHeld, held());
}
for (let tries = 0; held() > 0.4 && tries < 200; tries++) await setTimeout(20).then(() => globalThis.gc());
console.log(JSON.stringify({ sharedPasses, mostHeld, left: held() }));
await worker.terminate();
