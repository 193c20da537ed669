import * as flechette from "@uwdata/flechette";
import * as arrow from "apache-arrow";
import { parquetWriteBuffer } from "hyparquet-writer";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { createContext } from "../../src/context";
import { toFrame } from "../../src/data/convert";
import { takeRows, type DataFrame } from "../../src/data/frame";
import { factor, fit, fitAsync } from "../../src/index";
import { parquetFile, readParquet } from "../../src/node/parquet";
import { runAsync } from "../../src/task";
import { evaluated } from "../data/evaluated";

/** `write.py` there has the values. */
const fixture = (name: string): string => `test/fixtures/formats/${name}`;
const bytesOf = (name: string): Uint8Array => new Uint8Array(readFileSync(fixture(`${name}.arrows`)));
const everyOption = { useBigInt: true, useBigIntTimestamp: true, useDecimalInt: true, useDate: true };

const PRICES = [-1.25, NaN, 0.1, -70000.01];
const IDS = ["100000", null, "9007199254740993", "9007199254740992"];
const DAYS = [new Date("1969-12-31"), null, new Date("1970-01-11"), new Date("1969-12-31")];
const TYPES = {
  decimal32: PRICES,
  decimal64: PRICES,
  decimal128: PRICES,
  decimal256: PRICES,
  id: IDS,
  decimalId: IDS,
  hash: ["1", null, "18446744073709551615", "18446744073709551614"],
  signed: [-(2 ** 40) - 1, NaN, -1, 2 ** 53 - 1],
  unsigned: [2 ** 32 - 1, NaN, 0, 1],
  half: [1.5, NaN, -2, 0],
  flag: [true, null, false, true],
  day: DAYS,
  nanoseconds: DAYS,
  wait: [2 ** 60, NaN, 0, 1],
  nothing: [null, null, null, null],
};

describe.each<[string, (name: string) => DataFrame | Promise<DataFrame>]>([
  ["Parquet", (name) => readParquet(fixture(`${name}.parquet`))],
  ["apache-arrow", (name) => toFrame(arrow.tableFromIPC(bytesOf(name)))],
  ["flechette", (name) => toFrame(flechette.tableFromIPC(bytesOf(name)))],
  ["flechette with every option", (name) => toFrame(flechette.tableFromIPC(bytesOf(name), everyOption))],
])("%s", (_, read) => {
  it("has the values of each type, and refuses only the column of another", async () => {
    const frame = await read("types");
    expect(Object.fromEntries(Object.keys(TYPES).map((name) => [name, [...frame.get(name)]]))).toEqual(TYPES);
    expect(() => frame.get("list")).toThrow(/Column "list"/);
  });

  it("keeps pandas' categories and zones", async () => {
    const frame = await read("pandas");
    expect([1, 2, 3].map((index) => frame.columnAt(index))).toMatchObject([
      { levels: ["placebo", "unused", "drug"], codes: Int32Array.of(2, 0, -1, 2), ordered: false },
      { levels: ["low", "high"], codes: Int32Array.of(1, 0, 0, 1), ordered: true },
      { levels: ["4", "6", "10"], codes: Int32Array.of(2, 0, 1, 0) },
    ]);
    expect(evaluated("weekdays(time)", frame)).toEqual(["Monday", "Tuesday", "Wednesday", "Thursday"]);
    expect(frame.get("time")[0]).toEqual(new Date("2023-12-31T23:00Z"));
  });

  it("keeps pandas' index out of the dot", async () => {
    const frame = await read("indexed");
    expect(fit("lm(y ~ .)", frame).coefficients.names).toEqual(["(Intercept)", "x"]);
    expect(fit("lm(y ~ . + id)", frame).coefficients.names).toEqual(["(Intercept)", "x", "id"]);
  });

  it("has a factor for Polars' Enum, and text for its Categorical", async () => {
    const frame = await read("polars");
    expect([frame.columnAt(0), frame.columnAt(1)]).toMatchObject([
      { levels: ["placebo", "é;", "drug"], codes: Int32Array.of(2, 0, -1, 2), ordered: false },
      { kind: "text", values: ["b", "a", null, "b"] },
    ]);
  });
});

describe("a Parquet stream", () => {
  it("has the same values, though only its last row group shows that a column is labels", async () => {
    const found: Record<string, unknown[]> = {};
    const open = await runAsync(parquetFile(fixture("types.parquet")).open(createContext()));
    const collect = (chunk: DataFrame): void =>
      chunk.names.forEach((name) => (found[name] ??= []).push(...chunk.get(name)));
    await runAsync(open.scan(Object.keys(TYPES), collect));
    await runAsync(open.close());
    expect(found).toEqual(TYPES);
  });

  it("keeps the baseline, the zone and the index", async () => {
    const pandas = parquetFile(fixture("pandas.parquet"));
    const quietly = { onWarning: () => undefined };
    expect((await fitAsync("lm(y ~ arm)", pandas, quietly)).coefficients.values[1]).toBeCloseTo(3, 12);
    const mondays = await fitAsync('lm(y ~ 1, subset = weekdays(time) == "Monday")', pandas, quietly);
    expect(mondays.coefficients.values[0]).toBeCloseTo(3, 12);
    const dotted = await fitAsync("lm(y ~ .)", parquetFile(fixture("indexed.parquet")));
    expect(dotted.coefficients.names).toEqual(["(Intercept)", "x"]);
  });
});

const parquetOf = (columns: Record<string, unknown[]>): Uint8Array<ArrayBuffer> =>
  new Uint8Array(parquetWriteBuffer({ columnData: Object.entries(columns).map(([name, data]) => ({ name, data })) }));

it("has as levels only the labels of the rows in hand", async () => {
  const frame = await readParquet(parquetOf({ y: [1, 2, 3, 4, 6], g: ["c", "b", "new", null, "c"] }).buffer);
  const model = fit("lm(y ~ g)", takeRows(frame, [0, 1, 3, 4]));
  expect(model.coefficients.names).toEqual(["(Intercept)", "gc"]);
  expect(model.predict(takeRows(frame, [4]))[0]).toBeCloseTo(3.5, 12);
  expect(() => model.predict(frame)).toThrow(/"new" in row 3/);
  expect(factor(frame.columnAt(1)).codes).toEqual(Int32Array.of(1, 0, 2, -1, 1));
  expect(frame.get("g")).toEqual(["c", "b", "new", null, "c"]);
});

it("refuses binary values that are not text", async () => {
  const frame = await readParquet(parquetOf({ key: [Uint8Array.of(0xfe), Uint8Array.of(0xff)] }).buffer);
  expect(() => frame.get("key")).toThrow(/column "key".*utf-8/);
});

it("counts a Parquet file's rows by its row groups", async () => {
  const bytes = Buffer.from(parquetOf({ y: [1.5, 2.5, 3.5] }));
  // In the footer's Thrift, the file's count of 3 comes just before the list of row groups.
  const count = bytes.indexOf(Uint8Array.of(0x16, 6, 0x19, 0x1c));
  expect(count).toBeGreaterThan(0);
  bytes[count + 1] = 0;
  expect((await readParquet(new Blob([bytes]))).get("y")).toEqual(Float64Array.of(1.5, 2.5, 3.5));
});

describe("a partitioned folder", () => {
  const root = mkdtempSync(join(tmpdir(), "tildefit-test-"));
  afterAll(() => rmSync(root, { recursive: true }));
  const folder = join(root, "run=1");
  function save(name: string, content: string | Uint8Array): string {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }
  const paths = [
    save("year=9/site=S%C3%A3o%2F1/part-0.parquet", parquetOf({ y: [1.5, 2.5] })),
    save("year=10/site=01/000000_0", parquetOf({ y: [5] })),
    save("year=10/site=__HIVE_DEFAULT_PARTITION__/part-0.snappy.parquet", parquetOf({ y: [7] })),
  ].sort();
  for (const name of ["_SUCCESS", "year=9/.part-0.parquet.crc", "README.md"]) save(name, "");
  const rows = [
    { y: 1.5, year: 9, site: "São/1" },
    { y: 2.5, year: 9, site: "São/1" },
    { y: 5, year: 10, site: "01" },
    { y: 7, year: 10, site: null },
  ];

  it("has a column for each key below it", async () => {
    for (const input of [folder, paths]) {
      expect((await readParquet(input)).toRows().sort((a, b) => +a.y! - +b.y!)).toEqual(rows);
      expect((await fitAsync("lm(y ~ year)", parquetFile(input))).coefficients.values[1]).toBeCloseTo(4, 10);
    }
    expect((await readParquet(paths[0])).names).toEqual(["y"]);
  });

  it("is refused if it is empty, has a log, or disagrees on a type", async () => {
    await expect(readParquet(dirname(save("../empty/_SUCCESS", "")))).rejects.toThrow(/no Parquet files/);
    await expect(readParquet(join(save("../delta/_delta_log/0.json", ""), "../.."))).rejects.toThrow(/deleted rows/);
    const frame = await readParquet([paths[0], save("../text.parquet", parquetOf({ y: ["a"] }))]);
    expect(() => frame.get("y")).toThrow(/text\.parquet.*"y" holds text/);
  });
});
