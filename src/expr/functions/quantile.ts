import { countSteps } from "../../deadline";

/** The quantile of sorted values that R gives by default (type 7 of Hyndman and Fan, 1996). */
export function quantileOf(sorted: ArrayLike<number>, probability: number): number {
  const position = 1 + (sorted.length - 1) * probability;
  const [below, above] = [sorted[Math.floor(position) - 1] ?? NaN, sorted[Math.ceil(position) - 1] ?? NaN];
  const share = position - Math.floor(position);
  return below === above ? below : (1 - share) * below + share * above;
}

/** Several quantiles of values that are not missing. `values` is reordered, in time linear in its length. */
export function quantilesOf(values: Float64Array, probabilities: readonly number[]): number[] {
  const positions = probabilities.map((probability) => 1 + (values.length - 1) * probability);
  const ranks = positions.flatMap((position) => [Math.floor(position) - 1, Math.ceil(position) - 1]);
  placeRanks(values, ranks, 0, values.length - 1, 0);
  return probabilities.map((probability) => quantileOf(values, probability));
}

/** Hoare's selection: a quicksort that skips the parts with no wanted rank, and sorts outright if it goes badly. */
function placeRanks(values: Float64Array, wanted: readonly number[], low: number, high: number, depth: number): void {
  const ranks = wanted.filter((rank) => rank >= low && rank <= high);
  if (ranks.length === 0) return;
  countSteps(high - low);
  if (high - low < 1000 || depth > 50) return void values.subarray(low, high + 1).sort();
  const pivot = values[(low + high) >>> 1];
  let [left, right] = [low, high];
  while (left <= right) {
    while (values[left] < pivot) left++;
    while (values[right] > pivot) right--;
    if (left > right) break;
    const swapped = values[left];
    values[left++] = values[right];
    values[right--] = swapped;
  }
  placeRanks(values, ranks, low, right, depth + 1);
  placeRanks(values, ranks, left, high, depth + 1);
}
