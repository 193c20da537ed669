import type { Family } from "../../families/family";
import { createRandom } from "../../numeric/random";
import type { Task } from "../../task";
import { canShrink } from "./component-summary";
import { mixtureOf } from "./family";
import type { Fitting } from "./final-run";
import { fitSingle } from "./initialisation";
import type { Mixture } from "./mixture";
import { cached, sampleCases } from "./observations";
import { refineSampled, refineWhole, type Maxima } from "./refine";
import type { MixtureRun } from "./run";
import { partitionSource, searchMaxima } from "./search";
import { strataOf } from "./strata";
import { split, structureOf, type MixtureColumns, type Structure } from "./structure";

export const SEARCH_ROWS = 1000;

/** Starts are tried on a sample of `SEARCH_ROWS`, or more for many parameters, once there are twice as many. */
export function searchSize(count: number, parameters: number): number {
  const wanted = Math.max(SEARCH_ROWS, 40 * parameters);
  return count <= 2 * wanted ? count : wanted;
}

/** The share of the starts that a smaller mixture gets, when it is fitted only to grow starts from. */
const PARENT_EFFORT = 0.4;

/**
 * The maxima for each number of components, but for those that always collapse. No sample, random number or start of
 * one depends on which others were asked for, so each is the fit that it would be alone.
 */
export function* fromOwnStarts(
  fitting: Fitting,
  mixture: Mixture,
  sizes: readonly number[],
  columns: MixtureColumns,
): Task<Maxima[]> {
  const { whole, pilot, control } = fitting;
  const { count } = whole.rows;
  const families = mixture.components.map(({ family }) => family);
  const structureWith = (k: number): Structure => structureOf(mixtureOf(families.slice(0, k), mixture), columns);
  // A group's other rows keep the components from trading places in one stratum.
  const strata =
    sizes.some((k) => k > 1) && !mixture.isGrouped ? yield* strataOf(whole, mixture, columns, pilot) : undefined;

  const searchOfSize = cached(function* (size) {
    const sampleOfSize = cached(function* (rows) {
      const sample = yield* sampleCases(whole, mixture, rows);
      return strata && size < count ? yield* strata.withoutRare(sample, size) : sample;
    });
    const sample = yield* sampleOfSize(size);
    const fits = new Map<Family, MixtureRun>();
    for (const family of new Set(families)) fits.set(family, yield* fitSingle(sample, family, mixture, columns));
    const single = fits.get(families[0]) as MixtureRun;
    const singles = new Map([...fits].map(([family, fit]) => [family, split(fit)[0]]));
    const parentsWith = cached((k): Task<MixtureRun[]> => search(k, PARENT_EFFORT));
    function* search(k: number, effort: number): Task<MixtureRun[]> {
      if (k === 1) return [single];
      const parents = yield* parentsWith(k - 1);
      const source = partitionSource(sample, single, createRandom(control.seed));
      // Most of the narrow maxima of a sample are its own accidents, and not worth a long search.
      const share = size < count ? effort / 2 : effort;
      return beyond(parents, yield* searchMaxima({ sample, source, singles }, structureWith(k), parents, share));
    }
    return { search, sampleOfSize };
  });

  function* maximaOf(k: number, size: number): Task<Maxima | undefined> {
    const { search, sampleOfSize } = yield* searchOfSize(size);
    const found = yield* search(k, 1);
    const refinement = { ...fitting, strata: (k > 1 && strata?.list) || [] };
    return yield* size < count ? refineSampled(refinement, found, sampleOfSize, size) : refineWhole(refinement, found);
  }

  const all: Maxima[] = [];
  for (const k of sizes) {
    const size = searchSize(count, structureWith(k).starts.at(-1) as number);
    let maxima = yield* maximaOf(k, size);
    // What collapses onto the few rows of a sample may hold up among more.
    if (!maxima && size < count) maxima = yield* maximaOf(k, Math.min(count, 8 * size));
    if (maxima) all.push(maxima);
  }
  return all;
}

/**
 * Leaves out what is only one of the smaller mixtures again. If that is all there is, it stays as the best that can be
 * had, unless a scale is free to shrink: then the likelihood's way up is to collapse.
 */
function beyond(smaller: readonly MixtureRun[], found: readonly MixtureRun[]): MixtureRun[] {
  const isNew = ({ value, components }: MixtureRun): boolean =>
    components.every(({ size }) => size > 1e-3) && smaller.every((parent) => Math.abs(parent.value - value) > 1e-5);
  const isBounded = ({ components, structure }: MixtureRun): boolean =>
    !components.some((_, j) => canShrink(structure, j, true));
  return found.filter((run, rank) => isNew(run) || (rank === 0 && isBounded(run)));
}
