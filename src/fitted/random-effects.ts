import { TildefitError } from "../errors";
import { sandwich, type Combination } from "../likelihood/layout";
import type { CodedBlock } from "../likelihood/pass";
import type { Fit, FittedTerm, RandomEffects } from "./fit";

/** Refuses `purpose` for a model without random effects. */
export function randomEffectsOf({ random }: Fit, purpose: string): RandomEffects {
  if (random) return random;
  throw new TildefitError("unsupported", `${purpose} needs a model with random effects, such as (1 | g).`);
}

/** Whether a fit is `lmer`'s, whose tests are t and F on Satterthwaite's degrees of freedom. */
export const isLinearMixed = ({ random }: Fit): boolean => random?.variability !== undefined;

/** The coded blocks of a term, one for each of its columns. */
export const blocksOf = ({ predictors }: Fit, { predictor, firstBlock, names }: FittedTerm): CodedBlock[] =>
  predictors[predictor].blocks!.slice(firstBlock, firstBlock + names.length);

/** Which columns of a random term a prediction takes. */
export type EffectChoice = (term: FittedTerm) => readonly string[];

/** The fit with only some of its random effects, for predictions. */
export function withChosenEffects(fit: Fit, choice: EffectChoice = ({ names }) => names, allowsNewGroups = false): Fit {
  if (!fit.random) return fit;
  const unknown = allowsNewGroups ? 0 : NaN;
  const chosen = fit.random.terms.flatMap((term) =>
    blocksOf(fit, term).filter((_, c) => choice(term).includes(term.names[c])),
  );
  const predictors = fit.predictors.map((predictor) => {
    const blocks = predictor.blocks?.flatMap((block) => (chosen.includes(block) ? { ...block, unknown } : []));
    return { ...predictor, blocks: blocks?.length ? blocks : undefined };
  });
  return { ...fit, predictors, random: { ...fit.random, allowsNewGroups } };
}

/** Satterthwaite's degrees of freedom of a combination of a linear mixed model's working coefficients. */
export function satterthwaite(
  { covariance, dispersion, random, workingCoefficients }: Fit,
  combination: Combination,
): number {
  const form = (matrix: Float64Array): number =>
    sandwich([combination], matrix, workingCoefficients.length, [combination])[0];
  const spread = random!.variability!.reduce(
    (sum, change) => sum + (form(change) / (dispersion * form(covariance))) ** 2,
    0,
  );
  return 2 / spread;
}
