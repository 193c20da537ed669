import type { Context } from "../context";
import { minus, times } from "../expr/algebra";
import { lossOf, marginsOf } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { problemOf } from "../likelihood/problem";
import { solve } from "../optim/solve";
import { call, name } from "../parser/expr";
import type { Task } from "../task";
import { irls, isCutShort, observedProblem, scoredAt, type GlmProblem, type Scored } from "./irls";

/** IRLS, carried on along the edge of the family's range if it runs into that, and by Newton's method if it is slow. */
export function* irlsWithinRange(problem: GlmProblem, context: Context): Task<Scored> {
  const scored = yield* irls(problem, context);
  if (isCutShort(scored, problem) || (scored.converged && !scored.solve?.metEdge)) return scored;
  const finished = yield* byNewton(problem, scored, context);
  return finished ?? (marginsOf(problem.family).length > 0 ? yield* alongEdge(problem, scored, context) : scored);
}

/** Where the expected curvature is far from the observed, IRLS crawls or circles. Nothing if Newton fails too. */
export function* byNewton(problem: GlmProblem, scored: Scored, context: Context): Task<Scored | undefined> {
  const target = observedProblem(problem, scored.rank.basis);
  const { at, converged, reason, iterations } = yield* solve(target, scored.at, { maxIterations: 50 }, context);
  if (!converged) return undefined;
  return { ...(yield* scoredAt(problem, scored, at)), converged, reason, iterations: scored.iterations + iterations };
}

/**
 * Reaches a maximum that lies on the edge of the family's range, as a log-binomial one may. Halved steps jam against
 * the edge, so it follows the maxima under a logarithmic barrier as the barrier fades.
 */
function* alongEdge(problem: GlmProblem, scored: Scored, context: Context): Task<Scored> {
  const { rows, family, columns } = problem;
  const barrier = name(".barrier");
  const withBarrier = marginsOf(family).reduce(
    (value, margin) => minus(value, times(barrier, call("log", margin))),
    glmTerms(family).expected.value,
  );
  const loss = lossOf(withBarrier, 1);
  let { at, iterations } = scored;
  let converged = false;
  for (let height = 1e-3; height > 1e-11; height /= 30) {
    const scalars = new Map([[barrier.name, (height * (scored.value + 1e-3)) / rows.count]]);
    const target = problemOf(rows, loss, [{ ...columns, basis: scored.rank.basis }], { scalars });
    const solution = yield* solve(target, at, { tolerance: 1e-12, maxIterations: 100 }, context);
    iterations += solution.iterations;
    at = solution.at;
    converged ||= solution.converged && height < 1e-5;
  }
  return {
    ...(yield* scoredAt(problem, scored, at)),
    onEdge: true,
    iterations,
    converged,
    reason: converged ? "converged" : "stalled",
  };
}
