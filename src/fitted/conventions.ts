import type { Context } from "../context";
import type { Design } from "../design/model-frame";
import type { Prepared } from "../design/prepare";
import { TildefitError } from "../errors";
import { namesIn } from "../expr/substitute";
import type { Rows } from "../likelihood/pass";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";
import type { Estimate, Fit } from "./fit";
import type { MeansMode } from "./means-modes";

/** Theory that holds for some kinds of model only. What a kind does not list, it refuses by name. */
export type Capability =
  /** Deviances, leverages and working residuals, given a family with a variance and a deviance. */
  | "glm"
  /** Tests that refit it with a term more or less. */
  | "terms"
  /** Profiles of its likelihood. */
  | "profile"
  /** Robust covariances, from each row's score. */
  | "sandwich"
  /**
   * Standard errors of predictions and marginal effects: its covariance holds all their uncertainty, or they are
   * conditional on its coded blocks. Without it, only differences and slopes in which the blocks cancel have any.
   */
  | "effects";

/** A prediction that is a vector for each row, such as the probability of each level of the response. */
export interface ByLevel {
  readonly levels: readonly string[];
  readonly exprs: readonly Expr[];
  /** What is predicted is the level whose value is the greatest, and in a tie the first. */
  readonly likeliest?: boolean;
}

/** What one `type` of prediction gives, in terms of the linear predictors. */
export type Quantity = Expr | ByLevel;

export const isByLevel = (quantity: Quantity): quantity is ByLevel => "exprs" in quantity;

/** The names that a quantity reads. */
export const namesInQuantity = (quantity: Quantity): string[] =>
  (isByLevel(quantity) ? quantity.exprs : [quantity]).flatMap((expr) => [...namesIn(expr)]);

/** What inference may do with a kind of model, and the defaults that R has for it. */
export interface Conventions {
  /** For messages, as in "a mixture". */
  readonly noun: string;
  readonly capabilities: readonly Capability[];
  /** What `predict` gives for each `type`, in terms of the linear predictors. The first is the default. */
  predictions(fit: Fit): Readonly<Record<string, Quantity>>;
  /** Those of a linear combination of the working coefficients, where each has its own. The default is `testDf`. */
  degreesOfFreedom?(fit: Fit, combination: Float64Array): number;
  /** The modes of `emmeans` beside the types of `predict`. The first is the default. */
  meansModes?(fit: Fit): Readonly<Record<string, MeansMode>>;
  /** The degrees of freedom that emmeans gives its means, where they are not those of its tests. */
  meansDf?(fit: Fit): number;
  /** Fits other columns to the same rows, where the likelihood is not that of the family. The estimate has a `deviance`. */
  refit?(
    fit: Fit,
    training: { rows: Rows; prepared: Prepared },
    designs: readonly Design[],
    context: Context,
  ): Task<Estimate>;
  /** The log-likelihood of these rows at the estimate, where it is not the sum of the family's log-densities. */
  logLikIn?(fit: Fit, rows: Rows): Task<number>;
  /** What `predict(type = "terms")` takes from each column, if not its mean beside an intercept. */
  termCentres?(fit: Fit): readonly number[];
  /** The fit whose linear predictor `emmeans` averages, where that of `predict` is relative to some row. */
  forMeans?(fit: Fit): Fit;
  /** Words for what its likelihood depends on beside the rows. Likelihoods compare only if these are the same. */
  likelihoodWith?(fit: Fit): string;
  /** Its covariance allows for clusters or sampling weights, as a likelihood ratio does not. */
  isRobust?(fit: Fit): boolean;
  /** One right-hand side drives all its linear predictors, so a term goes from them all at once. */
  readonly sharesTerms?: boolean;
  /** Its deviance may be interpolated, and so cannot show whether rows that are read again have changed. */
  readonly interpolates?: boolean;
  /** Why its fits have no standard errors, if they have none. */
  readonly withoutErrors?: string;
  /** Its tables hold sums of squares and its tests are exact, as a linear model's are. */
  readonly sumsOfSquares?: boolean;
  /** `confint` profiles the likelihood, unless Wald's intervals are asked for. */
  readonly profilesIntervals?: boolean;
  /** `waldtest` refers to F rather than to chi-squared. */
  readonly waldTestIsF?: boolean;
  /** `coeftest` refers to t on the residual degrees of freedom, rather than to the normal. */
  readonly coeftestIsT?: boolean;
}

/** With random effects the likelihood is no sum over the rows, as these take it to be. */
const OF_INDEPENDENT_ROWS: readonly Capability[] = ["glm", "profile", "sandwich"];

export const isCapable = ({ conventions, random }: Fit, capability: Capability): boolean =>
  conventions.capabilities.includes(capability) && !(random && OF_INDEPENDENT_ROWS.includes(capability));

const REMEDIES: Partial<Record<Capability, string>> = {
  glm: " It needs a linear model or a GLM.",
  terms: " It cannot be refitted term by term: fit both models and compare them.",
};

/** Refuses `purpose` for a model that lacks the capability. */
export function checkCapable(fit: Fit, capability: Capability, purpose: string): void {
  if (isCapable(fit, capability)) return;
  const message = `${purpose} is not available for ${fit.random ? "a mixed model" : fit.conventions.noun}.${REMEDIES[capability] ?? ""}`;
  throw new TildefitError("unsupported", message);
}

/** Refuses whatever needs the covariance of a fit that has none. */
export function checkCovariance({ covariance, workingCoefficients, conventions }: Fit): void {
  const { noun, withoutErrors = "" } = conventions;
  if (!withoutErrors && covariance.length >= workingCoefficients.length) return;
  throw new TildefitError("unsupported", `There are no standard errors for ${noun}. ${withoutErrors}`.trim());
}
