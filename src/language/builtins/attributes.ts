import { type Factor, type MatrixColumn } from "../../data/column";
import { factor } from "../../data/factor";
import { DataFrame, fileOriginOf } from "../../data/frame";
import { TildefitError } from "../../errors";
import { checkContrasts, contrastMatrix, defaultCoding } from "../../expr/functions/contrasts";
import { asTexts } from "../../expr/functions/coerce";
import { isCall } from "../../parser/expr";
import type { Arguments } from "../arguments";
import { builtin, type Builtin, type Builtins } from "../builtin";
import { asMatrix, asVector, lazyColumns, numberedNames } from "../convert";
import { modelClass } from "../fields";
import { withFields } from "../indexing";
import { invoke } from "../interpreter";
import { chosenCodings } from "../session";
import { bare, describeValue, integerValue, isVector, itemsOf, logicalValue, sizeOf, textValue } from "../value";
import type { Bare, Value } from "../value";

type Names = readonly string[] | undefined;

const namesValue = (names: Names): Value => (names ? textValue(names) : null);

function dimensionsOf(value: Bare): number[] | undefined {
  if (value?.kind === "frame") return [value.rowCount, value.names.length];
  if (value?.kind === "matrix") return [value.rowCount, value.columns.length];
  return value?.kind === "table" ? value.dimensions.map(({ levels }) => levels.length) : undefined;
}

function namesAlong(value: Bare, axis: number): Names {
  if (value?.kind === "frame") return axis ? value.names : (value.origin.rowNames ?? numberedNames(value.rowCount));
  if (value?.kind === "matrix") return axis ? value.columnNames : value.rowNames;
  return value?.kind === "table" ? value.dimensions[axis]?.levels : undefined;
}

function namesOf(value: Bare): Names {
  if (value?.kind === "table") return value.dimensions.length === 1 ? value.dimensions[0].levels : undefined;
  return isVector(value) || value?.kind === "list" || value?.kind === "frame" ? value.names : undefined;
}

function checkCount(names: Names, count: number | undefined, value: Bare): void {
  if (count === undefined)
    throw new TildefitError("bad-argument", `Such names cannot be given to ${describeValue(value)}.`);
  if (names && names.length !== count)
    throw new TildefitError("bad-argument", `${names.length} names were given for ${count} places.`);
}

function withNamesAlong(value: Bare, axis: number, names: Names): Bare {
  checkCount(names, dimensionsOf(value)?.[axis], value);
  if (value?.kind === "matrix") return axis ? { ...value, columnNames: names } : { ...value, rowNames: names };
  if (value?.kind === "table") {
    const { name, levels } = value.dimensions[axis];
    return { ...value, dimensions: value.dimensions.with(axis, { name, levels: names ?? levels.map(() => "") }) };
  }
  const frame = value as DataFrame;
  if (axis) return new DataFrame(names ?? frame.names.map(() => ""), lazyColumns(frame), frame.rowCount, frame.origin);
  return new DataFrame(frame.names, lazyColumns(frame), frame.rowCount, {
    ...fileOriginOf(frame),
    rowNames: names,
  });
}

export function withNames(value: Bare, names: Names): Bare {
  if (!isVector(value) && value?.kind !== "list") return withNamesAlong(value, value?.kind === "table" ? 0 : 1, names);
  // R pads names that are too few, which is how `names(x)[1] <- "a"` starts them.
  const padded =
    names && names.length < sizeOf(value) ? Array.from({ length: sizeOf(value) }, (_, i) => names[i] ?? "<NA>") : names;
  checkCount(padded, sizeOf(value), value);
  return { ...value, names: padded };
}

function withDimensionNames(args: Arguments): Bare {
  const names = args.value("value");
  if (names !== null && names.kind !== "list") return args.refuse("value", "a list");
  const items = names ? itemsOf(names) : [null, null];
  const named = items.reduce<Bare>(
    (value, item, axis) =>
      withNamesAlong(value, axis, item === null ? undefined : asTexts(asVector(item, "dimnames")).map(String)),
    args.value("x"),
  );
  if (named?.kind !== "table") return named;
  return {
    ...named,
    dimensions: named.dimensions.map(({ levels }, axis) => ({ name: names?.names?.[axis] ?? "", levels })),
  };
}

/** Text stands for a factor wherever one is needed, since files are read as text. */
function factorOf(args: Arguments): Factor {
  const vector = args.vector("x");
  if (vector.kind === "factor") return vector;
  return vector.kind === "number" ? args.refuse("x", "a factor") : factor(vector);
}

function withLevels(args: Arguments): Factor {
  const original = factorOf(args);
  const value = args.value("value");
  let labels = value?.kind === "list" ? [] : args.texts("value");
  let order = labels;
  if (value?.kind === "list") {
    order = [...(value.names ?? args.refuse("value", "a list with names"))];
    const groups = itemsOf(value).map((item) => asTexts(asVector(item, "levels")));
    labels = original.levels.map((level) => order[groups.findIndex((group) => group.includes(level))]);
  }
  if (labels.length < original.levels.length) {
    throw new TildefitError("bad-argument", `${labels.length} labels were given for ${original.levels.length} levels.`);
  }
  const positions = new Map([...new Set(order)].map((level, code) => [level, code]));
  const recoding = labels.map((label) => positions.get(label) ?? -1);
  const contrasts = positions.size === original.levels.length ? original.contrasts : undefined;
  return {
    ...original,
    contrasts,
    levels: [...positions.keys()],
    codes: original.codes.map((code) => recoding[code] ?? -1),
  };
}

/** A coding as a script gives it: by name, as a function such as `contr.sum`, or as a matrix. */
export function codingOf(value: Value): string | MatrixColumn {
  const coding = bare(value);
  if (coding?.kind === "function") return coding.name;
  return coding?.kind === "text" ? String(coding.values[0]) : asMatrix(coding, "A contrast");
}

/** R's `class`. */
export function classOf(value: Value): string[] {
  const inner = bare(value);
  switch (inner?.kind) {
    case undefined:
      return ["NULL"];
    case "number":
      return [{ integer: "integer", date: "Date", none: "numeric" }[inner.type ?? "none"]];
    case "text":
      return ["character"];
    case "factor":
      return inner.ordered ? ["ordered", "factor"] : ["factor"];
    case "matrix":
      return ["matrix", "array"];
    case "frame":
      return ["data.frame"];
    case "code":
      return [isCall(inner.expr, "~") ? "formula" : "call"];
    case "model":
      return modelClass(inner.model);
    default:
      return [(inner as NonNullable<Bare>).kind];
  }
}

function attribute(args: Arguments): Value {
  const [value, which] = [args.printable("x"), args.text("which")];
  const own = value?.kind === "printed" ? value.attributes?.get(which) : undefined;
  if (own !== undefined) return own;
  if (["names", "dim", "dimnames", "levels", "class", "row.names"].includes(which)) {
    return invoke({ kind: "function", name: which }, [value], args.environment);
  }
  throw new TildefitError("unsupported", `tildefit keeps no attribute "${which}" on ${describeValue(value)}.`);
}

const extent = (axis: number, fallback?: (value: Bare) => number): Builtin =>
  builtin("x", (args) => {
    const size = dimensionsOf(args.value("x"))?.[axis] ?? fallback?.(args.value("x"));
    return size === undefined ? null : integerValue(size);
  });
const getNames = (axis: number): Builtin => builtin("x", (args) => namesValue(namesAlong(args.value("x"), axis)));
const setNames = (axis: number): Builtin =>
  builtin("x, value", (args) => withNamesAlong(args.value("x"), axis, args.optional("value", "texts")));

/** Names, dimensions, levels and contrasts. */
export const attributes: Builtins = {
  names: builtin("x", (args) => namesValue(namesOf(withFields(args.value("x"), args.environment)))),
  "names<-": builtin("x, value", (args) => withNames(args.value("x"), args.optional("value", "texts"))),
  setNames: builtin("object, nm", (args) => withNames(args.value("object"), args.optional("nm", "texts"))),
  unname: builtin("obj", (args) => {
    const value = args.value("obj");
    if (value?.kind === "matrix") return { ...value, rowNames: undefined, columnNames: undefined };
    return value && withNames(value.kind === "table" ? args.vector("obj") : value, undefined);
  }),
  dim: builtin("x", (args) => {
    const dimensions = dimensionsOf(args.value("x"));
    return dimensions ? integerValue(dimensions) : null;
  }),
  nrow: extent(0),
  ncol: extent(1),
  NROW: extent(0, sizeOf),
  NCOL: extent(1, () => 1),
  rownames: getNames(0),
  "row.names": getNames(0),
  colnames: getNames(1),
  "rownames<-": setNames(0),
  "row.names<-": setNames(0),
  "colnames<-": setNames(1),
  dimnames: builtin("x", (args) => {
    const value = args.value("x");
    const items = dimensionsOf(value)?.map((_, axis) => namesValue(namesAlong(value, axis)));
    const names = value?.kind === "table" ? value.dimensions.map(({ name }) => name) : undefined;
    return items?.some(Boolean) ? { kind: "list", items, names } : null;
  }),
  "dimnames<-": builtin("x, value", withDimensionNames),
  "levels<-": builtin("x, value", withLevels),
  contrasts: builtin("x", (args) => {
    const x = factorOf(args);
    args.context.allocate(x.levels.length ** 2);
    return contrastMatrix({
      ...x,
      contrasts: x.contrasts ?? defaultCoding(x.ordered, chosenCodings(args.environment)),
    });
  }),
  "contrasts<-": builtin("x, value", (args) => {
    const original = factorOf(args);
    if (args.value("value")?.kind === "number" || args.value("value")?.kind === "matrix")
      args.context.allocate(original.levels.length ** 2);
    return {
      ...original,
      contrasts: args.has("value") ? checkContrasts(original, codingOf(args.value("value"))) : undefined,
    };
  }),
  class: builtin("x", (args) => textValue(classOf(args.value("x")))),
  inherits: builtin("x, what", (args) =>
    logicalValue(classOf(args.value("x")).some((name) => args.texts("what").includes(name))),
  ),
  attr: builtin("x, which", attribute),
};
