import { quiet, type Context, type ContextOptions } from "../../context";
import { rightSideOf, updateFormula, type Formula } from "../../design/formula";
import type { Terms } from "../../design/terms";
import { TildefitError } from "../../errors";
import { roundTo } from "../../expr/functions/rounding";
import { originOf } from "../../inference/fitted-model";
import {
  addable,
  droppable,
  formulaPredictors,
  hasTerm,
  modelTerms,
  type ModelTerm,
} from "../../inference/model-terms";
import { withRefits } from "../../inference/refit";
import { additions, criterionOf, deletions } from "../../inference/single-terms";
import { call, name } from "../../parser/expr";
import { parseExpression } from "../../parser/parse";
import { printAnova } from "../../report/coefficients";
import { formatNumber } from "../../report/numbers";
import type { LabelledMatrix } from "../../results";
import { checkChoice } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import type { Model } from "../model";
import { checkPenalty } from "./comparison";
import { byMaximumLikelihood } from "./mixed-tests";
import { checkedContext, checkTerms, formulaLines, formulaOf, formulaSides, refitted } from "./support";
import { ownTerms, scopeTerms, termsOf, type TermScope } from "./terms";

/** The options of `step`. */
export interface StepOptions extends ContextOptions {
  /** The terms that may be added. The default is the model's own. */
  readonly scope?: TermScope;
  /** The terms that must stay. */
  readonly lower?: TermScope;
  /** The default is `"both"` if there is a `scope` or a `lower`, and otherwise `"backward"`. */
  readonly direction?: "both" | "backward" | "forward";
  /** The penalty for a parameter: by default AIC's 2. BIC's is the log of the number of rows. */
  readonly k?: number;
  /** Passes R's account of each step to `onTrace`. */
  readonly trace?: boolean;
  /** The most steps to take. */
  readonly steps?: number;
}

/** Where the search may go. */
interface SearchScope {
  /** The terms that must stay. Without it, none may go. */
  readonly lower?: readonly ModelTerm[];
  readonly upper: readonly (Terms | undefined)[];
  readonly k: number;
}

/** A row of the table of a step: `"- x"`, `"+ x"`, or `"<none>"`, which has no term. */
interface Move {
  readonly label: string;
  readonly values: number[];
  readonly term?: ModelTerm;
}

function movesOf({ rows = [], values }: LabelledMatrix, sign: string, terms: readonly ModelTerm[]): Move[] {
  return rows.map((label, i) => ({
    label: i === 0 ? label : `${sign} ${label}`,
    values: values[i],
    term: terms[i - 1],
  }));
}

/** The model's formula with a term added to its predictor's side, or taken from it. */
function formulaAfter(model: Model, sign: string, term: ModelTerm, context: Context): Formula {
  const [formula, { terms }] = [formulaOf(model), originOf(model, "step()")];
  const change = { right: call(sign, name("."), parseExpression(term.written, context.limits)) };
  const sides = formulaPredictors(model.fit, terms.length).map((predictor, side) => {
    const own = { response: formula.response, right: rightSideOf(terms[side]) };
    return predictor === term.predictor ? updateFormula(own, change, undefined, context).right : own.right;
  });
  return formulaSides(model).join(formula, sides);
}

function checkRows(before: Model, count: number): void {
  const { rowCount = before.nobs } = before.fit;
  if (count === rowCount) return;
  const counts = `from ${rowCount} to ${count}`;
  throw new TildefitError(
    "bad-data",
    `Missing values change the number of rows ${counts}, so AICs cannot be compared. Leave those rows out first.`,
  );
}

/** The best change of one term, which may be none. */
function* bestMove(model: Model, { lower, upper, k }: SearchScope, context: Context): Task<Move | undefined> {
  const own = termsOf(model, "step()");
  const tests = { test: "none", k } as const;
  const toDrop = droppable(own).filter((term) => lower && !hasTerm(lower, term));
  const toAdd = addable(own, modelTerms(model.fit, upper));
  let [moves, columns]: [Move[], readonly string[]] = [[], []];
  if (toDrop.length > 0) {
    const table = yield* withRefits(model, "terms", "step()", context, (refits) =>
      deletions(model, refits, toDrop, tests, context),
    );
    [moves, columns] = [movesOf(table, "-", toDrop), table.columns];
    // A term that is wholly aliased goes at no cost.
    const idle = moves.findLast(({ values: [df] }) => df === 0);
    if (idle) return idle;
  }
  if (toAdd.length > 0) {
    const { table, nobs } = yield* additions(model, upper, toAdd, tests, context);
    checkRows(model, nobs);
    [moves, columns] = [[...moves, ...movesOf(table, "+", toAdd).slice(moves.length > 0 ? 1 : 0)], table.columns];
  }
  if (moves.length === 0) return undefined;
  const ranked = moves.filter(({ values: [df] }) => df !== 0).sort((a, b) => a.values.at(-1)! - b.values.at(-1)!);
  context.trace(
    printAnova({
      heading: [],
      columns,
      rows: ranked.map(({ label }) => label),
      values: ranked.map(({ values }) => values),
    }),
  );
  return ranked[0];
}

/** `visit` is told of the first model, and of each move with the model that it gives. */
export function* stepTask(
  given: Model,
  options: StepOptions,
  context: Context,
  visit?: (move: string, model: Model, criterion: number) => void,
): Task<Model> {
  checkTerms(given, "step()");
  const start = yield* byMaximumLikelihood(given, "step()", context);
  const { scope, lower, steps = 1000 } = options;
  const standard = scope === undefined && lower === undefined ? "backward" : "both";
  const direction = checkChoice("direction", options.direction ?? standard, ["both", "backward", "forward"] as const);
  const own = termsOf(start, "step()");
  const kept = modelTerms(start.fit, scopeTerms(lower ?? [], start, context));
  const adds = direction !== "backward" && (scope !== undefined || !lower);
  // A side that the scope leaves out may get back its own terms.
  const wider = adds ? scopeTerms(scope ?? [], start, context) : [];
  const search: SearchScope = {
    lower: direction === "forward" ? undefined : ownTerms(kept, own, "The lower scope"),
    upper: wider.map((side, i) => side ?? originOf(start, "step()").terms[i]),
    k: checkPenalty(options.k),
  };
  const told = { ...quiet(context), trace: options.trace ? context.trace : (): void => undefined };
  const announce = (title: string, model: Model): number => {
    const criterion = criterionOf(model, search.k);
    told.trace(`${title}:  AIC=${formatNumber(roundTo(criterion, 2))}\n${formulaLines(model)}\n`);
    return criterion;
  };
  if (!Number.isFinite(criterionOf(start, search.k))) {
    throw new TildefitError(
      "unsupported",
      "step() needs a finite AIC, which a quasi-likelihood or an exact fit has not.",
    );
  }

  let [model, criterion] = [start, announce("Start", start)];
  visit?.("", start, criterion);
  for (let taken = 0; taken < steps; taken++) {
    const move = yield* bestMove(model, search, told);
    if (!move?.term) break;
    const next = yield* refitted(
      model,
      formulaAfter(model, move.label[0], move.term, context),
      "step()",
      quiet(context),
    );
    checkRows(model, next.fit.rowCount ?? next.nobs);
    const before = criterion;
    [model, criterion] = [next, announce("\nStep", next)];
    visit?.(move.label, model, criterion);
    // Where a dispersion is estimated the table's AICs are approximate. As in R, a step that proves no better is the last.
    if (criterion >= before + 1e-7 || criterion === -Infinity) break;
  }
  if (model !== start) for (const { code, message } of model.warnings) context.warn(code, message);
  return model;
}

function* typedStep(model: Model, options: StepOptions): Task<Model> {
  return yield* stepTask(
    model,
    options,
    checkedContext("step", [model], options, ["scope", "lower", "direction", "k", "trace", "steps"]),
  );
}

/** Drops or adds one term at a time, for as long as that lowers AIC. The tests of the model that it picks are optimistic. */
export function step(model: Model, options: StepOptions = {}): Model {
  return runSync(typedStep(model, options));
}

/** `step`, for a model of a stream or a database too. */
export function stepAsync(model: Model, options: StepOptions = {}): Promise<Model> {
  return runAsync(typedStep(model, options));
}
