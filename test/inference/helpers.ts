import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { parseCsv, type LabelledMatrix } from "../../src/index";

export const path = (name: string): string => `${import.meta.dirname}/../data/${name}.csv`;
export const read = (name: string) => parseCsv(readFileSync(path(name), "utf8"));
export const [cars, articles] = [read("mtcars"), read("biochemists")];
export const silent = { onWarning: () => undefined };

/** What answers.R recorded. */
export const answers = JSON.parse(readFileSync(`${import.meta.dirname}/answers.json`, "utf8"));

export function expectClose(actual: ArrayLike<number>, expected: ArrayLike<number>, tolerance = 1e-8): void {
  expect(actual.length).toBe(expected.length);
  Array.from(expected).forEach((value, i) => {
    if (Number.isFinite(value)) expect(Math.abs(actual[i] - value)).toBeLessThanOrEqual(tolerance * Math.abs(value));
    else expect(actual[i]).toBe(value);
  });
}

export const column = (table: LabelledMatrix, name: string): number[] =>
  table.values.map((row) => row[table.columns.indexOf(name)]);

export const errorsOf = ({ values }: LabelledMatrix): number[] => values.map((row, j) => Math.sqrt(row[j]));
