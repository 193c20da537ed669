import type { Figure } from "../../report/plots/figure";
import type { Model } from "../model";
import { coefficientPlot } from "./estimates";

export { effectPlot, type EffectOptions } from "./effect";
export { coefficientPlot, tracePlot } from "./estimates";

/** The plots by which to judge a model. */
export function modelPlots(model: Model): Figure[] {
  return [coefficientPlot(model)];
}
