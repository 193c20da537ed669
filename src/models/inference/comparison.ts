import type { Context, ContextOptions } from "../../context";
import { rightSideOf, type Formula } from "../../design/formula";
import { TildefitError } from "../../errors";
import { checkComparable, likelihoodRatios, mismatchOf, waldComparison } from "../../inference/comparison";
import { checkMaximum } from "../../inference/fitted-model";
import { tableOf } from "../../inference/table";
import { number } from "../../parser/expr";
import type { Printed } from "../../report/printing";
import type { LabelledMatrix } from "../../results";
import { checkChoice } from "../../suggest";
import { runSync } from "../../task";
import type { Model } from "../model";
import { byMaximumLikelihood, restrictedMismatch } from "./mixed-tests";
import {
  checkedContext,
  formulaLines,
  formulaOf,
  formulaSides,
  listOfModels,
  printedMatrix,
  refitted,
  testTable,
  type Models,
  type TestTable,
} from "./support";

/** The lines of a heading that number the models. */
export function modelLines(models: readonly Model[]): string {
  const width = String(models.length).length;
  return models.map((model, i) => `Model ${String(i + 1).padStart(width)}: ${formulaLines(model)}`).join("\n");
}

/** A model's formula with only intercepts, and any random effects. */
function withoutTerms(model: Model): Formula {
  const [formula, right] = [formulaOf(model), number(1)];
  if (model.fit.random && model.origin) {
    const { split, join } = formulaSides(model);
    const written = model.origin.terms.slice(0, split(formula, model).length);
    return join(
      formula,
      written.map((side) => rightSideOf({ ...side, terms: [], intercept: true })),
    );
  }
  return { response: formula.response, right, parameters: formula.parameters?.map(({ name }) => ({ name, right })) };
}

/** The models to compare. One alone is compared with the model that has no terms. */
function pairedUp(models: readonly Model[], purpose: string, context: Context): readonly Model[] {
  const [model] = models;
  const all =
    models.length > 1 ? models : [model, runSync(refitted(model, withoutTerms(model), purpose, context, true))];
  checkComparable(all);
  return all;
}

export function likelihoodRatioTable(given: readonly Model[], context: Context): TestTable {
  const paired = pairedUp(given, "lrtest()", context);
  const models = restrictedMismatch(paired)
    ? paired.map((model) => runSync(byMaximumLikelihood(model, "lrtest()", context)))
    : paired;
  for (const { fit } of models) checkMaximum(fit, "lrtest()");
  const caveats = models.flatMap((model) =>
    models.flatMap((other) => model.modelKind.irregularRatio?.(model, other) ?? []),
  );
  for (const caveat of new Set(caveats)) context.warn("inference", caveat);
  return testTable(["Likelihood ratio test\n", modelLines(models)], likelihoodRatios(models, context));
}

/** Likelihood-ratio tests of nested models of any kind, each against the one before it. */
export function lrtest(models: Models, options: ContextOptions = {}): TestTable {
  const list = listOfModels(models);
  return likelihoodRatioTable(list, checkedContext("lrtest", list, options, []));
}

/** The options of `waldtest`. */
export interface WaldTestOptions extends ContextOptions {
  /** The default is `"F"` for linear models and GLMs. */
  readonly test?: "F" | "Chisq";
  /** The covariance of the larger model, or a function that gives it, such as `vcovHC`. */
  readonly vcov?: LabelledMatrix | ((model: Model) => LabelledMatrix);
}

export function waldTable(given: readonly Model[], { test, vcov }: WaldTestOptions, context: Context): TestTable {
  const models = pairedUp(given, "waldtest()", context);
  if (models.length > 2 && typeof vcov === "object") {
    throw new TildefitError("bad-argument", "For more than two models, vcov must be a function, such as vcovHC.");
  }
  const fits = models.map(({ fit }) => fit);
  const standard = fits[0].conventions.waldTestIsF ? "F" : "Chisq";
  const table = waldComparison(fits, checkChoice("test", test ?? standard, ["F", "Chisq"] as const), (i) =>
    typeof vcov === "function" ? vcov(models[i]) : vcov,
  );
  return testTable(["Wald test\n", modelLines(models)], table);
}

/** Wald tests of nested models, each against the one before it. With a robust `vcov`, they are robust too. */
export function waldtest(models: Models, options: WaldTestOptions = {}): TestTable {
  const list = listOfModels(models);
  return waldTable(list, options, checkedContext("waldtest", list, options, ["test", "vcov"]));
}

/** The options of `AIC` and `BIC`. */
export interface CriterionOptions extends ContextOptions {
  /** A name for each model's row. */
  readonly names?: readonly string[];
}

/** Minus twice each model's log-likelihood, plus `penalty` for each parameter. */
export function criterionTable(
  heading: string,
  models: readonly Model[],
  penalty: (model: Model) => number,
  rows: readonly string[] | undefined,
  context: Context,
): Printed<LabelledMatrix> {
  if (rows && rows.length !== models.length)
    throw new TildefitError("bad-argument", "names needs a name for each model.");
  const mismatch = mismatchOf(models) ?? restrictedMismatch(models);
  if (mismatch) context.warn("inference", `These values of ${heading} cannot be compared. ${mismatch}`);
  const dfs = models.map(({ goodness }) => goodness.df);
  const criteria = models.map((model, i) => penalty(model) * dfs[i] - 2 * model.logLik);
  return printedMatrix(
    tableOf(rows ?? models.map((_, i) => String(i + 1)), [
      ["df", dfs],
      [heading, criteria],
    ]),
  );
}

/** Akaike's criterion of several models, with their numbers of parameters. For one model, read its `aic`. */
export function AIC(models: Models, options: CriterionOptions & { readonly k?: number } = {}): Printed<LabelledMatrix> {
  const list = listOfModels(models);
  const context = checkedContext("AIC", list, options, ["names", "k"]);
  return criterionTable("AIC", list, () => checkPenalty(options.k), options.names, context);
}

/** Schwarz's criterion of several models, with their numbers of parameters. For one model, read its `bic`. */
export function BIC(models: Models, options: CriterionOptions = {}): Printed<LabelledMatrix> {
  const list = listOfModels(models);
  const context = checkedContext("BIC", list, options, ["names"]);
  return criterionTable("BIC", list, ({ nobs }) => Math.log(nobs), options.names, context);
}

/** AIC's penalty for a parameter, by default 2. */
export function checkPenalty(k = 2): number {
  if (Number.isFinite(k) && k >= 0) return k;
  throw new TildefitError("bad-argument", `k must be a number from 0, not ${k}.`);
}
