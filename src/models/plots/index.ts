import { hasDistribution } from "../../fitted/row-distributions";
import type { Figure } from "../../report/plots/figure";
import type { Model } from "../model";
import { diagnosticPlots } from "./diagnostics";
import { coefficientPlot } from "./estimates";
import { ranefPlots } from "./random-effects";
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
export { ranefPlots } from "./random-effects";
export { profilePlot } from "./profile";

/**
 * What `plot(model)` draws: a mixture over its data, a regression's four diagnostic panels, or a mixed model's residuals and random effects. Of any other model, and of
 * one whose rows are not in memory, it is the coefficients.
 */
export function modelPlots(model: Model): Figure[] {
  checkModel("modelPlots", model);
  const hasRows = model.origin?.prepared?.chunk !== undefined;
  if (model.fit.random)
    return [...(hasRows && hasDistribution(model.fit.family) ? diagnosticPlots(model) : []), ...ranefPlots(model)];
  const canDraw = hasRows || model.modelKind.plotsWithoutRows;
  return (canDraw ? model.modelKind.plots?.(model) : undefined) ?? [coefficientPlot(model)];
}
