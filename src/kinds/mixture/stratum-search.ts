import { predictorOf } from "../../families/family";
import type { LinearPredictor } from "../../fitted/fit";
import { basisOf, constantDesign } from "../../likelihood/basis";
import { evaluateRows } from "../../likelihood/fused";
import { combine, sparse } from "../../likelihood/layout";
import type { RowVariables } from "../../likelihood/pass";
import { predictorsAt, startsOf } from "../../likelihood/problem";
import { shuffled, type Random } from "../../numeric/random";
import type { Task } from "../../task";
import { fitMembers } from "./em-step";
import { sampleOf, type Sample } from "./observations";
import { freshPartitions, softened } from "./partitions";
import { ranked, runFrom, type MixtureRun } from "./run";
import { bestOfStarts, partitionSource, rowwise, take } from "./search";
import type { Stratum } from "./strata";
import { constantPredictor, variablesOf, type MixturePoint } from "./structure";

/** A change of a mixture's coefficients that leads to a maximum within one stratum. */
export interface Move {
  readonly step: Float64Array;
  /** In log-likelihood on the stratum's sample, over the maximum that is nearest to where the mixture was. */
  readonly gain: number;
}

/** The mixture on a stratum's rows. Its linear predictors are offsets, and only the stratum's own directions are free. */
interface Restriction {
  readonly sample: Sample;
  readonly current: MixturePoint;
  /** The change in all the coefficients that the restricted ones stand for. */
  stepOf(at: Float64Array): Float64Array;
}

function* restricted({ sample, directions }: Stratum, point: MixturePoint): Task<Restriction> {
  const { family, columns, starts } = point.structure;
  const { chunk, rows } = sample;
  const numbers = [...chunk.numbers];
  const slotOf = (variables: RowVariables, u: number): number =>
    numbers.push(evaluateRows([predictorOf(u)], variables, rows.frame, chunk)[0]) - 1;
  /** Each direction becomes one plain column, so that a pass costs the same however many levels there are. */
  const along = (predictor: LinearPredictor, vectors: readonly Float64Array[]): LinearPredictor => {
    const own = vectors.map((vector) => {
      const slot = slotOf({ predictors: predictorsAt([{ basis: predictor.basis }], vector) }, 0);
      return { ...constantDesign.columns[0], numbers: [slot] };
    });
    return { ...predictor, basis: basisOf({ columns: own, termLabels: [], intercept: false }, rows.frame) };
  };
  const byKind = {
    formula: along(columns.formula, directions.formula),
    odds: along(columns.odds, directions.odds),
    further: along(constantPredictor, []),
    common: along(constantPredictor, []),
  };
  const free = family.parameters.map(({ kind }) => (kind === "further" || kind === "common" ? [] : directions[kind]));
  const own = family.parameters.map(({ kind }, u) => ({ ...byKind[kind], offset: slotOf(variablesOf(point), u) }));
  const structure = {
    family,
    columns: { ...columns, ...byKind, further: columns.further },
    predictors: own,
    starts: startsOf(own),
  };
  return {
    sample: yield* sampleOf({ ...chunk, numbers }, family, sample),
    current: { structure, at: new Float64Array(structure.starts[own.length]) },
    stepOf(at) {
      const step = new Float64Array(point.at.length);
      free.forEach((vectors, u) => {
        const amounts = at.subarray(structure.starts[u], structure.starts[u + 1]);
        step.set(combine(vectors.map(sparse), amounts, starts[u + 1] - starts[u]), starts[u]);
      });
      return step;
    },
  };
}

const TO_MAXIMUM = { maxIterations: 30, tolerance: 1e-9 };

/**
 * The maxima within a stratum, best first, with all else held at `point`. It tries fresh partitions of the stratum's
 * rows, and then lets each pair of components trade their rows, for as long as that gains.
 */
export function* searchStratum(stratum: Stratum, point: MixturePoint, random: Random): Task<Move[]> {
  const { sample, current, stepOf } = yield* restricted(stratum, point);
  const k = point.structure.family.components.length;
  const everyRow = new Float64Array(sample.chunk.length).fill(1);
  const pooled = yield* fitMembers(sample, current, new Array<Float64Array>(k).fill(everyRow), 50);
  const { covariates, ...rest } = partitionSource(sample, pooled, random);
  const source = { ...rest, covariates: rest.width > 1 ? covariates : [] };

  const starts: MixturePoint[] = [];
  for (const { members } of take(
    freshPartitions(source, k),
    2 * Math.min(k, 5) * (k - 1) * Math.min(source.width, 3),
  )) {
    starts.push(yield* fitMembers(sample, pooled, shuffled(members, random)));
  }
  const nearest = yield* runFrom(sample, current, "newton", TO_MAXIMUM);
  let maxima = ranked([nearest, ...(yield* bestOfStarts(sample, starts, k > 2 ? 0.6 : 0.3))], 1e-3);
  for (let best: MixtureRun | undefined; maxima.length > 0 && !(best && best.value < maxima[0].value + 1e-3);) {
    best = maxima[0];
    const posteriors = softened(source, rowwise(sample, best).posteriors);
    for (let a = 1; a < k; a++) {
      for (let b = 0; b < a; b++) {
        const traded = yield* fitMembers(sample, pooled, posteriors.with(a, posteriors[b]).with(b, posteriors[a]));
        maxima.push(yield* runFrom(sample, traded, "newton", TO_MAXIMUM));
      }
    }
    maxima = ranked(maxima, 1e-3);
  }
  return maxima.map(({ at, value }) => ({ step: stepOf(at), gain: nearest.value - value }));
}
