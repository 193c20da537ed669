import type { Figure } from "../../report/plots/figure";
import type { Model } from "../model";
import { coefficientPlot } from "./estimates";
import { checkModel } from "./shared";

export {
  comparisonPlot,
  comparisonPlotAsync,
  predictionPlot,
  predictionPlotAsync,
  slopePlot,
  slopePlotAsync,
  type ConditionOptions,
} from "./conditional";
export { diagnosticPlots, type DiagnosticOptions } from "./diagnostics";
export { effectPlot, type EffectOptions } from "./effect";
export { coefficientPlot, tracePlot } from "./estimates";
export { profilePlot } from "./profile";

/**
 * What `plot(model)` draws: a mixture over its data, or a regression's four diagnostic panels. Of any other model, and of
 * one whose rows are not in memory, it is the coefficients.
 */
export function modelPlots(model: Model): Figure[] {
  checkModel("modelPlots", model);
  const hasRows = model.origin?.prepared?.chunk !== undefined;
  return (hasRows ? model.modelKind.plots?.(model) : undefined) ?? [coefficientPlot(model)];
}
