import type { Chunk } from "../../design/model-frame";
import { template } from "../../expr/substitute";
import { isGlmFamily, perFamily, predictorOf, type Family } from "../../families/family";
import type { MixtureFamily } from "../../families/mixture";
import { membershipName, mixtureTerms } from "../../families/mixture-terms";
import { glmTerms } from "../../families/scoring";
import { evaluateRows } from "../../likelihood/fused";
import { rowsOfChunk } from "../../likelihood/local-rows";
import type { Random } from "../../numeric/random";
import type { Task } from "../../task";
import { climb, ranked, type Climber, type Ground } from "./climb";
import { fitMembers } from "./em-step";
import { freshPartitions, grownPartitions, total, type Parent, type Partition, type Scene } from "./partitions";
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
    : template("y - mean", { mean: mixtureTerms(family).components[0].mean, eta: predictorOf(0) });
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
  const { members, shares = members.map(total) } = partition;
  const start = components.map(({ family }, j) => {
    return { ...(singles.get(family) as ComponentValues), odds: oddsOfShare(shape.sides, shares[order[j]]) };
  });
  const chunk = { ...sample, numbers: [...sample.numbers, ...order.map((j) => members[j])] };
  const slots = new Map(order.map((_, j) => [membershipName(j), sample.numbers.length + j]));
  const rows = rowsOfChunk(ground.rows.frame, chunk, ground.context);
  return { shape, at: yield* fitMembers(rows, shape, slots, join(shape, start)) };
}

function take<T>(source: Iterator<T, never>, count: number): T[] {
  return Array.from({ length: Math.ceil(count) }, () => source.next().value);
}

/** A knockout: every start gets a few steps of EM, the better ones more, and the best are taken to their maxima. */
function* compete(search: Search, shape: Shape, partitions: readonly Partition[], effort: number): Task<Climber[]> {
  const { ground } = search;
  const first: Climber[] = [];
  for (const partition of partitions) {
    const start = yield* startFrom(search, shape, partition);
    first.push(yield* climb(ground, start, "em", { maxIterations: 4, tolerance: 1e-6 }));
  }
  // A start that is collapsing leads for a while, so each round goes on until enough have come through it.
  function* round(field: Climber[], places: number, next: (from: Climber) => Task<Climber>): Task<Climber[]> {
    const through: Climber[] = [];
    for (const climber of field) {
      if (through.length >= places) break;
      const after = yield* next(climber);
      if (after.score < Infinity) through.push(after);
    }
    return through;
  }
  const second = yield* round(ranked(first, 0.3), 10 * effort, (from) =>
    climb(ground, from, "em", { maxIterations: 14, tolerance: 1e-7 }),
  );
  return yield* round(ranked(second, 0.1), 4 * effort, function* (from) {
    const top = yield* climb(ground, from, "newton", { maxIterations: 40, tolerance: 1e-9 });
    return top;
  });
}

/**
 * The maxima that many starts of varied kinds reach, best first. `parents` are the best mixtures with one component
 * fewer. Starts are then drawn again from the winner less each of its components, while that finds a better one.
 */
export function* searchMaxima(
  search: Search,
  shape: Shape,
  parents: readonly Placed[],
  effort: number,
): Task<Climber[]> {
  const { scene } = search;
  const k = shape.family.components.length;
  const grown = (from: Placed, count: number): Partition[] =>
    take(grownPartitions(scene, parentOf(search, from)), count);
  const partitions = [
    ...take(freshPartitions(scene, k), effort * (scene.covariates.length > 0 ? 20 : 8)),
    ...parents.slice(0, 2).flatMap((parent, rank) => grown(parent, (effort * (8 + 6 * k)) / (1 + 2 * rank))),
  ];
  let maxima = ranked(yield* compete(search, shape, partitions, effort), 1e-3);
  for (let rounds = 0; k > 2 && effort >= 1 && maxima.length > 0 && rounds < 2; rounds++) {
    const [best] = maxima;
    const components = split(best);
    const moves = components.flatMap((_, j) => grown(assemble(shape, components.toSpliced(j, 1)), effort * (k + 3)));
    maxima = ranked([...maxima, ...(yield* compete(search, shape, moves, effort / 2))], 1e-3);
    if (maxima[0].score > best.score - 1e-3) break;
  }
  return maxima;
}
