import type { Column } from "../../data/column";
import { toFormula } from "../../design/formula";
import { TildefitError } from "../../errors";
import { robustTypes } from "../../inference/robust";
import { tidyRows, type TidyOptions } from "../../inference/tidy";
import { coeftest, coeftestDf, confintTask, type ConfintOptions } from "../../models/inference/coefficients";
import {
  changeColumns,
  cooksDistance,
  dffits,
  hatvalues,
  rstandard,
  rstudent,
  vif,
} from "../../models/inference/influence";
import { vcovCLTask, vcovHCTask, type ClusterOptions } from "../../models/inference/robust";
import type { Model } from "../../models/model";
import { pAdjust, pAdjustMethods } from "../../numeric/adjust-p";
import { name, type Expr } from "../../parser/expr";
import type { LabelledMatrix } from "../../results";
import { runSync } from "../../task";
import type { Arguments } from "../arguments";
import { builtin, type Builtin, type Builtins } from "../builtin";
import { asMatrix, asVector, labelledMatrix } from "../convert";
import { fittedRowNames, rowValues } from "../fields";
import { callFunction } from "../interpreter";
import { itemsOf, matrixValue, numberValue, printed, type Value } from "../value";
import { broomFrame, optionsOf } from "./methods";

/** A covariance given as a matrix, or as a function such as `vcovHC`, to which the arguments in `more` go on. */
export function covarianceArgument(
  args: Arguments,
  parameter: string,
  more: Arguments["rest"] = [],
): ((model: Model) => LabelledMatrix) | undefined {
  const value = args.has(parameter) ? args.value(parameter) : null;
  if (value?.kind !== "function" && more.length > 0)
    throw new TildefitError(
      "unknown-argument",
      `${args.call.name}() passes ${more[0].name ?? "further arguments"} on to ${parameter}, which must then be a function.`,
    );
  if (value === null) return undefined;
  return (model) => {
    const first = name("x");
    const known = new Map<Expr, Value>([[first, { kind: "model", model }]]);
    const given = [{ name: undefined, expr: first }, ...more];
    const call = {
      kind: "call",
      args: given.map(({ expr }) => expr),
      argNames: given.map((argument) => argument.name),
      at: args.call.at,
    } as const;
    const result =
      value.kind === "function" ? callFunction({ ...call, name: value.name }, args.environment, known) : value;
    const matrix = asMatrix(result, parameter);
    return { ...labelledMatrix(matrix), columns: matrix.columnNames as readonly string[] };
  };
}

export function intervals(args: Arguments, model: Model, options: ConfintOptions): LabelledMatrix {
  const isNamed = args.has("parm") && args.value("parm")?.kind === "text";
  const positions =
    args.has("parm") && !isNamed ? Array.from(args.numbers("parm"), (position) => position - 1) : undefined;
  const parm = isNamed ? args.texts("parm") : positions;
  return runSync(
    confintTask(
      model,
      { ...options, parm: parm ?? options.parm, level: args.optional("level", "number") },
      args.context,
    ),
  );
}

/** The `parm` of `options` is the coefficients to take if the call names none. */
export function confint(args: Arguments, options: ConfintOptions = {}): Value {
  const model = args.model("object");
  const method = args.optional("method", "text")?.toLowerCase() as ConfintOptions["method"];
  const table = intervals(args, model, { ...options, method });
  // R's profile of one coefficient is a vector.
  const isVector = table.values.length === 1 && model.fit.conventions.profilesIntervals;
  return isVector ? numberValue(table.values[0], table.columns) : matrixValue(table);
}

export const waldConfint = (args: Arguments, parm?: readonly number[]): Value =>
  matrixValue(intervals(args, args.model("object"), { method: "wald", df: Infinity, parm }));

function clusterOf(args: Arguments): ClusterOptions["cluster"] {
  // As in R, each row is by default a cluster of its own.
  const { nobs, rowCount = nobs } = args.model("x").fit;
  if (!args.has("cluster")) return Float64Array.from({ length: rowCount }, (_, row) => row);
  const value = args.value("cluster");
  if (value?.kind === "code") return toFormula(value.expr);
  if (value?.kind === "frame") return value.names.map((_, j) => value.columnAt(j));
  if (value?.kind === "list") return itemsOf(value).map((item) => asVector(item, "cluster"));
  if (value?.kind === "matrix") return value.columns.map((values): Column => ({ kind: "number", values }));
  return args.vector("cluster");
}

const perRow = (measure: (model: Model) => Float64Array): Builtin =>
  builtin("model", (args) => rowValues(args.model("model"), measure(args.model("model"))));

const changes = (owner: "dfbeta" | "dfbetas"): Builtin =>
  builtin("model", (args) => {
    const matrix = changeColumns(owner, args.model("model"), args.context);
    return { ...matrix, rowNames: fittedRowNames(args.model("model"), matrix.rowCount) };
  });

/** Intervals, influence and robust covariance. */
export const inferring: Builtins = {
  confint: builtin("object, parm, level, method", confint),
  "confint.default": builtin("object, parm, level", waldConfint),
  coefci: builtin("x, parm, level, vcov., df, ...", (args) => {
    const model = args.model("x");
    const vcov = covarianceArgument(args, "vcov.", args.rest)?.(model);
    const df = args.optional("df", "number") ?? coeftestDf(model.fit);
    return matrixValue(intervals(args, model, { method: "wald", vcov, df, parm: model.fit.random && "beta_" }));
  }),
  coeftest: builtin("x, vcov., df, ...", (args) => {
    const table = coeftest(args.model("x"), {
      vcov: covarianceArgument(args, "vcov.", args.rest),
      df: args.optional("df", "number"),
    });
    return printed(matrixValue(table), () => String(table));
  }),
  tidy: builtin("x, conf.int, conf.level, exponentiate, vcov, effects, conf.method", (args) => {
    // A table of effects is tidy already.
    if (args.value("x")?.kind === "frame" && args.frame("x").names.includes("estimate")) return args.frame("x");
    const model = args.model("x");
    const options = {
      confInt: args.optional("conf.int", "flag"),
      level: args.optional("conf.level", "number"),
      exponentiate: args.optional("exponentiate", "flag"),
      effects: args.optional("effects", "texts") as TidyOptions["effects"],
      method: args.optional("conf.method", "text")?.toLowerCase() as TidyOptions["method"],
      vcov: covarianceArgument(args, "vcov")?.(model),
    };
    return broomFrame(tidyRows(model, options, args.context));
  }),
  vcovHC: builtin("x, type", (args) => {
    const type = args.choice("type", [...robustTypes, "HC"]);
    return matrixValue(runSync(vcovHCTask(args.model("x"), { type: type === "HC" ? "HC0" : type }, args.context)));
  }),
  sandwich: builtin("x", (args) => matrixValue(runSync(vcovHCTask(args.model("x"), { type: "HC0" }, args.context)))),
  vcovCL: builtin("x, cluster, type, cadjust", (args) => {
    const options = {
      cluster: clusterOf(args),
      type: args.choice("type", ["HC0", "HC1"]),
      cadjust: args.optional("cadjust", "flag"),
    };
    return matrixValue(runSync(vcovCLTask(args.model("x"), options, args.context)));
  }),
  "p.adjust": builtin("p, method, n", (args) => {
    const adjusted = pAdjust(args.numbers("p"), args.choice("method", pAdjustMethods), args.optional("n", "number"));
    return numberValue(adjusted, args.vector("p").names);
  }),
  hatvalues: perRow(hatvalues),
  rstandard: builtin("model, type", (args) => {
    const model = args.model("model");
    return rowValues(model, rstandard(model, { type: args.choice("type", ["deviance", "pearson"]) }));
  }),
  rstudent: perRow(rstudent),
  "cooks.distance": perRow(cooksDistance),
  dffits: perRow(dffits),
  dfbeta: changes("dfbeta"),
  dfbetas: changes("dfbetas"),
  vif: builtin("mod", (args) => {
    const table = vif(args.model("mod"), optionsOf(args.context));
    const isPlain = table.values.every(([, df]) => df === 1);
    return isPlain
      ? numberValue(
          table.values.map(([factor]) => factor),
          table.rows,
        )
      : matrixValue(table);
  }),
};
