import { toFormula, type Formula } from "../design/formula";
import { TildefitError } from "../errors";
import type { Fit } from "../fitted/fit";
import { fitModel, type ModelKind, type OptionsOwner } from "../models/kind";
import type { Model } from "../models/model";
import { optionsIn, readOptions, type NamedOption, type Option } from "../models/options";
import type { RowsRequest } from "../models/request";
import type { NamedNumbers } from "../results";
import type { Task } from "../task";
import type { Arguments } from "./arguments";
import { builtin, modelBuiltin, type Builtin, type Builtins } from "./builtin";
import { familyOf, linkOf } from "./builtins/families";
import { contrastsOf, naActionOf, perRowArgument, rowsOf, scopeOf } from "./model-call";
import type { Environment } from "./session";
import { bare, itemsOf, listValue, type Value } from "./value";

/** What `$` reads from something, by name. A function stands for a value that is computed when it is read. */
export type Fields = Record<string, Value | (() => Value) | undefined>;

/** How a script calls for a kind of model. */
export interface ModelFunction<Name extends string = Fit["kind"], M extends Model = Model> {
  readonly kind: ModelKind<Name, object, M>;
  /** R's arguments in R's order. The kind's other options follow. Any that it lacks, such as `model`, change nothing. */
  readonly signature: string;
  /** The items of its `control` list. The default is those of `glm.control`. */
  readonly control?: string;
  /** Readers of the options that R gives in a form of their own. */
  readonly readers?: Readonly<Record<string, Reader>>;
}

/** The same for any function that takes a formula and rows. */
type RowsFunction<Owner = OptionsOwner> = Omit<ModelFunction, "kind"> & { readonly kind: Owner };

/** A kind of model as scripts see it. */
export interface ScriptKind<Name extends string = Fit["kind"], M extends Model = Model> {
  readonly kind: ModelKind<Name, object, M>;
}

/** @internal */
export interface ScriptKind<Name, M> extends ModelFunction<Name, M> {
  /** The heading of its functions in the manual. */
  readonly topic: string;
  readonly functions: Builtins;
  /** As with R's S3 methods, each takes over a call of that name whose first argument is a model of this kind. */
  readonly methods?: Builtins;
  /** The functions for which its other values, such as curves, have `methods` of their own. */
  readonly generics?: readonly string[];
  /** What `$` reads from its models, and from their summaries, beside what every model has. */
  fields?(model: M, environment: Environment): Fields;
  summaryFields?(model: M): Fields;
  /** Arguments that `update` takes from the model, since the text of a typed call does not give them in full. */
  unwritten?(model: M): Record<string, Value>;
}

type Reader = (args: Arguments, name: string) => unknown;

/** A vector or a list of numbers, with its names if it has any. */
function namedNumbers(args: Arguments, name: string): NamedNumbers | number[] | number {
  const value = args.value(name);
  if (value?.kind !== "list") {
    const [{ names }, values] = [args.vector(name), [...args.numbers(name)]];
    return names ? { names, values } : values.length === 1 ? values[0] : values;
  }
  const { names } = value;
  if (!names?.every(Boolean)) return args.refuse(name, "a list with a name for each number");
  const items = itemsOf(value).map(bare);
  return {
    names,
    values: items.map((item) => (item?.kind === "number" && item.values.length === 1 ? item.values[0] : NaN)),
  };
}

const READERS_BY_FORM: Record<Extract<Option<unknown>["form"], string>, Reader> = {
  number: (args, name) => args.number(name),
  numbers: (args, name) => [...args.numbers(name)],
  "named numbers": namedNumbers,
  flag: (args, name) => args.flag(name),
  text: (args, name) => args.text(name),
  link: linkOf,
  family: (args, name) => familyOf(args.value(name), args),
  expression: perRowArgument,
};

/** R's other names for solvers. */
const METHODS = new Map([
  ["glm.fit", "irls"],
  ["l-bfgs-b", "bfgs"],
]);

const READERS_BY_NAME: Record<string, Reader | undefined> = {
  trace: (args, name) => args.number(name) > 0,
  method(args, name) {
    const method = args.text(name).toLowerCase();
    if (method !== "model.frame") return METHODS.get(method) ?? method;
    throw new TildefitError("unsupported", "For a model's frame, call model.frame() on the model.");
  },
};

/** A link may be written without quotes, and an expression is in the columns, so neither is evaluated. */
const isGiven = (args: Arguments, name: string, form: Option<unknown>["form"]): boolean =>
  form === "link" || form === "expression" ? args.expr(name) !== undefined : args.has(name);

/** The kind's options, given in the call itself or in its `control` list. */
function settingsOf({ kind, control = "epsilon, maxit, trace", readers }: RowsFunction, args: Arguments): object {
  const listed = args.has("control") ? args.fields("control", control) : undefined;
  const valueOf = ({ name: key, rName: name, option: { form } }: NamedOption): unknown => {
    const source = isGiven(args, name, form) ? args : listed && isGiven(listed, name, form) && listed;
    if (!source) return undefined;
    const reader = readers?.[key] ?? READERS_BY_NAME[key];
    if (reader) return reader(source, name);
    return typeof form === "string" ? READERS_BY_FORM[form](source, name) : source.choice(name, form);
  };
  return readOptions(kind.options, valueOf, args.context);
}

/** The parameters of a function that fits a model. */
export function parametersOf({ kind, signature }: RowsFunction): string {
  const options = optionsIn(kind.options).map(({ rName }) => rName);
  return [...new Set([...signature.split(", "), ...options])].join(", ");
}

/** What a call asks for. */
export function requestOf<Owner extends OptionsOwner>(
  definition: RowsFunction<Owner>,
  args: Arguments,
  formula?: Formula,
): RowsRequest<object, Owner> {
  const settings = settingsOf(definition, args);
  const { dataset, declarations } = rowsOf(args);
  return {
    kind: definition.kind,
    settings,
    call: args.matchedText(),
    formula: formula ?? toFormula(args.formulas("formula")),
    dataset,
    declarations,
    weights: perRowArgument(args, "weights"),
    offset: perRowArgument(args, "offset"),
    subset: perRowArgument(args, "subset"),
    contrasts: contrastsOf(args, "contrasts"),
    naAction: naActionOf(args),
    scope: scopeOf(args.environment),
  };
}

/** Fits the model that a call asks for. */
export function fitCall(definition: ModelFunction, args: Arguments): Task<Model> {
  return fitModel(requestOf(definition, args), args.context);
}

/** The function of scripts that fits a kind of model. */
export function modelFunction(definition: ModelFunction): Builtin {
  return modelBuiltin(parametersOf(definition), (args) => fitCall(definition, args));
}

/** A function such as `glm.control`, which gathers its arguments in a list. */
export function controlFunction(parameters: string): Builtin {
  return builtin(parameters, (args) =>
    listValue(Object.fromEntries(parameters.split(", ").map((name) => [name, args.optional(name, "value")]))),
  );
}
