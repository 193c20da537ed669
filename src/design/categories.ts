import type { Context } from "../context";
import { TildefitError } from "../errors";
import { texts } from "../expr/functions/coerce";
import { template } from "../expr/substitute";
import { deparse } from "../parser/deparse";
import { call, name, type Expr, type NameExpr } from "../parser/expr";
import { literalOf, type PerRow, type PerRowMatrix } from "./frozen";
import type { FactorSlot, NumberSlot } from "./model-frame";

// A response of categories: a factor, whose position among its levels is `y`, or a matrix with a count of each.

/** The input that holds a category's share of the counts in a row. */
export const shareOf = (category: number): NameExpr => name(`.share${category}`);

/** The counts of each category as the inputs of a row: their shares, and a weight that their total multiplies. */
export function countInputs(
  label: string,
  { columns, names }: PerRowMatrix,
  weights?: NumberSlot,
): { categories: string[]; counts: NumberSlot[]; inputs: (NumberSlot & { name: string })[] } {
  const categories = columns.map((_, j) => names?.[j] || String(j + 1));
  const total = columns.reduce((sum, count) => call("+", sum, count));
  const shares = columns.map((count, j) => ({
    name: shareOf(j).name,
    label,
    expr: template("ifelse(total == 0, 0, count / total)", { count, total }),
  }));
  return {
    categories,
    counts: columns.map((expr, j) => ({ label: `The count of ${categories[j]} in ${label}`, expr })),
    inputs: [...shares, { name: "weight", label, expr: weights ? call("*", weights.expr, total) : total }],
  };
}

/** Refuses a response whose levels have no order of their own. */
export function checkOrdered(rows: PerRow | PerRowMatrix, written: Expr, levels: readonly string[] = []): void {
  if (rows.kind === "rows" && rows.like.kind === "factor") return;
  const label = deparse(written);
  const listed = levels.length > 8 ? "its levels" : levels.map((level) => `"${level}"`).join(", ");
  const problem =
    rows.kind === "matrix"
      ? "has several columns. Give one row for each level, and the counts as weights"
      : rows.like.kind === "text"
        ? `is text, whose levels have no order. Write factor(${label}, levels = c(...)), with ${listed} from lowest to highest`
        : `must be a factor. If its values are the levels in order, write factor(${label})`;
  throw new TildefitError("bad-response", `The response ${label} ${problem}.`, { at: written.at });
}

/** A factor response as a number: its expression, and its value for each code. */
export interface CodedResponse {
  readonly expr: Expr;
  readonly values: readonly number[];
  readonly categories?: readonly string[];
  readonly classes?: readonly string[];
}

/** The levels that some fitted row has, and each row's position among them from 1. */
export function categoriesOf(
  { label, expr, levels }: FactorSlot,
  counts: Float64Array,
  context: Context,
): CodedResponse {
  const categories = levels.filter((_, code) => counts[code] > 0);
  const empty = levels.find((_, code) => counts[code] === 0);
  if (empty !== undefined) {
    const others = levels.length - categories.length - 1;
    context.warn(
      "levels",
      `No fitted row of ${label} has the level "${empty}"${others > 0 ? ` or ${others} more` : ""}, so the model has no such category.`,
    );
  }
  let position = 0;
  return {
    categories,
    expr: call("match", call("as.character", expr), literalOf(texts(categories))),
    values: Array.from(counts, (count) => (count > 0 ? ++position : NaN)),
  };
}
