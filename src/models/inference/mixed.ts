import { TildefitError } from "../../errors";
import type { Fit } from "../../fitted/fit";
import { randomEffectsOf } from "../../fitted/random-effects";
import {
  constantsOf,
  groupCoefficientsOf,
  groupEffectsOf,
  namedTerms,
  residualSd,
  sdOrCorrelation,
  termsByGroup,
  type GroupEffects,
  type NamedTerm,
} from "../../inference/mixed/components";
import { fixedEffectsIn } from "../../inference/wald";
import { toRows } from "../../optim/objective";
import { printVariances } from "../../report/mixed";
import { printing, type Printed } from "../../report/printing";
import type { LabelledMatrix, NamedNumbers } from "../../results";
import type { Model } from "../model";
import { checkedContext } from "./support";

function fitOf(owner: string, model: Model): Fit {
  checkedContext(owner, [model], {}, []);
  randomEffectsOf(model.fit, `${owner}()`);
  return model.fit;
}

/** The effects of each absorbed factor. */
export function fixef(model: Model & { fixef(): Record<string, NamedNumbers> }): Record<string, NamedNumbers>;
/** The coefficients of a mixed model, without those that are aliased and the family's constants, such as theta. */
export function fixef(model: Model): NamedNumbers;
export function fixef(model: Model & { fixef?(): Record<string, NamedNumbers> }): object {
  checkedContext("fixef", [model], {}, []);
  if (model.fixef && !model.fit.random) return model.fixef();
  const fit = fitOf("fixef", model);
  const [chosen, { names, values }] = [fixedEffectsIn(fit), fit.coefficients];
  return { names: chosen.map((j) => names[j]), values: chosen.map((j) => values[j]) };
}

function byGroup<T>(owner: string, model: Model, of: (fit: Fit, terms: readonly NamedTerm[]) => T): Record<string, T> {
  const fit = fitOf(owner, model);
  return Object.fromEntries(termsByGroup(fit, owner).map(([group, terms]) => [group, of(fit, terms)]));
}

/** The random effects of each grouping factor, with their conditional standard deviations. */
export const ranef = (model: Model): Record<string, GroupEffects> => byGroup("ranef", model, groupEffectsOf);

/** For each grouping factor, the fixed effects plus each level's own. It is `coef` in scripts. */
export const groupCoefficients = (model: Model): Record<string, LabelledMatrix> =>
  byGroup("groupCoefficients", model, groupCoefficientsOf);

/** The number of levels of each grouping factor. */
export const ngrps = (model: Model): Record<string, number> =>
  byGroup("ngrps", model, (_, [{ levels }]) => levels.length);

/** Whether a variance is zero, or some effects are perfectly correlated. */
export const isSingular = (model: Model): boolean =>
  namedTerms(fitOf("isSingular", model)).some(({ rank, names }) => rank < names.length);

/** The covariance of one random term's effects. */
export interface TermCovariance {
  /** A second term of `g` is named `g.1`. */
  readonly group: string;
  readonly names: readonly string[];
  readonly covariance: number[][];
  readonly sd: number[];
  readonly correlation: number[][];
}

/** The variances of a mixed model. */
export interface VarianceComponents {
  readonly terms: TermCovariance[];
  /** The residual standard deviation, if the family has one. */
  readonly sigma?: number;
}

/** The covariance of each random term, and the residual standard deviation. */
export function VarCorr(model: Model): Printed<VarianceComponents> {
  const fit = fitOf("VarCorr", model);
  const terms = namedTerms(fit).map((term) => {
    const { label, columns, covariance } = term;
    return {
      group: label,
      names: columns,
      covariance: toRows(covariance, columns.length),
      sd: columns.map((_, c) => sdOrCorrelation(term, c, c)),
      correlation: columns.map((_, i) => columns.map((_, j) => (i === j ? 1 : sdOrCorrelation(term, i, j)))),
    };
  });
  return printing({ terms, sigma: residualSd(fit) }, () => printVariances(fit, false, 5));
}

/** The residual standard deviation. As in lme4 it is 1 for counts and proportions; any other family's one constant stands for it. */
export function mixedSigma({ fit }: Model): number {
  const [sd, constants, { name, parameters, support }] = [residualSd(fit), constantsOf(fit), fit.family];
  if (sd !== undefined) return sd;
  if (parameters.length === 1 || support.name === "count") return 1;
  if (constants.size === 1 && parameters.length === 2) return [...constants.values()][0];
  throw new TildefitError(
    "unsupported",
    `This model of the ${name} family has no one sigma. Read its parameters from tidy().`,
  );
}
