import { asChangeOf, parseFormula, rightSidesOf, type Formula, type ParameterFormula } from "../../design/formula";
import type { FrameSpec } from "../../design/frame-spec";
import type { Design } from "../../design/model-frame";
import type { Prepared } from "../../design/prepare";
import { TildefitError } from "../../errors";
import type { Family } from "../../families/family";
import { countsZeroWeights } from "../../families/loss";
import { withScale } from "../../families/scale";
import type { FormulaSides } from "../../models/kind";
import { columnsReadBy, specOf, type ModelRequest } from "../../models/request";

/** A family, and the right-hand sides of those of its parameters that have one. */
export interface Distributional {
  readonly family: Family;
  /** Its formulas are in the order of the family's parameters. */
  readonly formula: Formula;
  readonly spec: FrameSpec;
  /** The design of each parameter, with a gap for a constant. */
  designsOf(prepared: Prepared): readonly (Design | undefined)[];
}

function noSuchParameter({ name, right }: ParameterFormula, family: Family): TildefitError {
  const [first, ...others] = family.parameters.map((parameter) => parameter.name);
  const known = others.length > 0 ? `A formula can be given to ${others.join(" and ")}.` : `It has only ${first}.`;
  const message =
    name === first
      ? `The first formula of the list is that of ${first} already.`
      : `The ${family.name} family has no parameter "${name}" to estimate. ${known}`;
  return new TildefitError("bad-formula", message, { at: right.at });
}

/** Matches `list(y ~ x, sigma ~ z)` to the parameters of a family. A dispersion that has a formula becomes one of them. */
export function distributional(request: ModelRequest, given: Family): Distributional {
  const { parameters: written = [] } = request.formula;
  const family = written.length > 0 ? withScale(given.uncensored ?? given) : given;
  const placeOf = ({ name }: ParameterFormula): number => family.parameters.findIndex((known) => known.name === name);
  const stray = written.find((one) => placeOf(one) < 1);
  if (stray) throw noSuchParameter(stray, family);

  const parameters = written.toSorted((a, b) => placeOf(a) - placeOf(b));
  const formula = written.length > 1 ? { ...request.formula, parameters } : request.formula;
  const spec = specOf(request, family.support.name, {
    sides: rightSidesOf(formula),
    allowsRandomEffects: "in memory",
    inputs: columnsReadBy(family),
    allowsCensoring: true,
    keepZeroWeights: countsZeroWeights(family),
  });
  const places = [0, ...parameters.map(placeOf)];
  return {
    family,
    formula,
    spec,
    designsOf: ({ designs }) => family.parameters.map((_, k) => designs[places.indexOf(k)]),
  };
}

/** The sides of a list of formulas. A scope may name any of the parameters that have one, in any order. */
export const parameterSides: FormulaSides = {
  split(scope, { fit }) {
    const own = parseFormula(fit.formula);
    const { right, parameters = [] } = asChangeOf(own, scope);
    const names = (own.parameters ?? []).map(({ name }) => name);
    const stray = parameters.find(({ name }) => !names.includes(name));
    if (stray) {
      const message = `The model has no formula for ${stray.name}. Fit it with ${stray.name} ~ 1 in its list first.`;
      throw new TildefitError("bad-formula", message, { at: stray.right.at });
    }
    return [right, ...names.map((text) => parameters.find(({ name }) => name === text)?.right)];
  },
  join: (formula, [right, ...others]) => ({
    ...formula,
    right,
    parameters: formula.parameters?.map(({ name }, i) => ({ name, right: others[i] })),
  }),
};
