import { TildefitError } from "./errors";

/** The most that one call may ask for. `docs/limits.md` explains each. */
export interface Limits {
  /** Characters in a script or formula. */
  readonly scriptLength: number;
  /** Depth of nested brackets and calls. */
  readonly nesting: number;
  /** Terms in a formula, at any stage of its expansion. */
  readonly terms: number;
  /** Columns of a model matrix, and parameters of a model. */
  readonly modelColumns: number;
  /** Elements of a vector or matrix that a script makes. */
  readonly vectorLength: number;
  /** Bytes that one script may allocate in all. */
  readonly allocation: number;
  /** Points, bars, lines and labels in one figure. */
  readonly figureMarks: number;
  /** Components of a mixture. */
  readonly components: number;
  /** The largest `maxit`. */
  readonly iterations: number;
}

/** The limits in force unless the `limits` option changes them. */
export const defaultLimits: Limits = Object.freeze({
  scriptLength: 1_000_000,
  nesting: 100,
  terms: 10_000,
  modelColumns: 5_000,
  vectorLength: 50_000_000,
  allocation: 4_000_000_000,
  figureMarks: 100_000,
  components: 20,
  iterations: 1_000_000,
});

/** Refuses `amount` of `what` if it is past the named limit. Call it before taking the memory. */
export function checkLimit(limits: Limits, name: keyof Limits, amount: number, what: string): void {
  if (amount <= limits[name]) return;
  const message = `Too many ${what}: ${amount} is past the limit of ${limits[name]}. The option limits.${name} raises it.`;
  throw new TildefitError("limit", message);
}
