import { parquetWriteBuffer } from "hyparquet-writer";
import { appendFileSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, describe, expect, it, vi } from "vitest";
import { createContext, type ContextOptions, type Progress } from "../../src/context";
import { DataFrame, takeRows } from "../../src/data/frame";
import { csvFile, readCsv } from "../../src/node/csv";
import { parquetFile, readParquet } from "../../src/node/parquet";
import { toStream } from "../../src/stream/to-stream";
import { useCsvFiles } from "../../src/stream/use-csv-files";
import { runAsync } from "../../src/task";

useCsvFiles();

const folder = mkdtempSync(join(tmpdir(), "tildefit-test-"));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name: string, content: string | Uint8Array): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** A copy, since a chunk's memory is used again. */
function copyOf(chunk: DataFrame): DataFrame {
  const rows = [...Array(chunk.rowCount).keys()];
  const columns = chunk.names.map((_, index) => takeRows(chunk.columnAt(index), rows));
  return new DataFrame(chunk.names, columns, chunk.rowCount, chunk.origin);
}

/** The chunks of the second of two passes. */
async function chunksOf(source: unknown, options: ContextOptions = {}, between?: () => void): Promise<DataFrame[]> {
  const open = await runAsync(toStream(source)!.open(createContext(options)));
  const chunks: DataFrame[] = [];
  try {
    await runAsync(open.scan(open.names, () => undefined));
    between?.();
    await runAsync(open.scan(open.names, (chunk) => chunks.push(copyOf(chunk))));
  } finally {
    await runAsync(open.close());
  }
  return chunks;
}

const rowsOf = async (source: unknown): Promise<object[]> =>
  (await chunksOf(source)).flatMap((chunk) => chunk.toRows());
const lines = (count: number, line: (row: number) => string): string =>
  Array.from({ length: count }, (_, row) => `${line(row)}\n`).join("");

const BIG = `x,g\n${lines(150_000, (row) => `${row / 4},${row % 3 ? "a" : ""}`)}1,Zürich\n`;
const big = save("big.csv", BIG);

describe("CSV streams", () => {
  it.each([
    ["a path", () => csvFile(big)],
    ["gzip", () => csvFile(save("big.csv.gz", gzipSync(BIG)))],
    ["Windows-1252", () => csvFile(save("latin.csv", Buffer.from(BIG, "latin1")), { encoding: "latin1" })],
    ["a File", () => new File([BIG], "big.csv")],
    ["a gzipped File", () => new File([gzipSync(BIG)], "big.csv.gz")],
  ])("give the rows of the whole file from %s", async (_, source) => {
    expect(JSON.stringify(await rowsOf(source())) === JSON.stringify(readCsv(big).toRows())).toBe(true);
  });

  it.each([
    ["empty, then numbers", "", "2.5"],
    ["empty, then text", "", "late"],
    ["numbers, then a word", "007", "late"],
    ["whole numbers, then a decimal comma", "12", "2,5"],
    ["dates whose order shows late", "01/02/2024", "02/13/2024"],
  ])("decide a column's kind from all rows: %s", async (_, early, late) => {
    const path = save("late.tsv", `x\ty\n${lines(40_000, () => `${early}\t1`)}${late}\t1\n`);
    const [streamed] = await chunksOf(csvFile(path));
    expect(streamed.columnAt(0)).toEqual(readCsv(path).columnAt(0));
  });

  it("join files by the names of their columns", async () => {
    const paths = [save("a.csv", "x,g\n1,a\n"), save("empty.csv", "x,g\n"), save("b.csv", "g;x\nb;2,5\n")];
    const rows = [
      { x: 1, g: "a" },
      { x: 2.5, g: "b" },
    ];
    expect(await rowsOf(csvFile(paths))).toEqual(rows);
    expect(await rowsOf(paths.map((path) => csvFile(path)))).toEqual(rows);
    await expect(rowsOf(csvFile([paths[0], save("c.csv", "x\n1\n")]))).rejects.toThrow(/c\.csv.*no column "g"/);
  });

  it("report progress, stop when cancelled, and leave no file behind", async () => {
    const scratch = mkdtempSync(join(folder, "scratch-"));
    vi.stubEnv("TMPDIR", scratch);
    const seen: Progress[] = [];
    await chunksOf(csvFile(big), { onProgress: (progress) => seen.push(progress) });
    expect(seen[0]).toMatchObject({ stage: "reading", pass: 1 });
    expect(seen.at(-1)).toEqual({ stage: "fitting", pass: 3, rows: 150_001, fraction: 1 });
    const control = new AbortController();
    const cancelled = chunksOf(csvFile(big), { signal: control.signal, onProgress: () => control.abort() });
    await expect(cancelled).rejects.toMatchObject({ code: "cancelled" });
    vi.unstubAllEnvs();
    expect(readdirSync(scratch)).toEqual([]);
  });

  it("refuse a file that changes, is absent or is cut short", async () => {
    const path = save("changing.csv", "x\n1\n");
    const changing = chunksOf(csvFile(path), {}, () => appendFileSync(path, "2\n"));
    await expect(changing).rejects.toMatchObject({ code: "source-changed" });
    await expect(rowsOf(csvFile(join(folder, "absent.csv")))).rejects.toThrow(/absent\.csv: There is no such file/);
    await expect(rowsOf(csvFile(save("cut.csv.gz", gzipSync(BIG).subarray(0, 99_000))))).rejects.toThrow(/cut short/);
  });
});

describe("a function that gives chunks", () => {
  it("gives a column its kind also where it is all missing", async () => {
    const chunks = await chunksOf(async function* () {
      yield* [[{ g: null, x: 1 }], [], { g: ["a"], x: [2] }, [{ x: 3 }]];
    });
    expect(chunks.map((chunk) => chunk.columnAt(0))).toEqual(
      [null, "a", null].map((value) => ({ kind: "text", values: [value] })),
    );
  });

  it("may give the same rows in another order, but not other rows", async () => {
    const source =
      (...passes: object[][]) =>
      () =>
        passes.shift()!;
    const first = [{ x: [1, 2], g: ["a", "b"] }];
    expect(await rowsOf(source(first, [[{ x: 2, g: "b" }], [{ x: 1, g: "a" }]]))).toHaveLength(2);
    for (const second of [[], [...first, ...first], [{ x: [2, 1], g: ["a", "b"] }]]) {
      await expect(rowsOf(source(first, second))).rejects.toMatchObject({ code: "source-changed" });
    }
  });

  it("must not change a column's kind", async () => {
    await expect(rowsOf(() => [{ x: [1] }, { x: ["a"] }])).rejects.toThrow(/"x" holds text in the chunk from row 2/);
  });

  it("is abandoned when it stalls past the time limit", async () => {
    const stalling = async function* () {
      yield { x: [1] };
      await new Promise(() => undefined);
    };
    await expect(chunksOf(stalling, { timeoutMs: 20 })).rejects.toMatchObject({ code: "timeout" });
  });

  it("is told apart from rows in memory, and from an iterable that cannot start again", () => {
    for (const data of [[], [{ kind: "a" }], { kind: ["stream"] }]) expect(toStream(data)).toBeUndefined();
    expect(() => toStream((async function* () {})())).toThrow(/Pass a function/);
  });
});

describe("Parquet", () => {
  const columns = {
    count: [1n, null, 3n],
    g: [null, null, "a"],
    x: [0.5, 1.5, 2.5],
    day: [new Date("2024-01-02"), null, new Date("2024-03-04")],
  };
  const columnData = Object.entries(columns).map(([name, data]) => ({ name, data }));
  const bytes = new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: 2 }));
  const path = save("rows.parquet", bytes);
  const rows = [1, null, 3].map((count, i) => ({ count, g: columns.g[i], x: columns.x[i], day: columns.day[i] }));

  it("is read whole, or by row groups from paths and blobs", async () => {
    expect((await readParquet(path)).toRows()).toEqual(rows);
    expect(await rowsOf(parquetFile([path, new Blob([bytes])]))).toEqual([...rows, ...rows]);
    expect((await chunksOf(parquetFile(path))).map((chunk) => chunk.columnAt(1).kind)).toEqual(["text", "text"]);
  });

  it("keeps apart many row groups of uneven sizes", async () => {
    const many = Array.from({ length: 900 }, (_, row) => ({ x: row / 8, g: `g${row % 7}` }));
    const columnData = (["x", "g"] as const).map((name) => ({ name, data: many.map((row) => row[name]) }));
    const uneven = parquetWriteBuffer({ columnData, rowGroupSize: [100, 50, 300, 20, 30, 250] });
    expect(await rowsOf(parquetFile(uneven))).toEqual(many);
  });

  it("is refused when its pages are damaged", async () => {
    const whole = new Uint8Array(parquetWriteBuffer({ columnData: [{ name: "x", data: columns.x }] }));
    const damaged = whole.fill(0, 4, 24).buffer;
    await expect(rowsOf(parquetFile(damaged))).rejects.toThrow(/column "x": Its pages end/);
  });

  it("is refused at once when a page claims a billion values", async () => {
    const columnData = [{ name: "x", data: Array.from({ length: 21 }, (_, row) => Math.sin(row)) }];
    const bytes = new Uint8Array(parquetWriteBuffer({ columnData, codec: "UNCOMPRESSED" }));
    // In Thrift, 21 is the byte 42, and 2^30 takes four more, by which the size of the page before it is cut.
    const count = bytes.indexOf(42);
    bytes.copyWithin(count + 4, count, count + 100).set([0x80, 0x80, 0x80, 0x80, 0x08], count);
    bytes[count - 4] -= 2 * 4;
    await expect(rowsOf(parquetFile(bytes.buffer))).rejects.toThrow(/column "x": A page has 1073741824 values/);
  });

  it("is read with other codecs", async () => {
    const compressors = { GZIP: (input: Uint8Array) => gzipSync(input) };
    expect(await rowsOf(parquetFile(parquetWriteBuffer({ columnData, codec: "GZIP", compressors })))).toEqual(rows);
  });

  it("is refused when it changes between passes", async () => {
    const path = save("changing.parquet", bytes);
    const rewrite = (): void => writeFileSync(path, new Uint8Array(parquetWriteBuffer({ columnData })));
    await expect(chunksOf(parquetFile(path), {}, rewrite)).rejects.toMatchObject({ code: "source-changed" });
  });

  it("names a file that is not Parquet", async () => {
    await expect(readParquet(big)).rejects.toMatchObject({ code: "bad-file", message: /big\.csv/ });
  });
});
