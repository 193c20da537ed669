import type { Context } from "../context";
import type { Column } from "../data/column";
import { DataFrame } from "../data/frame";
import { TildefitError } from "../errors";
import type { Portion, Reading } from "./passes";

/** Gives each column one kind in all chunks, even in those where it is all missing. */
export function withSameKinds(source: Reading, context: Context): Reading {
  /** An empty column of each kind that is known. */
  const kinds = new Map<string, Column>();

  async function findKind(name: string): Promise<Column> {
    for await (const { rows } of source.portions([name])) {
      if (!isBlank(rows.columnAt(0))) return missingLike(rows.columnAt(0), 0);
      context.tick();
    }
    return { kind: "logical", values: new Float64Array() };
  }

  async function settle(name: string, column: Column, rowCount: number, firstRow: number): Promise<Column> {
    const blank = isBlank(column);
    const known = kinds.get(name) ?? (blank ? await findKind(name) : missingLike(column, 0));
    kinds.set(name, known);
    if (blank) return missingLike(known, rowCount);
    if (kindName(column) === kindName(known)) return column;
    const message = `Column "${name}" holds ${kindName(column)} in the chunk from row ${firstRow + 1}, but ${kindName(known)} in an earlier one.`;
    throw new TildefitError("bad-data", message);
  }

  return {
    ...source,
    async *portions(columns): AsyncGenerator<Portion> {
      let count = 0;
      for await (const { rows: raw, fraction } of source.portions(columns)) {
        const settled: Column[] = [];
        for (const [index, name] of columns.entries()) {
          settled.push(await settle(name, raw.columnAt(index), raw.rowCount, count));
        }
        count += raw.rowCount;
        yield { rows: new DataFrame(columns, settled, raw.rowCount, raw.origin), fraction };
      }
    },
  };
}

/** Values that are all `null` say nothing of their type, and are converted as logical. */
function isBlank(column: Column): boolean {
  return column.kind === "logical" && column.values.every(Number.isNaN);
}

function kindName(column: Column): string {
  if (column.kind === "number") return column.type === "date" ? "dates" : "numbers";
  if (column.kind === "factor") return column.ordered ? "an ordered factor" : "a factor";
  if (column.kind === "matrix") return `a matrix of ${column.columns.length} columns`;
  return column.kind === "logical" ? "booleans" : "text";
}

function missingLike(column: Column, length: number): Column {
  const numbers = (): Float64Array => new Float64Array(length).fill(NaN);
  if (column.kind === "factor") return { ...column, codes: new Int32Array(length).fill(-1) };
  if (column.kind === "text") return { kind: "text", values: new Array(length).fill(null) };
  if (column.kind === "matrix") return { ...column, rowCount: length, columns: column.columns.map(numbers) };
  return { ...column, values: numbers() };
}
