import { times, weigh } from "../../expr/algebra";
import { fold, template } from "../../expr/substitute";
import { perFamily, type Family } from "../../families/family";
import type { MixtureFamily } from "../../families/mixture";
import { isDiscrete } from "../../families/mixture-component";
import { mixtureTerms } from "../../families/mixture-terms";
import { sums, type Rows } from "../../likelihood/pass";
import { isCall, type Expr } from "../../parser/expr";
import type { Task } from "../../task";
import { variablesOf, type Placed } from "./shape";

/** What the rows say of one component. */
export interface Census {
  /** Its mixing weight and its mean, each averaged over all the cases. */
  readonly prior: number;
  readonly mean: number;
  /** The rows that belong to it, counted by their posterior probability. */
  readonly rows: number;
  /** Minus the average log-density of its own rows: the log of its width, for a family of any shape. */
  readonly logWidth: number;
  /** The root mean square of the response in its own rows. */
  readonly magnitude: number;
  /** The share that other components have in its rows. */
  readonly overlap: number;
}

const totalsOf = perFamily((family: MixtureFamily) => {
  const { components, priors, posteriors, caseWeight } = mixtureTerms(family);
  const each = components.flatMap(({ mean, logDensity }, j) => [
    times(caseWeight, priors[j]),
    times(caseWeight, mean),
    posteriors[j],
    weigh(posteriors[j], logDensity),
    times(posteriors[j], template("y^2")),
    times(posteriors[j], posteriors[j]),
  ]);
  return [caseWeight, ...each];
});

export function* censusOf(rows: Rows, placed: Placed): Task<Census[]> {
  const { family } = placed.shape;
  const [cases, ...totals] = yield* sums(rows, totalsOf(family), variablesOf(placed));
  return family.components.map((_, j) => {
    const [prior, mean, own, logDensity, squares, sure] = totals.slice(6 * j);
    const magnitude = Math.sqrt(squares / own);
    return {
      prior: prior / cases,
      mean: mean / cases,
      rows: own,
      logWidth: -logDensity / own,
      magnitude,
      overlap: 1 - sure / own,
    };
  });
}

/** Whether a component has a scale that could shrink to nothing, and with `alone`, one that no other shares. */
export function canShrink({ components, roles }: MixtureFamily, j: number, alone: boolean): boolean {
  const { family, places } = components[j];
  return !isDiscrete(family) && places.slice(1).some((u) => !alone || roles[u].owners.length === 1);
}

/** A width below this share of the response is rounding. A difference of log-gammas loses its digits far sooner. */
const roundingOf = perFamily(({ logDensity }: Family): number => {
  const hasGamma = fold<boolean>(logDensity as Expr, (expr, args) => isCall(expr, "lgamma") || args.includes(true));
  return hasGamma ? 1e-6 : 1e-12;
});

/** Whether a component's scale has shrunk onto tied or exactly fitted rows, where the likelihood has no bound. */
export function hasCollapsed({ shape }: Placed, census: readonly Census[]): boolean {
  const coefficients = shape.sides.formula.basis.columns.length;
  const largest = Math.max(...census.map(({ magnitude }) => magnitude || 0));
  return census.some(({ rows, logWidth, magnitude }, j) => {
    if (canShrink(shape.family, j, true) && rows < coefficients + 0.1) return true;
    const rounding = Math.max(roundingOf(shape.family.components[j].family) * magnitude, 1e-15 * largest);
    return canShrink(shape.family, j, false) && rows > 0 && !(logWidth > Math.log(rounding));
  });
}

/** The width of a normal density, in standard deviations. */
const NORMAL_WIDTH = Math.sqrt(2 * Math.PI * Math.E);

/**
 * Any data hold a few rows that p coefficients fit almost exactly. The closest m of n give a spike that adds about
 * p m / (m - p) log n to the log-likelihood by chance alone. This is that amount, for each component of a handful of
 * rows that lies within another, and is under a twentieth of the response's `spread`. A real cluster gains far more.
 */
export function chanceGain({ shape }: Placed, census: readonly Census[], spread: number): number {
  const p = shape.sides.formula.basis.columns.length;
  const count = census.reduce((sum, { rows }) => sum + rows, 0);
  const typical = census.reduce((sum, { rows, logWidth }) => sum + (rows * logWidth) / count, 0);
  return census.reduce((sum, { rows, logWidth, overlap }, j) => {
    const isNarrow = logWidth < Math.log((NORMAL_WIDTH * spread) / 20) && logWidth < typical - Math.log(3);
    if (!isNarrow || overlap < 1e-7 || rows > 4 * (p + 1) || !canShrink(shape.family, j, true)) return sum;
    return sum + ((p * rows) / Math.max(1, rows - p)) * Math.log(count);
  }, 0);
}

/** The components in order of their means, and then of their widths. */
export function orderOf(census: readonly Census[]): number[] {
  return [...census.keys()].sort((a, b) => census[a].mean - census[b].mean || census[a].logWidth - census[b].logWidth);
}
