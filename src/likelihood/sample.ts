import type { Chunk } from "../design/model-frame";
import { createRandom } from "../numeric/random";

/** Neighbouring rows share a line of the cache, so they are drawn together. */
const RUN = 8;

/**
 * Gathers about `size` of `count` rows as their chunks go by: a short run from a random place in each of many equal
 * stretches, so that neither sorted nor periodic rows bias it. It does not depend on how the rows are cut in chunks.
 */
export function createSampler(count: number, size: number): { add(chunk: Chunk): void; result(): Chunk } {
  const rows = sampledRows(count, size);
  let numbers: Float64Array[] = [];
  let codes: Int32Array[] = [];
  let [taken, passed] = [0, 0];
  return {
    add(chunk) {
      if (passed === 0) {
        numbers = chunk.numbers.map(() => new Float64Array(rows.length));
        codes = chunk.codes.map(() => new Int32Array(rows.length));
      }
      let end = taken;
      while (end < rows.length && rows[end] < passed + chunk.length) end++;
      const wanted = Int32Array.from(rows.subarray(taken, end).map((row) => row - passed));
      numbers.forEach((column, slot) => gather(chunk.numbers[slot], wanted, column, taken));
      codes.forEach((column, slot) => gather(chunk.codes[slot], wanted, column, taken));
      [taken, passed] = [end, passed + chunk.length];
    },
    result: () => ({ length: rows.length, numbers, codes }),
  };
}

function sampledRows(count: number, size: number): Float64Array {
  if (count <= size + RUN) return new Float64Array(count).map((_, row) => row);
  const random = createRandom(1);
  const runs = Math.ceil(size / RUN);
  const rows = new Float64Array(runs * RUN);
  for (let run = 0; run < runs; run++) {
    const [from, to] = [Math.floor((run * count) / runs), Math.floor(((run + 1) * count) / runs)];
    const shift = random.below(to - from);
    // The run wraps round its stretch, so that every row has the same chance.
    const wrapped = Math.max(0, shift + RUN - (to - from));
    for (let i = 0; i < RUN; i++) rows[run * RUN + i] = from + (i < wrapped ? i : shift + i - wrapped);
  }
  return rows;
}

function gather<T extends Float64Array | Int32Array>(source: T, rows: Int32Array, target: T, first: number): void {
  for (let i = 0; i < rows.length; i++) target[first + i] = source[rows[i]];
}
