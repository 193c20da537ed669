import { coefficientPlot } from "../../models/plots/estimates";
import { effectPlot } from "../../models/plots/effect";
import type { Arguments } from "../arguments";

export function plotModel(general: Arguments): void {
  const args = general.rematch("x, which, term");
  args.session.plots.push(args.has("term") ? effectPlot(args.model("x"), args.text("term")) : coefficientPlot(args.model("x")));
}
