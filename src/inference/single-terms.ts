import { quiet, type Context } from "../context";
import { rightSideOf } from "../design/formula";
import { containsTerm, type Term, type Terms } from "../design/terms";
import { withTraining } from "../estimate/training";
import type { Fit } from "../fitted/fit";
import { call } from "../parser/expr";
import type { LabelledMatrix } from "../results";
import type { Task } from "../task";
import { scoreStatistic } from "./score-test";
import {
  checkGlm,
  estimateOf,
  isGlmFit,
  narrowed,
  originOf,
  submodelOf,
  refit,
  refitContextOf,
  without,
  type Submodel,
  type RefitContext,
  type FittedModel,
} from "./fitted-model";
import {
  chiSquaredTails,
  fRatios,
  fTails,
  tableOf,
  warnOfFixedDispersion,
  type TestColumn,
  type TestName,
} from "./table";

export const isSameTerm = (a: Term, b: Term): boolean => containsTerm(a, b) && containsTerm(b, a);

/** The terms that no other contains. Only these can go without changing what the others mean. */
export function droppable(terms: readonly Term[]): Term[] {
  return terms.filter((term) => !terms.some((other) => other !== term && containsTerm(other, term)));
}

/** The terms of `scope` that the model lacks, and whose margins in `scope` it has. */
export function addable(present: readonly Term[], scope: readonly Term[]): Term[] {
  const absent = scope.filter((term) => !present.some((other) => isSameTerm(term, other)));
  return absent.filter((term) => !absent.some((other) => other !== term && containsTerm(term, other)));
}

/** R's `extractAIC`, with a penalty of `k` a parameter. For a linear model it leaves out a constant. */
export function criterionOf(model: FittedModel, k: number): number {
  const { conventions, family, nobs, deviance, rank } = model.fit;
  if (conventions.sumsOfSquares) return nobs * Math.log((deviance as number) / nobs) + k * rank;
  const { logLik, df } = model.goodness;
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
  terms: readonly Term[],
  tests: TermTests,
  context: Context,
): Task<LabelledMatrix> {
  const others: Submodel[] = [];
  for (const term of terms) {
    const position = refits.prepared.terms[0].terms.findIndex((other) => isSameTerm(term, other)) + 1;
    others.push(yield* without(refits, (other) => other === position, tests.test === "Rao"));
  }
  const own = yield* submodelOf(refits, refits.fit);
  return yield* neighbourTable(
    model,
    refits,
    { own, others, labels: terms.map(({ label }) => label), adding: false },
    tests,
    context,
  );
}

/** R's `add1`. Every model is fitted to the rows that have all the variables, whose count is `nobs`. */
export function additions(
  model: FittedModel,
  present: Terms,
  added: Terms,
  tests: TermTests,
  context: Context,
): Task<{ table: LabelledMatrix; nobs: number }> {
  const { dataset, spec } = originOf(model, "add1()");
  const side = call("+", rightSideOf(present), rightSideOf({ ...added, intercept: true, offsets: [] }));
  const widened = { ...spec, sides: [side, ...spec.sides.slice(1)] };
  return withTraining({ dataset, spec: widened }, quiet(context), function* (training) {
    const refits = yield* refitContextOf(model.fit, training, context);
    const [[design], [{ terms }]] = [training.prepared.designs, training.prepared.terms];
    const fitWith = (chosen: readonly Term[], parent?: Submodel): Task<Submodel> => {
      const isKept = [true, ...terms.map((term) => chosen.some((other) => isSameTerm(term, other)))];
      return refit(
        refits,
        narrowed(design, ({ term }) => isKept[term]),
        parent?.estimate,
      );
    };
    const own = yield* fitWith(present.terms);
    const others: Submodel[] = [];
    for (const term of added.terms) others.push(yield* fitWith([...present.terms, term], own));
    const labels = added.terms.map(({ label }) => label);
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
    isGaussian(fit) ? rows.count * Math.log(deviance / rows.count) : deviance / fit.dispersion;
  const [dfs, explained, ratios] = [gain(({ rank }) => -rank), gain(({ deviance }) => deviance), gain(misfit)];
  const base = fit.conventions.sumsOfSquares ? misfit(own) + k * own.rank : criterionOf(model, k);
  const criteria = all.map((submodel) => base + misfit(submodel) - misfit(own) + k * (submodel.rank - own.rank));
  const deviances = all.map(({ deviance }) => deviance);

  const columns: TestColumn[] = [["Df", dfs]];
  if (fit.conventions.sumsOfSquares) columns.push(["Sum of Sq", explained], ["RSS", deviances]);
  else if (isGlmFit(fit)) columns.push(["Deviance", deviances]);
  if (!Number.isNaN(base)) columns.push(["AIC", criteria]);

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
      scores.push((yield* scoreStatistic(rows, family, estimateOf(smaller), estimateOf(larger))) / fit.dispersion);
    }
    columns.push([isScaled ? "scaled Rao sc." : "Rao score", scores], ["Pr(>Chi)", chiSquaredTails(scores, dfs)]);
  } else if (test !== "none") {
    if (!fit.conventions.sumsOfSquares) columns.push([isScaled ? "scaled dev." : "LRT", ratios]);
    columns.push(["Pr(>Chi)", chiSquaredTails(ratios, dfs)]);
  }
  return tableOf(["<none>", ...neighbours.labels], columns);
}

const isGaussian = (fit: Fit): boolean => fit.family.name === "gaussian" && isGlmFit(fit);
