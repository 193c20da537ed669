import type { Context } from "../context";
import { TildefitError } from "../errors";
import { differentiate } from "../expr/differentiate";
import { template } from "../expr/substitute";
import { predictorOf } from "../families/family";
import { glmTerms } from "../families/scoring";
import { predictorsAt } from "../likelihood/problem";
import { cholesky, invertCholesky, logDeterminant } from "../linalg/cholesky";
import type { Evaluation } from "../optim/problem";
import { name } from "../parser/expr";
import type { Task } from "../task";
import { irls, iterate, scoredAt, type GlmProblem, type Scored } from "./irls";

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
  const { information, expected } = glmTerms(family);
  const plain = [
    { of: expected.value },
    { of: expected.gradient[0], left: basis },
    { of: expected.hessian[0][0], left: basis, right: basis },
  ];
  const parts = { information, slope: differentiate(information, predictorOf(0).name), form: name(".form") };
  const totals = [
    { of: template("-form * slope / 2", parts), left: basis },
    // The penalty is like adding each row's leverage to its weight.
    { of: template("form * information * information", parts), left: basis, right: basis },
  ];

  function* evaluate(at: Float64Array): Task<Evaluation> {
    const predictors = predictorsAt([{ ...columns, basis }], at);
    const [[value], gradient, hessian] = yield* rows.total({ predictors, totals: plain });
    const factor = cholesky(hessian, at.length);
    if (!Number.isFinite(value) || factor.weak.length > 0) return { value: NaN, gradient, hessian };
    const forms = [{ name: parts.form.name, basis, matrix: invertCholesky(factor) }];
    const [slope, curvature] = yield* rows.total({ predictors, forms, totals });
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
