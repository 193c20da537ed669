import { times, weigh } from "../../expr/algebra";
import { template } from "../../expr/substitute";
import { perFamily } from "../../families/family";
import type { MixtureFamily } from "../../families/mixture";
import { isDiscrete } from "../../families/mixture-component";
import { mixtureTerms } from "../../families/mixture-terms";
import { sums, type Rows } from "../../likelihood/pass";
import type { Task } from "../../task";
import { assemble, split, variablesOf, type Placed } from "./shape";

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
}

const totalsOf = perFamily((family: MixtureFamily) => {
  const { components, priors, posteriors, caseWeight } = mixtureTerms(family);
  const each = components.flatMap(({ mean, logDensity }, j) => [
    times(caseWeight, priors[j]),
    times(caseWeight, mean),
    posteriors[j],
    weigh(posteriors[j], logDensity),
    times(posteriors[j], template("y^2")),
  ]);
  return [caseWeight, ...each];
});

export function* censusOf(rows: Rows, placed: Placed): Task<Census[]> {
  const { family } = placed.shape;
  const [cases, ...totals] = yield* sums(rows, totalsOf(family), variablesOf(placed));
  return family.components.map((_, j) => {
    const [prior, mean, own, logDensity, squares] = totals.slice(5 * j);
    const magnitude = Math.sqrt(squares / own);
    return { prior: prior / cases, mean: mean / cases, rows: own, logWidth: -logDensity / own, magnitude };
  });
}

/** Whether a component has a scale that could shrink to nothing, and with `alone`, one that no other shares. */
function canShrink({ components, roles }: MixtureFamily, j: number, alone: boolean): boolean {
  const { family, places } = components[j];
  return !isDiscrete(family) && places.slice(1).some((u) => !alone || roles[u].owners.length === 1);
}

/** A width below this share of the response is rounding. */
const ROUNDING = 1e-12;

/** Whether a component's scale has shrunk onto tied or exactly fitted rows, where the likelihood has no bound. */
export function hasCollapsed({ shape }: Placed, census: readonly Census[]): boolean {
  const coefficients = shape.sides.formula.basis.columns.length;
  const largest = Math.max(...census.map(({ magnitude }) => magnitude || 0));
  return census.some(({ rows, logWidth, magnitude }, j) => {
    if (canShrink(shape.family, j, true) && rows < coefficients + 0.1) return true;
    const rounding = ROUNDING * Math.max(magnitude, 1e-3 * largest);
    return canShrink(shape.family, j, false) && rows > 0 && !(logWidth > Math.log(rounding));
  });
}

/**
 * Any data hold a few rows that p coefficients fit almost exactly. The closest m of n give a spike that adds about
 * p m / (m - p) log n to the log-likelihood by chance alone. This is that amount, for each component of a handful of
 * rows that is under a twentieth of the single fit's width. A real cluster, however tight or rare, gains far more.
 */
export function chanceGain({ shape }: Placed, census: readonly Census[], singleLogWidth: number): number {
  const p = shape.sides.formula.basis.columns.length;
  const count = census.reduce((sum, { rows }) => sum + rows, 0);
  const typical = census.reduce((sum, { rows, logWidth }) => sum + (rows * logWidth) / count, 0);
  return census.reduce((sum, { rows, logWidth }, j) => {
    const isNarrow = logWidth < singleLogWidth - Math.log(20) && logWidth < typical - Math.log(3);
    if (!isNarrow || rows > 4 * (p + 1) || !canShrink(shape.family, j, true)) return sum;
    return sum + ((p * rows) / Math.max(1, rows - p)) * Math.log(count);
  }, 0);
}

/** The same mixture with its components in order of their means, and then of their widths. */
export function inOrder(placed: Placed, census: readonly Census[]): Placed {
  const order = [...census.keys()].sort(
    (a, b) => census[a].mean - census[b].mean || census[a].logWidth - census[b].logWidth,
  );
  if (order.every((j, rank) => j === rank)) return placed;
  const components = split(placed);
  return assemble(
    placed.shape,
    order.map((j) => components[j]),
  );
}
