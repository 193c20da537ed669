import type { Context } from "../../context";
import type { MatrixColumn } from "../../data/column";
import type { Solution } from "../../estimate/path";
import { asNumbers } from "../../expr/functions/coerce";
import { namesIn } from "../../expr/substitute";
import { evaluateAt } from "../../fitted/at-estimate";
import { checkCapable, checkCovariance } from "../../fitted/conventions";
import { newRowsOf } from "../../fitted/new-rows";
import { quantityOf } from "../../fitted/predict";
import { originOf } from "../../inference/fitted-model";
import type { Arguments } from "../../language/arguments";
import { builtin, command, modelBuiltin, waitingBuiltin, type Builtin } from "../../language/builtin";
import { familyOf } from "../../language/builtins/families";
import { drawWith, graphical, recordPlot, titled } from "../../language/builtins/plotting-canvas";
import { drawing, hasRandomState, plainSample } from "../../language/builtins/random";
import { fittedRowNames, shownRowNames } from "../../language/fields";
import {
  parametersOf,
  requestOf,
  type Fields,
  type ModelFunction,
  type ScriptKind,
} from "../../language/model-function";
import type { Environment } from "../../language/session";
import { integerValue, logicalValue, numberValue, textValue, type Value } from "../../language/value";
import { fitModel } from "../../models/kind";
import type { Model } from "../../models/model";
import { modelPlots } from "../../models/plots";
import { deparse } from "../../parser/deparse";
import { formatNumber } from "../../report/numbers";
import type { Task } from "../../task";
import { cvGlmnetKind, glmnetKind } from ".";
import { matrixRows, rowsToPredict } from "./matrices";
import { GlmnetModel, type PathRow } from "./model";
import { pathOptions, type CvSettings } from "./options";
import {
  coefficientsAt,
  columnsOfPath,
  lambdaOf,
  predictorsOfSolution,
  solutionAt,
  type Lambda,
  type PathFit,
} from "./path-fit";
import { pathPlot } from "./plots";

const modelOf = (args: Arguments, name = "object"): GlmnetModel => args.model(name) as GlmnetModel;

const readers: ModelFunction["readers"] = {
  family: (args, name) => (args.value(name)?.kind === "text" ? args.text(name) : familyOf(args.value(name), args)),
  // Like `weights`, it may name a column of the data.
  foldid(args, name) {
    const expr = args.required(name);
    if (expr.kind === "name" && args.environment.find(expr.name) === undefined && args.unread().includes(name))
      return deparse(expr);
    return args.has(name) ? asNumbers(args.vector(name)) : undefined;
  },
};

/** R's arguments that choose among its algorithms, or that change nothing here. */
const UNUSED = "maxit, type.gaussian, type.logistic, trace.it, control";
const CONTROL = "thresh, maxit, dfmax, epsnr, mxitnr";

/** A function whose first argument is a formula, or else R's matrix `x`. */
function pathFunction(definition: ModelFunction<PathFit["kind"], GlmnetModel>, ofMatrices: string): Builtin {
  const fitEither = (call: Arguments): Task<Model> => {
    const isOfFormula = !call.has("x") || ["code", "text", "list"].includes(call.value("x")!.kind);
    const args = call.rematch(
      parametersOf({ ...definition, signature: isOfFormula ? definition.signature : ofMatrices }),
    );
    const shuffle = (count: number): Int32Array => drawing(args, (random) => plainSample(random, count, count, false));
    const rows = isOfFormula ? undefined : matrixRows(args);
    const request = { ...requestOf(definition, args, rows?.formula), ...rows };
    const settings = { ...request.settings, ...(hasRandomState(args) && { shuffle }) };
    return fitModel({ ...request, settings }, args.context);
  };
  return modelBuiltin("x, ...", fitEither);
}

/** R needs the data again for `exact = TRUE`. The model has its own, so these change nothing. */
const EXACT = "exact, x, y, weights, offset, penalty.factor, lower.limits, upper.limits";

/** The model, or for `exact = TRUE` its path fitted again through each `s`. */
function* modelThrough(args: Arguments): Task<GlmnetModel> {
  const model = modelOf(args);
  if (!args.optional("exact", "flag") || args.optional("s", "vector")?.kind !== "number") return model;
  originOf(model, "exact = TRUE");
  const wanted = pathOptions.lambda.read(args.numbers("s"), "s", args.context);
  const lambda = [...new Set([...along(model, "lambda").filter((own) => own > Math.min(...wanted)), ...wanted])];
  const settings = { ...model.request!.settings, lambda, dfmax: undefined };
  return (yield* fitModel({ ...model.request!, kind: glmnetKind, settings }, args.context)) as GlmnetModel;
}

/** The solutions that `s` asks for, under R's names. The default is the whole path, or after cross-validation one λ. */
function solutionsOf(
  args: Arguments,
  { fit }: GlmnetModel,
): { solutions: readonly Solution[]; names: readonly string[] } {
  const { solutions } = fit.path;
  if (!args.has("s") && !fit.crossValidation) return { solutions, names: solutions.map((_, k) => `s${k}`) };
  const given = args.optional("s", "vector");
  const wanted = (
    !given ? ["lambda.1se"] : given.kind === "text" ? args.texts("s") : [...args.numbers("s")]
  ) as Lambda[];
  return {
    solutions: wanted.map((s) => solutionAt(fit.path, lambdaOf(fit, s))),
    names: given?.names ?? wanted.map((s) => (typeof s === "number" ? `s=${formatNumber(s)}` : s)),
  };
}

function coefficientMatrix(
  { fit }: GlmnetModel,
  solutions: readonly Solution[],
  columnNames: readonly string[],
  context: Context,
): MatrixColumn {
  const rowNames = fit.coefficients.names;
  context.allocate(rowNames.length * solutions.length);
  const columns = solutions.map((solution) => coefficientsAt(columnsOfPath(fit), solution));
  return { kind: "matrix", rowCount: rowNames.length, columns, rowNames, columnNames };
}

const coef = waitingBuiltin(`object, s, ${EXACT}`, function* (args) {
  const model = yield* modelThrough(args);
  const { solutions, names } = solutionsOf(args, model);
  return coefficientMatrix(model, solutions, names, args.context);
});

function* predictPath(args: Arguments): Task<Value> {
  const model = yield* modelThrough(args);
  const [{ fit }, { context }] = [model, args];
  const { solutions, names } = solutionsOf(args, model);
  if (args.optional("se.fit", "flag") || (args.optional("interval", "text") ?? "none") !== "none") checkCovariance(fit);
  if (args.optional("type", "text") === "terms") checkCapable(fit, "terms", 'type = "terms"');
  const types = [...Object.keys(fit.conventions.predictions(fit)), "coefficients", "nonzero", "class"];
  const type = args.choice("type", types);
  if (type === "coefficients") return coefficientMatrix(model, solutions, names, context);
  const columnsOfFit = columnsOfPath(fit);
  if (type === "nonzero") {
    const { columns, intercept } = columnsOfFit.design;
    const positions = ({ coefficients }: Solution): number[] =>
      coefficients.indices.filter((j) => columns[j]?.term > 0).map((j) => j + Number(!intercept));
    return { kind: "list", names, items: solutions.map((solution) => integerValue(positions(solution))) };
  }
  if (type === "class" && fit.family.support.name !== "proportion")
    args.refuse("type", 'other than "class", which is for binomial responses');
  const quantity = quantityOf(fit, type === "class" ? "response" : type);
  const data = rowsToPredict(args, model);
  const chunk = data ? newRowsOf(fit, data, context, [...namesIn(quantity)]) : model.training("predict").chunk;
  context.allocate(chunk.length * solutions.length);
  const columns = solutions.map((solution) => {
    const [values] = evaluateAt(predictorsOfSolution(columnsOfFit, solution), [quantity], chunk);
    return data ? values : model.perRow("predict", () => values);
  });
  const rowCount = columns[0]?.length ?? 0;
  if (type === "class") {
    const [failure, success] = fit.classes ?? ["0", "1"];
    return textValue(
      columns.flatMap((column) => Array.from(column, (p) => (Number.isNaN(p) ? null : p > 0.5 ? success : failure))),
    );
  }
  const rowNames = data ? shownRowNames(data) : fittedRowNames(model, rowCount);
  return { kind: "matrix", rowCount, columns, rowNames, columnNames: names };
}

const predict = waitingBuiltin(`object, newx, s, type, ${EXACT}, newoffset, newdata, se.fit, interval`, predictPath);

const plot = command("x, ...", (call) =>
  drawWith(graphical(call, "x, xvar, label"), (args) => {
    const [model, xvar] = [modelOf(args, "x"), args.choice("xvar", ["norm", "lambda", "dev"])];
    // The largest curves are always named.
    args.optional("label", "flag");
    recordPlot(args, titled(args, xvar ? pathPlot(model, { xvar }) : modelPlots(model)[0]));
  }),
);

const along = (model: GlmnetModel, key: keyof PathRow): number[] => model.path.map((row) => row[key]);

function pathFields(model: GlmnetModel, { session }: Environment): Fields {
  const { path, predictors } = model.fit;
  const { columns, intercept, offset } = predictors[0].design;
  const names = path.solutions.map((_, k) => `s${k}`);
  const all = (): MatrixColumn => coefficientMatrix(model, path.solutions, names, session.context);
  const slopes = <List extends Float64Array | readonly string[]>(list: List): List =>
    list.slice(Number(intercept), columns.length) as List;
  const width = columns.length - Number(intercept);
  return {
    a0: () =>
      numberValue(
        all().columns.map((column) => (intercept ? column[0] : 0)),
        names,
      ),
    beta: () => ({
      ...all(),
      rowCount: width,
      columns: all().columns.map(slopes),
      rowNames: slopes(predictors[0].names),
    }),
    df: () => integerValue(along(model, "df")),
    dim: integerValue([width, names.length]),
    lambda: () => numberValue(along(model, "lambda")),
    "dev.ratio": () => numberValue(along(model, "devRatio")),
    nulldev: numberValue(path.nullDeviance),
    offset: logicalValue(offset !== undefined),
    classnames: model.fit.classes && textValue(model.fit.classes),
    nobs: integerValue(model.nobs),
  };
}

function validationFields(model: GlmnetModel): Fields {
  const { name, cvm, cvsd, lambdaMin, lambda1se } = model.fit.crossValidation!;
  const [lambdas, { folds }] = [along(model, "lambda"), model.fit];
  const index = Float64Array.from([lambdaMin, lambda1se], (lambda) => lambdas.indexOf(lambda) + 1);
  const whole = (): Value => {
    const fit = { ...model.at(lambdas.at(-1)!).fit, kind: "glmnet", crossValidation: undefined } as const;
    return { kind: "model", model: new GlmnetModel({ kind: glmnetKind, fit, origin: model.origin }) };
  };
  return {
    lambda: numberValue(lambdas),
    cvm: numberValue(cvm),
    cvsd: numberValue(cvsd),
    cvup: numberValue(cvm.map((mean, k) => mean + cvsd[k])),
    cvlo: numberValue(cvm.map((mean, k) => mean - cvsd[k])),
    nzero: integerValue(
      along(model, "df"),
      lambdas.map((_, k) => `s${k}`),
    ),
    name: textValue(name),
    "glmnet.fit": whole,
    "lambda.min": numberValue(lambdaMin),
    "lambda.1se": numberValue(lambda1se),
    index: { kind: "matrix", rowCount: 2, columns: [index], rowNames: ["min", "1se"], columnNames: ["Lambda"] },
    foldid: folds && (() => integerValue(folds.map((fold) => fold + 1))),
  };
}

/** The call of a typed function names its family, but not the link, and does not list the folds. */
function unwritten({ request, fit }: GlmnetModel): Record<string, Value> {
  const { family, foldid }: CvSettings = request?.settings ?? {};
  return {
    ...(family && !family.isText && { family: { kind: "family", family: fit.family } }),
    ...(foldid && !("kind" in foldid) && { foldid: numberValue(foldid) }),
  };
}

const ROWS = "weights, offset, subset, na.action, contrasts";
const path = { kind: glmnetKind, signature: `formula, data, family, ${ROWS}, ${UNUSED}`, control: CONTROL, readers };
const validation = { ...path, kind: cvGlmnetKind, signature: `${path.signature}, keep, parallel` };
const methods = { coef, coefficients: coef, predict, plot };

export const glmnetScript: ScriptKind<"glmnet", GlmnetModel> = {
  ...path,
  topic: "Penalised regression",
  functions: { glmnet: pathFunction(path, `x, y, family, weights, offset, alpha, nlambda, formula, ${UNUSED}`) },
  methods: {
    ...methods,
    deviance: builtin("object", (args) =>
      numberValue(modelOf(args).fit.path.solutions.map(({ deviance }) => deviance)),
    ),
  },
  fields: pathFields,
  unwritten,
};

export const cvGlmnetScript: ScriptKind<"cv.glmnet", GlmnetModel> = {
  ...validation,
  topic: "Cross-validation of a penalty",
  functions: {
    "cv.glmnet": pathFunction(
      validation,
      `x, y, weights, offset, lambda, type.measure, nfolds, foldid, formula, ${UNUSED}, keep, parallel`,
    ),
  },
  methods,
  fields: validationFields,
  unwritten,
};
