import type { Column } from "../data/column";
import { distinct } from "../data/factor";
import type { DataFrame } from "../data/frame";

/** A hash of each row, summed, so that neither the order of the rows nor their division into chunks changes it. */
export function fingerprint(frame: DataFrame): number {
  const hashes = new Int32Array(frame.rowCount);
  for (let index = 0; index < frame.names.length; index++) mixColumn(hashes, frame.columnAt(index));
  return hashes.reduce((sum, hash) => (sum + hash) | 0, 0);
}

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1) + 1;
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
