import type { Position } from "../errors";

/** The one tree of formulas, transforms, densities and scripts. It is never changed, so subtrees may be shared. */
export type Expr = NumberExpr | StringExpr | LogicalExpr | NullExpr | NameExpr | CallExpr;

interface Placed {
  /** Where the parser found it. */
  readonly at?: Position;
}

export interface NumberExpr extends Placed {
  readonly kind: "number";
  readonly value: number;
  /** Written with R's `L` suffix. */
  readonly integer?: boolean;
}

export interface StringExpr extends Placed {
  readonly kind: "string";
  readonly value: string;
}

/** `TRUE`, `FALSE`, or `NA` as `null`. */
export interface LogicalExpr extends Placed {
  readonly kind: "logical";
  readonly value: boolean | null;
}

export interface NullExpr extends Placed {
  readonly kind: "null";
}

export interface NameExpr extends Placed {
  readonly kind: "name";
  readonly name: string;
}

/** As in R, operators, `(`, `[`, `[[`, `$` and `~` are calls too. */
export interface CallExpr extends Placed {
  readonly kind: "call";
  readonly name: string;
  readonly args: readonly Expr[];
  /** The arguments' names, where any has one. */
  readonly argNames?: readonly (string | undefined)[];
  /** The `MASS` of `MASS::glm.nb(…)`. */
  readonly namespace?: string;
}

export const number = (value: number): NumberExpr => ({ kind: "number", value });
export const string = (value: string): StringExpr => ({ kind: "string", value });
export const name = (text: string): NameExpr => ({ kind: "name", name: text });
export const call = (callee: string, ...args: Expr[]): CallExpr => ({ kind: "call", name: callee, args });

/** An argument left out, as in `d[1, ]`, is the empty name. */
export const isEmptyArgument = (expr: Expr): boolean => expr.kind === "name" && expr.name === "";

export function isCall(expr: Expr, callee: string): expr is CallExpr {
  return expr.kind === "call" && expr.name === callee;
}
