import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parseCsv, run, TildefitError } from "../../src/index";
import { expectedWarnings } from "./warnings";

type Cell = number | string | boolean | null;
type Named = { names: string[]; values: Cell[] };
type Table = { rows?: string[]; columns: string[]; values: Cell[][] };

interface Check {
  expr: string;
  tolerance: number;
  value?: Cell[] | Named | Table;
  /** For a large matrix: each column's sum over rows i of sqrt(i) times its entry. */
  digest?: { columns: string[]; sums: number[] };
}

/** A script with the answers that R, or the mathematics, gives. */
interface Case {
  id: string;
  data?: string | null;
  script: string;
  checks: Check[];
  prints?: string[];
  error?: string;
  /** A pattern for the warnings. Without one there must be none. For an empty one, see warnings.ts. */
  warning?: string;
}

/** The groups whose `error` may match the line of the script that a message quotes. */
const QUOTING_GROUPS = ["families", "glm", "hard", "inference", "mixture", "mle", "terms", "transforms"];

const read = (path: string): string => readFileSync(new URL(path, import.meta.url), "utf8");

/** Errors are relative, but an entry under a thousandth of the largest is judged at that size. */
function expectClose(actual: Cell[], expected: Cell[], tolerance: number, label: string): void {
  const sizes = expected.map((cell) => (typeof cell === "number" ? Math.abs(cell) : 0));
  const floor = Math.max(Math.max(...sizes) / 1000, expected.includes(0) ? 1e-6 : 0);
  const forgiven = actual.map((cell, i) => {
    const target = expected[i];
    const areNumbers = typeof cell === "number" && typeof target === "number";
    return areNumbers && Math.abs(cell - target) <= tolerance * Math.max(sizes[i], floor) ? target : cell;
  });
  expect(forgiven, label).toEqual(expected);
}

function expectAnswer(json: unknown, { expr, value, digest, tolerance }: Check): void {
  const table = json as Table;
  const column = ({ values }: Table, j: number): Cell[] => values.map((row) => row[j]);
  if (digest) {
    expect(table.columns, expr).toEqual(digest.columns);
    const weighted = (sum: number, cell: Cell, i: number): number => sum + Number(cell) * Math.sqrt(i + 1);
    const sums = digest.columns.map((_, j) => column(table, j).reduce(weighted, 0));
    expectClose(sums, digest.sums, tolerance, expr);
  } else if (value && "columns" in value) {
    expect(table.columns, expr).toEqual(value.columns);
    if (value.rows) expect(table.rows, expr).toEqual(value.rows);
    value.columns.forEach((name, j) => expectClose(column(table, j), column(value, j), tolerance, `${expr}: ${name}`));
  } else if (value && "names" in value) {
    expect((json as Named).names, expr).toEqual(value.names);
    expectClose((json as Named).values, value.values, tolerance, expr);
  } else {
    expectClose(
      Array.isArray(json) ? json : ((json as Named | null)?.values ?? [json as Cell]),
      value ?? [],
      tolerance,
      expr,
    );
  }
}

function runCase(group: string, { id, data, script, checks, prints = [], error, warning }: Case): void {
  const variables = data ? { d: parseCsv(read(`../data/${data}.csv`)) } : {};
  if (error) {
    // A message quotes the script, so it could match by accident where its reason does not.
    const field = QUOTING_GROUPS.includes(group) ? "message" : "reason";
    const refusal = { name: TildefitError.name, [field]: expect.stringMatching(new RegExp(error, "is")) };
    return expect(() => run(script, variables)).toThrow(expect.objectContaining(refusal));
  }
  const result = run(script, variables);
  const warnings = result.warnings.map(({ message }) => message).join(" | ");
  expect(warnings).toMatch(new RegExp(warning ?? "^$", "is"));
  const codes = new Set(result.warnings.map(({ code }) => code));
  if (warning === "") expect([...codes]).toEqual(expectedWarnings[`${group}/${id}`] ?? []);
  const lines = result.output.split("\n").map((line) => line.trim().replace(/\s+/g, " "));
  expect(
    prints.filter((line) => !lines.includes(line)),
    result.output,
  ).toEqual([]);
  for (const check of checks) expectAnswer(JSON.parse(JSON.stringify(run(check.expr, result.variables).value)), check);
}

for (const file of readdirSync(new URL("cases", import.meta.url))) {
  const group = file.replace(".jsonl", "");
  describe(group, () => {
    for (const line of read(`cases/${file}`).trim().split("\n")) {
      const one = JSON.parse(line) as Case;
      test(one.id, () => runCase(group, one));
    }
  });
}
