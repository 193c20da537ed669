// node bench/files.js [ROWS]: reads a CSV and a Parquet file beside Polars, and then fits each as a stream.
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { ask, benchFile, figure, hasPeers, milliseconds, python, table } from "./peers.js";

const rows = Number(process.argv[2] ?? 1e7);
/** Rows to read into memory, where all must fit. */
const HELD_ROWS = 1e6;
const FORMATS = [
  { name: "CSV", extension: "csv", options: "HEADER" },
  { name: "Parquet, Snappy", extension: "parquet", options: "COMPRESSION snappy" },
  { name: "Parquet, Zstandard", extension: "parquet", options: "COMPRESSION zstd" },
];

const simulated = (count) => `
  SELECT floor(random() * (3 + 2 * x1 + g))::INTEGER AS y, x1, x2, x3, x4, 'g' || g AS g, 'h' || h AS h
  FROM (
    SELECT ${[1, 2, 3, 4].map((j) => `round(${j} * random(), 6) AS x${j}`)},
      floor(5 * random())::INTEGER AS g, floor(20 * random())::INTEGER AS h
    FROM range(${count})
  )`;

const database = await (await DuckDBInstance.create(":memory:", { threads: "1" })).connect();

/** Calls `work` with the path of a temporary file of so many rows, and its size in MB. */
async function withFile({ extension, options }, count, work) {
  const folder = mkdtempSync(join(tmpdir(), "tildefit-bench-"));
  const file = join(folder, `rows.${extension}`);
  try {
    await database.run(`SELECT setseed(0.1); COPY (${simulated(count)}) TO '${file}' (${options})`);
    work(file, figure(statSync(file).size / 1e6));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const ours = (job, file) => ask(process.execPath, benchFile("files-side.js"), job, file);
const medianOfThree = (time) => milliseconds([time(), time(), time()].sort((a, b) => a - b)[1]);

const POLARS = `import sys, time, polars
read = polars.read_csv if sys.argv[1].endswith("csv") else polars.read_parquet
start = time.perf_counter(); read(sys.argv[1]); print(time.perf_counter() - start)`;

const readRow = table("File", "MB", "tildefit, ms", "Polars, ms");
for (const format of FORMATS) {
  await withFile(format, HELD_ROWS, (file, size) => {
    const own = medianOfThree(() => ours("read", file).seconds);
    readRow(format.name, size, own, hasPeers ? medianOfThree(() => ask(python, "-c", POLARS, file)) : "");
  });
}

const streamRow = table("File", "Rows", "MB", "Seconds", "Passes", "Peak memory, MB");
for (const format of FORMATS) {
  await withFile(format, rows, (file, size) => {
    const { seconds, passes, megabytes } = ours("stream", file);
    streamRow(format.name, figure(rows), size, figure(seconds, 2), passes, figure(megabytes));
  });
}
