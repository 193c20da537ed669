import { contextOptionNames, createContext, type Context, type ContextOptions } from "../../context";
import { TildefitError } from "../../errors";
import { testDf } from "../../fitted/predict";
import { checkLevel } from "../../inference/confidence";
import { interpolate } from "../../inference/spline";
import { tQuantile } from "../../numeric/distributions";
import type { Figure } from "../../report/plots/figure";
import { seriesColors } from "../../report/plots/palettes";
import { checkChoice } from "../../suggest";
import { runSync } from "../../task";
import { profileTask } from "../inference/coefficients";
import type { Model } from "../model";
import { checkModel, intervalName, type LevelOption } from "./shared";

/** The profile reaches this many times as far into the tails as the interval does. */
const TAIL_RATIO = 20;

export function profileFigure(model: Model, term: string, level: number, context: Context): Figure {
  const { fit } = model;
  const index = fit.coefficients.names.indexOf(checkChoice("term", term, fit.coefficients.names));
  const [{ values, z }] = runSync(profileTask(model, { parm: [term], level: 1 - (1 - level) / TAIL_RATIO }, context));
  if (values.length < 4)
    throw new TildefitError("unsupported", `${term} has no finite estimate and error to profile around.`);
  // The signed root is nearly straight, so it is what is interpolated.
  const { x, y: roots } = interpolate(values, z, 101);
  const [estimate, { stdError }] = [fit.coefficients.values[index], model.tidy()[index]];
  const fall = (root: number): number => -(root ** 2) / 2;
  const y = roots.map(fall);
  return {
    title: `Profile likelihood of ${term}`,
    x: { label: term },
    y: { label: "Log-likelihood, less its maximum", limits: [Math.min(...y), 0] },
    layers: [
      { kind: "line", x, y, color: seriesColors[0], width: 2, name: "Profile" },
      {
        kind: "line",
        x,
        y: x.map((value) => fall((value - estimate) / stdError)),
        color: "grey45",
        dash: "dotted",
        width: 1.5,
        name: "Wald",
      },
      {
        kind: "horizontal",
        at: [fall(tQuantile((1 + level) / 2, testDf(fit)))],
        color: seriesColors[1],
        dash: "dashed",
        name: intervalName(level),
      },
    ],
  };
}

/** The log-likelihood along one coefficient with the others at their best, beside the parabola that Wald's test assumes. */
export function profilePlot(model: Model, term: string, options: LevelOption & ContextOptions = {}): Figure {
  checkModel("profilePlot", model, options, ["level", ...contextOptionNames]);
  return profileFigure(model, term, checkLevel(options.level), createContext(options));
}
