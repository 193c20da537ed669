import type { Context } from "../../context";
import { lengthOf, type Column } from "../../data/column";
import { distinct, factor } from "../../data/factor";
import { DataFrame, fileOriginOf, takeRows } from "../../data/frame";
import { countSteps } from "../../deadline";
import { TildefitError } from "../../errors";
import { deparse } from "../../parser/deparse";
import { isCall, type Expr } from "../../parser/expr";
import { isSyntacticName } from "../../parser/literals";
import type { Arguments } from "../arguments";
import { builtin, type Builtins } from "../builtin";
import {
  asVector,
  hasRowNames,
  ITEM_COST,
  lazyColumns,
  makeUnique,
  matrixFrame,
  positionsTo,
  recycle,
  unnamed,
} from "../convert";
import { withFields } from "../indexing";
import { evaluate } from "../interpreter";
import { replaceElement } from "../replacing";
import type { Environment } from "../session";
import {
  bare,
  integerValue,
  itemsOf,
  numberValue,
  textValue,
  type Bare,
  type List,
  type Table,
  type Value,
} from "../value";
import { callOnVectors } from "../vector-calls";

/** One argument of `data.frame`: its value, the name given to it, and the name to use if it has none of its own. */
export interface FramePart {
  readonly value: Bare;
  readonly name?: string;
  readonly fallback: string;
}

export const partsOf = (args: Arguments): FramePart[] =>
  args.restValues().map((value, i) => {
    const { name, expr } = args.rest[i];
    return { value, name, fallback: name ?? deparse(isCall(expr, "I") ? (expr.args[0] ?? expr) : expr) };
  });

const listParts = (list: List): FramePart[] =>
  itemsOf(list).map((item, j) => ({
    value: bare(item),
    name: list.names?.[j] || undefined,
    fallback: list.names?.[j] || `V${j + 1}`,
  }));

/** R's `make.names`. */
function makeName(name: string): string {
  countSteps(name.length + 1);
  const dotted = (/^(\p{L}|\.(?!\d))/u.test(name) ? name : `X${name}`).replace(/[^\p{L}\p{M}\p{Nd}._]/gu, ".");
  return isSyntacticName(dotted) ? dotted : `${dotted}.`;
}

/** Every combination of the vectors' values, with the first varying fastest. */
function crossed(vectors: readonly Column[], context: Context): Column[] {
  const rowCount = vectors.reduce((product, vector) => product * lengthOf(vector), 1);
  context.allocate(rowCount * vectors.length);
  let run = 1;
  return vectors.map((vector) => {
    const length = lengthOf(vector);
    const rows = positionsTo(rowCount).map((row) => Math.floor(row / run) % length);
    run *= length;
    return takeRows(unnamed(vector), rows);
  });
}

const inOrderMet = (values: readonly (string | null)[]): Column => factor(values, { levels: distinct(values).found });

function tableFrame({ dimensions, counts }: Table, context: Context, countName = "Freq"): DataFrame {
  const names = dimensions.map(({ name }, axis) => name || `Var${axis + 1}`);
  const columns = crossed(
    dimensions.map(({ levels }) => inOrderMet(levels)),
    context,
  );
  const frequencies = counts.every(Number.isInteger) ? integerValue(counts) : numberValue(counts);
  return new DataFrame([...names, countName], [...columns, frequencies], counts.length);
}

function frameOfPart({ value, name, fallback }: FramePart, context: Context): DataFrame {
  let frame: DataFrame;
  if (value?.kind === "frame") frame = value;
  else if (value?.kind === "table") frame = tableFrame(value, context);
  else if (value?.kind === "list") frame = buildFrame(listParts(value), context);
  else if (value?.kind === "matrix") {
    const numbered = value.columns.map((_, j) =>
      value.columns.length === 1 ? fallback : `${name ? "" : "X"}${j + 1}`,
    );
    frame = matrixFrame({ ...value, columnNames: value.columnNames ?? numbered });
  } else {
    const vector = asVector(value, `Column "${fallback}"`);
    const rowNames = new Set(vector.names).size === lengthOf(vector) ? vector.names : undefined;
    return new DataFrame([fallback], [unnamed(vector)], lengthOf(vector), { rowNames });
  }
  if (!name || (frame.names.length === 1 && value.kind !== "matrix")) return frame;
  const names = frame.names.map((own) => (frame.names.length === 1 ? name : `${name}.${own}`));
  return new DataFrame(names, lazyColumns(frame), frame.rowCount, frame.origin);
}

/** Vectors, matrices and frames side by side, with the short ones repeated. */
export function buildFrame(parts: readonly FramePart[], context: Context): DataFrame {
  const frames = parts.filter(({ value }) => value !== null).map((part) => frameOfPart(part, context));
  context.allocate(frames.reduce((sum, { names }) => sum + ITEM_COST * names.length, 0));
  const rowCount = frames.reduce((most, frame) => Math.max(most, frame.rowCount), 0);
  const columns = frames.flatMap((frame) =>
    lazyColumns(frame).map((column, j) => {
      if (frame.rowCount === rowCount) return column;
      context.allocate(rowCount);
      return recycle(column(), rowCount, `Column "${frame.names[j]}"`);
    }),
  );
  const named = frames.find((frame) => frame.rowCount === rowCount && hasRowNames(frame));
  const origin = named?.origin ?? fileOriginOf(...frames);
  return new DataFrame(
    frames.flatMap((frame) => frame.names),
    columns,
    rowCount,
    origin,
  );
}

export const mapColumns = (frame: DataFrame, change: (column: Column) => Column): DataFrame =>
  new DataFrame(
    frame.names,
    lazyColumns(frame).map((column) => change(column())),
    frame.rowCount,
    frame.origin,
  );

const withFactors = (frame: DataFrame, args: Arguments): DataFrame =>
  args.optional("stringsAsFactors", "flag")
    ? mapColumns(frame, (column) => (column.kind === "text" ? factor(column) : column))
    : frame;

function dataFrame(args: Arguments): DataFrame {
  const frame = withFactors(buildFrame(partsOf(args), args.context), args);
  const names = args.optional("check.names", "flag") === false ? frame.names : makeUnique(frame.names.map(makeName));
  const rowNames = args.expr("row.names") ? args.optional("row.names", "texts") : frame.origin.rowNames;
  if (rowNames && rowNames.length !== frame.rowCount) args.refuse("row.names", `${frame.rowCount} names`);
  return new DataFrame(names, lazyColumns(frame), frame.rowCount, { rowNames });
}

/** Any value that can stand for a data frame, as one. */
export function asFrame(value: Bare, fallback: string, context: Context): DataFrame {
  return value?.kind === "matrix" ? matrixFrame(value) : frameOfPart({ value, fallback }, context);
}

function expandGrid(args: Arguments): DataFrame {
  const [only] = args.restValues();
  const parts = args.rest.length === 1 && only?.kind === "list" ? listParts(only) : partsOf(args);
  const asFactors = args.optional("stringsAsFactors", "flag") ?? true;
  const vectors = parts.map(({ value }) => asVector(value, "expand.grid()"));
  const columns = crossed(
    vectors.map((vector) => (vector.kind === "text" && asFactors ? inOrderMet(vector.values) : vector)),
    args.context,
  );
  return new DataFrame(
    parts.map(({ name }, j) => name ?? `Var${j + 1}`),
    columns,
    columns.length > 0 ? lengthOf(columns[0]) : 0,
  );
}

/** The environment in which a frame's columns, or a list's items, are variables. */
function inside(args: Arguments, name: string): Environment {
  const data = withFields(args.value(name), args.environment);
  if (data?.kind === "frame") return args.environment.within(data);
  if (data?.kind !== "list") return args.refuse(name, "a data frame or a list");
  const { names, items } = data;
  const environment = args.environment.within();
  names?.forEach((item, index) => environment.variables.set(item, items[index]));
  return environment;
}

function withColumns(frame: DataFrame, columns: readonly (readonly [string, Value])[], context: Context): Bare {
  return columns.reduce<Bare>(
    (result, [name, value]) => replaceElement(result, textValue(name), value, context),
    frame,
  );
}

function transform(args: Arguments): Bare {
  const environment = inside(args, "_data");
  const columns = args.rest.map(
    ({ name, expr }) => [name ?? unnamedColumn(expr), evaluate(expr, environment)] as const,
  );
  return withColumns(args.frame("_data"), columns, args.context);
}

function unnamedColumn(expr: Expr): never {
  throw new TildefitError("bad-argument", "Each column of transform() needs a name, as in z = x + y.", { at: expr.at });
}

function within(args: Arguments): Bare {
  const environment = inside(args, "data");
  evaluate(args.required("expr"), environment);
  // R puts the last new column first.
  const columns = [...environment.variables.keys()]
    .reverse()
    .map((name) => [name, environment.find(name) ?? null] as const);
  return withColumns(args.frame("data"), columns, args.context);
}

/** Data frames. */
export const frames: Builtins = {
  "data.frame": builtin("..., row.names, check.names, stringsAsFactors", dataFrame),
  "as.data.frame": builtin("x, ..., responseName, stringsAsFactors", (args) => {
    const [value, whole] = [args.value("x"), args.printable("x")];
    if (whole?.kind === "printed" && whole.frame) return whole.frame();
    if (value?.kind === "table") return tableFrame(value, args.context, args.optional("responseName", "text"));
    return withFactors(asFrame(value, deparse(args.required("x")), args.context), args);
  }),
  "expand.grid": builtin("..., KEEP.OUT.ATTRS, stringsAsFactors", expandGrid),
  "make.names": builtin("names", (args) => textValue(args.texts("names").map(makeName))),
  with: builtin("data, expr", (args) => evaluate(args.required("expr"), inside(args, "data")), "inherited"),
  within: builtin("data, expr", within),
  transform: builtin("_data, ...", transform),
  droplevels: builtin("x", (args) => {
    const value = args.value("x");
    return value?.kind === "frame"
      ? mapColumns(value, (column) => (column.kind === "factor" ? factor(column) : column))
      : callOnVectors(args);
  }),
};
