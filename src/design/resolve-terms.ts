import { quiet, type Context } from "../context";
import { findName } from "../data/frame";
import { TildefitError } from "../errors";
import { builtinConstant } from "../expr/evaluate";
import { deparse } from "../parser/deparse";
import { name, type Expr } from "../parser/expr";
import type { FrameSpec, NamedExpr } from "./frame-spec";
import { barsOf, type Bar } from "./random-terms";
import type { Scope, Source } from "./source";
import { expandTerms, type Terms } from "./terms";

/** What follows from a model's text and the names of its columns, before any row is read. */
export interface ResolvedTerms {
  /** One for each side, then for each of the spec's groups, and then two for each bar. */
  readonly terms: readonly Terms[];
  readonly bars: readonly Bar[];
  /** Those that the model depends on. */
  readonly declarations: readonly NamedExpr[];
  /** The data's column for each name that means one, and those columns without repeats. */
  readonly resolved: ReadonlyMap<string, string>;
  readonly columns: readonly string[];
}

/** Adds the variables that an expression reads. The `x` of `d$x` is none. */
function addNames(root: Expr | undefined, names: Set<string>): void {
  const pending = root ? [root] : [];
  for (let expr = pending.pop(); expr; expr = pending.pop()) {
    if (expr.kind === "name") names.add(expr.name);
    if (expr.kind === "call")
      for (const arg of expr.name === "$" ? expr.args.slice(0, 1) : expr.args) pending.push(arg);
  }
}

/** The declarations that the model depends on, and the names that it leaves to the data or the script. */
function dependencies(spec: FrameSpec, sides: readonly Terms[]): { declarations: NamedExpr[]; names: Set<string> } {
  const names = new Set<string>();
  for (const expr of [spec.response, spec.weights, spec.offset, spec.subset]) addNames(expr, names);
  for (const { expr } of spec.inputs ?? []) addNames(expr, names);
  for (const { variables, offsets } of sides) {
    for (const expr of variables.values()) addNames(expr, names);
    for (const expr of offsets) addNames(expr, names);
  }
  const declarations: NamedExpr[] = [];
  for (const declaration of spec.declarations?.toReversed() ?? []) {
    if (!names.delete(declaration.name)) continue;
    declarations.push(declaration);
    addNames(declaration.expr, names);
  }
  return { declarations: declarations.reverse(), names };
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
  let columns: readonly string[] = source.names.filter((column) => !source.indexNames?.includes(column));
  if (declarations.length > 0)
    columns = [...new Set([...columns, ...declarations.map((declaration) => declaration.name)])];
  if (!source.fromFile) return columns;
  const names = new Set<string>();
  addNames(response, names);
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

function checkRandomEffects(bar: Expr, { allowsRandomEffects }: FrameSpec, { isInMemory }: Source): void {
  if (!allowsRandomEffects) {
    const message =
      `(${deparse(bar)}) is a random effect, which this function does not take. Use lmer() or glmer(), ` +
      "or else glmer.nb(), zeroinfl(), hurdle(), polr() or survreg(). A logical or is written I(a | b).";
    throw new TildefitError("bad-formula", message, { at: bar.at });
  }
  if (allowsRandomEffects === "always" || isInMemory) return;
  throw new TildefitError(
    "unsupported",
    "Random effects need the rows in memory, since they are read hundreds of times. Only lmer reads them from a stream or a database.",
  );
}

/** Expands each side into its terms, and finds the columns that they need. */
export function resolveTerms(spec: FrameSpec, source: Source, context: Context): ResolvedTerms {
  const options = { response: spec.response, columns: dotColumns(spec, source, context) };
  const terms = [...spec.sides, ...(spec.groups ?? [])].map((side) => expandTerms(side, options, context));
  const [bar] = terms.flatMap((side) => side.bars);
  if (bar) checkRandomEffects(bar, spec, source);
  const bars = barsOf(terms, context);
  for (const { left, right } of bars) terms.push(left, right);
  const { declarations, names } = dependencies(spec, terms);
  const resolved = resolveNames(names, source, spec.scope, context);
  return { terms, bars, declarations, resolved, columns: [...new Set(resolved.values())] };
}
