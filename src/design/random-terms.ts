import type { Context } from "../context";
import { TildefitError } from "../errors";
import { times } from "../expr/algebra";
import { deparse } from "../parser/deparse";
import { call, number, string, type Expr } from "../parser/expr";
import { parseExpression } from "../parser/parse";
import { designOf, valuesOf } from "./design";
import type { Trimmed } from "./levels";
import type { ModelColumn, ModelFrame } from "./model-frame";
import { expandTerms, type Terms } from "./terms";

/** `(x | g)` for one grouping factor, before any row is read. */
export interface Bar {
  /** The right-hand side that it stands in. */
  readonly side: number;
  /** As lme4 names it, such as `cask:batch`. */
  readonly group: string;
  /** The terms before the bar, and the one term that is the factor. */
  readonly left: Terms;
  readonly right: Terms;
  /** Written with `||`. */
  readonly isUncorrelated: boolean;
}

/** Columns whose coefficients vary by the levels of a factor, and have a covariance matrix to estimate. */
export interface RandomTerm {
  readonly side: number;
  readonly group: string;
  /** A slot of the frame's `factors`. */
  readonly factor: number;
  /** Each column's name, and its slot of the frame's `numbers`. An intercept has none. */
  readonly columns: readonly { readonly name: string; readonly times?: number }[];
}

/** The variables of each grouping factor. `a / b` is `b:a` and `a`. */
function groupsIn(expr: Expr): Expr[][] {
  if (expr.kind !== "call") return [[expr]];
  if (expr.name === "(") return groupsIn(expr.args[0]);
  if (["+", "*", "-"].includes(expr.name)) {
    const message = `After a bar comes one grouping factor, a:b or a / b. For crossed factors write (1 | a) + (1 | b).`;
    throw new TildefitError("bad-formula", message, { at: expr.at });
  }
  if (expr.name !== "/" && expr.name !== ":") return [[expr]];
  const [outer, inner] = expr.args.map(groupsIn);
  if (expr.name === ":") return outer.flatMap((first) => inner.map((second) => [...first, ...second]));
  return [...inner.map((variables) => [...variables, ...outer[0]]), ...outer];
}

/** It joins the labels of combined levels. Labels may hold colons, and then a colon would make two combinations one. */
export const LEVEL_SEPARATOR = "\u001f";

/** The combinations of some variables that occur, as a factor. One that lacks a value is missing. */
export function groupingFactor(variables: readonly Expr[]): Expr {
  // A database can look up a number's label, but cannot write it as R does.
  const parts = variables.map((variable) => call("factor", variable));
  if (parts.length === 1) return parts[0];
  const isMissing = parts.map((part) => call("is.na", part)).reduce((a, b) => call("|", a, b));
  const labels: Expr = {
    ...call("paste", ...parts, string(LEVEL_SEPARATOR)),
    argNames: [...parts.map(() => undefined), "sep"],
  };
  return call("factor", call("ifelse", isMissing, parseExpression("NA"), labels));
}

/** The bars of some right-hand sides, each with one grouping factor. */
export function barsOf(sides: readonly Terms[], context: Context): Bar[] {
  return sides.flatMap(({ bars }, side) =>
    bars.flatMap(({ name: bar, args: [left, right] }) =>
      groupsIn(right).map((variables) => ({
        side,
        group: variables.map((variable) => deparse(variable)).join(":"),
        left: expandTerms(left, {}, context),
        right: expandTerms(groupingFactor(variables), {}, context),
        isUncorrelated: bar === "||",
      })),
    ),
  );
}

/** A model column as one expression. A level that the fit never saw gives NaN. */
function exprOf({ numbers, factors, cells, weights }: ModelColumn, frame: ModelFrame): Expr {
  const weightOf = (depth: number, cell: number, stride: number): Expr => {
    if (depth === factors.length) return number(weights[cells.indexOf(cell)] ?? 0);
    const { expr, levels } = frame.factors[factors[depth]];
    return levels.reduce<Expr>((otherwise, level, code) => {
      const weight = weightOf(depth + 1, cell + code * stride, stride * levels.length);
      return call("ifelse", call("==", call("as.character", expr), string(level)), weight, otherwise);
    }, number(NaN));
  };
  return numbers.reduce((product, slot) => times(product, frame.numbers[slot].expr), weightOf(0, 0, 1));
}

/** The random terms of some bars, and the frame with a slot for each of their columns that is not a variable as it is. */
export function withRandomTerms(
  trimmed: Trimmed,
  bars: readonly Bar[],
  context: Context,
): Trimmed & { readonly randomTerms: readonly RandomTerm[] } {
  const { frame, levelCounts, convert } = trimmed;
  const added: ModelColumn[] = [];
  const slotOf = (column: ModelColumn): number | undefined =>
    column.factors.length === 0 && column.numbers.length < 2
      ? column.numbers[0]
      : frame.numbers.length + added.push(column) - 1;
  const randomTerms = bars.flatMap(({ side, group, left, right, isUncorrelated }): RandomTerm[] => {
    const factor = frame.factors.findIndex(({ label }) => label === right.terms[0].label);
    const columns = designOf(left, frame, context).columns.map((column) => ({
      name: column.name,
      times: slotOf(column),
    }));
    if (columns.length === 0 || left.offsets.length + left.bars.length > 0) {
      throw new TildefitError(
        "bad-formula",
        `Before the bar of ${group} come an intercept or terms, as in (1 + x | ${group}).`,
      );
    }
    return (isUncorrelated ? columns.map((column) => [column]) : [columns]).map((own) => ({
      side,
      group,
      factor,
      columns: own,
    }));
  });
  if (added.length === 0) return { frame, levelCounts, convert, randomTerms };
  const slots = added.map((column) => ({ label: column.name, expr: exprOf(column, frame) }));
  return {
    levelCounts,
    randomTerms,
    frame: { ...frame, numbers: [...frame.numbers, ...slots] },
    convert(rows) {
      const chunk = convert(rows);
      return { ...chunk, numbers: [...chunk.numbers, ...valuesOf(added, frame, chunk)] };
    },
  };
}
