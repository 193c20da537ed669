import { quiet, type Context } from "../../context";
import { alongNullSpace, withLimits } from "../../estimate/infinite";
import { holding } from "../../estimate/plateau";
import { runSolver, type Run, type Start } from "../../estimate/run";
import type { Family } from "../../families/family";
import { DenseCurvature, diagonalOf } from "../../linalg/curvature";
import { newtonUntil } from "../../optim/newton";
import type { Problem } from "../../optim/problem";
import { stepFrom } from "../../optim/scoring";
import { subtract } from "../../optim/solver";
import type { Task } from "../../task";

/** What is left to gain where the search stops. */
const GAIN = 1e-6;

/**
 * Finds the infinite estimates of a monotone likelihood (Bryson and Johnson, 1981). Cox's information is a difference of
 * sums, which far out is all rounding. So this stops early, and asks whose information another step still halves.
 */
export function* infiniteLimit(
  problem: Problem,
  family: Family,
  origin: Start,
  context: Context,
): Task<Run | undefined> {
  const solver = newtonUntil((gain) => gain < GAIN);
  const near = yield* runSolver(solver, problem, origin, { method: "newton", measure: "-logLik" }, quiet(context));
  if (!near.converged) return undefined;
  const step = stepFrom(near);
  const at = near.at.map((x, k) => x + step.direction[k]);
  const end = yield* problem.evaluate(at, 2);
  if (!Number.isFinite(end.value)) return undefined;
  const [hessian, initial] = [end.hessian!, (yield* problem.evaluate(origin.at, 2)).hessian!];
  const { pivots } = DenseCurvature.of(hessian);
  const lost = [...pivots.keys()].filter((k) => !(pivots[k] > step.curvature.pivots[k] / 2));
  if (lost.length === 0) return undefined;

  const scales = diagonalOf(initial);
  const curvature = DenseCurvature.of(hessian, { tolerance: 1e-8, scales: holding(lost, scales) });
  const direction = alongNullSpace({ curvature, scales }, subtract(at, origin.at));
  const predictors = withLimits(origin.predictors, family, { curvature, scales }, direction);
  return { ...near, ...end, at, predictors, limiting: curvature };
}
