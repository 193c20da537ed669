import { template } from "../../expr/substitute";
import { isGlmFamily, perFamily, type Family } from "../../families/family";
import { glmTerms } from "../../families/scoring";
import { evaluateRows } from "../../likelihood/fused";
import { shuffled, type Random } from "../../numeric/random";
import { runSync, type Task } from "../../task";
import { caseCountOf, forOneCase } from "./component-family";
import { fitMembers } from "./em-step";
import type { MixtureFamily } from "./family";
import { meansByGroup, posteriorVariables } from "./groups";
import { mixtureTerms } from "./losses";
import type { Observations, Sample } from "./observations";
import {
  casesIn,
  freshPartitions,
  grownPartitions,
  swappedPartitions,
  type Partition,
  type PartitionSource,
  type RowwiseFit,
} from "./partitions";
import { ranked, runFrom, type MixtureRun } from "./run";
import {
  assemble,
  join,
  oddsOfShare,
  split,
  variablesOf,
  type ComponentValues,
  type MixturePoint,
  type Structure,
} from "./structure";

/** What a search for maxima works with. */
export interface Search {
  readonly sample: Sample;
  readonly source: PartitionSource;
  /** Each family's fit to the whole sample. */
  readonly singles: ReadonlyMap<Family, ComponentValues>;
}

const rowTermsOf = perFamily((family: MixtureFamily) => {
  const { components, posteriors, logDensity } = mixtureTerms(family);
  return [logDensity, ...posteriors, ...components.map(({ mean }) => template("y - mean", { mean }))];
});

export function rowwise(sample: Sample, point: MixturePoint): RowwiseFit {
  const { rows, chunk } = sample;
  const { family } = point.structure;
  const [logDensity, ...rest] = evaluateRows(
    rowTermsOf(family),
    runSync(posteriorVariables(rows, point)),
    rows.frame,
    chunk,
  );
  const posteriors = rest.splice(0, family.components.length);
  return { logDensity, posteriors, residuals: family.isGrouped ? meansByGroup(sample, rest) : rest };
}

/** Pearson's residual from the first component, where its family has one, and the row's count of cases. */
const residualTermsOf = perFamily((family: MixtureFamily) => {
  const own = family.components[0].family;
  const residual = isGlmFamily(own)
    ? forOneCase(own, glmTerms(own).residuals.pearson)
    : template("y - mean", { mean: mixtureTerms(family).components[0].mean });
  return [residual, caseCountOf(family)];
});

/** What to draw starts from, given a fit whose first component spans the whole sample. */
export function partitionSource(sample: Sample, single: MixturePoint, random: Random): PartitionSource {
  const { rows, chunk } = sample;
  const {
    family,
    columns: { formula, odds },
  } = single.structure;
  const [own, counts] = evaluateRows(residualTermsOf(family), variablesOf(single), rows.frame, chunk);
  const [residuals] = family.isGrouped ? meansByGroup(sample, [own]) : [own];
  const covariates = new Set(
    [...formula.design.columns, ...odds.design.columns].flatMap(({ numbers, factors }) => [
      ...numbers.map((slot) => chunk.numbers[slot]),
      ...factors.map((slot) => chunk.codes[slot]),
    ]),
  );
  return { random, counts, residuals, covariates: [...covariates], width: formula.basis.columns.length };
}

/** Fits the components to a partition of the rows. Different families take its groups in a random order. */
function startFrom(
  { sample, source, singles }: Search,
  structure: Structure,
  partition: Partition,
): Task<MixturePoint> {
  const { components } = structure.family;
  const order = singles.size > 1 ? shuffled([...components.keys()], source.random) : [...components.keys()];
  const members = structure.family.isGrouped ? meansByGroup(sample, partition.members) : partition.members;
  const { shares = members.map((own) => casesIn(source, own)) } = partition;
  const start = components.map(({ family }, j) => {
    return { ...(singles.get(family) as ComponentValues), odds: oddsOfShare(structure.columns, shares[order[j]]) };
  });
  return fitMembers(
    sample,
    { structure, at: join(structure, start) },
    order.map((j) => members[j]),
  );
}

export function* take<T>(source: Iterator<T, never>, count: number): Generator<T> {
  for (let taken = 0; taken < count; taken++) yield source.next().value;
}

/** The rounds of short runs (Biernacki, Celeux and Govaert 2003): how many of the leaders go into each, and the solver that they run. */
const ROUNDS = [
  { kept: Infinity, method: "em", options: { maxIterations: 4, tolerance: 1e-6 }, gap: 0.3 },
  { kept: 10, method: "em", options: { maxIterations: 14, tolerance: 1e-7 }, gap: 0.1 },
  { kept: 4, method: "newton", options: { maxIterations: 40, tolerance: 1e-9 }, gap: 1e-3 },
] as const;

/** Every start gets a few steps of EM, the better ones more, and the best are taken to their maxima. */
export function* bestOfStarts(data: Observations, starts: readonly MixturePoint[], effort: number): Task<MixtureRun[]> {
  let waiting = [...starts];
  let leaders: MixtureRun[] = [];
  for (const { kept, method, options, gap } of ROUNDS) {
    const through: MixtureRun[] = [];
    // A start that is collapsing leads for a while, so those that were left behind stay in line to take its place.
    waiting = [...leaders, ...waiting];
    while (waiting.length > 0 && through.length < kept * effort) {
      const after = yield* runFrom(data, waiting.shift() as MixturePoint, method, options);
      if (after.score < Infinity) through.push(after);
    }
    leaders = ranked(through, gap);
  }
  return leaders;
}

/** A maximum this near to the best in log-likelihood is a sign that there may be a higher one. */
const RIVAL = 8;
const MOST_RESTARTS = 3;

/**
 * The maxima that many starts of varied kinds reach, best first. `parents` are the best mixtures with one component
 * fewer. While new rivals keep turning up, more starts are drawn, also from the winner less each of its components.
 * `effort` scales the number of starts.
 */
export function* searchMaxima(
  search: Search,
  structure: Structure,
  parents: readonly MixturePoint[],
  effort: number,
): Task<MixtureRun[]> {
  const { sample, source } = search;
  const k = structure.family.components.length;
  const isRegression = source.covariates.length > 0;
  const fresh = freshPartitions(source, k);
  const grown = (from: MixturePoint, count: number): Iterable<Partition> =>
    take(grownPartitions(source, rowwise(sample, from)), effort * count);
  function* firstStarts(): Generator<Partition> {
    yield* take(fresh, effort * (isRegression ? 16 : 7));
    const count = 6 + (isRegression ? 9 : 6) * k;
    for (const [rank, parent] of parents.slice(0, 2).entries()) yield* grown(parent, rank === 0 ? count : count / 3);
  }
  function* furtherStarts(winner: MixturePoint): Generator<Partition> {
    yield* take(fresh, effort * (isRegression ? 11 : 5));
    const components = split(winner);
    for (const j of components.keys())
      yield* grown(assemble(structure, components.toSpliced(j, 1)), Math.min(k + 3, 40 / k));
    if (isRegression) yield* take(swappedPartitions(source, rowwise(sample, winner)), 3 * k);
  }

  function* maximaFrom(partitions: Iterable<Partition>, share: number): Task<MixtureRun[]> {
    const starts: MixturePoint[] = [];
    for (const partition of partitions) starts.push(yield* startFrom(search, structure, partition));
    return yield* bestOfStarts(sample, starts, share * effort);
  }

  let maxima = yield* maximaFrom(firstStarts(), 1);
  const rivals = (): number[] => maxima.map(({ score }) => score).filter((score) => score < maxima[0].score + RIVAL);
  // With three components or more, even a lone maximum is put to the test.
  let known = k === 2 || effort < 1 ? rivals().slice(0, 1) : [];
  const isNew = (score: number): boolean => known.every((other) => Math.abs(score - other) > 1e-3);
  for (let restart = 1; restart <= MOST_RESTARTS * effort && rivals().slice(0, 3).some(isNew); restart++) {
    known = rivals();
    maxima = ranked([...maxima, ...(yield* maximaFrom(furtherStarts(maxima[0]), 0.7))], 1e-3);
  }
  return maxima;
}
