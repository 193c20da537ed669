import { quiet, type Context } from "../context";
import type { Design } from "../design/model-frame";
import { TildefitError } from "../errors";
import { differentiate } from "../expr/differentiate";
import { template } from "../expr/substitute";
import { perFamily, predictorOf, type Family } from "../families/family";
import { LinkScale } from "../families/link-scale";
import { meanOf, observedLoss, type Loss } from "../families/loss";
import { ZERO } from "../expr/algebra";
import { basisOf, constantDesign, type Basis } from "../likelihood/basis";
import { rowsOfChunk } from "../likelihood/local-rows";
import type { Rows } from "../likelihood/pass";
import { problemOf, startsOf } from "../likelihood/problem";
import { cholesky, invertCholesky } from "../numeric/cholesky";
import { solve } from "../optim/solve";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";
import { listOf, partOf, warnOfRank } from "./coefficients";
import { checkConvergence, guessOf, tracing, type Control } from "./control";
import type { Estimate, Part } from "./fit";
import { sampleSize } from "./irls";
import type { ResponseSummary } from "./response";
import { linkOf, projectGuess, projectStart, safeStart, type Start } from "./starts";

/** Parts of full rank, and coefficients for them. */
export type Position = Pick<Estimate, "parts" | "at">;

/**
 * Fits any family by maximum likelihood. `designs` holds one for each parameter that a formula drives, in order; the
 * other parameters are constants. On many rows it starts from the fit of a sample.
 */
export function* estimateFamily(
  rows: Rows,
  designs: readonly Design[],
  family: Family,
  { mean }: ResponseSummary,
  control: Control,
  context: Context,
): Task<Estimate> {
  if (control.firth || control.method === "irls") {
    const option = control.firth ? "firth" : 'method "irls"';
    throw new TildefitError(
      "bad-argument",
      `${option} needs a family of one parameter with a variance and a deviance.`,
    );
  }
  const width = designs.reduce((sum, design) => sum + design.columns.length, 0);
  const sample = yield* rows.sample(sampleSize(rows.count, width));
  const bases = family.parameters.map((_, k) => basisOf(designs[k] ?? constantDesign, rows.frame, sample));
  const begin = (from: Rows, told: Context): Task<Position> =>
    startingPosition(from, designs, bases, family, mean, control, told);

  if (3 * sample.length <= rows.count && !control.start && !control.guess) {
    const few = rowsOfChunk(rows.frame, sample, context);
    let isSound = true;
    const { parts, at } = yield* begin(few, { ...context, warn: () => (isSound = false) });
    const rough =
      isSound &&
      (yield* solve(
        problemOf(few, observedLoss(family), parts),
        at,
        { tolerance: 1e-6, maxIterations: 20 },
        quiet(context),
      ));
    if (rough && rough.converged) return yield* maximiseFrom(rows, family, { parts, at: rough.at }, control, context);
  }
  return yield* maximiseFrom(rows, family, yield* begin(rows, context), control, context);
}

function* startingPosition(
  rows: Rows,
  designs: readonly Design[],
  bases: readonly Basis[],
  family: Family,
  mean: number,
  control: Control,
  context: Context,
): Task<Position> {
  const columns = bases.map((basis, k) => ({ basis, offset: designs[k]?.offset }));
  const given = [...(control.start ?? [])];
  const guesses = columns.map((own, k) => {
    if (given.length === 0) return k === 0 ? control.guess : undefined;
    const start = designs[k]
      ? given.splice(0, own.basis.columns.length)
      : [linkOf(family.parameters[k].link, given.shift() as number)];
    return guessOf({ start }, designs[k] ?? constantDesign, own);
  });
  if (given.length > 0)
    throw new TildefitError("bad-argument", `start has ${given.length} more numbers than the model has parameters.`);

  const others: Start[] = [];
  for (let k = 1; k < columns.length; k++) {
    const parameter = family.parameters[k];
    const guess = guesses[k] ?? (parameter.start ? undefined : { ...columns[k], coefficients: [] });
    const start = yield* guess
      ? projectGuess(rows, columns[k], guess)
      : projectStart(rows, columns[k], parameter, mean);
    if (!start)
      throw new TildefitError("bad-family", `The start of ${parameter.name} is outside the range of its link.`);
    others.push(start);
  }
  const joined = (at: Float64Array): Float64Array =>
    Float64Array.from([at, ...others.map((start) => start.at)].flatMap((part) => [...part]));
  function* isValid(basis: Basis, at: Float64Array): Task<boolean> {
    const all = [basis, ...others.map((start) => start.rank.basis)].map((own, k) => ({ ...columns[k], basis: own }));
    return Number.isFinite((yield* problemOf(rows, observedLoss(family), all).evaluate(joined(at), 0)).value);
  }
  const own = guesses[0] ? undefined : yield* projectStart(rows, columns[0], family.parameters[0], mean);
  const first =
    own && (yield* isValid(own.rank.basis, own.at))
      ? own
      : yield* safeStart(rows, columns[0], family, mean, isValid, guesses[0]);

  const parts = [first, ...others].map(({ rank }, k): Part => {
    const { name } = family.parameters[k];
    if (!designs[k]) return { ...partOf(constantDesign, rank), names: [name], natural: true };
    warnOfRank(designs[k], rank, context);
    return partOf(designs[k], rank, designs.length > 1 ? `${name}_` : "");
  });
  return { parts, at: joined(first.at) };
}

/** With a variance, the first parameter has its expected information, and the others are taken as fixed for it. */
const expectedLoss = perFamily((family: Family): Loss => {
  const observed = observedLoss(family);
  const slope = differentiate(meanOf(family), predictorOf(0).name);
  const variance = new LinkScale(family.parameters).rewrite(family.variance as Expr);
  const information = template("weight * weigh(slope, slope / variance)", { slope, variance });
  return {
    ...observed,
    curvatures: observed.curvatures.map(([, ...rest], j) => [j === 0 ? information : ZERO, ...rest]),
  };
});

/** Runs a general solver from a position, and takes the standard errors at its end. */
export function* maximiseFrom(
  rows: Rows,
  family: Family,
  { parts, at: start }: Position,
  control: Control,
  context: Context,
): Task<Estimate> {
  const { maxIterations, epsilon } = control;
  const method = control.method === undefined || control.method === "irls" ? "newton" : control.method;
  const { history, trace, listening } = tracing(control, context, "-logLik");
  const problem = problemOf(rows, observedLoss(family), parts);
  const { at, converged, reason, iterations, hessian } = yield* solve(
    problem,
    start,
    { method, maxIterations, tolerance: epsilon, trace },
    listening,
  );
  checkConvergence({ parts, at, family, converged, iterations }, reason, control, context);

  const curvature = family.variance ? problemOf(rows, expectedLoss(family), parts) : problem;
  const information =
    (curvature === problem && hessian) || ((yield* curvature.evaluate(at, 2)).hessian as Float64Array);
  const covariance = covarianceFrom(information, parts, context);
  return { parts, at, covariance, rank: at.length, method, iterations, converged, history };
}

/** The inverse of the information, with a warning and no standard errors if the rows do not determine everything. */
export function covarianceFrom(information: Float64Array, parts: readonly Part[], context: Context): Float64Array {
  const factor = cholesky(information, startsOf(parts)[parts.length], 1e-13);
  if (factor.weak.length === 0) return invertCholesky(factor);
  const names = parts.flatMap((part) => part.basis.kept.map((j) => part.names[j]));
  const list = listOf(factor.weak.map((k) => names[k]));
  context.warn(
    "not-estimable",
    `The likelihood is flat in ${list}, given the other parameters, so there are no standard errors.`,
  );
  return information.map(() => NaN);
}
