import { countSteps } from "../../deadline";
import { groupRows } from "../../numeric/grouping";
import type { Codes } from "./sorted-rows";

// What follows from the codes of absorbed factors alone: the rows that say nothing, and the effects that are identified.

/** A factor with the number of rows in each level. */
export interface CountedCodes extends Codes {
  readonly counts: Float64Array;
}

/** Why a row is left out. */
export const SINGLETON = 1;
const PERFECT = 2;

/**
 * Finds the rows that their own effect fits exactly: the one row of a level, if `dropsSingletons`, and all
 * those of a level whose `edges` are all 1 or all -1. Each row that goes may leave another such level (Correia, 2015).
 * The rows that are `separated` go first. It gives the reason for each row that goes, and takes them from the `counts`.
 */
export function dropUninformative(
  factors: readonly CountedCodes[],
  {
    dropsSingletons,
    edges,
    separated,
  }: { dropsSingletons: boolean; edges?: Float64Array; separated: readonly number[] },
): Uint8Array {
  const reasons = new Uint8Array(factors[0].codes.length);
  const tallies = factors.map(({ codes, size, counts }) => {
    const sums = new Int32Array(size);
    if (edges) for (let row = 0; row < codes.length; row++) sums[codes[row]] += edges[row];
    return { counts, sums };
  });
  const reasonOf = (k: number, level: number): number => {
    const count = tallies[k].counts[level];
    if (count === 1 && dropsSingletons) return SINGLETON;
    return count > 0 && Math.abs(tallies[k].sums[level]) === count ? PERFECT : 0;
  };
  const drop = (row: number, reason: number): void => {
    reasons[row] = reason;
    factors.forEach(({ codes }, k) => {
      tallies[k].counts[codes[row]]--;
      tallies[k].sums[codes[row]] -= edges?.[row] ?? 0;
    });
  };

  for (const row of separated) drop(row, PERFECT);

  // A few sweeps over the rows settle most data.
  for (let sweep = 0; sweep < 4; sweep++) {
    let hasDropped = false;
    factors.forEach(({ codes, size }, k) => {
      const ofLevel = new Uint8Array(size).map((_, level) => reasonOf(k, level));
      if (!ofLevel.some(Boolean)) return;
      hasDropped = true;
      for (let row = 0; row < codes.length; row++)
        if (ofLevel[codes[row]] && !reasons[row]) drop(row, ofLevel[codes[row]]);
    });
    if (!hasDropped) return reasons;
  }
  // A long chain loses a row at a time, so from here on only the levels that lost one are looked at again.
  const grouped = factors.map(({ codes, size }) => groupRows(codes, size));
  const pending = factors.map(({ size }) => Array.from({ length: size }, (_, level) => level));
  for (let k = 0; k >= 0; k = pending.findIndex((levels) => levels.length > 0)) {
    const level = pending[k].pop() as number;
    const [reason, { rows, starts }] = [reasonOf(k, level), grouped[k]];
    countSteps();
    for (let i = starts[level]; reason && i < starts[level + 1]; i++) {
      if (reasons[rows[i]]) continue;
      drop(rows[i], reason);
      factors.forEach(({ codes }, other) => pending[other].push(codes[rows[i]]));
    }
  }
  return reasons;
}

/** Whether each level of `inner` lies within one level of `outer`. */
export function isNested(inner: Codes, outer: Codes): boolean {
  const within = new Int32Array(inner.size).fill(-1);
  for (let row = 0; row < inner.codes.length; row++) {
    const level = inner.codes[row];
    if (within[level] < 0) within[level] = outer.codes[row];
    else if (within[level] !== outer.codes[row]) return false;
  }
  return true;
}

/**
 * Shared rows link the levels of two factors into connected sets, in each of which a constant can move from the effects
 * of one to those of the other (Abowd, Creecy and Kramarz, 2002). This gives each level of both the level that `b` has
 * in the first row of its set, or -1 if it has no rows.
 */
function connectedSets(a: CountedCodes, b: CountedCodes, isOmitted: Uint8Array): [Int32Array, Int32Array] {
  const [linked, parents, firstRows] = [a, b, b].map(({ size }) => new Int32Array(size).fill(-1));
  const rootOf = (start: number): number => {
    let level = start;
    while (parents[level] !== level) level = parents[level] = parents[parents[level]];
    return level;
  };
  // Most data are one set, which their first rows show.
  let sets = b.counts.filter(Boolean).length;
  for (let row = 0; row < a.codes.length && sets > 1; row++) {
    if (isOmitted[row]) continue;
    const level = b.codes[row], other = linked[a.codes[row]]; // prettier-ignore
    if (parents[level] < 0) [parents[level], firstRows[level]] = [level, row];
    if (other < 0) linked[a.codes[row]] = level;
    else if (parents[other] !== parents[level]) {
      const one = rootOf(level), two = rootOf(other); // prettier-ignore
      if (one !== two) sets--;
      if (firstRows[one] < firstRows[two]) parents[two] = one;
      else parents[one] = two;
    }
  }
  const first = b.codes[isOmitted.indexOf(0)];
  const setOf = (level: number): number => (sets === 1 ? first : rootOf(level));
  return [
    linked.map((level, own) => (a.counts[own] > 0 ? setOf(level) : -1)),
    firstRows.map((_, level) => (b.counts[level] > 0 ? setOf(level) : -1)),
  ];
}

/**
 * Shifts the effects so that, in each factor after the first, the level in the first row of each connected set has 0,
 * and makes those of levels without rows NaN. It gives the number of such reference levels in each factor, and if there
 * are several sets, a change in the effects that shows only in a row whose levels are of different sets.
 */
export function normalise(
  factors: readonly CountedCodes[],
  effects: readonly Float64Array[],
  isOmitted: Uint8Array,
): { references: number[]; undetermined?: Float64Array[] } {
  const undetermined = factors.map(({ size }) => new Float64Array(size));
  const counts = factors.map((factor, k) => {
    if (k === 0) {
      factor.counts.forEach((count, level) => count > 0 || (effects[0][level] = NaN));
      return 0;
    }
    const [[setsOfFirst, sets], references] = [connectedSets(factors[0], factor, isOmitted), effects[k].slice()];
    setsOfFirst.forEach((set, level) => (effects[0][level] += references[set] ?? NaN));
    sets.forEach((set, level) => (effects[k][level] -= references[set] ?? NaN));
    const count = sets.filter((set, level) => set === level).length;
    // Each set has a constant of its own. Steps in no simple ratio keep those of different factors from cancelling.
    const constantOf = (set: number): number => (set < 0 ? NaN : set * Math.round(1e6 * Math.log(k + Math.E)));
    if (count > 1) setsOfFirst.forEach((set, level) => (undetermined[0][level] += constantOf(set)));
    if (count > 1) sets.forEach((set, level) => (undetermined[k][level] -= constantOf(set)));
    return count;
  });
  return { references: counts, undetermined: counts.some((count) => count > 1) ? undetermined : undefined };
}
