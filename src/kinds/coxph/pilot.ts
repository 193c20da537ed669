import { quiet, type Context } from "../../context";
import { drawSample, pilotSize } from "../../estimate/driver";
import { rowsOfChunk } from "../../likelihood/local-rows";
import { UNRESOLVED } from "../../likelihood/rank";
import { DenseCurvature, type Curvature } from "../../linalg/curvature";
import { approach } from "../../optim/approach";
import { drive } from "../../optim/driver";
import { newtonUntil } from "../../optim/newton";
import { curvatureOf } from "../../optim/problem";
import type { Task } from "../../task";
import { eventSetsOf, riskSetsOf } from "../survfit/risk-sets";
import { PartialLikelihood } from "./partial-likelihood";
import { withRiskSets } from "./risk-rows";

/** Coefficients to go on from, and the information there of some share of the rows. */
export interface Pilot {
  readonly at: Float64Array;
  readonly curvature: Curvature;
  readonly share: number;
}

/** In smaller strata a sample has too few pairs of rows for its information to be in proportion. */
const FEWEST_IN_STRATUM = 20;

/** A rough fit to a sample, if its columns are far from aliased. They are then so in all the rows too. */
export function* pilotFit({ risk, columns }: PartialLikelihood, context: Context): Task<Pilot | undefined> {
  const [{ rows, sets, ties }, zero] = [risk, new Float64Array(columns.basis.kept.length)];
  const size = pilotSize(rows, zero.length);
  if (3 * size > rows.count || size < FEWEST_IN_STRATUM * sets.starts.length) return undefined;
  const sample = yield* drawSample(rows, zero.length);
  const own = yield* eventSetsOf(yield* riskSetsOf(rows.frame, sample, sets.strata));
  const sampled = yield* withRiskSets(rowsOfChunk(rows.frame, sample, context), sample, own, ties, quiet(context));
  const likelihood = new PartialLikelihood(sampled, columns);
  const { hessian, uncentred } = yield* likelihood.derivatives(yield* likelihood.hazardsAt(zero));
  if (DenseCurvature.of(hessian, { tolerance: UNRESOLVED, scales: uncentred }).singular.length > 0) return undefined;
  const end = yield* drive(
    newtonUntil((gain) => gain < 0.2),
    likelihood,
    zero,
    {},
    quiet(context),
  );
  return end.converged ? { at: end.at, curvature: curvatureOf(end), share: sample.length / rows.count } : undefined;
}

/** Goes on by gradients alone, which need no means of the risk sets, and so cost a fraction of the information. */
export function* nearMaximum(likelihood: PartialLikelihood, pilot: Pilot, context: Context): Task<Float64Array> {
  const solver = approach(
    (gradient) => pilot.curvature.solve(gradient).map((x) => x * pilot.share),
    () => Math.min(1e-3, 1e-9 * likelihood.risk.rows.count),
  );
  return (yield* drive(solver, likelihood, pilot.at, {}, context)).at;
}
