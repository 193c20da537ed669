import type { Context } from "../context";
import type { Design } from "../design/model-frame";
import type { GlmFamily } from "../families/family";
import { glmTerms } from "../families/scoring";
import { warnOfRank } from "../fitted/coefficients";
import type { Estimate } from "../fitted/fit";
import { centredBasisOf, checkSquarable } from "../likelihood/basis";
import type { Rows } from "../likelihood/pass";
import { DenseCurvature } from "../linalg/curvature";
import { curvatureOf } from "../optim/problem";
import { solverNamed, type SolverName } from "../optim/solve";
import { dot, subtract } from "../optim/solver";
import type { Task } from "../task";
import { checkConvergence, guessesOf, type Control } from "./control";
import { maximise, pilotSize, SMALL_ROWS } from "./driver";
import type { Specification } from "./family";
import { Firth } from "./firth";
import { warnOfLimits } from "./infinite";
import { Irls, workingRegressions } from "./irls";
import { endOfOwnSolver, likelihoodProblem } from "./objective";
import { withExpectedInformation, withinRange } from "./recovery";
import { estimateOf, runSolver, type Run, type Start } from "./run";
import { guessOf, regress } from "./starts";

const needsNoPilot = (rows: Rows, family: GlmFamily, { method = "irls", firth }: Control): boolean =>
  rows.count > SMALL_ROWS && glmTerms(family).isLinear && method === "irls" && !firth;

/** Least squares needs no pilot fit, and a few rows only to see which columns to shift. */
export const glmSampleSize = (rows: Rows, family: GlmFamily, design: Design, control: Control): number =>
  needsNoPilot(rows, family, control) ? 1000 : pilotSize(rows, design.columns.length);

/** Fits a generalised linear model. Its one parameter has a design. */
export function* estimateGlm(
  specification: Specification<GlmFamily>,
  control: Control,
  context: Context,
): Task<Estimate> {
  const { rows, family, prefixes, response } = specification;
  const design = specification.designs[0] as Design;
  const { isLinear } = glmTerms(family);
  if (isLinear) checkSquarable("The response", Math.abs(response.mean));
  const { method = "irls", epsilon, maxIterations, trace, start, firth } = control;
  const isDirect = needsNoPilot(rows, family, control);
  const sample = yield* rows.sample(glmSampleSize(rows, family, design, control));
  const columns = { basis: centredBasisOf(design, rows.frame, sample), offset: design.offset };
  const guess = start ? guessOf(start, design, columns) : guessesOf(control)[0];

  const glm = { family, design, columns, prefix: prefixes?.[0], response };
  const Solver = firth ? Firth : method === "irls" ? Irls : OtherSolver;
  const estimator = new Solver(glm, rows, { method, epsilon, maxIterations, trace, guess }, context);
  const run =
    (isDirect ? yield* leastSquaresInOnePass(estimator) : undefined) ??
    (yield* maximise(estimator, isDirect ? undefined : sample));

  const curvature = run.step?.curvature ?? curvatureOf(run);
  const estimate = estimateOf(run, {
    // For least squares, one more step costs no pass, and corrects the rounding of the last.
    workingCoefficients: isLinear && run.gradient ? subtract(run.at, curvature.solve(run.gradient)) : run.at,
    curvatureAt: run.step?.from ?? run.at,
    covariance: curvature.inverseBlock(),
    rank: run.ranks[0].basis.kept.length,
    deviance: Math.max(0, 2 * run.value),
    pearson: run.pearson,
    response,
  });
  if (!run.converged) checkConvergence({ ...estimate, family }, run.reason, control, context);
  warnOfRank(design, run.ranks[0], context);
  if (run.isOnBoundary) {
    const edge = `the edge of what the ${family.name} family allows with the ${family.parameters[0].link.name} link`;
    context.warn("boundary", `The maximum lies on ${edge}, so standard errors and tests are unreliable.`);
  }
  if (run.predictors[0].separation)
    warnOfLimits(run.predictors, context, family.estimatesDispersion ? "" : " firth = TRUE gives finite estimates.");
  return estimate;
}

/** The normal equations, and a second pass only if the sum of squares would be a small difference of large terms. */
function* leastSquaresInOnePass(irls: Irls): Task<Run | undefined> {
  const solution = yield* regress(irls.rows, irls.glm.columns, workingRegressions(irls.glm.family).offset);
  if (!solution) return undefined;
  const { at, rank } = solution;
  const start = irls.startAt(solution, rank.normal.value);
  const curvature = new DenseCurvature(rank.normal.gram, rank.factor);
  const value = rank.normal.value - dot(at, rank.normal.products) / 2;
  const terms = curvature.diagonal().reduce((sum, entry, j) => sum + at[j] * at[j] * entry, rank.normal.value);
  if (!(terms < 1e5 * value)) return yield* irls.score(start, { skipsLastEvaluation: true }, 1);
  const counts = { iterations: 1, evaluations: 1, history: [2 * value] };
  return {
    ...start,
    ...counts,
    value,
    curvature,
    origin: start,
    initial: { value },
    method: "irls",
    converged: true,
    reason: "converged",
  };
}

/** Newton's method on the observed information, BFGS, Nelder-Mead or the user's own solver. If it fails, IRLS takes over. */
class OtherSolver extends Irls {
  override start(pilot?: Start): Task<Start> {
    return pilot ? super.start(pilot) : withinRange(this, this.control.guess);
  }

  override *iterate(start: Start): Task<Run> {
    const { method: chosen, maxIterations, trace } = this.control;
    const { family, response } = this.glm;
    const isOwn = typeof chosen === "function";
    const from = isOwn
      ? endOfOwnSolver(chosen, likelihoodProblem(this.rows, family, start.predictors, response), family, start)
      : start;
    const method = isOwn ? "newton" : (chosen as SolverName);
    const options = { method: isOwn ? "own" : method, measure: "deviance", maxIterations, trace } as const;
    const run = yield* runSolver(solverNamed(method), this.problem(from, "observed"), from, options, this.context);
    return yield* withExpectedInformation(this, run);
  }
}
