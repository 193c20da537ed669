import type { Context } from "../../context";
import type { FrameSpec } from "../../design/frame-spec";
import type { Design } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { logLikelihoodFrom, type LogLikelihood } from "../../estimate/objective";
import { checkResponse } from "../../estimate/response";
import { withTraining } from "../../estimate/training";
import type { LinearPredictor } from "../../fitted/fit";
import { basisOf } from "../../likelihood/basis";
import { checkLimit } from "../../limits";
import { columnsReadBy, specOf, type ModelRequest } from "../../models/request";
import { deparse } from "../../parser/deparse";
import { call, isCall } from "../../parser/expr";
import { runSync } from "../../task";
import { commonTermsOf, designsOf } from "./common-terms";
import { furtherNames } from "./estimates";
import { mixtureUnder } from "./family";
import { checkConcomitants, groupFactor, mixtureProblem } from "./groups";
import type { Mixture } from "./mixture";
import { constantPredictor, structureOf } from "./structure";

/** The frame of a mixture: the formula's side with any common terms, those of further parameters and of concomitants, and any groups. */
export function mixtureSpec(
  request: ModelRequest,
  { components, concomitant, group, shared, support, columns, parameters }: Mixture,
  context: Context,
): FrameSpec {
  checkLimit(context.limits, "components", components.length, "components");
  const { right } = request.formula;
  if (isCall(right, "|")) {
    const message = `For groups whose rows share a component, write ${deparse(right.args[0])} in the formula and group = ~ ${deparse(right.args[1])} in mixture().`;
    throw new TildefitError("bad-formula", message, { at: right.at });
  }
  const known = furtherNames({ parameters });
  const further = (request.formula.parameters ?? []).map(({ name, right: side }) => {
    if (known.includes(name)) return side;
    const others = known.length > 0 ? `A formula can be given to ${known.join(" and ")}.` : "They have none.";
    const message = `The components have no further parameter "${name}". ${others} For the mixing weights, use concomitant.`;
    throw new TildefitError("bad-formula", message, { at: side.at });
  });
  const common = commonTermsOf({ shared });
  return specOf(request, support.name, {
    groups: group && [groupFactor(group)],
    sides: [common ? call("+", right, common) : right, ...further, ...(concomitant ? [concomitant] : [])],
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
    const designs = designsOf(prepared, request.formula, mixture, context);
    const predictorOn = (design: Design): LinearPredictor => {
      return {
        design,
        basis: basisOf(design, rows.frame),
        offset: design.offset,
        names: design.columns.map(({ name }) => name),
      };
    };
    const [common, odds = constantPredictor] = [designs.common, designs.odds].map(
      (design) => design && predictorOn(design),
    );
    const unit = new Float64Array();
    const structure = structureOf(mixture, {
      formula: predictorOn(designs.formula),
      common,
      odds,
      unitOdds: unit,
      further: new Map([...designs.further].map(([name, design]) => [name, { predictor: predictorOn(design), unit }])),
    });
    if (mixture.isGrouped) yield* checkConcomitants(rows, structure.columns);
    return logLikelihoodFrom(mixtureProblem(rows, structure), mixture, structure.predictors);
  });
  return runSync(opening);
}
