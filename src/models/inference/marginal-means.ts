import { contextOptionNames, createContext, type Context, type ContextOptions } from "../../context";
import { toFrame, type Data } from "../../data/convert";
import { isColumnData, toColumn, type ColumnData } from "../../data/to-column";
import { underDeadline } from "../../deadline";
import { parseFormula } from "../../design/formula";
import { TildefitError } from "../../errors";
import { asTexts, flatten, isDate } from "../../expr/functions/coerce";
import { contrastsAmong, type ContrastChoice, type ContrastName } from "../../inference/means/contrasts";
import { marginalMeans, type MeansRequest } from "../../inference/means/marginal-means";
import {
  inferenceOptions,
  onResponseScale,
  withInference,
  type Means,
  type MeansInference,
} from "../../inference/means/means";
import type { GridWeights } from "../../inference/means/reference-grid";
import { summariseMeans, type MeanEstimate } from "../../inference/means/summary";
import { tukeyDifferences, type TukeyRequest, type TukeyRow } from "../../inference/means/tukey";
import { deparse } from "../../parser/deparse";
import type { Expr } from "../../parser/expr";
import { printMeans, printTukey } from "../../report/marginal-means";
import { printing, type Printed } from "../../report/printing";
import { checkOptions } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import type { Model } from "../model";
import { givenCovariance, type GivenCovariance } from "./effect-options";
import { checkedContext } from "./support";

/** A mean or a contrast, with the columns that label it. */
export type MeanRow = MeanEstimate & { readonly [column: string]: string | number | boolean | Date | undefined };

/** Plain rows, which print as in R, and which `pairs`, `contrast` and `regrid` take further. */
export type MarginalMeans = Printed<MeanRow[]>;

/** The options of `emmeans`. */
export interface EmmeansOptions extends MeansInference, ContextOptions {
  /** Values of predictors, in place of all their levels or their means. */
  readonly at?: Readonly<Record<string, ColumnData | string | number | boolean | Date>>;
  /** Rows that give the grid its levels, means and weights, in place of those that were fitted. */
  readonly data?: Data;
  /** A `type` of `predict`, to average in place of the linear predictor. */
  readonly mode?: string;
  /** How the cells of the grid are weighed. The default is `"equal"`. */
  readonly weights?: GridWeights;
  /** A value for the offset. */
  readonly offset?: number;
  readonly vcov?: GivenCovariance;
}

/** The options of `contrast` and `pairs`. */
export interface ContrastOptions extends MeansInference, ContrastChoice, ContextOptions {}

function columnsIn(expr: Expr): string[] {
  if (expr.kind === "name") return [expr.name];
  if (expr.kind === "call" && expr.name === "$") return [deparse(expr)];
  if (expr.kind === "number" && expr.value === 1) return [];
  if (expr.kind === "call" && ["*", "+", ":", "("].includes(expr.name)) return expr.args.flatMap(columnsIn);
  const message = `Means are named by raw columns, as in ~ a * b | c, and not by ${deparse(expr)}.`;
  throw new TildefitError("bad-formula", message);
}

/** The columns on each side of the bar in `~ a * b | c`. */
export function specsIn(right: Expr): Pick<MeansRequest, "specs" | "by"> {
  return right.kind === "call" && right.name === "|"
    ? { specs: columnsIn(right.args[0]), by: columnsIn(right.args[1]) }
    : { specs: columnsIn(right), by: [] };
}

function specsOf(specs: string | readonly string[], context: Context): Pick<MeansRequest, "specs" | "by"> {
  if (Array.isArray(specs)) return { specs, by: [] };
  if (typeof specs === "string" && !specs.includes("~")) return { specs: [specs], by: [] };
  const { response, right } = parseFormula(specs as string, context.limits);
  if (!response) return specsIn(right);
  throw new TildefitError(
    "bad-formula",
    "The formula of emmeans() has no left side. Pass its result to pairs() or contrast().",
  );
}

const sources = new WeakMap<object, Means>();

function rowsOf(means: Means, context: Context): MarginalMeans {
  const summary = underDeadline(context, () => summariseMeans(means, context));
  const labels = [...summary.labels].map(([column, values]) => {
    if (column in summary.rows[0]) {
      throw new TildefitError("bad-argument", `The rows have a field "${column}" of their own. Rename that column.`);
    }
    if (values.kind === "logical") return [column, Array.from(values.values, Boolean)] as const;
    return [column, values.kind === "number" && !isDate(values) ? values.values : asTexts(values)] as const;
  });
  const rows = summary.rows.map((row, i) => ({
    ...Object.fromEntries(labels.map(([column, values]) => [column, values[i]])),
    ...row,
  }));
  sources.set(rows, means);
  return printing(rows as MeanRow[], () => printMeans(summary));
}

function* typedEmmeans(
  model: Model,
  formula: string | readonly string[],
  options: EmmeansOptions,
): Task<MarginalMeans> {
  const context = checkedContext("emmeans", [model], options, [
    ...inferenceOptions,
    "at",
    "data",
    "mode",
    "weights",
    "offset",
    "vcov",
  ]);
  const { specs, by } = specsOf(formula, context);
  const { data, vcov, mode, weights, offset } = options;
  const at = Object.entries(options.at ?? {}).map(
    ([column, values]) => [column, flatten(toColumn(isColumnData(values) ? values : [values], column))] as const,
  );
  const request = {
    specs,
    by: [options.by ?? by].flat(),
    at: new Map(at),
    data: data && toFrame(data),
    vcov: yield* givenCovariance(model, vcov, context),
  };
  return rowsOf(
    withInference(yield* marginalMeans(model, { ...request, mode, weights, offset }, context), options),
    context,
  );
}

/** Marginal means, as in `emmeans(model, "~ tension | wool")`: predictions averaged over the levels of the other factors. */
export function emmeans(model: Model, specs: string | readonly string[], options: EmmeansOptions = {}): MarginalMeans {
  return runSync(typedEmmeans(model, specs, options));
}

/** `emmeans`, for a model of a stream or a database too. */
export function emmeansAsync(
  model: Model,
  specs: string | readonly string[],
  options: EmmeansOptions = {},
): Promise<MarginalMeans> {
  return runAsync(typedEmmeans(model, specs, options));
}

/** Checks a typed call on means, and gives the rows of what `change` makes of them. */
function changed(
  owner: string,
  rows: MarginalMeans,
  options: ContrastOptions,
  more: readonly string[],
  change: (means: Means, context: Context) => Means,
): MarginalMeans {
  const means = sources.get(rows);
  if (!means) throw new TildefitError("bad-argument", `${owner}() takes the result of emmeans(), whole.`);
  checkOptions(owner, options, [...inferenceOptions, ...more, ...contextOptionNames]);
  const context = createContext(options);
  const result = underDeadline(context, () => change(withInference(means, { by: options.by }), context));
  return rowsOf(withInference(result, options), context);
}

/** Contrasts of means within each group of `by`: a family by its name, or weights under their labels. */
export function contrast(
  means: MarginalMeans,
  method: ContrastName | Readonly<Record<string, ArrayLike<number>>> = "eff",
  options: ContrastOptions = {},
): MarginalMeans {
  const own = typeof method === "string" ? method : Object.entries(method);
  return changed("contrast", means, options, ["ref", "reverse"], (source, context) =>
    contrastsAmong(source, own, options, context),
  );
}

/** All the differences of means, with Tukey's adjustment. */
export function pairs(means: MarginalMeans, options: Omit<ContrastOptions, "ref"> = {}): MarginalMeans {
  return changed("pairs", means, options, ["reverse"], (source, context) =>
    contrastsAmong(source, "pairwise", options, context),
  );
}

/** Moves means to the scale of the response, so that their contrasts are differences there rather than ratios. */
export function regrid(means: MarginalMeans, options: MeansInference & ContextOptions = {}): MarginalMeans {
  return changed("regrid", means, options, [], onResponseScale);
}

/** The options of `TukeyHSD`. */
export interface TukeyOptions extends TukeyRequest, ContextOptions {}

function* typedTukey(model: Model, options: TukeyOptions): Task<Printed<TukeyRow[]>> {
  const context = checkedContext("TukeyHSD", [model], options, ["which", "ordered", "confLevel"]);
  const rows = yield* tukeyDifferences(model, options, context);
  return printing(rows, () => printTukey(model.fit, rows, options));
}

/** Tukey's honest significant differences among the levels of each factor. */
export function TukeyHSD(model: Model, options: TukeyOptions = {}): Printed<TukeyRow[]> {
  return runSync(typedTukey(model, options));
}

/** `TukeyHSD`, for a model of a stream or a database too. */
export function TukeyHSDAsync(model: Model, options: TukeyOptions = {}): Promise<Printed<TukeyRow[]>> {
  return runAsync(typedTukey(model, options));
}
