import { expect, test, vi } from "vitest";
import { parseCsv, run, useWorkers } from "tildefit";
import { listen, workers } from "../likelihood/workers";

const ROWS = 400_000;
// The numerals of `few` turn from labels to measurements half way, while a worker is ahead.
const cells = {
  x: (row) => (row % 9973 ? String(Math.sin(row) * 10 ** ((row % 61) - 30)) : "NA"),
  few: (row) => `${row < ROWS / 2 ? row % 7 : row / 8}`,
  g: (row) => (row === 300_000 ? "long".repeat(600_000) : `é${row % 1013}`),
};
const columns = Object.values(cells).map((cellOf) => Array.from({ length: ROWS }, (_, row) => cellOf(row)));
const text = `x,few,g\n${columns[0].map((_, row) => columns.map((column) => column[row]).join()).join("\n")}\n`;

function expectCells(options) {
  const d = parseCsv(text);
  run("sum(d$x, d$few); nchar(d$g[1])", { d }, options);
  const read = d.names.map((name) => d.get(name));
  const expected = [...columns.slice(0, 2).map((column) => column.map(Number)), columns[2]];
  expect(read.map((column, j) => column.findIndex((cell, row) => !Object.is(cell, expected[j][row])))).toEqual([-1, -1, -1]);
}
const batchesIn = (messages) => messages.filter(({ kind }) => kind === "cells").length;

test("no worker starts for one thread, or outside a call", () => {
  listen(2);
  expectCells({ threads: 1 });
  parseCsv(text).get("x");
  expect(workers).toHaveLength(0);
});

test("a worker reads the cells that Number gives, after a call was cancelled too", async () => {
  const messages = listen(2);
  await vi.waitFor(() => (expectCells({}), expect(batchesIn(messages)).toBeGreaterThan(20)), { timeout: 60_000 });
  const sent = batchesIn(messages);
  const signal = new AbortController().signal;
  vi.spyOn(signal, "aborted", "get").mockImplementation(() => batchesIn(messages) > sent + 3);
  expect(() => expectCells({ signal })).toThrow(/cancelled/);
  expectCells({});
});

test("the caller reads what a worker fails to", () => {
  let failures = 0;
  const postMessage = ({ kind, started, memory }) => {
    if (kind === "start") started[0] = 1;
    if (kind === "cells") [new Int32Array(memory).fill(7)[0], failures] = [2, failures + 1];
  };
  useWorkers(() => ({ postMessage }), 2);
  expectCells({});
  expect(failures).toBeGreaterThan(0);
});
