import { namesIn } from "../../expr/substitute";
import { coefficientTable } from "../../inference/coefficient-tests";
import type { Arguments } from "../../language/arguments";
import { builtin, type Builtin, type Builtins } from "../../language/builtin";
import { intervals } from "../../language/builtins/inferring";
import { priorWeights } from "../../language/fields";
import { modelSummary } from "../../language/summaries";
import {
  listValue,
  matrixValue,
  namedValue,
  numberValue,
  printed,
  type Printed,
  type Value,
} from "../../language/value";
import { sumOf } from "../../numeric/sums";
import { printCoefficients } from "../../report/coefficients";
import { checkChoice } from "../../suggest";
import { COVARIANCE, modelIn, modelOf, summarised } from "./arguments";
import { rSquaredTypes, type AbsorbedModel, type RSquaredType } from "./model";
import { firstStageTable } from "./summary";

/** As in fixest, a column that was dropped has no row. */
function estimated<T>({ fit }: AbsorbedModel, items: readonly T[]): T[] {
  return items.filter((_, j) => !Number.isNaN(fit.coefficients.values[j]));
}

export function coeftable(model: AbsorbedModel): Value {
  const { rows = [], columns, values } = coefficientTable(model.fit);
  return matrixValue({ rows: estimated(model, rows), columns, values: estimated(model, values) });
}

/** One field of `tidy`, by coefficient. */
export function tidyColumn(model: AbsorbedModel, field: "estimate" | "stdError" | "statistic" | "pValue"): Value {
  const rows = estimated(model, model.tidy());
  return numberValue(
    rows.map((row) => row[field]),
    rows.map(({ term }) => term),
  );
}

export function covarianceValue(model: AbsorbedModel): Value {
  const { columns, values } = model.vcov();
  const names = estimated(model, columns);
  return matrixValue({
    rows: names,
    columns: names,
    values: estimated(model, values).map((row) => estimated(model, row)),
  });
}

const method = (compute: (model: AbsorbedModel, args: Arguments) => Value, parameters = COVARIANCE): Builtin =>
  builtin(`object, ${parameters}`, (args) => compute(modelIn(args, "object"), args));

function summary(model: AbsorbedModel, args: Arguments): Value {
  const { firstStages } = model;
  if (args.optional("stage", "number") !== 1 || firstStages.length === 0) {
    const value = { ...(modelSummary(model, args) as Printed), methods: fixestMethods };
    summarised.set(value.value as object, model);
    return value;
  }
  const tables = firstStages.map(firstStageTable);
  const text = tables
    .map((table, k) => `First stage of ${firstStages[k].term}:\n${printCoefficients(table)}`)
    .join("\n\n");
  const items = tables.map((table) => listValue({ coeftable: matrixValue(table), coefficients: matrixValue(table) }));
  return printed(
    items.length === 1 ? items[0] : { kind: "list", names: firstStages.map(({ term }) => term), items },
    () => text,
  );
}

function r2(args: Arguments): Value {
  const [model, given] = [modelOf(args, "x"), args.optional("type", "texts") ?? ["all"]];
  // The letters before "r2" may come in any order.
  const spelt = (type: string): string =>
    /^[wap]+r2$/.test(type) ? `${[..."wap"].filter((letter) => type.includes(letter)).join("")}r2` : type;
  const types = given.includes("all") ? rSquaredTypes : given;
  return numberValue(
    types.map((type) => model.r2(spelt(type) as RSquaredType)),
    types,
  );
}

const TESTS = {
  ivf: "first-stage F",
  ivf1: "first-stage F",
  ivwald: "first-stage Wald",
  ivwald1: "first-stage Wald",
  wh: "Wu-Hausman",
  sargan: "Sargan",
} as const;

const FIGURES: Record<string, (model: AbsorbedModel) => number> = {
  n: (model) => model.nobs,
  ll: (model) => model.logLik,
  aic: (model) => model.aic,
  bic: (model) => model.bic,
  rmse: (model) => Math.sqrt(model.deviance / sumOf(priorWeights(model))),
  ...Object.fromEntries(rSquaredTypes.map((type) => [type, (model: AbsorbedModel) => model.r2(type)])),
};

/** fixest's `fitstat`: a list with a number for each figure, and a list for each test. */
function fitstat(model: AbsorbedModel, args: Arguments): Value {
  const asked = args.value("type")?.kind === "code" ? [...namesIn(args.formula("type"))] : args.texts("type");
  const entries = asked.flatMap((given): [string, Value][] => {
    const type = checkChoice("type", given, [...Object.keys(FIGURES), ...Object.keys(TESTS)]);
    if (type in FIGURES) return [[type, numberValue(FIGURES[type](model))]];
    const tests = model.diagnostics.filter(({ test }) => test === TESTS[type as keyof typeof TESTS]);
    if (tests.length === 0) return [[type, numberValue(NaN)]];
    return tests.map(({ term, statistic, pValue, df1, df2 }) => {
      const df = df2 === undefined ? { df: numberValue(df1) } : { df1: numberValue(df1), df2: numberValue(df2) };
      return [
        term ? `${type.replace(/1?$/, "1")}::${term}` : type,
        listValue({ stat: numberValue(statistic), p: numberValue(pValue), ...df }),
      ];
    });
  });
  return entries.length === 1 && args.optional("simplify", "flag")
    ? entries[0][1]
    : listValue(Object.fromEntries(entries));
}

/** The methods that models with absorbed factors share with those of `ivreg`. */
export const sharedMethods: Builtins = {
  coeftable: method(coeftable),
  se: method((model) => tidyColumn(model, "stdError")),
  tstat: method((model) => tidyColumn(model, "statistic")),
  pvalue: method((model) => tidyColumn(model, "pValue")),
  r2: builtin("x, type", r2),
  fitstat: builtin(`x, type, simplify, ${COVARIANCE}`, (args) => fitstat(modelIn(args, "x"), args)),
  sigma: builtin("object", (args) => {
    const { deviance, fit } = modelOf(args, "object");
    return numberValue(Math.sqrt(deviance / fit.dfResidual));
  }),
};

const coef = builtin("object", (args) => tidyColumn(modelOf(args, "object"), "estimate"));

/** Those of fixest alone. */
export const fixestMethods: Builtins = {
  ...sharedMethods,
  coef,
  coefficients: coef,
  vcov: method(covarianceValue),
  summary: method(summary, "vcov, cluster, ssc, stage, se, dispersion"),
  confint: method((model, args) => {
    const { rows = [], columns, values } = intervals(args, model, { method: "wald" });
    const isEstimated = (_: unknown, row: number): boolean => !Number.isNaN(values[row][0]);
    return matrixValue({ rows: rows.filter(isEstimated), columns, values: values.filter(isEstimated) });
  }, `parm, level, ${COVARIANCE}`),
  fixef: builtin("object, ...", (args) => {
    const effects = Object.entries(modelOf(args, "object").fixef());
    return listValue(Object.fromEntries(effects.map(([label, values]) => [label, namedValue(values)])));
  }),
};
