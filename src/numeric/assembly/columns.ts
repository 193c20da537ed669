// Work on whole columns, one at a time, for coordinate descent. `rows` is a positive multiple of 8.
import { laneSum, mulAdd, splat } from "./lanes";

/** x'y. Memory is read faster as four runs, one for each quarter. */
export function dot(x: usize, y: usize, rows: usize): f64 {
  let s0 = splat(0), s1 = s0, s2 = s0, s3 = s0; // prettier-ignore
  const q1 = rows * 2, q2 = 2 * q1, q3 = 3 * q1; // prettier-ignore
  const end = x + q1;
  do {
    s0 = mulAdd(v128.load(x), v128.load(y), s0);
    s1 = mulAdd(v128.load(x + q1), v128.load(y + q1), s1);
    s2 = mulAdd(v128.load(x + q2), v128.load(y + q2), s2);
    s3 = mulAdd(v128.load(x + q3), v128.load(y + q3), s3);
    y += 16;
  } while ((x += 16) < end);
  return laneSum(f64x2.add(f64x2.add(s0, s1), f64x2.add(s2, s3)));
}

/** out += amount * x * w, or amount * x if w is 0. */
export function addMultiple(out: usize, amount: f64, x: usize, w: usize, rows: usize): void {
  const end = out + rows * 8;
  const factor = splat(amount);
  if (w) {
    do {
      v128.store(out, mulAdd(f64x2.mul(v128.load(x), v128.load(w)), factor, v128.load(out)));
      v128.store(out, mulAdd(f64x2.mul(v128.load(x, 16), v128.load(w, 16)), factor, v128.load(out, 16)), 16);
      x += 32;
      w += 32;
    } while ((out += 32) < end);
    return;
  }
  do {
    v128.store(out, mulAdd(v128.load(x), factor, v128.load(out)));
    v128.store(out, mulAdd(v128.load(x, 16), factor, v128.load(out, 16)), 16);
    v128.store(out, mulAdd(v128.load(x, 32), factor, v128.load(out, 32)), 32);
    v128.store(out, mulAdd(v128.load(x, 48), factor, v128.load(out, 48)), 48);
    x += 64;
  } while ((out += 64) < end);
}

/** Writes Σ w (x - centre) and Σ w (x - centre)². */
export function moments(out: usize, x: usize, centre: f64, w: usize, rows: usize): void {
  let s0 = splat(0), s1 = s0, q0 = s0, q1 = s0; // prettier-ignore
  const end = x + rows * 8;
  const middle = splat(centre);
  do {
    const d0 = f64x2.sub(v128.load(x), middle);
    const d1 = f64x2.sub(v128.load(x, 16), middle);
    const w0 = f64x2.mul(d0, v128.load(w));
    const w1 = f64x2.mul(d1, v128.load(w, 16));
    s0 = f64x2.add(s0, w0);
    s1 = f64x2.add(s1, w1);
    q0 = mulAdd(w0, d0, q0);
    q1 = mulAdd(w1, d1, q1);
    w += 32;
  } while ((x += 32) < end);
  store<f64>(out, laneSum(f64x2.add(s0, s1)));
  store<f64>(out, laneSum(f64x2.add(q0, q1)), 8);
}

/** Adding 1.5 × 2⁵² rounds a number to a whole one, and leaves that in its low bits. */
function rounded(x: usize, centre: v128, scale: v128, w: usize, magic: v128): v128 {
  const first = mulAdd(f64x2.mul(f64x2.sub(v128.load(x), centre), v128.load(w)), scale, magic);
  const second = mulAdd(f64x2.mul(f64x2.sub(v128.load(x, 16), centre), v128.load(w, 16)), scale, magic);
  return f32x4.shuffle(first, second, 0, 2, 4, 6);
}

/** Writes (x - centre) * w * scale, rounded to integers of 16 bits. */
export function packShorts(out: usize, x: usize, centre: f64, w: usize, scale: f64, rows: usize): void {
  const end = out + rows * 2;
  const middle = splat(centre), factor = splat(scale), magic = splat(6755399441055744); // prettier-ignore
  do {
    const low = rounded(x, middle, factor, w, magic);
    v128.store(out, i16x8.narrow_i32x4_s(low, rounded(x + 32, middle, factor, w + 32, magic)));
    x += 64;
    w += 64;
  } while ((out += 16) < end);
}

function storeSum(out: usize, sums: v128): void {
  const pairs = i32x4.add(sums, i64x2.shuffle(sums, sums, 1, 0));
  store<i32>(out, i32x4.extract_lane(pairs, 0) + i32x4.extract_lane(pairs, 1));
}

/** Writes X'v as integers of 32 bits, from what `packShorts` wrote. `width` is a multiple of 4. */
export function shortProducts(out: usize, x: usize, width: usize, v: usize, rows: usize): void {
  const pitch = rows * 2;
  // The four columns lie far apart, so that memory is read as four long runs.
  const quarter = (width >> 2) * pitch;
  const x1 = quarter, x2 = 2 * quarter, x3 = 3 * quarter; // prettier-ignore
  for (const last = out + width; out < last; out += 4) {
    let s0 = i32x4.splat(0), s1 = s0, s2 = s0, s3 = s0; // prettier-ignore
    let from = v;
    const end = v + pitch;
    do {
      const weights = v128.load(from);
      s0 = i32x4.add(s0, i32x4.dot_i16x8_s(v128.load(x), weights));
      s1 = i32x4.add(s1, i32x4.dot_i16x8_s(v128.load(x + x1), weights));
      s2 = i32x4.add(s2, i32x4.dot_i16x8_s(v128.load(x + x2), weights));
      s3 = i32x4.add(s3, i32x4.dot_i16x8_s(v128.load(x + x3), weights));
      x += 16;
    } while ((from += 16) < end);
    storeSum(out, s0);
    storeSum(out + width, s1);
    storeSum(out + 2 * width, s2);
    storeSum(out + 3 * width, s3);
  }
}
