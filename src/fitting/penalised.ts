import type { Context } from "../context";
import { TildefitError } from "../errors";
import { minus, times } from "../expr/algebra";
import { differentiate } from "../expr/differentiate";
import { template } from "../expr/substitute";
import { predictorOf } from "../families/family";
import { lossOf, marginsOf } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { predictorsAt, problemOf } from "../likelihood/problem";
import { cholesky, invertCholesky, logDeterminant } from "../numeric/cholesky";
import type { Evaluation } from "../optim/problem";
import { solve } from "../optim/solve";
import { call, name } from "../parser/expr";
import type { Task } from "../task";
import { expectedProblem, irls, iterate, type GlmProblem, type Scored } from "./irls";

/** `scored` moved to `at`, with the plain deviance and the expected curvature there. */
export function* scoredAt(problem: GlmProblem, scored: Scored, at: Float64Array): Task<Scored> {
  const { value, hessian } = yield* expectedProblem(problem, scored.rank.basis).evaluate(at, 2);
  const factor = cholesky(hessian as Float64Array, at.length, 0);
  return { ...scored, at, value, solve: { from: at, factor, descent: new Float64Array(at.length), metEdge: false } };
}

/** Maximises logLik + log det(X'WX) / 2, whose maximum is finite even under separation (Firth, 1993). */
export function* firth(problem: GlmProblem, context: Context): Task<Scored> {
  const { rows, family, columns } = problem;
  if (family.estimatesDispersion) {
    throw new TildefitError(
      "bad-argument",
      `firth needs a family with a known dispersion, such as binomial, not ${family.name}.`,
    );
  }
  const start = yield* irls({ ...problem, maxIterations: 2, trace: false }, context);
  const { basis } = start.rank;
  const plain = expectedProblem(problem, basis);
  const { information } = glmTerms(family);
  const parts = { information, slope: differentiate(information, predictorOf(0).name), form: name(".form") };
  const totals = [
    { of: template("-form * slope / 2", parts), left: basis },
    // The penalty is like adding each row's leverage to its weight.
    { of: template("form * information * information", parts), left: basis, right: basis },
  ];

  function* evaluate(at: Float64Array): Task<Evaluation> {
    const { value, gradient, hessian } = (yield* plain.evaluate(at, 2)) as Required<Evaluation>;
    const factor = cholesky(hessian, at.length);
    if (!Number.isFinite(value) || factor.weak.length > 0) return { value: NaN, gradient, hessian };
    const forms = [{ name: parts.form.name, basis, matrix: invertCholesky(factor) }];
    const [slope, curvature] = yield* rows.total({
      predictors: predictorsAt([{ ...columns, basis }], at),
      forms,
      totals,
    });
    return {
      value: value - logDeterminant(factor) / 2,
      gradient: gradient.map((x, i) => x + slope[i]),
      hessian: hessian.map((x, i) => x + curvature[i]),
    };
  }
  // These steps converge linearly, so the tolerance is tighter than IRLS's.
  const tight = {
    ...problem,
    maxIterations: problem.maxIterations ?? 1000,
    tolerance: (value: number) => 1e-14 * (Math.abs(value) + 1),
  };
  const scored = yield* iterate(tight, { rank: start.rank, at: start.at }, {}, context, { order: 2, evaluate });
  return yield* scoredAt(problem, scored, scored.at);
}

/**
 * Reaches a maximum that lies on the edge of the family's range, as a log-binomial one may. Halved steps jam against
 * the edge, so it follows the maxima under a logarithmic barrier as the barrier fades.
 */
export function* alongEdge(problem: GlmProblem, scored: Scored, context: Context): Task<Scored> {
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
    const scalars = new Map([[barrier.name, (height * scored.value) / rows.count]]);
    const target = problemOf(rows, loss, [{ ...columns, basis: scored.rank.basis }], { scalars });
    const solution = yield* solve(target, at, { tolerance: 1e-12 }, context);
    iterations += solution.iterations;
    at = solution.at;
    converged ||= solution.converged && height < 1e-7;
  }
  return {
    ...(yield* scoredAt(problem, scored, at)),
    iterations,
    converged,
    reason: converged ? "converged" : "stalled",
  };
}
