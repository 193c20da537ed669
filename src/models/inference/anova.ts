import type { Context, ContextOptions } from "../../context";
import { TildefitError } from "../../errors";
import { checkCapable } from "../../fitted/conventions";
import { isLinearMixed } from "../../fitted/random-effects";
import { defaultTest, hypothesesOf, partialTable, partialWaldTable, sequentialTable } from "../../inference/anova";
import { checkComparable, devianceComparison } from "../../inference/comparison";
import { checkMaximum, isGlmFit, originOf } from "../../inference/fitted-model";
import { modelTerms } from "../../inference/model-terms";
import { warnIfRobust, withRefits } from "../../inference/refit";
import { testNames, type TestName } from "../../inference/table";
import type { LabelledMatrix } from "../../results";
import { checkChoice } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import type { Model } from "../model";
import { likelihoodRatioTable, modelLines } from "./comparison";
import { byMaximumLikelihood, mixedComparison, satterthwaiteTable, type MixedComparisonOptions } from "./mixed-tests";
import { checkedContext, listOfModels, responseOf, testTable, type Models, type TestTable } from "./support";

/** The options of `anova`. */
export interface AnovaOptions extends ContextOptions, MixedComparisonOptions {
  /** The default is `"F"` where the dispersion is estimated, and otherwise `"Chisq"`. */
  readonly test?: TestName;
  /** Of one linear mixed model: type 3, the default, or 1 or 2. */
  readonly type?: 1 | 2 | 3;
}

export function* anovaTask(models: readonly Model[], options: AnovaOptions, context: Context): Task<TestTable> {
  const [model] = models;
  const { conventions, family } = model.fit;
  const test = checkChoice("test", options.test ?? defaultTest(model.fit), testNames);
  if (models.length === 1 && isLinearMixed(model.fit)) return yield* satterthwaiteTable(model, options.type, context);
  if (options.type !== undefined)
    throw new TildefitError(
      "bad-argument",
      "type is for one model of lmer(). For types 2 and 3 of others, use Anova().",
    );
  if (models.length > 1 && models.some(({ fit }) => fit.random)) {
    checkComparable(models);
    for (const { fit } of models) checkMaximum(fit, "anova()");
    return yield* mixedComparison(models, options, context);
  }
  if (models.length > 1) {
    warnIfRobust(
      models.map(({ fit }) => fit),
      context,
    );
    return yield* compare(models, test, context);
  }

  const table = yield* withRefits(model, "terms", "anova()", context, (refits) =>
    sequentialTable(refits, model.goodness.nullDeviance, test, context),
  );
  if (model.modelKind.sequential) return model.modelKind.sequential(model, table);
  const response = `Response: ${responseOf(model)}`;
  if (conventions.sumsOfSquares) return testTable(["Analysis of Variance Table\n", response], table);
  if (family.estimatedConstants)
    context.warn("inference", "These tests hold theta fixed. To estimate it anew, compare two fits.");
  const described = `Model: ${family.name}, link: ${family.parameters[0].link.name}`;
  const heading = ["Analysis of Deviance Table", described, response, "Terms added sequentially (first to last)\n"];
  return testTable(
    heading.map((line) => `${line}\n`),
    table,
  );
}

function* compare(models: readonly Model[], test: TestName, context: Context): Task<TestTable> {
  const fits = models.map(({ fit }) => fit);
  for (const fit of fits) checkMaximum(fit, "anova()");
  checkComparable(models);
  if (fits.every((fit) => isGlmFit(fit) && !fit.family.estimatedConstants && fit.family.name === fits[0].family.name)) {
    const title = `Analysis of ${fits.every(({ conventions }) => conventions.sumsOfSquares) ? "Variance" : "Deviance"} Table\n`;
    return testTable([title, modelLines(models)], yield* devianceComparison(models, test, context));
  }
  if (test === "Rao" || test === "Cp") {
    throw new TildefitError(
      "unsupported",
      `test = "${test}" needs GLMs of one family. These have a likelihood-ratio test.`,
    );
  }
  const [{ modelKind }] = models;
  const ownTable = models.every((model) => model.modelKind === modelKind) ? modelKind.compare : undefined;
  return (ownTable ?? likelihoodRatioTable)(models, context);
}

function* typedAnova(models: Models, options: AnovaOptions): Task<TestTable> {
  const list = listOfModels(models);
  return yield* anovaTask(list, options, checkedContext("anova", list, options, ["test", "type", "names", "refit"]));
}

/** Tests the terms of one model in order, or each of several nested models against the one before it. */
export function anova(models: Models, options: AnovaOptions = {}): TestTable {
  return runSync(typedAnova(models, options));
}

/** `anova`, for a model of a stream or a database too. */
export function anovaAsync(models: Models, options: AnovaOptions = {}): Promise<TestTable> {
  return runAsync(typedAnova(models, options));
}

/** The options of `Anova`. */
export interface PartialAnovaOptions extends ContextOptions {
  /** Type 2, the default, tests each term after those that do not contain it, and type 3 after all the others. */
  readonly type?: 2 | 3;
  /** The default is `"F"` for `lm`, `"Wald"` for a mixed model or robust errors, and otherwise `"LR"`. */
  readonly test?: "LR" | "F" | "Wald";
  /** A covariance for Wald tests, such as `vcovHC` gives. */
  readonly vcov?: LabelledMatrix;
}

export function* partialAnovaTask(given: Model, options: PartialAnovaOptions, context: Context): Task<TestTable> {
  const model = options.test === "LR" ? yield* byMaximumLikelihood(given, "Anova()", context) : given;
  const { fit } = model;
  const { type = 2, vcov } = options;
  if (type !== 2 && type !== 3) throw new TildefitError("bad-argument", `type must be 2 or 3, not ${type}.`);
  const isLinear = fit.conventions.sumsOfSquares === true;
  const standard = vcov || fit.random || fit.conventions.isRobust?.(fit) ? "Wald" : isLinear ? "F" : "LR";
  const test = checkChoice(
    "test",
    options.test ?? standard,
    vcov ? (["Wald"] as const) : (["LR", "F", "Wald"] as const),
  );
  checkCapable(fit, "terms", "Anova()");
  const terms = modelTerms(fit, originOf(model, "Anova()").terms, type === 3 && (isLinear || test === "Wald"));
  const hypotheses = hypothesesOf(fit, terms, type);
  const table =
    test === "Wald"
      ? partialWaldTable(fit, hypotheses, vcov)
      : yield* withRefits(model, "terms", "Anova()", context, (refits) => partialTable(refits, hypotheses, test));
  const title = `${isLinear ? "Anova" : "Analysis of Deviance"} Table (Type ${"I".repeat(type)} tests)\n`;
  const note = test === "F" && !isLinear ? ["Error estimate based on Pearson residuals \n"] : [];
  return testTable([title, `Response: ${responseOf(model)}`, ...note], table);
}

function* typedPartialAnova(model: Model, options: PartialAnovaOptions): Task<TestTable> {
  return yield* partialAnovaTask(model, options, checkedContext("Anova", [model], options, ["type", "test", "vcov"]));
}

/** Tests each term of a model in a way that does not depend on their order, as the car package does. */
export function Anova(model: Model, options: PartialAnovaOptions = {}): TestTable {
  return runSync(typedPartialAnova(model, options));
}

/** `Anova`, for a model of a stream or a database too. */
export function AnovaAsync(model: Model, options: PartialAnovaOptions = {}): Promise<TestTable> {
  return runAsync(typedPartialAnova(model, options));
}
