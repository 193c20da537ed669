const PLUS: u8 = 43;
const COMMA: u8 = 44;
const MINUS: u8 = 45;
const POINT: u8 = 46;
const ZERO: u8 = 48;
const LETTER_E: u8 = 101;
/** Any whole number of this many digits is a double. */
const EXACT_DIGITS = 15;
/** The powers of ten that are doubles. */
const POWERS = memory.data<f64>([
  1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
  1e21, 1e22,
]);
const LAST_POWER = 22;

/**
 * Reads `rows` cells that end in zero bytes, and writes where each ends, after that byte, counted from `cells`. A plain numeral,
 * such as -12, 0.5, 0,5 or 1.5e-7, gets its correctly rounded value, or NaN where that takes more precision than is used here.
 * It also gets a pattern from 1 to 8191, and any other cell gets 0. Numerals of one pattern have the same decimal mark, the same
 * number of digits on each side of it, and zeros at the same ends, so one of them can speak for all.
 */
export function readNumerals(cells: i32, rows: i32, values: i32, patterns: i32, ends: i32): void {
  for (let row = 0, start = cells; row < rows; row++) {
    const end = endOf(start);
    const negative = i32(load<u8>(start) == MINUS);
    const value = values + 8 * row;
    store<i32>(patterns + 4 * row, readUnsigned(start + negative, end, value));
    store<u64>(value, load<u64>(value) | (u64(negative) << 63));
    start = end + 1;
    store<i32>(ends + 4 * row, start - cells);
  }
}

function endOf(start: i32): i32 {
  let at = start;
  let zeros = 0;
  while (!(zeros = i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(0))))) at += 16;
  return at + ctz(zeros);
}

/** A short numeral takes no branch that depends on its digits, since the processor could not predict one. */
function readUnsigned(start: i32, end: i32, value: i32): i32 {
  const length = end - start;
  if (length > EXACT_DIGITS) return readLong(start, end, value);
  const digits = i8x16.sub(v128.load(start), i8x16.splat(ZERO));
  const others = i8x16.bitmask(i8x16.gt_u(digits, i8x16.splat(9))) & ((1 << length) - 1);
  if (others & (others - 1)) return readLong(start, end, value);
  const whole = ctz(others | (1 << length));
  const mark = load<u8>(start + whole);
  const hasMark = i32(others != 0);
  if (i32(length == hasMark) | (hasMark & i32(!isMark(mark)))) return 0;
  const decimals = length - whole - hasMark;
  // Move the digits to the last lanes, closing the gap at the mark. A negative place gives 0.
  const places = i8x16.add(
    i8x16(-16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6, -5, -4, -3, -2, -1),
    i8x16.splat(i8(length - hasMark)),
  );
  const aligned = i8x16.swizzle(digits, i8x16.sub(places, i8x16.ge_s(places, i8x16.splat(i8(whole)))));
  // The digits and the power of ten are both exact, so their quotient is correctly rounded (Clinger 1990).
  const size = valueOfDigits(aligned) / load<f64>(POWERS + 8 * decimals);
  store<f64>(value, size);
  const zeros = i32(load<u8>(start) == ZERO) | (i32(load<u8>(end - 1) == ZERO) << 1) | (i32(size == floor(size)) << 2);
  return whole | (decimals << 4) | (zeros << 8) | markBits(mark);
}

function isMark(byte: u8): bool {
  return (byte | (COMMA ^ POINT)) == POINT;
}

function markBits(mark: u8): i32 {
  return (i32(mark == COMMA) << 11) | (i32(mark == POINT) << 12);
}

/** Sixteen digits, joined in twos, then fours, then eights. */
function valueOfDigits(digits: v128): f64 {
  const twos = i16x8.shr_u(i16x8.mul(digits, i16x8.splat(10 * 256 + 1)), 8);
  const fours = i32x4.dot_i16x8_s(twos, i16x8(100, 1, 100, 1, 100, 1, 100, 1));
  const eights = i32x4.dot_i16x8_s(i16x8.narrow_i32x4_s(fours, fours), i16x8(10000, 1, 10000, 1, 0, 0, 0, 0));
  return f64(i32x4.extract_lane(eights, 0)) * 1e8 + f64(i32x4.extract_lane(eights, 1));
}

/** A numeral with a decimal mark, and with more digits or an exponent. All of these have one pattern for each mark. */
function readLong(start: i32, end: i32, value: i32): i32 {
  // The digits are high × scale + low.
  let high: u64 = 0;
  let low: f64 = 0;
  let scale: f64 = 1;
  let mark = -1;
  let at = start;
  for (; at < end; at++) {
    const digit = u32(load<u8>(at)) - ZERO;
    if (digit > 9) {
      if (mark >= 0 || !isMark(load<u8>(at))) break;
      mark = at;
    } else if (high < 100_000_000_000_000) high = 10 * high + digit;
    else {
      low = 10 * low + f64(digit);
      scale *= 10;
    }
  }
  if (mark < 0 || mark == at - 1) return 0;
  const places = f64(at - mark - 1) - (at < end ? exponentOf(at, end) : 0);
  if (isNaN(places)) return 0;
  const isInReach = scale <= 1e15 && places >= 0 && places <= LAST_POWER;
  store<f64>(value, isInReach ? quotient(f64(i64(high)), scale, low, load<f64>(POWERS + 8 * i32(places))) : NaN);
  return 0xff | markBits(load<u8>(mark));
}

function exponentOf(start: i32, end: i32): f64 {
  const sign = load<u8>(start, 1);
  const first = start + 1 + i32(sign == MINUS || sign == PLUS);
  if ((load<u8>(start) | 32) != LETTER_E || first >= end) return NaN;
  let size: f64 = 0;
  for (let at = first; at < end; at++) {
    const digit = u32(load<u8>(at)) - ZERO;
    if (digit > 9) return NaN;
    size = 10 * size + f64(digit);
  }
  return sign == MINUS ? -size : size;
}

/** (high × scale + low) / divisor in twice the precision, or NaN if it is too near the middle of two doubles (Ziv 1991). */
function quotient(high: f64, scale: f64, low: f64, divisor: f64): f64 {
  const product = high * scale;
  const estimate = product / divisor;
  const remainder = product - estimate * divisor - productError(estimate, divisor) + (productError(high, scale) + low);
  const correction = remainder / divisor;
  const rounded = estimate + correction * (1 + 1e-9);
  return rounded == estimate + correction * (1 - 1e-9) ? rounded : NaN;
}

/** What rounding takes from a × b, exactly (Dekker 1971). */
function productError(a: f64, b: f64): f64 {
  const aHigh = upperHalf(a);
  const bHigh = upperHalf(b);
  return aHigh * bHigh - a * b + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}

function upperHalf(x: f64): f64 {
  const scaled = ((1 << 27) + 1) * x;
  return scaled - (scaled - x);
}
