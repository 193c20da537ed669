import type { Context } from "../context";
import type { Chunk } from "../design/model-frame";
import { template } from "../expr/substitute";
import { perFamily, type GlmFamily } from "../families/family";
import { glmTerms } from "../families/scoring";
import { evaluateAt, informativeRows, variablesAt } from "../fitted/at-estimate";
import type { Estimate, Fit } from "../fitted/fit";
import { lastWeightOf, previousOf } from "../fitted/last-weights";
import { rowsOfChunk } from "../likelihood/local-rows";
import type { Rows, RowVariables } from "../likelihood/pass";
import { cholesky, solveCholesky } from "../linalg/cholesky";
import { name, type Expr } from "../parser/expr";
import type { Task } from "../task";
import type { GlmFit } from "./fitted-model";
import { unlessSeparated } from "./influence";

/** A row's score and information as R takes them, with the last weights of IRLS. */
export const scoringOf = perFamily((family: GlmFamily): [score: Expr, information: Expr] => {
  const parts = { last: lastWeightOf(family), residual: glmTerms(family).residuals.working };
  return [template("weigh(last, residual)", parts), parts.last];
});

/** U' I⁻¹ U in the columns of `larger`. */
function* statistic(
  rows: Rows,
  larger: Estimate,
  [score, information]: readonly Expr[],
  at: RowVariables,
): Task<number> {
  const { basis } = larger.predictors[0].separation ?? larger.predictors[0];
  const totals = [
    { of: score, left: basis },
    { of: information, left: basis, right: basis },
  ];
  const [gradient, curvature] = yield* rows.total({ ...at, totals });
  const step = solveCholesky(cholesky(curvature, gradient.length, 1e-13), gradient);
  return step.reduce((sum, x, k) => sum + x * gradient[k], 0);
}

/** Rao's score statistic for the columns of `larger`, at the estimate of `smaller`, at a dispersion of 1. */
export function scoreStatistic(rows: Rows, family: GlmFamily, smaller: Estimate, larger: Estimate): Task<number> {
  const variables = variablesAt(smaller, { predictors: [previousOf(smaller)] });
  return statistic(informativeRows(smaller, rows), larger, scoringOf(family), variables);
}

/** The same for models that were fitted apart, each with its own frame of the same rows. */
export function scoreBetween(smaller: GlmFit, own: Chunk, larger: Fit, chunk: Chunk, context: Context): Task<number> {
  const exprs = scoringOf(smaller.family).map(unlessSeparated);
  const values = evaluateAt(smaller, exprs, own, { predictors: [previousOf(smaller)] });
  const names = [".score", ".information"];
  const rows = rowsOfChunk(larger.frame, { ...chunk, numbers: [...chunk.numbers, ...values] }, context);
  const slots = new Map(names.map((text, i) => [text, chunk.numbers.length + i]));
  return statistic(
    rows,
    larger,
    names.map((text) => name(text)),
    { slots },
  );
}
