import type { Context } from "../context";
import type { Design } from "../design/model-frame";
import { isGlmFamily, type Family } from "../families/family";
import { glmTerms } from "../families/scoring";
import { coefficientsOf } from "../fitted/coefficients";
import type { Estimate, Fit } from "../fitted/fit";
import type { Rows } from "../likelihood/pass";
import type { Task } from "../task";
import type { Control } from "./control";
import { estimateGlm } from "./glm-estimate";
import { dispersionOf } from "./goodness";
import { estimateFamily } from "./maximum";
import { checkResponse, type ResponseSummary } from "./response";
import type { Training } from "./training";

/** What a fit is called, and the list that its warnings are collected in. */
export type Labels = Pick<Fit, "kind" | "conventions" | "call" | "formula" | "warnings">;

/** Maximises a family's likelihood on these designs, by IRLS where the family allows. */
export function estimate(
  rows: Rows,
  designs: readonly Design[],
  family: Family,
  response: ResponseSummary,
  control: Control,
  context: Context,
): Task<Estimate> {
  return isGlmFamily(family)
    ? estimateGlm(rows, designs[0], family, response, control, context)
    : estimateFamily(rows, designs, family, response, control, context);
}

/** The whole of a fit of one family: check the response, maximise, and record. */
export function* fitFamily(
  training: Training,
  family: Family,
  control: Control,
  labels: Labels,
  context: Context,
): Task<Fit> {
  const { rows, prepared } = training;
  const response = yield* checkResponse(rows, family, context);
  const fit = yield* record(
    training,
    family,
    yield* estimate(rows, prepared.designs, family, response, control, context),
    labels,
  );
  if (isGlmFamily(family) && glmTerms(family).isLinear && fit.dfResidual > 0) {
    // The inverse's diagonal bounds each column's sum of squares, and so the size of the terms that were rounded.
    const size = fit.workingCoefficients.reduce(
      (sum, x, k) => sum + (x * x) / fit.covariance[k * (fit.workingCoefficients.length + 1)],
      response.weight * response.mean ** 2,
    );
    if ((fit.deviance as number) <= 1e-29 * size) {
      context.warn("perfect-fit", "The fit is exact but for rounding, so its standard errors and tests mean nothing.");
    }
  }
  return fit;
}

/** Adds to an estimate what a report needs beside it. */
export function* record({ rows, prepared }: Training, family: Family, found: Estimate, labels: Labels): Task<Fit> {
  return Object.assign(found, labels, {
    family,
    frame: rows.frame,
    coefficients: coefficientsOf({
      predictors: found.predictors,
      workingCoefficients: found.workingCoefficients,
      family,
    }),
    dispersion: yield* dispersionOf(found, family, rows),
    nobs: rows.count,
    missing: prepared.missing,
    dfResidual: rows.count - found.rank,
  });
}
