import { TildefitError } from "../../errors";
import { predictorOf } from "../../families/family";
import { evaluateAt } from "../../fitted/at-estimate";
import { residualOf } from "../../fitted/residuals";
import { influence, type Measure } from "../../inference/influence";
import { checkGlm } from "../../inference/fitted-model";
import { normalQuantile } from "../../numeric/special";
import { seriesColors } from "../../report/plots/colors";
import { normalScore, quartileLine } from "../../report/plots/distributions";
import type { Figure, Layer } from "../../report/plots/figure";
import { finiteValues } from "../../report/plots/sample";
import { trend } from "../../report/plots/smoothing";
import { evenlySpaced, finiteRange, scatter, spikes } from "../../report/plots/thinning";
import type { Model } from "../model";
import { checkModel, DATA_COLOR } from "./shared";

/** The options of `diagnosticPlots`. */
export interface DiagnosticOptions {
  /** R's numbers for the panels, from 1 to 5. The default is 1, 2, 3 and 5. */
  readonly which?: readonly number[];
}

/** As in R, each panel names this many of the most extreme rows. */
const NAMED_ROWS = 3;

const GUIDE = { color: "grey55", dash: "dashed" } as const;

/** What the panels share. */
interface Panels {
  readonly isLinear: boolean;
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

const predictedLabel = ({ isLinear }: Panels): string => (isLinear ? "Fitted values" : "Predicted values (link scale)");
const standardised = ({ isLinear }: Panels): string => `Standardised ${isLinear ? "" : "Pearson "}residuals`;

function residualPanel(panels: Panels): Figure {
  return {
    title: "Residuals against fitted values",
    x: { label: predictedLabel(panels) },
    y: { label: panels.isLinear ? "Residuals" : "Pearson residuals" },
    layers: [{ kind: "horizontal", at: [0], ...GUIDE }, ...cloud(panels, panels.predicted, panels.residuals)],
  };
}

/** Normal quantiles for a linear model. For a GLM, as in R, half-normal ones of the absolute deviance residuals. */
function quantilePanel(panels: Panels): Figure {
  const { isLinear } = panels;
  const residuals = isLinear ? panels.measure("deviance") : panels.measure("deviance").map(Math.abs);
  const sorted = finiteValues(residuals, 0, "A quantile plot").sort();
  const count = sorted.length;
  const score = (rank: number): number =>
    isLinear ? normalScore(rank, count) : normalQuantile((count + rank + 1) / (2 * count + 1));
  const guide: Layer = isLinear ? quartileLine(sorted) : { kind: "slope", intercept: 0, slope: 1 };
  return {
    title: isLinear ? "Normal Q-Q plot of residuals" : "Half-normal Q-Q plot of residuals",
    x: { label: "Theoretical quantiles" },
    y: { label: isLinear ? standardised(panels) : "|Standardised deviance residuals|" },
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

/** R's diagnostic panels for a linear model or a GLM. */
export function diagnosticPlots(model: Model, options: DiagnosticOptions = {}): Figure[] {
  checkModel("diagnosticPlots", model, options, ["which"]);
  const { which = [1, 2, 3, 5] } = options;
  if (!Array.isArray(which) || !which.every((panel) => panelMakers[panel - 1])) {
    throw new TildefitError("bad-argument", `which must list panels from 1 to ${panelMakers.length}, not ${which}.`);
  }
  const fit = checkGlm(model.fit, "A diagnostic plot");
  const { chunk, kept } = model.training("A diagnostic plot");
  const [predicted, residuals] = evaluateAt(fit, [predictorOf(0), residualOf(fit, "pearson")], chunk);
  const dataset = model.origin?.dataset;
  const rowNames = dataset?.kind === "frame" ? dataset.origin.rowNames : undefined;
  const panels: Panels = {
    isLinear: fit.conventions.sumsOfSquares === true,
    rank: fit.rank,
    predicted,
    residuals,
    measure: (name) => influence(fit, name, chunk),
    rowName: (row) => rowNames?.[kept?.[row] ?? row] ?? String((kept?.[row] ?? row) + 1),
  };
  return which.map((panel) => panelMakers[panel - 1](panels));
}
