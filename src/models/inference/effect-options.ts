import type { Context, ContextOptions } from "../../context";
import { describe } from "../../data/cells";
import { cellAt, type Cell } from "../../data/column";
import { toFrame, type Data } from "../../data/convert";
import { plainColumns, type DataFrame } from "../../data/frame";
import { isColumnData, isObject, toColumn, type ColumnData } from "../../data/to-column";
import { TildefitError } from "../../errors";
import { flatten, type PlainColumn } from "../../expr/functions/coerce";
import { checkLevel } from "../../inference/confidence";
import { effectTable } from "../../inference/effects/effects";
import { variedColumns, type GridSpec } from "../../inference/effects/grid";
import type { Hypothesis } from "../../inference/effects/hypothesis";
import type { EffectRequest } from "../../inference/effects/request";
import { comparisonKinds, slopeFormulas } from "../../inference/effects/series";
import type { EffectTable, Inference } from "../../inference/effects/table";
import type { VariedColumns } from "../../inference/effects/variables";
import { robustTypes } from "../../inference/robust";
import { toVector } from "../../optim/objective";
import { printEffects } from "../../report/effects";
import { printing, type Printed } from "../../report/printing";
import type { LabelledMatrix } from "../../results";
import { checkChoice } from "../../suggest";
import type { Task } from "../../task";
import { readEffectChoice } from "../chosen-effects";
import type { Model } from "../model";
import { fitToPredict } from "../predicting";
import { vcovCLTask, vcovHCTask } from "./robust";

/** One value of a column, or several. */
export type ColumnValues = Cell | ColumnData;

/** The options that all tests of estimates share. */
export interface EstimateOptions extends ContextOptions {
  /** A matrix; a type such as `"HC1"`; a formula of clusters such as `"~ firm"`; or `false` for estimates alone. */
  readonly vcov?: LabelledMatrix | string | boolean;
  /** The default is 0.95. */
  readonly level?: number;
  /** Tests and intervals refer to t on these degrees of freedom. The default is the normal. */
  readonly df?: number;
  /**
   * The value under the null; or equations in the estimates, such as `"b2 = b1"`; or `"~ pairwise"`, `"~ reference"` or
   * `"~ sequential"`, with `ratio` on the left for ratios; or a weight for each estimate.
   */
  readonly hypothesis?: number | string | readonly string[] | readonly number[];
  /** It is applied to the estimates and the ends of their intervals. */
  readonly transform?: (estimate: number) => number;
}

/** The options of `predictions` and `avgPredictions`. */
export interface PredictionsOptions extends EstimateOptions {
  /** Rows; or one row of `"mean"` or `"median"` values; or a `"balanced"` grid. The default is the rows that were fitted. */
  readonly newdata?: Data | "mean" | "median" | "balanced";
  /** The raw columns to vary. Each may have its values, or the name of a rule such as `"sd"` or `"pairwise"`. */
  readonly variables?: string | readonly string[] | Readonly<Record<string, ColumnValues>>;
  /** The columns to average within. */
  readonly by?: string | readonly string[] | boolean;
  /** The weights of averages: a column, a number for each row, or `true` for the model's own. */
  readonly wts?: string | ArrayLike<number> | boolean;
  /** One of the model's types of prediction. The default is the mean. */
  readonly type?: string;
  /** The random effects to include, as in `predict`. */
  readonly reForm?: false | string;
  readonly allowNewLevels?: boolean;
}

/** The options of `comparisons` and `avgComparisons`. */
export interface ComparisonsOptions extends PredictionsOptions {
  readonly comparison?: keyof typeof comparisonKinds;
}

/** The options of `slopes` and `avgSlopes`. */
export interface SlopesOptions extends PredictionsOptions {
  readonly slope?: keyof typeof slopeFormulas;
}

/** The options of any table of effects, in the forms that both doors come to. */
export interface EffectSettings extends Pick<EffectRequest, "newdata" | "variables" | "type">, TestSettings {
  readonly by?: readonly string[] | boolean;
  readonly wts?: string | Float64Array | boolean;
  readonly reForm?: false | string;
  readonly allowNewLevels?: boolean;
  readonly comparison?: string;
  readonly slope?: string;
}

export interface TestSettings extends Partial<Inference> {
  readonly vcov?: EstimateOptions["vcov"];
}

export const testOptionNames = ["vcov", "level", "df", "hypothesis", "transform"];

export const effectOptionNames = (estimand: EffectRequest["estimand"]): string[] => [
  ...["newdata", "variables", "by", "wts", "type", "reForm", "allowNewLevels", ...testOptionNames],
  ...(estimand === "predictions" ? [] : [estimand.slice(0, -1)]),
];

export function* covarianceTask(
  model: Model,
  vcov: TestSettings["vcov"],
  context: Context,
): Task<EffectRequest["vcov"]> {
  if (typeof vcov !== "string") return vcov === true ? undefined : vcov;
  if (vcov.includes("~")) return yield* vcovCLTask(model, { cluster: vcov }, context);
  return yield* vcovHCTask(model, { type: checkChoice("vcov", vcov === "HC" ? "HC0" : vcov, robustTypes) }, context);
}

export function inferenceOf({ level, df = Infinity, hypothesis, transform }: TestSettings): Inference {
  if (!(typeof df === "number" && df > 0))
    throw new TildefitError("bad-argument", `df must be above 0, not ${describe(df)}.`);
  return { level: checkLevel(level), df, hypothesis, transform };
}

export function* effectsTask(
  owner: string,
  estimand: EffectRequest["estimand"],
  model: Model,
  settings: EffectSettings,
  context: Context,
): Task<EffectTable> {
  const { newdata, variables, type, wts, by, comparison = "difference", slope = "dydx" } = settings;
  const request: EffectRequest = {
    owner: `${owner}()`,
    estimand,
    newdata,
    variables,
    type,
    // marginaleffects names each comparison of averages with "avg" at its end.
    by: by || (comparison.endsWith("avg") ? true : undefined),
    weights: wts === false ? undefined : wts,
    comparison: checkChoice("comparison", comparison.replace(/avg$/, ""), keysOf(comparisonKinds)),
    slope: checkChoice("slope", slope, keysOf(slopeFormulas)),
    inference: inferenceOf(settings),
    vcov: yield* covarianceTask(model, settings.vcov, context),
  };
  const fit = fitToPredict(model.fit, settings, readEffectChoice);
  if (fit === model.fit) return yield* effectTable(model, request, context);
  return yield* effectTable(
    { fit, whole: model.fit, origin: model.origin, goodness: model.goodness },
    request,
    context,
  );
}

const keysOf = <T extends object>(table: T): (keyof T & string)[] => Object.keys(table) as (keyof T & string)[];

/** The grids that `newdata` may name. */
export function namedGrid(word: string): GridSpec {
  const type = checkChoice("newdata", word, ["mean", "median", "balanced"] as const);
  return { values: new Map(), type: type === "mean" ? "mean_or_mode" : type };
}

export function valuesByName(given: Readonly<Record<string, ColumnValues>>, option: string): Map<string, PlainColumn> {
  if (!isObject(given) || Array.isArray(given))
    throw new TildefitError("bad-argument", `${option} must be an object of columns' values, not ${describe(given)}.`);
  return new Map(
    Object.entries(given).map(([column, own]) => [column, flatten(toColumn(isColumnData(own) ? own : [own], column))]),
  );
}

export function variedOf(given: PredictionsOptions["variables"], option: string): VariedColumns | undefined {
  if (given === undefined) return undefined;
  if (typeof given !== "string" && !Array.isArray(given))
    return valuesByName(given as Record<string, ColumnValues>, option);
  return new Map([given].flat().map((column) => [String(column), undefined]));
}

export function testSettingsOf({ vcov, level, df, hypothesis, transform }: EstimateOptions): TestSettings {
  if (transform !== undefined && typeof transform !== "function")
    throw new TildefitError("bad-argument", `transform must be a function, not ${describe(transform)}.`);
  const items = typeof hypothesis === "number" || hypothesis === undefined ? undefined : [hypothesis].flat();
  const weights = (values: Float64Array): Hypothesis => ({
    kind: "matrix",
    rowCount: values.length,
    columns: [values],
  });
  const isText = items?.length && items.every((item) => typeof item === "string");
  return {
    vcov,
    level,
    df,
    hypothesis: !items
      ? (hypothesis as number | undefined)
      : isText
        ? (items as string[])
        : weights(toVector(items as number[], "hypothesis")),
    transform: transform && ((values) => values.map((value) => transform(value))),
  };
}

function newRowsFrame(data: Data): DataFrame {
  const [frame, varied] = [toFrame(data), variedColumns.get(data)];
  if (varied) variedColumns.set(frame, varied);
  return frame;
}

export function effectSettingsOf(options: ComparisonsOptions & SlopesOptions): EffectSettings {
  const { newdata, variables, by, wts, type, reForm, allowNewLevels, comparison, slope } = options;
  return {
    ...testSettingsOf(options),
    newdata: newdata === undefined ? newdata : typeof newdata === "string" ? namedGrid(newdata) : newRowsFrame(newdata),
    variables: variedOf(variables, "variables"),
    by: by === undefined || typeof by === "boolean" ? by : [by].flat().map(String),
    wts: typeof wts === "object" ? toVector(wts, "wts") : wts,
    type,
    reForm,
    allowNewLevels,
    comparison: comparison && String(comparison),
    slope,
  };
}

/** An estimate and its test, with NaN for what it lacks. Its other fields are the columns that tell it from the rest. */
export interface EffectRow {
  readonly term?: string;
  /** The level of the response, in a model with a probability for each. */
  readonly group?: string;
  readonly contrast?: string;
  readonly estimate: number;
  readonly stdError?: number;
  readonly statistic?: number;
  readonly pValue?: number;
  /** −log₂ of the p-value. */
  readonly sValue?: number;
  readonly confLow?: number;
  readonly confHigh?: number;
  readonly [column: string]: Cell | undefined;
}

const FIELDS = new Map(
  Object.entries({
    estimate: "estimate",
    "std.error": "stdError",
    statistic: "statistic",
    "p.value": "pValue",
    "s.value": "sValue",
    "conf.low": "confLow",
    "conf.high": "confHigh",
  }),
);

/** Plain rows, which print as a table. */
export type EffectRows = Printed<EffectRow[]>;

export function effectRows(table: EffectTable): EffectRows {
  const columns = plainColumns(table.frame);
  const rows = Array.from({ length: table.frame.rowCount }, (_, row) => {
    const cells = columns.map(({ name, column }) =>
      FIELDS.has(name) ? [FIELDS.get(name), cellAt(column, row) ?? NaN] : [name, cellAt(column, row)],
    );
    return Object.fromEntries(cells) as EffectRow;
  });
  return printing(rows, () => printEffects(table));
}

/** A covariance in place of a model's own: a matrix, a function such as `vcovHC`, a type such as `"HC1"`, or a formula of clusters. */
export type GivenCovariance = LabelledMatrix | ((model: Model) => LabelledMatrix) | string | boolean;

/** The matrix of that option, for results that always have standard errors. */
export function* givenCovariance(
  model: Model,
  vcov: GivenCovariance | undefined,
  context: Context,
): Task<LabelledMatrix | undefined> {
  const found = typeof vcov === "function" ? vcov(model) : yield* covarianceTask(model, vcov, context);
  if (found === false) throw new TildefitError("bad-argument", "vcov cannot be false here.");
  return found;
}
