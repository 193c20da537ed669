import type { Fit } from "../../fitted/fit";
import { linkAndResponse } from "../../fitted/predict";
import type { ModelKind } from "../../models/kind";
import type { Expr } from "../../parser/expr";
import { printDescription } from "../../report/model-summary";
import { savedDetails } from "./fit";
import { AbsorbedModel } from "./model";
import { robustCovariance } from "./other-covariance";
import { describeAbsorbed, summarizeAbsorbed, tableLines } from "./summary";

type Shared = Pick<
  ModelKind<never, object, AbsorbedModel>,
  "model" | "print" | "summary" | "details" | "robust" | "tableLines" | "irregularRatio"
>;

/** What the kinds with absorbed factors or instruments have in common. */
export const absorbedKind: Shared = {
  model: (fitted) => new AbsorbedModel(fitted),
  print: (model) => printDescription(model.fit, describeAbsorbed(model)),
  summary: summarizeAbsorbed,
  details: savedDetails,
  robust: robustCovariance,
  tableLines,
  irregularRatio: ({ diagnostics }) =>
    diagnostics.length > 0 ? "Two-stage least squares maximises no likelihood. Use waldtest()." : undefined,
};

/** As in fixest, a prediction is by default the mean. */
export function responseAndLink(fit: Fit): Record<"response" | "link", Expr> {
  const { link, response } = linkAndResponse(fit);
  return { response, link };
}
