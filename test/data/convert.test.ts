import { runInNewContext } from "node:vm";
import { describe, expect, it } from "vitest";
import { createContext } from "../../src/context";
import { toFrame } from "../../src/data/convert";
import { toColumn } from "../../src/data/to-column";
import { factor } from "../../src/data/factor";
import { findColumn, takeRows } from "../../src/data/frame";
import { numberText } from "../../src/data/number-text";
import { fit, fitAsync } from "../../src/index";
import { evaluated } from "./evaluated";

const near = (values: number[]): Float64Array => expect.toSatisfy((found: Float64Array) => found.length === values.length && values.every((value, i) => Math.abs(found[i] - value) < 1e-9));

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

  it("keeps whole numbers past 2^53 as labels", () => {
    const id = BigInt64Array.of(2n ** 53n, 2n ** 53n + 1n, 7n, 2n ** 53n);
    expect(toFrame({ id }).get("id")).toEqual(["9007199254740992", "9007199254740993", "7", "9007199254740992"]);
    expect(fit("lm(y ~ 0 + id)", { id, y: [1, 5, 9, 3] }).coefficients.values).toEqual(near([9, 2, 5]));
    expect(factor([1e15 + 1, 1e15 + 2]).levels).toEqual(["1000000000000001", "1000000000000002"]);
  });

  it("takes dates and arrays from another realm", () => {
    const frame = toFrame(runInNewContext("({ day: [new Date(864e5), null], x: Float64Array.of(0.5, 1) })"));
    expect(frame.columnAt(0)).toEqual({ kind: "number", type: "date", values: Float64Array.of(1, NaN) });
    expect(frame.columnAt(1)).toEqual({ kind: "number", values: Float64Array.of(0.5, 1) });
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

describe("rows that went through JSON", () => {
  it("have dates, with a slope for each day", () => {
    const rows = [0, 1, 3, 7].map((day) => ({ y: 2 * day + (day % 2), day: new Date(day * 864e5) }));
    const { values } = fit("lm(y ~ day)", rows).coefficients;
    expect(fit("lm(y ~ day)", JSON.parse(JSON.stringify(rows))).coefficients.values).toEqual(values);
    expect(toFrame({ day: ["1970-01-03", null, "", "1970-01-01 12:00"] }).columnAt(0)).toMatchObject({ values: Float64Array.of(2, NaN, NaN, 0.5) });
  });

  it.each([[["2024-01-01", "never"]], [["2024-01-01", "2024-02-30"]], [["2024-01", "2024-02"]]])("keep %j as text", (day) => {
    expect(toFrame({ day }).get("day")).toEqual(day);
  });

  it("keep the calendar of each time's offset", () => {
    const t = ["2024-01-01T23:30:00-05:00", "2024-07-01T00:30:00+09:00"];
    expect(evaluated("weekdays(t)", { t })).toEqual(["Monday", "Monday"]);
    expect(evaluated("weekdays(t)", { t: t.slice(1) })).toEqual(["Monday"]);
    expect(toFrame({ t }).get("t")).toEqual(t.map((text) => new Date(text)));
    const sameInstant = ["2024-01-01T08:00+09:00", "2023-12-31T23:00Z"];
    expect(() => evaluated("weekdays(t)", { t: sameInstant })).toThrow(/several offsets/);
  });

  it("are refused a bare predictor of many whole numbers, which a sample would miss", async () => {
    const rows = Array.from({ length: 1500 }, (_, i) => ({ y: i % 7, g: i % 2, age: `${i < 1200 ? 18 : i % 30}` }));
    expect(() => fit("lm(y ~ age)", rows)).toThrow(/as.numeric\(age\)/);
    await expect(fitAsync("lm(y ~ age)", () => [rows.slice(0, 5), rows.slice(5)])).rejects.toThrow(/as.numeric\(age\)/);
    for (const [term, count] of [["as.numeric(age)", 2], ["factor(age)", 30], ["interaction(age, g, drop = TRUE)", 31]] as const)
      expect(fit(`lm(y ~ ${term})`, rows).coefficients.names).toHaveLength(count);
  });
});
