import { createContext, type Context } from "../../context";
import { splitStrata } from "../../design/strata";
import { TildefitError } from "../../errors";
import type { Training } from "../../estimate/training";
import { coefficientsOf } from "../../fitted/coefficients";
import type { Fit } from "../../fitted/fit";
import { sandwiched } from "../../inference/robust";
import { DenseCurvature } from "../../linalg/curvature";
import { controlOf, type SolverOptions } from "../../models/options";
import { fitRequest, type Fitted, type ModelRequest } from "../../models/request";
import { sumOf } from "../../numeric/sums";
import { dot } from "../../optim/solver";
import { call, number } from "../../parser/expr";
import { runSync, type Task } from "../../task";
import {
  checkRightCensored,
  isRobust,
  slotOf,
  splitCluster,
  strataIn,
  survivalSpec,
  type RobustSettings,
} from "../survfit/request";
import { lifeTableOf, stratumSizes, survivalChunk, type LifeTable } from "../survfit/risk-sets";
import { centredBasis, keeping, measuredFrom, type ColumnMeans } from "./columns";
import { concordanceOf, type Concordance } from "./concordance";
import { coxFamily, estimateCox } from "./estimate";
import { cumulateSteps, hazardTimesMean } from "./hazards";
import { PartialLikelihood } from "./partial-likelihood";
import { scoreVariance, type CoxState } from "./residuals";
import { riskRowsOf, withRiskSets, type RiskRows, type Ties } from "./risk-rows";

/** What a Cox model has beyond every fit's fields. Its `nobs` counts the events, as R's does. */
export interface CoxFit extends Fit {
  /** @internal */
  readonly cox: CoxDetails;
}

export interface CoxDetails extends Omit<ColumnMeans, "byStratum"> {
  readonly ties: Ties;
  /** The factor slot of the strata. */
  readonly strata?: number;
  /** The inverse of the information, if the fit's own covariance is robust. */
  readonly naiveCovariance?: Float64Array;
  /** The estimates do not need these, so for rows in memory they are computed when first asked for. */
  statistics(): CoxStatistics;
}

export interface CoxStatistics {
  readonly nullLogLik: number;
  readonly scoreTest: number;
  readonly concordance: Concordance;
  readonly robustScoreTest?: number;
  readonly baseline: Baseline;
}

/** Cumulative sums over the risk sets, for a row at the columns' centres. */
export interface Baseline extends Pick<LifeTable, "times" | "starts" | "nRisk" | "nEvent" | "nCensor"> {
  readonly sizes: readonly number[];
  readonly hazard: Float64Array;
  readonly variance: Float64Array;
  /** ∫ mean(t) dH(t) for each set and column, which is minus the derivative of the hazard in the coefficients. */
  readonly means: Float64Array;
  /** If given, the sums are for a row whose linear predictor is this, in each set. */
  readonly shifts?: Float64Array;
}

export interface CoxSettings extends RobustSettings, Pick<SolverOptions, "start" | "maxit" | "trace"> {
  readonly ties?: Ties;
}

/** u' M⁻¹ u */
export const quadraticForm = (u: Float64Array, matrix: Float64Array): number =>
  dot(u, DenseCurvature.of(matrix).solve(u));

function baselineOf({ likelihood: { risk }, hazards }: CoxState): Baseline {
  const [{ all, places }, { hazard, total, squares, shifts }] = [risk.sets, hazards];
  const { times, starts, nRisk, nEvent, nCensor } = lifeTableOf(all);
  const inAllSets = (values: Float64Array): Float64Array => {
    const width = values.length / total.length;
    return new Float64Array(width * times.length).map(
      (_, i) => values[places[Math.floor(i / width)] * width + (i % width)],
    );
  };
  const summed = (steps: Float64Array, power?: number): Float64Array =>
    inAllSets(cumulateSteps(risk, hazards, steps, power));
  return {
    ...{ times, starts, nRisk, nEvent, nCensor, sizes: stratumSizes(all) },
    hazard: summed(hazard.slice()),
    variance: summed(
      total.map((sum, set) => sum && squares[3 * set] / sum / sum),
      2,
    ),
    means: summed(hazardTimesMean(risk, hazards)),
    shifts: shifts && inAllSets(shifts),
  };
}

export function fitCox(request: ModelRequest<CoxSettings>, outer: Context): Task<Fitted<CoxFit>> {
  const { settings } = request;
  const { right: unclustered, clusters } = splitCluster(request.formula.right, settings);
  const [{ right }, strataTerm] = [splitStrata(unclustered), strataIn(unclustered)];
  // Factors are coded as they are beside an intercept, even if the formula removes it.
  const spec = survivalSpec(request, [call("+", right, number(1))], [strataTerm, clusters]);
  return fitRequest(request, spec, outer, function* (training, labels, context): Task<CoxFit> {
    const { frame, designs, missing, count, chunk } = training.prepared;
    checkRightCensored(frame, "coxph");
    const [strata, clusterSlot, { ties = "efron" }] = [slotOf(frame, strataTerm), slotOf(frame, clusters), settings];
    const risk = yield* riskRowsOf(training, strata, ties, context);
    const events = sumOf(risk.table.eventRows);
    if (events === 0) throw new TildefitError("bad-response", "There are no events, so there is nothing to estimate.");
    const { estimate, likelihood, location } = yield* estimateCox(risk, designs[0], controlOf(settings), context);

    const { workingCoefficients: at, predictors: [found], rank } = estimate; // prettier-ignore
    const codes =
      clusterSlot === undefined ? undefined : (yield* survivalChunk(training, [clusterSlot])).codes[clusterSlot];
    const robust = isRobust(settings, risk.sets, codes);
    const { means, offset, centres, byStratum } = location;
    function* stateAt(coefficients: Float64Array, own = likelihood): Task<CoxState> {
      return { likelihood: own, hazards: yield* own.hazardsAt(coefficients), design: found.design, centres };
    }
    function* statisticsOf(own: PartialLikelihood): Task<CoxStatistics> {
      const hazards = yield* own.hazardsAt(new Float64Array(rank));
      const { gradient, hessian } = yield* own.derivatives(hazards);
      const atZero = { likelihood: own, hazards, design: found.design, centres };
      return {
        nullLogLik: hazards.logLik,
        scoreTest: quadraticForm(gradient, hessian),
        concordance: yield* concordanceOf(risk.sets, yield* own.etasAt(at), codes),
        robustScoreTest: robust ? quadraticForm(gradient, yield* scoreVariance(atZero, codes)) : undefined,
        baseline: baselineOf(yield* stateAt(at, own)),
      };
    }
    // Later work is no part of this call, and does not run on its clock.
    const later = (): PartialLikelihood =>
      new PartialLikelihood(
        runSync(withRiskSets(training.rows, chunk, risk.sets, ties, createContext())),
        likelihood.columns,
      );
    let statistics = chunk ? undefined : yield* statisticsOf(likelihood);

    const covariance = robust
      ? sandwiched(estimate.covariance, yield* scoreVariance(yield* stateAt(at), codes))
      : estimate.covariance;
    const predictors = [measuredFrom(found, frame, strata === undefined ? [means] : byStratum, strata)];
    const cox: CoxDetails = {
      ties,
      strata,
      means,
      offset,
      centres,
      naiveCovariance: robust ? estimate.covariance : undefined,
      statistics: () => (statistics ??= runSync(statisticsOf(later()))),
    };
    const coefficients = coefficientsOf({ predictors, workingCoefficients: at, family: coxFamily });
    const counts = { nobs: events, rowCount: count, missing, dfResidual: events - rank };
    return {
      ...estimate,
      ...labels,
      ...counts,
      predictors,
      coefficients,
      covariance,
      family: coxFamily,
      frame,
      dispersion: 1,
      cox,
    };
  });
}

/** The fit with its linear predictor measured from the means of all the rows, or from zero. */
export function relativeTo(fit: CoxFit, reference: "sample" | "zero"): CoxFit {
  const row = fit.cox.means.map((mean) => (reference === "zero" ? 0 : mean));
  return { ...fit, predictors: [measuredFrom(fit.predictors[0], fit.frame, [row])] };
}

/** The risk sets of a fit's rows, which may have been opened again with more variables. */
export function reopenedRiskRows({ frame, cox }: CoxFit, training: Training, context: Context): Task<RiskRows> {
  const label = frame.factors[cox.strata ?? -1]?.label;
  const strata =
    cox.strata === undefined ? undefined : training.rows.frame.factors.findIndex((slot) => slot.label === label);
  return riskRowsOf(training, strata, cox.ties, context);
}

/** A fit's rows at its estimate. */
export function* stateOf(fit: CoxFit, training: Training, context: Context): Task<CoxState> {
  const { predictors: [{ design, basis, offset }], cox: { centres } } = fit; // prettier-ignore
  const columns = { basis: keeping(centredBasis(design, fit.frame, centres), basis.kept), offset };
  const likelihood = new PartialLikelihood(yield* reopenedRiskRows(fit, training, context), columns);
  const hazards = yield* likelihood.hazardsAt(fit.workingCoefficients);
  if (Math.abs(2 * hazards.logLik + fit.deviance!) > 1e-8 * (1 + fit.deviance!))
    throw new TildefitError("source-changed", "The source no longer has the rows that the model was fitted to.");
  return { likelihood, hazards, design, centres };
}
