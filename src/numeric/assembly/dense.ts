// Products with a block of dense columns. `rows` is a positive multiple of 4. Loops test at the bottom, because only
// then does V8 keep their constants in registers.
import { addTo, laneSum, mulAdd, splat } from "./lanes";

/** Bytes from one column to the next: fixed, so that it is part of each load, and no multiple of the page size. */
export const STRIDE: usize = 8 * (1024 + 8);

/** Σ x */
export function sum(x: usize, rows: usize): f64 {
  let first = splat(0);
  let second = splat(0);
  const end = x + rows * 8;
  do {
    first = f64x2.add(first, v128.load(x));
    second = f64x2.add(second, v128.load(x, 16));
  } while ((x += 32) < end);
  return laneSum(f64x2.add(first, second));
}

/** out += X β */
export function addCombination(out: usize, x: usize, width: usize, beta: usize, rows: usize): void {
  const end = out + rows * 8;
  for (; width >= 4; width -= 4, x += 4 * STRIDE, beta += 32) {
    const b0 = v128.load64_splat(beta);
    const b1 = v128.load64_splat(beta, 8);
    const b2 = v128.load64_splat(beta, 16);
    const b3 = v128.load64_splat(beta, 24);
    let to = out;
    let at = x;
    do {
      const pair = mulAdd(v128.load(at), b0, f64x2.mul(v128.load(at, STRIDE), b1));
      const other = mulAdd(v128.load(at, 2 * STRIDE), b2, f64x2.mul(v128.load(at, 3 * STRIDE), b3));
      v128.store(to, f64x2.add(v128.load(to), f64x2.add(pair, other)));
      at += 16;
    } while ((to += 16) < end);
  }
  for (; width > 0; width--, x += STRIDE, beta += 8) {
    const b = v128.load64_splat(beta);
    for (let to = out, at = x; to < end; to += 16, at += 16) v128.store(to, mulAdd(v128.load(at), b, v128.load(to)));
  }
}

function addFour(out: usize, room: usize, first: v128, second: v128, third: v128, fourth: v128): void {
  addTo(out, laneSum(first));
  if (room > 1) addTo(out + 8, laneSum(second));
  if (room > 2) addTo(out + 16, laneSum(third));
  if (room > 3) addTo(out + 24, laneSum(fourth));
}

/** out += X'v. It reads up to three columns past the last, and discards their products. So does `addGram`. */
export function addProducts(out: usize, x: usize, width: usize, v: usize, rows: usize): void {
  const end = v + rows * 8;
  for (let j: usize = 0; j < width; j += 4) {
    let s0 = splat(0), s1 = s0, s2 = s0, s3 = s0; // prettier-ignore
    let from = v;
    let at = x + j * STRIDE;
    do {
      const weight = v128.load(from);
      s0 = mulAdd(v128.load(at), weight, s0);
      s1 = mulAdd(v128.load(at, STRIDE), weight, s1);
      s2 = mulAdd(v128.load(at, 2 * STRIDE), weight, s2);
      s3 = mulAdd(v128.load(at, 3 * STRIDE), weight, s3);
      at += 16;
    } while ((from += 16) < end);
    addFour(out + 8 * j, width - j, s0, s1, s2, s3);
  }
}

/** out += A'B for one or two columns of A and two or four of B. 2 × 4 is the most that stays in registers. */
function addTile(tall: bool, wide: bool, out: usize, pitch: usize, a: usize, b: usize, room: usize, rows: usize): void {
  let s00 = splat(0), s01 = s00, s02 = s00, s03 = s00, s10 = s00, s11 = s00, s12 = s00, s13 = s00; // prettier-ignore
  const end = a + rows * 8;
  do {
    const x0 = v128.load(b);
    const x1 = v128.load(b, STRIDE);
    const x2 = wide ? v128.load(b, 2 * STRIDE) : x0;
    const x3 = wide ? v128.load(b, 3 * STRIDE) : x0;
    const upper = v128.load(a);
    s00 = mulAdd(upper, x0, s00);
    s01 = mulAdd(upper, x1, s01);
    if (wide) s02 = mulAdd(upper, x2, s02);
    if (wide) s03 = mulAdd(upper, x3, s03);
    if (tall) {
      const lower = v128.load(a, STRIDE);
      s10 = mulAdd(lower, x0, s10);
      s11 = mulAdd(lower, x1, s11);
      if (wide) s12 = mulAdd(lower, x2, s12);
      if (wide) s13 = mulAdd(lower, x3, s13);
    }
    b += 16;
  } while ((a += 16) < end);
  addFour(out, room, s00, s01, s02, s03);
  if (tall) addFour(out + pitch, room, s10, s11, s12, s13);
}

/** Two columns times w, into `scratch`. */
function weighPair(scratch: usize, x: usize, w: usize, rows: usize): usize {
  for (let to = scratch, end = scratch + rows * 8; to < end; to += 16, x += 16, w += 16) {
    const weight = v128.load(w);
    v128.store(to, f64x2.mul(v128.load(x), weight));
    v128.store(to, f64x2.mul(v128.load(x, STRIDE), weight), STRIDE);
  }
  return scratch;
}

/**
 * out += A' diag(w) B, or A'B if w is 0. Rows of `out` are `pitch` bytes apart. If A is B, only the lower triangle is
 * complete. `scratch` holds two columns.
 */
export function addGram(
  out: usize,
  pitch: usize,
  a: usize,
  widthA: usize,
  b: usize,
  widthB: usize,
  w: usize,
  scratch: usize,
  rows: usize,
): void {
  for (let j: usize = 0; j < widthA; j += 2) {
    const pair = w ? weighPair(scratch, a + j * STRIDE, w, rows) : a + j * STRIDE;
    const columns = a == b ? min(j + 2, widthB) : widthB;
    for (let k: usize = 0; k < columns; k += 4) {
      const corner = out + j * pitch + k * 8;
      const others = b + k * STRIDE;
      const room = columns - k;
      if (j + 1 == widthA) addTile(false, true, corner, pitch, pair, others, room, rows);
      else if (room <= 2) addTile(true, false, corner, pitch, pair, others, room, rows);
      else addTile(true, true, corner, pitch, pair, others, room, rows);
    }
  }
}

/**
 * out -= A B', for an even number of rows of A and four of B, over `length` columns, a positive even number. The rows of
 * all three are `pitch` bytes apart. It is the inner loop of a large Cholesky factor and of its inverse.
 */
export function subtractRowProducts(out: usize, a: usize, rows: usize, b: usize, length: usize, pitch: usize): void {
  for (; rows > 0; rows -= 2, a += 2 * pitch, out += 2 * pitch) {
    let s00 = splat(0), s01 = s00, s02 = s00, s03 = s00, s10 = s00, s11 = s00, s12 = s00, s13 = s00; // prettier-ignore
    const below = a + pitch, b1 = b + pitch, b2 = b1 + pitch, b3 = b2 + pitch; // prettier-ignore
    let at: usize = 0;
    do {
      const upper = v128.load(a + at), lower = v128.load(below + at); // prettier-ignore
      const x0 = v128.load(b + at), x1 = v128.load(b1 + at), x2 = v128.load(b2 + at), x3 = v128.load(b3 + at); // prettier-ignore
      s00 = mulAdd(upper, x0, s00);
      s01 = mulAdd(upper, x1, s01);
      s02 = mulAdd(upper, x2, s02);
      s03 = mulAdd(upper, x3, s03);
      s10 = mulAdd(lower, x0, s10);
      s11 = mulAdd(lower, x1, s11);
      s12 = mulAdd(lower, x2, s12);
      s13 = mulAdd(lower, x3, s13);
    } while ((at += 16) < length * 8);
    addFour(out, 4, f64x2.neg(s00), f64x2.neg(s01), f64x2.neg(s02), f64x2.neg(s03));
    addFour(out + pitch, 4, f64x2.neg(s10), f64x2.neg(s11), f64x2.neg(s12), f64x2.neg(s13));
  }
}
