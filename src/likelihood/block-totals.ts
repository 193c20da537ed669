// The totals that a pass takes over a block of rows. Prediction needs none of them.
import { checkDeadline } from "../deadline";
import { padded, STRIDE, type Address, type Workspace } from "../numeric/workspace";
import { PACKED_COLUMNS, type RowBlock } from "./row-block";

const CACHED_NUMBERS = 49_152;
/** Sums in single precision run over no more rows than this. */
const SINGLE_ROWS = 512;

export interface GramOptions {
  /** Every weight is 1. */
  readonly isUnweighted: boolean;
  /** Room from `roomForSingles`, in which the dense columns are multiplied in single precision. */
  readonly singles?: Address;
}

export const roomForSingles = (space: Workspace, width: number): Address =>
  space.allocate(padded(width) * (1 + SINGLE_ROWS / 2));

/** out += Z'v */
export function addProducts(block: RowBlock, out: Address, v: Address): void {
  const { kernels } = block.space;
  kernels.addProducts(out + 8 * block.layout.firstDense, block.dense, block.denseCount, v, block.rows);
  for (const indicator of block.indicators) {
    kernels.addByCodes(
      out + 8 * indicator.first,
      0,
      indicator.codes,
      indicator.codes,
      block.weighted(v, indicator, 0),
      block.rows,
    );
  }
}

/** out += Z' diag(w) Z₂. Of a block with itself it sums one of each pair of entries, for `mirror` to copy. */
export function addGram(block: RowBlock, out: Address, other: RowBlock, w: Address, how: GramOptions): void {
  const { kernels } = block.space;
  const { rows } = block;
  const pitch = 8 * other.width;
  const left = 8 * other.layout.firstDense;
  const lower = out + block.layout.firstDense * pitch;
  if (how.singles && other === block) addSingleGram(block, lower + left, w, how.singles);
  else addDenseGram(block, lower + left, other, how.isUnweighted ? 0 : w);
  for (let j = 0; j < other.denseCount && block.indicators.length > 0; j += PACKED_COLUMNS) {
    const count = Math.min(PACKED_COLUMNS, other.denseCount - j);
    kernels.packRows(block.scratch, other.dense + j * STRIDE, count, w, rows);
    for (const { codes, values = block.ones, first } of block.indicators) {
      kernels.addRowsByCode(out + first * pitch + left + 8 * j, pitch, codes, values, block.scratch, count, rows);
    }
  }
  for (let s = 0; s < block.indicators.length; s++) {
    const indicator = block.indicators[s];
    const weights = block.weighted(w, indicator, 0);
    for (let t = other === block ? s : 0; t < other.indicators.length; t++) {
      const second = other.indicators[t];
      const corner = out + indicator.first * pitch + 8 * second.first;
      kernels.addByCodes(corner, pitch, indicator.codes, second.codes, block.weighted(weights, second, 1), rows);
    }
  }
  if (other === block) return;
  for (const indicator of other.indicators) {
    const weights = block.weighted(w, indicator, 0);
    kernels.addColumnsByCode(
      lower + 8 * indicator.first,
      pitch,
      indicator.codes,
      weights,
      block.dense,
      block.denseCount,
      rows,
    );
  }
}

function addDenseGram(block: RowBlock, out: Address, other: RowBlock, w: Address): void {
  const { space, dense, denseCount, scratch, rows } = block;
  const pitch = 8 * other.width;
  // Each column is read many times, so a wide block goes in slices that stay in the second-level cache.
  const slice = Math.max(128, padded(CACHED_NUMBERS / (other.denseCount + 1)));
  for (let row = 0; row < rows; row += slice) {
    if (row > 0) checkDeadline();
    const skip = 8 * row;
    const count = Math.min(slice, rows - row);
    const weights = w && w + skip;
    space.kernels.addGram(
      out,
      pitch,
      dense + skip,
      denseCount,
      other.dense + skip,
      other.denseCount,
      weights,
      scratch,
      count,
    );
  }
}

/** Only the columns' departures from their weighted means are rounded to singles, so no digits cancel later. */
function addSingleGram(block: RowBlock, out: Address, w: Address, room: Address): void {
  const { space, denseCount, scratch: roots } = block;
  const { kernels } = space;
  const [means, panels] = [room, room + 8 * padded(denseCount)];
  for (let row = 0; row < block.rows; row += SINGLE_ROWS) {
    if (row > 0) checkDeadline();
    const [x, weights, count] = [block.dense + 8 * row, w + 8 * row, Math.min(SINGLE_ROWS, block.rows - row)];
    const weight = kernels.sum(weights, count);
    space.fill(means, denseCount, 0);
    kernels.addProducts(means, x, denseCount, weights, count);
    kernels.squareRoot(roots, weights, weights, weights, count);
    kernels.packSingles(panels, x, denseCount, means, weight, roots, count);
    kernels.addSingleGram(out, 8 * block.width, panels, denseCount, means, weight, count);
  }
}
