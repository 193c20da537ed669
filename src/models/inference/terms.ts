import { quiet, type Context, type ContextOptions } from "../../context";
import { parseFormula, readFormula, rightSideOf, sidesOf, updateFormula, type Formula } from "../../design/formula";
import { expandTerms, type Terms } from "../../design/terms";
import { TildefitError } from "../../errors";
import { isLinearMixed } from "../../fitted/random-effects";
import { checkMaximum, originOf } from "../../inference/fitted-model";
import { fTable, ownContrasts } from "../../inference/mixed/f-tests";
import {
  addable,
  droppable,
  formulaPredictors,
  isSameTerm,
  modelTerms,
  prefixOf,
  type ModelTerm,
} from "../../inference/model-terms";
import { withRefits } from "../../inference/refit";
import { additions, deletions, type TermTests } from "../../inference/single-terms";
import type { TestName } from "../../inference/table";
import type { Expr } from "../../parser/expr";
import { checkChoice, didYouMean } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import type { Model } from "../model";
import { checkPenalty } from "./comparison";
import { byMaximumLikelihood } from "./mixed-tests";
import {
  checkedContext,
  checkTerms,
  formulaLines,
  formulaOf,
  formulaSides,
  testTable,
  type TestTable,
} from "./support";

/**
 * Terms, as a formula such as `"~ . + a:b"`, in which `.` is the model's own, or as a list of their labels. Of several
 * linear predictors, a plain formula or label means the first; `"~ . | . + z"`, `"sigma ~ . + z"` and `"zero_z"` reach another.
 */
export type TermScope = string | readonly string[] | Formula;

/** The options of `drop1` and `add1`. */
export interface SingleTermOptions extends ContextOptions {
  /** The terms to try. `add1` needs it; for `drop1` the default is each term that no other contains. */
  readonly scope?: TermScope;
  /** The default is `"none"`, and in `drop1` of a linear mixed model `"F"`. */
  readonly test?: Exclude<TestName, "Cp">;
  /** AIC's penalty for a parameter. The default is 2. */
  readonly k?: number;
}

export const termsOf = (model: Model, purpose: string): ModelTerm[] =>
  modelTerms(model.fit, originOf(model, purpose).terms);

/** Labels as right-hand sides. One belongs to the predictor whose prefix it has, unless it is a variable's own name. */
function sidesOfLabels(labels: readonly string[], model: Model, context: Context): (Expr | undefined)[] {
  const { dataset, terms } = originOf(model, "A scope");
  const prefixes = formulaPredictors(model.fit, terms.length).map((k) => prefixOf(model.fit, k));
  const written = prefixes.map((): string[] => []);
  for (const label of labels.map(String)) {
    const isVariable = terms[0].variables.has(label) || (dataset.kind === "frame" && dataset.names.includes(label));
    const side = isVariable ? -1 : prefixes.findLastIndex((prefix) => label.startsWith(prefix));
    written[Math.max(side, 0)].push(label.slice(prefixes[side]?.length));
  }
  return written.map((own) =>
    own.length > 0 ? parseFormula(`~ ${own.join(" + ")}`, context.limits).right : undefined,
  );
}

/** The terms of a scope for each of the model's right-hand sides, with a gap where it says nothing. */
export function scopeTerms(scope: TermScope, model: Model, context: Context): (Terms | undefined)[] {
  const isLabels = Array.isArray(scope) && !scope.some((label) => String(label).includes("~"));
  const sides = isLabels
    ? sidesOfLabels(scope, model, context)
    : formulaSides(model).split(readFormula(scope, context.limits), model);
  const { response } = formulaOf(model);
  return originOf(model, "A scope").terms.map((own, side) => {
    const right = sides[side];
    const updated = right && updateFormula({ response, right: rightSideOf(own) }, { right }, undefined, context);
    return updated && expandTerms(sidesOf(updated.right)[0], { response }, quiet(context));
  });
}

/** The model's own terms among those of `scope`. One that it lacks is an error. */
export function ownTerms(scope: readonly ModelTerm[], own: readonly ModelTerm[], argument: string): ModelTerm[] {
  return scope.map((term) => {
    const found = own.find((other) => isSameTerm(term, other));
    if (found) return found;
    const hint = didYouMean(
      term.label,
      own.map(({ label }) => label),
    );
    throw new TildefitError(
      "bad-argument",
      `${argument} has the term ${term.label}, which is not in the model.${hint}`,
    );
  });
}

function testsOf({ test = "none", k }: SingleTermOptions): TermTests {
  return { test: checkChoice("test", test, ["none", "Chisq", "LRT", "F", "Rao"] as const), k: checkPenalty(k) };
}

export function* drop1Task(model: Model, options: SingleTermOptions, context: Context): Task<TestTable> {
  checkTerms(model, "drop1()");
  const own = termsOf(model, "drop1()");
  const terms =
    options.scope === undefined
      ? droppable(own)
      : ownTerms(modelTerms(model.fit, scopeTerms(options.scope, model, context)), own, "scope");
  const [tests, heading] = [testsOf(options), ["\nModel:", formulaLines(model)]];
  if (isLinearMixed(model.fit) && (options.test ?? "F") === "F") {
    const table = fTable(
      model.fit,
      terms.map(({ label }) => label),
      terms.map((term) => ownContrasts(model.fit, term)),
    );
    return testTable(["Single term deletions using Satterthwaite's method:", ...heading], table);
  }
  const maximum = yield* byMaximumLikelihood(model, "drop1()", context);
  const table = yield* withRefits(maximum, "terms", "drop1()", context, (refits) =>
    deletions(maximum, refits, terms, tests, context),
  );
  return testTable(["Single term deletions", ...heading], table);
}

export function* add1Task(model: Model, options: SingleTermOptions, context: Context): Task<TestTable> {
  checkTerms(model, "add1()");
  checkMaximum(model.fit, "add1()");
  const own = termsOf(model, "add1()");
  const scope = scopeTerms(options.scope ?? [], model, context);
  const terms = addable(own, modelTerms(model.fit, scope));
  if (terms.length === 0)
    throw new TildefitError("bad-argument", "add1() needs a scope with terms that the model lacks.");
  const { table, nobs } = yield* additions(
    yield* byMaximumLikelihood(model, "add1()", context),
    scope,
    terms,
    testsOf(options),
    context,
  );
  const { rowCount = model.nobs } = model.fit;
  if (nobs < rowCount) {
    context.warn(
      "inference",
      `The added terms have missing values, so every fit here uses ${nobs} of the ${rowCount} rows.`,
    );
  }
  return testTable(["Single term additions", "\nModel:", formulaLines(model)], table);
}

function* typed(owner: "drop1" | "add1", model: Model, options: SingleTermOptions): Task<TestTable> {
  const context = checkedContext(owner, [model], options, ["scope", "test", "k"]);
  return yield* (owner === "drop1" ? drop1Task : add1Task)(model, options, context);
}

/** The model without each of its terms in turn. */
export function drop1(model: Model, options: SingleTermOptions = {}): TestTable {
  return runSync(typed("drop1", model, options));
}

/** `drop1`, for a model of a stream or a database too. */
export function drop1Async(model: Model, options: SingleTermOptions = {}): Promise<TestTable> {
  return runAsync(typed("drop1", model, options));
}

/** The model with each further term of `scope` in turn: `add1(model, { scope: "~ . + a:b" })`. */
export function add1(model: Model, options: SingleTermOptions): TestTable {
  return runSync(typed("add1", model, options));
}

/** `add1`, for a model of a stream or a database too. */
export function add1Async(model: Model, options: SingleTermOptions): Promise<TestTable> {
  return runAsync(typed("add1", model, options));
}
