import { sortedRows } from "../../numeric/ordering";
import type { Random } from "../../numeric/random";
import { sumOf } from "../../numeric/sums";
import { dot } from "../../optim/solver";

/** A first guess at which rows belong to which component. */
export interface Partition {
  /** For each component, the share of each row in its first fit. */
  readonly members: readonly Float64Array[];
  /** The first mixing weights, up to a factor. By default they are the cases in `members`. */
  readonly shares?: readonly number[];
}

/** A fitted mixture, row by row. */
export interface RowwiseFit {
  readonly posteriors: readonly Float64Array[];
  readonly residuals: readonly Float64Array[];
  readonly logDensity: Float64Array;
}

/** What starts are drawn from. */
export interface PartitionSource {
  readonly random: Random;
  /** How many cases each row stands for. Starts are drawn from the cases, so a tally gets those of its expanded rows. */
  readonly counts: Float64Array;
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

/** The cases in these shares of the rows. */
export const casesIn = ({ counts }: PartitionSource, shares: Float64Array): number => dot(counts, shares);

/** Of the cases in `shares`, taken in `order`, those between two quantiles, and no fewer than `least`. */
function stretch(
  source: PartitionSource,
  order: Int32Array,
  shares: Float64Array,
  from: number,
  to: number,
  least = 0,
): Float64Array {
  const { counts } = source;
  const whole = casesIn(source, shares);
  const length = Math.max((to - from) * whole, least);
  const start = Math.max(0, Math.min(from * whole, whole - length));
  const members = new Float64Array(shares.length);
  let passed = 0;
  for (let i = 0; i < order.length; i++) {
    const row = order[i];
    const next = passed + shares[row] * counts[row];
    members[row] = Math.max(0, Math.min(next, start + length) - Math.max(passed, start)) / counts[row];
    passed = next;
  }
  return members;
}

export function softened(source: PartitionSource, members: readonly Float64Array[], trace = TRACE): Float64Array[] {
  return members.map((own) => raised(own, (trace * casesIn(source, own)) / sumOf(source.counts)));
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
function randomSide({ covariates, random }: PartitionSource): (row: number) => boolean {
  const covariate = covariates[random.below(covariates.length)];
  const pivot = covariate[random.below(covariate.length)];
  if (covariate instanceof Int32Array) return (row) => covariate[row] === pivot;
  return random.below(2) === 0 ? (row) => covariate[row] > pivot : (row) => covariate[row] >= pivot;
}

/** A key that tells crossing lines apart: the residual, with its sign turned on one side of a covariate. */
function crossed(residuals: Float64Array, source: PartitionSource): Float64Array {
  const isOnSide = randomSide(source);
  return residuals.map((residual, row) => (isOnSide(row) ? residual : -residual));
}

/** A few random cases, which together weigh as much as this `share` of them all. */
function handful({ counts, random }: PartitionSource, size: number, share: number): Float64Array {
  const members = new Float64Array(counts.length);
  const cases = sumOf(counts);
  for (let drawn = 0; drawn < size; drawn++) {
    let row = 0;
    for (let left = cases * random.uniform(); row < counts.length - 1 && (left -= counts[row]) > 0;) row++;
    members[row] += (share * cases) / size / counts[row];
  }
  return members;
}

/** Starts that owe nothing to a smaller mixture, of each kind in turn, without end. */
export function* freshPartitions(source: PartitionSource, k: number): Generator<Partition, never> {
  const { random, residuals, covariates, width } = source;
  const ones = residuals.map(() => 1);
  const each = <T>(make: (j: number) => T): T[] => Array.from({ length: k }, (_, j) => make(j));
  const cut = (order: Int32Array, even: boolean, trace: number): Partition => {
    const cuts = [...each((j) => (j === 0 || even ? j / k : random.uniform())).sort((a, b) => a - b), 1];
    const members = each((j) => stretch(source, order, ones, cuts[j], cuts[j + 1], width + 1));
    return { members: softened(source, members, trace) };
  };
  const handfuls = (size: number): Partition => {
    const members = each(() => handful(source, size, 1 / k));
    return { members: softened(source, members, 0.01) };
  };
  const order = sortedBy(residuals);
  yield cut(order, true, TRACE);
  yield atGaps(source, order, k);
  yield cut(sortedBy(residuals.map(Math.abs)), true, 0.02);
  for (let round = 0; ; round++) {
    yield cut(order, false, round % 2 ? TRACE : 0.02);
    yield handfuls(width + 1);
    if (covariates.length === 0) continue;
    yield cut(sortedBy(crossed(residuals, source)), round % 2 === 0, 0.02);
    yield handfuls(2 * width + 2);
    if (round % 2 === 0) yield cut(sortedBy(covariates[random.below(covariates.length)]), round === 0, 0.02);
  }
}

/** Cuts at the widest gaps between residuals, which finds far clusters of any size. */
function atGaps(source: PartitionSource, order: Int32Array, k: number): Partition {
  const { residuals } = source;
  const gaps = Array.from(order.subarray(1), (row, i) => residuals[order[i]] - residuals[row]);
  const cuts = new Set(sortedBy(gaps).slice(0, k - 1));
  const members = Array.from({ length: k }, () => new Float64Array(order.length));
  let j = 0;
  order.forEach((row, i) => {
    members[j][row] = 1;
    if (cuts.has(i)) j++;
  });
  return { members: softened(source, members, TRACE ** 2) };
}

/** Starts that add one component to a parent's: first by splitting each, then on outlying rows, then on narrow seeds. */
export function* grownPartitions(source: PartitionSource, parent: RowwiseFit): Generator<Partition, never> {
  const { random, covariates, width } = source;
  const { posteriors, residuals, logDensity } = parent;
  const orders = residuals.map(sortedBy);
  const ones = logDensity.map(() => 1);
  const taking = (seed: Float64Array, taken = 1): Partition => {
    const rest = posteriors.map((own) => without(own, seed, taken));
    const members = softened(source, [...rest, seed], TRACE ** 2);
    return { members, shares: [...rest.map((own) => casesIn(source, own)), taken * casesIn(source, seed)] };
  };
  const least = width + 1;

  for (const [j, own] of posteriors.entries()) yield taking(stretch(source, orders[j], own, 0, 0.5));
  const worst = sortedBy(logDensity);
  for (const share of [0, 0.05]) yield taking(stretch(source, worst, ones, 0, share, least));
  for (const [j, own] of posteriors.entries()) {
    for (const from of [0, 0.97]) yield taking(stretch(source, orders[j], own, from, from + 0.03, least));
  }
  // Steps of the golden ratio spread the seeds evenly, however many are taken.
  for (let round = 0, place = random.uniform(); ; round++) {
    place = (place + 0.618_033_988_75) % 1;
    const length = [0.25, 0.08, 0.15, 0.04][round % 4];
    for (const [j, own] of posteriors.entries()) {
      const from = place - length / 2;
      yield taking(stretch(source, orders[j], own, from, from + length, least + 1), 0.5);
      if (covariates.length === 0) continue;
      yield taking(stretch(source, sortedBy(crossed(residuals[j], source)), own, 0, 2 * length, least));
      // The line through a few rows, as in RANSAC (Fischler and Bolles 1981).
      const line = softened(source, [handful(source, width, 0.2)], 0.003);
      yield { members: [...posteriors, ...line] };
    }
  }
}

/** Starts in which two components of a regression trade rows on one side of a covariate, which undoes a wrong pairing. */
export function* swappedPartitions(source: PartitionSource, { posteriors }: RowwiseFit): Generator<Partition, never> {
  const k = posteriors.length;
  for (;;) {
    const [first, isOnSide] = [source.random.below(k), randomSide(source)];
    const second = (first + 1 + source.random.below(k - 1)) % k;
    const traded = (own: number, other: number): Float64Array =>
      posteriors[own].map((share, row) => (isOnSide(row) ? posteriors[other][row] : share));
    yield {
      members: softened(source, posteriors.with(first, traded(first, second)).with(second, traded(second, first))),
    };
  }
}
