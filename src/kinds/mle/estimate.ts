import { quiet, type Context } from "../../context";
import { TildefitError } from "../../errors";
import type { Family } from "../../families/family";
import { logLikelihoodOf, observedLoss } from "../../families/loss";
import { constantBasis, constantDesign } from "../../likelihood/basis";
import { rowsOfChunk } from "../../likelihood/local-rows";
import type { Rows } from "../../likelihood/pass";
import { problemOf } from "../../likelihood/problem";
import { cholesky } from "../../linalg/cholesky";
import type { Problem } from "../../optim/problem";
import {
  explainStop,
  solve,
  type Solution,
  type SolveOptions,
  type SolverName,
  type StopReason,
} from "../../optim/solve";
import type { Expr } from "../../parser/expr";
import type { Task } from "../../task";
import { evaluateAt } from "../../fitted/at-estimate";
import { listOf } from "../../fitted/coefficients";
import { tracing, type Control } from "../../estimate/control";
import type { Estimate, LinearPredictor } from "../../fitted/fit";
import { boundedCovariance } from "./covariance";

/** The parameters of a written likelihood. */
export interface Unknowns {
  readonly names: readonly string[];
  readonly start: Float64Array;
  readonly lower: Float64Array;
  readonly upper: Float64Array;
}

/** Rows enough to find the neighbourhood of the maximum, which takes most of the iterations. */
const SAMPLE_ROWS = 10_000;

/** How Newton's method ends at a kink, as in abs(), or at the edge of a support. Neither stops the simplex. */
const KINKED: readonly StopReason[] = ["stalled", "iteration-limit", "bad-start"];

/** Maximises a written likelihood. The covariance is the inverse of the observed information. */
export function* estimateWritten(
  rows: Rows,
  family: Family,
  unknowns: Unknowns,
  control: Pick<Control, "epsilon" | "maxIterations" | "trace"> & { readonly method?: SolverName },
  context: Context,
): Task<Estimate> {
  const { names, lower, upper } = unknowns;
  const predictors = names.map((text): LinearPredictor => ({
    design: constantDesign,
    basis: constantBasis,
    names: [text],
  }));
  const problemOn = (some: Rows): Problem => problemOf(some, observedLoss(family), predictors);
  const problem = problemOn(rows);
  const { maxIterations, epsilon: tolerance } = control;
  const history: number[] = [];
  let [method, iterations] = [control.method ?? "newton", 0];
  function* run(from: Float64Array): Task<Solution> {
    const { history: values, trace, listening } = tracing(control, context, "-logLik", 1, iterations);
    const found = yield* solveFrom(problem, from, { method, lower, upper, maxIterations, tolerance, trace }, listening);
    for (const value of values) history.push(value);
    iterations += found.iterations;
    return found;
  }

  let solution: Solution | undefined;
  if (rows.count > 5 * SAMPLE_ROWS && maxIterations === undefined) {
    const few = problemOn(rowsOfChunk(rows.frame, yield* rows.sample(SAMPLE_ROWS), context));
    const rough = yield* solveFrom(few, unknowns.start, { method, lower, upper, tolerance: 1e-8 }, quiet(context));
    if (rough.converged) solution = yield* run(rough.at);
  }
  if (!solution || solution.reason === "bad-start") solution = yield* run(unknowns.start);
  if (solution.value === Infinity) throw yield* badStart(rows, family, predictors, solution.at);
  if (!control.method && maxIterations === undefined && KINKED.includes(solution.reason)) {
    method = "nelder-mead";
    const found = yield* run(solution.at);
    // But a valley too narrow for Newton's method, as beside a raw timestamp, is too narrow for the simplex too.
    solution = (yield* isCollinear(problem, found.at)) ? solution : found;
  }

  const { at, value, converged } = solution;
  if (!converged) reportFailure({ ...solution, iterations }, names, maxIterations !== undefined, context);
  const { gradient, hessian } = solution.hessian
    ? solution
    : yield* solveFrom(problem, at, { method: "newton", lower, upper, maxIterations: 0 }, context);
  const covariance = boundedCovariance(
    { ...solution, gradient, hessian },
    predictors,
    unknowns,
    tolerance,
    converged ? context : quiet(context),
  );
  const rank = lower.filter((least, k) => least < upper[k]).length;
  return {
    predictors,
    workingCoefficients: at,
    covariance,
    rank,
    method,
    iterations,
    converged,
    history,
    deviance: 2 * value,
    bounds: { lower, upper },
  };
}

/** The chain rule can meet 0 * Inf where the value does not, as with log(dose) at a dose of 0. Differences then serve. */
function* solveFrom(problem: Problem, start: Float64Array, options: SolveOptions, context: Context): Task<Solution> {
  const exact = yield* solve(problem, start, options, context);
  if (exact.reason !== "bad-start" || exact.value === Infinity) return exact;
  return yield* solve({ ...problem, order: 0 }, start, options, context);
}

function* isCollinear(problem: Problem, at: Float64Array): Task<boolean> {
  const { hessian } = yield* problem.evaluate(at, 2);
  const { weak, pivots } = cholesky(hessian!, at.length, 1e-13);
  return weak.some((k) => Math.abs(pivots[k]) < 1e-13 * hessian![k * (at.length + 1)]);
}

function* badStart(
  rows: Rows,
  family: Family,
  predictors: readonly LinearPredictor[],
  at: Float64Array,
): Task<TildefitError> {
  let found: string | undefined;
  if (rows.scan) {
    yield* rows.scan((chunk, sourceRow) => {
      const [values] = found
        ? [[]]
        : evaluateAt(
            { predictors, workingCoefficients: at, frame: rows.frame },
            [logLikelihoodOf(family) as Expr],
            chunk,
          );
      const row = values.findIndex((value) => !Number.isFinite(value));
      if (row >= 0) found = `${String(values[row]).replace("Infinity", "Inf")} in row ${sourceRow(row) + 1}`;
    });
  }
  const cause = found?.startsWith("-Inf")
    ? "Can the data occur under those values?"
    : "Is a parameter out of its range, or a term too large?";
  return new TildefitError("bad-argument", `At the start, the log-likelihood is ${found ?? "not finite"}. ${cause}`);
}

function reportFailure(
  { at, reason, iterations }: Solution,
  names: readonly string[],
  isCutShort: boolean,
  context: Context,
): void {
  const place = listOf(names.map((text, k) => `${text} = ${Number(at[k].toPrecision(4))}`));
  const message = `The fit did not converge in ${iterations} iterations: ${explainStop(reason)}. It stopped at ${place}.`;
  if (isCutShort && reason === "iteration-limit") return context.warn("no-convergence", message);
  throw new TildefitError("no-convergence", `${message} Try another start, bounds, or centred columns.`, {
    lastIterate: { names, values: [...at] },
  });
}
