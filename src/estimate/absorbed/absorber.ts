import type { Context } from "../../context";
import { TildefitError } from "../../errors";
import { sumOf, sumOfProducts } from "../../numeric/sums";
import { isPauseDue, pause, type Task } from "../../task";
import { conjugateGradients, type Accuracy, type Operator } from "./conjugate-gradients";
import { CrossTable, type Codes, type PlacedCodes } from "./cross-table";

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

/** Columns that are solved for side by side. More would no longer fit in the cache. */
const PANEL = 8;
/** The share of a column's sum of squares that the rounding of its totals by level may hide. */
const ROUNDING = 1e-22;

/** sums[code] += values, in each row */
function addByCode(sums: Float64Array, codes: Int32Array, values: Float64Array): void {
  for (let row = 0; row < codes.length; row++) sums[codes[row]] += values[row];
}

/** values -= effects[code], in each row */
function subtractByCode(values: Float64Array, codes: Int32Array, effects: Float64Array): void {
  for (let row = 0; row < codes.length; row++) values[row] -= effects[codes[row]];
}

/** Sets `weighted` to weights * (values - centre), and gives the weighted sum of squares. */
function weighDeviations(weighted: Float64Array, values: Float64Array, centre: number, weights?: Float64Array): number {
  let squares = 0;
  for (let row = 0; row < values.length; row++) {
    const deviation = values[row] - centre;
    squares += deviation * (weighted[row] = weights ? weights[row] * deviation : deviation);
  }
  return squares;
}

/** The part of a vector by level that belongs to one factor. */
export const levelsIn = (vector: Float64Array, { first, size }: PlacedCodes): Float64Array =>
  vector.subarray(first, first + size);

/**
 * Weighted least squares on the indicators D of some factors. In D'WD = [C B'; B A], the block A of the factor with the
 * most levels is diagonal, so that factor is eliminated exactly. Conjugate gradients solve what is left, the Schur
 * complement C - B'A⁻¹B, from the cross tables alone. Time and memory grow as rows plus levels.
 */
export class Absorber implements Operator {
  /** In the order given. The levels of the largest have the last places. */
  readonly factors: readonly PlacedCodes[];
  readonly levelCount: number;
  readonly preconditioner: Float64Array;
  readonly #largest: PlacedCodes;
  /** B, and then the upper triangle of C. */
  readonly #tables: readonly CrossTable[];
  readonly #diagonal: Float64Array;
  readonly #scratch: Float64Array;
  #weights?: Float64Array;
  #eliminated = new Float64Array();

  constructor(
    factors: readonly Codes[],
    private readonly context: Context,
    private readonly maxIterations = 10_000,
  ) {
    const ascending = factors.toSorted((a, b) => a.size - b.size);
    let next = 0;
    const placed = ascending.map(({ codes, size }) => ({ codes, size, first: (next += size) - size }));
    this.factors = factors.map((factor) => placed[ascending.indexOf(factor)]);
    this.levelCount = next;
    this.#largest = placed[placed.length - 1];
    this.#tables = placed
      .slice(1)
      .map((factor, k) => (context.tick(), new CrossTable(factor, placed.slice(0, k + 1))))
      .reverse();
    this.#diagonal = new Float64Array(next);
    this.preconditioner = new Float64Array(this.#largest.first);
    this.#scratch = new Float64Array(this.#largest.codes.length);
  }

  /** Sets the weights, which are by default 1. */
  *weigh(weights?: Float64Array): Task<void> {
    this.#weights = weights;
    const diagonal = this.#diagonal.fill(0);
    for (const table of this.#tables) {
      if (isPauseDue()) yield pause();
      table.weigh(weights, this.#scratch);
    }
    const each = weights ?? this.#scratch.fill(1);
    for (const factor of this.factors) addByCode(levelsIn(diagonal, factor), factor.codes, each);
    if (this.#tables.length === 0) return;

    const [{ starts, places, values }, { first, size }] = [this.#tables[0], this.#largest];
    const left = diagonal.slice(0, first);
    for (let level = 0; level < size; level++) {
      const inverse = diagonal[first + level] > 0 ? 1 / diagonal[first + level] : 0;
      for (let cell = starts[level]; cell < starts[level + 1]; cell++)
        left[places[cell]] -= values[cell] * values[cell] * inverse;
    }
    // The largest factor explains a level of which only rounding is left.
    left.forEach((entry, j) => (this.preconditioner[j] = entry > 1e-11 * diagonal[j] ? 1 / entry : 0));
  }

  /** out = (C - B'A⁻¹B) x */
  multiply(out: Float64Array, x: Float64Array, width: number): void {
    const [largest, ...others] = this.#tables;
    for (let j = 0, i = 0; i < out.length; j++) for (let c = 0; c < width; c++, i++) out[i] = this.#diagonal[j] * x[i];
    for (const table of others) {
      table.addProduct(out, x, width);
      table.addTransposedProduct(out, x, width);
    }
    if (this.#eliminated.length !== this.levelCount * width)
      this.#eliminated = new Float64Array(this.levelCount * width);
    largest.addProduct(this.#eliminated.fill(0), x, width);
    largest.addTransposedProduct(out, this.#divided(this.#eliminated, width, -1), width);
  }

  /** Replaces each column by its residual, with an error of up to `share` of that residual's sum of squares. */
  *absorb(columns: readonly Float64Array[], share: number): Task<Absorbed[]> {
    const results: Absorbed[] = [];
    for (let j = 0; j < columns.length; j += PANEL)
      results.push(...(yield* this.#absorbPanel(columns.slice(j, j + PANEL), share)));
    return results;
  }

  *#absorbPanel(columns: readonly Float64Array[], share: number): Task<Absorbed[]> {
    const [width, weights, { first }] = [columns.length, this.#weights, this.#largest];
    const weight = sumOf(levelsIn(this.#diagonal, this.#largest));
    const sideBySide = new Float64Array(this.levelCount * width);
    const results: (Omit<Absorbed, "explained"> & { readonly mean: number })[] = [];
    const accuracies: Accuracy[] = [];
    for (const [c, column] of columns.entries()) {
      if (isPauseDue()) yield pause();
      const mean = (weights ? sumOfProducts(weights, 0, column, 0, column.length) : sumOf(column)) / weight;
      const centred = weighDeviations(this.#scratch, column, mean, weights);
      const sums = new Float64Array(this.levelCount);
      for (const factor of this.factors) addByCode(levelsIn(sums, factor), factor.codes, this.#scratch);
      let squares = centred;
      for (let j = 0; j < sums.length; j++) sideBySide[j * width + c] = sums[j];
      for (let j = first; j < sums.length; j++) if (sums[j] !== 0) squares -= sums[j] ** 2 / this.#diagonal[j];
      accuracies.push({ squares, share, rounding: ROUNDING * centred });
      results.push({ effects: sums, mean, centred, squares: centred + weight * mean * mean });
    }
    if (!results.every(({ squares }) => Number.isFinite(squares)))
      throw new TildefitError("bad-data", "A column of the model is too large to square. Rescale it.");

    yield* this.#solve(sideBySide, accuracies);
    const absorbed: Absorbed[] = [];
    for (const [c, { effects, mean, centred, squares }] of results.entries()) {
      if (isPauseDue()) yield pause();
      let explained = weight * mean * mean;
      for (let j = 0; j < effects.length; j++) {
        explained += effects[j] * sideBySide[j * width + c];
        effects[j] = sideBySide[j * width + c] + (j < first ? 0 : mean);
      }
      absorbed.push({ effects, centred, squares, explained });
      for (const factor of this.factors) subtractByCode(columns[c], factor.codes, levelsIn(effects, factor));
    }
    return absorbed;
  }

  /** Overwrites b with a solution of D'WD x = b. */
  *#solve(b: Float64Array, accuracies: readonly Accuracy[]): Task<void> {
    const [[table], width] = [this.#tables, accuracies.length];
    if (table) {
      const reduced = b.slice(0, this.#largest.first * width);
      table.addTransposedProduct(reduced, this.#divided(b.slice(), width, -1), width);
      const x = yield* conjugateGradients(this, reduced, accuracies, this.maxIterations, this.context);
      if (!x) {
        const message = `The absorbed effects did not converge in ${this.maxIterations} iterations: few rows link their levels.`;
        throw new TildefitError("no-convergence", `${message} The option fixef.iter allows more.`);
      }
      b.set(x);
      table.addProduct(
        b,
        x.map((entry) => -entry),
        width,
      );
    }
    this.#divided(b, width, 1);
  }

  /** Multiplies the entries of the largest factor by sign * A⁻¹. */
  #divided(x: Float64Array, width: number, sign: number): Float64Array {
    const diagonal = this.#diagonal;
    for (let j = this.#largest.first, i = j * width; j < diagonal.length; j++) {
      const inverse = diagonal[j] > 0 ? sign / diagonal[j] : 0;
      for (let c = 0; c < width; c++) x[i++] *= inverse;
    }
    return x;
  }
}
