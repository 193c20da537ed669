import type { Context } from "../../context";
import type { Design } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { checkConvergence, type Control } from "../../estimate/control";
import { maximise, SMALL_ROWS } from "../../estimate/driver";
import { warnOfLimits } from "../../estimate/infinite";
import { covarianceAt, Newton } from "../../estimate/newton";
import { estimateOf } from "../../estimate/run";
import type { Training } from "../../estimate/training";
import type { Family } from "../../families/family";
import { linkNamed } from "../../families/links";
import { supportNamed } from "../../families/supports";
import { listOf } from "../../fitted/coefficients";
import type { Estimate } from "../../fitted/fit";
import { checkSquarable } from "../../likelihood/basis";
import { blockOf, DenseCurvature } from "../../linalg/curvature";
import type { Evaluation, Problem } from "../../optim/problem";
import { name, number } from "../../parser/expr";
import { done, type Task } from "../../task";
import { riskSetsOf, survivalChunk } from "../survfit/risk-sets";
import { centredBasis, columnMeansOf, keeping, withoutBaseline, type ColumnMeans } from "./columns";
import { PartialLikelihood, RiskRows, type Ties } from "./partial-likelihood";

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

/** A maximum of the partial likelihood, with what led to it. */
export interface CoxEstimate {
  readonly estimate: Estimate;
  readonly likelihood: PartialLikelihood;
  readonly location: ColumnMeans;
  /** At coefficients of zero. */
  readonly initial: Required<Pick<Evaluation, "value" | "gradient" | "hessian">>;
}

/** The rows with their risk sets. */
export function* riskRowsOf(
  training: Training,
  strata: number | undefined,
  ties: Ties,
  context: Context,
): Task<RiskRows> {
  const sets = riskSetsOf(training.rows.frame, yield* survivalChunk(training, [strata]), strata);
  return new RiskRows(training, sets, ties, context);
}

export function* estimateCox(risk: RiskRows, coded: Design, control: Control, context: Context): Task<CoxEstimate> {
  const { rows } = risk;
  const design = withoutBaseline(coded, rows.frame);
  const [{ offset }, names] = [design, design.columns.map((column) => column.name)];
  const location = yield* columnMeansOf(rows, design, risk.sets.strata);
  names.forEach((label, j) => checkSquarable(label, Math.abs(location.means[j])));

  // The information at zero tells the rank, since a column may vary and yet be constant within every risk set.
  const full = new PartialLikelihood(risk, { basis: centredBasis(design, rows.frame, location.centres), offset });
  const hazards = yield* full.hazardsAt(new Float64Array(names.length));
  const { gradient, hessian, uncentred } = yield* full.derivatives(hazards);
  const scales = uncentred.map((square, j) => Math.max(square, 1e-16 * location.centres[j] ** 2 * rows.count));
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

  const predictor = { design, names, offset, basis: keeping(full.columns.basis, kept) };
  const likelihood = new PartialLikelihood(risk, predictor);
  const problem: Problem = {
    order: 2,
    evaluate: (at, order) => (at.some(Boolean) ? likelihood.evaluate(at, order) : done(initial)),
  };
  if (control.start && control.start.length !== names.length)
    throw new TildefitError(
      "bad-argument",
      `init has ${control.start.length} numbers, for ${names.length} coefficients.`,
    );
  const origin = { predictors: [predictor], ranks: [], at: Float64Array.from(kept, (j) => control.start?.[j] ?? 0) };
  // Given an origin, Newton's method saves its last evaluation, which is felt only in the digits of a small fit.
  const start = rows.count > SMALL_ROWS ? { ...origin, origin } : origin;
  const newton = new Newton(
    { family: coxFamily, problem: () => problem, start: () => done(start) },
    rows,
    control,
    context,
  );
  const run = yield* maximise(newton);

  checkConvergence({ ...run, workingCoefficients: run.at, family: coxFamily }, run.reason, control, context);
  warnOfLimits(run.predictors, context);
  const covariance = covarianceAt(run, run.hessian as Float64Array, context);
  return { estimate: estimateOf(run, { covariance, deviance: 2 * run.value }), likelihood, location, initial };
}
