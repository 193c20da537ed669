import { quiet, type Context } from "../context";
import { TildefitError } from "../errors";
import { underCensoring } from "../families/censored";
import { isGlmFamily, type Family, type GlmFamily } from "../families/family";
import { withScale } from "../families/scale";
import { glmTerms } from "../families/scoring";
import { informativeRows, variablesAt } from "../fitted/at-estimate";
import { coefficientsOf } from "../fitted/coefficients";
import type { Estimate, Fit } from "../fitted/fit";
import { sums, type Rows } from "../likelihood/pass";
import type { Task } from "../task";
import type { Control } from "./control";
import { pilotSize } from "./driver";
import { EXACT_FIT, isExactFit } from "./exact";
import { columnCount, estimateFamily, type Specification } from "./family";
import { estimateGlm, glmSampleSize } from "./glm";
import { dispersionOf } from "./goodness";
import { checkIntegrable, estimateMixed } from "./mixed/any-family";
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

/** The size of the sample that `estimate` begins with. */
function sampleSizeOf(rows: Rows, family: Family, designs: Specification["designs"], control: Control): number {
  if (isGlmFamily(family) && designs[0]) return glmSampleSize(rows, family, designs[0], control);
  return pilotSize(rows, columnCount(designs));
}

/** `estimate`, with the random effects of the formula if it has any. The fit without them gives the rank and the start. */
export function* estimateWithRandomEffects(
  training: Training,
  specification: Specification,
  control: Control,
  context: Context,
): Task<Estimate> {
  if (training.prepared.randomTerms.length === 0) {
    if ((control.nodes ?? 1) > 1)
      throw new TildefitError("bad-argument", "nAGQ needs a random effect, such as (1 | g).");
    return yield* estimate(specification, control, context);
  }
  checkIntegrable(specification.family, control);
  const warn: Context["warn"] = (code, message) => void (code === "aliased" && context.warn(code, message));
  let plain = yield* estimate(specification, { start: control.start }, { ...context, warn });
  // A parameter that runs to a limit without the effects may be finite with them, and no search comes back from there.
  if (plain.predictors.some(({ separation }) => separation?.direction.every((x) => x === 0)))
    plain = yield* estimate(specification, { start: control.start, maxIterations: 1 }, quiet(context));
  return yield* estimateMixed(training, specification.family, plain, control, context);
}

/** The whole of a fit of one family: check the response, maximise, and record. By default each side drives a parameter. */
export function* fitFamily(
  training: Training,
  given: Family,
  control: Control,
  labels: Labels,
  context: Context,
  { designs, prefixes }: Pick<Specification, "designs" | "prefixes"> = training.prepared,
): Task<Fit> {
  const { rows, prepared } = training;
  const family = underCensoring(prepared.randomTerms.length > 0 ? withScale(given) : given, rows.frame.censoring);
  const response = yield* checkResponse(rows, family, context, sampleSizeOf(rows, family, designs, control));
  const fit = yield* record(
    training,
    family,
    yield* estimateWithRandomEffects(training, { rows, family, designs, prefixes, response }, control, context),
    labels,
  );
  if (fit.random && isGlmFamily(family)) {
    // As in lme4, this is the deviance given the random effects.
    const [deviance] = yield* sums(informativeRows(fit, rows), [glmTerms(family).deviance], variablesAt(fit));
    return {
      ...fit,
      deviance,
      random: { ...fit.random, ...(family.name === "binomial" && { trials: response.weight }) },
    };
  }
  if (fit.random || !(yield* isExactFit(fit, family, rows))) return fit;
  context.warn("perfect-fit", EXACT_FIT);
  return { ...fit, deviance: 0, dispersion: 0 };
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
    dfResidual: rows.count - (found.random?.df ?? found.rank),
  });
}
