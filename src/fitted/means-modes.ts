import type { Expr } from "../parser/expr";
import type { Quantity } from "./conventions";

/** The scale of a linear predictor, where that is not the response's. */
export interface Scale {
  readonly name: string;
  /** The way back, in terms of `eta`. Most contrasts have none. */
  readonly inverse?: Expr;
  /** R's name for the column of values that are taken back. */
  readonly heading: string;
  /** The scale of differences, where they are logarithms of ratios. */
  readonly ratios?: Scale;
  /** For such ratios: the column that labels them. */
  readonly ofContrasts?: string;
}

/** What one `mode` of `emmeans` averages. */
export interface MeansMode {
  readonly quantity: Quantity;
  /** R's name for the column of means. The default is `emmean`. */
  readonly heading?: string;
  /** The name of the column of its levels, if they are not those of the response. */
  readonly column?: string;
  readonly scale?: Scale;
}
