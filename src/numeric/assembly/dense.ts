// Products with a block of dense columns, `stride` bytes apart. `rows` is a multiple of 4.
import { addTo, laneSum, mulAdd, splat } from "./lanes";

/** Σ x */
export function sum(x: usize, rows: usize): f64 {
  let first = splat(0);
  let second = splat(0);
  for (const end = x + rows * 8; x < end; x += 32) {
    first = f64x2.add(first, v128.load(x));
    second = f64x2.add(second, v128.load(x, 16));
  }
  return laneSum(f64x2.add(first, second));
}

/** out += X β */
export function addCombination(out: usize, x: usize, width: usize, stride: usize, beta: usize, rows: usize): void {
  const bytes = rows * 8;
  for (; width >= 4; width -= 4, x += 4 * stride, beta += 32) {
    const b0 = v128.load64_splat(beta);
    const b1 = v128.load64_splat(beta, 8);
    const b2 = v128.load64_splat(beta, 16);
    const b3 = v128.load64_splat(beta, 24);
    for (let i: usize = 0; i < bytes; i += 16) {
      const pair = mulAdd(v128.load(x + i), b0, f64x2.mul(v128.load(x + stride + i), b1));
      const other = mulAdd(v128.load(x + 2 * stride + i), b2, f64x2.mul(v128.load(x + 3 * stride + i), b3));
      v128.store(out + i, f64x2.add(v128.load(out + i), f64x2.add(pair, other)));
    }
  }
  for (; width > 0; width--, x += stride, beta += 8) {
    const b = v128.load64_splat(beta);
    for (let i: usize = 0; i < bytes; i += 16) v128.store(out + i, mulAdd(v128.load(x + i), b, v128.load(out + i)));
  }
}

/** out += X'v */
export function addProducts(out: usize, x: usize, width: usize, stride: usize, v: usize, rows: usize): void {
  const last = x + (width - 1) * stride;
  for (let j: usize = 0; j < width; j += 4, x += 4 * stride, out += 32) {
    const x1 = min(x + stride, last);
    const x2 = min(x1 + stride, last);
    const x3 = min(x2 + stride, last);
    let s0 = splat(0);
    let s1 = s0;
    let s2 = s0;
    let s3 = s0;
    for (let i: usize = 0; i < rows * 8; i += 16) {
      const weight = v128.load(v + i);
      s0 = mulAdd(v128.load(x + i), weight, s0);
      s1 = mulAdd(v128.load(x1 + i), weight, s1);
      s2 = mulAdd(v128.load(x2 + i), weight, s2);
      s3 = mulAdd(v128.load(x3 + i), weight, s3);
    }
    addThree(out, width - j, s0, s1, s2);
    if (j + 3 < width) addTo(out + 24, laneSum(s3));
  }
}

function addThree(out: usize, room: usize, first: v128, second: v128, third: v128): void {
  addTo(out, laneSum(first));
  if (room > 1) addTo(out + 8, laneSum(second));
  if (room > 2) addTo(out + 16, laneSum(third));
}

/**
 * out += A' diag(w) B, in tiles of 3 × 3 that fill the registers. Rows of `out` are `pitch` bytes apart. If A is B,
 * only the lower triangle is complete. `scratch` holds three columns.
 */
export function addGram(
  out: usize,
  pitch: usize,
  a: usize,
  widthA: usize,
  b: usize,
  widthB: usize,
  stride: usize,
  w: usize,
  scratch: usize,
  rows: usize,
): void {
  const bytes = rows * 8;
  const lastA = a + (widthA - 1) * stride;
  const lastB = b + (widthB - 1) * stride;
  for (let j: usize = 0; j < widthA; j += 3) {
    const a0 = a + j * stride;
    const a1 = min(a0 + stride, lastA);
    const a2 = min(a1 + stride, lastA);
    for (let i: usize = 0, at = scratch; i < bytes; i += 16, at += 48) {
      const weight = v128.load(w + i);
      v128.store(at, f64x2.mul(v128.load(a0 + i), weight));
      v128.store(at, f64x2.mul(v128.load(a1 + i), weight), 16);
      v128.store(at, f64x2.mul(v128.load(a2 + i), weight), 32);
    }
    const end = a == b ? min(j + 3, widthB) : widthB;
    for (let k: usize = 0; k < end; k += 3) {
      const b0 = b + k * stride;
      const b1 = min(b0 + stride, lastB);
      const b2 = min(b1 + stride, lastB);
      let s00 = splat(0), s01 = s00, s02 = s00, s10 = s00, s11 = s00, s12 = s00, s20 = s00, s21 = s00, s22 = s00; // prettier-ignore
      for (let i: usize = 0, at = scratch; i < bytes; i += 16, at += 48) {
        const x0 = v128.load(b0 + i);
        const x1 = v128.load(b1 + i);
        const x2 = v128.load(b2 + i);
        let weighted = v128.load(at);
        s00 = mulAdd(weighted, x0, s00);
        s01 = mulAdd(weighted, x1, s01);
        s02 = mulAdd(weighted, x2, s02);
        weighted = v128.load(at, 16);
        s10 = mulAdd(weighted, x0, s10);
        s11 = mulAdd(weighted, x1, s11);
        s12 = mulAdd(weighted, x2, s12);
        weighted = v128.load(at, 32);
        s20 = mulAdd(weighted, x0, s20);
        s21 = mulAdd(weighted, x1, s21);
        s22 = mulAdd(weighted, x2, s22);
      }
      const corner = out + j * pitch + k * 8;
      addThree(corner, widthB - k, s00, s01, s02);
      if (j + 1 < widthA) addThree(corner + pitch, widthB - k, s10, s11, s12);
      if (j + 2 < widthA) addThree(corner + 2 * pitch, widthB - k, s20, s21, s22);
    }
  }
}
