import type { Context } from "../context";
import { TildefitError } from "../errors";
import { listOf } from "../fitted/coefficients";
import type { Fit } from "../fitted/fit";
import type { LabelledMatrix } from "../results";
import type { Task } from "../task";
import { sequenceTests } from "./anova";
import { checkGlm, warnIfExact, type FittedModel } from "./fitted-model";
import { scoreBetween } from "./score-test";
import { chiSquaredTails, falls, fTails, rises, tableOf, type TestColumn, type TestName } from "./table";
import { fullCovariance, jointStatistic, unaliased } from "./wald";

function sumOfSizes(values: Float64Array): number {
  let sum = 0;
  for (let row = 0; row < values.length; row++) sum += Math.abs(values[row]);
  return sum;
}

/** Why the likelihoods of these models cannot be compared, if they cannot. */
export function mismatchOf(models: readonly FittedModel[]): string | undefined {
  const counts = models.map(({ fit }) => fit.nobs);
  if (counts.some((count) => count !== counts[0])) {
    return `The models were fitted to different numbers of rows (${counts.join(", ")}). Leave out the rows with missing values first.`;
  }
  const kinds = new Set(models.flatMap(({ fit }) => fit.conventions.likelihoodWith?.(fit) ?? []));
  if (kinds.size > 1) return `The likelihoods differ in kind: one has ${[...kinds].join(", and another ")}.`;
  const chunks = models.flatMap(({ fit, origin }) => {
    const slot = fit.frame.inputs.find((input) => input.name === "y")?.slot;
    const values = slot === undefined ? undefined : origin?.prepared?.chunk?.numbers[slot];
    return values ? [{ values, label: fit.frame.numbers[slot as number].label }] : [];
  });
  // Sums do not depend on the order of the rows, which likelihoods do not either.
  const totals = chunks.map(({ values }) => sumOfSizes(values));
  const odd = totals.findIndex((total) => Math.abs(total - totals[0]) > 1e-9 * totals[0]);
  if (odd < 0) return undefined;
  const [first, other] = [chunks[0].label, chunks[odd].label];
  return first === other
    ? `The models were fitted to different rows of ${first}.`
    : `The models have different responses: ${first} and ${other}.`;
}

export function checkComparable(models: readonly FittedModel[]): void {
  const mismatch = mismatchOf(models);
  if (mismatch) throw new TildefitError("bad-argument", mismatch);
}

/** Compares the deviances of GLMs of one family, each with the one before it. */
export function* devianceComparison(
  models: readonly FittedModel[],
  test: TestName,
  context: Context,
): Task<LabelledMatrix> {
  const fits = models.map(({ fit }) => fit);
  const dfs = fits.map(({ dfResidual }) => dfResidual);
  const deviances = fits.map(({ deviance }) => deviance as number);
  const largest = fits[dfs.indexOf(Math.min(...dfs))];
  warnIfExact([largest], context);
  const scores = test === "Rao" ? [NaN] : undefined;
  for (let i = 1; scores && i < fits.length; i++) {
    const [smaller, larger] = dfs[i] < dfs[i - 1] ? [models[i - 1], models[i]] : [models[i], models[i - 1]];
    const [own, chunk] = [smaller, larger].map(({ origin }) => origin?.prepared?.chunk);
    if (!own || !chunk)
      throw new TildefitError("no-rows", "Rao's test of two models needs the rows of both in memory.");
    const score = yield* scoreBetween(checkGlm(smaller.fit, "Rao's test"), own, larger.fit, chunk, context);
    scores.push(dfs[i] > dfs[i - 1] ? -score : score);
  }
  const isLinear = fits.every(({ conventions }) => conventions.sumsOfSquares);
  return tableOf(undefined, [
    [isLinear ? "Res.Df" : "Resid. Df", dfs],
    [isLinear ? "RSS" : "Resid. Dev", deviances],
    ["Df", falls(dfs)],
    [isLinear ? "Sum of Sq" : "Deviance", falls(deviances)],
    ...sequenceTests({ dfs, deviances, largest, scores }, test, context),
  ]);
}

/** Likelihood-ratio tests of any models, each against the one before it. */
export function likelihoodRatios(models: readonly FittedModel[], context: Context): LabelledMatrix {
  const logLiks = models.map(({ goodness }) => goodness.logLik);
  const quasi = models[logLiks.findIndex(Number.isNaN)]?.fit.family.name;
  if (quasi)
    throw new TildefitError(
      "unsupported",
      `The ${quasi} family has no likelihood. Compare its fits by an F test in anova().`,
    );
  const dfs = models.map(({ goodness }) => goodness.df);
  const [gained, gains] = [rises(dfs), rises(logLiks)];
  if (gains.some((gain, i) => gain * Math.sign(gained[i]) < -1e-4)) {
    context.warn(
      "inference",
      "The model with more parameters fits worse, so the models are not nested and the test means nothing.",
    );
  }
  const fits = models.map(({ fit }) => fit);
  warnIfExact(fits, context);
  const statistics = gains.map((gain, i) =>
    i > 0 && fits[i].dispersion !== 0 && fits[i - 1].dispersion !== 0 ? 2 * Math.abs(gain) : NaN,
  );
  return tableOf(undefined, [
    ["#Df", dfs],
    ["LogLik", logLiks],
    ["Df", gained],
    ["Chisq", statistics],
    ["Pr(>Chisq)", chiSquaredTails(statistics, gained)],
  ]);
}

/** The coefficients that `larger` has and `smaller` has not. */
function addedIn(larger: Fit, smaller: Fit): number[] {
  const [outer, inner] = [larger, smaller].map((fit) => unaliased(fit).map((j) => fit.coefficients.names[j]));
  const strays = inner.filter((text) => !outer.includes(text));
  if (strays.length > 0) {
    throw new TildefitError("bad-argument", `The models are not nested: the larger has no ${listOf(strays)}.`);
  }
  return unaliased(larger).filter((_, i) => !inner.includes(outer[i]));
}

/** Wald tests of nested models, each against the one before it. `covarianceAt` may replace the larger's own. */
export function waldComparison(
  fits: readonly Fit[],
  test: "F" | "Chisq",
  covarianceAt: (index: number) => LabelledMatrix | undefined,
): LabelledMatrix {
  const dfs = fits.map(({ dfResidual }) => dfResidual);
  const gained = falls(dfs);
  const statistics = fits.map((_, i) => {
    if (i === 0 || gained[i] === 0) return NaN;
    const [larger, smaller] = gained[i] > 0 ? [i, i - 1] : [i - 1, i];
    const tested = addedIn(fits[larger], fits[smaller]);
    const [fit, given] = [fits[larger], covarianceAt(larger)];
    const statistic = jointStatistic(fit, fit.coefficients.values, fullCovariance(fit, given), tested, !!given);
    return test === "F" ? statistic / tested.length : statistic;
  });
  const tails: TestColumn =
    test === "F"
      ? ["Pr(>F)", fTails(statistics, gained, (i) => Math.min(dfs[i], dfs[i - 1]))]
      : ["Pr(>Chisq)", chiSquaredTails(statistics, gained)];
  return tableOf(undefined, [["Res.Df", dfs], ["Df", gained], [test, statistics], tails]);
}
