import { minus, times } from "../expr/algebra";
import { lossOf, marginsOf } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { problemOf } from "../likelihood/problem";
import { stepFrom } from "../optim/scoring";
import { solve } from "../optim/solve";
import { call, name } from "../parser/expr";
import type { Task } from "../task";
import type { Control } from "./control";
import type { Irls } from "./irls";
import type { Run, Start } from "./run";
import { constantStart, GUESS, project, startVariables, type Guess, type Projection } from "./starts";

export type Strategy = (irls: Irls, failed: Run) => Task<Run | undefined>;

/** What to try, in order, when IRLS fails. */
export function strategiesFor(control: Control): Strategy[] {
  const hasOwnStart = control.guess !== undefined || (control.method ?? "irls") !== "irls";
  const restarts = hasOwnStart ? [fromGivenStart, fromStartingMeans, fromConstantMean] : [fromConstantMean];
  return [...restarts, withObservedInformation, underBarrier, newtonFromConstantMean];
}

/** From a start within range every step lowers the deviance, which the first step of R's path need not. */
function* fromGivenStart(irls: Irls): Task<Run | undefined> {
  return irls.control.guess && (yield* irls.score(yield* withinRange(irls, irls.control.guess), {}));
}

/** R's own start, since the one that was given may be far off. */
export function* fromStartingMeans(irls: Irls): Task<Run | undefined> {
  const start = yield* irls.firstStep();
  return start && (yield* irls.score(start, {}, 1));
}

/** The safest start, which no extreme response can throw out of range. */
export function* fromConstantMean(irls: Irls): Task<Run> {
  return yield* irls.score(yield* withinRange(irls), {});
}

/** Where the expected information is far from the observed, IRLS crawls or circles, and Newton's method does not. */
export function* withObservedInformation(irls: Irls, failed: Run): Task<Run | undefined> {
  const { at, converged, reason, iterations } = yield* solve(
    irls.problem(failed, "observed"),
    failed.at,
    { maxIterations: 50 },
    irls.context,
  );
  if (!converged) return undefined;
  return yield* withExpectedInformation(irls, {
    ...failed,
    at,
    converged,
    reason,
    iterations: failed.iterations + iterations,
  });
}

/** Far below a response, IRLS's step grows with the ratio and can leap onto a plateau. Newton's step stays short. */
export function* newtonFromConstantMean(irls: Irls, failed: Run): Task<Run | undefined> {
  return yield* withObservedInformation(irls, { ...failed, ...(yield* withinRange(irls)) });
}

/**
 * Reaches a maximum on the boundary of the family's range, as a log-binomial one may be. Halved steps jam against the
 * boundary, so this follows the maxima under a logarithmic barrier as the barrier fades.
 */
function* underBarrier(irls: Irls, failed: Run): Task<Run | undefined> {
  const { rows, glm, context } = irls;
  const margins = marginsOf(glm.family);
  if (margins.length === 0) return undefined;
  const barrier = name(".barrier");
  const penalised = margins.reduce(
    (value, margin) => minus(value, times(barrier, call("log", margin))),
    glmTerms(glm.family).expected.value,
  );
  const loss = lossOf(penalised, 1);
  let { at, iterations } = failed;
  let converged = false;
  for (let height = 1e-3; height > 1e-11; height /= 30) {
    const scalars = new Map([[barrier.name, (height * (failed.value + 1e-3)) / rows.count]]);
    const problem = problemOf(rows, loss, failed.predictors, { scalars });
    const solution = yield* solve(problem, at, { tolerance: 1e-12, maxIterations: 100 }, context);
    [at, iterations] = [solution.at, iterations + solution.iterations];
    converged ||= solution.converged && height < 1e-5;
  }
  const reason = converged ? "converged" : "stalled";
  return yield* withExpectedInformation(irls, { ...failed, at, iterations, converged, reason, isOnBoundary: true });
}

/** The run of another solver, with the plain deviance where it ended, and the step that IRLS would take from there. */
export function* withExpectedInformation(irls: Irls, run: Run): Task<Run> {
  const point = { at: run.at, ...(yield* irls.problem(run).evaluate(run.at, 2)) };
  const step = stepFrom(point);
  // Where the information is lost in rounding, no solver can tell a maximum from a plateau.
  const isFlat = run.converged && !run.isOnBoundary && step.curvature.singular.length > 0;
  return { ...run, ...point, step, ...(isFlat && { converged: false, reason: "flat" }) };
}

/** A start at which there is a deviance: the guess, or else nearly the same mean in every row. */
export function* withinRange(irls: Irls, guess?: Guess): Task<Start> {
  const { family, columns, response } = irls.glm;
  function* valueAt(start: Projection): Task<number> {
    return (yield* irls.problem(irls.startAt(start)).evaluate(start.at, 0)).value;
  }
  const guessed = guess && (yield* project(irls.rows, columns, GUESS, startVariables(response.mean, guess)));
  const isValid = guessed && Number.isFinite(yield* valueAt(guessed));
  return irls.startAt(isValid ? guessed : yield* constantStart(irls.rows, columns, family, response.mean, valueAt));
}
