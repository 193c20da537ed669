import { DataFrame } from "../../data/frame";
import { toFormula, updateFormula, type Formula } from "../../design/formula";
import { TildefitError } from "../../errors";
import { criterionOf } from "../../inference/single-terms";
import { rises, testNames, type TestName } from "../../inference/table";
import { sparse } from "../../likelihood/layout";
import { anovaTask, partialAnovaTask, type AnovaOptions } from "../../models/inference/anova";
import { checkPenalty, criterionTable, likelihoodRatioTable, waldTable } from "../../models/inference/comparison";
import { hypothesisTable, readRestriction, type Restriction } from "../../models/inference/hypothesis";
import { stepTask } from "../../models/inference/step";
import { formulaLines, formulaOf, refitted, type TestTable } from "../../models/inference/support";
import { add1Task, drop1Task, type SingleTermOptions, type TermScope } from "../../models/inference/terms";
import type { Model } from "../../models/model";
import { deparse } from "../../parser/deparse";
import { call, name } from "../../parser/expr";
import { parseExpression } from "../../parser/parse";
import { printAnova } from "../../report/coefficients";
import { printFrame } from "../../report/matrices";
import { didYouMean } from "../../suggest";
import { runSync } from "../../task";
import type { Arguments } from "../arguments";
import { builtin, waitingBuiltin, type Builtin, type Builtins } from "../builtin";
import { labelledMatrix, matrixFrame } from "../convert";
import { withDispersion } from "../summaries";
import { describeValue, matrixValue, numberValue, printed, textValue, type Bare, type Value } from "../value";
import { covarianceArgument } from "./inferring";

function tableValue(table: TestTable): Value {
  return printed(matrixFrame(matrixValue(table)), (digits) => (digits ? printAnova(table, { digits }) : String(table)));
}

/** The first model and those after it. With `updates`, a formula or the labels of terms change the model before. */
function modelsOf(args: Arguments, updates = false): Model[] {
  const models = [args.model("object")];
  const named = args.rest.find((argument) => argument.name !== undefined)?.name;
  if (named)
    throw new TildefitError(
      "unknown-argument",
      `${args.call.name}() has no argument "${named}".${didYouMean(named, ["test"])}`,
    );
  for (const value of args.restValues()) {
    const last = models.at(-1)!;
    const change = updates ? changeOf(value, args) : undefined;
    if (value?.kind === "model") models.push(value.model);
    else if (change)
      models.push(
        runSync(refitted(last, updateFormula(formulaOf(last), change), `${args.call.name}()`, args.context, true)),
      );
    else
      throw new TildefitError(
        "bad-argument",
        `${args.call.name}() compares fitted models, not ${describeValue(value)}.`,
      );
  }
  return models;
}

function changeOf(value: Bare, { context }: Arguments): Formula | undefined {
  if (value?.kind === "code") return toFormula(value.expr);
  if (value?.kind !== "text") return undefined;
  const terms = value.values.map((label) => parseExpression(label ?? "", context.limits));
  return { right: terms.reduce((rest, term) => call("-", rest, term), name(".")) };
}

/** R takes `FALSE` and `NULL` for no test. */
function testOf(args: Arguments): TestName | undefined {
  if (!args.expr("test")) return undefined;
  return args.value("test")?.kind === "text" ? args.choice("test", testNames) : "none";
}

/** A formula, a model's formula, or the labels of terms. */
function scopeOf(args: Arguments, parameter: string): TermScope | undefined {
  if (!args.has(parameter)) return undefined;
  const value = args.value(parameter);
  if (value?.kind === "model") return formulaOf(value.model);
  if (value?.kind === "text" && !value.values[0]?.includes("~")) return args.texts(parameter);
  return toFormula(args.formulas(parameter));
}

function singleTerms(task: typeof drop1Task): Builtin {
  return builtin("object, scope, test, k", (args) => {
    const options = {
      scope: scopeOf(args, "scope"),
      test: testOf(args) as SingleTermOptions["test"],
      k: args.optional("k", "number"),
    };
    return tableValue(runSync(task(args.model("object"), options, args.context)));
  });
}

/** A row of the account that `step` keeps. */
interface Stage {
  readonly move: string;
  readonly dfResidual: number;
  readonly deviance: number;
  readonly criterion: number;
}

function pathFrame(stages: readonly Stage[], isSigned: boolean): DataFrame {
  const [dfs, deviances] = [stages.map(({ dfResidual }) => dfResidual), stages.map(({ deviance }) => deviance)];
  const figures = [
    isSigned ? rises(dfs) : rises(dfs).map(Math.abs),
    rises(deviances).map(Math.abs),
    dfs,
    deviances,
    stages.map(({ criterion }) => criterion),
  ];
  return new DataFrame(
    ["Step", "Df", "Deviance", "Resid. Df", "Resid. Dev", "AIC"],
    [textValue(stages.map(({ move }) => move)), ...figures.map((values) => numberValue(values))],
    stages.length,
  );
}

/** `stepAIC` prints its path under a heading, with blanks for `NA`. */
function headedPath(path: DataFrame, first: Model, last: Model): Value {
  const [initial, final] = [first, last].map(formulaLines);
  const heading = `Stepwise Model Path \nAnalysis of Deviance Table\n\nInitial Model:\n${initial}\n\nFinal Model:\n${final}`;
  return printed(path, (digits) => `${heading}\n\n\n${printFrame(path, { digits }).replace(/(?<=^1 .*)NA/gm, "  ")}`);
}

const step = waitingBuiltin("object, scope, direction, trace, steps, k", function* (args) {
  const [start, stages] = [args.model("object"), [] as Stage[]];
  const scope = args.optional("scope", "value");
  // A list is of the lower and upper scopes, unless it has a formula for each parameter as the model does.
  const isRange = scope?.kind === "list" && (scope.names?.[0] || !formulaOf(start).parameters);
  const range = isRange ? args.fields("scope", "lower, upper") : undefined;
  const options = {
    scope: range ? scopeOf(range, "upper") : scopeOf(args, "scope"),
    lower: range && scopeOf(range, "lower"),
    direction: args.choice("direction", ["both", "backward", "forward"]),
    trace: (args.optional("trace", "number") ?? 1) > 0,
    steps: args.optional("steps", "count"),
    k: args.optional("k", "number"),
  };
  const model = yield* stepTask(start, options, args.context, (move, { fit, deviance }, criterion) =>
    stages.push({ move, dfResidual: fit.dfResidual, deviance, criterion }),
  );
  const isStep = args.call.name === "step";
  const path = pathFrame(stages, isStep);
  return { kind: "model", model, anova: isStep ? path : headedPath(path, start, model) };
});

/** Equations as text, or a row of weights for each, with their values in `rhs`. */
function restrictionsOf(args: Arguments, model: Model): Restriction[] {
  const given = args.value("hypothesis.matrix");
  if (given?.kind === "text") {
    if (args.has("rhs")) args.refuse("rhs", "left out when the hypotheses are text");
    return args.texts("hypothesis.matrix").map((equation) => readRestriction(equation, model));
  }
  const rows = given?.kind === "matrix" ? labelledMatrix(given).values : [args.numbers("hypothesis.matrix")];
  const values = args.optional("rhs", "numbers") ?? rows.map(() => 0);
  if (values.length !== rows.length) args.refuse("rhs", "a number for each hypothesis");
  if (rows.some(({ length }) => length !== model.fit.coefficients.names.length))
    args.refuse("hypothesis.matrix", "text, or a weight for each coefficient");
  return rows.map((weights, row) => ({ ...sparse(Float64Array.from(weights)), value: values[row] }));
}

/** The type of a table of tests, which may be in Roman numerals. */
function typeOf(args: Arguments): AnovaOptions["type"] {
  if (!args.has("type") || args.value("type")?.kind !== "text")
    return args.optional("type", "number") as AnovaOptions["type"];
  const type = args.choice("type", ["1", "2", "3", "I", "II", "III"]);
  return (Number(type) || type?.length) as AnovaOptions["type"];
}

const modelNames = (args: Arguments): string[] =>
  [args.required("object"), ...args.rest.map(({ expr }) => expr)].map((expr) => deparse(expr));

function criterion(args: Arguments, penalty: (model: Model) => number): Value {
  const names = modelNames(args);
  const table = criterionTable(args.call.name, modelsOf(args), penalty, names, args.context);
  return names.length === 1 ? numberValue(table.values[0][1]) : matrixFrame(matrixValue(table));
}

/** Comparing models, and testing and choosing their terms. */
export const comparing: Builtins = {
  anova: builtin("object, ..., dispersion, test, type, ddf, refit", (args) => {
    args.choice("ddf", ["Satterthwaite"]);
    const options = {
      test: testOf(args),
      type: typeOf(args),
      names: modelNames(args),
      refit: args.optional("refit", "flag"),
    };
    const models = modelsOf(args).map((model) => withDispersion(model, args));
    return tableValue(runSync(anovaTask(models, options, args.context)));
  }),
  Anova: builtin("mod, type, test.statistic, vcov.", (args) => {
    const model = args.model("mod");
    const test = args.choice("test.statistic", ["LR", "F", "Wald", "Chisq"]);
    const options = {
      type: typeOf(args) as 2 | 3,
      test: test === "Chisq" ? "Wald" : test,
      vcov: covarianceArgument(args, "vcov.")?.(model),
    } as const;
    return tableValue(runSync(partialAnovaTask(model, options, args.context)));
  }),
  drop1: singleTerms(drop1Task),
  add1: singleTerms(add1Task),
  step,
  stepAIC: step,
  extractAIC: builtin("fit, k", (args) => {
    const model = args.model("fit");
    return numberValue([
      model.fit.random?.df ?? model.fit.rank,
      criterionOf(model, checkPenalty(args.optional("k", "number"))),
    ]);
  }),
  AIC: builtin("object, ..., k", (args) => criterion(args, () => checkPenalty(args.optional("k", "number")))),
  BIC: builtin("object, ...", (args) => criterion(args, ({ nobs }) => Math.log(nobs))),
  lrtest: builtin("object, ...", (args) => tableValue(likelihoodRatioTable(modelsOf(args, true), args.context))),
  linearHypothesis: builtin("model, hypothesis.matrix, rhs, test, vcov.", (args) => {
    const model = args.model("model");
    const options = { vcov: covarianceArgument(args, "vcov.")?.(model), test: args.choice("test", ["F", "Chisq"]) };
    return tableValue(hypothesisTable(model, restrictionsOf(args, model), options, args.context));
  }),
  waldtest: builtin("object, ..., vcov, test", (args) => {
    const options = { vcov: covarianceArgument(args, "vcov"), test: args.choice("test", ["F", "Chisq"]) };
    return tableValue(waldTable(modelsOf(args, true), options, args.context));
  }),
};
