import { quiet, type Context, type ContextOptions } from "../../context";
import { parseFormula, sidesOf, updateFormula, type Formula } from "../../design/formula";
import { expandTerms, type Terms } from "../../design/terms";
import { TildefitError } from "../../errors";
import { addable, additions, deletions, droppable, isSameTerm, type TermTests } from "../../inference/single-terms";
import { checkMaximum, originOf } from "../../inference/fitted-model";
import type { TestName } from "../../inference/table";
import { checkChoice, didYouMean } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import { checkPenalty } from "./comparison";
import { checkedContext, checkTerms, formulaLines, formulaOf, testTable, withRefits, type TestTable } from "./support";
import type { Model } from "../model";

/** Terms, as a formula such as `"~ . + a:b"`, in which `.` is the model's own, or as a list of their labels. */
export type TermScope = string | readonly string[] | Formula;

/** The options of `drop1` and `add1`. */
export interface SingleTermOptions extends ContextOptions {
  /** The terms to try. `add1` needs it; for `drop1` the default is each term that no other contains. */
  readonly scope?: TermScope;
  /** The default is `"none"`. */
  readonly test?: Exclude<TestName, "Cp">;
  /** AIC's penalty for a parameter. The default is 2. */
  readonly k?: number;
}

export const termsOf = (model: Model, purpose: string): Terms => originOf(model, purpose).terms[0];

export function termsIn(scope: TermScope, model: Model, context: Context): Terms {
  const text = Array.isArray(scope) ? `~ ${scope.join(" + ") || "1"}` : scope;
  const { right } =
    typeof text === "object" && text && "right" in text ? text : parseFormula(text as string, context.limits);
  const updated = updateFormula(formulaOf(model), { right }, undefined, context);
  return expandTerms(sidesOf(updated.right)[0], { response: updated.response }, quiet(context));
}

/** The model's own terms among those of `scope`. One that it lacks is an error. */
export function ownTerms(scope: Terms, own: Terms, argument: string): Terms["terms"] {
  return scope.terms.map((term) => {
    const found = own.terms.find((other) => isSameTerm(term, other));
    if (found) return found;
    const hint = didYouMean(
      term.label,
      own.terms.map(({ label }) => label),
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
    options.scope === undefined ? droppable(own.terms) : ownTerms(termsIn(options.scope, model, context), own, "scope");
  const tests = testsOf(options);
  const table = yield* withRefits(model, "drop1()", context, (refits) =>
    deletions(model, refits, terms, tests, context),
  );
  return testTable(["Single term deletions", "\nModel:", formulaLines(model)], table);
}

export function* add1Task(model: Model, options: SingleTermOptions, context: Context): Task<TestTable> {
  checkTerms(model, "add1()");
  checkMaximum(model.fit, "add1()");
  const own = termsOf(model, "add1()");
  const scope = termsIn(options.scope ?? [], model, context);
  const terms = addable(own.terms, scope.terms);
  if (terms.length === 0)
    throw new TildefitError("bad-argument", "add1() needs a scope with terms that the model lacks.");
  const { table, nobs } = yield* additions(model, own, { ...scope, terms }, testsOf(options), context);
  if (nobs < model.nobs) {
    context.warn(
      "inference",
      `The added terms have missing values, so every fit here uses ${nobs} of the ${model.nobs} rows.`,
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
