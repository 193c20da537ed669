import type { Context } from "../../context";
import { lengthOf, takeNumbers } from "../../data/column";
import { DataFrame } from "../../data/frame";
import { taskUnderDeadline } from "../../deadline";
import { TildefitError } from "../../errors";
import { numbers, type PlainColumn } from "../../expr/functions/coerce";
import { computeColumns } from "../../expr/machine";
import { namesIn } from "../../expr/substitute";
import { isByLevel, isCapable, type Quantity } from "../../fitted/conventions";
import type { Fit } from "../../fitted/fit";
import { name, type Expr } from "../../parser/expr";
import type { LabelledMatrix } from "../../results";
import { checkChoice } from "../../suggest";
import type { Task } from "../../task";
import type { FittedModel } from "../fitted-model";
import { averagedTable, type TableSpec } from "./averaged";
import { workingCovariance, type Target } from "./averages";
import { byRowTable, type ListedRows } from "./by-row";
import { checkPredictor, modelColumnsOf, type ModelColumns } from "./columns";
import { crossed, gridOf, type GridSpec } from "./grid";
import { completeRows, heldPopulation, heldRowsOf, withColumn, withPopulation, type Population } from "./population";
import { NO_CHANGES, type Changes } from "./scenarios";
import {
  comparisonSeries,
  predictionSeries,
  predictionUnder,
  slopeSeries,
  type comparisonKinds,
  type PredictedLevel,
  type Series,
  type slopeFormulas,
} from "./series";
import type { EffectTable, Inference } from "./table";
import { constantAt, contrastsIn, settingsOf, variedColumnsOf, type Varied, type VariedColumns } from "./variables";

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

/** The type whose intervals are taken on the scale of the link, and so stay within the range of the mean. */
export const THROUGH_LINK = "invlink(link)";

/** The mean and its one linear predictor, if it is a function of nothing else. */
export function inverseLinkOf(fit: Fit): { mean: Expr; eta: string } | undefined {
  const { link, response } = fit.conventions.predictions(fit);
  if (!link || !response || isByLevel(link) || isByLevel(response) || link.kind !== "name") return undefined;
  return [...namesIn(response)].join() === link.name ? { mean: response, eta: link.name } : undefined;
}

const isProbability = (quantity: Quantity): boolean => isByLevel(quantity) && !quantity.likeliest;

/** What a type of prediction gives. The default is the mean, or else the first type that has a value for each level. */
export function outcomesOf(fit: Fit, type?: string): { type: string; outcomes: PredictedLevel[] } {
  const quantities = fit.conventions.predictions(fit);
  const types = Object.keys(quantities);
  const usual =
    "response" in quantities ? "response" : (types.find((key) => isProbability(quantities[key])) ?? types[0]);
  const chosen = checkChoice("type", type ?? usual, types);
  const own = quantities[chosen];
  const outcomes = isByLevel(own)
    ? own.exprs.map((quantity, i) => ({ group: own.levels[i], quantity }))
    : [{ quantity: own }];
  return { type: chosen, outcomes };
}

/** As in marginaleffects, a GLM's predictions for single rows are by default made through the link. */
function throughLink(fit: Fit, request: EffectRequest): EffectRequest | undefined {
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
function checkCovered(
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
  const message =
    `${request.owner} has no standard errors for ${fit.conventions.noun}, whose covariance leaves out part of their ` +
    `uncertainty. ${remedy} vcov = FALSE gives the estimates alone.`;
  throw new TildefitError("unsupported", message);
}

/** The rows with their weights as a column, and the expression of those weights. */
function weighed(fit: Fit, { weights }: EffectRequest, rows?: ListedRows): { rows?: ListedRows; weights?: Expr } {
  if (weights === true) return { rows, weights: fit.frame.numbers[inputSlot(fit, "weight")]?.expr };
  if (typeof weights !== "object") return { rows, weights: weights === undefined ? weights : name(weights) };
  if (!rows) throw new TildefitError("unsupported", "These rows are not in memory, so wts must name a column.");
  if (weights.length !== rows.shown.rowCount)
    throw new TildefitError("bad-argument", `wts has ${weights.length} values, for ${rows.shown.rowCount} rows.`);
  const column = numbers(rows.kept ? takeNumbers(weights, rows.kept) : weights);
  return { rows: { ...rows, data: withColumn(rows.data, "(wts)", column) }, weights: name("(wts)") };
}

const inputSlot = ({ frame }: Fit, input: string): number => frame.inputs.find((own) => own.name === input)?.slot ?? -1;

function newRows(fit: Fit, shown: DataFrame, outcomes: readonly PredictedLevel[], context: Context): ListedRows {
  if (shown.rowCount === 0) throw new TildefitError("no-rows", "newdata has no rows.");
  return {
    ...completeRows(
      fit,
      shown,
      outcomes.map(({ quantity }) => quantity),
      context,
    ),
    shown,
  };
}

/** The series of comparisons or slopes. As in marginaleffects, a level or a binary column has a difference for a slope. */
function effectSeries(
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
function settingSeries(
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

const baseline = ({ labels }: Series, outcomes: readonly PredictedLevel[]): Target =>
  predictionUnder(NO_CHANGES)(outcomes.find(({ group }) => group === labels.group)!.quantity);

/** The table of a request, with the model's `own` rows open if it needs them. */
function* tableOn(
  model: FittedModel,
  request: EffectRequest,
  own: Population | undefined,
  context: Context,
): Task<EffectTable> {
  const { fit } = model;
  const { owner, estimand, newdata, vcov, inference } = request;
  const { outcomes } = outcomesOf(fit, request.type);
  const columns = modelColumnsOf(
    fit,
    outcomes.map(({ quantity }) => quantity),
  );
  const isEffect = estimand !== "predictions";
  const variables =
    request.variables ?? new Map(isEffect ? columns.regressors.map((column) => [column, undefined]) : []);
  if (isEffect && variables.size === 0)
    throw new TildefitError("bad-argument", `${owner} needs a model with a predictor.`);
  checkCovered(fit, request, outcomes, [...variables.keys()]);
  // A grid may also hold a column to average within, or to weigh by.
  const readable = [
    ...gridColumnsOf(model, columns).all,
    ...[request.by, request.weights].flat().filter((x) => typeof x === "string"),
  ];
  if (newdata && !(newdata instanceof DataFrame))
    for (const column of newdata.values.keys()) checkPredictor(column, readable);

  const data =
    newdata &&
    (newdata instanceof DataFrame ? newdata : yield* gridOf(newdata, gridColumnsOf(model, columns), own, context));
  const held = heldRowsOf(model);
  const { rows, weights } = weighed(
    fit,
    request,
    data ? newRows(fit, data, outcomes, context) : held && { ...held, shown: held.data },
  );
  const population = rows ? heldPopulation(rows, context) : own!;
  const varied = yield* variedColumnsOf(model, variables, columns, own ?? population);
  const covariance = vcov === false ? undefined : workingCovariance(fit, vcov);
  const evaluation = (series: readonly Series[]): TableSpec => ({ fit, series, covariance, inference });

  if (request.by) {
    const lacking = rows ? rows.shown.rowCount - rows.chunk.length : 0;
    if (rows?.chunk.length === 0) throw new TildefitError("no-rows", "Every row of newdata has a missing value.");
    if (lacking > 0) context.warn("coercion", `${lacking} of the new rows have missing values, and are not averaged.`);
    const listed = request.by !== true ? request.by : isEffect ? [] : [...variables.keys()];
    const by = [...new Set(listed)].filter((column) => column !== "group" || outcomes[0].group === undefined);
    const { series, settings } = isEffect
      ? { series: effectSeries(request, varied, outcomes, context), settings: new Map() }
      : settingSeries(varied, by, outcomes, context);
    return yield* averagedTable(evaluation(series), population, { by, settings, weights }, context);
  }
  if (isEffect) {
    const extras = new Map<string, (series: Series) => Target>([
      ["predicted_lo", (one) => one.targets.low ?? baseline(one, outcomes)],
      ["predicted_hi", (one) => one.targets.high ?? baseline(one, outcomes)],
      ["predicted", (one) => baseline(one, outcomes)],
    ]);
    return yield* byRowTable(evaluation(effectSeries(request, varied, outcomes, context)), rows!, extras, context);
  }
  const values = new Map(varied.map((one) => [one.column, settingsOf(one)]));
  const all = gridColumnsOf(model, columns).all.filter((x) => columns.all.includes(x) || rows!.shown.names.includes(x));
  const grid =
    values.size > 0 && (yield* gridOf({ values, type: "counterfactual" }, { ...columns, all }, population, context));
  const series = outcomes.map((outcome) => predictionSeries(outcome, [NO_CHANGES]));
  return yield* byRowTable(
    evaluation(series),
    grid ? newRows(fit, grid, outcomes, context) : rows!,
    new Map(),
    context,
  );
}

/** As in marginaleffects, a grid also holds the response, if the rows are at hand. */
export function gridColumnsOf(
  model: FittedModel,
  columns = modelColumnsOf(
    model.fit,
    outcomesOf(model.fit).outcomes.map(({ quantity }) => quantity),
  ),
): ModelColumns {
  const response = model.origin?.prepared && model.fit.frame.numbers[inputSlot(model.fit, "y")]?.expr;
  if (response?.kind !== "name" || columns.all.includes(response.name)) return columns;
  return { ...columns, all: [...columns.all, response.name], response: response.name };
}

/** Whether a grid gives values to all that a model reads, and so needs no rows. */
export const isComplete = (model: FittedModel, { values, type }: GridSpec): boolean =>
  type !== "counterfactual" &&
  gridColumnsOf(model).all.every((column) => values.has(column)) &&
  [...values.values()].every((own) => typeof own !== "function");

export function* effectTable(model: FittedModel, asked: EffectRequest, context: Context): Task<EffectTable> {
  const linked = throughLink(model.fit, asked);
  const request = linked ?? asked;
  const { owner, estimand, newdata, variables, by, weights } = request;
  const type = linked ? THROUGH_LINK : outcomesOf(model.fit, request.type).type;
  if (!newdata && !by && model.origin && !model.origin.prepared) {
    const message = `${owner} gives a result for each row, and these are not in memory. Give it newdata, or average them.`;
    throw new TildefitError("no-rows", message);
  }
  const hasRows = newdata instanceof DataFrame || (newdata && isComplete(model, newdata));
  const variesNone = estimand === "predictions" && !variables;
  const named = newdata ? [] : [...(Array.isArray(by) ? by : []), ...(typeof weights === "string" ? [weights] : [])];
  const isLevel = (column: string): boolean =>
    column === "group" && outcomesOf(model.fit, request.type).outcomes.length > 1;
  const further = named.filter(
    (column) => !isLevel(column) && !model.fit.frame.columns.some((raw) => raw.name === column),
  );
  const table = yield* hasRows && (variesNone || !model.origin)
    ? taskUnderDeadline(context, tableOn(model, request, undefined, context))
    : withPopulation(model, further, owner, context, (own) => tableOn(model, request, own, context));
  return Object.assign(table, { type });
}
