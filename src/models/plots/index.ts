import { isGlmFit } from "../../inference/study";
import type { Figure } from "../../report/plots/figure";
import { MixtureModel } from "../../kinds/mixture";
import type { Model } from "../model";
import { diagnosticPlots } from "./diagnostics";
import { coefficientPlot } from "./estimates";
import { mixturePlots } from "../../kinds/mixture/plot";
import { checkModel } from "./shared";

export { diagnosticPlots, type DiagnosticOptions } from "./diagnostics";
export { effectPlot, type EffectOptions } from "./effect";
export { coefficientPlot, tracePlot } from "./estimates";
export { mixturePlots } from "../../kinds/mixture/plot";
export { profilePlot } from "./profile";

/**
 * What `plot(model)` draws: a mixture over its data, or a regression's four diagnostic panels. Of any other model, and of
 * one whose rows are not in memory, it is the coefficients.
 */
export function modelPlots(model: Model): Figure[] {
  checkModel("modelPlots", model);
  const hasRows = model.origin?.prepared?.chunk !== undefined;
  if (hasRows && model instanceof MixtureModel) return mixturePlots(model);
  return hasRows && isGlmFit(model.fit) ? diagnosticPlots(model) : [coefficientPlot(model)];
}
