// All that is as long as a factor's levels stays on the calling thread, outside WebAssembly memory. The kernels and the
// workers see only a value for each row, so the levels cost nothing per segment.
import type { Chunk } from "../design/model-frame";
import { BLOCK_ROWS, STRIDE, Workspace, type Address } from "../numeric/workspace";
import { RowBlock, type Entry } from "./row-block";
import type { CodedBlock } from "./pass";
import { spanOf, type Input, type Plan } from "./plan";

function addEffects(sum: Float64Array, { factor, times, effects, unknown = NaN }: CodedBlock, chunk: Chunk): void {
  const codes = chunk.codes[factor];
  const values = times === undefined ? undefined : chunk.numbers[times];
  for (let row = 0; row < sum.length; row++) {
    const effect = codes[row] < 0 ? Number(unknown) : effects[codes[row]];
    sum[row] += values ? effect * values[row] : effect;
  }
}

export const hasBlocks = (inputs: readonly Input[]): boolean =>
  inputs.some((input) => input.kind === "predictor" && input.blocks);

/** The same inputs and rows, with each predictor's coded blocks summed into its offset. */
export function withBlocksAsOffsets(inputs: readonly Input[], chunk: Chunk): [readonly Input[], Chunk] {
  if (!hasBlocks(inputs)) return [inputs, chunk];
  const numbers = [...chunk.numbers];
  const plain = inputs.map((input): Input => {
    if (input.kind !== "predictor" || !input.blocks) return input;
    const { layout, coefficients, offset, blocks } = input;
    const sum = new Float64Array(chunk.length);
    if (offset !== undefined) sum.set(chunk.numbers[offset]);
    for (const block of blocks) addEffects(sum, block, chunk);
    return { kind: "predictor", layout, coefficients, offset: numbers.push(sum) - 1 };
  });
  return [plain, { ...chunk, numbers }];
}

/**
 * Adds rows `from` up to `to` to the plan's totals by level. `values` has those rows' values for each such total in
 * turn. Rows are added in their own order, so neither segments nor chunks change a bit of the result.
 */
export function addByLevel(
  totals: Float64Array,
  { reductions, layouts }: Plan,
  chunk: Chunk,
  from: number,
  to: number,
  values: Float64Array,
): void {
  const grouped = reductions.filter(({ by }) => by);
  Workspace.lend((space) => {
    const used = new Set(grouped.flatMap(({ left, right }) => [left, right]));
    const blocks = layouts.map((layout, i) => (used.has(i) ? new RowBlock(space, layout, BLOCK_ROWS) : undefined));
    const [places, weights] = [space.allocate(BLOCK_ROWS / 2), space.allocate(BLOCK_ROWS)];
    const entriesOf = (layout = -1): readonly Entry[] => blocks[layout]?.entries() ?? [{ first: 0 }];
    for (let start = from; start < to; start += BLOCK_ROWS) {
      const rows = Math.min(BLOCK_ROWS, to - start);
      for (const block of blocks) block?.load(chunk, start, rows);
      grouped.forEach(({ left, right, first, by }, k) => {
        const own = values.subarray(k * (to - from) + start - from);
        if (left === undefined && right === undefined && by!.factors.length === 1)
          return addByCode(totals.subarray(first), chunk.codes[by!.factors[0]].subarray(start), own, rows);
        const width = spanOf(layouts, right);
        for (const across of entriesOf(right)) {
          space.integers.fill(first + across.first, places / 4, places / 4 + rows);
          if (across.codes) addCodes(space.integers, places / 4, space.integers, across.codes / 4, 1, rows);
          let stride = spanOf(layouts, left) * width;
          by!.factors.forEach((slot, f) => {
            addCodes(space.integers, places / 4, chunk.codes[slot], start, stride, rows);
            stride *= by!.sizes[f];
          });
          space.load(weights, own, 0, rows);
          if (across.values) space.kernels.multiply(weights, weights, across.values, weights, BLOCK_ROWS);
          const down = blocks[left ?? -1];
          for (const entry of down?.indicators ?? entriesOf())
            scatter(totals, space, places, weights, entry, width, rows);
          if (down) scatterDense(totals, down, places, weights, width, rows);
        }
      });
    }
  });
}

function addByCode(totals: Float64Array, codes: Int32Array, values: Float64Array, rows: number): void {
  for (let i = 0; i < rows; i++) totals[codes[i]] += values[i];
}

/** places[at + i] += stride * codes[from + i] */
function addCodes(places: Int32Array, at: number, codes: Int32Array, from: number, stride: number, rows: number): void {
  for (let i = 0; i < rows; i++) places[at + i] += Math.imul(stride, codes[from + i]);
}

/** totals[places + width * (the entry's column)] += weights * (the entry's value), in each row. */
function scatter(
  totals: Float64Array,
  { numbers, integers }: Workspace,
  places: Address,
  weights: Address,
  { first, codes = 0, values = 0 }: Entry,
  width: number,
  rows: number,
): void {
  const place = places >> 2, weight = weights >> 3, code = codes >> 2, value = values >> 3; // prettier-ignore
  const shift = first * width;
  if (code === 0 && value === 0) {
    for (let i = 0; i < rows; i++) totals[integers[place + i] + shift] += numbers[weight + i];
  } else {
    for (let i = 0; i < rows; i++) {
      const amount = value === 0 ? numbers[weight + i] : numbers[weight + i] * numbers[value + i];
      totals[integers[place + i] + shift + width * integers[code + i]] += amount;
    }
  }
}

/** The same for the dense columns. A level's totals lie together, so they are added row by row. */
function scatterDense(
  totals: Float64Array,
  { space, layout, dense, denseCount }: RowBlock,
  places: Address,
  weights: Address,
  width: number,
  rows: number,
): void {
  const { numbers, integers } = space;
  const place = places >> 2, weight = weights >> 3, step = STRIDE >> 3; // prettier-ignore
  for (let i = 0; i < rows; i++) {
    const w = numbers[weight + i];
    let to = (integers[place + i] + layout.firstDense * width) | 0, from = (dense >> 3) + i; // prettier-ignore
    for (let j = 0; j < denseCount; j++, to = (to + width) | 0, from = (from + step) | 0)
      totals[to] += w * numbers[from];
  }
}
