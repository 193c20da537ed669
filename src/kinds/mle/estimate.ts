import { quiet, type Context } from "../../context";
import type { Chunk } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { isCutShort, type Control } from "../../estimate/control";
import { drawSample, maximise, SMALL_ROWS, type Recovery } from "../../estimate/driver";
import { warnOfLimits } from "../../estimate/infinite";
import { covarianceAt, Newton, type Likelihood } from "../../estimate/newton";
import type { OwnSolver } from "../../estimate/objective";
import { explorePlateau, mayBePlateau } from "../../estimate/plateau";
import { continued, estimateOf, runSolver, type Run, type Start } from "../../estimate/run";
import { GUESS, project, startVariables } from "../../estimate/starts";
import type { Training } from "../../estimate/training";
import type { Family } from "../../families/family";
import { logLikelihoodOf, observedLoss } from "../../families/loss";
import { evaluateAt } from "../../fitted/at-estimate";
import { coefficientsOf, linearPredictorOf, listOf, warnOfRank } from "../../fitted/coefficients";
import type { Estimate, LinearPredictor } from "../../fitted/fit";
import { centredBasisOf, constantBasis, constantDesign } from "../../likelihood/basis";
import type { Rows } from "../../likelihood/pass";
import { problemOf } from "../../likelihood/problem";
import { DenseCurvature } from "../../linalg/curvature";
import type { Order, Problem } from "../../optim/problem";
import { solverNamed, type SolverName } from "../../optim/solve";
import { explainStop, type StopReason } from "../../optim/solver";
import type { Expr } from "../../parser/expr";
import { done, type Task } from "../../task";
import { boundedCovariance } from "./covariance";
import type { Written } from "./likelihood";

/** The parameters of a written likelihood. */
export interface Unknowns {
  readonly names: readonly string[];
  /** The right-hand side of each that has a formula. */
  readonly sides: readonly (Expr | undefined)[];
  readonly start: Float64Array;
  readonly lower: Float64Array;
  readonly upper: Float64Array;
}

/** A formula as a family, with its parameters. */
export interface WrittenModel extends Omit<Written, "inputs"> {
  readonly unknowns: Unknowns;
}

/** How Newton's method ends at a kink, as in abs(), or at the edge of a support. Neither stops the simplex. */
const KINKED: readonly StopReason[] = ["stalled", "iteration-limit", "bad-start"];

/** Each parameter at its start. One with a formula is as near to that in every row as its columns allow. */
function* startOf(
  { rows, prepared }: Training,
  unknowns: Unknowns,
  sample: Chunk | undefined,
  context: Context,
): Task<Start> {
  const designs = [...prepared.designs];
  const [predictors, at]: [LinearPredictor[], number[]] = [[], []];
  for (const [k, text] of unknowns.names.entries()) {
    const design = unknowns.sides[k] && designs.shift();
    if (!design) {
      predictors.push({ design: constantDesign, basis: constantBasis, names: [text] });
      at.push(unknowns.start[k]);
      continue;
    }
    // A model with a design always has a sample.
    const columns = { basis: centredBasisOf(design, rows.frame, sample as Chunk), offset: design.offset };
    const guess = { basis: constantBasis, coefficients: [unknowns.start[k]], offset: design.offset };
    const projection = yield* project(rows, columns, GUESS, startVariables(NaN, guess));
    if (!projection)
      throw new TildefitError("bad-data", `The columns in the formula of ${text} are too large to square.`);
    warnOfRank(design, projection.rank, context, `${text}_`);
    predictors.push(linearPredictorOf(design, projection.rank, `${text}_`));
    at.push(...projection.at);
  }
  return { predictors, ranks: [], at: Float64Array.from(at) };
}

/** Maximises a written likelihood. The covariance is the inverse of the observed information, unless it has its own. */
export function* estimateWritten(
  training: Training,
  { family, unknowns, information }: WrittenModel,
  {
    method,
    epsilon,
    maxIterations,
    trace,
  }: Pick<Control, "epsilon" | "maxIterations" | "trace"> & { readonly method?: SolverName | OwnSolver },
  context: Context,
): Task<Estimate> {
  const { rows, prepared } = training;
  const width = prepared.designs.reduce((sum, { columns }) => sum + columns.length, unknowns.names.length);
  const sample = rows.count > SMALL_ROWS || prepared.designs.length > 0 ? yield* drawSample(rows, width) : undefined;
  const start = yield* startOf(training, unknowns, sample, context);
  const { predictors } = start;
  const [lower, upper] = [unknowns.lower, unknowns.upper].map((ends) =>
    Float64Array.from(predictors.flatMap(({ basis }, k) => basis.kept.map(() => ends[k]))),
  );
  const control = { method, epsilon, maxIterations, trace };
  const bounds = { lower, upper };
  const loss = observedLoss(family);
  const likelihood: Likelihood = {
    family,
    bounds,
    problem: (some) => problemOf(some, loss, predictors),
    start: () => done(start),
  };
  const estimator = new CustomLikelihood(likelihood, rows, control, context);
  const run = yield* maximise(estimator, sample);
  if (run.value === Infinity) throw yield* badStart(rows, family, predictors, run.at);
  if (!run.converged) reportFailure(run, family, control, context);
  warnOfLimits(run.predictors, context);

  const { gradient, hessian } = run.hessian ? run : yield* estimator.derivativesAt(run);
  const own =
    information && (yield* problemOf(rows, { ...loss, hessian: information }, predictors).evaluate(run.at, 2));
  const told = run.converged ? context : quiet(context);
  const covariance = run.limiting
    ? covarianceAt(run, (own?.hessian ?? hessian) as Float64Array, told)
    : boundedCovariance({ ...run, gradient, hessian }, bounds, epsilon, told, own?.hessian);
  const rank = lower.filter((least, k) => least < upper[k]).length;
  return estimateOf(run, { covariance, rank, deviance: 2 * run.value, bounds });
}

/** Newton's method on a likelihood that may be neither smooth nor bounded. Only the coefficients of a formula have limits to report. */
class CustomLikelihood extends Newton {
  private readonly problem = this.likelihood.problem(this.rows, []);

  override recoveries(): Recovery[] {
    return [(failed) => this.byDifferences(failed), (failed) => this.bySimplex(failed)];
  }

  /** A solver also stops beside a pole, where rounding ends its way. There each thousandfold approach gains alike. */
  override *verify(run: Run): Task<Run> {
    const limit = run.value < Infinity && !isCutShort(run, this.control) ? yield* this.atInfinity(run) : undefined;
    if (limit) return limit;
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

  /** The run with its infinite coefficients marked, as when a level of a factor has only counts of 0. */
  private *atInfinity(run: Run): Task<Run | undefined> {
    const { family, bounds } = this.likelihood;
    const hasFormula = ({ design }: LinearPredictor): boolean => design !== constantDesign;
    if (!run.predictors.some(hasFormula) || !run.hessian) return undefined;
    if (run.converged && !mayBePlateau(run, yield* this.problem.evaluate(run.origin.at, 2))) return undefined;
    const found = yield* explorePlateau(this.problem, family, run.origin, run, this.context);
    const separated = found?.predictors.filter(({ separation }) => separation) ?? [];
    if (!found || separated.length === 0 || !separated.every(hasFormula)) return undefined;
    const isInside = found.at.every((x, k) => !bounds || (x >= bounds.lower[k] && x <= bounds.upper[k]));
    return isInside ? { ...run, ...found, converged: true, reason: "converged" } : undefined;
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
  if (family.estimatesDispersion) {
    const message = `At the start, the curve is not finite${found?.replace(/^\S+/, "") ?? ""}. Try another start.`;
    return new TildefitError("bad-argument", message);
  }
  const cause = found?.startsWith("-Inf")
    ? "Can the data occur under those values?"
    : "Is a parameter out of its range, or a term too large?";
  return new TildefitError("bad-argument", `At the start, the log-likelihood is ${found ?? "not finite"}. ${cause}`);
}

function reportFailure(
  { at, predictors, reason, iterations }: Run,
  family: Family,
  control: Control,
  context: Context,
): void {
  const lastIterate = coefficientsOf({ predictors, workingCoefficients: at, family });
  const place = listOf(lastIterate.names.map((text, k) => `${text} = ${Number(lastIterate.values[k].toPrecision(4))}`));
  const message = `The fit did not converge in ${iterations} iterations: ${explainStop(reason)}. It stopped at ${place}.`;
  if (isCutShort({ reason }, control)) return context.warn("no-convergence", message);
  throw new TildefitError("no-convergence", `${message} Try another start, bounds, or centred columns.`, {
    lastIterate,
  });
}
