import { checkLevel } from "../../inference/confidence";
import { coefficientPlot, diagnosticPlots, effectPlot, modelPlots, tracePlot } from "../../models/plots";
import { predictorsOf } from "../../models/plots/effect";
import { profileFigure } from "../../models/plots/profile";
import type { Figure } from "../../report/plots/figure";
import type { Arguments } from "../arguments";
import { graphical, recordPlot, titled } from "./plotting-canvas";

function figuresOf(args: Arguments): Figure[] {
  const model = args.model("x");
  if (!args.has("which")) return modelPlots(model);
  if (args.vector("which").kind !== "text") return diagnosticPlots(model, { which: [...args.numbers("which")] });
  const level = checkLevel(args.optional("level", "number"));
  const terms = args.optional("term", "texts");
  switch (args.choice("which", ["coefficients", "effect", "profile", "trace"])) {
    case "effect":
      return (terms ?? predictorsOf(model).all).map((term) =>
        effectPlot(model, term, { level, data: args.optional("data", "frame") }),
      );
    case "profile":
      return (terms ?? model.coefficients.names).map((term) => profileFigure(model, term, level, args.context));
    case "trace":
      return [tracePlot(model)];
    default:
      return [coefficientPlot(model, { level })];
  }
}

/** `plot` of a model. */
export function plotModel(general: Arguments): void {
  const args = graphical(general, "x, which, term, level, data, ask");
  for (const figure of figuresOf(args)) recordPlot(args, titled(args, figure));
}
