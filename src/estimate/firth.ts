import { TildefitError } from "../errors";
import { differentiate } from "../expr/differentiate";
import { template } from "../expr/substitute";
import { perFamily, predictorOf, type GlmFamily } from "../families/family";
import { glmTerms } from "../families/scoring";
import type { Rows } from "../likelihood/pass";
import { predictorsAt } from "../likelihood/problem";
import { DenseCurvature } from "../linalg/curvature";
import type { Evaluation } from "../optim/problem";
import { scoring } from "../optim/scoring";
import { name } from "../parser/expr";
import type { Task } from "../task";
import type { Recovery } from "./driver";
import { Irls } from "./irls";
import { withExpectedInformation, withinRange } from "./recovery";
import { runSolver, type Run, type Start } from "./run";

/** x'(X'WX)⁻¹x, which times a row's weight is its leverage. */
const FORM = name(".form");

/** What the penalty adds to a row's gradient and curvature. It is like adding each row's leverage to its weight. */
const penaltyOf = perFamily((family: GlmFamily) => {
  const { information } = glmTerms(family);
  const parts = { information, slope: differentiate(information, predictorOf(0).name), form: FORM };
  return {
    gradient: template("-form * slope / 2", parts),
    hessian: template("form * information * information", parts),
  };
});

/** Maximises logLik + log det(X'WX) / 2, whose maximum is finite even under separation (Firth, 1993). */
export class Firth extends Irls {
  override *iterate(start: Start): Task<Run> {
    const { rows, glm, control, context } = this;
    if (glm.family.estimatesDispersion) {
      throw new TildefitError(
        "bad-argument",
        `firth needs a family with a known dispersion, such as binomial, not ${glm.family.name}.`,
      );
    }
    // These steps converge linearly, so the tolerance is tighter than IRLS's.
    const solver = scoring({ tolerance: (value) => 1e-14 * (Math.abs(value) + 1) });
    const problem = { order: 2, evaluate: (at: Float64Array) => penalised(rows, glm.family, start, at) } as const;
    const options = {
      method: "firth",
      measure: "deviance",
      maxIterations: control.maxIterations ?? 1000,
      trace: control.trace,
    } as const;
    return yield* runSolver(solver, problem, start, options, context);
  }

  override verify(run: Run): Task<Run> {
    return withExpectedInformation(this, run);
  }

  override recoveries(): Recovery[] {
    return [() => restartWithinRange(this)];
  }
}

function* restartWithinRange(firth: Irls): Task<Run> {
  return yield* firth.iterate(yield* withinRange(firth));
}

function* penalised(rows: Rows, family: GlmFamily, start: Start, at: Float64Array): Task<Evaluation> {
  const predictors = predictorsAt(start.predictors, at);
  const [{ basis }] = predictors;
  const { expected } = glmTerms(family);
  const [[value], gradient, hessian] = yield* rows.total({
    predictors,
    totals: [
      { of: expected.value },
      { of: expected.gradient[0], left: basis },
      { of: expected.hessian[0][0], left: basis, right: basis },
    ],
  });
  const information = DenseCurvature.of(hessian);
  if (!Number.isFinite(value) || information.singular.length > 0) return { value: NaN, gradient, hessian };

  const penalty = penaltyOf(family);
  const [slope, curvature] = yield* rows.total({
    predictors,
    forms: [{ name: FORM.name, basis, matrix: information.inverseBlock() }],
    totals: [
      { of: penalty.gradient, left: basis },
      { of: penalty.hessian, left: basis, right: basis },
    ],
  });
  return {
    value: value - information.logDet() / 2,
    gradient: gradient.map((x, i) => x + slope[i]),
    hessian: hessian.map((x, i) => x + curvature[i]),
  };
}
