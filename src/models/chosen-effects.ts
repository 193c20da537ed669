import { createContext } from "../context";
import { designOf } from "../design/design";
import { parseFormula } from "../design/formula";
import { barsOf } from "../design/random-terms";
import { expandTerms } from "../design/terms";
import { TildefitError } from "../errors";
import type { Fit } from "../fitted/fit";
import { randomEffectsOf, type EffectChoice } from "../fitted/random-effects";

/** The random effects that a formula such as `~ (1 | g)` names. As in lme4, `~ 0` names none. */
export function readEffectChoice(formula: string, fit: Fit): EffectChoice {
  const context = createContext();
  const bars = barsOf([expandTerms(parseFormula(formula).right, {}, context)], context);
  const { terms } = randomEffectsOf(fit, "re.form");
  const wanted = bars.flatMap(({ group, left }) => {
    const fitted = terms.flatMap((term) => (term.group === group ? term.names : []));
    return designOf(left, fit.frame, context).columns.map(({ name }) => {
      if (fitted.includes(name)) return { group, name };
      const message = `re.form asks for ${name} by ${group}, which is no random effect of the model.`;
      throw new TildefitError("bad-argument", message);
    });
  });
  return (term) => wanted.flatMap(({ group, name }) => (group === term.group ? name : []));
}
