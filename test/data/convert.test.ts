import * as flechette from "@uwdata/flechette";
import * as arrow from "apache-arrow";
import { describe, expect, it } from "vitest";
import { createContext } from "../../src/context";
import { toColumn, toFrame } from "../../src/data/convert";
import { factor } from "../../src/data/factor";
import { findColumn, takeRows } from "../../src/data/frame";
import { numberText } from "../../src/data/number-text";

describe("rows and columns", () => {
  it("reads row objects, with absent keys as missing", () => {
    const frame = toFrame([{ x: 1, constructor: "a" }, { x: null, late: true }, { x: 3n }]);
    expect(frame.toJSON()).toEqual({
      columns: ["x", "constructor", "late"],
      values: [
        [1, "a", null],
        [null, null, true],
        [3, null, null],
      ],
    });
  });

  it("borrows a Float64Array, and hands out only copies", () => {
    const x = Float64Array.of(1, 2);
    expect(toColumn(x, "x")).toEqual({ kind: "number", values: x, borrowed: true });
    expect(toFrame({ x }).get("x")).not.toBe(x);
  });

  it("counts dates in days", () => {
    const day = new Date("1970-01-11");
    expect(toColumn([day, null], "day")).toMatchObject({ type: "date", values: Float64Array.of(10, NaN) });
    expect(toFrame({ day: [day] }).toRows()).toEqual([{ day }]);
  });

  it("converts only the columns that are used", () => {
    const frame = toFrame({ good: [1, 2], bad: [1, "two"] });
    expect(frame.get("good")).toEqual(Float64Array.of(1, 2));
    expect(() => frame.get("bad")).toThrow(/"bad" has the text "two" in row 2/);
  });

  it.each([
    [{ a: [1], b: [1, 2] }, /"a" has 1 values and "b" has 2/],
    [{ a: 1 }, /"a" must be an array/],
    [[{ a: 1 }, null], /Row 2/],
    [[[1, 2]], /Row 1/],
    ["a,b", /parseCsv/],
    [Promise.resolve([]), /Await/],
    [undefined, /not undefined/],
  ])("refuses %j", (data, message) => expect(() => toFrame(data)).toThrow(message));

  it("refuses an integer that would be rounded", () => {
    expect(() => toColumn([2n ** 53n + 1n], "id")).toThrow(/"id" has 9007199254740993 in row 1/);
  });

  it("doubts measurements left as text, and not a few numbered labels", () => {
    const texts = (label: (row: number) => number): string[] => Array.from({ length: 60 }, (_, i) => `${label(i)}`);
    expect(
      toColumn(
        texts((row) => row / 8),
        "x",
      ),
    ).toHaveProperty("doubt", expect.stringContaining("as.numeric(x)"));
    expect(
      toColumn(
        texts((row) => row % 12),
        "month",
      ),
    ).not.toHaveProperty("doubt");
  });

  it("finds a name in either composition, but in another case only in files", () => {
    const frame = toFrame({ ["Größe".normalize("NFD")]: [1] });
    expect(findColumn(frame, "Größe", createContext())).toBeDefined();
    expect(findColumn(frame, "größe", createContext())).toBeUndefined();
  });

  it("takes rows, with missing values for those that are not there", () => {
    const frame = takeRows(toFrame({ x: [1, 2], g: factor(["a", "b"]), t: ["u", "v"] }), [1, 5]);
    expect(frame.toJSON().values).toEqual([
      [2, "b", "v"],
      [null, null, null],
    ]);
  });
});

describe("factor", () => {
  it("sorts text as a dictionary does, and numbers by size", () => {
    expect(factor(["b", "Z", "é", "a", null]).levels).toEqual(["a", "b", "é", "Z"]);
    expect(factor([10, 2, NaN, 1e5])).toMatchObject({
      levels: ["2", "10", "1e+05"],
      codes: Int32Array.of(1, 0, -1, 2),
    });
  });

  it("keeps the given levels, and merges equal labels", () => {
    const made = factor([1, 2, 3, 4], { levels: [3, 2, 1], labels: ["high", "low", "low"] });
    expect(made).toMatchObject({ levels: ["high", "low"], codes: Int32Array.of(1, 1, 0, -1) });
  });

  it("drops a factor's unused levels and keeps its order", () => {
    const made = factor(factor(["a", "c"], { levels: ["c", "b", "a"], ordered: true }));
    expect(made).toMatchObject({ levels: ["c", "a"], ordered: true });
  });

  it("refuses labels that do not fit", () => {
    expect(() => factor([1, 2, 3], { labels: ["a", "b"] })).toThrow(/2 labels for 3 levels/);
    expect(() => factor([1], { levels: [1, 1] })).toThrow(/twice/);
  });
});

it.each([
  [1e5, "1e+05"],
  [123456, "123456"],
  [0.0001, "1e-04"],
  [0.00012, "0.00012"],
  [0.1 + 0.2, "0.3"],
  [1 / 3, "0.333333333333333"],
  [-1.5e-300, "-1.5e-300"],
  [-Infinity, "-Inf"],
])("writes %d as R does", (number, text) => expect(numberText(number)).toBe(text));

describe("Arrow tables", () => {
  const batch = (rows: number[]): arrow.Table => {
    const vector = <T>(values: T[], type: arrow.DataType): arrow.Vector =>
      arrow.vectorFromArray(
        rows.map((row) => values[row]),
        type,
      );
    return new arrow.Table({
      x: vector([1.5, null, 3.5], new arrow.Float64()),
      half: vector([1, 2, 0.5], new arrow.Float16()),
      count: vector([1n, 2n, 3n], new arrow.Int64()),
      some: vector([null, 5n, 6n], new arrow.Int64()),
      flag: vector([true, null, false], new arrow.Bool()),
      day: vector([new Date("2024-01-02"), null, new Date("2024-03-04")], new arrow.DateDay()),
      text: vector(["b", null, "a"], new arrow.Utf8()),
    });
  };
  const table = batch([0, 1]).concat(batch([2]));
  const types = {
    group: flechette.dictionary(flechette.utf8()),
    grade: flechette.dictionary(flechette.utf8(), flechette.int32(), true),
    price: flechette.decimal(10, 2),
  };
  const columns = { group: ["b", null, "a"], grade: ["low", "high", null], price: [1.25, null, -3.5] };
  const coded = flechette.tableToIPC(flechette.tableFromArrays(columns, { types, maxBatchRows: 2 }), {})!;

  describe.each([
    ["apache-arrow", (bytes: Uint8Array) => arrow.tableFromIPC(bytes)],
    ["flechette", (bytes: Uint8Array) => flechette.tableFromIPC(bytes)],
  ])("of %s", (_, read) => {
    it("keep their nulls and types over several batches", () => {
      expect(toFrame(read(arrow.tableToIPC(table))).toJSON().values).toEqual([
        [1.5, 1, 1, null, true, "2024-01-02", "b"],
        [null, 2, 2, 5, null, null, null],
        [3.5, 0.5, 3, 6, false, "2024-03-04", "a"],
      ]);
    });

    it("give text for a dictionary, a factor for an ordered one, and scaled decimals", () => {
      const frame = toFrame(read(coded));
      expect(frame.columnAt(0)).toEqual({ kind: "text", values: columns.group });
      expect(frame.columnAt(1)).toMatchObject({ levels: ["low", "high"], codes: Int32Array.of(0, 1, -1) });
      expect(frame.get("price")).toEqual(Float64Array.of(1.25, NaN, -3.5));
    });
  });
});
