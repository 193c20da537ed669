import { countSteps } from "../deadline";

// A stable radix sort. Each number is read as two 32-bit words, and a later word is looked at only in a run of rows
// that the earlier ones left tied. Most runs are settled by the first.

/** Shorter runs are sorted by insertion. */
const SHORT = 40;
/** The most bits in a digit. A short run has shorter digits, so that it has no more counts than rows. */
const DIGIT_BITS = 16;

/** Which half has the sign and the exponent. */
const HIGH = new Int32Array(Float64Array.of(1).buffer)[0] === 0 ? 1 : 0;

/** Numbers to sort by, and their bits. */
interface Key {
  readonly values: Float64Array;
  readonly halves: Int32Array;
  readonly decreasing: boolean;
}

/** Rows, each with the word that it is being sorted by. */
interface Entries {
  readonly rows: Int32Array;
  readonly words: Int32Array;
}

/** The positions from 0 that sort by the first key, then the next. Ties keep their order, and `NaN` comes last. */
export function sortedRows(keys: readonly Float64Array[], decreasing = false): Int32Array {
  const { length } = keys[0];
  const [entries, spare] = [0, 1].map((): Entries => ({ rows: new Int32Array(length), words: new Int32Array(length) }));
  const { rows, words } = entries;
  for (let row = 0; row < length; row++) rows[row] = row;
  // The start and end of each run that is still tied.
  let runs = [0, length];
  for (const values of keys) {
    const key: Key = {
      values,
      halves: new Int32Array(values.buffer, values.byteOffset, 2 * values.length),
      decreasing,
    };
    for (const half of runs.length > 0 && usesLowHalves(key) ? [HIGH, 1 - HIGH] : [HIGH]) {
      const tied: number[] = [];
      for (let run = 0; run < runs.length; run += 2) {
        const from = runs[run];
        const to = runs[run + 1];
        countSteps(to - from);
        readWords(entries, from, to, key, half);
        if (to - from < SHORT) sortByInsertion(entries, from, to);
        else sortByDigits(entries, from, to, spare);
        findTies(words, from, to, tied);
      }
      runs = tied;
    }
  }
  return rows;
}

/** Counts and the codes of factors do not. */
function usesLowHalves({ halves }: Key): boolean {
  for (let i = 1 - HIGH; i < halves.length; i += 2) if (halves[i] !== 0) return true;
  return false;
}

/** One half of the bits of each number, changed so that the words rise in the wanted order. */
function readWords({ rows, words }: Entries, from: number, to: number, key: Key, half: number): void {
  const { values, halves } = key;
  const high = HIGH;
  const reversal = key.decreasing ? -1 : 0;
  // The bits of a negative number count the wrong way, but for its sign. The low half has no sign.
  const magnitude = half === high ? 0x7fffffff : -1;
  const constant = reversal ^ (half === high ? 0 : 1 << 31);
  for (let i = from; i < to; i++) {
    const row = rows[i];
    const bits = halves[2 * row + half] ^ ((halves[2 * row + high] >> 31) & magnitude);
    // The bits of -0 are read as those of 0.
    words[i] = Number.isNaN(values[row]) ? 0x7fffffff : (values[row] === 0 ? 0 : bits) ^ constant;
  }
}

function sortByInsertion({ rows, words }: Entries, from: number, to: number): void {
  for (let i = from + 1; i < to; i++) {
    const row = rows[i];
    const word = words[i];
    let place = i;
    for (; place > from && words[place - 1] > word; place--) {
      rows[place] = rows[place - 1];
      words[place] = words[place - 1];
    }
    rows[place] = row;
    words[place] = word;
  }
}

/** A counting sort by each digit in turn, from the lowest. Bits that are the same in all words are passed over. */
function sortByDigits(entries: Entries, from: number, to: number, spare: Entries): void {
  const { rows, words } = entries;
  let varying = 0;
  for (let i = from; i < to; i++) varying |= words[i] ^ words[from];
  const bits = Math.min(DIGIT_BITS, 31 - Math.clz32(to - from));
  let [source, target] = [entries, spare];
  for (let shift = 0; shift < 32 && varying >>> shift !== 0; shift += bits) {
    while (((varying >>> shift) & 1) === 0) shift++;
    countSteps(to - from);
    distribute(source, target, from, to, shift, (1 << bits) - 1);
    [source, target] = [target, source];
  }
  if (source === entries) return;
  rows.set(spare.rows.subarray(from, to), from);
  words.set(spare.words.subarray(from, to), from);
}

/** Kept from one run to the next, since there may be very many. */
let counts = new Int32Array(0);

function distribute(
  { rows, words }: Entries,
  target: Entries,
  from: number,
  to: number,
  shift: number,
  mask: number,
): void {
  const { rows: newRows, words: newWords } = target;
  if (counts.length <= mask) counts = new Int32Array(mask + 1);
  const places = counts.fill(0, 0, mask + 1);
  // Flipping the sign bit puts negative words first.
  for (let i = from; i < to; i++) places[((words[i] ^ (1 << 31)) >>> shift) & mask]++;
  for (let digit = 0, start = from; digit <= mask; digit++) {
    const count = places[digit];
    places[digit] = start;
    start += count;
  }
  for (let i = from; i < to; i++) {
    const word = words[i];
    const place = places[((word ^ (1 << 31)) >>> shift) & mask]++;
    newRows[place] = rows[i];
    newWords[place] = word;
  }
}

function findTies(words: Int32Array, from: number, to: number, tied: number[]): void {
  for (let start = from, end = from + 1; start < to; start = end++) {
    while (end < to && words[end] === words[start]) end++;
    if (end - start > 1) tied.push(start, end);
  }
}
