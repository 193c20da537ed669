const LINE_FEED: u8 = 10;
const RETURN: u8 = 13;
const SPACE: u8 = 32;

/** The line feeds that the last call passed. */
export let lineCount: i32 = 0;
let hasDoubledQuotes = false;

/** A bit for each of 16 bytes that is a separator, a quote, or a control character up to the carriage return. */
function marksAt(at: i32, sep: u8, quote: u8): u64 {
  const bytes = v128.load(at);
  const named = v128.or(i8x16.eq(bytes, i8x16.splat(sep)), i8x16.eq(bytes, i8x16.splat(quote)));
  return u64(i8x16.bitmask(v128.or(named, i8x16.le_u(bytes, i8x16.splat(RETURN)))));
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
  hasDoubledQuotes = false;
  let rows = 0;
  let lines = 0;
  let cell = 0;
  let start = text;
  let lastQuote = -2;
  let isQuoted = false;
  for (let base = text; base < end; base += 64) {
    let marks: u64 = 0;
    for (let part = 0; part < 64; part += 16) marks |= marksAt(base + part, sep, quote) << u64(part);
    for (; marks; marks &= marks - 1) {
      const at = base + i32(ctz(marks));
      const byte = load<u8>(at);
      if (byte == quote) {
        if (!isQuoted && at != start) {
          if (at != lastQuote + 1) return -1;
          hasDoubledQuotes = true;
        }
        isQuoted = !isQuoted;
        lastQuote = at;
        continue;
      }
      if (byte != sep && byte != LINE_FEED && byte != RETURN) {
        if (byte == 0) return -1;
        continue;
      }
      if (isQuoted) {
        if (byte != sep) return -1;
        continue;
      }
      if (lastQuote >= start && lastQuote != at - 1) return -1;
      if (cell < width) {
        store<i32>(out + 4 * cell, start);
        store<i32>(out + 4 * cell, at + 1, 4);
      } else if (at != start) return -1;
      cell++;
      if (byte != sep) {
        if (cell > 1 || at != start) {
          if (cell < width || !hasContent(load<i32>(out), at, sep, quote)) return -1;
          store<i32>(out + 4 * width, lines, 4);
          out += 4 * (width + 2);
          rows++;
        }
        if (byte == LINE_FEED) lines++;
        else if (load<u8>(at, 1) != LINE_FEED) return -1;
        cell = 0;
      }
      start = at + 1;
    }
  }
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
