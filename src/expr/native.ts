import type { CallExpr, Expr } from "../parser/expr";

/** A function of one row's numbers that is written in TypeScript. It cannot be saved, nor sent to a worker or a database. */
export interface Native {
  /** Whom to name in a message, such as `"The family beta"`. */
  readonly owner: string;
  /** The array is reused from row to row. */
  compute(args: Float64Array): number;
  /** Its derivative in one argument. The same index must give the same object. */
  partial(index: number): Native;
}

/** A call that carries its own function. */
export function callNative(native: Native, args: readonly Expr[]): CallExpr & { readonly native: Native } {
  return { kind: "call", name: "native", args, native };
}

/** The function that an expression calls, if it is such a call. */
export function nativeOf(expr: Expr): Native | undefined {
  return (expr as { native?: Native }).native;
}
