import { createContext } from "../context";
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
    const names = terms.flatMap((term) => (term.group === group ? term.names : []));
    const labels = left.terms.map(({ label }) => label);
    return [...(left.intercept ? ["(Intercept)"] : []), ...labels].flatMap((label) => {
      // The columns of a factor or a matrix start with its label.
      const own = names.includes(label) ? [label] : names.filter((name) => name.startsWith(label));
      if (own.length > 0) return own.map((name) => ({ group, name }));
      throw new TildefitError(
        "bad-argument",
        `re.form asks for ${label} by ${group}, which is no random effect of the model.`,
      );
    });
  });
  return (term) => wanted.flatMap(({ group, name }) => (group === term.group ? name : []));
}
