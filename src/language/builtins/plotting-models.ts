import { checkLevel } from "../../inference/confidence";
import { coefficientPlot, diagnosticPlots, effectPlot, modelPlots, tracePlot } from "../../models/plots";
import { predictorsOf } from "../../models/plots/effect";
import { profileFigure } from "../../models/plots/profile";
import { ranefPlots } from "../../models/plots/random-effects";
import { coordinates } from "../../report/plots/extent";
import type { Figure } from "../../report/plots/figure";
import type { Arguments } from "../arguments";
import { recordPlot, titled, warnOfLogAxes } from "./plotting-canvas";

function figuresOf(args: Arguments): Figure[] {
  const value = args.printable("x");
  if (value?.kind === "printed" && value.figures) return value.figures();
  const model = args.model("x");
  if (!args.has("which") && !args.has("type")) return modelPlots(model);
  if (!args.has("which") || args.vector("which").kind !== "text") {
    const which = args.optional("which", "numbers");
    return diagnosticPlots(model, { which: which && [...which], type: args.choice("type", ["quantile"]) });
  }
  const level = (): number => checkLevel(args.optional("level", "number"));
  const terms = (): string[] | undefined => args.optional("term", "texts");
  switch (args.choice("which", ["coefficients", "effect", "profile", "ranef", "trace"])) {
    case "ranef":
      return ranefPlots(model, { level: level() });
    case "effect":
      return (terms() ?? predictorsOf(model).all).map((term) =>
        effectPlot(model, term, { level: level(), data: args.optional("data", "frame") }),
      );
    case "profile":
      return (terms() ?? model.coefficients.names).map((term) => profileFigure(model, term, level(), args.context));
    case "trace":
      return [tracePlot(model)];
    default:
      return [coefficientPlot(model, { level: level() })];
  }
}

/** `plot` of a model. */
export function plotModel(args: Arguments): void {
  for (const plain of figuresOf(args)) {
    const figure = titled(args, plain);
    const [x, y] = (["x", "y"] as const).map((side) => figure.layers.flatMap((layer) => coordinates(layer, side)));
    warnOfLogAxes(args, figure, { x, y });
    recordPlot(args, figure);
  }
}
