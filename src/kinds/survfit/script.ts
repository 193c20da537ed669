import { lengthOf, type Column, type Factor } from "../../data/column";
import { DataFrame } from "../../data/frame";
import { TildefitError } from "../../errors";
import { listOf } from "../../fitted/coefficients";
import type { Arguments } from "../../language/arguments";
import { builtin, waitingBuiltin, type Builtins } from "../../language/builtin";
import { addLayers, drawing, startPlot } from "../../language/builtins/plotting-canvas";
import { styleParameters, Styles } from "../../language/builtins/plotting-style";
import { indicesOf } from "../../language/builtins/syntax";
import { subscript } from "../../language/indexing";
import { parametersOf, requestOf, type Fields } from "../../language/model-function";
import {
  integerValue,
  listValue,
  matrixValue,
  numberValue,
  printed,
  textValue,
  type Value,
} from "../../language/value";
import type { Figure } from "../../report/plots/figure";
import type { Printed } from "../../report/printing";
import type { LabelledMatrix } from "../../results";
import type { Task } from "../../task";
import { survdiffTable, survfitTable } from ".";
import type { CurveIntervals, SurvivalCurve } from "./curve";
import { meanEnds, type MeanEnd, type SurvivalCurves } from "./curves";
import { kaplanMeier } from "./kaplan-meier";
import { logRankTest, type LogRankTest } from "./log-rank";
import { curveScales, curvesFigure } from "./plot";

type Field = Exclude<keyof SurvivalCurve, "name" | "row" | "n">;

const COUNTS = { time: "time", "n.risk": "nRisk", "n.event": "nEvent", "n.censor": "nCensor" } as const;
const ESTIMATES = {
  surv: "surv",
  "std.err": "stdErr",
  cumhaz: "cumhaz",
  "std.chaz": "stdChaz",
  lower: "lower",
  upper: "upper",
} as const;

export const joinedField = (curves: readonly SurvivalCurve[], field: Field): Float64Array =>
  Float64Array.from(curves.flatMap((curve) => Array.from(curve[field])));

const TIDY = { ...COUNTS, estimate: "surv", "std.error": "stdErr", "conf.high": "upper", "conf.low": "lower" } as const;

/** R lays strata end to end. The curves of several new rows are the columns of a matrix. */
function columnsOfCurves(curves: readonly SurvivalCurve[]): SurvivalCurve[][] {
  const columns: SurvivalCurve[][] = [];
  for (const curve of curves) (columns[curve.row ?? 0] ??= []).push(curve);
  return columns.filter(Boolean);
}

function curveFields({ confInt, confType }: SurvivalCurves, curves: readonly SurvivalCurve[]): Fields {
  const columns = columnsOfCurves(curves);
  const valueOf = (field: Field, among: SurvivalCurve[][]) => (): Value => {
    const values = among.map((column) => joinedField(column, field));
    return values.length === 1
      ? numberValue(values[0])
      : { kind: "matrix", rowCount: values[0].length, columns: values };
  };
  return {
    n: integerValue(columns[0].map(({ n }) => n)),
    ...Object.fromEntries(Object.entries(COUNTS).map(([key, field]) => [key, valueOf(field, columns.slice(0, 1))])),
    ...Object.fromEntries(Object.entries(ESTIMATES).map(([key, field]) => [key, valueOf(field, columns)])),
    ...(confType === "none" && { lower: undefined, upper: undefined }),
    "conf.int": numberValue(confInt),
    "conf.type": textValue(confType),
  };
}

/** The stratum of each entry of some curves, if they have strata. */
export function strataFactor(curves: readonly SurvivalCurve[]): Factor | undefined {
  if (curves[0].name === undefined) return undefined;
  const codes = Int32Array.from(curves.flatMap(({ time }, code) => Array.from(time, () => code)));
  return { kind: "factor", codes, levels: curves.map(({ name }) => name!), ordered: false };
}

/** R drops a table of one curve to a vector. */
const byCurve = (table: LabelledMatrix): Value =>
  table.values.length === 1 ? numberValue(table.values[0], table.columns) : matrixValue(table);

function meanEndOf(args: Arguments): MeanEnd | undefined {
  return args.value("rmean")?.kind === "text" ? args.choice("rmean", meanEnds) : args.optional("rmean", "number");
}

/** The argument `scale` changes the units of the times that are shown, but not of those that are given. */
function rescaled(curves: SurvivalCurves, args: Arguments): { result: SurvivalCurves; end?: MeanEnd; scale: number } {
  const [scale, end] = [args.optional("scale", "number") ?? 1, args.has("rmean") ? meanEndOf(args) : undefined];
  if (!(scale > 0 && scale < Infinity)) args.refuse("scale", "a positive number");
  const result = curves.with(curves.curves.map((curve) => ({ ...curve, time: curve.time.map((at) => at / scale) })));
  return { result, end: typeof end === "number" ? end / scale : end, scale };
}

function curveSummary(whole: SurvivalCurves, args: Arguments): Value {
  const { result, end, scale } = rescaled(whole, args);
  const options = {
    times: args.optional("times", "numbers")?.map((at) => at / scale),
    censored: args.optional("censored", "flag"),
    extend: args.optional("extend", "flag"),
  };
  const curves = result
    .at(options)
    .map((curve) => ({ ...curve, stdErr: curve.stdErr.map((error, i) => error * curve.surv[i]) }));
  if (args.optional("data.frame", "flag")) return curvesFrame(result.with(curves), { ...COUNTS, ...ESTIMATES });
  const table = byCurve(result.table(end));
  const fields = listValue({ ...curveFields(result, curves), strata: strataFactor(columnsOfCurves(curves)[0]), table });
  return printed(fields, () => result.summary(options));
}

function printCurves(whole: SurvivalCurves, args: Arguments): Value {
  const { result, end } = rescaled(whole, args);
  args.session.write(`${result.toString(end ?? (args.optional("print.rmean", "flag") ? "common" : "none"))}\n`);
  return args.printable("x");
}

/** Which of some things `x[...]` takes, from 0. They are a vector with these names, or a matrix with as many rows. */
export function chosenBy(args: Arguments, names: readonly string[], columnCount = 1): number[] {
  const columns = Array.from({ length: columnCount }, (_, j) =>
    Float64Array.from(names, (_, i) => i * columnCount + j),
  );
  const all: Value =
    indicesOf(args).length === 1 && columnCount === 1
      ? numberValue(columns[0], names)
      : { kind: "matrix", rowCount: names.length, columns, rowNames: names };
  const taken = subscript(all, indicesOf(args), true, args.environment);
  const places = (taken?.kind === "matrix" ? taken.columns : [(taken as { values: Float64Array }).values]).flatMap(
    (x) => [...x],
  );
  if (places.length === 0 || places.some(Number.isNaN))
    throw new TildefitError("bad-argument", `The subscript must choose some of these: ${listOf(names)}.`);
  return places;
}

/** Strata are the rows, and the rows of a Cox model's new data are the columns. */
function someCurves(result: SurvivalCurves, args: Arguments): Value {
  const [columns, { labels }] = [columnsOfCurves(result.curves), result];
  const names = columns[0].map(({ name }) => name ?? "");
  const chosen = chosenBy(args, names, columns.length).map(
    (k) => columns[k % columns.length][Math.floor(k / columns.length)],
  );
  const isGrid = indicesOf(args).length > 1 || names.length === 1;
  const relabelled = (curve: SurvivalCurve): SurvivalCurve => ({
    ...curve,
    row: undefined,
    name: labels[result.curves.indexOf(curve)],
  });
  return curvesValue(result.with(isGrid ? chosen : chosen.map(relabelled)));
}

/** The curves end to end, as a data frame. */
function curvesFrame({ curves, labels }: SurvivalCurves, fields: Record<string, Field>): Value {
  const columns: Column[] = Object.values(fields).map((field) => numberValue(joinedField(curves, field)));
  const strata =
    curves.length > 1 ? [textValue(curves.flatMap(({ time }, i) => Array.from(time, () => labels[i])))] : [];
  return new DataFrame(
    [...Object.keys(fields), ...strata.map(() => "strata")],
    [...columns, ...strata],
    lengthOf(columns[0]),
  );
}

function quantiles(result: SurvivalCurves, args: Arguments, probs?: readonly number[], withIntervals = true): Value {
  const { quantile, lower, upper } = result.quantile(probs);
  if (!(args.optional("conf.int", "flag") ?? withIntervals) || result.confType === "none") return byCurve(quantile);
  return listValue({ quantile: byCurve(quantile), lower: byCurve(lower), upper: byCurve(upper) });
}

const DRAWN = "x, fun, conf.int, mark.time";

function drawnCurves(result: SurvivalCurves, args: Arguments): Figure {
  const styles = new Styles(args, styleParameters.lines);
  const options = {
    fun: args.choice("fun", curveScales),
    confInt: args.optional("conf.int", "flag"),
    markTime: args.optional("mark.time", "flag"),
  };
  return curvesFigure(result, options, (index) => styles.at(index));
}

/** Curves as a script sees them. */
export function curvesValue(result: SurvivalCurves): Value {
  const [first] = columnsOfCurves(result.curves);
  const strata =
    first[0].name === undefined
      ? undefined
      : integerValue(
          first.map(({ time }) => time.length),
          first.map(({ name }) => name!),
        );
  const methods: Builtins = {
    summary: builtin("object, times, censored, scale, extend, rmean, data.frame", (args) => curveSummary(result, args)),
    print: builtin("x, scale, print.rmean, rmean", (args) => printCurves(result, args), "invisible"),
    "[": builtin("_object, ..., drop", (args) => someCurves(result, args)),
    quantile: builtin("x, probs, conf.int", (args) =>
      quantiles(result, args, args.has("probs") ? [...args.numbers("probs")] : undefined),
    ),
    median: builtin("x, conf.int", (args) => quantiles(result, args, [0.5], false)),
    tidy: builtin("x", () => curvesFrame(result, TIDY)),
    plot: drawing(DRAWN, (args) => (args.value("x"), startPlot(args, drawnCurves(result, args)))),
    lines: drawing(DRAWN, (args) => (args.value("x"), addLayers(args, drawnCurves(result, args).layers))),
  };
  return printed(listValue({ ...curveFields(result, result.curves), strata: strata ?? null }), () => String(result), {
    methods,
  });
}

function logRankValue(test: Printed<LogRankTest>): Value {
  const matrix = (values: number[][]): Value =>
    values[0].length === 1
      ? numberValue(values.flat())
      : {
          kind: "matrix",
          rowCount: values.length,
          columns: values[0].map((_, j) => Float64Array.from(values, (row) => row[j])),
        };
  const fields = listValue({
    n: integerValue(test.n, test.groups),
    obs: matrix(test.observed),
    exp: matrix(test.expected),
    var: matrix(test.variance),
    chisq: numberValue(test.chisq),
    pvalue: numberValue(test.pValue),
  });
  return printed(fields, () => String(test));
}

const survfitCall = { kind: survfitTable, signature: "formula, data, weights, subset, na.action, type, se.fit" };
const survdiffCall = { kind: survdiffTable, signature: "formula, data, subset, na.action" };

/** R's older names for `stype` and `ctype`. */
const CURVE_TYPES = { "kaplan-meier": [1, 1], "fleming-harrington": [2, 1], fh2: [2, 2] } as const;

function* curvesCall(args: Arguments): Task<Value> {
  const type = args.choice("type", Object.keys(CURVE_TYPES) as (keyof typeof CURVE_TYPES)[]);
  const request = requestOf(survfitCall, args);
  const older = type && { stype: CURVE_TYPES[type][0], ctype: CURVE_TYPES[type][1] };
  const settings = { ...request.settings, ...older, ...withoutErrors(args) };
  return curvesValue(yield* kaplanMeier({ ...request, settings }, args.context));
}

function* logRankCall(args: Arguments): Task<Value> {
  return logRankValue(yield* logRankTest(requestOf(survdiffCall, args), args.context));
}

/** `se.fit = FALSE` leaves out the intervals. */
export const withoutErrors = (args: Arguments): CurveIntervals =>
  args.optional("se.fit", "flag") === false ? { confType: "none" } : {};

export const curveFunctions: Builtins = {
  survfit: waitingBuiltin(parametersOf(survfitCall), curvesCall),
  survdiff: waitingBuiltin(parametersOf(survdiffCall), logRankCall),
};
