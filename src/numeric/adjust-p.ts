import { countSteps } from "../deadline";
import { TildefitError } from "../errors";
import { checkChoice } from "../suggest";

export const pAdjustMethods = ["holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"] as const;
export type PAdjustMethod = (typeof pAdjustMethods)[number];

/** Makes values rise, by raising the later ones. */
function stepDown(values: number[]): number[] {
  for (let i = 1; i < values.length; i++) values[i] = Math.max(values[i], values[i - 1]);
  return values;
}

/** Makes values rise, by lowering the earlier ones. */
function stepUp(values: number[]): number[] {
  for (let i = values.length - 2; i >= 0; i--) values[i] = Math.min(values[i], values[i + 1]);
  return values;
}

/** The closure of Simes's test (Hommel, 1988). Of the sets of one size that hold a p-value, the worst has the largest others. */
function hommel(sorted: number[], n: number): number[] {
  const adjusted = [...sorted];
  for (let size = 2; size <= n; size++) {
    countSteps(n);
    let ofOthers = Infinity;
    for (let rank = 2; rank <= size; rank++) ofOthers = Math.min(ofOthers, (sorted[n - size + rank - 1] ?? 1) / rank);
    const smallest = sorted[n - size] ?? 1;
    sorted.forEach((p, i) => (adjusted[i] = Math.max(adjusted[i], size * Math.min(p, smallest, ofOthers))));
  }
  return adjusted;
}

function harmonic(n: number): number {
  let sum = 0;
  for (let i = n; i > 0; i--) sum += (countSteps(), 1 / i);
  return sum;
}

const falseDiscovery = (sorted: number[], n: number): number[] => stepUp(sorted.map((p, i) => (n * p) / (i + 1)));

/** Each takes p-values in rising order, out of `n`. */
const methods: Record<PAdjustMethod, (sorted: number[], n: number) => number[]> = {
  holm: (sorted, n) => stepDown(sorted.map((p, i) => (n - i) * p)),
  hochberg: (sorted, n) => stepUp(sorted.map((p, i) => (n - i) * p)),
  hommel,
  bonferroni: (sorted, n) => sorted.map((p) => n * p),
  BH: falseDiscovery,
  BY: (sorted, n) => falseDiscovery(sorted, n * harmonic(n)),
  fdr: falseDiscovery,
  none: (sorted) => sorted,
};

/** P-values adjusted for `n` tests, which by default are those that are not NaN. */
export function pAdjust(values: ArrayLike<number>, method: PAdjustMethod = "holm", n?: number): number[] {
  checkChoice("method", method, pAdjustMethods);
  const result = Array.from(values);
  const order = [...result.keys()].filter((i) => !Number.isNaN(result[i])).sort((i, j) => result[i] - result[j]);
  const sorted = order.map((i) => result[i]);
  const outside = sorted.find((p) => !(typeof p === "number" && p >= 0 && p <= 1));
  if (outside !== undefined) throw new TildefitError("bad-argument", `A p-value is from 0 to 1, not ${outside}.`);
  if (n !== undefined && !(Number.isInteger(n) && n >= order.length)) {
    throw new TildefitError("bad-argument", `n must be a whole number, no less than the ${order.length} p-values.`);
  }
  methods[method](sorted, n ?? order.length).forEach((p, rank) => (result[order[rank]] = Math.min(1, p)));
  return result;
}
