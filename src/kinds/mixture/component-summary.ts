import { ONE, times, weigh } from "../../expr/algebra";
import { fold, template } from "../../expr/substitute";
import { perFamily, type Family } from "../../families/family";
import { sums, type Rows } from "../../likelihood/pass";
import { call, isCall, name, type Expr } from "../../parser/expr";
import type { Task } from "../../task";
import { caseCountOf, isDiscrete } from "./component-family";
import type { MixtureFamily } from "./family";
import { posteriorVariables } from "./groups";
import { mixtureTerms } from "./losses";
import { isFree, type MixturePoint, type Structure } from "./structure";

/** A summary of one component over the rows. */
export interface ComponentSummary {
  /** Its mixing weight and its mean, each averaged over all the cases. */
  readonly prior: number;
  readonly mean: number;
  /** The cases that belong to it, counted by their posterior probability. */
  readonly size: number;
  /** Minus the average log-density of its own rows: the log of its width, for a family of any structure. */
  readonly logWidth: number;
  /** The root mean square of the response in its own rows. */
  readonly magnitude: number;
  /** The share that other components have in its rows. */
  readonly overlap: number;
  /** Where its scale has a formula, it can shrink in a few rows alone. This is of those far narrower than the rest. */
  readonly peak?: ComponentSummary;
}

/** A spike is narrower than what is around it by this factor. */
const SPIKE = 20;

/** What a summary is made of, in the rows that `counts`. */
const totalsIn = (counts: (logDensity: Expr, component: number) => Expr): ((family: MixtureFamily) => Expr[]) =>
  perFamily((family: MixtureFamily) => {
    const { components, priors, posteriors, caseWeight } = mixtureTerms(family);
    const each = components.flatMap(({ mean, logDensity }, j) => {
      const own = times(times(caseCountOf(family), posteriors[j]), counts(logDensity, j));
      return [
        times(caseWeight, priors[j]),
        times(caseWeight, mean),
        own,
        weigh(own, logDensity),
        times(own, template("y^2")),
        times(own, posteriors[j]),
      ];
    });
    return [caseWeight, ...each];
  });

const allTotals = totalsIn(() => ONE);
const peakTotals = totalsIn((logDensity, j) => call(">", logDensity, name(`.peak${j}`)));

export function* summariseComponents(rows: Rows, point: MixturePoint): Task<ComponentSummary[]> {
  const { family, columns } = point.structure;
  const variables = yield* posteriorVariables(rows, point);
  function* summarise(exprs: readonly Expr[], scalars?: Map<string, number>): Task<ComponentSummary[]> {
    const [cases, ...totals] = yield* sums(rows, exprs, { ...variables, scalars });
    return family.components.map((_, j) => {
      const [prior, mean, size, logDensity, squares, kept] = totals.slice(6 * j);
      const [logWidth, magnitude] = [-logDensity / size, Math.sqrt(squares / size)];
      return { prior: prior / cases, mean: mean / cases, size, logWidth, magnitude, overlap: 1 - kept / size };
    });
  }
  const summaries = yield* summarise(allTotals(family));
  if (columns.further.size === 0) return summaries;
  const floors = new Map(summaries.map(({ logWidth }, j) => [`.peak${j}`, Math.log(SPIKE) - logWidth]));
  const peaks = yield* summarise(peakTotals(family), floors);
  return summaries.map((own, j) => (peaks[j].size > 0 ? { ...own, peak: peaks[j] } : own));
}

/** Whether a component has a scale that could shrink to nothing, and with `alone`, one that no other shares. */
export function canShrink(structure: Structure, j: number, alone: boolean): boolean {
  const { components, parameters } = structure.family;
  const { family, indices } = components[j];
  const isLoose = (u: number): boolean => isFree(structure, u) && (!alone || parameters[u].owners.length === 1);
  return !isDiscrete(family) && indices.slice(1).some(isLoose);
}

/** A width below this share of the response is rounding. A difference of log-gammas loses its digits far sooner. */
const roundingOf = perFamily(({ logDensity }: Family): number => {
  const hasGamma = fold<boolean>(logDensity as Expr, (expr, args) => isCall(expr, "lgamma") || args.includes(true));
  return hasGamma ? 1e-6 : 1e-12;
});

/** Whether a component's scale has shrunk onto tied or exactly fitted rows, where the likelihood has no bound. */
export function hasCollapsed({ structure }: MixturePoint, components: readonly ComponentSummary[]): boolean {
  const coefficients = structure.columns.formula.basis.columns.length;
  const largest = Math.max(...components.map(({ magnitude }) => magnitude || 0));
  return components.some(({ size, logWidth, magnitude, peak }, j) => {
    if (canShrink(structure, j, true) && size < coefficients + 0.1) return true;
    const rounding = Math.max(roundingOf(structure.family.components[j].family) * magnitude, 1e-15 * largest);
    return canShrink(structure, j, false) && size > 0 && !((peak?.logWidth ?? logWidth) > Math.log(rounding));
  });
}

/** The width of a normal density, in standard deviations. */
const NORMAL_WIDTH = Math.sqrt(2 * Math.PI * Math.E);

/**
 * Any data hold a few rows that p coefficients fit almost exactly. The closest m of n give a spike that adds about
 * p m / (m - p) log n to the log-likelihood by chance alone. This is that amount, for each component of a handful of
 * rows that lies within another, and is under a twentieth of the response's `spread`. A real cluster gains far more.
 */
export function chanceGain(
  { structure }: MixturePoint,
  components: readonly ComponentSummary[],
  spread: number,
): number {
  const p = structure.columns.formula.basis.columns.length;
  const count = components.reduce((sum, { size }) => sum + size, 0);
  const typical = components.reduce((sum, { size, logWidth }) => sum + (size * logWidth) / count, 0);
  return components.reduce((sum, own, j) => {
    const { size, logWidth, overlap } = own.peak ?? own;
    const isNarrow = logWidth < Math.log((NORMAL_WIDTH * spread) / SPIKE) && logWidth < typical - Math.log(3);
    if (!isNarrow || overlap < 1e-7 || size > 4 * (p + 1) || !canShrink(structure, j, true)) return sum;
    return sum + ((p * size) / Math.max(1, size - p)) * Math.log(count);
  }, 0);
}

/** The components in order of their means, and then of their widths. */
export function orderOf(components: readonly ComponentSummary[]): number[] {
  return [...components.keys()].sort(
    (a, b) => components[a].mean - components[b].mean || components[a].logWidth - components[b].logWidth,
  );
}
