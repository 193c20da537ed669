import { countSteps } from "../../deadline";
import { cholesky } from "../../linalg/cholesky";
import { memoized } from "../../memo";
import { pAdjust, pAdjustMethods, type PAdjustMethod } from "../../numeric/adjust-p";
import { fCdf, fQuantile, tCdf, tQuantile, twoSidedP } from "../../numeric/distributions";
import { createRandom } from "../../numeric/random";
import { invertTail, studentizedRangeCdf } from "../../numeric/studentized-range";
import { sumOf, sumOfProducts } from "../../numeric/sums";

export const adjustments = ["tukey", "sidak", "scheffe", "dunnettx", "mvt", ...pAdjustMethods] as const;
export type Adjustment = (typeof adjustments)[number];

export const sides = ["two-sided", "less", "greater"] as const;
export type Side = (typeof sides)[number];

/** Tests that are adjusted together. */
export interface TestFamily {
  readonly size: number;
  readonly isOneSided: boolean;
  /** Of their statistics, row by row. */
  correlations(): Float64Array;
}

/** The chance that the largest statistic of a family is beyond a value, when no effect is real. */
type Tail = (statistic: number) => number;

const singleTail =
  ({ isOneSided }: TestFamily, df: number): Tail =>
  (t) =>
    isOneSided ? tCdf(t, df, true) : twoSidedP(t, df);

const anyOf = (count: number, p: number): number => -Math.expm1(count * Math.log1p(-p));

/** How many means have this many differences. */
export const meansWithPairs = (pairs: number): number => (1 + Math.sqrt(1 + 8 * pairs)) / 2;

function tukeyTail({ size }: TestFamily, df: number): Tail {
  const tail = studentizedRangeCdf(meansWithPairs(size), df, true);
  return (t) => tail(Math.SQRT2 * t);
}

const factorOf = memoized((family: TestFamily) => cholesky(family.correlations(), family.size, 1e-10));

const DIRECTIONS = 200_000;
const BINS = 1000;

/** The largest statistic along each of many random directions, at radius 1, as the means of equal bins. */
const maximaOf = memoized((family: TestFamily): Float64Array => {
  const { lower, size, weak } = factorOf(family);
  const kept = [...Array(size).keys()].filter((j) => !weak.includes(j));
  const rows = Float64Array.from({ length: size * kept.length }, (_, at) => lower[Math.floor(at / kept.length) * size + kept[at % kept.length]]); // prettier-ignore
  const [random, direction] = [createRandom(1), new Float64Array(kept.length)];
  const maxima = new Float64Array(DIRECTIONS).map(() => {
    countSteps(rows.length);
    for (let j = 0; j < direction.length; j++) direction[j] = random.normal();
    let largest = -Infinity;
    for (let i = 0; i < size; i++) {
      const statistic = sumOfProducts(rows, i * kept.length, direction, 0, kept.length);
      largest = Math.max(largest, family.isOneSided ? statistic : Math.abs(statistic));
    }
    return largest / Math.sqrt(sumOfProducts(direction, 0, direction, 0, kept.length));
  });
  maxima.sort();
  const width = DIRECTIONS / BINS;
  return new Float64Array(BINS).map((_, bin) => sumOf(maxima.subarray(bin * width, (bin + 1) * width)) / width);
});

const rankOf = (family: TestFamily): number => family.size - factorOf(family).weak.length;

/** A multivariate t is a uniform direction times a radius, whose square over the rank is F (Somerville, 1997). */
function multivariateTail(family: TestFamily, df: number): Tail {
  const [maxima, rank, single] = [maximaOf(family), rankOf(family), singleTail(family, df)];
  return (t) => {
    const chances = maxima.map((largest) =>
      largest * t > 0 ? fCdf((t / largest) ** 2 / rank, rank, df, t > 0) : Number(largest > t),
    );
    return Math.min(Math.max(sumOf(chances) / BINS, single(t)), family.size * single(t));
  };
}

const tails: Partial<Record<Adjustment, (family: TestFamily, df: number) => Tail>> = {
  tukey: tukeyTail,
  sidak: (family, df) => (t) => anyOf(family.size, singleTail(family, df)(t)),
  scheffe: (family, df) => (t) => fCdf((t * t) / rankOf(family), rankOf(family), df, true),
  // emmeans approximates Dunnett's distribution by this mean of two others.
  dunnettx(family, df) {
    const [{ size }, tukey] = [family, tukeyTail(family, df)];
    return (t) => ((size - 1) * tukey(t) + anyOf(size, twoSidedP(t, df))) / size;
  },
  mvt: multivariateTail,
};

/** Works once for each of the degrees of freedom, which as a rule are all the same. */
function byDf<T>(make: (df: number) => T): (df: number) => T {
  const known = new Map<number, T>();
  return (df) => known.get(df) ?? known.set(df, make(df)).get(df)!;
}

/** The adjusted p-values of statistics that are large under the alternative. */
export function adjustedPValues(
  adjust: Adjustment,
  family: TestFamily,
  statistics: readonly number[],
  dfs: readonly number[],
): number[] {
  const joint = family.size > 1 ? tails[adjust] : undefined;
  const tail = byDf((df) => (joint ?? singleTail)(family, df));
  const values = statistics.map((t, i) => tail(dfs[i])(t));
  return tails[adjust] ? values : pAdjust(values, adjust as PAdjustMethod);
}

/** A stepwise method has no intervals of its own, and so takes Bonferroni's. */
export const intervalAdjustment = (adjust: Adjustment): Adjustment =>
  adjust === "none" || tails[adjust] ? adjust : "bonferroni";

/** How many standard errors an interval reaches, by its degrees of freedom. */
export function criticalValues(adjust: Adjustment, family: TestFamily, level: number): (df: number) => number {
  const { size, isOneSided } = family;
  const alpha = 1 - level;
  return byDf((df) => {
    const single = (chance: number): number => -tQuantile(isOneSided ? chance : chance / 2, df);
    if (adjust === "none" || size === 1 || !(df > 0)) return single(alpha);
    if (adjust === "sidak") return single(anyOf(1 / size, alpha));
    if (adjust === "scheffe") return Math.sqrt(rankOf(family) * fQuantile(alpha, rankOf(family), df, true));
    const tail = tails[adjust]?.(family, df);
    return tail ? invertTail(tail, alpha, Math.max(single(alpha), 1e-8), single(alpha / size)) : single(alpha / size);
  });
}
