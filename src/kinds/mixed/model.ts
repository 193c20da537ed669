import { constantsOf, type GroupEffects } from "../../inference/mixed/components";
import {
  fixef,
  groupCoefficients,
  isSingular,
  mixedSigma,
  ngrps,
  ranef,
  VarCorr,
  type VarianceComponents,
} from "../../models/inference/mixed";
import { Model } from "../../models/model";
import type { Printed } from "../../report/printing";
import type { LabelledMatrix, NamedNumbers } from "../../results";

/** A model of `lmer` or `glmer`. For random effects in a model of another kind, call the functions of these names. */
export class MixedModel extends Model {
  /** The coefficients, without those that are aliased and the family's constants. */
  fixef(): NamedNumbers {
    return fixef(this);
  }

  /** The random effects of each grouping factor. */
  ranef(): Record<string, GroupEffects> {
    return ranef(this);
  }

  /** For each grouping factor, the fixed effects plus each level's own. */
  groupCoefficients(): Record<string, LabelledMatrix> {
    return groupCoefficients(this);
  }

  VarCorr(): Printed<VarianceComponents> {
    return VarCorr(this);
  }

  /** Whether a variance is zero, or some effects are perfectly correlated. */
  get isSingular(): boolean {
    return isSingular(this);
  }

  /** The number of levels of each grouping factor. */
  get ngrps(): Record<string, number> {
    return ngrps(this);
  }

  /** The residual standard deviation, which is 1 for counts and proportions. */
  get sigma(): number {
    return mixedSigma(this);
  }

  /** The shape of negative binomial counts. NaN for another family. */
  get theta(): number {
    return constantsOf(this.fit).get("theta") ?? NaN;
  }
}
