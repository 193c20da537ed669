import type { Fit } from "../../fitted/fit";
import type { MixtureFamily } from "./family";

/** One local maximum of a mixture's likelihood, with its components in order of their means. */
export interface LocalMaximum {
  readonly logLik: number;
  readonly prior: readonly number[];
  /** Each component's mean, averaged over the rows. */
  readonly means: readonly number[];
  /** It was passed over, as a spike on a few rows that chance has put close together. */
  readonly spurious: boolean;
}

/** The best mixture with `k` components. */
export interface SelectionRow {
  readonly k: number;
  readonly df: number;
  readonly logLik: number;
  readonly aic: number;
  readonly bic: number;
}

/** A fitted mixture as plain data. */
export interface MixtureFit extends Fit {
  readonly family: MixtureFamily;
  readonly mixture: {
    /** The one returned, and then the others. */
    readonly maxima: readonly LocalMaximum[];
    /** Each `k` that was asked for and has a maximum. */
    readonly selection: readonly SelectionRow[];
  };
}
