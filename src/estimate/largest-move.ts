import type { Chunk } from "../design/model-frame";
import { underived, type Basis } from "../likelihood/basis";

/** The most that any one column's part of a step moves a sampled row's eta: a test that costs no pass. */
export function largestMove(basis: Basis, step: Float64Array, sample: Chunk): number {
  const { indicators, dense, firstDense } = basis.layout;
  const moves = underived(basis, step);
  let largest = 0;
  for (let s = 0; s < indicators.length; s++) {
    const { numbers, first, cells } = indicators[s];
    const reach = reachOf(numbers, 0, sample);
    for (let cell = first; cell < first + cells; cell++) largest = Math.max(largest, Math.abs(moves[cell]) * reach);
  }
  for (let j = 0; j < dense.length; j++) {
    largest = Math.max(largest, Math.abs(moves[firstDense + j]) * reachOf(dense[j].numbers, dense[j].centre, sample));
  }
  return largest;
}

/** How far a product of slots gets from its centre in some of the rows; 1 if it never leaves it, as a rare dummy may not. */
function reachOf(numbers: readonly number[], centre: number, sample: Chunk): number {
  const stride = Math.ceil(sample.length / 500);
  let reach = 0;
  for (let row = 0; row < sample.length && numbers.length > 0; row += stride) {
    let value = 1;
    for (let i = 0; i < numbers.length; i++) value *= sample.numbers[numbers[i]][row];
    reach = Math.max(reach, Math.abs(value - centre));
  }
  return reach || 1;
}
