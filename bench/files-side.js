// node files-side.js read|stream FILE: tildefit's side of files.js, in a new process.
import { readFileSync } from "node:fs";
import { fitAsync } from "tildefit";
import { csvFile, readCsv } from "tildefit/node";
import { parquetFile, readParquet } from "tildefit/parquet";

const [job, file] = process.argv.slice(2);
const [read, stream] = file.endsWith(".csv") ? [readCsv, csvFile] : [readParquet, parquetFile];
let passes = 0;

const start = performance.now();
if (job === "read") {
  const frame = await read(file);
  // A column is decoded when it is first used.
  frame.names.forEach((_, index) => frame.columnAt(index));
} else {
  // The first pass decodes the file.
  await fitAsync("glm(y ~ ., poisson)", stream(file), { onProgress: ({ pass }) => (passes = pass - 1) });
}
const seconds = (performance.now() - start) / 1000;
console.log(JSON.stringify({ seconds, passes, megabytes: peakKilobytes() / 1000 }));

/** Linux counts in `maxRSS` what the parent process held. */
function peakKilobytes() {
  if (process.platform !== "linux") return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]);
}
