import { quiet, type Context } from "../context";
import type { Family } from "../families/family";
import { listOf } from "../fitted/coefficients";
import type { LinearPredictor } from "../fitted/fit";
import type { Rows } from "../likelihood/pass";
import { DenseCurvature, diagonalOf } from "../linalg/curvature";
import { newtonUntil } from "../optim/newton";
import type { Problem } from "../optim/problem";
import { scoring } from "../optim/scoring";
import { solverNamed } from "../optim/solve";
import { done, type Task } from "../task";
import { isCutShort, type Control } from "./control";
import { maximise, type Estimator, type Recovery } from "./driver";
import { endOfOwnSolver } from "./objective";
import { boxAround, explorePlateau, holding, inBasesOf, mayBePlateau, type Coefficients } from "./plateau";
import { continued, runSolver, type Run, type RunOptions, type Start } from "./run";

/** Any smooth likelihood of some linear predictors. */
export interface Likelihood {
  readonly family: Family;
  /** Minus the log-likelihood of these rows. */
  problem(rows: Rows, predictors: readonly LinearPredictor[]): Problem;
  /** Box constraints on the working coefficients, if the user sets them. */
  readonly bounds?: { readonly lower: Float64Array; readonly upper: Float64Array };
  /** Starting values for these rows, near a pilot fit if there is one. */
  start(rows: Rows, pilot?: Start): Task<Start>;
}

/** Maximum likelihood by Newton's method on the observed information, or by the solver that the user names. */
export class Newton implements Estimator {
  constructor(
    readonly likelihood: Likelihood,
    readonly rows: Rows,
    readonly control: Control,
    readonly context: Context,
    readonly isPilot = false,
  ) {}

  start(pilot?: Start): Task<Start> {
    return this.likelihood.start(this.rows, pilot);
  }

  onSample(sample: Rows): Newton {
    return new Newton(this.likelihood, sample, {}, quiet(this.context), true);
  }

  *iterate(start: Start): Task<Run> {
    const { control, context } = this;
    const problem = this.likelihood.problem(this.rows, start.predictors);
    if (typeof control.method === "function") {
      const { family, bounds } = this.likelihood;
      const end = endOfOwnSolver(control.method, problem, family, start, bounds);
      const newton = new Newton(this.likelihood, this.rows, { ...control, method: "newton" }, context);
      return { ...(yield* newton.iterate(end)), method: "own" };
    }
    const method = control.method === undefined || control.method === "irls" ? "newton" : control.method;
    const options: RunOptions = { method, measure: "-logLik", trace: control.trace, ...this.bounds(start) };
    // Less is within a sample's own noise, and stopping early keeps what the sample separates from running far off.
    if (this.isPilot)
      return yield* runSolver(
        newtonUntil((gain, value) => gain < Math.min(0.2, 1e-4 * value)),
        problem,
        start,
        options,
        context,
      );

    // From a pilot fit a few plain steps do. The last moves a typical row's linear predictors by under 1e-4.
    const isNear =
      start.origin && method === "newton" && !this.likelihood.bounds && control.maxIterations === undefined;
    const plain = scoring({
      tolerance: () => Math.min(1e-3, 1e-9 * this.rows.count),
      skipsLastEvaluation: true,
      waitsForSteady: true,
      expectedPivots: start.pilot?.curvature?.pivots.map((pivot) => pivot / start.pilot!.share),
    });
    const quick = isNear
      ? yield* runSolver(plain, problem, start, { ...options, maxEvaluations: 12 }, context)
      : undefined;
    if (quick?.converged && quick.step?.isSteady) return quick;

    const limits = { maxIterations: control.maxIterations, tolerance: control.epsilon, done: quick?.iterations };
    const run = yield* runSolver(solverNamed(method), problem, quick ?? start, { ...options, ...limits }, context);
    return quick ? continued(quick, run) : run;
  }

  *verify(end: Run): Task<Run> {
    if (this.isPilot) return end;
    const { family } = this.likelihood;
    const problem = this.likelihood.problem(this.rows, end.predictors);
    const run = end.hessian || end.curvature ? end : { ...end, ...(yield* problem.evaluate(end.at, 2)) };
    if (run.reason === "bad-start" || isCutShort(run, this.control) || run.step?.isSteady) return run;

    const { lower, upper } = this.bounds(run);
    const isAtBound = run.at.some((x, k) => x < lower[k] + 1 || x > upper[k] - 1);
    if (run.converged && !isAtBound) {
      // A solver that was started on a plateau has seen no loss of information, so it is measured from the origin.
      const initial = yield* problem.evaluate(inBasesOf(run.predictors, run.origin), 2);
      if (!mayBePlateau(run, initial)) return run;
    }
    const supremum = yield* explorePlateau(problem, family, run.origin, run, this.context);
    if (supremum) return { ...run, ...supremum, converged: true, reason: "converged" };
    return isAtBound ? { ...run, converged: false, reason: "unbounded" } : run;
  }

  recoveries(): Recovery[] {
    return [];
  }

  private bounds({ predictors, at, origin }: Start): { lower: Float64Array; upper: Float64Array } {
    const { family, bounds } = this.likelihood;
    return bounds ?? boxAround({ predictors, at: origin ? inBasesOf(predictors, origin) : at }, family);
  }
}

/**
 * Iterates and verifies from coefficients that are already near a maximum, and warns of nothing. The `origin` of the
 * search that found them is what an infinite estimate is told from.
 */
export function* maximiseFrom(
  rows: Rows,
  family: Family,
  problem: Problem,
  near: Coefficients,
  origin: Coefficients,
  control: Control,
  context: Context,
): Task<Run> {
  const start = { ...near, ranks: [], origin: { ...origin, ranks: [] } };
  return yield* maximise(
    new Newton({ family, problem: () => problem, start: () => done(start) }, rows, control, context),
  );
}

/** The covariance at the end of a run. Infinite coefficients are held where they are. */
export function covarianceAt(
  { limiting, predictors }: Pick<Run, "limiting" | "predictors">,
  information: Float64Array,
  context: Context,
): Float64Array {
  if (!limiting) return covarianceFrom(information, predictors, context);
  return DenseCurvature.of(information, {
    scales: holding(limiting.singular, diagonalOf(information).map(Math.abs)),
  }).inverseBlock();
}

/** The inverse of the information, with a warning and no standard errors if the rows do not determine everything. */
export function covarianceFrom(
  information: Float64Array,
  predictors: readonly LinearPredictor[],
  context: Context,
): Float64Array {
  const curvature = DenseCurvature.of(information, { tolerance: 1e-13 });
  if (curvature.singular.length === 0) return curvature.inverseBlock();
  const names = predictors.flatMap(({ basis, names: all }) => basis.kept.map((j) => all[j]));
  const list = listOf(curvature.singular.map((k) => names[k]));
  context.warn(
    "not-estimable",
    `The likelihood is flat in ${list}, given the other parameters, so there are no standard errors.`,
  );
  return information.map(() => NaN);
}
