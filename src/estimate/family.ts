import type { Context } from "../context";
import type { Design } from "../design/model-frame";
import { TildefitError } from "../errors";
import type { Family } from "../families/family";
import { expectedLoss } from "../families/information";
import { observedLoss } from "../families/loss";
import { warnOfRank } from "../fitted/coefficients";
import type { Estimate, ResponseSummary } from "../fitted/fit";
import { centredBasisOf, constantDesign } from "../likelihood/basis";
import { rowsOfChunk } from "../likelihood/local-rows";
import type { Rows } from "../likelihood/pass";
import { predictorsAt, problemOf } from "../likelihood/problem";
import { createSampler } from "../likelihood/sample";
import { memoized } from "../memo";
import type { Task } from "../task";
import { checkConvergence, type Control } from "./control";
import { drawSample, maximise } from "./driver";
import { givenGuesses, prefixOf, searchGuesses, startNear, type FamilyModel } from "./family-start";
import { warnOfLimits } from "./infinite";
import { covarianceAt, Newton, type Likelihood } from "./newton";
import { estimateOf, type Run } from "./run";
import { hasThresholds, withInterceptAbsorbed, withoutIntercept } from "./thresholds";

/** A model to fit, on rows whose response has been checked. */
export interface Specification<F extends Family = Family> extends Pick<FamilyModel, "designs" | "prefixes"> {
  readonly rows: Rows;
  readonly family: F;
  readonly response: ResponseSummary;
}

/** Rows enough to tell the size of a constant. */
const SEARCHED_ROWS = 1000;

const COLLAPSED =
  " If a spread has a formula, see whether it can shrink to 0 on rows that are fitted exactly, as a level with one row is.";

/**
 * Fits any family by maximum likelihood. Standard errors use the expected information where the family gives it and
 * only its mean has a formula, as in a GLM.
 */
export function* estimateFamily(specification: Specification, control: Control, context: Context): Task<Estimate> {
  const { rows, family, response } = specification;
  const run = yield* maximiseFamily(specification, control, context);
  const expected = specification.designs.slice(1).some(Boolean) ? undefined : expectedLoss(family);
  const { hessian } = expected ? yield* problemOf(rows, expected, run.predictors).evaluate(run.at, 2) : run;
  const found = estimateOf(run, { covariance: covarianceAt(run, hessian as Float64Array, context), response });
  return hasThresholds(family) ? withoutIntercept(found, family, rows.frame) : found;
}

export const columnCount = (designs: Specification["designs"]): number =>
  designs.reduce((sum, design) => sum + (design?.columns.length ?? 0), 0);

/** The maximum alone, without standard errors. */
export function* maximiseFamily(specification: Specification, control: Control, context: Context): Task<Run> {
  const { rows, family, designs, prefixes, response } = specification;
  if (control.firth || control.method === "irls") {
    const option = control.firth ? "firth" : 'method "irls"';
    throw new TildefitError(
      "bad-argument",
      `${option} needs a family of one parameter with a variance and a deviance.`,
    );
  }
  const width = columnCount(designs);
  const sample = yield* drawSample(rows, width);
  // Predictors of one design share its layout, so that a pass computes those columns once.
  const basisFor = memoized((design: Design) => centredBasisOf(design, rows.frame, sample));
  const bases = family.parameters.map((_, k) => basisFor(designs[k] ?? constantDesign));
  const model = { family, designs, prefixes, bases, mean: response.mean };

  const few = createSampler(sample.length, Math.max(SEARCHED_ROWS, 10 * width));
  few.add(sample);
  const guesses = yield* searchGuesses(
    rowsOfChunk(rows.frame, few.result(), context),
    model,
    givenGuesses(model, control),
  );
  const likelihood: Likelihood = {
    family,
    problem: (some, predictors) => problemOf(some, observedLoss(family), predictors),
    *start(some, pilot) {
      const start = yield* startNear(some, model, pilot ? predictorsAt(pilot.predictors, pilot.at) : guesses);
      return hasThresholds(family) ? withInterceptAbsorbed(start, family) : start;
    },
  };
  const run = yield* maximise(new Newton(likelihood, rows, control, context), sample);

  designs.forEach((design, k) => {
    if (!design || designs.indexOf(design) < k) return;
    warnOfRank(design, run.ranks[k], context, designs.lastIndexOf(design) > k ? "" : prefixOf(model, k));
  });
  const hint = designs.slice(1).some(Boolean) && !prefixes?.[0] ? COLLAPSED : "";
  checkConvergence({ ...run, workingCoefficients: run.at, family }, run.reason, control, context, hint);
  warnOfLimits(run.predictors, context);
  return run;
}
