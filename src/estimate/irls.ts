import { quiet, type Context } from "../context";
import type { Chunk, Design } from "../design/model-frame";
import type { GlmFamily } from "../families/family";
import { marginsOf } from "../families/loss";
import { glmTerms } from "../families/scoring";
import type { Basis } from "../likelihood/basis";
import { rowsOfChunk } from "../likelihood/local-rows";
import type { Rows } from "../likelihood/pass";
import { problemOf, type Columns } from "../likelihood/problem";
import type { Rank } from "../likelihood/rank";
import { cholesky, solveCholesky, type Cholesky } from "../linalg/cholesky";
import { approach } from "../optim/approach";
import { drive, type Solution } from "../optim/driver";
import type { Problem } from "../optim/problem";
import { scoring, type ScoredPoint, type ScoringOptions } from "../optim/scoring";
import { dot } from "../optim/solver";
import type { Task } from "../task";
import { tracing } from "./control";
import { largestMove } from "./largest-move";
import { firstStep, linearStep, safeStart, type Guess, type Start } from "./starts";

/** Up to this many rows, IRLS takes R's path, and so gives R's digits. */
export const SMALL_ROWS = 20_000;

/** A GLM to fit, and how. */
export interface GlmProblem {
  readonly rows: Rows;
  readonly design: Design;
  readonly family: GlmFamily;
  /** Every column of the design, aliased or not. */
  readonly columns: Columns;
  /** All of the rows if they are few. */
  readonly sample: Chunk;
  /** Of the response. */
  readonly mean: number;
  /** The change in half the deviance at which to stop. */
  tolerance(value: number): number;
  readonly maxIterations?: number;
  readonly trace?: boolean;
  readonly guess?: Guess;
  /** It only gives a start for another fit. */
  readonly isRough?: boolean;
}

/** Where IRLS stopped. */
export type Scored = Solution<ScoredPoint> & {
  readonly rank: Rank;
  readonly history: readonly number[];
  readonly onEdge?: boolean;
};

/** Half the deviance, with its expected curvature, as a function of the coefficients in `basis`. */
export function expectedProblem({ rows, family, columns }: GlmProblem, basis: Basis): Problem {
  return problemOf(rows, glmTerms(family).expected, [{ basis, offset: columns.offset }]);
}

/** The same with its observed curvature. */
export function observedProblem({ rows, family, columns }: GlmProblem, basis: Basis): Problem {
  return problemOf(rows, glmTerms(family).observed, [{ basis, offset: columns.offset }]);
}

/** How many rows to fit first. The sample's curvature is off by about sqrt(columns / rows). */
export function sampleSize(count: number, columns: number): number {
  return count <= SMALL_ROWS ? count : Math.max(4000, 50 * columns, Math.min(Math.ceil(count / 24), 200_000));
}

/** Minimises the deviance by iteratively reweighted least squares. */
export function* irls(problem: GlmProblem, context: Context): Task<Scored> {
  const isLarge = problem.rows.count > SMALL_ROWS;
  const direct = isLarge && glmTerms(problem.family).isLinear && (yield* inOnePass(problem, context));
  if (direct) return direct;
  if (problem.guess || 3 * problem.sample.length > problem.rows.count)
    return yield* fromFirstStep(problem, isLarge, context);

  // A rough fit will do, and stopping early keeps a rare level that the sample separates from running far off.
  const rows = rowsOfChunk(problem.rows.frame, problem.sample, context);
  const roughness = (0.5 * problem.design.columns.length) / rows.count;
  const tolerance = (value: number): number => Math.max(roughness * value, problem.tolerance(value));
  const rough = yield* fromFirstStep(
    { ...problem, rows, tolerance, maxIterations: 8, trace: false, isRough: true },
    true,
    quiet(context),
  );
  const { rank, at, solve } = rough;
  // Full rank in a sample is full rank in all the rows. Otherwise only they can tell.
  if (rank.aliases.length === 0 && rank.nearlyCollinear.length === 0) {
    const near = yield* approached(
      problem,
      { rank, at },
      solve?.factor ?? rank.factor,
      rows.count / problem.rows.count,
      context,
    );
    const scored = yield* iterate(problem, near, { trusting: true }, context);
    if (isFinal(scored, problem)) return scored;
  }
  return yield* fromFirstStep(
    { ...problem, guess: { ...problem.columns, basis: rank.basis, coefficients: at } },
    true,
    context,
  );
}

/** Least squares needs a second pass only if its sum of squares would be a small difference of large terms. */
function* inOnePass(problem: GlmProblem, context: Context): Task<Scored | undefined> {
  const start = yield* linearStep(problem.rows, problem.columns, problem.family);
  if (!start) return undefined;
  const { rank, at } = start;
  const { gram, products, value: before } = rank.normal;
  const value = before - dot(at, products) / 2;
  const terms = at.reduce((sum, x, j) => sum + x * x * gram[j * (at.length + 1)], before);
  if (!(terms < 1e5 * value))
    return yield* iterate(problem, { ...start, hasMovedOn: true }, { trusting: true }, context);
  const solve = { from: at, factor: rank.factor, descent: new Float64Array(at.length), metEdge: false };
  return {
    at,
    value,
    solve,
    rank,
    history: [2 * value],
    converged: true,
    reason: "converged",
    iterations: 1,
    evaluations: 1,
  };
}

function* fromFirstStep(problem: GlmProblem, trusting: boolean, context: Context): Task<Scored> {
  const { rows, columns, family, mean, guess } = problem;
  const first = yield* firstStep(rows, columns, family, mean, guess);
  const near = first && trusting ? yield* approached(problem, first, first.rank.factor, 1, context) : first;
  const scored = near && (yield* iterate(problem, near, { trusting }, context));
  if (scored && isFinal(scored, problem)) return scored;

  const again = yield* fromSafeStart(problem, context);
  if (isFinal(again, problem)) return again;
  if (guess) return yield* fromFirstStep({ ...problem, guess: undefined }, false, context);
  return scored && scored.value < again.value ? scored : again;
}

/** From a start within range every step lowers the deviance, which the first step of R's path need not. */
export function* fromSafeStart(problem: GlmProblem, context: Context): Task<Scored> {
  const { rows, columns, family, mean, guess } = problem;
  const start = yield* safeStart(rows, columns, family, mean, (basis) => expectedProblem(problem, basis), guess);
  return yield* iterate(problem, start, {}, context);
}

/** Whether it stopped at a limit that the user set. */
export function isCutShort({ reason }: Scored, { maxIterations }: GlmProblem): boolean {
  return reason === "iteration-limit" && maxIterations !== undefined;
}

const isFinal = (scored: Scored, problem: GlmProblem): boolean => scored.converged || isCutShort(scored, problem);

/** With this many dense columns, a pass for the gradient alone is much the cheaper. */
const WIDE = 12;

/** Moves a start on by passes that reuse `factor`, the curvature of a `share` of the rows. */
function* approached(
  problem: GlmProblem,
  start: Start,
  factor: Cholesky,
  share: number,
  context: Context,
): Task<Start> {
  const { basis } = start.rank;
  if (basis.layout.dense.length < WIDE) return start;
  const method = approach((gradient) => solveCholesky(factor, gradient).map((x) => x * share), problem.tolerance);
  const { at } = yield* drive(method, expectedProblem(problem, basis), start.at, {}, context);
  return { ...start, at, hasMovedOn: true };
}

/** Runs IRLS from a start. A first step that led to the start counts as an iteration, as in R. */
export function* iterate(
  problem: GlmProblem,
  { rank, at, before, hasMovedOn }: Start,
  options: Pick<ScoringOptions, "trusting" | "minIterations">,
  context: Context,
  target = expectedProblem(problem, rank.basis),
): Task<Scored> {
  const { family, maxIterations = 200 } = problem;
  const trusting = options.trusting && marginsOf(family).length === 0;
  // The standard errors are off by about as much as the last step moves eta, where eta is on a scale of logarithms.
  const isChecked = problem.rows.count > SMALL_ROWS && family.parameters[0].link.log && !problem.isRough;
  const isLong = isChecked
    ? (step: Float64Array): boolean => largestMove(rank.basis, step, problem.sample) > 2e-3
    : undefined;
  const method = scoring({
    minIterations: options.minIterations,
    trusting,
    isLong,
    tolerance: problem.tolerance,
    before: hasMovedOn ? undefined : before,
  });
  const done = before === undefined ? 0 : 1;
  const { history, trace, listening } = tracing(problem, context, "deviance", 2, done);
  const solution = yield* drive(
    method,
    target,
    at,
    { maxIterations: Math.max(0, maxIterations - done), trace },
    listening,
  );
  return Object.assign(solution, { iterations: solution.iterations + done, rank, history });
}

/** `scored` moved to `at`, with the plain deviance and the expected curvature there. */
export function* scoredAt(problem: GlmProblem, scored: Scored, at: Float64Array): Task<Scored> {
  const { value, hessian } = yield* expectedProblem(problem, scored.rank.basis).evaluate(at, 2);
  const factor = cholesky(hessian as Float64Array, at.length, 0);
  return { ...scored, at, value, solve: { from: at, factor, descent: new Float64Array(at.length), metEdge: false } };
}
