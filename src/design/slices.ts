import type { Expr } from "../parser/expr";
import { inSlices, isPauseDue, pause, type Task } from "../task";
import type { RowValues } from "./row-values";
import type { RowSelector, Selection } from "./select";

// An asynchronous call prepares many rows a slice at a time, so that it can pause. Frozen expressions are row-wise, so
// the slices put together are what all the rows give at once, to the bit.

type Values = Float64Array | Int32Array;

function* joined<T extends Values>(pieces: readonly T[], Type: new (length: number) => T): Task<T> {
  const whole = new Type(pieces.reduce((length, piece) => length + piece.length, 0));
  let filled = 0;
  for (const piece of pieces) {
    whole.set(piece, filled);
    filled += piece.length;
    if (isPauseDue()) yield pause();
  }
  return whole;
}

/** `rows.numbers([expr])`. */
export function* numbersInSlices(rows: RowValues, expr: Expr): Task<Float64Array> {
  if (expr.kind === "name") return rows.numbers([expr])[0];
  const values = new Float64Array(rows.length);
  yield* inSlices(rows.length, (from, to) => values.set(rows.slice(from, to).numbers([expr])[0], from));
  return values;
}

/** `selector.select(rows)`, in arrays of its own. */
export function* selectInSlices(selector: RowSelector, rows: RowValues): Task<Selection> {
  const slices: (Selection & { readonly from: number })[] = [];
  yield* inSlices(rows.length, (from, to) => slices.push({ ...selector.select(rows.slice(from, to)), from }));
  const chunks = slices.map(({ chunk }) => chunk);
  const [numbers, codes]: [Float64Array[], Int32Array[]] = [[], []];
  for (const slot of chunks[0].numbers.keys())
    numbers.push(
      yield* joined(
        chunks.map((chunk) => chunk.numbers[slot]),
        Float64Array,
      ),
    );
  for (const slot of chunks[0].codes.keys())
    codes.push(
      yield* joined(
        chunks.map((chunk) => chunk.codes[slot]),
        Int32Array,
      ),
    );
  const chunk = { length: chunks.reduce((count, { length }) => count + length, 0), numbers, codes };
  if (chunk.length === rows.length) return { chunk };

  const [kept, omitted] = [new Int32Array(chunk.length), [] as number[]];
  let next = 0;
  for (const slice of slices) {
    for (let row = 0; row < slice.chunk.length; row++) kept[next++] = slice.from + (slice.kept?.[row] ?? row);
    slice.omitted?.forEach((row) => omitted.push(slice.from + row));
    if (isPauseDue()) yield pause();
  }
  return { chunk, kept, omitted: Int32Array.from(omitted) };
}
