// V8 does not count shared memory when it decides whether to collect garbage, so on its own that would never be freed.

/** V8 starts a full collection when its buffers have grown by 64 MB. */
const PRESSURE = 65 * 2 ** 20;

/** A buffer that V8 counts, but that takes no memory: a resizable one is mapped afresh, and this one is never written. */
const standIn = (bytes: number): ArrayBuffer => new ArrayBuffer(bytes, { maxByteLength: bytes });

const standIns = new WeakMap<object, readonly ArrayBuffer[]>();

/** Has this thread collect its garbage soon. */
export function promptCollection(): void {
  standIns.set({}, [standIn(PRESSURE)]);
}

/**
 * Counts `count` columns against this thread's heap for as long as any of them lives, and gives the function that makes
 * each. Workers can read them where they are.
 */
export function reserveColumns(count: number, length: number): () => Float64Array {
  // The first half starts a collection and the second ends it, so that the columns can have the memory that it frees.
  const halves = [standIn(4 * count * length), standIn(4 * count * length)];
  return () => {
    const buffer = new SharedArrayBuffer(8 * length);
    standIns.set(buffer, halves);
    return new Float64Array(buffer);
  };
}

export const isShared = (column: Float64Array): boolean => !(column.buffer instanceof ArrayBuffer);
