import type { Column } from "../data/column";
import { distinct } from "../data/factor";
import type { DataFrame } from "../data/frame";
import { TildefitError } from "../errors";
import type { Portion, Reading } from "./passes";

/** Refuses a source that is read afresh in each pass if it does not give the same rows every time. */
export function unchanging(source: Reading): Reading {
  const firstPasses = new Map<string, { count: number; hash: number }>();
  return {
    ...source,
    isReadAfresh: true,
    async *portions(columns): AsyncGenerator<Portion> {
      const key = JSON.stringify(columns);
      const first = firstPasses.get(key);
      let [count, hash] = [0, 0];
      for await (const { rows } of source.portions(columns)) {
        count += rows.rowCount;
        hash = (hash + fingerprint(rows)) | 0;
        if (first && count > first.count) throw changed(`it had ${first.count} rows, and now has more`);
        yield { rows, fraction: first && count / first.count };
      }
      if (first && count < first.count) throw changed(`it had ${first.count} rows, and now has ${count}`);
      if (first && hash !== first.hash) throw changed("its values differ");
      firstPasses.set(key, { count, hash });
    },
  };
}

function changed(how: string): TildefitError {
  const message = `The source changed between passes: ${how}. It must give the same rows from the start each time it is read.`;
  return new TildefitError("source-changed", message);
}

/** A hash of each row, summed, so that neither the order of the rows nor their division into chunks changes it. */
function fingerprint(frame: DataFrame): number {
  const hashes = new Int32Array(frame.rowCount);
  for (let index = 0; index < frame.names.length; index++) mixColumn(hashes, frame.columnAt(index));
  let sum = 0;
  for (let row = 0; row < hashes.length; row++) sum = (sum + hashes[row]) | 0;
  return sum;
}

function mix(hash: number, word: number): number {
  const product = (Math.imul(hash ^ word, 0x2c1b3c6d) + 1) | 0;
  return product ^ (product >>> 15);
}

function mixColumn(hashes: Int32Array, column: Column): void {
  if (column.kind === "matrix") return column.columns.forEach((values) => mixNumbers(hashes, values));
  if (column.kind === "number" || column.kind === "logical") return mixNumbers(hashes, column.values);
  const { codes, found } = column.kind === "text" ? distinct(column.values) : { ...column, found: column.levels };
  const words = Int32Array.from(found, (text) => {
    let hash = 1;
    for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at));
    return hash;
  });
  for (let row = 0; row < hashes.length; row++) hashes[row] = mix(hashes[row], codes[row] < 0 ? 0 : words[codes[row]]);
}

function mixNumbers(hashes: Int32Array, values: Float64Array): void {
  const words = new Int32Array(values.buffer, values.byteOffset, 2 * values.length);
  for (let row = 0; row < hashes.length; row++) {
    // NaN has many bit patterns.
    hashes[row] = Number.isNaN(values[row])
      ? mix(hashes[row], -1)
      : mix(mix(hashes[row], words[2 * row]), words[2 * row + 1]);
  }
}
