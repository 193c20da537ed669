// Takes group means out of up to six columns at once. They are held as pairs, so a row is three vectors at most.
import { addTo, mulAdd, splat } from "./lanes";

function entry(integers: usize, i: usize): usize {
  return <usize>load<i32>(integers + i * 4);
}

function loadPair(first: usize, pitch: usize): v128 {
  return v128.load64_lane(first + pitch, v128.load64_zero(first), 1);
}

function storePair(first: usize, pitch: usize, pair: v128): void {
  v128.store64_lane(first, pair, 0);
  v128.store64_lane(first + pitch, pair, 1);
}

function addPair(address: usize, weight: v128, pair: v128): void {
  v128.store(address, mulAdd(weight, pair, v128.load(address)));
}

/** Lays columns that are `pitch` bytes apart out row by row, each less its centre, and adds to their Σ w x². */
export function interleave(
  out: usize,
  columns: usize,
  pitch: usize,
  centres: usize,
  weights: usize,
  squares: usize,
  pairs: usize,
  rows: usize,
): void {
  for (let j: usize = 0; j < pairs; j++, columns += 2 * pitch) {
    const centre = v128.load(centres + j * 16);
    let sum = v128.load(squares + j * 16);
    for (let i: usize = 0; i < rows; i++) {
      const pair = f64x2.sub(loadPair(columns + i * 8, pitch), centre);
      v128.store(out + (i * pairs + j) * 16, pair);
      sum = mulAdd(f64x2.mul(v128.load64_splat(weights + i * 8), pair), pair, sum);
    }
    v128.store(squares + j * 16, sum);
  }
}

/** Lays rows out as columns again. */
export function deinterleave(columns: usize, pitch: usize, values: usize, pairs: usize, rows: usize): void {
  for (let j: usize = 0; j < pairs; j++, columns += 2 * pitch) {
    for (let i: usize = 0; i < rows; i++) storePair(columns + i * 8, pitch, v128.load(values + (i * pairs + j) * 16));
  }
}

/**
 * Replaces the rows of `values` by r = values - D x - their weighted mean in each group, and adds D'W r to `totals`.
 * A row of D is 1 in its `count` places. Group g has the rows from `starts[g]`, counted from `starts[0]`, and its mean
 * is written to `means`.
 */
export function demean(
  values: usize,
  pairs: usize,
  weights: usize,
  starts: usize,
  groups: usize,
  places: usize,
  count: usize,
  x: usize,
  means: usize,
  totals: usize,
): void {
  const size = pairs * 16;
  for (let g: usize = 0; g < groups; g++, means += size) {
    const from = entry(starts, g) - entry(starts, 0), to = entry(starts, g + 1) - entry(starts, 0); // prettier-ignore
    let meanA = splat(0), meanB = meanA, meanC = meanA, weight = meanA; // prettier-ignore
    for (let i = from, row = values + i * size; i < to; i++, row += size) {
      let a = v128.load(row), b = v128.load(row, 16), c = v128.load(row, 32); // prettier-ignore
      for (let k = i * count, end = k + count; k < end; k++) {
        const effects = x + entry(places, k) * size;
        a = f64x2.sub(a, v128.load(effects));
        if (pairs > 1) b = f64x2.sub(b, v128.load(effects, 16));
        if (pairs > 2) c = f64x2.sub(c, v128.load(effects, 32));
      }
      const w = v128.load64_splat(weights + i * 8);
      weight = f64x2.add(weight, w);
      v128.store(row, a);
      meanA = mulAdd(w, a, meanA);
      if (pairs < 2) continue;
      v128.store(row, b, 16);
      meanB = mulAdd(w, b, meanB);
      if (pairs < 3) continue;
      v128.store(row, c, 32);
      meanC = mulAdd(w, c, meanC);
    }
    const inverse = v128.and(f64x2.div(splat(1), weight), f64x2.gt(weight, splat(0)));
    v128.store(means, (meanA = f64x2.mul(meanA, inverse)));
    if (pairs > 1) v128.store(means, (meanB = f64x2.mul(meanB, inverse)), 16);
    if (pairs > 2) v128.store(means, (meanC = f64x2.mul(meanC, inverse)), 32);

    for (let i = from, row = values + i * size; i < to; i++, row += size) {
      const w = v128.load64_splat(weights + i * 8);
      const a = f64x2.sub(v128.load(row), meanA);
      let b = a, c = a; // prettier-ignore
      v128.store(row, a);
      if (pairs > 1) v128.store(row, (b = f64x2.sub(v128.load(row, 16), meanB)), 16);
      if (pairs > 2) v128.store(row, (c = f64x2.sub(v128.load(row, 32), meanC)), 32);
      for (let k = i * count, end = k + count; k < end; k++) {
        const total = totals + entry(places, k) * size;
        addPair(total, w, a);
        if (pairs > 1) addPair(total + 16, w, b);
        if (pairs > 2) addPair(total + 32, w, c);
      }
    }
  }
}

/**
 * Writes each group's weight, for rows and groups as in `demean`. A place has three sums: the first gains its entry in
 * the diagonal of D'WD, the second what the groups' means take from that, and the third is scratch space.
 */
export function addDiagonal(
  weights: usize,
  starts: usize,
  groups: usize,
  places: usize,
  count: usize,
  groupWeights: usize,
  sums: usize,
): void {
  for (let g: usize = 0; g < groups; g++) {
    const from = entry(starts, g) - entry(starts, 0), to = entry(starts, g + 1) - entry(starts, 0); // prettier-ignore
    let total = 0.0;
    for (let i = from; i < to; i++) {
      const weight = load<f64>(weights + i * 8);
      total += weight;
      for (let k = i * count, end = k + count; k < end; k++) addTo(sums + entry(places, k) * 24 + 16, weight);
    }
    store<f64>(groupWeights + g * 8, total);
    const inverse = total > 0 ? 1 / total : 0.0;
    for (let k = from * count; k < to * count; k++) {
      const own = sums + entry(places, k) * 24, shared = load<f64>(own, 16); // prettier-ignore
      addPair(own, splat(shared), f64x2(1, shared * inverse));
      store<f64>(own, 0, 16);
    }
  }
}
