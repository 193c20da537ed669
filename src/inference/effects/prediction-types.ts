import { TildefitError } from "../../errors";
import { namesIn, substitute } from "../../expr/substitute";
import { stepOf } from "../../families/distribution";
import { expansionOf } from "../../families/expansion";
import { isByLevel, type Quantity } from "../../fitted/conventions";
import type { Fit } from "../../fitted/fit";
import { predictedBy } from "../../fitted/predict";
import { fittedFormula } from "../../fitted/row-distributions";
import { number, type Expr } from "../../parser/expr";
import { checkChoice } from "../../suggest";
import type { FittedModel } from "../fitted-model";
import { modelColumnsOf, type ModelColumns } from "./columns";
import type { GridSpec } from "./grid";
import type { PredictedLevel } from "./series";

/** The type whose intervals are taken on the scale of the link, and so stay within the range of the mean. */
export const THROUGH_LINK = "invlink(link)";

/** The mean and its one linear predictor, if it is a function of nothing else. */
export function inverseLinkOf(fit: Fit): { mean: Expr; eta: string } | undefined {
  const { link, response } = fit.conventions.predictions(fit);
  if (!link || !response || isByLevel(link) || isByLevel(response) || link.kind !== "name") return undefined;
  return [...namesIn(response)].join() === link.name ? { mean: response, eta: link.name } : undefined;
}

const isProbability = (quantity: Quantity): boolean => isByLevel(quantity) && !quantity.likeliest;

/** The types of prediction that have effects. */
export const effectTypesOf = (fit: Fit): string[] => [
  ...Object.keys(fit.conventions.predictions(fit)),
  ...(fit.family.cdf ? ["quantile"] : []),
];

/** What one of them means. As in `predict`, the quantile is the median. */
export function effectQuantity(fit: Fit, type: string): Quantity {
  if (type !== "quantile") return predictedBy(fit, type);
  const formula = !stepOf(fit.family) && expansionOf(fit.family).quantile;
  if (formula) return substitute(fittedFormula(fit)(formula), new Map([[".p", number(0.5)]]));
  const message = `Effects on a quantile need a continuous response and a formula for it, which the ${fit.family.name} family lacks.`;
  throw new TildefitError("unsupported", message);
}

/** What a type of prediction gives. The default is the mean, or else the first type that has a value for each level. */
export function outcomesOf(fit: Fit, type?: string): { type: string; outcomes: PredictedLevel[] } {
  const quantities = fit.conventions.predictions(fit);
  const types = Object.keys(quantities);
  const usual =
    "response" in quantities ? "response" : (types.find((key) => isProbability(quantities[key])) ?? types[0]);
  const chosen = checkChoice("type", type ?? usual, effectTypesOf(fit));
  const own = effectQuantity(fit, chosen);
  const outcomes = isByLevel(own)
    ? own.exprs.map((quantity, i) => ({ group: own.levels[i], quantity }))
    : [{ quantity: own }];
  return { type: chosen, outcomes };
}

/** The raw columns that a type of prediction reads. */
export function predictorColumnsOf(fit: Fit, type?: string): ModelColumns {
  const quantities = outcomesOf(fit, type).outcomes.map(({ quantity }) => quantity);
  return modelColumnsOf(fit, quantities);
}

export const inputSlot = ({ frame }: Fit, input: string): number =>
  frame.inputs.find((own) => own.name === input)?.slot ?? -1;

/** As in marginaleffects, a grid also holds the response, if the rows are at hand. */
export function heldColumnsOf(model: FittedModel, columns = predictorColumnsOf(model.fit)): ModelColumns {
  const response = model.origin?.prepared && model.fit.frame.numbers[inputSlot(model.fit, "y")]?.expr;
  if (response?.kind !== "name" || columns.all.includes(response.name)) return columns;
  return { ...columns, all: [...columns.all, response.name], response: response.name };
}

/** Whether a grid gives values to all that a model reads, and so needs no rows. */
export const isComplete = (model: FittedModel, { values, type }: GridSpec): boolean =>
  type !== "counterfactual" &&
  heldColumnsOf(model).all.every((column) => values.has(column)) &&
  [...values.values()].every((own) => typeof own !== "function");
