import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { createContext, type ContextOptions } from "../../src/context";
import { toFrame } from "../../src/data/convert";
import { parseCsv } from "../../src/data/csv/parse";
import { denseColumns } from "../../src/design/design";
import { parseFormula } from "../../src/design/formula";
import type { Design, ModelFrame } from "../../src/design/model-frame";
import { evaluateNewRows } from "../../src/design/new-rows";
import { prepare, type FrameSpec, type Prepared } from "../../src/design/prepare";
import { sourceOf } from "../../src/design/source";
import { runSync } from "../../src/task";

const read = (path: string): string => readFileSync(new URL(path, import.meta.url), "utf8");

export const design = parseCsv(read("../data/design.csv"));

/** R's answers, written by expected.R. */
export const expected: {
  newRows: { formula: string; names: string[]; values: (number | null)[] }[];
  vectors: { code: string; names: string[]; values: (number | string | null)[] }[];
} = JSON.parse(read("expected.json"));

export function specOf(formula: string, more: Partial<FrameSpec> = {}): FrameSpec {
  const { response, right } = parseFormula(formula);
  return { response, sides: [right], ...more };
}

export function prepared(
  formula: string,
  data: unknown,
  more: Partial<FrameSpec> = {},
  options: ContextOptions = {},
): Prepared & { warnings: string[] } {
  const warnings: string[] = [];
  const context = createContext({ ...options, onWarning: ({ message }) => warnings.push(message) });
  return { ...runSync(prepare(specOf(formula, more), sourceOf(toFrame(data)), context)), warnings };
}

/** The model matrix of new rows, column after column. */
export function onNewRows(
  { frame, designs }: { frame: ModelFrame; designs: readonly Design[] },
  data: unknown,
  options?: ContextOptions,
): number[] {
  const context = createContext(options);
  const chunk = evaluateNewRows(frame, designs, toFrame(data), context);
  return denseColumns(designs[0], frame, chunk, context).flatMap((column) => [...column]);
}

export const namesOf = ({ designs }: Pick<Prepared, "designs">): string[] => designs[0].columns.map(({ name }) => name);

export function expectClose(actual: readonly unknown[], wanted: readonly unknown[]): void {
  const near = (value: unknown): unknown =>
    typeof value === "number" ? expect.closeTo(value, 10 - Math.log10(1 + Math.abs(value))) : value;
  expect(actual.map((value) => (Number.isNaN(value) ? null : value))).toEqual(wanted.map(near));
}
