import { contextOptionNames, createContext, type Context, type ContextOptions } from "../context";
import type { Column } from "../data/column";
import { frameOfRows, toFrame, type Data } from "../data/convert";
import { toColumn, type ColumnData } from "../data/to-column";
import { taskUnderDeadline } from "../deadline";
import { readContrasts, type ContrastsOption } from "../design/contrasts-option";
import { formulaText, readFormula, type FormulaLike } from "../design/formula";
import type { Scope } from "../design/source";
import type { Dataset, RemoteTable } from "../estimate/training";
import type { Fit } from "../fitted/fit";
import { startWorkersFor } from "../likelihood/copy";
import { name, type Expr } from "../parser/expr";
import { parseExpression } from "../parser/parse";
import { toStream, type StreamSource } from "../stream/to-stream";
import { useCsvFiles } from "../stream/use-csv-files";
import { checkChoice, checkOptions } from "../suggest";
import { needsSlices, runAsync, type Task } from "../task";
import { fitModel, type ModelKind, type OptionsOwner } from "./kind";
import type { Model } from "./model";
import { optionsIn, readOptions } from "./options";
import type { ModelRequest, RowsRequest } from "./request";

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

/** {@link toDataset}, with pauses among many row objects. */
export function* readDataset(source: unknown, context: Context): Task<Dataset> {
  const isLong = Array.isArray(source) && needsSlices(source.length);
  const dataset = isLong ? yield* taskUnderDeadline(context, frameOfRows(source)) : toDataset(source);
  if (dataset.kind === "frame") startWorkersFor(dataset.rowCount * dataset.names.length, context);
  return dataset;
}

const PER_ROW = ["weights", "offset", "subset"] as const;

/** The options of a typed call, as checked. */
interface TypedArguments extends Pick<ModelRequest, "settings" | (typeof PER_ROW)[number]> {
  /** The text of those that the model's call shows, by R's names. */
  readonly written: ReadonlyMap<string, string>;
  /** Values that were given for each row, by the names that stand for them. */
  readonly given: ReadonlyMap<string, Column>;
}

export function typedArguments(
  kind: OptionsOwner,
  options: Partial<ModelOptions<DataSource>>,
  context: Context,
): TypedArguments {
  const settings = readOptions<object>(kind.options, (option) => Reflect.get(options, option.name), context);
  const written = new Map<string, string>();
  for (const { name: key, rName, option } of optionsIn(kind.options)) {
    const shown = key in settings && option.write?.(Reflect.get(settings, key));
    if (shown) written.set(rName, shown);
  }
  const given = new Map<string, Column>();
  const [weights, offset, subset] = PER_ROW.map((option): Expr | undefined => {
    const value = options[option];
    if (value === undefined) return undefined;
    written.set(option, typeof value === "string" ? value : option);
    if (typeof value === "string") return parseExpression(value, context.limits);
    given.set(`(${option})`, toColumn(value, option));
    return name(`(${option})`);
  });
  return { settings, written, given, weights, offset, subset };
}

/** A scope that knows the values that were given for each row, and then whatever `outer` does. */
export function scopeWith(given: TypedArguments["given"], outer?: Scope): Scope | undefined {
  if (given.size === 0) return outer;
  const lookup: Scope["lookup"] = (expr, columns) =>
    (expr.kind === "name" ? given.get(expr.name) : undefined) ?? outer?.lookup(expr, columns);
  return { ...outer, lookup };
}

export const readNaAction = (naAction: ModelOptions["naAction"]): ModelRequest["naAction"] =>
  checkChoice("naAction", naAction ?? "omit", ["omit", "exclude", "fail"] as const);

/** The request of a typed call. `callee` is R's name for the function, with which the model's call is written. */
export function typedRequest<Owner extends OptionsOwner>(
  kind: Owner,
  callee: string,
  source: FormulaLike,
  options: ModelOptions<DataSource>,
  context: Context,
  dataset?: Dataset,
): RowsRequest<object, Owner> {
  const formula = readFormula(source, context.limits);
  const { settings, written, given, weights, offset, subset } = typedArguments(kind, options, context);
  let call = `${callee}(formula = ${formulaText(formula)}`;
  for (const [key, text] of written) call += `, ${key} = ${text}`;
  return {
    kind,
    settings,
    call: `${call})`,
    formula,
    dataset: dataset ?? toDataset(options.data),
    weights,
    offset,
    subset,
    contrasts: readContrasts(options.contrasts),
    naAction: readNaAction(options.naAction),
    scope: scopeWith(given),
  };
}

/** All the options of a kind's typed function. */
export function optionNamesOf({ without, options }: OptionsOwner): string[] {
  return [
    ...modelOptionNames.filter((option) => !without?.some((unused) => unused === option)),
    ...Object.keys(options),
  ];
}

/** Checks the arguments of a typed function that takes a formula and rows, and does its work. */
export function* callTyped<Owner extends OptionsOwner, T>(
  kind: Owner,
  formula: FormulaLike,
  options: ModelOptions<DataSource>,
  work: (request: RowsRequest<object, Owner>, context: Context) => Task<T>,
  callee: string = kind.name,
): Task<T> {
  const owner = callee.replace(/\.(.)/g, (_, letter: string) => letter.toUpperCase());
  checkOptions(owner, options, optionNamesOf(kind));
  const context = createContext(options);
  const dataset = yield* readDataset(options.data, context);
  return yield* work(typedRequest(kind, callee, formula, options, context, dataset), context);
}

/** What every typed function that fits a model comes to. */
export function fitTyped<Settings, M extends Model>(
  kind: ModelKind<Fit["kind"], Settings, M>,
  formula: FormulaLike,
  options: ModelOptions<DataSource>,
  callee?: string,
): Task<M> {
  return callTyped(kind as ModelKind, formula, options, fitModel, callee) as Task<M>;
}

/** Runs the `Async` form of a function that takes a source of rows, which may be a CSV file. */
export function runOnSource<T>(task: Task<T>): Promise<T> {
  useCsvFiles();
  return runAsync(task);
}
