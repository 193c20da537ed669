import { createContext, type Context } from "../context";
import { DataFrame, findName } from "../data/frame";
import { TildefitError } from "../errors";
import { isDate, numbers } from "../expr/functions/coerce";
import { namesIn } from "../expr/substitute";
import { defaultLimits } from "../limits";
import { memoizedByItems } from "../memo";
import type { Expr } from "../parser/expr";
import { runSync } from "../task";
import { plainArithmetic } from "./arithmetic";
import { designOf } from "./design";
import type { FrameSpec } from "./frame-spec";
import type { Design } from "./model-frame";
import { resolveTerms, type ResolvedTerms } from "./resolve-terms";
import { readSchema, type Schema } from "./schema";
import { sourceOf, type RowReader, type Source } from "./source";

/** What a formula of plain arithmetic comes to if its columns are numbers. It has nothing to learn from any row. */
export interface NumericFormula {
  readonly resolved: ResolvedTerms;
  readonly schema: Schema;
  readonly designs: readonly Design[];
}

/** It is worked out on stand-in columns, so it depends on the trees alone. One that warns or fails has none. */
const ofTrees = memoizedByItems((trees: readonly Expr[]): NumericFormula | false => {
  const [response, ...sides] = trees;
  const names = [...new Set(trees.flatMap((tree) => [...namesIn(tree)]))];
  if (names.includes(".")) return false;
  let hasWarned = false;
  const context = createContext({ onWarning: () => (hasWarned = true) });
  const source = sourceOf(
    new DataFrame(
      names,
      names.map(() => numbers([0, 1])),
      2,
    ),
  );
  try {
    const resolved = resolveTerms({ response, sides }, source, context);
    const variables = resolved.terms.flatMap(({ variables, offsets }) => [...variables.values(), ...offsets]);
    if (hasWarned || ![response, ...variables].every(plainArithmetic)) return false;
    const reader = runSync(source.open(names, context));
    const schema = runSync(readSchema({ response, sides }, resolved, source, reader, context));
    const designs = resolved.terms.map((side, index) => designOf(side, schema.frame, context, schema.offsets[index]));
    return { resolved, schema, designs };
  } catch (error) {
    if (error instanceof TildefitError && error.code !== "timeout" && error.code !== "cancelled") return false;
    throw error;
  }
});

/** The parts of a spec that such a formula may have. Any other, such as weights, must be absent. */
const ALLOWED = new Set([
  "response",
  "responseKind",
  "allowsCensoring",
  "allowsRandomEffects",
  "sides",
  "naAction",
  "keepUnusedLevels",
  "keepZeroWeights",
  "scope",
]);

/** Programs fit one formula to many small groups, and would spend a third of their time on its text. */
export function numericFormulaOf(spec: FrameSpec, { names }: Source, context: Context): NumericFormula | undefined {
  const { responseKind = "numeric" } = spec;
  if (!spec.response || (responseKind !== "numeric" && responseKind !== "binomial")) return undefined;
  if (context.functions.size > 0 || context.limits !== defaultLimits) return undefined;
  for (const key in spec) {
    const part = spec[key as keyof FrameSpec];
    if (part !== undefined && !ALLOWED.has(key) && !(Array.isArray(part) && part.length === 0)) return undefined;
  }
  const formula = ofTrees([spec.response, ...spec.sides]);
  return formula && formula.resolved.columns.every((column) => names[findName(names, column)] === column)
    ? formula
    : undefined;
}

/** Whether these columns hold numbers, and not dates, text or factors. */
export function areNumbers(columns: readonly string[], { sample }: RowReader): boolean {
  for (const name of columns) {
    const column = sample.rawColumn(name);
    if (column.kind !== "number" || isDate(column)) return false;
  }
  return true;
}
