import { coefficientPlot } from "../../models/plots/estimates";
import type { Arguments } from "../arguments";

export function plotModel(args: Arguments): void {
  args.session.plots.push(coefficientPlot(args.model("x")));
}
