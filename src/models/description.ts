import type { ModelColumn, ModelFrame } from "../design/model-frame";
import type { Family } from "../families/family";
import type { Fit } from "../fitted/fit";
import { fittedTerms, sharersOf } from "../inference/model-terms";

/** A model's family as plain data. */
export interface FamilyDescription {
  readonly name: string;
  /** That of the first parameter. */
  readonly link: string;
  readonly parameters: { readonly name: string; readonly link: string }[];
}

export function describeFamily(family: Family): FamilyDescription {
  const parameters = family.parameters.map(({ name, link }) => ({ name, link: link.name }));
  return { name: family.name, link: parameters[0].link, parameters };
}

/** What a coefficient belongs to. */
export interface CoefficientTerm {
  readonly name: string;
  /** The family's parameter whose linear predictor it is in. */
  readonly parameter: string;
  /** One of the model's `terms`. An intercept or a constant has null. */
  readonly term: string | null;
  /** Its level of each factor in the term, or null where a contrast spans several. */
  readonly levels: Record<string, string | null>;
}

function levelsOf({ factors, cells }: ModelColumn, frame: ModelFrame): CoefficientTerm["levels"] {
  let stride = 1;
  const entries = factors.map((slot) => {
    const { label, levels } = frame.factors[slot];
    const codes = new Set(cells.map((cell) => Math.floor(cell / stride) % levels.length));
    stride *= levels.length;
    return [label, codes.size === 1 ? levels[[...codes][0]] : null];
  });
  return Object.fromEntries(entries);
}

export function coefficientTermsOf(fit: Fit): CoefficientTerm[] {
  const terms = fittedTerms(fit);
  const places = fit.predictors.flatMap(({ design }, k) => {
    const own = terms.filter(({ predictor }) => sharersOf(fit, predictor).includes(k));
    return design.columns.map((column) => ({
      parameter: fit.family.parameters[k].name,
      term: own[column.term - 1]?.label ?? null,
      levels: levelsOf(column, fit.frame),
    }));
  });
  return fit.coefficients.names.map((name, index) => ({ name, ...places[index] }));
}
