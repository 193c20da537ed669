import { TildefitError } from "../../errors";
import type { Axis, Figure, Layer } from "../../report/plots/figure";
import { seriesColors } from "../../report/plots/palettes";
import { checkChoice, checkOptions } from "../../suggest";
import { GlmnetModel } from "./model";

/** The options of `pathPlot`. */
export interface PathPlotOptions {
  /** What runs along the x axis: λ, which is the default, the sum of the coefficients' sizes, or the deviance explained. */
  readonly xvar?: "lambda" | "norm" | "dev";
}

/** The curves that are furthest from zero over the whole path are named, each in a colour of its own. */
const NAMED = seriesColors.length;
const MOST_CURVES = 500;

function checkPath(owner: string, model: GlmnetModel): void {
  if (!(model instanceof GlmnetModel))
    throw new TildefitError("bad-argument", `${owner}() needs a fit of glmnet or cvGlmnet.`);
}

/** A logarithmic axis has no place for a λ of 0. */
const lambdaAxis = (lambdas: readonly number[]): Axis => ({ label: "Lambda", log: !lambdas.includes(0) });

/** A curve for each coefficient that enters the model. */
export function pathPlot(model: GlmnetModel, options: PathPlotOptions = {}): Figure {
  checkPath("pathPlot", model);
  checkOptions("pathPlot", options, ["xvar"]);
  const xvar = checkChoice("xvar", options.xvar ?? "lambda", ["lambda", "norm", "dev"] as const);
  const [{ solutions }, { columns }] = [model.fit.path, model.fit.predictors[0].design];
  const curves = new Map<number, number[]>();
  const norms = solutions.map(({ coefficients: { indices, weights } }, k) =>
    indices.reduce((norm, j, i) => {
      if (!(columns[j]?.term > 0)) return norm;
      if (!curves.has(j)) curves.set(j, new Array<number>(solutions.length).fill(0));
      curves.get(j)![k] = weights[i];
      return norm + Math.abs(weights[i]);
    }, 0),
  );
  const x =
    xvar === "norm" ? norms : solutions.map((solution) => (xvar === "dev" ? solution.devRatio : solution.lambda));
  const bySize = Array.from(curves, ([j, y]) => ({ j, y, size: y.reduce((sum, b) => sum + Math.abs(b), 0) })).sort(
    (a, b) => b.size - a.size,
  );
  const layers = bySize.slice(0, MOST_CURVES).map(({ j, y }, rank): Layer => ({
    kind: solutions.length > 1 ? "line" : "points",
    x,
    y,
    ...(rank < NAMED ? { name: columns[j].name, color: seriesColors[rank], width: 1.5 } : { color: "grey70" }),
  }));
  return {
    title:
      curves.size > MOST_CURVES ? `The ${MOST_CURVES} largest of ${curves.size} coefficients` : "Coefficient paths",
    x: xvar === "lambda" ? lambdaAxis(x) : { label: xvar === "norm" ? "L1 norm" : "Fraction of deviance explained" },
    y: { label: "Coefficient" },
    layers: [{ kind: "horizontal", at: [0], color: "grey50" }, ...layers.slice(NAMED), ...layers.slice(0, NAMED)],
  };
}

/** The cross-validated measure at each λ, give or take a standard error, with `lambda.min` and `lambda.1se` marked. */
export function crossValidationPlot(model: GlmnetModel): Figure {
  checkPath("crossValidationPlot", model);
  if (!model.crossValidation)
    throw new TildefitError("unsupported", "This path was not cross-validated. Use cvGlmnet.");
  const { name, cvm, cvsd, lambdaMin, lambda1se } = model.crossValidation;
  const x = model.path.map(({ lambda }) => lambda);
  const [y1, y2] = [-1, 1].map((side) => cvm.map((mean, k) => mean + side * cvsd[k]));
  return {
    title: "Cross-validation",
    x: lambdaAxis(x),
    y: { label: name },
    layers: [
      { kind: "segments", x1: x, x2: x, y1, y2, color: "grey70" },
      { kind: "points", x, y: cvm, color: seriesColors[0] },
      { kind: "vertical", at: [lambdaMin], name: "lambda.min", dash: "dashed", color: seriesColors[1] },
      { kind: "vertical", at: [lambda1se], name: "lambda.1se", dash: "dotted", color: seriesColors[2] },
    ],
  };
}
