import { TildefitError } from "../../errors";
import { testDf } from "../../fitted/predict";
import type { TidyRow } from "../../inference/coefficient-tests";
import { checkLevel } from "../../inference/confidence";
import { isGlmFit } from "../../inference/fitted-model";
import { tQuantile } from "../../numeric/distributions";
import { formatNumber } from "../../report/numbers";
import type { Figure } from "../../report/plots/figure";
import { seriesColors } from "../../report/plots/palettes";
import { finiteRange, polyline, scatter } from "../../report/plots/thinning";
import type { Model } from "../model";
import { checkModel, intervalName, type LevelOption } from "./shared";

const [color] = seriesColors;

/** Each estimate with its Wald interval. The intercept is left out unless it is alone, as it dwarfs the rest. */
export function coefficientPlot(model: Model, options: LevelOption = {}): Figure {
  checkModel("coefficientPlot", model, options, ["level"]);
  const level = checkLevel(options.level);
  const all = model.tidy();
  const slopes = all.filter(({ term }) => term !== "(Intercept)");
  // The y axis counts upwards, and the list reads downwards.
  const rows = (slopes.length > 0 ? slopes : all).toReversed();
  const reach = ({ df = testDf(model.fit) }: TidyRow): number => tQuantile((1 + level) / 2, df);
  const y = rows.map((_, i) => i + 1);
  const [x1, x, x2] = [-1, 0, 1].map((side) =>
    rows.map((row) => row.estimate + (side && side * reach(row) * row.stdError)),
  );
  return {
    title: "Coefficients",
    x: { label: `Estimate, with its ${intervalName(level)}`, limits: finiteRange([0, ...x1, ...x, ...x2]) },
    y: {
      categories: rows.map(({ term, estimate }) =>
        Number.isFinite(estimate) ? term : `${term} = ${formatNumber(estimate)}`,
      ),
    },
    layers: [
      { kind: "vertical", at: [0], dash: "dashed", color: "grey50" },
      { kind: "segments", x1, x2, y1: y, y2: y, color, width: 2 },
      { ...scatter(x, y), color, size: 1.4 },
    ],
  };
}

/** The solver's path: what it minimised, after each iteration. */
export function tracePlot(model: Model): Figure {
  checkModel("tracePlot", model);
  const { history, method } = model.fit;
  if (history.length === 0) throw new TildefitError("unsupported", "This model keeps no trace of its solver.");
  const iterations = history.map((_, i) => i + 1);
  return {
    title: `Trace of the solver (${method})`,
    x: { label: "Iteration", ...(history.length < 8 && { categories: iterations.map(String) }) },
    y: { label: isGlmFit(model.fit) ? "Deviance" : "Minus the log-likelihood" },
    layers: [
      { ...polyline(iterations, history), color, width: 1.5 },
      ...(history.length <= 60 ? [{ ...scatter(iterations, history), color }] : []),
    ],
  };
}
