import type { Context } from "../context";
import { isGlmFamily, type Family, type GlmFamily } from "../families/family";
import { glmTerms } from "../families/scoring";
import { coefficientsOf } from "../fitted/coefficients";
import type { Estimate, Fit } from "../fitted/fit";
import { diagonalOf } from "../linalg/curvature";
import type { Task } from "../task";
import type { Control } from "./control";
import { estimateFamily, type Specification } from "./family";
import { estimateGlm } from "./glm";
import { dispersionOf } from "./goodness";
import { checkResponse } from "./response";
import type { Training } from "./training";

/** What a fit is called, and the list that its warnings are collected in. */
export type Labels = Pick<Fit, "kind" | "conventions" | "call" | "formula" | "warnings">;

/** Maximises a family's likelihood, by IRLS where the family allows. */
export function estimate(specification: Specification, control: Control, context: Context): Task<Estimate> {
  const { family, designs } = specification;
  return isGlmFamily(family) && designs[0]
    ? estimateGlm(specification as Specification<GlmFamily>, control, context)
    : estimateFamily(specification, control, context);
}

/** The whole of a fit of one family: check the response, maximise, and record. By default each side drives a parameter. */
export function* fitFamily(
  training: Training,
  family: Family,
  control: Control,
  labels: Labels,
  context: Context,
  { designs, prefixes }: Pick<Specification, "designs" | "prefixes"> = training.prepared,
): Task<Fit> {
  const { rows } = training;
  const response = yield* checkResponse(rows, family, context);
  const fit = yield* record(
    training,
    family,
    yield* estimate({ rows, family, designs, prefixes, response }, control, context),
    labels,
  );
  if (isGlmFamily(family) && glmTerms(family).isLinear && fit.dfResidual > 0) {
    // The inverse's diagonal bounds each column's sum of squares, and so the size of the terms that were rounded.
    const variances = diagonalOf(fit.covariance);
    const size = fit.workingCoefficients.reduce(
      (sum, x, k) => sum + (x * x) / variances[k],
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
