import { describe, expect, test, vi } from "vitest";
import { createContext } from "../../src/context";
import { toFrame } from "../../src/data/convert";
import { withTraining } from "../../src/estimate/training";
import { basisOf, constantBasis } from "../../src/likelihood/basis";
import { evaluateRows } from "../../src/likelihood/fused";
import { rowsOfChunk } from "../../src/likelihood/local-rows";
import { toDataset } from "../../src/models/typed-call";
import { parseExpression as parse } from "../../src/parser/parse";
import { runAsync, runSync } from "../../src/task";
import { connection, rowsOf, tableOf } from "../sql/duckdb";
import { listen, segmentsIn } from "./workers";

const [GROUPS, KINDS] = [37, 5];
const label = (column) => `printf('%02d', ${column})`;
await connection.run(`CREATE TABLE t AS SELECT sin(i) AS x, cos(3 * i) AS z, 2 + sin(7 * i) AS y,
  ${label(`11 * i % 101 % ${GROUPS}`)} AS g, ${label(`i // 3 % ${KINDS}`)} AS h FROM range(2501) AS r (i)`);
const data = await rowsOf("SELECT * FROM t");
const slice = (from, to) => Object.fromEntries(Object.entries(data).map(([name, x]) => [name, x.slice(from, to)]));

const spec = { response: parse("y"), sides: ["x + h", "z", "0 + g"].map((side) => parse(side)) };
const beta = [0.1, -0.2, 0.3, 0.1, -0.1, 0.2];
const intercepts = Float64Array.from({ length: GROUPS }, (_, level) => Math.sin(level) / 3);
const slopes = Float64Array.from({ length: KINDS }, (_, level) => level / 10);
const slotOf = (slots, name) => slots.findIndex((slot) => slot.label === name);

/** Every shape of total: none, one or two of the designs X and Z, by no factor, one or two. */
const shapes = [[], ["g"], ["h"], ["g", "h"]].flatMap((by) =>
  ["", "X", "Z", "XX", "XZ", "ZX"].map(([left, right]) => ({ left, right, by })),
);

function passFor({ frame, designs }, unknown?) {
  const bases = { X: basisOf(designs[0], frame), Z: basisOf(designs[1], frame) };
  const blocks = [
    { factor: slotOf(frame.factors, "g"), effects: intercepts, unknown },
    { factor: slotOf(frame.factors, "h"), times: slotOf(frame.numbers, "z"), effects: slopes },
  ];
  const of = parse("y * exp(eta) + alone");
  const predictors = [
    { name: "eta", basis: bases.X, coefficients: beta, blocks, offset: slotOf(frame.numbers, "x") },
    { name: "alone", basis: bases.X, coefficients: [], blocks: blocks.slice(0, 1) },
  ];
  const totals = shapes.map(({ left, right, by }) => {
    const slots = by.map((name) => slotOf(frame.factors, name));
    return { of, left: bases[left], right: bases[right], by: slots.length > 1 ? slots : slots[0] };
  });
  return { predictors, totals };
}

function rowOf({ x, z, y, g, h }, i) {
  const X = [1, x[i], ...[1, 2, 3, 4].map((level) => +(+h[i] === level))];
  const eta = X.reduce((sum, value, j) => sum + value * beta[j], x[i] + intercepts[+g[i]] + slopes[+h[i]] * z[i]);
  return { X, Z: [1, z[i]], g: +g[i], h: +h[i], value: y[i] * Math.exp(eta) + intercepts[+g[i]] };
}

function expectLoops(results, columns) {
  const rows = columns.x.map((_, i) => rowOf(columns, i));
  const levels = { g: GROUPS, h: KINDS };
  shapes.forEach(({ left, right, by }, k) => {
    const size = (rows[0][left]?.length ?? 1) * (rows[0][right]?.length ?? 1);
    const expected = new Float64Array(by.reduce((count, name) => count * levels[name], size));
    for (const row of rows) {
      let place = size * by.reduceRight((cell, name) => cell * levels[name] + row[name], 0);
      for (const a of row[left] ?? [1]) for (const b of row[right] ?? [1]) expected[place++] += row.value * a * b;
    }
    expect(results[k]).toHaveLength(expected.length);
    expect(Math.max(...expected.map((total, i) => Math.abs(results[k][i] - total)))).toBeLessThan(1e-9);
  });
}

const on = (source, work, options = {}) =>
  runAsync(withTraining({ dataset: toDataset(source), spec }, createContext(options), work));
const totalsOf = (source, options?) => on(source, ({ prepared, rows }) => rows.total(passFor(prepared)), options);
const prepared = await on(toFrame(data), function* (training) {
  return training.prepared;
});

describe("totals are those of plain loops", () => {
  test("in memory", async () => expectLoops(await totalsOf(data), data));

  test("in one block of rows", async () => expectLoops(await totalsOf(slice(0, 701)), slice(0, 701)));

  test("in a stream", async () => {
    const chunks = async function* () {
      yield* [slice(0, 7), slice(7, 1500), slice(1500)];
    };
    expectLoops(await totalsOf(chunks), data);
  });

  test("in a database", async () => expectLoops(await totalsOf(tableOf("t")), data));

  test("on threads, whose number changes no bit", async () => {
    const COPIES = 64;
    const many = Object.fromEntries(Object.entries(data).map(([name, x]) => [name, Array(COPIES).fill(x).flat()]));
    const messages = listen(3);
    const alone = await totalsOf(many, { threads: 1 });
    const means = alone.map((totals) => totals.map((total) => total / COPIES));
    expectLoops(means, data);
    await vi.waitFor(
      async () => {
        expect(await totalsOf(many, { threads: 3 })).toEqual(alone);
        expect(segmentsIn(messages)).toBeGreaterThan(3);
      },
      { timeout: 60_000 },
    );
  });
});

test.each(["'g' || i % 6000", "i % 6000"])("a database totals by thousands of levels of %s", async (key) => {
  await connection.run(`CREATE OR REPLACE TABLE many AS SELECT ${key} AS k, i % 6000 AS i FROM range(12000) AS r (i)`);
  const origin = { dataset: tableOf("many"), spec: { response: parse("i"), sides: [parse("factor(k)")] } };
  const work = function* ({ rows }) {
    const { levels } = rows.frame.factors[0];
    const effects = Float64Array.from(levels, (level) => Number(level.replace("g", "")));
    const predictors = [{ name: "eta", basis: constantBasis, coefficients: [], blocks: [{ factor: 0, effects }] }];
    const [totals] = yield* rows.total({ predictors, totals: [{ of: parse("y + eta"), by: 0 }] });
    expect(totals).toHaveLength(6000);
    expect(totals).toEqual(effects.map((effect) => 4 * effect));
  };
  await runAsync(withTraining(origin, createContext({ limits: { modelColumns: 6000 } }), work));
});

test.each([0, NaN])("a new row of no known level has the effect %s", (unknown) => {
  const { frame, chunk } = prepared;
  const codes = chunk.codes.map((column, slot) => (frame.factors[slot].label === "g" ? column.with(1, -1) : column));
  const [alone] = evaluateRows([parse("alone")], passFor(prepared, unknown), frame, { ...chunk, codes });
  expect([...alone.subarray(0, 3)]).toEqual([intercepts[0], unknown, intercepts[22]]);
});

describe("millions of levels", () => {
  const LEVELS = 2_000_000;
  const factor = { label: "id", expr: parse("id"), levels: new Array(LEVELS) };
  const frame = { ...prepared.frame, factors: [factor, factor], inputs: [] };
  const codes = new Int32Array(2 * LEVELS).map((_, row) => (row * 7) % LEVELS);
  const rows = rowsOfChunk(frame, { length: codes.length, numbers: [], codes: [codes, codes] }, createContext());

  test("each get their own total", () => {
    const effects = new Float64Array(LEVELS).map((_, level) => level);
    const basis = basisOf(prepared.designs[1], frame);
    const predictors = [{ name: "eta", basis, coefficients: [], blocks: [{ factor: 0, effects }] }];
    const [totals] = runSync(rows.total({ predictors, totals: [{ of: parse("eta + 1"), by: 1 }] }));
    expect(totals).toHaveLength(LEVELS);
    expect(totals.findIndex((total, level) => total !== 2 * level + 2)).toBe(-1);
  });

  test("cannot be crossed", () => {
    expect(() => runSync(rows.total({ totals: [{ of: parse("1"), by: [0, 1] }] }))).toThrow(/levels of id and id/);
  });

  test("cannot have their effects in a query", async () => {
    const work = ({ prepared, rows }) => {
      const { predictors, totals } = passFor(prepared);
      const blocks = [{ factor: 0, effects: new Float64Array(10_001) }];
      return rows.total({ predictors: predictors.map((predictor) => ({ ...predictor, blocks })), totals });
    };
    await expect(on(tableOf("t"), work)).rejects.toThrow(/can hold the effects of 10000/);
  });
});
