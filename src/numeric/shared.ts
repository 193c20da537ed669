// V8 does not count shared memory when it decides whether to collect garbage, so on its own that would never be freed.

/** V8 starts a full collection when its buffers have grown by 64 MB. */
const PRESSURE = 65 * 2 ** 20;
/** Engines refuse a buffer of a few times this. */
const LARGEST_STAND_IN = 2 ** 29;

/**
 * Buffers that V8 counts, but that take no memory: a resizable one is mapped afresh, and these are never written. If
 * they are large, the first half starts a collection and the second ends it.
 */
function standInsFor(bytes: number): ArrayBuffer[] {
  const half = Math.min(bytes / 2, LARGEST_STAND_IN);
  return [0, 1].map(() => new ArrayBuffer(half, { maxByteLength: half }));
}

const standIns = new WeakMap<object, readonly ArrayBuffer[]>();

/** Has this thread collect its garbage. */
export function promptCollection(): void {
  standIns.set({}, standInsFor(2 * PRESSURE));
}

let isFirst = true;

/**
 * Gives the function that makes each of `count` columns, which workers can read where they are. They count against this
 * thread's heap while any of them lives, but for the first set, before which a collection would find none to free.
 */
export function reserveColumns(count: number, length: number): () => Float64Array {
  const counted = isFirst ? [] : standInsFor(8 * count * length);
  isFirst = false;
  return () => {
    // The collection that the stand-ins began advances only when a buffer is made.
    counted.push(new ArrayBuffer(1));
    const buffer = new SharedArrayBuffer(8 * length);
    standIns.set(buffer, counted);
    return new Float64Array(buffer);
  };
}

const WORDS_IN_PAGE = 1024;

/** Has the system map the pages of shared columns, from the last backwards. It changes no value, whoever writes meanwhile. */
export function touchPages(columns: readonly Float64Array[]): void {
  for (let j = columns.length - 1; j >= 0; j--) {
    const words = new Int32Array(columns[j].buffer);
    // Unlike the other atomics, this does not read first, which would take a second fault.
    for (let word = words.length - 1; word >= 0; word -= WORDS_IN_PAGE) Atomics.compareExchange(words, word, 0, 0);
  }
}

export const isShared = (column: Float64Array): boolean => column.buffer instanceof SharedArrayBuffer;
