import type { RowKernelName } from "../numeric/workspace";
import type { Native } from "./native";

/**
 * A function of numbers that works row by row. It has a `kernel`, a `scalar` function, or a `definition` in other
 * primitives. In its formulas the arguments are `x`, `y` and `z`, and `f` is its own value.
 */
export interface Primitive {
  readonly arity: number;
  readonly kernel?: RowKernelName;
  readonly scalar?: (x: number, y: number, z: number) => number;
  /** The scalar function is slow. That of one argument is remembered for repeated values such as counts. */
  readonly costly?: boolean;
  readonly definition?: string;
  /** A user's function, in place of all the rest. */
  readonly native?: Native;
  /** The derivative in each argument, which may be written `D(formula, y)` as in R. Without it, a definition is differentiated instead. */
  readonly partials?: readonly string[];
}
