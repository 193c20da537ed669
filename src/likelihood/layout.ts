import { zeros } from "../numeric/pool";

/** The crossing of some factor slots. */
export interface Cells {
  readonly factors: readonly number[];
  /** The number of levels of each factor. The first factor's code varies fastest in a cell's index. */
  readonly sizes: readonly number[];
}

export const cellCount = ({ sizes }: Cells): number => sizes.reduce((cells, size) => cells * size, 1);

/** A product of number slots, split by cells. */
export interface Product extends Cells {
  readonly numbers: readonly number[];
}

/** The indicator columns of a term of the design, one for each cell. They are held as one column of codes. */
export interface IndicatorBlock extends Product {
  readonly first: number;
  readonly cells: number;
}

/** The product, times `table[cell]` if it has factors, less `centre`. */
export interface DenseColumn extends Product {
  readonly table?: readonly number[];
  readonly centre: number;
}

/**
 * The columns Z that a pass really computes with: indicator blocks, then dense columns, then derived ones. Contrasts are
 * applied to the totals afterwards, so a factor costs the same however many levels it has.
 */
export interface ColumnLayout {
  readonly indicators: readonly IndicatorBlock[];
  readonly dense: readonly DenseColumn[];
  /** Combinations of the other columns, formed row by row where X'WX alone would lose too many digits. */
  readonly derived: readonly Combination[];
  /** The number of indicator columns, which come first. */
  readonly firstDense: number;
}

/** A sparse vector. */
export interface Combination {
  readonly indices: readonly number[];
  readonly weights: readonly number[];
}

export const widthOf = ({ firstDense, dense, derived }: ColumnLayout): number =>
  firstDense + dense.length + derived.length;

/** Σ amounts[k] * combinations[k], as a full vector. */
export function combine(
  combinations: readonly Combination[],
  amounts: ArrayLike<number>,
  length: number,
): Float64Array {
  const sum = zeros(length);
  for (let k = 0; k < amounts.length; k++) {
    const { indices, weights } = combinations[k];
    for (let i = 0; i < indices.length; i++) sum[indices[i]] += amounts[k] * weights[i];
  }
  return sum;
}

/** The combination of the entries of `vector` from `first` on. */
export function weightedSum({ indices, weights }: Combination, vector: ArrayLike<number>, first = 0): number {
  let sum = 0;
  for (let i = 0; i < indices.length; i++) sum += weights[i] * vector[first + indices[i]];
  return sum;
}

export function sparse(vector: Float64Array): Combination {
  const indices: number[] = [];
  for (let i = 0; i < vector.length; i++) if (vector[i] !== 0) indices.push(i);
  return { indices, weights: indices.map((i) => vector[i]) };
}

/** The combinations as the rows of a matrix, and the other way round. */
export function transpose(combinations: readonly Combination[], length: number): Combination[] {
  const rows: { indices: number[]; weights: number[] }[] = [];
  for (let row = 0; row < length; row++) rows.push({ indices: [], weights: [] });
  combinations.forEach(({ indices, weights }, k) =>
    indices.forEach((row, i) => {
      rows[row].indices.push(k);
      rows[row].weights.push(weights[i]);
    }),
  );
  return rows;
}

/** The one entry that a combination is, as it stands, or else -1. */
const plainIndexOf = ({ indices, weights }: Combination): number =>
  indices.length === 1 && weights[0] === 1 ? indices[0] : -1;

/** A' M B, where the combinations are the columns of A and B, and M has rows of `width` from `first` on. */
export function sandwich(
  left: readonly Combination[],
  matrix: Float64Array,
  width: number,
  right: readonly Combination[],
  first = 0,
): Float64Array {
  const result = zeros(left.length * right.length);
  const plain = right.map(plainIndexOf);
  let mixed: Float64Array | undefined;
  for (let k = 0, out = 0; k < left.length; k++) {
    const { indices: rows, weights: amounts } = left[k];
    // Row k of A' M. Most columns of a model are one column of Z, and then it is a row of M as it stands.
    const isPlain = plainIndexOf(left[k]) >= 0;
    const row = isPlain ? matrix : (mixed ??= new Float64Array(width)).fill(0);
    const start = isPlain ? first + rows[0] * width : 0;
    for (let i = 0; i < rows.length && !isPlain; i++) {
      for (let j = 0; j < width; j++) row[j] += amounts[i] * matrix[first + rows[i] * width + j];
    }
    for (let l = 0; l < right.length; l++)
      result[out++] = plain[l] < 0 ? weightedSum(right[l], row, start) : row[start + plain[l]];
  }
  return result;
}

/** a'Mb as a combination of the entries of M, which has rows of `width`. */
export function kronecker(a: Combination, b: Combination, width: number): Combination {
  return {
    indices: a.indices.flatMap((row) => b.indices.map((column) => row * width + column)),
    weights: a.weights.flatMap((first) => b.weights.map((second) => first * second)),
  };
}

/** The combinations of each of `count` vectors that lie end to end. It is `vectors` itself if they change nothing. */
export function combineEach(combinations: readonly Combination[], vectors: Float64Array, count: number): Float64Array {
  const length = vectors.length / count;
  if (combinations.length === length && combinations.every((own, k) => plainIndexOf(own) === k)) return vectors;
  const results = new Float64Array(count * combinations.length);
  const targets = Int32Array.from(combinations.flatMap(({ indices }, k) => indices.map(() => k)));
  const sources = Int32Array.from(combinations.flatMap(({ indices }) => indices));
  const weights = Float64Array.from(combinations.flatMap((combination) => combination.weights));
  for (let level = 0; level < count; level++) {
    const first = level * (length | 0), out = level * combinations.length; // prettier-ignore
    for (let i = 0; i < weights.length; i++) results[out + targets[i]] += weights[i] * vectors[first + sources[i]];
  }
  return results;
}
