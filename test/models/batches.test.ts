import { expect, test, vi } from "vitest";
import { lm } from "../../src";

const cycle = <T>(...values: T[]) => Array.from({ length: 24 }, (_, row) => values[row % values.length]);
const data = {
  y: Array.from({ length: 24 }, (_, row) => Math.sin(row)),
  x: cycle(1, 4, 2, 8, 5),
  g: cycle("a", "b", "2020-01-01T10:00:00Z"),
  cyl: cycle(4, 4, 6, 6, 6, 4, 6),
  day: cycle(new Date("2020-01-01"), new Date("2020-03-01")),
};
const model = lm("y ~ x + g + factor(cyl) + day", { data });
const good = { x: 1, g: "a", cyl: 4, day: new Date("2020-02-01") };
const options = { newLevels: "missing", onWarning: () => undefined } as const;

test("a row gets the same result alone and in company", () => {
  const rows = [
    good,
    { ...good, cyl: "4", day: "2020-02-01", x: true },
    { ...good, g: "2020-01-01T10:00:00Z" },
    { g: "a", cyl: 4, day: good.day },
    { ...good, g: null },
    { ...good, g: "new" },
    { ...good, cyl: 8 },
    { ...good, g: 7 },
  ];
  const together = [...model.predict(rows, options)];
  expect(together).toEqual(rows.map((row) => model.predict([row], options)[0]));
  expect(together.map(Number.isNaN)).toEqual([false, false, false, true, true, true, true, true]);
  expect(together[1]).toBe(together[0]);
});

test("a key that no row has is warned of, and a table without the column is refused", () => {
  const [{ x, ...rest }, onWarning] = [good, vi.fn()];
  model.predict([{ ...rest, X: x }], { onWarning });
  expect(onWarning).toHaveBeenCalledWith({ code: "column-name", message: expect.stringContaining('"X"?') });
  expect(() => model.predict({ g: ["a"] })).toThrow(
    expect.objectContaining({ code: "unknown-column", columnName: "x" }),
  );
});

test("an error has the row and the column at fault, in a stream too", async () => {
  expect(() => model.predict([good, { ...good, cyl: 8 }])).toThrow(
    expect.objectContaining({ code: "new-level", row: 2, columnName: "cyl" }),
  );
  expect(() => model.predict([{ ...good, x: "one" }, good])).toThrow(
    expect.objectContaining({ code: "bad-data", row: 1, columnName: "x" }),
  );
  const chunks = async function* () {
    yield* [
      [good, good],
      [good, { ...good, g: "new" }],
    ];
  };
  await expect(model.predictEach(chunks, () => undefined)).rejects.toMatchObject({ row: 4, columnName: "g" });
});

test("a new level is missing even where a missing value is a level", () => {
  const withGaps = lm("y ~ addNA(g)", { data: { ...data, g: cycle("a", "b", null) } });
  expect([...withGaps.predict({ g: [null, "new"] }, options)].map(Number.isNaN)).toEqual([false, true]);
});
