/** The slots of `table`: one for each pattern of digits. */
const SLOTS = 8192;
/** A group is its number of rows, its first row, its key, a spare word, and its text. */
const GROUP_BYTES = 48;
const LONGEST_TEXT = 32;
/** The key of a cell that is a group by itself. */
const ALONE = 0;
/** 32 bytes of ones, and then as many zeros. */
const MASKS = memory.data<i64>([-1, -1, -1, -1, 0, 0, 0, 0]);

/** Sixteen bytes of a short cell, with zeros past its end. */
function partOf(start: i32, length: i32, from: i32): v128 {
  return v128.and(v128.load(start + from), v128.load(MASKS + LONGEST_TEXT - length + from));
}

/** Negative, so that it is no pattern. The multiplier is 2⁶⁴ over the golden ratio (Knuth, 1973). */
function hashOf(text: v128): i32 {
  const folded = u64(i64x2.extract_lane(text, 0)) ^ rotl<u64>(i64x2.extract_lane(text, 1), 29);
  return i32(rotl<u64>(folded * ((u64(0x9e3779b9) << 32) | 0x7f4a7c15), 13)) | i32.MIN_VALUE;
}

/**
 * Puts alike cells in groups, after `readNumerals`: numerals by their pattern, unless `byText`, and other cells by their text.
 * It writes the `groups` in the order met and the word at which each row's begins to `places`, and returns their number. Alike cells may
 * fall in two groups, but unlike ones never share one, whatever `table` holds. A long text stands alone, and so does a
 * numeral without a value.
 */
export function groupCells(
  cells: i32,
  rows: i32,
  values: i32,
  patterns: i32,
  ends: i32,
  byText: bool,
  table: i32,
  groups: i32,
  places: i32,
): i32 {
  let count: u32 = 0;
  for (let at = 0; at < 4 * rows; at += 4) {
    let key = load<i32>(patterns + at);
    let head = i8x16.splat(0), tail = head; // prettier-ignore
    if (key != 0 && isNaN(load<f64>(values + 2 * at))) key = ALONE;
    else if (key == 0 || byText) {
      const start = at > 0 ? load<i32>(ends + at - 4) : 0;
      const length = load<i32>(ends + at) - 1 - start;
      key = ALONE;
      if (length <= LONGEST_TEXT) {
        head = partOf(cells + start, length, 0);
        tail = partOf(cells + start, length, 16);
        key = hashOf(i8x16.add(head, tail));
      }
    }
    const slot = table + 4 * (key & (SLOTS - 1));
    const known = load<u32>(slot);
    let group = groups + GROUP_BYTES * known;
    if (known < count && key != ALONE && load<i32>(group, 8) == key && (key > 0 || hasText(group, head, tail))) {
      store<i32>(group, load<i32>(group) + 1);
    } else {
      store<u32>(slot, count);
      group = groups + GROUP_BYTES * count++;
      store<i32>(group, 1);
      store<i32>(group, at >> 2, 4);
      store<i32>(group, key, 8);
      v128.store(group, head, 16);
      v128.store(group, tail, 32);
    }
    store<u32>(places + at, (group - groups) >> 2);
  }
  return count;
}

function hasText(group: i32, head: v128, tail: v128): bool {
  return !v128.any_true(v128.or(v128.xor(v128.load(group, 16), head), v128.xor(v128.load(group, 32), tail)));
}
