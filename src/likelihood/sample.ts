import type { Chunk } from "../design/model-frame";
import { createRandom } from "../numeric/random";

/** Neighbouring rows come from memory together, so they are drawn in runs, as long as that leaves enough runs. */
const LONGEST_RUN = 128;
/** Each run of each column misses the cache, so with many columns fewer runs are enough. */
const enoughRuns = (columns: number): number => Math.max(100, Math.min(300, 15_000 / columns));
/** So few rows more than were asked for are all taken. */
const SLACK = 64;

/** The rows from `start` up to `end`. */
interface Run {
  readonly start: number;
  readonly end: number;
}

/**
 * Gathers about `size` of `count` rows as their chunks go by: a short run from a random place in each of many equal
 * stretches, so that neither sorted nor periodic rows bias it. It does not depend on how the rows are cut in chunks.
 */
export function createSampler(count: number, size: number): { add(chunk: Chunk): void; result(): Chunk } {
  let runs: Run[] = [];
  let length = 0;
  let numbers: Float64Array[] = [];
  let codes: Int32Array[] = [];
  let [taken, passed] = [0, 0];
  return {
    add(chunk) {
      if (passed === 0) {
        runs = sampledRuns(count, size, chunk.numbers.length + chunk.codes.length);
        length = runs.reduce((sum, { start, end }) => sum + end - start, 0);
        numbers = chunk.numbers.map(() => new Float64Array(length));
        codes = chunk.codes.map(() => new Int32Array(length));
      }
      const wanted = runs
        .filter(({ start, end }) => end > passed && start < passed + chunk.length)
        .map(({ start, end }) => ({ start: Math.max(start - passed, 0), end: Math.min(end - passed, chunk.length) }));
      numbers.forEach((column, slot) => gather(chunk.numbers[slot], wanted, column, taken));
      codes.forEach((column, slot) => gather(chunk.codes[slot], wanted, column, taken));
      for (const { start, end } of wanted) taken += end - start;
      passed += chunk.length;
    },
    result: () => ({ length, numbers, codes }),
  };
}

function sampledRuns(count: number, size: number, columns: number): Run[] {
  if (count <= size + SLACK) return [{ start: 0, end: count }];
  const random = createRandom(1);
  const length = Math.min(LONGEST_RUN, Math.ceil(size / enoughRuns(columns)));
  const stretches = Math.ceil(size / length);
  const runs: Run[] = [];
  for (let stretch = 0; stretch < stretches; stretch++) {
    const [from, to] = [Math.floor((stretch * count) / stretches), Math.floor(((stretch + 1) * count) / stretches)];
    const start = from + random.below(to - from);
    // A run wraps round its stretch, so that every row has the same chance.
    if (start + length > to) runs.push({ start: from, end: from + start + length - to });
    runs.push({ start, end: Math.min(start + length, to) });
  }
  return runs;
}

function gather<T extends Float64Array | Int32Array>(source: T, runs: readonly Run[], target: T, first: number): void {
  let next = first;
  for (const { start, end } of runs) {
    target.set(source.subarray(start, end), next);
    next += end - start;
  }
}

/** The rows of a chunk at these indices. */
export function rowsAt({ numbers, codes }: Chunk, indices: ArrayLike<number>): Chunk {
  const picked = <T extends Float64Array | Int32Array>(source: T, target: T): T => {
    for (let i = 0; i < indices.length; i++) target[i] = source[indices[i]];
    return target;
  };
  const { length } = indices;
  return {
    length,
    numbers: numbers.map((column) => picked(column, new Float64Array(length))),
    codes: codes.map((column) => picked(column, new Int32Array(length))),
  };
}
