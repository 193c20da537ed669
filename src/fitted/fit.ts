import type { Design, ModelFrame } from "../design/model-frame";
import type { Warning } from "../errors";
import type { Family } from "../families/family";
import type { KindName } from "../kinds";
import type { Basis } from "../likelihood/basis";
import type { Combination } from "../likelihood/layout";
import type { Columns } from "../likelihood/problem";
import type { NamedNumbers } from "../results";
import type { Conventions } from "./conventions";

/** What the rows told about one linear predictor. */
export interface LinearPredictor extends Columns {
  readonly design: Design;
  /** A name for each of the design's columns. */
  readonly names: readonly string[];
  /** It is one constant, and is reported as the parameter itself rather than as its link. */
  readonly natural?: boolean;
  /** Given aliased columns: a combination of the layout's that is beyond ±1 in the rows that the fit cannot predict. */
  readonly undetermined?: Combination;
  readonly separation?: Separation;
}

/** The estimate lies at infinity. The predictor's own basis then holds what the rows that are not separated determine. */
export interface Separation {
  readonly basis: Basis;
  readonly undetermined?: Combination;
  /** The direction in which the likelihood keeps rising, in this basis. All zeros if no row is fitted exactly. */
  readonly direction: Float64Array;
  /** Otherwise the working coefficients are far out, and this is the way that they have come and would go on. */
  readonly drift?: Float64Array;
  /** The model columns whose coefficients are not finite, and their limits. NaN means that any value fits as well. */
  readonly columns: readonly number[];
  readonly limits: readonly number[];
}

/** Weighted totals of the response. */
export interface ResponseSummary {
  readonly mean: number;
  readonly weight: number;
  /** About the mean. */
  readonly sumOfSquares: number;
}

/** A random term as fitted. Its effects are coded blocks of a linear predictor, one for each of its columns. */
export interface FittedTerm {
  readonly group: string;
  readonly predictor: number;
  readonly firstBlock: number;
  readonly names: readonly string[];
  /** Of one level's effects, row by row, and its rank. Less than full rank is a singular fit. */
  readonly covariance: Float64Array;
  readonly rank: number;
  /** For each entry of that matrix, its value in each level given the data. */
  readonly conditional: readonly Float64Array[];
}

/** What a mixed model has beside its fixed effects. */
export interface RandomEffects {
  readonly terms: readonly FittedTerm[];
  /** With the effects integrated out, and the parameters that AIC counts. */
  readonly logLik: number;
  readonly df: number;
  /** The likelihood is the restricted one. */
  readonly reml?: boolean;
  readonly nodes?: number;
  /** In a linear model: the weighted sum of squares of the residuals. */
  readonly squares?: number;
  /** In a binomial model: the trials of all the rows. */
  readonly trials?: number;
  /** In a copy for predictions: a group that was not fitted has effects of zero, and is no error. */
  readonly allowsNewGroups?: boolean;
  /**
   * In a linear model: the change in the fixed effects' covariance with each of the independent errors, of unit size,
   * in the variances. For a combination l of variance v, Satterthwaite's degrees of freedom are 2v² / Σ (l'Dl)².
   */
  readonly variability?: readonly Float64Array[];
}

/** The outcome of a maximisation. */
export interface Estimate {
  /** One for each of the family's parameters. */
  readonly predictors: readonly LinearPredictor[];
  /** The working coefficients of every linear predictor in turn. */
  readonly workingCoefficients: Float64Array;
  /** Of the working coefficients, at a dispersion of 1. */
  readonly covariance: Float64Array;
  /** How many parameters were estimated, not counting a dispersion. */
  readonly rank: number;
  readonly method: string;
  readonly iterations: number;
  readonly converged: boolean;
  /** After each iteration: the deviance of a GLM, and otherwise minus the log-likelihood. */
  readonly history: readonly number[];
  readonly deviance?: number;
  /** Pearson's χ² under IRLS's last weights, where the fit totalled it on its way. */
  readonly pearson?: number;
  /** The response's totals, where the fit took them. */
  readonly response?: ResponseSummary;
  /** Where IRLS took its last weights. R's standard errors and diagnostics use these, not those at the estimate. */
  readonly curvatureAt?: Float64Array;
  /** Of the working coefficients, in a written likelihood. */
  readonly bounds?: { readonly lower: Float64Array; readonly upper: Float64Array };
  readonly random?: RandomEffects;
}

/** What a model holds. Only its kind is public. */
export interface Fit {
  readonly kind: KindName;
}

/** @internal A fitted model as plain data, without its rows. */
export interface Fit extends Estimate {
  readonly conventions: Conventions;
  /** The call and the formula, as R would print them. */
  readonly call: string;
  readonly formula: string;
  readonly family: Family;
  readonly frame: ModelFrame;
  /** NaN where aliased, and infinite where separated. */
  readonly coefficients: NamedNumbers;
  /** 0 in an exact fit, which has no tests. */
  readonly dispersion: number;
  readonly nobs: number;
  /** How many rows were fitted, where weights make them stand for `nobs` cases. */
  readonly rowCount?: number;
  /** Rows left out for missing values. */
  readonly missing: number;
  readonly dfResidual: number;
  /** The degrees of freedom of its t tests where those are not `dfResidual`, as with clusters. */
  readonly dfTests?: number;
  /** The inverse of the information, where `covariance` is a robust one. */
  readonly naiveCovariance?: Float64Array;
  readonly warnings: readonly Warning[];
}

/** Whether factors were absorbed. They stand for an intercept, and the covariance has nothing of their effects. */
export const absorbsFactors = ({ predictors }: Pick<Estimate, "predictors">): boolean =>
  predictors[0]?.blocks?.some(({ unknown }) => unknown === undefined) ?? false;
