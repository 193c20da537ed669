// node --expose-gc bench/growth.js: how time and memory grow with the rows, and with the number of fits.
import { fit } from "tildefit";
import { bestSeconds, figure, milliseconds, table } from "./peers.js";
import { random } from "./workloads.js";

const CALL = "glm(y ~ ., family = poisson)";
const COLUMNS = 10;

function rowsOf(count) {
  const draw = random(1);
  const xs = Array.from({ length: COLUMNS - 1 }, () => new Float64Array(count).map(draw.normal));
  const y = xs[0].map((x) => draw.poisson(Math.exp(0.3 * x)));
  return { y, ...Object.fromEntries(xs.map((x, j) => [`x${j + 1}`, x])) };
}

function megabytes() {
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 1e6;
}

const row = table("Rows", "Time, ms", "Memory that the model holds, over its columns'", "Left after it, MB");

function measure(count) {
  const data = rowsOf(count);
  const seconds = bestSeconds(() => fit(CALL, data).tidy());
  const before = megabytes();
  const models = [fit(CALL, data)];
  const held = megabytes() - before;
  models.pop();
  const share = held / ((8 * COLUMNS * count) / 1e6);
  const left = megabytes() - before;
  row(figure(count), milliseconds(seconds), share.toFixed(1), Math.max(0, left).toFixed(1));
}

[1e5, 1e6, 1e7].forEach(measure);

const data = rowsOf(3e4);
const sizes = [100, 1000].map((fits) => {
  for (let i = 0; i < fits; i++) fit(CALL, data).tidy();
  return megabytes();
});
console.log(`\n1,000 more fits grow the process by ${(sizes[1] - sizes[0]).toFixed(1)} MB`);
