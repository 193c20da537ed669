import { quiet, type Context } from "../context";
import { TildefitError } from "../errors";
import type { Family } from "../families/family";
import { logLikelihoodOf, observedLoss } from "../families/loss";
import { constantBasis, constantDesign } from "../likelihood/basis";
import { rowsOfChunk } from "../likelihood/local-rows";
import type { Rows } from "../likelihood/pass";
import { problemOf } from "../likelihood/problem";
import { cholesky, solveCholesky } from "../numeric/cholesky";
import type { Problem } from "../optim/problem";
import { explainStop, solve, type Solution, type SolverName } from "../optim/solve";
import { dot } from "../optim/solver";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";
import { evaluateAt } from "./at-fit";
import { listOf } from "./coefficients";
import { tracing, type Control } from "./control";
import type { Estimate, Part } from "./fit";
import { covarianceFrom } from "./maximum";

/** The parameters of a written likelihood. */
export interface Unknowns {
  readonly names: readonly string[];
  readonly start: Float64Array;
  readonly lower: Float64Array;
  readonly upper: Float64Array;
}

type Bounds = Pick<Unknowns, "lower" | "upper">;

/** Rows enough to find the neighbourhood of the maximum, which takes most of the iterations. */
const SAMPLE_ROWS = 10_000;

/** Maximises a written likelihood. The covariance is the inverse of the observed information. */
export function* estimateWritten(
  rows: Rows,
  family: Family,
  unknowns: Unknowns,
  control: Pick<Control, "epsilon" | "maxIterations" | "trace"> & { readonly method?: SolverName },
  context: Context,
): Task<Estimate> {
  const { names, lower, upper } = unknowns;
  const parts = names.map((text): Part => ({ design: constantDesign, basis: constantBasis, names: [text] }));
  const problemOn = (some: Rows): Problem => problemOf(some, observedLoss(family), parts);
  const problem = problemOn(rows);
  const { maxIterations, epsilon: tolerance } = control;
  const history: number[] = [];
  let [method, iterations] = [control.method ?? "newton", 0];
  function* run(from: Float64Array): Task<Solution> {
    const { history: values, trace, listening } = tracing(control, context, "-logLik", 1, iterations);
    const found = yield* solve(problem, from, { method, lower, upper, maxIterations, tolerance, trace }, listening);
    for (const value of values) history.push(value);
    iterations += found.iterations;
    return found;
  }

  let solution: Solution | undefined;
  if (rows.count > 5 * SAMPLE_ROWS && maxIterations === undefined) {
    const few = problemOn(rowsOfChunk(rows.frame, yield* rows.sample(SAMPLE_ROWS), context));
    const rough = yield* solve(few, unknowns.start, { method, lower, upper, tolerance: 1e-8 }, quiet(context));
    if (rough.converged) solution = yield* run(rough.at);
  }
  if (!solution || solution.reason === "bad-start") solution = yield* run(unknowns.start);
  if (solution.value === Infinity) throw yield* badStart(rows, family, parts, solution.at);
  if (
    !solution.converged &&
    solution.reason !== "unbounded" &&
    solution.reason !== "flat" &&
    !control.method &&
    maxIterations === undefined
  ) {
    // A kink, as in abs(), or the edge of a support stops Newton's method, and does not stop the simplex.
    method = "nelder-mead";
    solution = yield* run(solution.at);
  }

  const { at, value, converged } = solution;
  if (!converged) reportFailure({ ...solution, iterations }, names, maxIterations !== undefined, context);
  const { gradient, hessian } = solution.hessian ? solution : yield* problem.evaluate(at, 2);
  const covariance = covarianceAt(
    { ...solution, gradient, hessian },
    parts,
    unknowns,
    tolerance,
    converged ? context : quiet(context),
  );
  const rank = lower.filter((least, k) => least < upper[k]).length;
  return { parts, at, covariance, rank, method, iterations, converged, history, deviance: 2 * value };
}

function* badStart(rows: Rows, family: Family, parts: readonly Part[], at: Float64Array): Task<TildefitError> {
  let found: string | undefined;
  if (rows.scan) {
    yield* rows.scan((chunk, sourceRow) => {
      const [values] = found
        ? [[]]
        : evaluateAt({ parts, at, frame: rows.frame }, [logLikelihoodOf(family) as Expr], chunk);
      const row = values.findIndex((value) => !Number.isFinite(value));
      if (row >= 0) found = `${String(values[row]).replace("Infinity", "Inf")} in row ${sourceRow(row) + 1}`;
    });
  }
  const cause = found?.startsWith("NaN")
    ? "Is a parameter out of its range?"
    : "Can the data occur under those values?";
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
  throw new TildefitError("no-convergence", `${message} Try another start, or bounds.`, {
    lastIterate: { names, values: [...at] },
  });
}

/** A parameter at a bound has no standard error, and the others' are those with it held there. */
function covarianceAt(
  solution: Solution,
  parts: readonly Part[],
  { lower, upper }: Bounds,
  tolerance = 0,
  context: Context,
): Float64Array {
  const { at, value, converged } = solution;
  const [gradient, hessian] = [solution.gradient!, solution.hessian!];
  const size = at.length;
  const isAt = (bounds: Float64Array, k: number): boolean => {
    return at[k] === bounds[k] || Math.abs(at[k] - bounds[k]) * Math.sqrt(hessian[k * size + k] || NaN) < 1e-8;
  };
  const free = [...at.keys()].filter((k) => !isAt(lower, k) && !isAt(upper, k));
  for (const k of at.keys()) {
    if (free.includes(k) || lower[k] === upper[k]) continue;
    const bound = isAt(lower, k) ? `lower bound, ${lower[k]}` : `upper bound, ${upper[k]}`;
    context.warn("boundary", `The estimate of ${parts[k].names[0]} is at its ${bound}, so it has no standard error.`);
  }

  const covariance = new Float64Array(size * size).fill(NaN);
  const information = Float64Array.from(free.flatMap((i) => free.map((j) => hessian[i * size + j])));
  const slopes = Float64Array.from(free, (k) => gradient[k]);
  const factor = cholesky(information, free.length);
  const unexplained = free.some((k, i) => Math.abs(slopes[i]) > 0 && !(hessian[k * size + k] > 0))
    ? Infinity
    : dot(slopes, solveCholesky(factor, slopes));
  if (converged && !(unexplained <= Math.max(1e-9, 100 * tolerance) * (Math.abs(value) + 1e3))) {
    context.warn(
      "not-estimable",
      "The maximum is at a kink or an edge of the likelihood, so there are no standard errors.",
    );
    return covariance;
  }
  const inverse = covarianceFrom(
    information,
    free.map((k) => parts[k]),
    context,
  );
  free.forEach((i, a) => free.forEach((j, b) => (covariance[i * size + j] = inverse[a * free.length + b])));
  return covariance;
}
