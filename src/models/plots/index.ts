import { hasDistribution } from "../../fitted/row-distributions";
import { isGlmFit } from "../../inference/fitted-model";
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
 * What `plot(model)` draws: a kind's own plots, a regression's diagnostic panels, or a mixed model's residuals and
 * random effects. Failing those, it is the coefficients.
 */
export function modelPlots(model: Model): Figure[] {
  checkModel("modelPlots", model);
  const hasRows = model.origin?.prepared?.chunk !== undefined;
  if (model.fit.random)
    return [...(hasRows && hasDistribution(model.fit.family) ? diagnosticPlots(model) : []), ...ranefPlots(model)];
  if (hasRows && model.modelKind.plotsResiduals && (isGlmFit(model.fit) || hasDistribution(model.fit.family)))
    return diagnosticPlots(model);
  const canDraw = hasRows || model.modelKind.plotsWithoutRows;
  return (canDraw ? model.modelKind.plots?.(model) : undefined) ?? [coefficientPlot(model)];
}
