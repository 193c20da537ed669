const LINE_FEED: u8 = 10;
const RETURN: u8 = 13;
const SPACE: u8 = 32;

/** The line feeds that the last call passed. */
export let lineCount: i32 = 0;
let hasDoubledQuotes = false;

/** A bit for each of 64 bytes that is `one` or `other`. */
function bitsOf(at: i32, one: v128, other: v128): u64 {
  return (
    sixteenBits(at, one, other) |
    (sixteenBits(at + 16, one, other) << 16) |
    (sixteenBits(at + 32, one, other) << 32) |
    (sixteenBits(at + 48, one, other) << 48)
  );
}

function sixteenBits(at: i32, one: v128, other: v128): u64 {
  const bytes = v128.load(at);
  return u64(u32(i8x16.bitmask(v128.or(i8x16.eq(bytes, one), i8x16.eq(bytes, other)))));
}

/** Each bit becomes the parity of those up to it, which marks the bytes between quotes (Langdale and Lemire 2019). */
function runningParity(bits: u64): u64 {
  bits ^= bits << 1;
  bits ^= bits << 2;
  bits ^= bits << 4;
  bits ^= bits << 8;
  bits ^= bits << 16;
  return bits ^ (bits << 32);
}

/** Whether some byte surely belongs to a visible character. Unicode's other spaces start with 0xc2, 0xe1 to 0xe3, or 0xef. */
function hasContent(start: i32, end: i32, sep: u8, quote: u8): bool {
  for (let at = start; at < end; at++) {
    const byte = load<u8>(at);
    if (
      byte < 0x80
        ? byte > SPACE && byte != sep && byte != quote
        : byte > 0xc2 && (byte < 0xe1 || byte > 0xe3) && byte != 0xef
    )
      return true;
  }
  return false;
}

/**
 * Finds the cells of the whole lines from `text` to `end`, which 64 bytes of 0xfe follow. For each row it writes to `out` where
 * its `width` cells start, where another would, and its line from 0. It returns the number of rows, or -1 at anything unusual:
 * a ragged row, one of empty cells, a quote that does not enclose its cell, a line end between quotes, a lone carriage return
 * or a zero byte.
 */
export function findCells(text: i32, end: i32, sep: u8, quote: u8, width: i32, out: i32): i32 {
  const seps = i8x16.splat(sep);
  const quotes = i8x16.splat(quote);
  const zeros = i8x16.splat(0);
  const feeds = i8x16.splat(LINE_FEED);
  const returns = i8x16.splat(RETURN);
  let rows = 0;
  let lines = 0;
  let cell = 0;
  let start = text;
  // Of the 64 bytes before, only the last bit matters.
  let quoted: u64 = 0;
  let bounds: u64 = ~0;
  let closing: u64 = 0;
  let doubled: u64 = 0;
  for (let base = text; base < end; base += 64) {
    // A zero byte counts as a quote and as a separator, and so is known by being both.
    const quoteBits = bitsOf(base, quotes, zeros);
    const sepBits = bitsOf(base, seps, zeros);
    const lineEnds = bitsOf(base, feeds, returns);
    quoted = runningParity(quoteBits) ^ u64(i64(quoted) >> 63);
    const cellEnds = (sepBits & ~quoted) | lineEnds;
    const afterBound = ((cellEnds | quoteBits) << 1) | (bounds >> 63);
    const afterClosing = ((quoteBits & ~quoted) << 1) | (closing >> 63);
    bounds = cellEnds | quoteBits;
    closing = quoteBits & ~quoted;
    doubled |= afterClosing & quoteBits;
    if ((quoteBits & sepBits) | (lineEnds & quoted) | (quoteBits & quoted & ~afterBound) | (afterClosing & ~bounds))
      return -1;
    for (let marks = cellEnds; marks; marks &= marks - 1) {
      const at = base + i32(ctz(marks));
      if (cell < width) {
        store<i32>(out + 4 * cell, start);
        store<i32>(out + 4 * cell, at + 1, 4);
      } else if (at != start) return -1;
      cell++;
      if (load<u8>(at) != sep) {
        if (cell > 1 || at != start) {
          if (cell < width || !hasContent(load<i32>(out), at, sep, quote)) return -1;
          store<i32>(out + 4 * width, lines, 4);
          out += 4 * (width + 2);
          rows++;
        }
        if (load<u8>(at) == LINE_FEED) lines++;
        else if (load<u8>(at, 1) != LINE_FEED) return -1;
        cell = 0;
      }
      start = at + 1;
    }
  }
  hasDoubledQuotes = doubled != 0;
  lineCount = lines;
  return rows;
}

/**
 * Copies what `findCells` found to `out`, column after column. A cell loses its quotes and outer spaces, and ends in a zero
 * byte. Where each column ends in `out` is written to `columnEnds`.
 */
export function gatherColumns(found: i32, rows: i32, width: i32, quote: u8, out: i32, columnEnds: i32): void {
  const stride = 4 * (width + 2);
  let to = out;
  for (let column = 0; column < width; column++) {
    for (let cell = found + 4 * column, row = 0; row < rows; row++, cell += stride) {
      let start = load<i32>(cell);
      let end = load<i32>(cell, 4) - 1;
      if (load<u8>(start) == quote) {
        start++;
        end--;
      }
      while (load<u8>(start) == SPACE && start < end) start++;
      while (load<u8>(end - 1) == SPACE && start < end) end--;
      if (hasDoubledQuotes) {
        for (; start < end; start += 1 + i32(load<u8>(start) == quote)) store<u8>(to++, load<u8>(start));
      } else {
        for (let at = 0; at < end - start; at += 16) v128.store(to + at, v128.load(start + at));
        to += end - start;
      }
      store<u8>(to++, 0);
    }
    store<i32>(columnEnds + 4 * column, to - out);
  }
}
