import { TildefitError } from "../../errors";
import { predictorOf } from "../../families/family";
import { evaluateAt } from "../../fitted/at-estimate";
import { quantityOf } from "../../fitted/predict";
import { quantileResiduals } from "../../fitted/quantile-residuals";
import { isLinearMixed } from "../../fitted/random-effects";
import { residualOf } from "../../fitted/residuals";
import { hasDistribution } from "../../fitted/row-distributions";
import { checkGlm, isGlmFit } from "../../inference/fitted-model";
import { influence, type Measure } from "../../inference/influence";
import { normalQuantile } from "../../numeric/special";
import { normalScore, quartileLine } from "../../report/plots/distributions";
import type { Figure, Layer } from "../../report/plots/figure";
import { seriesColors } from "../../report/plots/palettes";
import { finiteValues } from "../../report/plots/sample";
import { trend } from "../../report/plots/smoothing";
import { evenlySpaced, finiteRange, scatter, spikes } from "../../report/plots/thinning";
import { checkChoice } from "../../suggest";
import type { Model } from "../model";
import { checkModel, DATA_COLOR } from "./shared";

/** The options of `diagnosticPlots`. */
export interface DiagnosticOptions {
  /** R's numbers for the panels, from 1 to 5. The default is 1, 2, 3 and 5. Quantile residuals have the first three. */
  readonly which?: readonly number[];
  /** Asks for quantile residuals, which a model that is not a GLM has anyway. */
  readonly type?: "quantile";
  /** Of the quantile residuals of discrete and censored rows. The default is 1. */
  readonly seed?: number;
}

/** As in R, each panel names this many of the most extreme rows. */
const NAMED_ROWS = 3;

const GUIDE = { color: "grey55", dash: "dashed" } as const;

/** What the panels share. */
interface Panels {
  readonly isLinear: boolean;
  /** The residuals are quantile residuals, which should be standard normal as they are. */
  readonly isQuantile: boolean;
  /** The predictions are on the scale of the response. */
  readonly isFitted: boolean;
  readonly rank: number;
  /** The linear predictor, and the Pearson residuals, which for an unweighted linear model are the plain ones. */
  readonly predicted: Float64Array;
  readonly residuals: Float64Array;
  measure(name: Measure): Float64Array;
  rowName(row: number): string;
}

/** The rows of the largest absolute values, largest first. */
function extremeRows(values: Float64Array): number[] {
  let [rows, threshold]: [number[], number] = [[], -1];
  for (let row = 0; row < values.length; row++) {
    if (!(Math.abs(values[row]) > threshold)) continue;
    rows = [...rows, row].sort((a, b) => Math.abs(values[b]) - Math.abs(values[a])).slice(0, NAMED_ROWS);
    if (rows.length === NAMED_ROWS) threshold = Math.abs(values[rows[NAMED_ROWS - 1]]);
  }
  return rows;
}

function named({ rowName }: Panels, rows: number[], x: (row: number) => number, y: Float64Array): Layer {
  return { kind: "labels", x: rows.map(x), y: rows.map((row) => y[row]), text: rows.map(rowName), side: "free" };
}

/** The points, their trend, and the names of the rows in which `extremity` is greatest. */
function cloud(panels: Panels, x: Float64Array, y: Float64Array, extremity = y): Layer[] {
  return [
    { ...scatter(x, y), color: DATA_COLOR },
    // The residuals of counts and proportions are skewed by nature, so their outliers must keep their weight.
    { kind: "line", ...trend(x, y, panels.isLinear ? 3 : 0), color: seriesColors[1], width: 1.6 },
    named(panels, extremeRows(extremity), (row) => x[row], y),
  ];
}

const predictedLabel = ({ isFitted }: Panels): string => (isFitted ? "Fitted values" : "Predicted values (link scale)");
const standardised = ({ isLinear, isQuantile }: Panels): string =>
  isQuantile ? "Quantile residuals" : `Standardised ${isLinear ? "" : "Pearson "}residuals`;

function residualPanel(panels: Panels): Figure {
  return {
    title: "Residuals against fitted values",
    x: { label: predictedLabel(panels) },
    y: { label: panels.isQuantile ? standardised(panels) : panels.isLinear ? "Residuals" : "Pearson residuals" },
    layers: [{ kind: "horizontal", at: [0], ...GUIDE }, ...cloud(panels, panels.predicted, panels.residuals)],
  };
}

/** Normal quantiles for a linear model, and for quantile residuals. For a GLM, as in R, half-normal ones of the absolute deviance residuals. */
function quantilePanel(panels: Panels): Figure {
  const isNormal = panels.isLinear || panels.isQuantile;
  const residuals = isNormal ? panels.measure("deviance") : panels.measure("deviance").map(Math.abs);
  const sorted = finiteValues(residuals, 0, "A quantile plot").sort();
  const count = sorted.length;
  const score = (rank: number): number =>
    isNormal ? normalScore(rank, count) : normalQuantile((count + rank + 1) / (2 * count + 1));
  const guide: Layer = panels.isLinear ? quartileLine(sorted) : { kind: "slope", intercept: 0, slope: 1 };
  return {
    title: isNormal ? "Normal Q-Q plot of residuals" : "Half-normal Q-Q plot of residuals",
    x: { label: "Theoretical quantiles" },
    y: { label: isNormal ? standardised(panels) : "|Standardised deviance residuals|" },
    layers: [
      { ...guide, ...GUIDE },
      {
        ...scatter(
          sorted.map((_, rank) => score(rank)),
          sorted,
        ),
        color: DATA_COLOR,
      },
      named(panels, extremeRows(residuals), (row) => score(sorted.indexOf(residuals[row])), residuals),
    ],
  };
}

function scalePanel(panels: Panels): Figure {
  const roots = panels.measure("pearson").map((residual) => Math.sqrt(Math.abs(residual)));
  return {
    title: "Scale against location",
    x: { label: predictedLabel(panels) },
    y: { label: `√|${standardised(panels)}|` },
    layers: cloud(panels, panels.predicted, roots),
  };
}

function cookPanel(panels: Panels): Figure {
  const distances = panels.measure("cook");
  const rows = distances.map((_, row) => row + 1);
  return {
    title: "Cook's distance",
    x: { label: "Row" },
    y: { label: "Cook's distance" },
    layers: [
      { ...spikes(rows, distances), color: DATA_COLOR },
      named(panels, extremeRows(distances), (row) => row + 1, distances),
    ],
  };
}

function leveragePanel(panels: Panels): Figure {
  const [leverage, residuals, distances] = (["hat", "pearson", "cook"] as const).map(panels.measure);
  const greatest = finiteRange(leverage.filter((hat) => hat < 1))[1];
  const [low, high] = finiteRange(residuals);
  const x = evenlySpaced(greatest / 50, Math.min(1.04 * greatest, 0.999), 50);
  // Cook's distance is r² h / (rank (1 - h)).
  const contours = [0.5, 1].flatMap((distance) =>
    [1, -1].map((sign): Layer => {
      const y = x.map((hat) => sign * Math.sqrt((distance * panels.rank * (1 - hat)) / hat));
      const isNamed = sign > 0 && Math.abs(y[y.length - 1]) < Math.max(-low, high);
      return {
        kind: "line",
        x,
        y,
        ...GUIDE,
        dash: distance < 1 ? "dotted" : "dashed",
        ...(isNamed && { name: `Cook's distance ${distance}` }),
      };
    }),
  );
  const hasRows = low <= high;
  return {
    title: "Residuals against leverage",
    x: { label: "Leverage", ...(hasRows && { limits: [0, greatest] }) },
    y: { label: standardised(panels), ...(hasRows && { limits: [low, high] }) },
    layers: hasRows ? [...contours, ...cloud(panels, leverage, residuals, distances)] : [],
  };
}

const panelMakers = [residualPanel, quantilePanel, scalePanel, cookPanel, leveragePanel];

/** The first three panels need no leverages. */
const QUANTILE_PANELS = 3;

function glmPanels(model: Model): Omit<Panels, "rowName"> {
  const fit = checkGlm(model.fit, "A diagnostic plot");
  const { chunk } = model.training("A diagnostic plot");
  const [predicted, residuals] = evaluateAt(fit, [predictorOf(0), residualOf(fit, "pearson")], chunk);
  const isLinear = fit.conventions.sumsOfSquares === true;
  const measure = (name: Measure): Float64Array => influence(fit, name, chunk);
  return { isLinear, isQuantile: false, isFitted: isLinear, rank: fit.rank, predicted, residuals, measure };
}

function quantilePanels(model: Model, seed?: number): Omit<Panels, "rowName"> {
  const { fit } = model;
  const { chunk } = model.training("A diagnostic plot");
  const residuals = quantileResiduals(fit, chunk, seed);
  const isFitted = isLinearMixed(fit) || !fit.conventions.predictions(fit).link;
  const [predicted] = evaluateAt(fit, [quantityOf(fit, isFitted ? undefined : "link")], chunk);
  return {
    isLinear: false,
    isQuantile: true,
    isFitted,
    rank: fit.rank,
    predicted,
    residuals,
    measure: () => residuals,
  };
}

/** R's diagnostic panels for a linear model or a GLM, and those of quantile residuals for any model that has them. */
export function diagnosticPlots(model: Model, options: DiagnosticOptions = {}): Figure[] {
  checkModel("diagnosticPlots", model, options, ["which", "type", "seed"]);
  const isQuantile = options.type
    ? Boolean(checkChoice("type", options.type, ["quantile"]))
    : !isGlmFit(model.fit) && hasDistribution(model.fit.family);
  const makers = isQuantile ? panelMakers.slice(0, QUANTILE_PANELS) : panelMakers;
  const { which = isQuantile ? [1, 2, 3] : [1, 2, 3, 5] } = options;
  if (!Array.isArray(which) || !which.every((panel) => makers[panel - 1])) {
    throw new TildefitError("bad-argument", `which must list panels from 1 to ${makers.length}, not ${which}.`);
  }
  const shared = isQuantile ? quantilePanels(model, options.seed) : glmPanels(model);
  const { kept } = model.training("A diagnostic plot");
  const dataset = model.origin?.dataset;
  const rowNames = dataset?.kind === "frame" ? dataset.origin.rowNames : undefined;
  const rowName = (row: number): string => rowNames?.[kept?.[row] ?? row] ?? String((kept?.[row] ?? row) + 1);
  return which.map((panel) => makers[panel - 1]({ ...shared, rowName }));
}
