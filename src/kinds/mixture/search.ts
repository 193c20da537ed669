import type { Chunk } from "../../design/model-frame";
import { template } from "../../expr/substitute";
import { isGlmFamily, perFamily, type Family } from "../../families/family";
import type { MixtureFamily } from "../../families/mixture";
import { membershipName, mixtureTerms } from "../../families/mixture-terms";
import { glmTerms } from "../../families/scoring";
import { evaluateRows } from "../../likelihood/fused";
import { rowsOfChunk } from "../../likelihood/local-rows";
import type { Random } from "../../numeric/random";
import { sumOf } from "../../numeric/sums";
import type { Task } from "../../task";
import { climb, ranked, type Climber, type Ground } from "./climb";
import { fitMembers } from "./em-step";
import {
  freshPartitions,
  grownPartitions,
  swappedPartitions,
  type Parent,
  type Partition,
  type Scene,
} from "./partitions";
import {
  assemble,
  join,
  oddsOfShare,
  split,
  variablesOf,
  type ComponentValues,
  type Placed,
  type Shape,
} from "./shape";

/** What a search for maxima works with. */
export interface Search {
  readonly ground: Ground;
  /** The rows of `ground`. */
  readonly sample: Chunk;
  readonly scene: Scene;
  /** Each family's fit to all those rows. */
  readonly singles: ReadonlyMap<Family, ComponentValues>;
}

const rowTermsOf = perFamily((family: MixtureFamily) => {
  const { components, posteriors, logDensity } = mixtureTerms(family);
  return [logDensity, ...posteriors, ...components.map(({ mean }) => template("y - mean", { mean }))];
});

function parentOf({ ground, sample }: Pick<Search, "ground" | "sample">, placed: Placed): Parent {
  const { family } = placed.shape;
  const [logDensity, ...rest] = evaluateRows(rowTermsOf(family), variablesOf(placed), ground.rows.frame, sample);
  return { logDensity, posteriors: rest.splice(0, family.components.length), residuals: rest };
}

/** The rows as the fit of one component sees them. */
export function sceneOf(ground: Ground, sample: Chunk, single: Placed, random: Random): Scene {
  const { family, sides } = single.shape;
  const own = family.components[0].family;
  const residual = isGlmFamily(own)
    ? glmTerms(own).residuals.pearson
    : template("y - mean", { mean: mixtureTerms(family).components[0].mean });
  const [residuals] = evaluateRows([residual], variablesOf(single), ground.rows.frame, sample);
  const columns = [sides.formula, sides.odds].flatMap(({ design }) => design.columns);
  const covariates = new Set(
    columns.flatMap(({ numbers, factors }) => [
      ...numbers.map((slot) => sample.numbers[slot]),
      ...factors.map((slot) => sample.codes[slot]),
    ]),
  );
  return { random, residuals, covariates: [...covariates], width: sides.formula.basis.columns.length };
}

/** Fits the components to a partition of the rows. Different families take its groups in a random order. */
function* startFrom({ ground, sample, scene, singles }: Search, shape: Shape, partition: Partition): Task<Placed> {
  const { components } = shape.family;
  const order = [...components.keys()];
  for (let j = singles.size > 1 ? order.length - 1 : 0; j > 0; j--) {
    const other = scene.random.below(j + 1);
    [order[j], order[other]] = [order[other], order[j]];
  }
  const { members, shares = members.map(sumOf) } = partition;
  const start = components.map(({ family }, j) => {
    return { ...(singles.get(family) as ComponentValues), odds: oddsOfShare(shape.sides, shares[order[j]]) };
  });
  const chunk = { ...sample, numbers: [...sample.numbers, ...order.map((j) => members[j])] };
  const slots = new Map(order.map((_, j) => [membershipName(j), sample.numbers.length + j]));
  const rows = rowsOfChunk(ground.rows.frame, chunk, ground.context);
  return { shape, at: yield* fitMembers(rows, shape, slots, join(shape, start)) };
}

function* take<T>(source: Iterator<T, never>, count: number): Generator<T> {
  for (let taken = 0; taken < count; taken++) yield source.next().value;
}

/** The rounds of a knockout: how many of the leaders go into each, and how they climb in it. */
const ROUNDS = [
  { places: Infinity, method: "em", options: { maxIterations: 4, tolerance: 1e-6 }, gap: 0.3 },
  { places: 10, method: "em", options: { maxIterations: 14, tolerance: 1e-7 }, gap: 0.1 },
  { places: 4, method: "newton", options: { maxIterations: 40, tolerance: 1e-9 }, gap: 1e-3 },
] as const;

/** Every start gets a few steps of EM, the better ones more, and the best are taken to their maxima. */
function* compete(search: Search, shape: Shape, partitions: Iterable<Partition>, effort: number): Task<Climber[]> {
  let waiting: Placed[] = [];
  for (const partition of partitions) waiting.push(yield* startFrom(search, shape, partition));
  let leaders: Climber[] = [];
  for (const { places, method, options, gap } of ROUNDS) {
    const through: Climber[] = [];
    // A start that is collapsing leads for a while, so those that were left behind stay in line to take its place.
    waiting = [...leaders, ...waiting];
    while (waiting.length > 0 && through.length < places * effort) {
      const after = yield* climb(search.ground, waiting.shift() as Placed, method, options);
      if (after.score < Infinity) through.push(after);
    }
    leaders = ranked(through, gap);
  }
  return leaders;
}

/** A maximum this near to the best in log-likelihood is a sign that there may be a higher one. */
const RIVAL = 8;
const MOST_WAVES = 3;

/**
 * The maxima that many starts of varied kinds reach, best first. `parents` are the best mixtures with one component
 * fewer. While new rivals keep turning up, more starts are drawn, also from the winner less each of its components.
 * `effort` scales the number of starts.
 */
export function* searchMaxima(
  search: Search,
  shape: Shape,
  parents: readonly Placed[],
  effort: number,
): Task<Climber[]> {
  const { scene } = search;
  const k = shape.family.components.length;
  const isRegression = scene.covariates.length > 0;
  const fresh = freshPartitions(scene, k);
  const grown = (from: Placed, count: number): Iterable<Partition> =>
    take(grownPartitions(scene, parentOf(search, from)), effort * count);
  function* firstWave(): Generator<Partition> {
    yield* take(fresh, effort * (isRegression ? 16 : 7));
    const count = 6 + (isRegression ? 9 : 6) * k;
    for (const [rank, parent] of parents.slice(0, 2).entries()) yield* grown(parent, rank === 0 ? count : count / 3);
  }
  function* laterWave(winner: Placed): Generator<Partition> {
    yield* take(fresh, effort * (isRegression ? 11 : 5));
    const components = split(winner);
    for (const j of components.keys())
      yield* grown(assemble(shape, components.toSpliced(j, 1)), Math.min(k + 3, 40 / k));
    if (isRegression) yield* take(swappedPartitions(scene, parentOf(search, winner)), 3 * k);
  }

  let maxima = yield* compete(search, shape, firstWave(), effort);
  const rivals = (): number[] => maxima.map(({ score }) => score).filter((score) => score < maxima[0].score + RIVAL);
  // With three components or more, even a lone maximum is put to the test.
  let known = k === 2 || effort < 1 ? rivals().slice(0, 1) : [];
  const isNew = (score: number): boolean => known.every((other) => Math.abs(score - other) > 1e-3);
  for (let wave = 1; wave <= MOST_WAVES * effort && rivals().slice(0, 3).some(isNew); wave++) {
    known = rivals();
    maxima = ranked([...maxima, ...(yield* compete(search, shape, laterWave(maxima[0]), 0.7 * effort))], 1e-3);
  }
  return maxima;
}
