import type { Context } from "../context";
import { TildefitError } from "../errors";
import { template } from "../expr/substitute";
import { glmTerms } from "../families/scoring";
import { informativeRows, variablesAt } from "../fitted/at-estimate";
import { listOf } from "../fitted/coefficients";
import type { Fit } from "../fitted/fit";
import { testDf } from "../fitted/predict";
import { sums } from "../likelihood/pass";
import type { LabelledMatrix } from "../results";
import type { Task } from "../task";
import { checkGlm, isGlmFit, testDispersion } from "./fitted-model";
import { coefficientsIn, contains, fittedTerms, type ModelTerm } from "./model-terms";
import { estimateOf, without, type RefitContext, type Submodel } from "./refit";
import { scoreStatistic } from "./score-test";
import {
  chiSquaredTails,
  falls,
  fRatios,
  fTails,
  tableOf,
  warnOfFixedDispersion,
  type TestColumn,
  type TestName,
} from "./table";
import { fullCovariance, jointStatistic, unaliased } from "./wald";

/** Models in a row, each to be tested against the one before it. */
export interface Sequence {
  readonly dfs: readonly number[];
  readonly deviances: readonly number[];
  /** The model whose dispersion scales the tests. */
  readonly largest: Fit;
  /** For Rao's test. */
  readonly scores?: readonly number[];
}

/** R's default: F where the dispersion is estimated. */
export const defaultTest = ({ family }: Fit): TestName => (family.estimatesDispersion ? "F" : "Chisq");

/** The columns that `test` adds to a table of nested models. */
export function sequenceTests(
  { dfs, deviances, largest, scores }: Sequence,
  test: TestName,
  context: Context,
): TestColumn[] {
  const [gained, explained] = [falls(dfs), falls(deviances)];
  const [dispersion, { nobs }] = [testDispersion(largest), largest];
  const tails = (values: readonly number[]): TestColumn => [
    "Pr(>Chi)",
    chiSquaredTails(
      values.map((value, i) => (value * Math.sign(gained[i])) / dispersion),
      gained,
    ),
  ];
  if (test === "none") return [];
  if (test === "Cp")
    return [["Cp", deviances.map((deviance, i) => deviance + 2 * largest.dispersion * (nobs - dfs[i]))]];
  if (scores) return [["Rao", scores], tails(scores)];
  if (test !== "F") return [tails(explained)];
  warnOfFixedDispersion(largest, context);
  const ratios = fRatios(explained, gained, () => dispersion);
  return [
    ["F", ratios],
    ["Pr(>F)", fTails(ratios, gained, () => testDf(largest))],
  ];
}

/** Adds the terms one at a time, from the first of the first predictor to the last of the last. */
export function* sequentialTable(
  refits: RefitContext,
  nullDeviance: number,
  test: TestName,
  context: Context,
): Task<LabelledMatrix> {
  const { fit, rows } = refits;
  const terms = fittedTerms(fit);
  const termLabels = terms.map(({ label }) => label);
  const stages: Submodel[] = [];
  const scores = test === "Rao" ? [NaN] : undefined;
  for (let last = 0; last <= termLabels.length; last++) {
    const isKnown = last === 0 && isGlmFit(fit) && !scores;
    const stage: Submodel = isKnown
      ? { rank: Number(fit.predictors[0].design.intercept), deviance: nullDeviance }
      : yield* without(refits, terms.slice(last), test === "Rao");
    // Rounding can leave a larger model a hair behind a smaller one.
    stages.push({ ...stage, deviance: Math.min(stage.deviance, stages[last - 1]?.deviance ?? Infinity) });
    if (last === 0 || !scores) continue;
    const { family } = checkGlm(fit, "Rao's test");
    scores.push(yield* scoreStatistic(rows, family, estimateOf(stages[last - 1]), estimateOf(stage)));
  }
  const dfs = stages.map(({ rank }) => fit.nobs - rank);
  const deviances = stages.map(({ deviance }) => deviance);
  const [gained, explained] = [falls(dfs), falls(deviances)];
  if (fit.conventions.sumsOfSquares) {
    const shown = [...termLabels.keys()].filter((i) => gained[i + 1] > 0);
    const [df, sum] = [gained, explained].map((values) => shown.map((i) => values[i + 1]));
    const [dfColumn, sumColumn, ...tests] = varianceColumns(fit, df, sum, fit.deviance as number);
    const means: TestColumn = ["Mean Sq", sumColumn[1].map((value, i) => value / dfColumn[1][i])];
    return tableOf([...shown.map((i) => termLabels[i]), "Residuals"], [dfColumn, sumColumn, means, ...tests]);
  }
  return tableOf(
    ["NULL", ...termLabels],
    [
      ["Df", gained],
      ["Deviance", explained],
      ["Resid. Df", dfs],
      [isGlmFit(fit) ? "Resid. Dev" : "-2 logLik", deviances],
      ...sequenceTests({ dfs, deviances, largest: fit, scores }, test, context),
    ],
  );
}

/** F tests of sums of squares, with a last row for the residuals. */
function varianceColumns({ dfResidual }: Fit, dfs: number[], explained: number[], residual: number): TestColumn[] {
  const error = dfResidual > 0 ? residual : 0;
  const ratios = fRatios(explained, dfs, () => error / dfResidual);
  return [
    ["Df", [...dfs, dfResidual]],
    ["Sum Sq", [...explained, error]],
    ["F value", [...ratios, NaN]],
    ["Pr(>F)", [...fTails(ratios, dfs, () => dfResidual), NaN]],
  ];
}

/** A term, and those that are left out of both models when it is tested. */
interface Hypothesis {
  readonly term: ModelTerm;
  readonly ignored: readonly ModelTerm[];
}

/** Type II tests a term after all that do not contain it, and type III after all the others. */
export function hypothesesOf(fit: Fit, terms: readonly ModelTerm[], type: 2 | 3): Hypothesis[] {
  if (type === 2)
    return terms.map((term) => ({ term, ignored: terms.filter((other) => other !== term && contains(other, term)) }));
  checkTypeThree(fit);
  return terms.map((term) => ({ term, ignored: [] }));
}

export function checkTypeThree(fit: Fit): void {
  const estimated = new Set(unaliased(fit));
  const aliased = fit.coefficients.names.filter((_, j) => !estimated.has(j));
  if (aliased.length === 0) return;
  const message = `Type III tests are not defined with an empty cell or aliased columns: ${listOf(aliased)}. Use type 2.`;
  throw new TildefitError("unsupported", message);
}

/** Tests each hypothesis by the deviance that its term explains. */
export function* partialTable(
  refits: RefitContext,
  hypotheses: readonly Hypothesis[],
  test: "LR" | "F",
): Task<LabelledMatrix> {
  const { fit } = refits;
  const [dfs, explained]: number[][] = [[], []];
  for (const { term, ignored } of hypotheses) {
    const larger = yield* without(refits, ignored);
    const smaller = yield* without(refits, [term, ...ignored]);
    dfs.push(larger.rank - smaller.rank);
    explained.push(larger.rank > smaller.rank ? Math.max(0, smaller.deviance - larger.deviance) : NaN);
  }
  const labels = hypotheses.map(({ term }) => term.label);
  if (test === "LR") {
    const ratios = explained.map((value) => value / testDispersion(fit));
    return tableOf(labels, [
      ["LR Chisq", ratios],
      ["Df", dfs],
      ["Pr(>Chisq)", chiSquaredTails(ratios, dfs)],
    ]);
  }
  const square = template("residual^2", { residual: glmTerms(checkGlm(fit, "An F test").family).residuals.pearson });
  const [error] = yield* sums(informativeRows(fit, refits.rows), [square], variablesAt(fit));
  const [dfColumn, sumColumn, ...tests] = varianceColumns(fit, dfs, explained, fit.dispersion === 0 ? 0 : error);
  return tableOf([...labels, "Residuals"], [sumColumn, dfColumn, ...tests]);
}

/** Tests each hypothesis by Wald's statistic, which needs no refit. */
export function partialWaldTable(fit: Fit, hypotheses: readonly Hypothesis[], vcov?: LabelledMatrix): LabelledMatrix {
  const [estimated, covariance, { names, values }] = [
    new Set(unaliased(fit)),
    fullCovariance(fit, vcov),
    fit.coefficients,
  ];
  const columnsOf = (terms: readonly ModelTerm[]): number[] =>
    terms.flatMap((term) => coefficientsIn(fit, term)).filter((j) => estimated.has(j));
  const statistic = (tested: readonly number[]): number => jointStatistic(fit, values, covariance, tested, !!vcov);
  const dfs = hypotheses.map(({ term }) => columnsOf([term]).length);
  const statistics = hypotheses.map(({ term, ignored }, i) => {
    const tested = columnsOf([term, ...ignored]);
    // A term with no variance is a blank, so that the others keep their tests.
    const isBlank = dfs[i] === 0 || tested.some((j) => Number.isNaN(covariance[j * (names.length + 1)]));
    return isBlank ? NaN : statistic(tested) - statistic(columnsOf(ignored));
  });
  return tableOf(
    hypotheses.map(({ term }) => term.label),
    [
      ["Df", dfs],
      ["Chisq", statistics],
      ["Pr(>Chisq)", chiSquaredTails(statistics, dfs)],
    ],
  );
}
