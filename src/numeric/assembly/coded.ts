// Products with coded columns: row i has values[i] in the cell codes[i], and zero in the other cells.
import { STRIDE } from "./dense";
import { addTo, mulAdd } from "./lanes";

function cell(codes: usize, row: usize): usize {
  return <usize>load<i32>(codes + row * 4);
}

function at(values: usize, row: usize): f64 {
  return load<f64>(values + row * 8);
}

/** out += values * table[codes] */
export function addLookup(out: usize, codes: usize, values: usize, table: usize, rows: usize): void {
  for (let i: usize = 0; i < rows; i += 2) {
    const pair = v128.load64_lane(table + cell(codes, i + 1) * 8, v128.load64_zero(table + cell(codes, i) * 8), 1);
    v128.store(out + i * 8, mulAdd(v128.load(values + i * 8), pair, v128.load(out + i * 8)));
  }
}

/** out += values * table[codesA, codesB], where rows of the table are `pitch` bytes apart. */
export function addPairLookup(
  out: usize,
  codesA: usize,
  codesB: usize,
  values: usize,
  table: usize,
  pitch: usize,
  rows: usize,
): void {
  for (let i: usize = 0; i < rows; i++) {
    addTo(out + i * 8, at(values, i) * load<f64>(table + cell(codesA, i) * pitch + cell(codesB, i) * 8));
  }
}

/** out[codesA, codesB] += w. With a pitch of 0 it sums by codesB alone. */
export function addByCodes(out: usize, pitch: usize, codesA: usize, codesB: usize, w: usize, rows: usize): void {
  for (let i: usize = 0; i < rows; i++) addTo(out + cell(codesA, i) * pitch + cell(codesB, i) * 8, at(w, i));
}

/** out[j, codes] += w * X[, j], where rows of `out` are `pitch` bytes apart. */
export function addColumnsByCode(
  out: usize,
  pitch: usize,
  codes: usize,
  w: usize,
  x: usize,
  width: usize,
  rows: usize,
): void {
  for (; width > 0; width--, x += STRIDE, out += pitch) {
    for (let i: usize = 0; i < rows; i++) addTo(out + cell(codes, i) * 8, at(w, i) * at(x, i));
  }
}

/** Writes w * X row by row, eight numbers to a row. An odd `width` is made even with zeros. */
export function packRows(out: usize, x: usize, width: usize, w: usize, rows: usize): void {
  const end = w + rows * 8;
  for (let j: usize = 0; j < width; j += 2) {
    const keep = i64x2.splat(j + 1 < width ? -1 : 0);
    for (let to = out + 8 * j, from = x + j * STRIDE, next = w; next < end; to += 128, from += 16, next += 16) {
      const weight = v128.load(next);
      const first = f64x2.mul(v128.load(from), weight);
      const second = v128.and(f64x2.mul(v128.load(from, STRIDE), weight), keep);
      v128.store(to, f64x2.shuffle(first, second, 0, 2));
      v128.store(to, f64x2.shuffle(first, second, 1, 3), 64);
    }
  }
}

function addPairsByCode(
  pairs: i32,
  out: usize,
  pitch: usize,
  codes: usize,
  values: usize,
  packed: usize,
  rows: usize,
): void {
  for (let i: usize = 0; i < rows; i++, packed += 64) {
    const to = out + cell(codes, i) * pitch;
    const value = v128.load64_splat(values + i * 8);
    v128.store(to, mulAdd(v128.load(packed), value, v128.load(to)));
    if (pairs > 1) v128.store(to, mulAdd(v128.load(packed, 16), value, v128.load(to, 16)), 16);
    if (pairs > 2) v128.store(to, mulAdd(v128.load(packed, 32), value, v128.load(to, 32)), 32);
    if (pairs > 3) v128.store(to, mulAdd(v128.load(packed, 48), value, v128.load(to, 48)), 48);
  }
}

/**
 * out[codes, ] += values * (the rows that `packRows` wrote), where rows of `out` are `pitch` bytes apart. Past an odd
 * `width` it adds a zero.
 */
export function addRowsByCode(
  out: usize,
  pitch: usize,
  codes: usize,
  values: usize,
  packed: usize,
  width: usize,
  rows: usize,
): void {
  if (width > 6) addPairsByCode(4, out, pitch, codes, values, packed, rows);
  else if (width > 4) addPairsByCode(3, out, pitch, codes, values, packed, rows);
  else if (width > 2) addPairsByCode(2, out, pitch, codes, values, packed, rows);
  else addPairsByCode(1, out, pitch, codes, values, packed, rows);
}
