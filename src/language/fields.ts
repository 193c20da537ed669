import type { NumberColumn } from "../data/column";
import type { DataFrame } from "../data/frame";
import type { ModelFrame } from "../design/model-frame";
import { listedRows } from "../design/select";
import { computeColumns } from "../expr/machine";
import type { Family } from "../families/family";
import { checkGlm } from "../inference/fitted-model";
import { constantsOf } from "../inference/mixed/components";
import { formulaOf } from "../models/inference/support";
import { inputOf } from "../models/inputs";
import type { Model } from "../models/model";
import type { Expr } from "../parser/expr";
import { parseExpression } from "../parser/parse";
import { MOST_ENTRIES } from "../report/text";
import { builtin } from "./builtin";
import { positionsTo, rowNamer } from "./convert";
import { formulaValue, modelFrame, termsValue } from "./formula-values";
import type { Environment } from "./session";
import {
  integerValue,
  listValue,
  logicalValue,
  namedValue,
  numberValue,
  textValue,
  type List,
  type ModelValue,
  type Value,
} from "./value";
import { isAov } from "./variance-tables";

/** R's names for the results of a frame's rows. Past what could be printed, making them would cost more than a fit. */
export function shownRowNames(frame: DataFrame, count = frame.rowCount): string[] | undefined {
  return count <= MOST_ENTRIES ? Array.from(positionsTo(count), rowNamer(frame)) : undefined;
}

/** The names of the rows that a model fitted, and of those that `na.exclude` puts back if `count` includes them. */
export function fittedRowNames({ fit, origin }: Model, count: number): string[] | undefined {
  const { kept, omitted } = origin?.prepared ?? {};
  if (count > MOST_ENTRIES || origin?.dataset.kind !== "frame") return undefined;
  const rows = !kept ? positionsTo(count) : count === kept.length ? kept : listedRows(fit.frame, kept, omitted);
  return Array.from(rows, rowNamer(origin.dataset));
}

/** A result with one value for each row that a model fitted. */
export const rowValues = (model: Model, values: Float64Array): NumberColumn =>
  numberValue(values, fittedRowNames(model, values.length));

/** The same without the rows that `na.exclude` puts back, as a model's fields have it. */
export const fittedValues = (model: Model, values: Float64Array): NumberColumn =>
  rowValues(model, values.length > model.nobs ? values.filter((value) => !Number.isNaN(value)) : values);

/** A column of the fitted rows, or `NULL`. */
export const optionalValues = (model: Model, values?: Float64Array): NumberColumn | null =>
  values ? rowValues(model, values) : null;

export const priorWeights = (model: Model): Float64Array =>
  inputOf(model, "weight") ?? new Float64Array(model.nobs).fill(1);

/** The weights of the last step of IRLS. */
export function workingWeights(model: Model): Float64Array {
  checkGlm(model.fit, "A working weight");
  const [pearson, working] = [model.residuals("pearson"), model.residuals("working")];
  return pearson.map((residual, row) => (residual / working[row]) ** 2);
}

/** R's `class` of a model. */
export function modelClass(model: Model): string[] {
  return isAov(model) ? ["aov", "lm"] : [...model.modelKind.classes];
}

function codings({ variables }: ModelFrame): List | null {
  const factors = variables.filter((variable) => variable.kind === "factor");
  const items = factors.map(({ coding }) => (typeof coding === "string" ? textValue(coding) : coding));
  return items.length > 0 ? { kind: "list", names: factors.map(({ label }) => label), items } : null;
}

/** What `$` reads from a model, under R's names. */
export function modelFields({ model, anova }: ModelValue, environment: Environment): List {
  const { fit, origin } = model;
  const { context, scriptKind } = environment.session;
  const isInDesign = (slot: number): boolean =>
    fit.predictors.some(({ design }) => design.columns.some((column) => column.factors.includes(slot)));
  const factors = fit.frame.factors.filter((_, slot) => !fit.random || isInDesign(slot));
  const theta = fit.random && constantsOf(fit).get("theta");
  return listValue({
    coefficients: () => namedValue(model.coefficients),
    residuals: () => fittedValues(model, model.residuals("response")),
    "fitted.values": () => fittedValues(model, model.fitted()),
    rank: integerValue(fit.rank),
    family: { kind: "family", family: fit.family },
    deviance: () => numberValue(model.deviance),
    aic: () => numberValue(model.aic),
    iter: integerValue(model.iterations),
    weights: () => rowValues(model, priorWeights(model)),
    "prior.weights": () => rowValues(model, priorWeights(model)),
    "df.residual": integerValue(fit.dfResidual),
    y: () => optionalValues(model, inputOf(model, "y")),
    converged: logicalValue(model.converged),
    loglik: () => numberValue(model.logLik),
    model: () => modelFrame(model, environment),
    call: () => ({ kind: "code", expr: parseExpression(fit.call) }),
    formula: () => formulaValue(formulaOf(model)),
    terms: () => termsValue(formulaOf(model), undefined, context),
    data: origin?.dataset.kind === "frame" ? origin.dataset : undefined,
    xlevels: {
      kind: "list",
      names: factors.map(({ label }) => label),
      items: factors.map(({ levels }) => textValue(levels)),
    },
    contrasts: () => codings(fit.frame),
    anova,
    theta: theta ? numberValue(theta) : undefined,
    ...scriptKind(fit.kind).fields?.(model, environment),
  });
}

/** What `$` reads from a family. */
export function familyFields(family: Family): List {
  const [{ name, link }] = family.parameters;
  const functionOf = (title: string, variable: string, formula: Expr): Value => ({
    kind: "function",
    name: title,
    builtin: builtin(variable === "eta" ? "eta" : "mu", (args) => {
      const parameter = variable === "eta" ? "eta" : "mu";
      const given = args.numbers(parameter);
      return numberValue(
        computeColumns([formula], new Map([[variable, given]]), given.length)[0],
        args.vector(parameter).names,
      );
    }),
  });
  return listValue({
    family: textValue(family.name),
    link: textValue(link.name),
    linkfun: functionOf("linkfun", "mu", link.link),
    linkinv: functionOf("linkinv", "eta", link.inverse),
    variance:
      family.variance && family.parameters.length === 1 ? functionOf("variance", name, family.variance) : undefined,
  });
}
