import { memoized } from "../memo";
import { name, type Expr, type NameExpr } from "../parser/expr";
import type { Link } from "./links";
import type { Support } from "./supports";

/** One parameter of a family. Each has a linear predictor of its own. */
export interface Parameter {
  readonly name: string;
  readonly link: Link;
  /** A first guess at each row's value, from `y`, `weight` and `trials`. */
  readonly start?: Expr;
  /** How much each row counts towards that guess. A row of relevance 0 tells nothing of it, and adds nothing to its rank. */
  readonly relevance?: Expr;
  /** It is a constant that the first parameter is taken from, and so stands in for that one's intercept. */
  readonly isThreshold?: boolean;
}

/** The parameter that a mixture's component has in place of a dispersion: `dispersion = name ^ power`. */
export interface Scale {
  readonly name: string;
  readonly power: number;
}

/** log P(Y ≤ y) and log P(Y > y), in primitives. Each keeps its digits where the other rounds to 0. */
export type LogTails = readonly [lower: Expr, upper: Expr];

/** What follows from the calls of R's distributions in a family's `cdf` and `quantile`, in primitives. */
export interface Expansion {
  readonly logTails?: LogTails;
  readonly quantile?: Expr;
  readonly isDiscrete?: boolean;
}

/**
 * The distribution of one row's response, given its parameters. It knows nothing of matrices. Its expressions read the
 * parameters by name, and `y`, `weight`, `trials` and `dispersion`.
 */
export interface Family {
  readonly name: string;
  /** The formula drives the first. */
  readonly parameters: readonly Parameter[];
  /** If it does not read `weight`, the weight multiplies it. A quasi-likelihood has none. */
  readonly logDensity?: Expr;
  readonly mean: Expr;
  /** If so, `mean` is only the first parameter. That serves as a location, but must not be reported as the mean. */
  readonly lacksMean?: () => boolean;
  /** The variance of a row of weight 1, at a dispersion of 1. */
  readonly variance?: Expr;
  /** The deviance of a row of weight 1. */
  readonly deviance?: Expr;
  /** The distribution function at `y`, and its inverse at `.p`. R's functions stand in these as written, to keep their tails. */
  readonly cdf?: Expr;
  readonly quantile?: Expr;
  /** One minus `cdf`, where that cannot be read off its formula. */
  readonly survival?: Expr;
  /** Of a family for a censored response: the one that it was made from. */
  readonly uncensored?: Family;
  /** Further columns of the data that its expressions read, as inputs of the frame. */
  readonly columns?: readonly string[];
  /** @internal What a saved family brings, for the scorer, which has no table of distributions. */
  readonly savedExpansion?: Expansion;
  readonly support: Support;
  /** Whether standard errors are scaled by an estimate of the dispersion. */
  readonly estimatesDispersion: boolean;
  readonly scale?: Scale;
  /** How many of the constants in its expressions were estimated from the rows, as `glm.nb`'s theta is. AIC counts them. */
  readonly estimatedConstants?: number;
}

/** A family that IRLS can fit: one parameter, with a variance and a deviance. */
export type GlmFamily = Family & { readonly variance: Expr; readonly deviance: Expr };

export function isGlmFamily(family: Family): family is GlmFamily {
  return family.parameters.length === 1 && family.variance !== undefined && family.deviance !== undefined;
}

const predictors: NameExpr[] = [];

/** The variable that holds the linear predictor of parameter `index`. */
export function predictorOf(index: number): NameExpr {
  return (predictors[index] ??= name(`.eta${index}`));
}

/** Remembers what `derive` makes of each family, so that its expressions are built and compiled once. */
export const perFamily: <F extends Family, T>(derive: (family: F) => T) => (family: F) => T = memoized;
