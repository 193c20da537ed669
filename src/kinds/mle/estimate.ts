import { quiet, type Context } from "../../context";
import { TildefitError } from "../../errors";
import { isCutShort, type Control } from "../../estimate/control";
import { drawSample, maximise, SMALL_ROWS, type Recovery } from "../../estimate/driver";
import { Newton, type Likelihood } from "../../estimate/newton";
import type { OwnSolver } from "../../estimate/objective";
import { continued, estimateOf, runSolver, type Run } from "../../estimate/run";
import type { Family } from "../../families/family";
import { logLikelihoodOf, observedLoss } from "../../families/loss";
import { evaluateAt } from "../../fitted/at-estimate";
import { listOf } from "../../fitted/coefficients";
import type { Estimate, LinearPredictor } from "../../fitted/fit";
import { constantBasis, constantDesign } from "../../likelihood/basis";
import type { Rows } from "../../likelihood/pass";
import { problemOf } from "../../likelihood/problem";
import { DenseCurvature } from "../../linalg/curvature";
import type { Order, Problem } from "../../optim/problem";
import { solverNamed, type SolverName } from "../../optim/solve";
import { explainStop, type StopReason } from "../../optim/solver";
import type { Expr } from "../../parser/expr";
import { done, type Task } from "../../task";
import { boundedCovariance } from "./covariance";

/** The parameters of a written likelihood. */
export interface Unknowns {
  readonly names: readonly string[];
  readonly start: Float64Array;
  readonly lower: Float64Array;
  readonly upper: Float64Array;
}

/** How Newton's method ends at a kink, as in abs(), or at the edge of a support. Neither stops the simplex. */
const KINKED: readonly StopReason[] = ["stalled", "iteration-limit", "bad-start"];

/** Maximises a written likelihood. The covariance is the inverse of the observed information. */
export function* estimateWritten(
  rows: Rows,
  family: Family,
  { names, start, lower, upper }: Unknowns,
  {
    method,
    epsilon,
    maxIterations,
    trace,
  }: Pick<Control, "epsilon" | "maxIterations" | "trace"> & { readonly method?: SolverName | OwnSolver },
  context: Context,
): Task<Estimate> {
  const predictors = names.map((text): LinearPredictor => ({
    design: constantDesign,
    basis: constantBasis,
    names: [text],
  }));
  const control = { method, epsilon, maxIterations, trace };
  const bounds = { lower, upper };
  const likelihood: Likelihood = {
    family,
    bounds,
    problem: (some) => problemOf(some, observedLoss(family), predictors),
    start: () => done({ predictors, ranks: [], at: start }),
  };
  const estimator = new CustomLikelihood(likelihood, rows, control, context);
  const run = yield* maximise(estimator, rows.count > SMALL_ROWS ? yield* drawSample(rows, names.length) : undefined);
  if (run.value === Infinity) throw yield* badStart(rows, family, predictors, run.at);
  if (!run.converged) reportFailure(run, names, control, context);

  const { gradient, hessian } = run.hessian ? run : yield* estimator.derivativesAt(run);
  const told = run.converged ? context : quiet(context);
  const covariance = boundedCovariance({ ...run, gradient, hessian }, bounds, epsilon, told);
  const rank = lower.filter((least, k) => least < upper[k]).length;
  return estimateOf(run, { covariance, rank, deviance: 2 * run.value, bounds });
}

/** Newton's method on a likelihood that may be neither smooth nor bounded. Its parameters have no limits to report. */
class CustomLikelihood extends Newton {
  private readonly problem = this.likelihood.problem(this.rows, []);

  override recoveries(): Recovery[] {
    return [(failed) => this.byDifferences(failed), (failed) => this.bySimplex(failed)];
  }

  /** A solver also stops beside a pole, where rounding ends its way. There each thousandfold approach gains alike. */
  override *verify(run: Run): Task<Run> {
    if (run.value === Infinity || isCutShort(run, this.control) || (run.converged && run.method !== "nelder-mead"))
      return run;
    const values: number[] = [];
    for (const share of [1e-4, 1e-7, 1e-10]) {
      values.push(
        (yield* this.problem.evaluate(
          run.at.map((x, k) => x + share * (run.origin.at[k] - x)),
          0,
        )).value,
      );
    }
    const [outer, inner] = [values[0] - values[1], values[1] - values[2]];
    return inner > 1e-3 && inner > outer / 10 ? { ...run, converged: false, reason: "unbounded" } : run;
  }

  /** The chain rule can meet 0 * Inf where the value does not, as with log(dose) at a dose of 0. */
  private *byDifferences(failed: Run): Task<Run | undefined> {
    if (failed.reason !== "bad-start" || failed.value === Infinity) return undefined;
    return yield* this.goOn(failed, failed.method === "own" ? "newton" : (failed.method as SolverName), 0);
  }

  private *bySimplex(failed: Run): Task<Run | undefined> {
    const { method, maxIterations } = this.control;
    if (method || maxIterations !== undefined || !KINKED.includes(failed.reason) || failed.value === Infinity)
      return undefined;
    const run = yield* this.goOn(failed, "nelder-mead", 2);
    // A valley too narrow for Newton's method, as beside a raw timestamp, is too narrow for the simplex too.
    return (yield* isCollinear(this.problem, run.at)) ? undefined : run;
  }

  /** The gradient and the Hessian, by differences if need be. */
  *derivativesAt(run: Run): Task<Run> {
    const still = new CustomLikelihood(this.likelihood, this.rows, { maxIterations: 0 }, this.context);
    const exact = yield* still.goOn(run, "newton", 2);
    return exact.reason === "bad-start" ? yield* still.goOn(run, "newton", 0) : exact;
  }

  /** Runs a solver from where another stopped, with exact derivatives up to `order`. */
  private *goOn(from: Run, method: SolverName, order: Order): Task<Run> {
    const { maxIterations, epsilon: tolerance, trace } = this.control;
    const options = {
      method,
      measure: "-logLik",
      maxIterations,
      tolerance,
      trace,
      done: from.iterations,
      ...this.likelihood.bounds,
    } as const;
    return continued(
      from,
      yield* runSolver(solverNamed(method), { ...this.problem, order }, from, options, this.context),
    );
  }
}

function* isCollinear(problem: Problem, at: Float64Array): Task<boolean> {
  const curvature = DenseCurvature.of((yield* problem.evaluate(at, 2)).hessian as Float64Array, { tolerance: 1e-13 });
  const diagonal = curvature.diagonal();
  return curvature.singular.some((k) => Math.abs(curvature.pivots[k]) < 1e-13 * diagonal[k]);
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
  { at, reason, iterations }: Run,
  names: readonly string[],
  control: Control,
  context: Context,
): void {
  const place = listOf(names.map((text, k) => `${text} = ${Number(at[k].toPrecision(4))}`));
  const message = `The fit did not converge in ${iterations} iterations: ${explainStop(reason)}. It stopped at ${place}.`;
  if (isCutShort({ reason }, control)) return context.warn("no-convergence", message);
  throw new TildefitError("no-convergence", `${message} Try another start, bounds, or centred columns.`, {
    lastIterate: { names, values: [...at] },
  });
}
