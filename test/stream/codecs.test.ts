import { DuckDBInstance } from "@duckdb/node-api";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { readParquet } from "../../src/node/parquet";

const folder = mkdtempSync(join(tmpdir(), "tildefit-"));
afterAll(() => rmSync(folder, { recursive: true }));
const database = await (await DuckDBInstance.create(":memory:")).connect();

const ROWS = 6144;
// Of three row groups, the first lacks no row of `late`, the second lacks all, and the third lacks only its last.
const isLate = (i) => (i >= 2048 && i < 4096) || i === ROWS - 1;
const query = `SELECT i / 8 AS x, 'g' || i % 3 AS g, if(i // 2048 = 1 OR i = ${ROWS - 1}, NULL, i) AS late FROM range(${ROWS}) t(i)`;

async function written(codec) {
  const path = join(folder, `${codec}.parquet`);
  await database.run(`COPY (${query}) TO '${path}' (COMPRESSION '${codec}', ROW_GROUP_SIZE 2048)`);
  return path;
}

it.each(["uncompressed", "snappy", "zstd", "gzip", "brotli", "lz4_raw"])("reads Parquet in %s", async (codec) => {
  const frame = await readParquet(await written(codec));
  const rows = [...Array(ROWS).keys()];
  expect(frame.get("x")).toEqual(Float64Array.from(rows, (i) => i / 8));
  expect(frame.get("g")).toEqual(rows.map((i) => `g${i % 3}`));
  expect(frame.get("late")).toEqual(Float64Array.from(rows, (i) => (isLate(i) ? NaN : i)));
});

it("refuses a damaged Zstandard page, and still reads the other columns", async () => {
  const bytes = readFileSync(await written("zstd"));
  // The magic number of a frame, from RFC 8878.
  const frameStart = bytes.indexOf(Buffer.from([0x28, 0xb5, 0x2f, 0xfd]));
  const frame = await readParquet(new Blob([bytes.fill(0xff, frameStart + 8, frameStart + 40)]));
  expect(() => frame.get("x")).toThrow(/column "x"/);
  expect(frame.get("g").at(-1)).toBe("g2");
});
