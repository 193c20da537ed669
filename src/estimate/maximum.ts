import { quiet, type Context } from "../context";
import type { Design } from "../design/model-frame";
import { TildefitError } from "../errors";
import type { Family } from "../families/family";
import { expectedLoss } from "../families/information";
import { observedLoss } from "../families/loss";
import { basisOf, constantDesign } from "../likelihood/basis";
import { rowsOfChunk } from "../likelihood/local-rows";
import type { Rows } from "../likelihood/pass";
import { predictorsAt, problemOf, startsOf } from "../likelihood/problem";
import { createSampler } from "../likelihood/sample";
import { cholesky, invertCholesky } from "../linalg/cholesky";
import { drive } from "../optim/driver";
import { descent, finish } from "../optim/finish";
import { solve, type Solution } from "../optim/solve";
import type { Task } from "../task";
import { listOf } from "../fitted/coefficients";
import { checkConvergence, tracing, type Control } from "./control";
import { firstPosition, givenGuesses, searchGuesses, type Guesses, type Position, type Setup } from "./first-position";
import { fenceAround, holdLimits } from "./fence";
import type { Estimate, LinearPredictor } from "../fitted/fit";
import { explorePlateau, inverseWithout, mayBePlateau, warnOfLimits, type Supremum } from "./infinite";
import { sampleSize } from "./irls";
import type { ResponseSummary } from "./response";

/** Where a solver ended, and how. */
export type Maximum = Supremum &
  Pick<Estimate, "method" | "iterations" | "converged" | "history"> &
  Pick<Solution, "reason">;

/** Rows enough to tell the size of a constant. */
const SEARCHED_ROWS = 1000;

/**
 * Fits any family by maximum likelihood. `designs` holds one for each parameter that a formula drives, in order; the
 * other parameters are constants.
 */
export function* estimateFamily(
  rows: Rows,
  designs: readonly Design[],
  family: Family,
  response: ResponseSummary,
  control: Control,
  context: Context,
): Task<Estimate> {
  return yield* withCovariance(
    rows,
    family,
    yield* findMaximum(rows, designs, family, response, control, context),
    context,
  );
}

/** The maximum alone, without standard errors. On many rows it starts from the fit of a sample. */
export function* findMaximum(
  rows: Rows,
  designs: readonly Design[],
  family: Family,
  { mean }: ResponseSummary,
  control: Control,
  context: Context,
): Task<Maximum> {
  if (control.firth || control.method === "irls") {
    const option = control.firth ? "firth" : 'method "irls"';
    throw new TildefitError(
      "bad-argument",
      `${option} needs a family of one parameter with a variance and a deviance.`,
    );
  }
  const width = designs.reduce((sum, design) => sum + design.columns.length, 0);
  const sample = yield* rows.sample(sampleSize(rows.count, width));
  const bases = family.parameters.map((_, k) => basisOf(designs[k] ?? constantDesign, rows.frame, sample));
  const setup = { family, designs, bases, mean };
  const sampler = createSampler(sample.length, Math.max(SEARCHED_ROWS, 10 * width));
  sampler.add(sample);
  const guesses = yield* searchGuesses(
    rowsOfChunk(rows.frame, sampler.result(), context),
    setup,
    givenGuesses(setup, control),
  );

  const isLarge = 3 * sample.length <= rows.count && !control.start && !control.guess;
  const near = isLarge
    ? yield* fromSample(rows, rowsOfChunk(rows.frame, sample, context), setup, guesses, context)
    : undefined;
  let found = near && (yield* climb(rows, family, near, true, control, context));
  if (!found || (!found.converged && control.maxIterations === undefined)) {
    found = yield* climb(rows, family, yield* firstPosition(rows, setup, guesses, context), false, control, context);
  }
  checkConvergence({ ...found, family }, found.reason, control, context);
  warnOfLimits(found.predictors, context);
  return found;
}

/** A rough fit of a sample, as a position for all the rows. Stopping early keeps what the sample separates within reach. */
function* fromSample(
  rows: Rows,
  few: Rows,
  setup: Setup,
  guesses: Guesses,
  context: Context,
): Task<Position | undefined> {
  let isSound = true;
  const { predictors, workingCoefficients } = yield* firstPosition(few, setup, guesses, {
    ...context,
    warn: () => (isSound = false),
  });
  const problem = problemOf(few, observedLoss(setup.family), predictors);
  // Less than this is within the sample's own noise.
  const roughly = descent((gain, value) => gain < Math.min(0.2, 1e-4 * value));
  const rough = yield* drive(roughly, problem, workingCoefficients, {}, quiet(context));
  if (!rough.converged) return undefined;
  // Full rank in a sample is full rank in all the rows. Otherwise only they can tell.
  return isSound
    ? { predictors, workingCoefficients: rough.at }
    : yield* firstPosition(rows, setup, predictorsAt(predictors, rough.at), context);
}

/** Runs a solver, and makes sense of a plateau if it ends on one. */
function* climb(
  rows: Rows,
  family: Family,
  from: Position,
  isNear: boolean,
  control: Control,
  context: Context,
): Task<Maximum> {
  const { maxIterations, epsilon } = control;
  const method = control.method === undefined || control.method === "irls" ? "newton" : control.method;
  const problem = problemOf(rows, observedLoss(family), from.predictors);
  const fence = fenceAround(from, family);
  const early = tracing(control, context, "-logLik");
  const isQuick = isNear && method === "newton" && maxIterations === undefined;
  const quick = isQuick
    ? yield* drive(finish, problem, from.workingCoefficients, { trace: early.trace }, early.listening)
    : undefined;
  const { history, trace, listening } = tracing(control, context, "-logLik", 1, quick?.iterations);
  const options = { method, maxIterations, tolerance: epsilon, trace, ...fence };
  const isOver = quick?.converged || (quick?.hessian && mayBePlateau(quick.hessian, from.workingCoefficients.length));
  const solution =
    quick && isOver ? quick : yield* solve(problem, quick?.at ?? from.workingCoefficients, options, listening);

  const { at, converged, reason } = solution;
  const hessian = solution.hessian ?? ((yield* problem.evaluate(at, 2)).hessian as Float64Array);
  const iterations = solution.iterations + (quick && quick !== solution ? quick.iterations : 0);
  const path = [...early.history, ...history.slice(quick ? 1 : 0)];
  const end = {
    predictors: from.predictors,
    workingCoefficients: at,
    hessian,
    lost: [],
    method,
    iterations,
    converged,
    reason,
    history: path,
  };
  const isCutShort = reason === "iteration-limit" && maxIterations !== undefined;
  const isFenced = at.some((x, k) => x < fence.lower[k] + 1 || x > fence.upper[k] - 1);
  if (isCutShort || reason === "bad-start") return end;
  if (converged && !isFenced && !mayBePlateau(hessian, at.length)) return end;
  const held = yield* holdLimits(problem, family, from, at);
  const start = {
    predictors: held.predictors,
    workingCoefficients: from.workingCoefficients.map((x, k) =>
      held.lost.includes(k) ? held.workingCoefficients[k] : x,
    ),
  };
  const supremum = yield* explorePlateau(held.problem, family, start, held.workingCoefficients, quiet(context));
  if (supremum) return { ...end, ...supremum, lost: [...held.lost, ...supremum.lost], converged: true };
  return isFenced ? { ...end, converged: false, reason: "unbounded" } : end;
}

function* withCovariance(rows: Rows, family: Family, maximum: Maximum, context: Context): Task<Estimate> {
  const { predictors, workingCoefficients, hessian, lost, method, iterations, converged, history } = maximum;
  const expected = expectedLoss(family);
  const information = expected
    ? ((yield* problemOf(rows, expected, predictors).evaluate(workingCoefficients, 2)).hessian as Float64Array)
    : hessian;
  const covariance =
    lost.length > 0
      ? inverseWithout(information, workingCoefficients.length, lost)
      : covarianceFrom(information, predictors, context);
  return {
    predictors,
    workingCoefficients,
    covariance,
    rank: workingCoefficients.length,
    method,
    iterations,
    converged,
    history,
  };
}

/** The inverse of the information, with a warning and no standard errors if the rows do not determine everything. */
export function covarianceFrom(
  information: Float64Array,
  predictors: readonly LinearPredictor[],
  context: Context,
): Float64Array {
  const factor = cholesky(information, startsOf(predictors)[predictors.length], 1e-13);
  if (factor.weak.length === 0) return invertCholesky(factor);
  const names = predictors.flatMap((part) => part.basis.kept.map((j) => part.names[j]));
  const list = listOf(factor.weak.map((k) => names[k]));
  context.warn(
    "not-estimable",
    `The likelihood is flat in ${list}, given the other parameters, so there are no standard errors.`,
  );
  return information.map(() => NaN);
}
