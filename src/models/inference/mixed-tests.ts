import { quiet, type Context } from "../../context";
import { TildefitError } from "../../errors";
import { checkTypeThree } from "../../inference/anova";
import { likelihoodRatios } from "../../inference/comparison";
import { originOf, withRows } from "../../inference/fitted-model";
import { fTable, marginalContrasts, sequentialContrasts } from "../../inference/mixed/f-tests";
import { fittedTerms } from "../../inference/model-terms";
import { tableOf } from "../../inference/table";
import { columnsOf } from "../../report/matrices";
import type { Task } from "../../task";
import { fitModel } from "../kind";
import type { Model } from "../model";
import type { ModelRequest } from "../request";
import { changedCall } from "../update";
import { formulaLines, testTable, type TestTable } from "./support";

/** Restricted likelihoods are those of different residuals if the fixed effects differ. */
export function restrictedMismatch(models: readonly Model[]): string | undefined {
  const fixedOf = ({ fit }: Model): string => `${fit.random?.reml === true} ${fit.coefficients.names.toSorted()}`;
  if (!models.some(({ fit }) => fit.random?.reml) || new Set(models.map(fixedOf)).size === 1) return undefined;
  return "A REML fit compares only with another of the same fixed effects. Fit them with REML = FALSE.";
}

/** The model itself, or in place of a REML fit the fit by maximum likelihood. */
export function* byMaximumLikelihood(model: Model, purpose: string, context: Context): Task<Model> {
  if (!model.fit.random?.reml) return model;
  originOf(model, `${purpose} refits by maximum likelihood, and so`);
  const request = model.request as ModelRequest;
  const call = changedCall(request.call, request.formula, [], new Map([["REML", "FALSE"]]), context);
  return yield* fitModel(
    { ...request, call, settings: { ...request.settings, reml: false, trace: undefined } },
    quiet(context),
  );
}

/** lmerTest's `anova` of one linear mixed model. Type III, the default, is not defined with aliased columns. */
export function* satterthwaiteTable(model: Model, given: number | undefined, context: Context): Task<TestTable> {
  const { fit } = model;
  const type = given ?? (fit.coefficients.values.some(Number.isNaN) ? 2 : 3);
  if (type !== 1 && type !== 2 && type !== 3)
    throw new TildefitError("bad-argument", `type must be 1, 2 or 3, not ${type}.`);
  const terms = fittedTerms(fit);
  if (type === 3) checkTypeThree(fit);
  const hypotheses =
    type === 3
      ? terms.map((term) => marginalContrasts(fit, term))
      : yield* withRows(model, "anova()", context, ({ rows }) => sequentialContrasts(fit, rows, terms, type));
  const title = `Type ${"I".repeat(type)} Analysis of Variance Table with Satterthwaite's method`;
  return testTable(
    [title],
    fTable(
      fit,
      terms.map(({ label }) => label),
      hypotheses,
    ),
  );
}

/** The options of `anova` for several models of which some are mixed. */
export interface MixedComparisonOptions {
  /** A name for each model's row. */
  readonly names?: readonly string[];
  /** REML fits are refitted by maximum likelihood, unless this is false. */
  readonly refit?: boolean;
}

/** lme4's `anova` of several models, which it lists by their numbers of parameters. */
export function* mixedComparison(
  given: readonly Model[],
  { names = given.map((_, i) => String(i + 1)), refit = true }: MixedComparisonOptions,
  context: Context,
): Task<TestTable> {
  if (names.length !== given.length) throw new TildefitError("bad-argument", "names needs a name for each model.");
  const mismatch = !refit && restrictedMismatch(given);
  if (mismatch) throw new TildefitError("bad-argument", mismatch);
  const order = [...given.keys()].sort((a, b) => given[a].goodness.df - given[b].goodness.df);
  const models: Model[] = [];
  for (const i of order) models.push(refit ? yield* byMaximumLikelihood(given[i], "anova()", context) : given[i]);
  const [dfs, logLiks, gained, statistics, tails] = columnsOf(likelihoodRatios(models, context));
  const table = tableOf(
    order.map((i) => names[i]),
    [
      ["npar", dfs],
      ["AIC", models.map(({ aic }) => aic)],
      ["BIC", models.map(({ bic }) => bic)],
      ["logLik", logLiks],
      ["-2*log(L)", logLiks.map((logLik) => -2 * logLik)],
      // As in lme4, a larger model that fits worse has gained nothing.
      ["Chisq", statistics.map((statistic, i) => (logLiks[i] < logLiks[i - 1] ? 0 : statistic))],
      ["Df", gained],
      ["Pr(>Chisq)", tails.map((tail, i) => (logLiks[i] < logLiks[i - 1] && gained[i] > 0 ? 1 : tail))],
    ],
  );
  const note = models.some((model) => !given.includes(model)) ? ["REML fits are refitted by maximum likelihood."] : [];
  return testTable([...note, "Models:", ...order.map((i) => `${names[i]}: ${formulaLines(given[i])}`)], table);
}
