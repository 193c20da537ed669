// Products with coded columns: row i has values[i] in the cell codes[i], and zero in the other cells.
import { STRIDE } from "./dense";
import { addTo, mulAdd } from "./lanes";

function cell(codes: usize, row: usize): usize {
  return <usize>load<i32>(codes + row * 4);
}

function at(values: usize, row: usize): f64 {
  return load<f64>(values + row * 8);
}

/** One row of two neighbouring columns. */
function pairAt(address: usize): v128 {
  return v128.load64_lane(address, v128.load64_zero(address), 1, STRIDE);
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

/** out[codes, j] += w * X[, j], where cells of `out` are `pitch` bytes apart and its columns `step` bytes. */
export function addColumnsByCode(
  out: usize,
  pitch: usize,
  step: usize,
  codes: usize,
  w: usize,
  x: usize,
  width: usize,
  rows: usize,
): void {
  for (; width >= 4 && step == 8; width -= 4, x += 4 * STRIDE, out += 32) {
    for (let i: usize = 0; i < rows; i++) {
      const target = out + cell(codes, i) * pitch;
      const weight = v128.load64_splat(w + i * 8);
      v128.store(target, mulAdd(pairAt(x + i * 8), weight, v128.load(target)));
      v128.store(target, mulAdd(pairAt(x + i * 8 + 2 * STRIDE), weight, v128.load(target, 16)), 16);
    }
  }
  for (; width >= 2 && step == 8; width -= 2, x += 2 * STRIDE, out += 16) {
    for (let i: usize = 0; i < rows; i++) {
      const target = out + cell(codes, i) * pitch;
      v128.store(target, mulAdd(pairAt(x + i * 8), v128.load64_splat(w + i * 8), v128.load(target)));
    }
  }
  for (; width > 0; width--, x += STRIDE, out += step) {
    for (let i: usize = 0; i < rows; i++) addTo(out + cell(codes, i) * pitch, at(w, i) * at(x, i));
  }
}
