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

/**
 * Counts `count` columns against this thread's heap for as long as any of them lives, and gives the function that makes
 * each. Workers can read them where they are.
 */
export function reserveColumns(count: number, length: number): () => Float64Array {
  const counted = standInsFor(8 * count * length);
  return () => {
    const buffer = new SharedArrayBuffer(8 * length);
    standIns.set(buffer, counted);
    return new Float64Array(buffer);
  };
}

export const isShared = (column: Float64Array): boolean => column.buffer instanceof SharedArrayBuffer;
