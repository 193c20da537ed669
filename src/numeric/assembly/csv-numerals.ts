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
const SIGNS = memory.data<f64>([1, -1]);
// V8 builds a constant vector anew at each use, in three instructions or four, where a load takes one.
const ZEROS = memory.data<i32>([0x30303030, 0x30303030, 0x30303030, 0x30303030]);
/** Added to a byte, this sets its top bit unless it is a digit's value. */
const PAST_NINE = memory.data<i32>([0x76767676, 0x76767676, 0x76767676, 0x76767676]);
/** 10 × 256 + 1 */
const TENS = memory.data<i16>([2561, 2561, 2561, 2561, 2561, 2561, 2561, 2561]);
const HUNDREDS = memory.data<i16>([100, 1, 100, 1, 100, 1, 100, 1]);
const TEN_THOUSANDS = memory.data<i16>([10000, 1, 10000, 1, 0, 0, 0, 0]);
/** Sixteen bytes from place k count up to k - 1. */
const PLACES = memory.data<i8>([
  -16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13,
  14,
]);
/** Sixteen bytes from place k end in k ones. */
const ONES = memory.data<i32>([0, 0, 0, 0, 0x01010101, 0x01010101, 0x01010101, 0x01010101]);

/**
 * Reads `rows` cells that end in zero bytes, and writes where each ends, after that byte, counted from `cells`. A plain numeral,
 * such as -12, 0.5, 0,5 or 1.5e-7, gets its correctly rounded value, or NaN where that takes more precision than is used here.
 * It also gets a pattern from 1 to 8191, and any other cell gets 0. Numerals of one pattern have the same decimal mark, the same
 * number of digits on each side of it, and zeros at the same ends, so one of them can speak for all.
 */
export function readNumerals(cells: i32, rows: i32, values: i32, patterns: i32, ends: i32): void {
  for (let at = 0, start = cells; at < 4 * rows; at += 4) {
    const end = endOf(start);
    const negative = i32(load<u8>(start) == MINUS);
    store<i32>(patterns + at, readUnsigned(start + negative, end, load<f64>(SIGNS + 8 * negative), values + 2 * at));
    start = end + 1;
    store<i32>(ends + at, start - cells);
  }
}

function endOf(start: i32): i32 {
  let at = start;
  let zeros = zerosOf(v128.load(at));
  while (!zeros) zeros = zerosOf(v128.load((at += 16)));
  return at + ctz(zeros);
}

function zerosOf(bytes: v128): i32 {
  return i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(0)));
}

/** A short numeral takes no branch that depends on its digits, since the processor could not predict one. */
function readUnsigned(start: i32, end: i32, sign: f64, value: i32): i32 {
  const length = end - start;
  const digits = i8x16.sub(v128.load(start), v128.load(ZEROS));
  // The cell's zero byte is among these.
  const others = i8x16.bitmask(i8x16.add_sat_u(digits, v128.load(PAST_NINE)));
  const whole = ctz(others);
  const hasMark = i32(whole < length);
  if (length > EXACT_DIGITS || ctz(others & (others - hasMark)) < length) return readLong(start, end, sign, value);
  const mark = load<u8>(start + whole);
  const count = length - hasMark;
  if (count == 0 || hasMark > i32(isMark(mark))) return 0;
  const decimals = count - whole;
  // Move the digits to the last lanes, closing the gap at the mark. A negative place gives 0.
  const aligned = i8x16.swizzle(digits, i8x16.add(v128.load(PLACES + count), v128.load(ONES + decimals)));
  // The digits and the power of ten are both exact, so their quotient is correctly rounded (Clinger 1990).
  store<f64>(value, valueOfDigits(aligned) / (sign * load<f64>(POWERS + 8 * decimals)));
  const zeros = zerosOf(aligned);
  const isWhole = i32(((zeros ^ 0xffff) << decimals) >> 16 == 0);
  return (
    whole |
    (decimals << 4) |
    (i32(load<u8>(start) == ZERO) << 8) |
    ((zeros >> 15) << 9) |
    (isWhole << 10) |
    markBits(mark)
  );
}

function isMark(byte: u8): bool {
  return (byte | (COMMA ^ POINT)) == POINT;
}

/** Two bits that tell a comma, a point and the cell's end apart. */
function markBits(mark: u8): i32 {
  return (i32(mark) & 6) << 10;
}

/** Sixteen digits, joined in twos, then fours, then eights. */
function valueOfDigits(digits: v128): f64 {
  const twos = i16x8.shr_u(i16x8.mul(digits, v128.load(TENS)), 8);
  const fours = i32x4.dot_i16x8_s(twos, v128.load(HUNDREDS));
  const eights = i32x4.dot_i16x8_s(i16x8.narrow_i32x4_s(fours, fours), v128.load(TEN_THOUSANDS));
  const both = i64x2.extract_lane(eights, 0);
  return f64(i64(u32(both)) * 100_000_000 + (both >> 32));
}

/** A numeral with a decimal mark, and with more digits or an exponent. All of these have one pattern for each mark. */
function readLong(start: i32, end: i32, sign: f64, value: i32): i32 {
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
  store<f64>(value, isInReach ? sign * quotient(f64(i64(high)), scale, low, load<f64>(POWERS + 8 * i32(places))) : NaN);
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
