import { describe, expect, test } from "vitest";
import { createContext } from "../../src/context";
import type { OpenStream } from "../../src/data/chunked";
import { toFrame } from "../../src/data/convert";
import { factor } from "../../src/data/factor";
import { takeRows, type DataFrame } from "../../src/data/frame";
import { denseColumns } from "../../src/design/design";
import { prepare, type Prepared } from "../../src/design/prepare";
import { frameFromJson, frameToJson } from "../../src/design/save";
import { sourceOf } from "../../src/design/source";
import { TildefitError } from "../../src/errors";
import { parseExpression as code } from "../../src/parser/parse";
import { runSync } from "../../src/task";
import { design, expectClose, expected, namesOf, onNewRows, prepared, specOf } from "./helpers";

const rows = design.toRows();
const beyond = rows.slice(0, 4).map((row, i) => ({ ...row, x: [-1, 1.5, 5, 14][i], z: [-5, 0, 0.3, 4][i] }));

/** The training matrix, column after column. */
function scanned(result: Prepared): number[] {
  const columns: number[][] = result.designs[0].columns.map(() => []);
  runSync(
    result.scan((chunk) =>
      denseColumns(result.designs[0], result.frame, chunk, createContext()).forEach((part, j) =>
        columns[j].push(...part),
      ),
    ),
  );
  return columns.flat();
}

const learning = [
  "~ I(x - mean(x)) + I(z / sd(z)) + I(x / max(x)) + I(x / length(a))",
  "~ scale(x) + I(scale(x)^2) + poly(z, 3)[, 2] + poly(x, z, degree = 2)",
  "~ as.numeric(factor(g)) + cbind(factor(k), x) + addNA(a)",
  "~ cut(x, 3) * b + ns(x, knots = c(3, 6)) + bs(z)",
  '~ interaction(a, l, drop = TRUE) + I(ordered(g) > "Banana") + factor(k, labels = c("s", "m", "l"))',
  '~ relevel(factor(g), "Date") + C(a, sum) + paste(b, l) + months(as.Date(30 * k))',
];

describe("new rows", () => {
  test.each(expected.newRows)("of $formula are as in R", ({ formula, names, values }) => {
    const result = prepared(formula, design, { keepUnusedLevels: true });
    expect(namesOf(result)).toEqual(names);
    expectClose(onNewRows(result, beyond), values);
  });

  test.each([...learning, "~ I(x > median(x)) + cut(z, quantile(z), include.lowest = TRUE)"])(
    "one at a time, and after saving, repeat the fit of %s",
    (formula) => {
      const result = prepared(formula, design);
      const loaded = frameFromJson(JSON.parse(JSON.stringify(frameToJson(result))));
      const byRow = rows.map((row) => onNewRows(loaded, [row]));
      expect(namesOf(result).flatMap((_, j) => byRow.map((values) => values[j]))).toEqual(scanned(result));
    },
  );

  test("are raw, whatever was declared", () => {
    const declarations = [
      { name: "k", expr: code('factor(k, labels = c("s", "m", "l"))') },
      { name: "idle", expr: code("nothing + 1") },
    ];
    const result = prepared("~ k", design, { declarations });
    expect(onNewRows(result, { k: [10, null] })).toEqual([1, 1, 0, NaN, 1, NaN]);
    expect(() => onNewRows(result, { k: [3] })).toThrow(/k is "3" in row 1/);
  });

  test.each([
    ["~ x", { x: ["heavy"] }, /a number as x.*"heavy"/],
    ["~ g", { g: ["aple"] }, /"aple".*"apple"/],
    ["~ as.numeric(factor(g))", { g: ["fig"] }, /"fig"/],
    ["~ cumsum(x)", { x: [1] }, /cumsum\(x\) cannot be computed for new rows/],
  ])("that %s cannot take are refused", (formula, data, message) => {
    expect(() => onNewRows(prepared(formula, design), data)).toThrow(message);
  });
});

describe("a user's function", () => {
  const functions = {
    logistic: (x: Float64Array, shift: number) => x.map((value) => value + shift),
    capped: (x: Float64Array) => x.map((value) => Math.min(value, x.toSorted().at(-2) ?? value)),
  };

  test("predicts if it is row-wise, and hides no built-in from other terms", () => {
    const result = prepared("~ 0 + logistic(x, 1) + plogis(x)", design, {}, { functions });
    expect(onNewRows(result, { x: [0] })).toEqual([1, 0.5]);
    const loaded = frameFromJson(frameToJson(result));
    expect(onNewRows(loaded, { x: [0] }, { functions })).toEqual([1, 0.5]);
    expect(() => onNewRows(loaded, { x: [0] })).toThrow(/your function logistic/);
  });

  test("only fits if it looks at other rows", () => {
    const result = prepared("~ capped(x)", design, {}, { functions });
    expect(() => onNewRows(result, { x: [0] }, { functions })).toThrow(/cannot be computed for new rows/);
  });
});

describe("a stream", () => {
  function streamed(formula: string, chunks: DataFrame[]): Prepared {
    const stream: OpenStream = {
      names: chunks[0].names,
      fromFile: false,
      *scan(_, visit) {
        chunks.reduce((first, chunk) => (visit(chunk, first), first + chunk.rowCount), 0);
      },
      *head(_, visit) {
        visit(chunks[0]);
      },
      *close() {},
    };
    return runSync(prepare(specOf(formula, { subset: code("k != 0") }), sourceOf(stream), createContext()));
  }
  const sorted = toFrame(rows.toSorted((a, b) => String(b.g).localeCompare(String(a.g)) || Number(b.k) - Number(a.k)));
  const chunks = Array.from({ length: 10 }, (_, chunk) =>
    takeRows(
      sorted,
      [0, 1, 2, 3, 4, 5].map((row) => 6 * chunk + row),
    ),
  );

  test.each(learning)("of sorted rows gives what memory gives for %s", (formula) => {
    const [inChunks, inMemory] = [streamed(formula, chunks), prepared(formula, sorted)];
    expect(namesOf(inChunks)).toEqual(namesOf(inMemory));
    expectClose(scanned(inChunks), scanned(inMemory));
  });

  test("of factors made chunk by chunk has the levels of the whole", () => {
    const parts = [
      [10, 9],
      [2, 10],
    ].map((k) => toFrame({ k, f: factor(k) }));
    expect(streamed("~ f", parts).frame.factors[0].levels).toEqual(["2", "9", "10"]);
  });

  test("refuses what needs all rows at once, with the way out", () => {
    expect(() => streamed("~ ns(x, 4)", chunks)).toThrow(/Give the knots/);
    expect(() => streamed("~ I(x - median(x))", chunks)).toThrow(/median\(x\) needs all rows at once/);
  });
});

test("damage to a saved frame never surfaces as another kind of error", () => {
  const text = JSON.stringify(
    frameToJson(prepared("~ poly(x, 2) + C(a, base = 2) * as.numeric(factor(k)) + cut(z, 2)", design)),
  );
  const values = [...text.matchAll(/"[^"]*"|-?\d[-\d.e]*/g)];
  let refused = 0;
  for (const { index, 0: value } of values) {
    for (const replacement of ['"other"', "1", "99"]) {
      const damaged = text.slice(0, index) + replacement + text.slice(index + value.length);
      if (text[index + value.length] === ":" && replacement !== '"other"') continue;
      try {
        onNewRows(frameFromJson(JSON.parse(damaged)), rows.slice(0, 1));
      } catch (error) {
        expect(error).toBeInstanceOf(TildefitError);
        refused++;
      }
    }
  }
  expect(refused).toBeGreaterThan(values.length);
});
