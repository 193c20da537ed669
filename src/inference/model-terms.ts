import { containsTerm, type Term, type Terms } from "../design/terms";
import type { Fit } from "../fitted/fit";

/** A term of one of a model's linear predictors. */
export interface ModelTerm extends Term {
  /** The place of its predictor among the fit's. */
  readonly predictor: number;
  /** Its label in a formula. Its `label` also has the prefix of its predictor's coefficients, as in `zero_x`. */
  readonly written: string;
  /** R's `assign`: its place in its right-hand side from 1, or 0 for an intercept. */
  readonly position: number;
}

/** The places of the linear predictors that a model's right-hand sides drive, in order. The others are constants. */
export function formulaPredictors({ predictors }: Fit, sideCount: number): number[] {
  return [...predictors.keys()].filter((k) => !predictors[k].natural).slice(0, sideCount);
}

/** The predictors that have the terms of predictor `k`. */
export const sharersOf = ({ conventions, predictors }: Fit, k: number): number[] =>
  conventions.sharesTerms ? [...predictors.keys()] : [k];

const labelOf = (fit: Fit, k: number, label: string): string =>
  fit.conventions.sharesTerms ? label : prefixOf(fit, k) + label;

/** What the names of a predictor's coefficients start with. */
export function prefixOf({ predictors, family }: Fit, k: number): string {
  const { names, design } = predictors[k];
  if (design.columns.length > 0) return names[0].slice(0, names[0].length - design.columns[0].name.length);
  return k > 0 ? `${family.parameters[k].name}_` : "";
}

/** The terms of each right-hand side in turn, with each side's intercept first if `withIntercepts`. */
export function modelTerms(fit: Fit, sides: readonly (Terms | undefined)[], withIntercepts = false): ModelTerm[] {
  return formulaPredictors(fit, sides.length).flatMap((predictor, side) => {
    const { terms = [], intercept } = sides[side] ?? {};
    const all = [{ label: "(Intercept)", variables: [] }, ...terms].map(({ label, variables }, position) => ({
      label: labelOf(fit, predictor, label),
      written: label,
      variables,
      predictor,
      position,
    }));
    return withIntercepts && intercept ? all : all.slice(1);
  });
}

/** Whether `inner` is `outer` or one of its margins. Terms of different predictors have nothing to do with each other. */
export const contains = (outer: ModelTerm, inner: ModelTerm): boolean =>
  outer.predictor === inner.predictor && containsTerm(outer, inner);

export const isSameTerm = (a: ModelTerm, b: ModelTerm): boolean => contains(a, b) && contains(b, a);

export const hasTerm = (terms: readonly ModelTerm[], term: ModelTerm): boolean =>
  terms.some((other) => isSameTerm(term, other));

/** The terms that no other contains. Only these can go without changing what the others mean. */
export function droppable(terms: readonly ModelTerm[]): ModelTerm[] {
  return terms.filter((term) => !terms.some((other) => other !== term && contains(other, term)));
}

/** The terms of `scope` that the model lacks, and whose margins in `scope` it has. */
export function addable(present: readonly ModelTerm[], scope: readonly ModelTerm[]): ModelTerm[] {
  const absent = scope.filter((term) => !hasTerm(present, term));
  return absent.filter((term) => !absent.some((other) => other !== term && contains(term, other)));
}

/** Where a term stands in a model's designs. */
export type TermPlace = Pick<ModelTerm, "predictor" | "position">;

/** The terms of a fit's designs, which a saved model has too. */
export function fittedTerms(fit: Fit): (TermPlace & { readonly label: string })[] {
  const owners = fit.conventions.sharesTerms ? fit.predictors.slice(0, 1) : fit.predictors;
  return owners.flatMap(({ design }, predictor) =>
    design.termLabels.map((label, i) => ({ label: labelOf(fit, predictor, label), predictor, position: i + 1 })),
  );
}

/** The place of a predictor's first coefficient among all of them. */
export const firstCoefficient = ({ predictors }: Fit, k: number): number =>
  predictors.slice(0, k).reduce((sum, { names }) => sum + names.length, 0);

/** The places of a term's coefficients among all of them, aliased or not. */
export function coefficientsIn(fit: Fit, { predictor, position }: TermPlace): number[] {
  return sharersOf(fit, predictor).flatMap((k) => {
    const first = firstCoefficient(fit, k);
    return fit.predictors[k].design.columns.flatMap(({ term }, j) => (term === position ? first + j : []));
  });
}

/** The predictor of a coefficient, and its column in that predictor's design. */
export function columnOf(fit: Fit, index: number): { predictor: number; column: number } {
  const predictor = fit.predictors.findLastIndex((_, k) => firstCoefficient(fit, k) <= index);
  return { predictor, column: index - firstCoefficient(fit, predictor) };
}
