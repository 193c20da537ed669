import type { Context } from "../../context";
import { TildefitError } from "../../errors";
import { sumOf, sumOfProducts } from "../../numeric/sums";
import { isPauseDue, pause, type Task } from "../../task";
import { conjugateGradients, dotOf } from "./conjugate-gradients";
import { MOST_COLUMNS, SortedRows, type Codes, type PlacedCodes } from "./sorted-rows";

/** What the factors took from a column. */
export interface Absorbed {
  /** An effect for each level of each factor, in the places of `Absorber.factors`. */
  readonly effects: Float64Array;
  /** The column's weighted sum of squares before: about its mean, and about zero. */
  readonly centred: number;
  readonly squares: number;
  /** How much of the second they took. */
  readonly explained: number;
}

/** The share of a column's sum of squares that the rounding of its totals by level may hide. */
const ROUNDING = 1e-22;

/** The part of a vector by level that belongs to one factor. */
export const levelsIn = (vector: Float64Array, { first, size }: PlacedCodes): Float64Array =>
  vector.subarray(first, first + size);

/**
 * Weighted least squares on the indicators of some factors. That with the most levels is eliminated exactly: M takes
 * out the mean in each of its levels. Conjugate gradients solve D'WMD x = D'WM y for the indicators D of the others,
 * with one sweep of the rows for each product. Time and memory grow as rows plus levels.
 */
export class Absorber {
  /** In the order given. The levels of the largest have the last places. */
  readonly factors: readonly PlacedCodes[];
  readonly levelCount: number;
  /** Columns and weights must be in this order. */
  readonly rows: SortedRows;
  readonly #preconditioner: Float64Array;
  #weights?: Float64Array;
  /** Of each level of the largest factor. */
  #levelWeights: Float64Array = new Float64Array();
  readonly #means: Float64Array;

  constructor(
    factors: readonly Codes[],
    omitted: readonly number[],
    private readonly context: Context,
    private readonly maxIterations = 10_000,
  ) {
    const ascending = factors.toSorted((a, b) => a.size - b.size);
    let next = 0;
    const placed = ascending.map(({ codes, size }) => ({ codes, size, first: (next += size) - size }));
    this.factors = factors.map((factor) => placed[ascending.indexOf(factor)]);
    this.levelCount = next;
    const largest = placed.pop() as PlacedCodes;
    this.rows = new SortedRows(largest, placed, omitted);
    this.#preconditioner = new Float64Array(largest.first);
    this.#means = new Float64Array(largest.size * MOST_COLUMNS);
  }

  /** Sets the weights, which are by default 1, and finds the diagonal of D'WMD. */
  weigh(weights?: Float64Array): void {
    this.#weights = weights;
    const { levelWeights, sums } = this.rows.diagonal(this.#preconditioner.length, weights);
    this.#levelWeights = levelWeights;
    for (let j = 0; j < this.#preconditioner.length; j++) {
      const left = sums[3 * j] - sums[3 * j + 1];
      // The largest factor explains a level of which only rounding is left.
      this.#preconditioner[j] = left > 1e-11 * sums[3 * j] ? 1 / left : 0;
    }
  }

  /**
   * Replaces each column by its residual, with an error of up to `share` of that residual's sum of squares. The first
   * column's sum counts as no more than `ceiling`.
   */
  *absorb(columns: readonly Float64Array[], share: number, ceiling = Infinity): Task<Absorbed[]> {
    const results: Absorbed[] = [];
    for (let j = 0; j < columns.length; j += MOST_COLUMNS)
      results.push(
        ...(yield* this.#absorbTogether(columns.slice(j, j + MOST_COLUMNS), share, j === 0 ? ceiling : Infinity)),
      );
    return results;
  }

  *#absorbTogether(columns: readonly Float64Array[], share: number, ceiling: number): Task<Absorbed[]> {
    const [{ rows, context }, weights, preconditioner] = [this, this.#weights, this.#preconditioner];
    const [width, weight] = [columns.length + (columns.length % 2), sumOf(this.#levelWeights)];
    const centres = columns.map((x) => (weights ? sumOfProducts(weights, 0, x, 0, x.length) : sumOf(x)) / weight);
    if (isPauseDue()) yield pause();
    const swept = { columns, centres, means: this.#means, isFinal: this.factors.length === 1 };
    const before = rows.sweep(new Float64Array(preconditioner.length * width), width, weights, swept);
    if (!before.squares.every((squares, c) => Number.isFinite(squares + weight * (centres[c] ?? 0) ** 2)))
      throw new TildefitError("bad-data", "A column of the model is too large to square. Rescale it.");

    const between = columns.map((_, c) => this.#squaresOf(c, width));
    const accuracies = between.map((taken, c) => {
      const [left, all] = [before.squares[c] - taken, before.squares[c]].map((x) =>
        c === 0 ? Math.min(x, ceiling) : x,
      );
      return { squares: left, share, rounding: ROUNDING * all };
    });
    const multiply = (x: Float64Array): Float64Array => rows.sweep(x, width, weights).totals.map((total) => -total);
    const operator = { preconditioner, width, multiply };
    const x = yield* conjugateGradients(operator, before.totals.slice(), accuracies, this.maxIterations, context);
    if (!x) {
      const message = `The absorbed effects did not converge in ${this.maxIterations} iterations: few rows link their levels.`;
      throw new TildefitError("no-convergence", `${message} The option fixef.iter allows more.`);
    }

    const { means } = swept;
    if (!swept.isFinal) rows.sweep(x, width, weights, { ...swept, isFinal: true });
    return centres.map((centre, c) => {
      const [effects, first, ofCentre] = [new Float64Array(this.levelCount), x.length / width, weight * centre ** 2];
      for (let j = 0; j < first; j++) effects[j] = x[j * width + c];
      for (let j = first; j < effects.length; j++) effects[j] = centre + means[(j - first) * width + c];
      const explained = ofCentre + between[c] + dotOf(before.totals, x, c, width);
      return { effects, centred: before.squares[c], squares: before.squares[c] + ofCentre, explained };
    });
  }

  /** The weighted sum of squares of the means that one column last had. */
  #squaresOf(column: number, width: number): number {
    const [weights, means] = [this.#levelWeights, this.#means];
    let sum = 0;
    for (let level = 0; level < weights.length; level++) sum += weights[level] * means[level * width + column] ** 2;
    return sum;
  }
}
