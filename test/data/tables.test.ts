import { expect, it } from "vitest";
import { toFrame } from "../../src/data/convert";
import { fit, fitAsync } from "../../src/index";
import { connection } from "../sql/duckdb";
import { evaluated } from "./evaluated";

it("takes a DuckDB result", async () => {
  const result = await connection.runAndReadAll(`SELECT i, (i / 4)::DECIMAL(5, 2) AS price, ['a'][i] AS g, [i] AS list,
    (9007199254740992 + i)::DECIMAL(38, 0) AS id, DATE '2024-01-01' AS day, TIMESTAMPTZ '2024-01-01 08:00+09' AS t FROM range(3) r (i)`);
  expect(["price", "g", "id"].map((name) => [...toFrame(result).get(name)])).toEqual([
    [0, 0.25, 0.5],
    [null, "a", null],
    ["9007199254740992", "9007199254740993", "9007199254740994"],
  ]);
  expect(fit("lm(i ~ price)", result, { onWarning: () => undefined }).coefficients.values[1]).toBeCloseTo(4, 12);
  expect(evaluated("weekdays(day)", result)).toEqual(["Monday", "Monday", "Monday"]);
  expect(() => evaluated("weekdays(t)", result)).toThrow(/no known calendar day/);
});

it("refuses a DuckDB result whose rows are not all read", async () => {
  const sql = "SELECT i AS y FROM range(10000) r (i)";
  await expect(fitAsync("lm(y ~ 1)", await connection.runAndReadUntil(sql, 1))).rejects.toThrow(/runAndReadAll/);
  await expect(fitAsync("lm(y ~ 1)", (await connection.run(sql)) as never)).rejects.toThrow(/runAndReadAll/);
});

it("takes a table of Arquero's shape", () => {
  const table = { numRows: () => 2, columnNames: () => ["x", "unused"], array: (name: string) => (name === "x" ? [1, undefined] : [{}, {}]) };
  expect(toFrame(table).get("x")).toEqual(Float64Array.of(1, NaN));
});

it("names the call that converts a frame of Polars' shape", () => {
  expect(() => toFrame({ writeIPC: () => new Uint8Array() })).toThrow("tableFromIPC(frame.writeIPC())");
});
