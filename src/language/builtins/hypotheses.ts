import type { Column } from "../../data/column";
import { DataFrame } from "../../data/frame";
import { TildefitError } from "../../errors";
import { asNumbers, texts, trueRows } from "../../expr/functions/coerce";
import { ownEstimates, pairingNames, type Hypothesis, type NamedEstimates } from "../../inference/effects/hypothesis";
import type { EffectTable } from "../../inference/effects/table";
import type { TestSettings } from "../../models/inference/effect-options";
import { coefficientEstimates, deltaTable, hypothesesTable } from "../../models/inference/functions";
import type { Model } from "../../models/model";
import { deparse } from "../../parser/deparse";
import { printEffects } from "../../report/effects";
import { formatNumber } from "../../report/numbers";
import type { Task } from "../../task";
import type { Arguments } from "../arguments";
import { waitingBuiltin, type Builtins } from "../builtin";
import { applyVectorFunction, asVector } from "../convert";
import { invoke } from "../interpreter";
import { itemsOf, numberValue, printed, type Value } from "../value";
import { covarianceArgument } from "./inferring";

/** The tables that scripts hold, so that `hypotheses` can test one further. */
const tablesOf = new WeakMap<DataFrame, { table: EffectTable; dfResidual: number }>();

export function tableValue(table: EffectTable, dfResidual: number): Value {
  tablesOf.set(table.frame, { table, dfResidual });
  return printed(table.frame, (digits) => printEffects(table, digits));
}

export const isOfKind = (args: Arguments, parameter: string, kind: string): boolean =>
  args.has(parameter) && args.value(parameter)?.kind === kind;

export function vcovOf(args: Arguments, parameter: string, model: Model): TestSettings["vcov"] {
  if (isOfKind(args, parameter, "logical")) return args.flag(parameter);
  if (isOfKind(args, parameter, "code")) return deparse(args.formula(parameter));
  return isOfKind(args, parameter, "text") ? args.text(parameter) : covarianceArgument(args, parameter)?.(model);
}

function hypothesisOf(args: Arguments): Hypothesis | undefined {
  if (!args.has("hypothesis")) return undefined;
  if (isOfKind(args, "hypothesis", "code")) return [deparse(args.formula("hypothesis"))];
  if (isOfKind(args, "hypothesis", "text"))
    return args.texts("hypothesis").map((text) => (pairingNames.includes(text) ? `~${text}` : text));
  const weights = args.matrix("hypothesis");
  return weights.rowCount * weights.columns.length === 1 ? args.number("hypothesis") : weights;
}

export function testSettings(args: Arguments, dfResidual: number): TestSettings {
  const transform =
    args.expr("transform") && args.expr("transform")?.kind !== "null" ? args.function("transform") : undefined;
  const isResidual = isOfKind(args, "df", "text") && args.choice("df", ["residual"]);
  return {
    level: args.optional("conf_level", "number"),
    df: isResidual ? dfResidual : args.optional("df", "number"),
    hypothesis: hypothesisOf(args),
    transform:
      transform &&
      ((values) => {
        const result = asNumbers(asVector(invoke(transform, [numberValue(values)], args.environment), "transform"));
        return result.length === values.length ? result : args.refuse("transform", "a function of each number");
      }),
  };
}

/** The estimates that `joint` picks: all, or by their positions, their names or one pattern. */
function chosenBy(args: Arguments, names: readonly string[]): number[] {
  if (isOfKind(args, "joint", "logical")) return [...names.keys()];
  if (!isOfKind(args, "joint", "text")) return Array.from(args.numbers("joint"), (position) => position - 1);
  const wanted = args.texts("joint");
  if (wanted.length > 1) return wanted.map((label) => names.indexOf(label));
  return [...trueRows(asNumbers(applyVectorFunction("grepl", [texts(wanted), texts(names)], args.context)))];
}

function* testHypotheses(args: Arguments): Task<Value> {
  const given = args.value("model");
  const earlier = given?.kind === "frame" ? tablesOf.get(given) : undefined;
  if (earlier && args.has("vcov")) args.refuse("vcov", "given to the function that made the estimates");
  const model = earlier ? undefined : args.model("model");
  const estimates = model
    ? yield* coefficientEstimates(model, vcovOf(args, "vcov", model), args.context)
    : earlier?.table.estimates;
  if (!estimates)
    throw new TildefitError("limit", "There are too many estimates for a hypothesis. Average them first.");
  const { dfResidual } = earlier ?? model!.fit;
  const settings = testSettings(args, dfResidual);
  const isJoint = args.has("joint") && !(isOfKind(args, "joint", "logical") && !args.flag("joint"));
  const df = args.choice("joint_test", ["f", "chisq"]) === "chisq" ? undefined : (settings.df ?? dfResidual);
  const joint = isJoint ? { choose: (names: readonly string[]) => chosenBy(args, names), df } : undefined;
  return tableValue(hypothesesTable(estimates, settings, joint, args.context), dfResidual);
}

/** The estimates of a model, or named numbers with their covariance. */
function* deltaEstimates(args: Arguments): Task<NamedEstimates> {
  if (args.value("object")?.kind === "model") {
    const model = args.model("object");
    return yield* coefficientEstimates(model, vcovOf(args, "vcov.", model), args.context);
  }
  const [{ names }, values, { columns, rowCount }] = [
    args.vector("object"),
    args.numbers("object"),
    args.matrix("vcov."),
  ];
  if (!names) return args.refuse("object", "a model, or numbers with names");
  if (rowCount !== names.length || columns.length !== rowCount)
    args.refuse("vcov.", `a matrix of ${names.length} rows and columns`);
  return ownEstimates({ names, values: [...values] }, Float64Array.from(columns.flatMap((column) => [...column])));
}

function* deltaMethod(args: Arguments): Task<Value> {
  const list = args.has("constants") ? args.value("constants") : undefined;
  const given =
    list?.kind === "list"
      ? itemsOf(list).map((item) => asNumbers(asVector(item, "constants"))[0])
      : (args.optional("constants", "numbers") ?? []);
  const labels = list && "names" in list ? (list.names ?? []) : [];
  const options = {
    constants: Object.fromEntries(labels.map((label, i) => [label, given[i]])),
    parameterNames: args.optional("parameterNames", "texts"),
    level: args.optional("level", "number"),
    rhs: args.optional("rhs", "number"),
  };
  const expression = args.text("g.");
  const { frame, level } = deltaTable(yield* deltaEstimates(args), expression, options, args.context);
  const own = (label: string): Column => frame.columnAt(frame.names.indexOf(label));
  const percent = (side: number): string => `${formatNumber(50 * (1 + side * level))} %`;
  const columns: [string, Column][] = [
    ["Estimate", own("estimate")],
    ["SE", own("std.error")],
    [percent(-1), own("conf.low")],
    [percent(1), own("conf.high")],
  ];
  if (options.rhs !== undefined)
    columns.push(["Hypothesis", numberValue(options.rhs)], ["z value", own("statistic")], ["Pr(>|z|)", own("p.value")]);
  const rowNames = [args.optional("func", "text") ?? expression];
  return new DataFrame(
    columns.map(([label]) => label),
    columns.map(([, column]) => column),
    1,
    { rowNames },
  );
}

/** Tests of functions of estimates. */
export const hypothesisTests: Builtins = {
  hypotheses: waitingBuiltin("model, hypothesis, vcov, conf_level, df, joint, joint_test, transform", testHypotheses),
  deltaMethod: waitingBuiltin("object, g., vcov., func, constants, level, rhs, parameterNames", deltaMethod),
};
