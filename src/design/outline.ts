import { quiet, type Context } from "../context";
import { findName } from "../data/frame";
import { builtinConstant } from "../expr/evaluate";
import { sameItems } from "../memo";
import { name, type Expr } from "../parser/expr";
import type { Draft } from "./draft";
import type { Design } from "./model-frame";
import type { FrameSpec, NamedExpr } from "./prepare";
import { isPrimitiveCall } from "./row-values";
import type { Scope, Source } from "./source";
import { expandTerms, type Terms } from "./terms";

/** What follows from a model's text and the names of its columns, before any row is read. */
export interface Outline {
  /** One for each side. */
  readonly terms: readonly Terms[];
  /** Those that the model depends on. */
  readonly declarations: readonly NamedExpr[];
  /** The data's column for each name that means one, and those columns without repeats. */
  readonly resolved: ReadonlyMap<string, string>;
  readonly columns: readonly string[];
  readonly isAllColumns: boolean;
  /** Every expression is arithmetic on columns, so if those are numbers it has nothing to learn from the rows. */
  readonly isArithmetic: boolean;
  /** What it then comes to, once that has been worked out. */
  ofNumbers: { readonly draft: Draft; readonly designs: readonly Design[] } | undefined;
}

/** The names that some expressions read, and whether they only compute with them. */
interface Reads {
  readonly names: Set<string>;
  isArithmetic: boolean;
}

const TRANSPARENT = ["I", "offset"];

/** The `x` of `d$x` is no name. */
function addReads(root: Expr | undefined, reads: Reads): void {
  const pending = root ? [root] : [];
  for (let expr = pending.pop(); expr; expr = pending.pop()) {
    if (expr.kind === "name") reads.names.add(expr.name);
    if (expr.kind !== "call") continue;
    for (const arg of expr.name === "$" ? expr.args.slice(0, 1) : expr.args) pending.push(arg);
    reads.isArithmetic &&= TRANSPARENT.includes(expr.name) || isPrimitiveCall(expr);
  }
}

/** The declarations that the model depends on, and the names that it leaves to the data or the script. */
function dependencies(spec: FrameSpec, sides: readonly Terms[]): { declarations: NamedExpr[]; reads: Reads } {
  const reads: Reads = { names: new Set(), isArithmetic: true };
  for (const expr of [spec.response, spec.weights, spec.offset, spec.subset]) addReads(expr, reads);
  for (const { expr } of spec.inputs ?? []) addReads(expr, reads);
  for (const { variables, offsets } of sides) {
    for (const expr of variables.values()) addReads(expr, reads);
    for (const expr of offsets) addReads(expr, reads);
  }
  const declarations: NamedExpr[] = [];
  for (const declaration of spec.declarations?.toReversed() ?? []) {
    if (!reads.names.delete(declaration.name)) continue;
    declarations.push(declaration);
    addReads(declaration.expr, reads);
  }
  return { declarations: declarations.reverse(), reads };
}

/** The column that each name means. A script's variable comes before a column in another letter case. */
function resolveNames(
  names: Iterable<string>,
  source: Source,
  scope: Scope | undefined,
  context: Context,
): Map<string, string> {
  const resolved = new Map<string, string>();
  for (const text of names) {
    let index = findName(source.names, text);
    if (index < 0 && source.fromFile && text && !scope?.lookup(name(text)) && !builtinConstant(text)) {
      index = findName(source.names, text, context);
    }
    if (index >= 0) resolved.set(text, source.names[index]);
  }
  return resolved;
}

/** What `.` stands for. The response is known here by the names of its columns, in whatever case it was written. */
function dotColumns(
  { response, declarations = [], scope }: FrameSpec,
  source: Source,
  context: Context,
): readonly string[] {
  let columns = source.names;
  if (declarations.length > 0)
    columns = [...new Set([...columns, ...declarations.map((declaration) => declaration.name)])];
  if (!source.fromFile) return columns;
  const names = new Set<string>();
  addReads(response, { names, isArithmetic: false });
  const taken = new Set(
    resolveNames(
      [...names].filter((text) => !columns.includes(text)),
      source,
      scope,
      quiet(context),
    ).values(),
  );
  return columns.filter((column) => !taken.has(column));
}

function outlineAfresh(spec: FrameSpec, source: Source, context: Context): Outline {
  const options = { response: spec.response, columns: dotColumns(spec, source, context) };
  const terms = spec.sides.map((side) => expandTerms(side, options, context));
  const { declarations, reads } = dependencies(spec, terms);
  const resolved = resolveNames(reads.names, source, spec.scope, context);
  const isAllColumns = resolved.size === reads.names.size;
  const isArithmetic = reads.isArithmetic && isAllColumns && context.functions.size === 0;
  return {
    terms,
    declarations,
    resolved,
    columns: [...new Set(resolved.values())],
    isAllColumns,
    isArithmetic,
    ofNumbers: undefined,
  };
}

/** All that an outline and its draft depend on, as a list to compare. */
function givensOf(spec: FrameSpec, source: Source, { limits, functions }: Context): unknown[] {
  const { response, responseKind, weights, offset, subset, contrasts, sides, inputs = [], declarations = [] } = spec;
  const givens: unknown[] = [response, responseKind, weights, offset, subset, contrasts, limits, functions.size];
  givens.push(source.fromFile, sides.length, inputs.length, declarations.length);
  inputs.concat(declarations).forEach((named) => givens.push(named.name, named.expr));
  return givens.concat(sides, source.names);
}

const lastOutlines = new WeakMap<Expr, { readonly givens: readonly unknown[]; readonly outline: Outline }>();

/** Programs fit one formula to many small groups, so its last outline is kept. That holds nothing of any row. */
export function outlineOf(spec: FrameSpec, source: Source, context: Context): Outline {
  const key = spec.sides.at(0);
  const givens = givensOf(spec, source, context);
  const last = key && lastOutlines.get(key);
  if (last && sameItems(last.givens, givens)) return last.outline;
  let isQuiet = true;
  const outline = outlineAfresh(spec, source, {
    ...context,
    warn: (code, message) => ((isQuiet = false), context.warn(code, message)),
  });
  // In a file, a name that is no column may still mean one in another letter case, once the script no longer has it.
  if (key && isQuiet && (!source.fromFile || outline.isAllColumns)) lastOutlines.set(key, { givens, outline });
  return outline;
}
