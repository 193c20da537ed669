import type { Context, ContextOptions } from "../../context";
import { TildefitError } from "../../errors";
import { texts } from "../../expr/functions/coerce";
import { listOf } from "../../fitted/coefficients";
import { checkCovariance } from "../../fitted/conventions";
import { expressionIn, ownEstimates, testedBy, type NamedEstimates } from "../../inference/effects/hypothesis";
import { estimatesTable, jointTable, type EffectTable } from "../../inference/effects/table";
import { fullCovariance } from "../../inference/wald";
import { parseExpression } from "../../parser/parse";
import { checkChoice } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import type { Model } from "../model";
import {
  covarianceTask,
  effectRows,
  inferenceOf,
  testSettingsOf,
  type EffectRow,
  type EffectRows,
  type EstimateOptions,
  type TestSettings,
} from "./effect-options";
import { checkedContext } from "./support";

/** The options of `hypotheses`. */
export interface HypothesesOptions extends Omit<EstimateOptions, "hypothesis"> {
  /** One test that these estimates, or with `true` all of them, have their value under the null. */
  readonly joint?: true | readonly string[];
  /** The default is `"f"`. */
  readonly jointTest?: "f" | "chisq";
}

export function* coefficientEstimates(
  model: Model,
  vcov: TestSettings["vcov"],
  context: Context,
): Task<NamedEstimates> {
  const { fit } = model;
  const given = yield* covarianceTask(model, vcov, context);
  if (given === undefined) checkCovariance(fit);
  context.allocate(2 * fit.coefficients.names.length ** 2);
  return ownEstimates(fit.coefficients, given === false ? undefined : fullCovariance(fit, given));
}

/** A joint test of estimates that are chosen by their positions from 0, on `df` degrees of freedom if it is an F test. */
export interface Joint {
  choose(names: readonly string[]): readonly number[];
  readonly df?: number;
}

export function hypothesesTable(
  estimates: NamedEstimates,
  settings: TestSettings,
  joint: Joint | undefined,
  context: Context,
): EffectTable {
  const inference = inferenceOf(settings);
  const { hypothesis = 0 } = inference;
  if (!joint)
    return estimatesTable(estimates, [["term", texts(estimates.labels ?? estimates.names)]], inference, context);
  const tested =
    typeof hypothesis === "number" ? { ...estimates, nullValue: hypothesis } : testedBy(hypothesis, estimates, context);
  const chosen = joint.choose(tested.names);
  if (chosen.length === 0 || !chosen.every((index) => index in tested.names))
    throw new TildefitError("bad-argument", `joint must pick some of ${listOf(tested.names)}.`);
  return jointTable(tested, chosen, tested.nullValue, joint.df);
}

function* typedHypotheses(
  model: Model,
  hypothesis: EstimateOptions["hypothesis"],
  options: HypothesesOptions,
): Task<EffectRows> {
  const context = checkedContext("hypotheses", [model], options, [
    "vcov",
    "level",
    "df",
    "transform",
    "joint",
    "jointTest",
  ]);
  const { joint, jointTest = "f" } = options;
  const df =
    checkChoice("jointTest", jointTest, ["f", "chisq"]) === "f" ? (options.df ?? model.fit.dfResidual) : undefined;
  const choose: Joint["choose"] = (names) =>
    joint === true ? [...names.keys()] : [joint].flat().map((label) => names.indexOf(label!));
  const estimates = yield* coefficientEstimates(model, options.vcov, context);
  const settings = testSettingsOf({ ...options, hypothesis });
  return effectRows(hypothesesTable(estimates, settings, joint ? { choose, df } : undefined, context));
}

/** Wald's tests of any equations in the coefficients, such as `"exp(age) = 1"` or `"-b2 / (2 * b3) = 0"`. */
export function hypotheses(
  model: Model,
  hypothesis?: EstimateOptions["hypothesis"],
  options: HypothesesOptions = {},
): EffectRows {
  return runSync(typedHypotheses(model, hypothesis, options));
}

/** `hypotheses`, with a robust covariance for a model of a stream or a database too. */
export function hypothesesAsync(
  model: Model,
  hypothesis?: EstimateOptions["hypothesis"],
  options: HypothesesOptions = {},
): Promise<EffectRows> {
  return runAsync(typedHypotheses(model, hypothesis, options));
}

/** The options of `deltaMethod`. */
export interface DeltaOptions extends Pick<EstimateOptions, "vcov" | "level">, ContextOptions {
  /** The value under the null. The default is 0. */
  readonly rhs?: number;
  /** Another name for each coefficient. */
  readonly parameterNames?: readonly string[];
  /** Numbers that the expression names. */
  readonly constants?: Readonly<Record<string, number>>;
}

export function deltaTable(
  estimates: NamedEstimates,
  expression: string,
  options: Omit<DeltaOptions, "vcov">,
  context: Context,
): EffectTable {
  const { parameterNames, constants = {}, level, rhs } = options;
  if (parameterNames && parameterNames.length !== estimates.names.length)
    throw new TildefitError("bad-argument", `parameterNames needs a name for each of ${listOf(estimates.names)}.`);
  const value = expressionIn(
    parseExpression(expression, context.limits),
    { ...estimates, names: parameterNames ?? estimates.names },
    { constants: new Map(Object.entries(constants)) },
  );
  const result = { ...value, names: [expression], covariance: estimates.covariance };
  return hypothesesTable(result, { level, hypothesis: rhs }, undefined, context);
}

function* typedDelta(model: Model, expression: string, options: DeltaOptions): Task<EffectRow> {
  const context = checkedContext("deltaMethod", [model], options, [
    "vcov",
    "level",
    "rhs",
    "parameterNames",
    "constants",
  ]);
  const estimates = yield* coefficientEstimates(model, options.vcov, context);
  return effectRows(deltaTable(estimates, String(expression), options, context))[0];
}

/** A function of the coefficients, such as `"-Intercept / dose"`, with its standard error and interval. */
export function deltaMethod(model: Model, expression: string, options: DeltaOptions = {}): EffectRow {
  return runSync(typedDelta(model, expression, options));
}

/** `deltaMethod`, with a robust covariance for a model of a stream or a database too. */
export function deltaMethodAsync(model: Model, expression: string, options: DeltaOptions = {}): Promise<EffectRow> {
  return runAsync(typedDelta(model, expression, options));
}
