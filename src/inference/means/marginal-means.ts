import { quiet, type Context } from "../../context";
import { lengthOf, type Factor } from "../../data/column";
import { takeRows, type DataFrame } from "../../data/frame";
import { countSteps, taskUnderDeadline } from "../../deadline";
import { parseFormula } from "../../design/formula";
import { TildefitError } from "../../errors";
import { isNumber, plus, weigh } from "../../expr/algebra";
import { differentiate } from "../../expr/differentiate";
import { asNumbers, numbers, type PlainColumn } from "../../expr/functions/coerce";
import { namesIn, substitute } from "../../expr/substitute";
import { predictorOf } from "../../families/family";
import { isByLevel, isCapable, type Quantity } from "../../fitted/conventions";
import { predictorsIn } from "../../fitted/delta-method";
import type { Fit, LinearPredictor } from "../../fitted/fit";
import type { MeansMode } from "../../fitted/means-modes";
import { testDf } from "../../fitted/predict";
import { driftOf } from "../../fitted/separation";
import { meanOf } from "../../numeric/samples";
import { sumOfProducts } from "../../numeric/sums";
import { deparse } from "../../parser/deparse";
import { call, name, number, type Expr } from "../../parser/expr";
import type { LabelledMatrix } from "../../results";
import { checkChoice } from "../../suggest";
import type { Task } from "../../task";
import { averagesOf, workingCovariance, type Target } from "../effects/averages";
import { checkPredictor, spreadsOf } from "../effects/columns";
import { crossed, frameOf } from "../effects/grid";
import { completeRows, heldPopulation, withPopulation, type Population } from "../effects/population";
import { effectQuantity, effectTypesOf } from "../effects/prediction-types";
import { NO_CHANGES } from "../effects/scenarios";
import { warnIfExact, type FittedModel } from "../fitted-model";
import { inOrder } from "./contrasts";
import type { Estimand, Means } from "./means";
import { cellCountOf, cellWeights, gridColumnsOf, gridWeights, type GridWeights } from "./reference-grid";
import { scaleOf } from "./scale";

/** Which marginal means to take. */
export interface MeansRequest {
  /** There is a mean for each combination of these columns, and the first varies fastest. */
  readonly specs: readonly string[];
  readonly by: readonly string[];
  readonly at: ReadonlyMap<string, PlainColumn>;
  /** Rows that give the grid its levels, means and weights, in place of those that were fitted. */
  readonly data?: DataFrame;
  /** A `type` of `predict`, or a mode of the kind, to average in place of the linear predictor. */
  readonly mode?: string;
  readonly weights?: GridWeights;
  readonly offset?: number;
  readonly vcov?: LabelledMatrix;
}

/** By default the kind's first mode; or the linear predictor, if the mean follows from it alone; or what `predict` gives. */
function modeOf(fit: Fit, given: string | undefined): MeansMode {
  const [modes, types] = [fit.conventions.meansModes?.(fit) ?? {}, fit.conventions.predictions(fit)];
  const { link, response } = types;
  const isOfLink = link && response && !isByLevel(response) && predictorsIn(fit, response).join() === "0";
  const names = [...Object.keys(modes), ...(isOfLink ? ["link"] : []), ...effectTypesOf(fit)];
  const mode =
    given === "link" || given === "response" ? given : checkChoice("mode", given ?? names[0], [...new Set(names)]);
  if (modes[mode]) return modes[mode];
  const quantity = effectQuantity(fit, mode);
  const isLink = !isByLevel(quantity) && quantity.kind === "name" && quantity.name === predictorOf(0).name;
  return { quantity, heading: isByLevel(quantity) ? "prob" : undefined, scale: isLink ? scaleOf(fit) : undefined };
}

const exprsOf = (quantity: Quantity): readonly Expr[] => (isByLevel(quantity) ? quantity.exprs : [quantity]);

const withoutBlocks = (fit: Fit): Fit => ({
  ...fit,
  predictors: fit.predictors.map((predictor) => ({ ...predictor, blocks: undefined })),
});

/** Random effects are at zero, and absorbed ones at their mean over the levels, as any other factor is. */
function meanOfBlocks({ blocks = [] }: LinearPredictor): number {
  const absorbed = blocks.filter(({ unknown }) => unknown !== 0);
  if (absorbed.some(({ times }) => times !== undefined)) {
    throw new TildefitError("unsupported", "Marginal means are not available for a model with absorbed slopes.");
  }
  return absorbed.reduce((sum, { effects }) => sum + meanOf(effects.filter(Number.isFinite)), 0);
}

/** As in emmeans, an offset that is not in the formula is held at its mean, unless `at` sets its columns. */
function* heldOffset(
  fit: Fit,
  { offset, at }: MeansRequest,
  population: Population | undefined,
): Task<number | undefined> {
  if (offset !== undefined && !Number.isFinite(offset)) {
    throw new TildefitError("bad-argument", `offset must be a finite number, not ${offset}.`);
  }
  const expr = fit.frame.numbers[fit.predictors[0].offset ?? -1]?.expr;
  if (offset !== undefined || !expr || !population || /\boffset\(/.test(fit.formula)) return offset;
  return [...namesIn(expr)].some((column) => at.has(column))
    ? undefined
    : (yield* spreadsOf(population, [expr]))[0].mean;
}

/**
 * A difference can be estimable where its means are not. So the first linear predictor ignores its aliased columns, and
 * a further one, the last, measures how much a row depends on them.
 */
function withAliasing(fit: Fit): Fit | undefined {
  const [first, ...others] = fit.predictors;
  if (!first.undetermined || first.separation) return undefined;
  const measure = { design: first.design, names: [], basis: { ...first.basis, columns: [first.undetermined] } };
  return {
    ...fit,
    predictors: [{ ...first, undetermined: undefined }, ...others, measure],
    workingCoefficients: Float64Array.of(...fit.workingCoefficients, 1),
  };
}

/** emmeans refers these families to the normal, though their dispersion is estimated. */
const ASYMPTOTIC = /^(quasi|inverse\.gaussian)/;

const degreesOfFreedomOf =
  (fit: Fit) =>
  (gradient: Float64Array): number =>
    fit.conventions.degreesOfFreedom?.(fit, gradient) ??
    fit.conventions.meansDf?.(fit) ??
    (ASYMPTOTIC.test(fit.family.name) ? Infinity : testDf(fit));

/** Columns of the grid: the mean that a cell belongs to, its weight there, and which of the quantities it has. */
const [MEAN, WEIGHT, QUANTITY] = ["(mean)", "(weight)", "(quantity)"];

/** The weighted average over the cells of each mean, and its gradient. */
function* estimandsOf(
  fit: Fit,
  quantities: readonly Expr[],
  isLinear: boolean,
  grid: DataFrame,
  vcov: LabelledMatrix | undefined,
  context: Context,
): Task<Estimand[]> {
  const extended = isLinear ? withAliasing(fit) : undefined;
  const value: Target = (scenarios) =>
    quantities
      .map((own, k) => weigh(scenarios.column(call("==", name(QUANTITY), number(k))), scenarios.under(NO_CHANGES, own)))
      .reduce(plus);
  const dependence: Target = (scenarios) => scenarios.under(NO_CHANGES, predictorOf(fit.predictors.length));
  const rows = completeRows(fit, grid, quantities, quiet(context));
  if (rows.kept.length < grid.rowCount) {
    throw new TildefitError(
      "bad-data",
      'The terms of the model are not defined at some values of the grid. Give others in "at".',
    );
  }
  const { levels } = grid.columnAt(grid.names.indexOf(MEAN)) as Factor;
  const size = fit.workingCoefficients.length;
  context.allocate(3 * levels.length * size);
  const { cells, averages } = yield* averagesOf(
    extended ?? fit,
    heldPopulation(rows, context),
    extended ? [value, dependence] : [value],
    { by: [{ label: MEAN, expr: name(MEAN), levels }], weights: name(WEIGHT) },
  );
  const [{ values, jacobian }, aliasing] = averages;
  const hasErrors = fit.covariance.length > 0 && fit.dispersion !== 0;
  const covariance = hasErrors ? workingCovariance(fit, vcov) : undefined;
  const absorbed = isCapable(fit, "effects") ? 0 : isLinear ? 1 : NaN;
  const unknown = new Float64Array(size).fill(NaN);
  const estimands = levels.map((): Estimand => ({
    value: NaN,
    gradient: unknown,
    covariances: unknown,
    aliasing: 0,
    drift: 0,
    absorbed,
  }));
  const way = Float64Array.from(driftOf(fit));
  cells.forEach((cell, row) => {
    countSteps(size * size);
    const gradient = jacobian.subarray((row * jacobian.length) / cells.length).subarray(0, size);
    const covariances = covariance
      ? gradient.map((_, j) => sumOfProducts(covariance, j * size, gradient, 0, size))
      : unknown;
    estimands[cell] = {
      value: values[row],
      gradient,
      covariances,
      aliasing: aliasing?.values[row] ?? 0,
      drift: sumOfProducts(gradient, 0, way, 0, size),
      absorbed,
    };
  });
  return estimands;
}

function warnOfInteractions(fit: Fit, shown: readonly string[], averaged: readonly string[], context: Context): void {
  const { frame, predictors } = fit;
  const involved = predictors[0].design.columns.some(({ numbers, factors }) => {
    const slots = [...numbers.map((slot) => frame.numbers[slot]), ...factors.map((slot) => frame.factors[slot])];
    const read = new Set(slots.flatMap(({ expr }) => [...namesIn(expr)]));
    return shown.length > 0 && shown.every((column) => read.has(column)) && averaged.some((column) => read.has(column));
  });
  if (involved)
    context.warn("inference", `The means of ${shown.join(" and ")} average over an interaction, and may mislead.`);
}

/** The fit with its offset at one value, and each quantity with that and the absorbed effects added to its linear predictors. */
function* heldConstant(
  given: Fit,
  quantity: Quantity,
  request: MeansRequest,
  population: Population | undefined,
): Task<{ fit: Fit; quantities: Expr[] }> {
  const [fit, shifts] = [withoutBlocks(given), given.predictors.map(meanOfBlocks)];
  const offset = yield* heldOffset(fit, request, population);
  shifts[0] += offset ?? 0;
  const etas = new Map(shifts.map((shift, k) => [predictorOf(k).name, plus(predictorOf(k), number(shift))]));
  const quantities = exprsOf(quantity).map((expr) => substitute(expr, etas));
  if (offset === undefined) return { fit, quantities };
  const [first] = fit.predictors;
  const held = { ...first, offset: undefined, design: { ...first.design, offset: undefined } };
  return { fit: { ...fit, predictors: fit.predictors.with(0, held) }, quantities };
}

/** Marginal means on a grid whose levels and covariates come from `population`. */
export function* meansOver(
  given: Fit,
  request: MeansRequest,
  population: Population | undefined,
  context: Context,
): Task<Means> {
  const { quantity, heading = "emmean", column, scale } = modeOf(given, request.mode);
  const isLinear = !isByLevel(quantity) && isNumber(differentiate(quantity, predictorOf(0).name), 1);
  const { fit, quantities } = yield* heldConstant(
    given.conventions.forMeans?.(given) ?? given,
    quantity,
    request,
    population,
  );
  const columns = yield* gridColumnsOf(fit, quantities, request.at, population);
  // Where each level of the response has a probability, the response is a column too, and is never averaged over.
  const response = isByLevel(quantity)
    ? [{ name: column ?? deparse(parseFormula(fit.formula).response!), values: inOrder(quantity.levels) }]
    : [];
  const [all, { specs, by }] = [[...columns, ...response], request];
  const names = all.map((column) => column.name);
  const wanted = [...specs.filter((column) => !by.includes(column)), ...by, ...response.map((column) => column.name)];
  const shown = [...new Set(wanted)].map((column) => all[names.indexOf(checkPredictor(column, names))]);
  const averaged = columns.filter((column) => !shown.includes(column));

  // The first column varies fastest, so that the cells go round the means in order.
  const lastFirst = [...shown, ...averaged].reverse();
  const cells = crossed(
    lastFirst.map((column) => [column.name, column.values]),
    context,
  ).reverse();
  const method = checkChoice("weights", request.weights ?? "equal", gridWeights);
  const weights = yield* cellWeights(method, columns, averaged, frameOf(cells, cellCountOf(all)), population);
  const firstCells = [...Array(cellCountOf(shown)).keys()];
  const labels = shown.map((column, j) => [column.name, takeRows(cells[j][1] as PlainColumn, firstCells)] as const);
  const mean = inOrder(Array.from(weights, (_, cell) => String(cell % firstCells.length)));
  const level =
    response.length > 0
      ? asNumbers(cells[shown.indexOf(response[0])][1]).map((code) => code - 1)
      : weights.map(() => 0);
  const grid = frameOf([...cells, [MEAN, mean], [WEIGHT, numbers(weights)], [QUANTITY, numbers(level)]]);

  const averagedOver = averaged.filter(({ values }) => lengthOf(values) > 1).map((column) => column.name);
  warnOfInteractions(fit, wanted, averagedOver, context);
  warnIfExact([fit], context);
  return {
    estimands: yield* estimandsOf(fit, quantities, isLinear, grid, request.vcov, context),
    labels: new Map<string, PlainColumn>(labels.length > 0 ? labels : [["1", inOrder(["overall"])]]),
    heading,
    scale,
    averagedOver,
    inference: {
      by: [...by, ...response.map((column) => column.name).filter((column) => ![...specs, ...by].includes(column))],
    },
    degreesOfFreedom: degreesOfFreedomOf(given),
  };
}

/** Predictions averaged over a reference grid (Searle, Speed and Milliken, 1980). */
export function* marginalMeans(model: FittedModel, request: MeansRequest, context: Context): Task<Means> {
  const [{ fit, origin }, { data, mode, weights = "equal" }] = [model, request];
  const over = (population?: Population): Task<Means> => meansOver(fit, request, population, context);
  if (origin && !data) return yield* withPopulation(model, [], "emmeans", context, over);
  const read = [...exprsOf(modeOf(fit, mode).quantity), ...(weights === "equal" ? [] : [name("weight")])];
  const rows = data && completeRows(withoutBlocks(fit), data, read, context);
  if (rows?.kept.length === 0) throw new TildefitError("bad-data", "data has no complete rows.");
  return yield* taskUnderDeadline(context, over(rows && heldPopulation(rows, context)));
}
