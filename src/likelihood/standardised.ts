import type { Design } from "../design/model-frame";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";
import { basisOf, centredBasisOf, shifted, type Basis } from "./basis";
import { sandwich, type Combination } from "./layout";
import type { Rows } from "./pass";

/** How a design's columns are standardised: (x - centre) / scale. The scale of a constant column is 0, and the intercept's 1. */
export interface Standardisation {
  readonly centres: Float64Array;
  readonly scales: Float64Array;
}

/** A variance below this share of the mean square has lost half its digits, and one below the second has lost all. */
const [IMPRECISE, CONSTANT] = [1e-8, 1e-13];

/** The standard deviation, with the divisor n, from the mean and the mean square. */
export function scaleOf(mean: number, meanSquare: number): number {
  const variance = meanSquare - mean * mean;
  return variance > CONSTANT * meanSquare ? Math.sqrt(variance) : 0;
}

/** The standardised columns as a basis for passes, and their Z'WZ. They are centred only if `isCentred`. */
export function* standardisedBasis(
  rows: Rows,
  design: Design,
  weight: Expr,
  isCentred: boolean,
): Task<Standardisation & { basis: Basis; gram?: Float64Array }> {
  const size = design.columns.length;
  const plain = basisOf(design, rows.frame);
  const shiftOf = ({ layout, columns }: Basis, j: number): number =>
    layout.dense[columns[j].indices[0] - layout.firstDense]?.centre ?? 0;
  function* momentsIn(
    basis: Basis,
  ): Task<{ basis: Basis; gram: Float64Array; means: Float64Array; squares: Float64Array }> {
    const totals = [{ of: weight }, { of: weight, left: basis }, { of: weight, left: basis, right: basis }];
    const [[total], sums, gram] = yield* rows.total({ totals });
    return {
      basis,
      gram,
      means: sums.map((sum) => sum / total),
      squares: sums.map((_, j) => gram[j * size + j] / total),
    };
  }

  const first = yield* momentsIn(centredBasisOf(design, rows.frame, yield* rows.sample(1000)));
  const isImprecise = design.columns.map(
    ({ numbers, factors }, j) =>
      numbers.length > 0 && factors.length === 0 && first.means[j] ** 2 > (1 - IMPRECISE) * first.squares[j],
  );
  const shifts = isImprecise.map((needsMore, j) => shiftOf(first.basis, j) + (needsMore ? first.means[j] : 0));
  const { basis, gram, means, squares } = isImprecise.includes(true) ? yield* momentsIn(shifted(plain, shifts)) : first;

  const isIntercept = (j: number): boolean => design.intercept && j === 0;
  const scales = means.map((mean, j) => (isIntercept(j) ? 1 : scaleOf(mean, squares[j])));
  const centres = means.map((mean, j) => (isCentred && !isIntercept(j) ? mean + shifts[j] : 0));
  const inWorking = Array.from(scales, (scale, j): Combination => {
    if (scale === 0) return { indices: [j], weights: [0] };
    if (!isCentred || isIntercept(j)) return { indices: [j], weights: [1 / scale] };
    return { indices: [j, 0], weights: [1 / scale, -means[j] / scale] };
  });
  const source = isCentred ? basis : plain;
  const columns = inWorking.map(({ indices, weights }) => ({
    indices: indices.flatMap((j) => source.columns[j].indices),
    weights: indices.flatMap((j, i) => source.columns[j].weights.map((entry) => entry * weights[i])),
  }));
  const isOfSource = isCentred || !shifts.some(Boolean);
  return {
    centres,
    scales,
    basis: { ...source, columns },
    gram: isOfSource ? sandwich(inWorking, gram, size, inWorking) : undefined,
  };
}
