import type { Context } from "../context";
import type { Design } from "../design/model-frame";
import { predictorOf, type GlmFamily } from "../families/family";
import { glmTerms } from "../families/scoring";
import { basisOf, checkSquarable, type Basis } from "../likelihood/basis";
import { rowsOfChunk } from "../likelihood/local-rows";
import { sums, type Rows } from "../likelihood/pass";
import { choleskyInAnyOrder, invertCholesky, solveCholesky } from "../linalg/cholesky";
import type { Problem } from "../optim/problem";
import { solve } from "../optim/solve";
import { subtract } from "../optim/solver";
import { runSync, type Task } from "../task";
import { irlsWithinRange } from "./boundary";
import { listOf, linearPredictorOf, warnOfRank } from "../fitted/coefficients";
import { checkConvergence, guessOf, tracing, type Control } from "./control";
import { firth } from "./firth";
import type { Estimate } from "../fitted/fit";
import { isCutShort, observedProblem, sampleSize, scoredAt, SMALL_ROWS, type GlmProblem, type Scored } from "./irls";
import type { ResponseSummary } from "./response";
import { settle, type Settled } from "./separation";
import { linkOf, safeStart } from "./starts";

/** Fits a GLM to rows whose response has been checked. Refits call this with another design. */
export function* estimateGlm(
  rows: Rows,
  design: Design,
  family: GlmFamily,
  { mean }: ResponseSummary,
  control: Control,
  context: Context,
): Task<Estimate> {
  if (glmTerms(family).isLinear) checkSquarable("The response", Math.abs(mean));
  const { epsilon = 1e-8, maxIterations, trace, method = "irls" } = control;
  // Least squares starts from nothing, and needs a few rows only to see which columns to shift.
  const size =
    glmTerms(family).isLinear && rows.count > SMALL_ROWS ? 1000 : sampleSize(rows.count, design.columns.length);
  const sample = yield* rows.sample(size);
  const columns = { basis: basisOf(design, rows.frame, sample), offset: design.offset };

  // R adds 0.1 to the deviance in its test, which stops too soon if the response is in small units.
  let floor: number | undefined;
  const tolerance = (value: number): number => {
    if (Math.abs(value) >= 0.05) return epsilon * (Math.abs(value) + 0.05);
    floor ??= runSync(devianceAboutMean(rowsOfChunk(rows.frame, sample, context), family, mean));
    return epsilon * (Math.abs(value) + (floor >= 0 && floor < 0.1 ? floor : 0.1) / 2);
  };

  const guess = guessOf(control, design, columns);
  const problem = { rows, design, family, columns, sample, mean, tolerance, maxIterations, trace, guess };
  const { scored, separation, finite = scored } = yield* maximise(problem, control, context);
  const part = Object.assign(linearPredictorOf(design, finite.rank), { separation });
  const { at, solve: last, value, gradient, hessian } = finite;
  const factor = last?.factor ?? choleskyInAnyOrder(hessian as Float64Array, at.length);
  const estimate: Estimate = {
    predictors: [part],
    // For least squares, one more step costs no pass, and corrects the rounding of the last.
    workingCoefficients: gradient && glmTerms(family).isLinear ? subtract(at, solveCholesky(factor, gradient)) : at,
    curvatureAt: last?.from ?? at,
    covariance: invertCholesky(factor),
    rank: scored.rank.basis.kept.length,
    deviance: 2 * value,
    method: control.firth ? "firth" : method,
    iterations: scored.iterations,
    converged: finite.converged,
    history: scored.history,
  };

  if (!estimate.converged) checkConvergence({ ...estimate, family }, finite.reason, control, context);
  warnOfRank(design, scored.rank, context);
  if (finite.onEdge) {
    const edge = `the edge of what the ${family.name} family allows with the ${family.parameters[0].link.name} link`;
    context.warn("boundary", `The maximum lies on ${edge}, so standard errors and tests are unreliable.`);
  }
  if (separation) {
    const names = listOf(separation.columns.map((j) => part.names[j]));
    const remedy = family.estimatesDispersion ? "" : " firth = TRUE gives finite estimates.";
    context.warn(
      "separation",
      `Separation: some rows are fitted exactly, so there is no finite estimate of ${names}.${remedy}`,
    );
  }
  return estimate;
}

/** The deviance of the model with the same mean in every row. */
export function* devianceAboutMean(rows: Rows, family: GlmFamily, mean: number): Task<number> {
  const scalars = new Map([[predictorOf(0).name, linkOf(family.parameters[0].link, mean)]]);
  return (yield* sums(rows, [glmTerms(family).deviance], { scalars }))[0];
}

function* maximise(problem: GlmProblem, control: Control, context: Context): Task<Settled> {
  if (control.firth) return { scored: yield* firth(problem, context) };
  const { method = "irls" } = control;
  const general = method === "irls" ? undefined : yield* bySolver(problem, control, context);
  if (general && (general.converged || isCutShort(general, problem))) return { scored: general };

  // Where another solver fails, IRLS tells whether separation is the cause.
  const scored = yield* irlsWithinRange(general ? { ...problem, trace: false } : problem, context);
  if (isCutShort(scored, problem)) return { scored };
  const settled = glmTerms(problem.family).isLinear ? { scored } : yield* settle(problem, scored, context);
  return general && !settled.separation ? { scored: general } : settled;
}

/** Newton on the observed curvature, BFGS or Nelder-Mead. */
function* bySolver(problem: GlmProblem, control: Control, context: Context): Task<Scored> {
  const { rows, family, columns, mean, guess } = problem;
  const target = (basis: Basis): Problem => observedProblem(problem, basis);
  const { rank, at } = yield* safeStart(rows, columns, family, mean, target, guess);
  const { history, trace, listening } = tracing(control, context, "deviance", 2);
  const options = { method: control.method as "newton", maxIterations: control.maxIterations, trace };
  const solution = yield* solve(target(rank.basis), at, options, listening);
  return yield* scoredAt(problem, { ...solution, rank, history }, solution.at);
}
