import * as flechette from "@uwdata/flechette";
import * as arrow from "apache-arrow";
import { describe, expect, it } from "vitest";
import { toFrame } from "../../src/data/convert";
import { evaluated } from "./evaluated";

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

  it("may be slices", () => {
    const frame = toFrame(table.slice(1));
    expect([frame.get("some"), frame.get("day")]).toEqual([Float64Array.of(5, 6), [null, new Date("2024-03-04")]]);
  });

  it("keep the calendar of their zone and their durations when the clocks change", () => {
    // 23:30 on Saturday and 00:30 on Monday in New York, which lost an hour between them.
    const times = [Date.parse("2024-03-10T04:30Z"), Date.parse("2024-03-11T04:30Z")];
    const types = { t: flechette.timestamp(flechette.TimeUnit.SECOND, "America/New_York") };
    const data = flechette.tableFromArrays({ t: times }, { types });
    expect(evaluated("weekdays(t)", data)).toEqual(["Saturday", "Monday"]);
    expect(evaluated("weekdays(t + 1)", data)).toEqual(["Monday", "Tuesday"]);
    expect(evaluated("as.character(as.Date(t))", data)).toEqual(["2024-03-09", "2024-03-11"]);
    expect(evaluated('t < "2024-03-10"', data)).toEqual([true, false]);
    expect(evaluated("round(24 * (t - min(t)), 6)", data)).toEqual([0, 24]);
  });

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

    it("give a factor for a dictionary of numbers, and dates for one of dates", () => {
      const day = new Date("2024-01-02");
      const types = { dose: flechette.dictionary(flechette.float64()), day: flechette.dictionary(flechette.dateDay()) };
      const table = flechette.tableFromArrays({ dose: [10, null, 2.5], day: [day, null, day] }, { types });
      const frame = toFrame(read(flechette.tableToIPC(table, {})!));
      expect(frame.columnAt(0)).toMatchObject({ levels: ["2.5", "10"], codes: Int32Array.of(1, -1, 0) });
      expect(frame.get("day")).toEqual([day, null, day]);
    });

    it("give text for a dictionary, a factor for an ordered one, and scaled decimals", () => {
      const frame = toFrame(read(coded));
      expect(frame.columnAt(0)).toEqual({ kind: "text", values: columns.group });
      expect(frame.columnAt(1)).toMatchObject({ levels: ["low", "high"], codes: Int32Array.of(0, 1, -1) });
      expect(frame.get("price")).toEqual(Float64Array.of(1.25, NaN, -3.5));
    });
  });
});
