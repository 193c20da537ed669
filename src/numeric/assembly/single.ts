// X'WX in single precision, which has four lanes to the double's two.
import { STRIDE } from "./dense";
import { splat } from "./lanes";

/** Four rows of sqrt(w) (x - mean), as singles. */
function fourRows(x: usize, roots: usize, mean: v128): v128 {
  const low = f32x4.demote_f64x2_zero(f64x2.mul(f64x2.sub(v128.load(x), mean), v128.load(roots)));
  const high = f32x4.demote_f64x2_zero(f64x2.mul(f64x2.sub(v128.load(x, 16), mean), v128.load(roots, 16)));
  return i64x2.shuffle(low, high, 0, 2);
}

/**
 * Writes roots * (X - means) as singles, in panels of four columns that take turns every four rows. `means` come as
 * weighted sums, and are divided by `weight` in place.
 */
export function packSingles(
  panels: usize,
  x: usize,
  width: usize,
  means: usize,
  weight: f64,
  roots: usize,
  rows: usize,
): void {
  const end = roots + rows * 8;
  for (let j: usize = 0; j < width; j++) {
    if (weight > 0) store<f64>(means + 8 * j, load<f64>(means + 8 * j) / weight);
    const mean = v128.load64_splat(means + 8 * j);
    let to = panels + (j >> 2) * rows * 16 + (j & 3) * 16;
    for (let at = x + j * STRIDE, from = roots; from < end; to += 64, at += 32, from += 32) {
      v128.store(to, fourRows(at, from, mean));
    }
  }
}

function mulAdd4(a: v128, b: v128, c: v128): v128 {
  return f32x4.add(f32x4.mul(a, b), c);
}

/** The sums of the lanes of `a` and of `b`, as two doubles. */
function laneSums(a: v128, b: v128): v128 {
  const pairs = f32x4.add(f32x4.shuffle(a, b, 0, 4, 1, 5), f32x4.shuffle(a, b, 2, 6, 3, 7));
  return f64x2.add(f64x2.promote_low_f32x4(pairs), f64x2.promote_low_f32x4(i64x2.shuffle(pairs, pairs, 1, 0)));
}

/** Adds two entries of a row of the totals, with the part that the means took from them. */
function addTwo(out: usize, room: isize, sums: v128, total: v128, means: usize): void {
  const entries = f64x2.add(sums, f64x2.mul(total, v128.load(means)));
  if (room > 1) v128.store(out, f64x2.add(v128.load(out), entries));
  else if (room > 0) store<f64>(out, load<f64>(out) + f64x2.extract_lane(entries, 0));
}

/** out += Z'Z + weight * means means', in its lower triangle, where Z is what `packSingles` wrote. */
export function addSingleGram(
  out: usize,
  pitch: usize,
  panels: usize,
  width: usize,
  means: usize,
  weight: f64,
  rows: usize,
): void {
  for (let j: usize = 0; j < width; j += 2) {
    const pair = panels + (j >> 2) * rows * 16 + (j & 3) * 16;
    const end = pair + rows * 16;
    for (let k: usize = 0; k <= j; k += 4) {
      let s00 = splat(0), s01 = s00, s02 = s00, s03 = s00, s10 = s00, s11 = s00, s12 = s00, s13 = s00; // prettier-ignore
      let a = pair;
      let b = panels + k * rows * 4;
      do {
        const x0 = v128.load(b);
        const x1 = v128.load(b, 16);
        const x2 = v128.load(b, 32);
        const x3 = v128.load(b, 48);
        const upper = v128.load(a);
        s00 = mulAdd4(upper, x0, s00);
        s01 = mulAdd4(upper, x1, s01);
        s02 = mulAdd4(upper, x2, s02);
        s03 = mulAdd4(upper, x3, s03);
        const lower = v128.load(a, 16);
        s10 = mulAdd4(lower, x0, s10);
        s11 = mulAdd4(lower, x1, s11);
        s12 = mulAdd4(lower, x2, s12);
        s13 = mulAdd4(lower, x3, s13);
        b += 64;
      } while ((a += 64) < end);
      const corner = out + j * pitch + k * 8;
      const room = <isize>(width - k);
      const first = splat(weight * load<f64>(means + 8 * j));
      addTwo(corner, room, laneSums(s00, s01), first, means + 8 * k);
      addTwo(corner + 16, room - 2, laneSums(s02, s03), first, means + 8 * k + 16);
      if (j + 1 == width) continue;
      const second = splat(weight * load<f64>(means + 8 * j + 8));
      addTwo(corner + pitch, room, laneSums(s10, s11), second, means + 8 * k);
      addTwo(corner + pitch + 16, room - 2, laneSums(s12, s13), second, means + 8 * k + 16);
    }
  }
}
