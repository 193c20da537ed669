import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { DataFrame, parseCsv, run } from "../../../src";
import { cellAt, type Cell } from "../../../src/data/column";
import { plainColumns } from "../../../src/data/frame";

interface Answers {
  name: string;
  data: string;
  script: string;
  tables: Record<string, Record<string, Cell[]>>;
}

const read = (path: string): string => readFileSync(new URL(path, import.meta.url), "utf8");
const answers = JSON.parse(read("answers.json")) as Answers[];

/** R differentiates by finite differences, whose error a p-value magnifies. */
const toleranceOf = (column: string): number => (/^(p|s)\.value|^Pr/.test(column) ? 2e-2 : 2e-3);

describe.each(answers)("$name", ({ data, script, tables }) => {
  const quietly = { onWarning: () => undefined };
  const { variables } = run(script, { d: parseCsv(read(`../../data/${data}.csv`)) }, quietly);

  test.each(Object.entries(tables))("%s", (call, table) => {
    const frame = run(`e <- as.data.frame(${call})`, variables, quietly).variables.e as DataFrame;
    const columns = new Map(plainColumns(frame).map(({ name, column }) => [name, column]));
    const names = [...columns.keys()].filter((name) => !name.startsWith("predicted"));
    const isByRow = names.includes("rowid");
    // The rows' own columns follow the tests, in an order that R does not keep to.
    const leading = (all: string[]): string[] => (isByRow ? all.slice(0, all.indexOf("conf.high") + 1) : all);
    expect(leading(names)).toEqual(leading(Object.keys(table)));
    for (const [name, expected] of Object.entries(table)) {
      expect(names).toContain(name);
      expect(frame.rowCount).toBe(expected.length);
      expected.forEach((cell, row) => {
        const actual = cellAt(columns.get(name)!, row);
        if ((name === "df" || name === "s.value") && cell === null) return expect(actual).toBe(Infinity);
        if (typeof cell !== "number") return expect(String(actual), name).toBe(String(cell));
        const floor = name.startsWith("conf") ? Math.abs(table.estimate[row] as number) : name === "p.value" ? 1e-5 : 0;
        const error = Math.abs(Number(actual) - cell) / (Math.abs(cell) + floor || 1);
        expect(error, `${name} in row ${row + 1}: ${actual} for ${cell}`).toBeLessThan(toleranceOf(name));
      });
    }
  });
});
