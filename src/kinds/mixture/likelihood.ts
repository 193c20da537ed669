import type { Context } from "../../context";
import type { FrameSpec } from "../../design/frame-spec";
import { TildefitError } from "../../errors";
import { logLikelihoodFrom, type LogLikelihood } from "../../estimate/objective";
import { checkResponse } from "../../estimate/response";
import { withTraining } from "../../estimate/training";
import type { LinearPredictor } from "../../fitted/fit";
import { basisOf } from "../../likelihood/basis";
import { problemOf } from "../../likelihood/problem";
import { checkLimit } from "../../limits";
import { columnsReadBy, specOf, type ModelRequest } from "../../models/request";
import { runSync } from "../../task";
import { mixtureUnder } from "./family";
import { mixtureLoss } from "./losses";
import type { Mixture } from "./mixture";
import { constantPredictor, predictorsOf } from "./structure";

/** The frame of a mixture: the formula's side, and that of any concomitants. */
export function mixtureSpec(
  request: ModelRequest,
  { components, concomitant, support, columns }: Mixture,
  context: Context,
): FrameSpec {
  checkLimit(context.limits, "components", components.length, "components");
  return specOf(request, support.name, {
    sides: [request.formula.right, ...(concomitant ? [concomitant] : [])],
    allowsCensoring: true,
    inputs: columnsReadBy({ columns }),
  });
}

/** What `likelihood` gives for a mixture. The parameters are those of its `coefficients`, on the scale of their links. */
export function mixtureLikelihood(
  request: ModelRequest<{ readonly family: Mixture }>,
  context: Context,
): LogLikelihood {
  const { family } = request.settings;
  if (family.sizes && family.sizes.length > 1) throw new TildefitError("bad-argument", "A likelihood needs one k.");
  const origin = { dataset: request.dataset, spec: mixtureSpec(request, family, context) };
  const opening = withTraining(origin, context, function* ({ rows, prepared }) {
    const mixture = mixtureUnder(family, rows.frame.censoring);
    yield* checkResponse(rows, mixture, context);
    const [formula, odds = constantPredictor] = prepared.designs.map((design): LinearPredictor => {
      return {
        design,
        basis: basisOf(design, rows.frame),
        offset: design.offset,
        names: design.columns.map(({ name }) => name),
      };
    });
    const predictors = predictorsOf(mixture, { formula, odds });
    return logLikelihoodFrom(problemOf(rows, mixtureLoss(mixture), predictors), mixture, predictors);
  });
  return runSync(opening);
}
