import { beforeEach, expect, test } from "vitest";
import { createContext } from "../../src/context";
import { copyIfFinite } from "../../src/likelihood/copy";
import { useWorkers } from "../../src/numeric/threads";
import { isShared, touchPages } from "../../src/numeric/shared";

// Enough for three lots of columns, the last of them short.
const [COLUMNS, ROWS] = [7, 700_001];
const numbered = () =>
  Array.from({ length: COLUMNS }, (_, j) => new Float64Array(ROWS).map((_, row) => j * ROWS + row + 1));

let messages;
beforeEach(() => {
  messages = [];
  useWorkers(() => ({ postMessage: (message) => messages.push(message) }), 2);
});

test("shared copies equal their columns, though a worker touches them late", () => {
  const columns = numbered();
  const copies = copyIfFinite(columns, createContext({}));
  const touched = messages.flatMap((message) => message.columns ?? []);
  touchPages(touched);
  expect(touched.map((column) => copies.indexOf(column))).toEqual([...columns.keys()]);
  expect(copies.every(isShared)).toBe(true);
  expect(columns.map((column, j) => column.findIndex((value, row) => copies[j][row] !== value))).toEqual(
    Array(COLUMNS).fill(-1),
  );
});

test.each([
  [0, 0, NaN],
  [3, 2 ** 15, Infinity],
  [COLUMNS - 1, ROWS - 1, NaN],
])("there is no copy if column %i has in row %i the value %f", (j, row, value) => {
  const columns = numbered();
  columns[j][row] = value;
  expect(copyIfFinite(columns, createContext({}))).toBeUndefined();
});

test("a worker lets go of old columns before new ones are made, a few at a time", () => {
  copyIfFinite(numbered(), createContext({}));
  expect(messages.map(({ kind }) => kind)).toEqual(["start", "collect", "touch", "touch", "touch"]);
});
