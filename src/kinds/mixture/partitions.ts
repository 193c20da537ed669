import { sortedRows } from "../../numeric/ordering";
import type { Random } from "../../numeric/random";
import { sumOf } from "../../numeric/sums";

/** A first guess at which rows belong to which component. */
export interface Partition {
  /** For each component, the weight of each row in its first fit. */
  readonly members: readonly Float64Array[];
  /** The first mixing weights, up to a factor. By default they are the sums of `members`. */
  readonly shares?: readonly number[];
}

/** A fit with fewer components, row by row. */
export interface Parent {
  readonly posteriors: readonly Float64Array[];
  readonly residuals: readonly Float64Array[];
  readonly logDensity: Float64Array;
}

/** What starts are drawn from. */
export interface Scene {
  readonly random: Random;
  /** Of the fit of one component. */
  readonly residuals: Float64Array;
  /** The values of the model's variables. */
  readonly covariates: readonly ArrayLike<number>[];
  /** How many coefficients a component's formula has. */
  readonly width: number;
}

/** Every row keeps this much weight in every component, so that each fit has full rank and some spread. */
const TRACE = 1e-6;

const sortedBy = (key: ArrayLike<number>): Int32Array => sortedRows([new Float64Array(key)]);

/** The rows in `order` from one share of their total weight to another, and at least `least` rows' worth. */
function stretch(order: Int32Array, weights: Float64Array, from: number, to: number, least = 0): Float64Array {
  const whole = sumOf(weights);
  const length = Math.max((to - from) * whole, least);
  const start = Math.max(0, Math.min(from * whole, whole - length));
  const members = new Float64Array(weights.length);
  let passed = 0;
  for (let i = 0; i < order.length; i++) {
    const row = order[i];
    members[row] = Math.max(0, Math.min(passed + weights[row], start + length) - Math.max(passed, start));
    passed += weights[row];
  }
  return members;
}

function softened(members: readonly Float64Array[], trace = TRACE): Float64Array[] {
  return members.map((own) => raised(own, (trace * sumOf(own)) / own.length));
}

function raised(weights: Float64Array, floor: number): Float64Array {
  const result = new Float64Array(weights);
  for (let row = 0; row < result.length; row++) result[row] += floor;
  return result;
}

/** What is left of `shares` when `taken` of each row's share in `seed` goes elsewhere. */
function without(shares: Float64Array, seed: Float64Array, taken: number): Float64Array {
  const left = new Float64Array(shares);
  for (let row = 0; row < left.length; row++) left[row] *= 1 - taken * seed[row];
  return left;
}

/** A test for the rows at a random level of a factor, or above a random value of a number. */
function randomSide({ covariates, random }: Scene): (row: number) => boolean {
  const covariate = covariates[random.below(covariates.length)];
  const pivot = covariate[random.below(covariate.length)];
  if (covariate instanceof Int32Array) return (row) => covariate[row] === pivot;
  return random.below(2) === 0 ? (row) => covariate[row] > pivot : (row) => covariate[row] >= pivot;
}

/** A key that tells crossing lines apart: the residual, with its sign turned on one side of a covariate. */
function crossed(residuals: Float64Array, scene: Scene): Float64Array {
  const isOnSide = randomSide(scene);
  return residuals.map((residual, row) => (isOnSide(row) ? residual : -residual));
}

/** A few random rows, which together weigh as much as `weight` rows. */
function handful({ residuals, random }: Scene, size: number, weight: number): Float64Array {
  const members = new Float64Array(residuals.length);
  for (let drawn = 0; drawn < size; drawn++) members[random.below(members.length)] += weight / size;
  return members;
}

/** Starts that owe nothing to a smaller mixture, of each kind in turn, without end. */
export function* freshPartitions(scene: Scene, k: number): Generator<Partition, never> {
  const { random, residuals, covariates, width } = scene;
  const ones = residuals.map(() => 1);
  const each = <T>(make: (j: number) => T): T[] => Array.from({ length: k }, (_, j) => make(j));
  const cut = (order: Int32Array, even: boolean, trace: number): Partition => {
    const cuts = [...each((j) => (j === 0 || even ? j / k : random.uniform())).sort((a, b) => a - b), 1];
    const members = each((j) => stretch(order, ones, cuts[j], cuts[j + 1], width + 1));
    return { members: softened(members, trace) };
  };
  const handfuls = (size: number): Partition => {
    const members = each(() => handful(scene, size, ones.length / k));
    return { members: softened(members, 0.01) };
  };
  const order = sortedBy(residuals);
  yield cut(order, true, TRACE);
  yield atGaps(order, residuals, k);
  yield cut(sortedBy(residuals.map(Math.abs)), true, 0.02);
  for (let round = 0; ; round++) {
    yield cut(order, false, round % 2 ? TRACE : 0.02);
    yield handfuls(width + 1);
    if (covariates.length === 0) continue;
    yield cut(sortedBy(crossed(residuals, scene)), round % 2 === 0, 0.02);
    yield handfuls(2 * width + 2);
    if (round % 2 === 0) yield cut(sortedBy(covariates[random.below(covariates.length)]), round === 0, 0.02);
  }
}

/** Cuts at the widest gaps between residuals, which finds far clusters of any size. */
function atGaps(order: Int32Array, residuals: Float64Array, k: number): Partition {
  const gaps = Array.from(order.subarray(1), (row, i) => residuals[order[i]] - residuals[row]);
  const cuts = new Set(sortedBy(gaps).slice(0, k - 1));
  const members = Array.from({ length: k }, () => new Float64Array(order.length));
  let j = 0;
  order.forEach((row, i) => {
    members[j][row] = 1;
    if (cuts.has(i)) j++;
  });
  return { members: softened(members, TRACE ** 2) };
}

/** Starts that add one component to a parent's: first by splitting each, then on outlying rows, then on narrow seeds. */
export function* grownPartitions(scene: Scene, parent: Parent): Generator<Partition, never> {
  const { random, covariates, width } = scene;
  const { posteriors, residuals, logDensity } = parent;
  const orders = residuals.map(sortedBy);
  const ones = logDensity.map(() => 1);
  const taking = (seed: Float64Array, taken = 1): Partition => {
    const rest = posteriors.map((own) => without(own, seed, taken));
    const members = softened([...rest, seed], TRACE ** 2);
    return { members, shares: [...rest.map(sumOf), taken * sumOf(seed)] };
  };
  const least = width + 1;

  for (const [j, own] of posteriors.entries()) yield taking(stretch(orders[j], own, 0, 0.5));
  const worst = sortedBy(logDensity);
  for (const share of [0, 0.05]) yield taking(stretch(worst, ones, 0, share, least));
  for (const [j, own] of posteriors.entries()) {
    for (const from of [0, 0.97]) yield taking(stretch(orders[j], own, from, from + 0.03, least));
  }
  // Steps of the golden ratio spread the seeds evenly, however many are taken.
  for (let round = 0, place = random.uniform(); ; round++) {
    place = (place + 0.618_033_988_75) % 1;
    const length = [0.25, 0.08, 0.15, 0.04][round % 4];
    for (const [j, own] of posteriors.entries()) {
      const from = place - length / 2;
      yield taking(stretch(orders[j], own, from, from + length, least + 1), 0.5);
      if (covariates.length === 0) continue;
      yield taking(stretch(sortedBy(crossed(residuals[j], scene)), own, 0, 2 * length, least));
      // The line through a few rows, as in RANSAC (Fischler and Bolles 1981).
      const line = softened([handful(scene, width, 0.2 * ones.length)], 0.003);
      yield { members: [...posteriors, ...line] };
    }
  }
}

/** Starts in which two components of a regression trade rows on one side of a covariate, which undoes a wrong pairing. */
export function* swappedPartitions(scene: Scene, { posteriors }: Parent): Generator<Partition, never> {
  const k = posteriors.length;
  for (;;) {
    const [first, isOnSide] = [scene.random.below(k), randomSide(scene)];
    const second = (first + 1 + scene.random.below(k - 1)) % k;
    const traded = (own: number, other: number): Float64Array =>
      posteriors[own].map((share, row) => (isOnSide(row) ? posteriors[other][row] : share));
    yield { members: softened(posteriors.with(first, traded(first, second)).with(second, traded(second, first))) };
  }
}
