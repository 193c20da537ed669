import type { Context } from "../../context";
import { toFrame } from "../../data/convert";
import { prepare } from "../../design/prepare";
import { sourceOf } from "../../design/source";
import { likelihoodProblem, logLikelihoodFrom, type LogLikelihood } from "../../estimate/objective";
import { checkResponse } from "../../estimate/response";
import { underCensoring } from "../../families/censored";
import type { Family } from "../../families/family";
import { gaussian } from "../../families/gaussian";
import { observedLoss } from "../../families/loss";
import type { LinearPredictor } from "../../fitted/fit";
import { basisOf, constantBasis, constantDesign } from "../../likelihood/basis";
import { localRows } from "../../likelihood/local-rows";
import { problemOf } from "../../likelihood/problem";
import type { ModelRequest } from "../../models/request";
import { runSync } from "../../task";
import { distributional } from "./parameters";

/** The log-likelihood of a family whose parameters follow their formulas. */
export function familyLikelihood(
  request: ModelRequest<{ readonly family?: Family; readonly dispersion?: number }>,
  context: Context,
): LogLikelihood {
  const { family: given, spec, designsOf } = distributional(request, request.settings.family ?? gaussian());
  const prepared = runSync(prepare(spec, sourceOf(toFrame(request.dataset)), context));
  const rows = localRows(prepared, context);
  const family = underCensoring(given, rows.frame.censoring);
  const response = runSync(checkResponse(rows, family, context));

  const designs = designsOf(prepared);
  const predictors = family.parameters.map(({ name }, k): LinearPredictor => {
    const design = designs[k];
    if (!design) return { design: constantDesign, names: [name], basis: constantBasis, natural: true };
    const names = design.columns.map((column) => (k > 0 ? `${name}_` : "") + column.name);
    return { design, names, basis: basisOf(design, rows.frame), offset: design.offset };
  });
  const { dispersion } = request.settings;
  const problem =
    dispersion === undefined
      ? likelihoodProblem(rows, family, predictors, response)
      : problemOf(rows, observedLoss(family), predictors, { scalars: new Map([["dispersion", dispersion]]) });
  return logLikelihoodFrom(problem, family, predictors);
}
