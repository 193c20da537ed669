import { countSteps } from "../deadline";

const number = new Float64Array(1);
const halves = new Int32Array(number.buffer);
/** No result depends on it. It keeps data from being made to collide. */
const SEED = (Math.random() * 2 ** 32) | 0;

/** The distinct numbers of an array, in a hash table. `NaN` equals itself, and -0 equals 0. */
export class DistinctNumbers {
  /** For each row, its value's place from 0 in the order met. */
  readonly codes: Int32Array;
  /** For each code, the row in which it was first met. */
  readonly firstRows: Int32Array;
  /** A first row plus 1, or 0 where free. It is never more than half full, and its length is a power of 2. */
  private slots = new Int32Array(16);

  constructor(private readonly values: Float64Array) {
    const codes = new Int32Array(values.length);
    const firstRows = new Int32Array(values.length);
    let count = 0;
    for (let row = 0; row < values.length; row++) {
      const slot = this.slotOf(values, row);
      if (this.slots[slot] > 0) {
        codes[row] = codes[this.slots[slot] - 1];
        continue;
      }
      this.slots[slot] = row + 1;
      codes[row] = count;
      firstRows[count++] = row;
      if (2 * count > this.slots.length) this.grow(firstRows.subarray(0, count));
    }
    this.codes = codes;
    this.firstRows = firstRows.subarray(0, count);
  }

  /** R's `match`: the first position from 1 at which each of `wanted` is found, or `NaN`. */
  positionsOf(wanted: Float64Array): Float64Array {
    const positions = new Float64Array(wanted.length);
    for (let row = 0; row < wanted.length; row++) positions[row] = this.slots[this.slotOf(wanted, row)] || NaN;
    return positions;
  }

  /** The slot that has `source[row]`, or the free one where it belongs. */
  private slotOf(source: Float64Array, row: number): number {
    const { slots, values } = this;
    const value = source[row];
    if (row % 1024 === 0) countSteps(1024);
    const isMissing = Number.isNaN(value);
    number[0] = isMissing ? 0 : value + 0;
    const mask = slots.length - 1;
    let slot = mix(mix(halves[0] ^ SEED) ^ halves[1]) >>> Math.clz32(mask);
    for (; slots[slot] > 0; slot = (slot + 1) & mask) {
      const held = values[slots[slot] - 1];
      if (held === value || (isMissing && Number.isNaN(held))) break;
    }
    return slot;
  }

  private grow(firstRows: Int32Array): void {
    const enough = 2 ** Math.ceil(Math.log2(2 * this.values.length));
    this.slots = new Int32Array(Math.min(16 * this.slots.length, enough));
    for (let i = 0; i < firstRows.length; i++) this.slots[this.slotOf(this.values, firstRows[i])] = firstRows[i] + 1;
  }
}

/** Multiplying by 2³² over the golden ratio makes the high bits depend on all others (Knuth, volume 3, 6.4). */
const mix = (word: number): number => Math.imul(word ^ (word >>> 15), 0x9e3779b1);

/** Rows gathered by group: those of group g are in `rows` from `starts[g]` up to `starts[g + 1]`, in their order. */
export interface GroupedRows {
  readonly rows: Int32Array;
  readonly starts: Int32Array;
}

/** Gathers rows by their codes, which are below `size`. A row with a negative code is in no group. */
export function groupRows(codes: Int32Array, size: number): GroupedRows {
  const starts = new Int32Array(size + 1);
  for (let row = 0; row < codes.length; row++) if (codes[row] >= 0) starts[codes[row] + 1]++;
  for (let code = 0; code < size; code++) starts[code + 1] += starts[code];
  const rows = new Int32Array(starts[size]);
  const next = starts.slice();
  for (let row = 0; row < codes.length; row++) if (codes[row] >= 0) rows[next[codes[row]]++] = row;
  return { rows, starts };
}

/** The same, as an array for each group. */
export function rowsOfGroups(codes: Int32Array, size: number): Int32Array[] {
  const { rows, starts } = groupRows(codes, size);
  return Array.from({ length: size }, (_, code) => (countSteps(), rows.subarray(starts[code], starts[code + 1])));
}
