import type { Context } from "../../context";
import { lengthOf } from "../../data/column";
import type { DataFrame } from "../../data/frame";
import { TildefitError } from "../../errors";
import type { PlainColumn } from "../../expr/functions/coerce";
import { computeColumns } from "../../expr/machine";
import { isCapable } from "../../fitted/conventions";
import type { Fit } from "../../fitted/fit";
import type { LabelledMatrix } from "../../results";
import { modelColumnsOf } from "./columns";
import { crossed, type GridSpec } from "./grid";
import { inverseLinkOf, THROUGH_LINK } from "./prediction-types";
import type { Changes } from "./scenarios";
import {
  comparisonSeries,
  predictionSeries,
  slopeSeries,
  type comparisonKinds,
  type PredictedLevel,
  type Series,
  type slopeFormulas,
} from "./series";
import type { Inference } from "./table";
import { constantAt, contrastsIn, settingsOf, type Varied, type VariedColumns } from "./variables";

/** A table of predictions, comparisons or slopes, as both doors ask for it. */
export interface EffectRequest {
  /** For messages. */
  readonly owner: string;
  readonly estimand: "predictions" | "comparisons" | "slopes";
  /** The default is the rows that were fitted. */
  readonly newdata?: DataFrame | GridSpec;
  readonly variables?: VariedColumns;
  /** The columns to average within, `true` for all the rows together, or nothing for a result in each row. */
  readonly by?: readonly string[] | true;
  /** A column, a number for each row, or `true` for the model's own weights. */
  readonly weights?: string | Float64Array | true;
  readonly type?: string;
  readonly comparison: keyof typeof comparisonKinds;
  readonly slope: keyof typeof slopeFormulas;
  /** `false` asks for no standard errors. */
  readonly vcov?: LabelledMatrix | false;
  readonly inference: Inference;
}

/** As in marginaleffects, a GLM's predictions for single rows are by default made through the link. */
export function throughLink(fit: Fit, request: EffectRequest): EffectRequest | undefined {
  const { estimand, type, by, inference } = request;
  const isUsual = !type && !by && !inference.hypothesis && isCapable(fit, "glm") && !fit.conventions.sumsOfSquares;
  const link = estimand === "predictions" && (type === THROUGH_LINK || isUsual) && inverseLinkOf(fit);
  if (!link) return undefined;
  const transform = (etas: Float64Array): Float64Array => {
    const [means] = computeColumns([link.mean], new Map([[link.eta, etas]]), etas.length);
    return inference.transform?.(means) ?? means;
  };
  return { ...request, type: "link", inference: { ...inference, transform } };
}

/** Refuses standard errors that would leave out uncertainty. Coded blocks cancel from a difference in a linear predictor. */
export function checkCovered(
  fit: Fit,
  request: EffectRequest,
  outcomes: readonly PredictedLevel[],
  varied: readonly string[],
): void {
  if (request.vcov === false || isCapable(fit, "effects")) return;
  const { inBlocks } = modelColumnsOf(fit, []);
  const isLinear = request.estimand === "slopes" ? request.slope.startsWith("dy") : request.comparison === "difference";
  const cancels = outcomes.every(({ quantity }) => quantity.kind === "name") && !varied.some((x) => inBlocks.has(x));
  if (inBlocks.size > 0 && request.estimand !== "predictions" && isLinear && cancels) return;
  const remedy = inBlocks.size > 0 ? "Differences and slopes on the scale of the link have them, and" : "But";
  const { noun, withoutErrors } = fit.conventions;
  const cause = withoutErrors ? `. ${withoutErrors}` : ", whose covariance leaves out part of their uncertainty.";
  const message = `${request.owner} has no standard errors for ${noun}${cause} ${remedy} vcov = FALSE gives the estimates alone.`;
  throw new TildefitError("unsupported", message);
}

/** The series of comparisons or slopes. As in marginaleffects, a level or a binary column has a difference for a slope. */
export function effectSeries(
  request: EffectRequest,
  varied: readonly Varied[],
  outcomes: readonly PredictedLevel[],
  context: Context,
): Series[] {
  const { estimand, comparison, slope, by } = request;
  const makers = varied
    .toSorted((a, b) => (a.column < b.column ? -1 : 1))
    .map((one): ((outcome: PredictedLevel) => Series[]) => {
      if (estimand === "slopes" && !one.levels && !one.given && !one.rule)
        return (outcome) => [slopeSeries(one.column, outcome, slope)];
      const contrasts = contrastsIn(one, context);
      return (outcome) =>
        contrasts.map((contrast) => comparisonSeries(one.column, contrast, outcome, comparison, !!by));
    });
  return by
    ? makers.flatMap((make) => outcomes.flatMap(make))
    : outcomes.flatMap((outcome) => makers.flatMap((make) => make(outcome)));
}

/** Average predictions under each combination of some settings. Those of columns not in `by` are averaged too. */
export function settingSeries(
  varied: readonly Varied[],
  by: readonly string[],
  outcomes: readonly PredictedLevel[],
  context: Context,
): { series: Series[]; settings: Map<string, PlainColumn> } {
  const [listed, averaged] = [true, false].map((isListed) => {
    const columns = varied.filter(({ column }) => by.includes(column) === isListed);
    const grid = crossed(
      columns.map((one) => [one.column, settingsOf(one)]),
      context,
    ) as [string, PlainColumn][];
    const changes = Array.from({ length: grid.length > 0 ? lengthOf(grid[0][1]) : 1 }, (_, row) =>
      grid.map(([column, values]) => [column, constantAt(values, row)] as const),
    );
    return { grid, changes };
  });
  context.allocate(100 * listed.changes.length * averaged.changes.length);
  const each = listed.changes.map((own) => averaged.changes.map((others): Changes => new Map([...own, ...others])));
  const series = outcomes.flatMap((outcome) => each.map((settings, i) => predictionSeries(outcome, settings, i)));
  return { series, settings: new Map(listed.grid) };
}
