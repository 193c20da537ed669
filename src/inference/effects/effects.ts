import type { Context } from "../../context";
import { takeNumbers } from "../../data/column";
import { DataFrame } from "../../data/frame";
import { taskUnderDeadline } from "../../deadline";
import { TildefitError } from "../../errors";
import { numbers } from "../../expr/functions/coerce";
import type { Fit } from "../../fitted/fit";
import { name, type Expr } from "../../parser/expr";
import type { Task } from "../../task";
import type { FittedModel } from "../fitted-model";
import { averagedTable, type TableSpec } from "./averaged";
import { workingCovariance, type Target } from "./averages";
import { byRowTable, type ListedRows } from "./by-row";
import { checkPredictor } from "./columns";
import { gridOf } from "./grid";
import { completeRows, heldPopulation, heldRowsOf, withColumn, withPopulation, type Population } from "./population";
import { heldColumnsOf, inputSlot, isComplete, outcomesOf, predictorColumnsOf, THROUGH_LINK } from "./prediction-types";
import { checkCovered, effectSeries, settingSeries, throughLink, type EffectRequest } from "./request";
import { NO_CHANGES } from "./scenarios";
import { predictionSeries, predictionUnder, type PredictedLevel, type Series } from "./series";
import type { EffectTable } from "./table";
import { settingsOf, variedColumnsOf } from "./variables";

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

function newRows(fit: Fit, shown: DataFrame, outcomes: readonly PredictedLevel[], context: Context): ListedRows {
  if (shown.rowCount === 0) throw new TildefitError("no-rows", "newdata has no rows.");
  const quantities = outcomes.map(({ quantity }) => quantity);
  return { ...completeRows(fit, shown, quantities, context), shown };
}

/** Averages are always taken within their own labels, which `by` may name too. */
function isLabel(fit: Fit, { estimand, type }: EffectRequest, column: string): boolean {
  if (column === "group") return outcomesOf(fit, type).outcomes[0].group !== undefined;
  return estimand !== "predictions" && (column === "term" || column === "contrast");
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
  const columns = predictorColumnsOf(fit, request.type);
  const isEffect = estimand !== "predictions";
  const variables =
    request.variables ?? new Map(isEffect ? columns.regressors.map((column) => [column, undefined]) : []);
  if (isEffect && variables.size === 0)
    throw new TildefitError("bad-argument", `${owner} needs a model with a predictor.`);
  checkCovered(fit, request, outcomes, [...variables.keys()]);
  // A grid may also hold a column to average within, or to weigh by.
  const readable = [
    ...heldColumnsOf(model, columns).all,
    ...[request.by, request.weights].flat().filter((x) => typeof x === "string"),
  ];
  if (newdata && !(newdata instanceof DataFrame))
    for (const column of newdata.values.keys()) checkPredictor(column, readable);

  const data =
    newdata &&
    (newdata instanceof DataFrame ? newdata : yield* gridOf(newdata, heldColumnsOf(model, columns), own, context));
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
    const by = [...new Set(listed)].filter((column) => !isLabel(fit, request, column));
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
  const all = heldColumnsOf(model, columns).all.filter((x) => columns.all.includes(x) || rows!.shown.names.includes(x));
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
  const further = named.filter(
    (column) => !isLabel(model.fit, request, column) && !model.fit.frame.columns.some((raw) => raw.name === column),
  );
  const table = yield* hasRows && (variesNone || !model.origin)
    ? taskUnderDeadline(context, tableOn(model, request, undefined, context))
    : withPopulation(model, further, owner, context, (own) => tableOn(model, request, own, context));
  return Object.assign(table, { type });
}
