import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import * as tf from "../../src";

type Cell = string | number | null;

const quietly = { onWarning: () => undefined };
const read = (path: string): string => readFileSync(path, "utf8");
const [setup, ...answers] = read("test/inference/means-answers.jsonl")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const options = { files: { read }, ...quietly };
const { variables } = tf.run(setup, {}, options);
const valueOf = (script: string): unknown => tf.run(script, variables, options).value;
const SPECIAL: Record<string, number> = { Inf: Infinity, "-Inf": -Infinity, NA: NaN };

describe("against R", () => {
  test.each(answers as { case: string; columns: Record<string, Cell[]> }[])("$case", ({ case: script, columns }) => {
    const isMatrix = script.startsWith("TukeyHSD");
    const frame = isMatrix ? `data.frame(row = rownames(v), v, check.names = FALSE)` : "as.data.frame(v)";
    const made = tf.run(`v <- ${script}; f <- ${frame}`, variables, options).variables;
    expect(tf.run("names(f)", made).value).toEqual(Object.keys(columns));
    Object.entries(columns).forEach(([column, expected], j) => {
      const isText = expected.some((cell) => typeof cell === "string" && !(cell in SPECIAL));
      const found = tf.run(`as.${isText ? "character" : "numeric"}(f[[${j + 1}]])`, made).value;
      const cells = typeof found === "object" ? Array.from(found as ArrayLike<Cell>) : [found];
      if (isText) return expect(cells).toEqual(expected);
      expect(cells).toHaveLength(expected.length);
      // R simulates the multivariate t, and its quantiles of the range and of Dunnett's statistic have four digits.
      const isEnd = /CL|lwr|upr/.test(column);
      const isSimulated = script.includes("consec") && (isEnd || column === "p.value");
      const tolerance = isSimulated
        ? 5e-3
        : script.includes("ref = 2") && isEnd
          ? 3e-4
          : script.includes("articles")
            ? 1e-5
            : 1e-6;
      expected.forEach((cell, row) => {
        const [own, wanted] = [(cells[row] ?? NaN) as number, SPECIAL[cell!] ?? cell];
        if (!Number.isFinite(wanted)) expect(own, column).toBe(wanted);
        else expect(Math.abs(own - wanted), `${column}: ${own}`).toBeLessThan(tolerance * (Math.abs(wanted) + 0.1));
      });
    });
  });
});
