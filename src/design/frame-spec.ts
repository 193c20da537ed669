import type { MatrixColumn } from "../data/column";
import type { Expr } from "../parser/expr";
import type { Scope } from "./source";

/** An expression under a name. */
export interface NamedExpr {
  readonly name: string;
  readonly expr: Expr;
}

/** All that a model takes from its rows. */
export interface FrameSpec {
  readonly response?: Expr;
  /**
   * `"binomial"` also takes a factor, or counts of successes and failures. `"categorical"` takes any values as levels, or
   * counts of each, and `"ordinal"` only a factor. An `"ignored"` one only drops missing rows.
   */
  readonly responseKind?: "numeric" | "binomial" | "categorical" | "ordinal" | "ignored";
  /** The response may be `Surv()`, which is otherwise refused. */
  readonly allowsCensoring?: boolean;
  /** For which rows the sides may have terms such as `(1 | g)`, which are otherwise refused. */
  readonly allowsRandomEffects?: "always" | "in memory";
  /** The right-hand sides: one, or more for two-part and concomitant formulas. */
  readonly sides: readonly Expr[];
  /** Factors that get a slot and no columns, for totals by level. Their terms follow those of the sides. */
  readonly groups?: readonly Expr[];
  /** Further columns of numbers, such as those of a written likelihood. */
  readonly inputs?: readonly NamedExpr[];
  readonly weights?: Expr;
  /** It is added to the offsets of the first side. */
  readonly offset?: Expr;
  readonly subset?: Expr;
  /** Codings by the label of their factor. */
  readonly contrasts?: ReadonlyMap<string, string | MatrixColumn>;
  /** Columns defined from the raw ones, in order. */
  readonly declarations?: readonly NamedExpr[];
  readonly naAction?: "omit" | "exclude" | "fail";
  /** Keeps the levels that no row has, as R's `model.matrix` does. */
  readonly keepUnusedLevels?: boolean;
  /** Keeps the rows of weight 0, for a family in which they count. */
  readonly keepZeroWeights?: boolean;
  readonly scope?: Scope;
}
