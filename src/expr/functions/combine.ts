import { joinColumns, type Column, type Factor } from "../../data/column";
import { countSteps } from "../../deadline";
import { asNumbers, asTexts, flatten, integers, isDate, isWhole, logicals, numbers } from "./coerce";
import { sizeOf, texts, type PlainColumn } from "./coerce";
import { translateCodes } from "./factors";
import type { Arguments } from "./vector-function";

/** R's `c`. */
export function combine(args: Arguments, parts: readonly { name?: string; value: Column }[]): PlainColumn | null {
  if (parts.length === 0) return null;
  const columns = parts.map(({ value }) => flatten(value));
  const joined = columns.length === 1 ? columns[0] : join(args, columns);
  if (!parts.some(({ name }, index) => name !== undefined || (parts.length > 1 && columns[index].names))) return joined;
  const names = parts.flatMap(({ name }, index) =>
    Array.from({ length: sizeOf(columns[index]) }, (_, position) => {
      countSteps();
      const inner = columns[index].names?.[position] ?? "";
      if (name === undefined) return inner;
      return inner ? `${name}.${inner}` : sizeOf(columns[index]) > 1 ? `${name}${position + 1}` : name;
    }),
  );
  return { ...joined, names };
}

function join(args: Arguments, columns: readonly PlainColumn[]): PlainColumn {
  const length = columns.reduce((sum, column) => sum + sizeOf(column), 0);
  args.context.allocate(length);
  if (columns.every((column) => column.kind === "factor")) return joinFactors(columns);
  if (columns.some(({ kind }) => kind === "text")) return joinColumns(columns.map((column) => texts(asTexts(column))));
  const values = new Float64Array(length);
  columns.reduce((start, column) => (values.set(asNumbers(column), start), start + sizeOf(column)), 0);
  if (columns.every(({ kind }) => kind === "logical")) return logicals(values);
  return isDate(columns[0])
    ? { kind: "number", values, type: "date" }
    : columns.every(isWhole)
      ? integers(values)
      : numbers(values);
}

/** Factors end to end, with the levels of all in the order met. */
export function joinFactors(parts: readonly Factor[]): Factor {
  const positions = new Map<string, number>();
  const codes = new Int32Array(parts.reduce((sum, part) => sum + part.codes.length, 0));
  let start = 0;
  for (const part of parts) {
    const table = part.levels.map((level) => {
      countSteps();
      if (!positions.has(level)) positions.set(level, positions.size);
      return positions.get(level)!;
    });
    codes.set(translateCodes(part.codes, table), start);
    start += part.codes.length;
  }
  return { kind: "factor", codes, levels: [...positions.keys()], ordered: false };
}
