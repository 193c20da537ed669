// The scorer is built with this file in the place of `families/expansion.ts`, whose results a saved model holds.
import type * as twin from "../families/expansion";

export const expansionOf: typeof twin.expansionOf = (family) => family.savedExpansion ?? {};

/** The scorer mixes only families of format 1, which have no distribution function. */
export const cdfOf: typeof twin.cdfOf = () => undefined;
