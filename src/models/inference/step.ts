import { quiet, type Context, type ContextOptions } from "../../context";
import { updateFormula } from "../../design/formula";
import type { Terms } from "../../design/terms";
import { TildefitError } from "../../errors";
import { roundTo } from "../../expr/functions/rounding";
import { addable, additions, criterionOf, deletions, droppable, isSameTerm } from "../../inference/single-terms";
import { call, name } from "../../parser/expr";
import { parseExpression } from "../../parser/parse";
import { printAnova } from "../../report/coefficients";
import { formatNumber } from "../../report/numbers";
import type { LabelledMatrix } from "../../results";
import { checkChoice } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import type { Model } from "../model";
import { checkPenalty } from "./comparison";
import { checkedContext, checkTerms, formulaLines, formulaOf, refitted, withRefits } from "./support";
import { ownTerms, termsIn, termsOf, type TermScope } from "./terms";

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
interface Range {
  readonly lower?: Terms["terms"];
  readonly upper?: Terms;
  readonly k: number;
}

/** A row of the table of a step: `"- x"`, `"+ x"` or `"<none>"`. */
interface Move {
  readonly label: string;
  readonly values: number[];
}

function movesOf({ rows = [], values }: LabelledMatrix, sign: string): Move[] {
  return rows.map((label, i) => ({ label: i === 0 ? label : `${sign} ${label}`, values: values[i] }));
}

function checkRows(before: Model, count: number): void {
  if (count === before.nobs) return;
  const counts = `from ${before.nobs} to ${count}`;
  throw new TildefitError(
    "bad-data",
    `Missing values change the number of rows ${counts}, so AICs cannot be compared. Leave those rows out first.`,
  );
}

/** The best change of one term, if any is better than none. */
function* bestMove(model: Model, { lower, upper, k }: Range, context: Context): Task<string | undefined> {
  const own = termsOf(model, "step()");
  const tests = { test: "none", k } as const;
  const toDrop = droppable(own.terms).filter((term) => lower?.every((kept) => !isSameTerm(term, kept)));
  const toAdd = addable(own.terms, upper?.terms ?? []);
  let [moves, columns]: [Move[], readonly string[]] = [[], []];
  if (toDrop.length > 0) {
    const table = yield* withRefits(model, "step()", context, (refits) =>
      deletions(model, refits, toDrop, tests, context),
    );
    [moves, columns] = [movesOf(table, "-"), table.columns];
    // A term that is wholly aliased goes at no cost.
    const idle = moves.findLast(({ values: [df] }) => df === 0);
    if (idle) return idle.label;
  }
  if (upper && toAdd.length > 0) {
    const { table, nobs } = yield* additions(model, own, { ...upper, terms: toAdd }, tests, context);
    checkRows(model, nobs);
    [moves, columns] = [[...moves, ...movesOf(table, "+").slice(moves.length > 0 ? 1 : 0)], table.columns];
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
  return ranked[0] === moves[0] ? undefined : ranked[0].label;
}

/** `visit` is told of the first model, and of each move with the model that it gives. */
export function* stepTask(
  start: Model,
  options: StepOptions,
  context: Context,
  visit?: (move: string, model: Model, criterion: number) => void,
): Task<Model> {
  checkTerms(start, "step()");
  const { scope, lower, steps = 1000 } = options;
  const standard = scope === undefined && lower === undefined ? "backward" : "both";
  const direction = checkChoice("direction", options.direction ?? standard, ["both", "backward", "forward"] as const);
  const own = termsOf(start, "step()");
  const range: Range = {
    lower: direction === "forward" ? undefined : ownTerms(termsIn(lower ?? [], start, context), own, "The lower scope"),
    upper:
      direction === "backward" || (scope === undefined && lower)
        ? undefined
        : scope === undefined
          ? own
          : termsIn(scope, start, context),
    k: checkPenalty(options.k),
  };
  const told = { ...quiet(context), trace: options.trace ? context.trace : (): void => undefined };
  const announce = (title: string, model: Model): number => {
    const criterion = criterionOf(model, range.k);
    told.trace(`${title}:  AIC=${formatNumber(roundTo(criterion, 2))}\n${formulaLines(model)}\n`);
    return criterion;
  };
  if (!Number.isFinite(criterionOf(start, range.k))) {
    throw new TildefitError(
      "unsupported",
      "step() needs a finite AIC, which a quasi-likelihood or an exact fit has not.",
    );
  }

  let [model, criterion] = [start, announce("Start", start)];
  visit?.("", start, criterion);
  for (let taken = 0; taken < steps; taken++) {
    const move = yield* bestMove(model, range, told);
    if (move === undefined) break;
    const changed = call(move[0], name("."), parseExpression(move.slice(2), context.limits));
    const right =
      model.fit.predictors.filter(({ names, natural }) => !natural && names.length > 0).length > 1
        ? call("|", changed, name("."))
        : changed;
    const next = yield* refitted(
      model,
      updateFormula(formulaOf(model), { right }, undefined, context),
      "step()",
      quiet(context),
    );
    checkRows(model, next.nobs);
    const before = criterion;
    [model, criterion] = [next, announce("\nStep", next)];
    visit?.(move, model, criterion);
    // Where a dispersion is estimated the table's AICs are approximate. As in R, a step that proves no better is the last.
    if (criterion >= before + 1e-7) break;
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
