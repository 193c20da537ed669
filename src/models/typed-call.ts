import { contextOptionNames, createContext, type Context, type ContextOptions } from "../context";
import type { Column } from "../data/column";
import { toFrame, type Data } from "../data/convert";
import { toColumn, type ColumnData } from "../data/to-column";
import { readContrasts, type ContrastsOption } from "../design/contrasts-option";
import { formulaText, parseFormula } from "../design/formula";
import type { Dataset, RemoteTable } from "../estimate/training";
import type { Fit } from "../fitted/fit";
import { name, type Expr } from "../parser/expr";
import { parseExpression } from "../parser/parse";
import { toStream, type StreamSource } from "../stream/to-stream";
import { checkChoice, checkOptions } from "../suggest";
import type { Task } from "../task";
import { fitModel, type ModelKind } from "./kind";
import type { Model } from "./model";
import { entriesOf, readOptions, rNameOf } from "./options";
import type { ModelRequest } from "./request";

/** Rows anywhere: in memory, in a stream or in a database. */
export type DataSource = Data | StreamSource | RemoteTable;

/** The options that every model takes. */
export interface ModelOptions<Source = Data> extends ContextOptions {
  readonly data: Source;
  /** An expression in the columns, such as `"1 / hp"`, or a value for each row. So are `offset` and `subset`. */
  readonly weights?: string | ColumnData;
  readonly offset?: string | ColumnData;
  readonly subset?: string | ColumnData;
  readonly contrasts?: ContrastsOption;
  /** Rows with a missing value are left out by default. With `"exclude"` they come back as NaN in per-row results. */
  readonly naAction?: "omit" | "exclude" | "fail";
}

export const modelOptionNames = ["data", "weights", "offset", "subset", "contrasts", "naAction", ...contextOptionNames];

export function toDataset(source: unknown): Dataset {
  const isTable =
    (source as RemoteTable | undefined)?.kind === "table" && typeof (source as RemoteTable).open === "function";
  return isTable ? (source as RemoteTable) : (toStream(source as StreamSource) ?? toFrame(source));
}

/** The request of a typed call. `callee` is R's name for the function, with which the model's call is written. */
export function typedRequest(
  kind: ModelKind,
  callee: string,
  text: string,
  options: ModelOptions<DataSource>,
  context: Context,
): ModelRequest {
  const formula = parseFormula(text, context.limits);
  const settings = readOptions<object>(kind.options, (key) => Reflect.get(options, key), context);
  const written = [`formula = ${formulaText(formula)}`];
  for (const [key, option] of entriesOf(kind.options)) {
    const shown = key in settings && option.write?.(Reflect.get(settings, key));
    if (shown) written.push(`${rNameOf(key, option)} = ${shown}`);
  }
  const given = new Map<string, Column>();
  const read = (option: "weights" | "offset" | "subset"): Expr | undefined => {
    const value = options[option];
    if (value === undefined) return undefined;
    written.push(`${option} = ${typeof value === "string" ? value : option}`);
    if (typeof value === "string") return parseExpression(value, context.limits);
    given.set(`(${option})`, toColumn(value, option));
    return name(`(${option})`);
  };
  const [weights, offset, subset] = [read("weights"), read("offset"), read("subset")];
  return {
    kind,
    settings,
    call: `${callee}(${written.join(", ")})`,
    formula,
    dataset: toDataset(options.data),
    weights,
    offset,
    subset,
    contrasts: readContrasts(options.contrasts),
    naAction: checkChoice("naAction", options.naAction ?? "omit", ["omit", "exclude", "fail"] as const),
    scope: given.size > 0 ? { lookup: (expr) => (expr.kind === "name" ? given.get(expr.name) : undefined) } : undefined,
  };
}

/** What every typed function that fits a model comes to. */
export function* fitTyped<Settings, M extends Model>(
  own: ModelKind<Fit["kind"], Settings, M>,
  formula: string,
  options: ModelOptions<DataSource>,
  callee: string = own.name,
): Task<M> {
  const kind = own as ModelKind;
  const common = modelOptionNames.filter((option) => !kind.without?.some((unused) => unused === option));
  const owner = callee.replace(/\.(.)/g, (_, letter: string) => letter.toUpperCase());
  checkOptions(owner, options, [...common, ...Object.keys(kind.options)]);
  const context = createContext(options);
  return (yield* fitModel(typedRequest(kind, callee, formula, options, context), context)) as M;
}
