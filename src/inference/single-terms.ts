import { quiet, type Context } from "../context";
import { rightSideOf } from "../design/formula";
import type { Terms } from "../design/terms";
import { EXACT_FIT } from "../estimate/exact";
import { withTraining } from "../estimate/training";
import type { Fit } from "../fitted/fit";
import { call } from "../parser/expr";
import type { LabelledMatrix } from "../results";
import type { Task } from "../task";
import { checkGlm, isGlmFit, originOf, testDispersion, type FittedModel } from "./fitted-model";
import { formulaPredictors, hasTerm, modelTerms, type ModelTerm } from "./model-terms";
import {
  estimateOf,
  isAmong,
  refit,
  refitContextOf,
  submodelOf,
  without,
  type RefitContext,
  type Submodel,
} from "./refit";
import { scoreStatistic } from "./score-test";
import {
  chiSquaredTails,
  fRatios,
  fTails,
  tableOf,
  warnOfFixedDispersion,
  type TestColumn,
  type TestName,
} from "./table";

/** R's `extractAIC`, with a penalty of `k` a parameter. For a linear model it leaves out a constant. */
export function criterionOf(model: FittedModel, k: number): number {
  const { conventions, family, nobs, deviance, rank } = model.fit;
  if (conventions.sumsOfSquares) return nobs * Math.log((deviance as number) / nobs) + k * rank;
  const { logLik, df } = model.goodness;
  if (model.fit.random) return -2 * logLik + k * df;
  // R counts a dispersion, always at 2, but not the theta of glm.nb.
  return -2 * logLik + k * rank + 2 * (df - rank - (family.estimatedConstants ?? 0));
}

/** What to compute for each term. */
export interface TermTests {
  readonly test: TestName;
  /** AIC's penalty for a parameter. */
  readonly k: number;
}

/** A model, and the models that differ from it by one term each. */
interface Neighbours {
  readonly own: Submodel;
  readonly others: readonly Submodel[];
  readonly labels: readonly string[];
  readonly adding: boolean;
}

/** R's `drop1`. */
export function* deletions(
  model: FittedModel,
  refits: RefitContext,
  terms: readonly ModelTerm[],
  tests: TermTests,
  context: Context,
): Task<LabelledMatrix> {
  const others: Submodel[] = [];
  for (const term of terms) others.push(yield* without(refits, [term], tests.test === "Rao"));
  const own = yield* submodelOf(refits, refits.fit);
  return yield* neighbourTable(
    model,
    refits,
    { own, others, labels: terms.map(({ label }) => label), adding: false },
    tests,
    context,
  );
}

/** R's `add1`, for some terms of `scope`. Every model is fitted to the rows that have all the variables, whose count is `nobs`. */
export function additions(
  model: FittedModel,
  scope: readonly (Terms | undefined)[],
  added: readonly ModelTerm[],
  tests: TermTests,
  context: Context,
): Task<{ table: LabelledMatrix; nobs: number }> {
  const { dataset, spec, terms } = originOf(model, "add1()");
  const sides = formulaPredictors(model.fit, terms.length).map((predictor, side) => {
    const wider = scope[side];
    const more = wider?.terms.filter((_, i) => isAmong(added, { predictor, position: i + 1 })) ?? [];
    const own = rightSideOf(terms[side]);
    return wider && more.length > 0
      ? call("+", own, rightSideOf({ ...wider, terms: more, intercept: true, offsets: [], bars: [] }))
      : own;
  });
  return withTraining({ dataset, spec: { ...spec, sides } }, quiet(context), function* (training) {
    const refits = yield* refitContextOf(model.fit, training, context);
    const [present, all] = [terms, training.prepared.terms].map((each) => modelTerms(model.fit, each));
    const fitWith = (chosen: readonly ModelTerm[], parent?: Submodel): Task<Submodel> => {
      const absent = all.filter((term) => !hasTerm(chosen, term));
      return refit(refits, (place) => !isAmong(absent, place), parent?.estimate);
    };
    const own = yield* fitWith(present);
    const others: Submodel[] = [];
    for (const term of added) others.push(yield* fitWith([...present, term], own));
    if (isGlmFit(model.fit) && model.fit.family.estimatesDispersion && others.some(({ deviance }) => deviance === 0))
      context.warn("perfect-fit", EXACT_FIT);
    const labels = added.map(({ label }) => label);
    const table = yield* neighbourTable(model, refits, { own, others, labels, adding: true }, tests, context);
    return { table, nobs: training.rows.count };
  });
}

function* neighbourTable(
  model: FittedModel,
  refits: RefitContext,
  neighbours: Neighbours,
  { test, k }: TermTests,
  context: Context,
): Task<LabelledMatrix> {
  const { fit, rows } = refits;
  const { own, others, adding } = neighbours;
  const all = [own, ...others];
  const pairs = others.map((other) => (adding ? [own, other] : [other, own]));
  const gain = (measure: (submodel: Submodel) => number): number[] => [
    NaN,
    ...pairs.map(([smaller, larger]) => Math.max(0, measure(smaller) - measure(larger))),
  ];
  // Minus twice the log-likelihood, but for a constant.
  const misfit = ({ deviance }: Submodel): number =>
    isGaussian(fit) ? rows.count * Math.log(deviance / rows.count) : deviance / testDispersion(fit);
  const [dfs, explained] = [gain(({ rank }) => -rank), gain(({ deviance }) => deviance)];
  // An exact fit has an infinite likelihood, and no test.
  const ratios = gain(misfit).map((ratio) => (ratio < Infinity ? ratio : NaN));
  const constant = fit.conventions.sumsOfSquares ? 0 : criterionOf(model, k) - misfit(own) - k * own.rank;
  const criteria = all.map((submodel) => constant + misfit(submodel) + k * submodel.rank);
  const deviances = all.map(({ deviance }) => deviance);

  const columns: TestColumn[] = [[fit.random ? "npar" : "Df", dfs]];
  if (fit.conventions.sumsOfSquares) columns.push(["Sum of Sq", explained], ["RSS", deviances]);
  else if (isGlmFit(fit)) columns.push(["Deviance", deviances]);
  if (!Number.isNaN(constant)) columns.push(["AIC", criteria]);

  const isScaled = fit.dispersion !== 1;
  if (test === "F") {
    warnOfFixedDispersion(checkGlm(fit, "An F test"), context);
    const largerAt = (row: number): Submodel => (adding ? all[row] : own);
    const dfError = (row: number): number => rows.count - largerAt(row).rank;
    const statistics = fRatios(explained, dfs, (row) => largerAt(row).deviance / dfError(row));
    columns.push(["F value", statistics], ["Pr(>F)", fTails(statistics, dfs, dfError)]);
  } else if (test === "Rao") {
    const { family } = checkGlm(fit, "Rao's test");
    const scores = [NaN];
    for (const [smaller, larger] of pairs) {
      scores.push((yield* scoreStatistic(rows, family, estimateOf(smaller), estimateOf(larger))) / testDispersion(fit));
    }
    columns.push([isScaled ? "scaled Rao sc." : "Rao score", scores], ["Pr(>Chi)", chiSquaredTails(scores, dfs)]);
  } else if (test !== "none") {
    if (!fit.conventions.sumsOfSquares) columns.push([isScaled ? "scaled dev." : "LRT", ratios]);
    columns.push([fit.random ? "Pr(Chi)" : "Pr(>Chi)", chiSquaredTails(ratios, dfs)]);
  }
  return tableOf(["<none>", ...neighbours.labels], columns);
}

const isGaussian = (fit: Fit): boolean => fit.family.name === "gaussian" && isGlmFit(fit);
