const SLAB_LENGTH = 2048;
/** V8 keeps arrays up to this length on its own heap, where they are cheap already. */
const ON_HEAP = 8;

let slab = new ArrayBuffer(0);
let used = SLAB_LENGTH;

/**
 * A new array of zeros, for tildefit's own use. Short ones share a buffer, as Node's `Buffer`s do, because a buffer of
 * their own costs more than a small fit's arithmetic on them.
 */
export function zeros(length: number): Float64Array {
  if (length <= ON_HEAP || length > SLAB_LENGTH / 8) return new Float64Array(length);
  if (used + length > SLAB_LENGTH) [slab, used] = [new ArrayBuffer(8 * SLAB_LENGTH), 0];
  used += length;
  return new Float64Array(slab, 8 * (used - length), length);
}

/** A copy, for tildefit's own use. */
export function copyOf(values: Float64Array): Float64Array {
  // Unlike `slice`, this does not clear the memory first.
  if (values.length > SLAB_LENGTH / 8) return new Float64Array(values);
  const copy = zeros(values.length);
  copy.set(values);
  return copy;
}
