import type { Context } from "../../context";
import type { Design } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { checkConvergence, isCutShort, type Control } from "../../estimate/control";
import { maximise, SMALL_ROWS } from "../../estimate/driver";
import { warnOfLimits } from "../../estimate/infinite";
import { covarianceAt, Newton } from "../../estimate/newton";
import { mayBePlateau } from "../../estimate/plateau";
import { estimateOf } from "../../estimate/run";
import type { Family } from "../../families/family";
import { linkNamed } from "../../families/links";
import { supportNamed } from "../../families/supports";
import { listOf } from "../../fitted/coefficients";
import type { Estimate } from "../../fitted/fit";
import { checkSquarable, toWorking, type Basis } from "../../likelihood/basis";
import { sandwich, transpose, weightedSum } from "../../likelihood/layout";
import { UNRESOLVED, withResiduals } from "../../likelihood/rank";
import { cholesky } from "../../linalg/cholesky";
import { blockOf, DenseCurvature } from "../../linalg/curvature";
import { curvatureOf, type Evaluation, type Problem } from "../../optim/problem";
import { name, number } from "../../parser/expr";
import { done, type Task } from "../../task";
import { centredBasis, columnMeansOf, keeping, withoutBaseline, type ColumnMeans } from "./columns";
import { infiniteLimit } from "./monotone";
import { PartialLikelihood } from "./partial-likelihood";
import { nearMaximum, pilotFit } from "./pilot";
import type { RiskRows } from "./risk-rows";

/** It names the linear predictor. The likelihood is no sum over rows, so nothing may total this log-density. */
export const coxFamily: Family = {
  name: "cox",
  parameters: [{ name: "risk", link: linkNamed("log") }],
  logDensity: number(NaN),
  mean: name("risk"),
  lacksMean: () => true,
  support: supportNamed("real")!,
  estimatesDispersion: false,
};

/** A column is aliased if the risk sets leave less than this share of its sum of squares. */
const ALIASED = 1e-11;

const HINT = " The predictors may put the events in perfect order, so that some coefficient is infinite.";

/** A maximum of the partial likelihood, with what led to it. */
export interface CoxEstimate {
  readonly estimate: Estimate;
  readonly likelihood: PartialLikelihood;
  readonly location: ColumnMeans;
}

/** The columns that can be estimated. A column may vary and yet be constant within every risk set, so the information tells. */
function* rankAtZero(
  full: PartialLikelihood,
  names: readonly string[],
  centres: readonly number[],
  context: Context,
): Task<{ basis: Basis; initial: Evaluation }> {
  const hazards = yield* full.hazardsAt(new Float64Array(names.length));
  const { gradient, hessian, uncentred } = yield* full.derivatives(hazards);
  const scales = uncentred.map((square, j) => Math.max(square, 1e-16 * centres[j] ** 2 * full.risk.rows.count));
  const { singular } = DenseCurvature.of(hessian, { tolerance: ALIASED, scales });
  const kept = [...names.keys()].filter((j) => !singular.includes(j));
  const aliased = listOf(singular.map((j) => names[j]));
  if (aliased)
    context.warn(
      "aliased",
      `Aliased with earlier columns or with the baseline hazard, and so not estimated: ${aliased}.`,
    );
  const initial = {
    value: -hazards.logLik,
    gradient: Float64Array.from(kept, (j) => gradient[j]),
    hessian: blockOf(hessian, kept),
  };
  return { basis: keeping(full.columns.basis, kept), initial };
}

/** The basis with each column that the earlier ones nearly explain replaced by its residual from them. */
function wellConditioned(basis: Basis, information: Float64Array, width: number): Basis {
  const size = basis.kept.length;
  const factor = cholesky(information, size);
  const troubled = [...basis.kept.keys()].filter((k) => factor.pivots[k] < UNRESOLVED * information[k * size + k]);
  return troubled.length > 0 ? withResiduals(basis, factor, troubled, width) : basis;
}

/** The estimate in the model's own columns, which residuals and hazards are written in. */
function inOwnColumns(estimate: Estimate, basis: Basis): Estimate {
  const { predictors: [found], workingCoefficients: at, covariance } = estimate; // prettier-ignore
  if (found.basis === basis) return estimate;
  const all = transpose(found.basis.inModel, found.names.length);
  const rows = basis.kept.map((j) => all[j]);
  // One triangle is saved, so the other must be its mirror to the last bit.
  const product = sandwich(rows, covariance, at.length, rows);
  return {
    ...estimate,
    predictors: [{ ...found, basis }],
    workingCoefficients: Float64Array.from(rows, (row) => weightedSum(row, at)),
    covariance: product.map((_, i) => product[Math.max(i, (i % at.length) * at.length + Math.floor(i / at.length))]),
  };
}

export function* estimateCox(risk: RiskRows, coded: Design, control: Control, context: Context): Task<CoxEstimate> {
  const { rows } = risk;
  const design = withoutBaseline(coded, rows.frame);
  const [{ offset }, names] = [design, design.columns.map((column) => column.name)];
  if (control.start && control.start.length !== names.length)
    throw new TildefitError(
      "bad-argument",
      `init has ${control.start.length} numbers, for ${names.length} coefficients.`,
    );
  const location = yield* columnMeansOf(rows, design, risk.sets.strata);
  names.forEach((label, j) => checkSquarable(label, Math.abs(location.means[j])));
  const full = new PartialLikelihood(risk, { basis: centredBasis(design, rows.frame, location.centres), offset });
  const isLarge = rows.count > SMALL_ROWS && !control.start && control.maxIterations === undefined;
  const sampled = isLarge ? yield* pilotFit(full, context) : undefined;
  const { basis, initial } = sampled
    ? { basis: full.columns.basis, initial: undefined }
    : yield* rankAtZero(full, names, location.centres, context);

  const predictor = {
    design,
    names,
    offset,
    basis: initial ? wellConditioned(basis, initial.hessian!, names.length) : basis,
  };
  const [working, zero] = [new PartialLikelihood(risk, predictor), new Float64Array(basis.kept.length)];
  const atZero = predictor.basis === basis ? initial : undefined;
  const problem: Problem = {
    order: 2,
    evaluate: (at, order) => (atZero && !at.some(Boolean) ? done(atZero) : working.evaluate(at, order)),
  };
  const origin = {
    predictors: [predictor],
    ranks: [],
    at: control.start ? toWorking(predictor.basis, control.start) : zero,
  };
  const pilot = isLarge
    ? (sampled ?? { at: zero, curvature: curvatureOf(yield* problem.evaluate(zero, 2)), share: 1 })
    : undefined;
  const start = pilot ? { ...origin, at: yield* nearMaximum(working, pilot, context), origin, pilot } : origin;
  const likelihood = { family: coxFamily, problem: () => problem, start: () => done(start) };
  let run = yield* maximise(new Newton(likelihood, rows, control, context));
  const isSettled = run.limiting || isCutShort(run, control) || (run.converged && run.step?.isSteady);
  if (!isSettled && (!run.converged || mayBePlateau(run, yield* problem.evaluate(zero, 2))))
    run = (yield* infiniteLimit(problem, coxFamily, { ...origin, at: zero }, context)) ?? run;

  // With no iterations the user asks for the model at given coefficients.
  if (control.maxIterations !== 0)
    checkConvergence({ ...run, workingCoefficients: run.at, family: coxFamily }, run.reason, control, context, HINT);
  warnOfLimits(run.predictors, context);
  const covariance = covarianceAt(run, run.hessian as Float64Array, context);
  const estimate = inOwnColumns(estimateOf(run, { covariance, deviance: 2 * run.value }), basis);
  return { estimate, likelihood: new PartialLikelihood(risk, { basis, offset }), location };
}
