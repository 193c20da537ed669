import type { Context } from "../../context";
import type { RandomTerm } from "../../design/random-terms";
import { TildefitError } from "../../errors";
import { minus, ONE, times } from "../../expr/algebra";
import type { Basis } from "../../likelihood/basis";
import { withPairs, type Pairs } from "../../likelihood/pairs";
import type { CodedBlock, Rows, Total } from "../../likelihood/pass";
import { checkLimit } from "../../limits";
import { SparseCholesky, type Entries } from "../../linalg/sparse-cholesky";
import { sumOf, sumOfProducts } from "../../numeric/sums";
import { name, number, type Expr } from "../../parser/expr";
import type { Task } from "../../task";
import type { Training } from "../training";

/** One column of a random term. It stands for a column of Z for each level of its factor. */
export interface RandomColumn {
  readonly term: RandomTerm;
  /** The linear predictor that it adds to. */
  readonly predictor: number;
  readonly times?: number;
  /** What is taken from its values, if its term has an intercept to make up for it. */
  readonly centre: number;
  /** Its value in a row. */
  readonly value: Expr;
  readonly levels: number;
  /** Where its effects start among all the random effects. */
  readonly first: number;
}

/**
 * A symmetric matrix of the shape of Z'WZ. For two columns it has a number for each level of their factor, or if they
 * have different factors, for each pair of levels that occurs.
 */
export type ByColumns = readonly (readonly Float64Array[])[];

/** A lower triangle for each term, as a list of entries. The effects are b = Λu, where u is standard normal. */
export type Lambda = readonly { readonly row: number; readonly column: number; readonly value: number }[];

/** Of two columns: the factor slot by which their products are totalled, and the first one's effect in each total. */
interface Meeting {
  readonly by: number;
  readonly effects: Int32Array;
}

/** Z, the columns of all the random effects, with the algebra of its cross-products. */
export class RandomDesign {
  /** How many random effects there are. */
  readonly size: number;
  readonly slots: ReadonlyMap<string, number>;

  constructor(
    /** They can be totalled by the pairs of levels. */
    readonly rows: Rows,
    /** In the order of their terms. */
    readonly columns: readonly RandomColumn[],
    private readonly meetings: readonly (readonly Meeting[])[],
    private readonly cholesky: SparseCholesky,
  ) {
    this.size = columns.reduce((sum, { levels }) => sum + levels, 0);
    this.slots = new Map(columns.flatMap(({ times }) => (times === undefined ? [] : [[`.z${times}`, times]])));
  }

  /** The totals of Z'v, where `of` gives v for a column. `joined` puts their results together. */
  products(of: (column: RandomColumn) => Expr, right?: Basis): Total[] {
    return this.columns.map((column) => ({ of: times(of(column), column.value), left: right, by: column.term.factor }));
  }

  /** One number for each effect, from a list for each column: every `stride`th number, from the one at `skip`. */
  joined(byColumn: readonly Float64Array[], stride = 1, skip = 0): Float64Array {
    const all = new Float64Array(this.size);
    this.columns.forEach(({ first, levels }, c) => {
      for (let level = 0; level < levels; level++) all[first + level] = byColumn[c][level * stride + skip];
    });
    return all;
  }

  /** One column's part of a number for each effect. */
  partOf(all: Float64Array, column: number): Float64Array {
    const { first, levels } = this.columns[column];
    return all.subarray(first, first + levels);
  }

  /** The totals of Z'WZ, where `weight` gives W for two columns. `symmetric` puts their results together. */
  crossProducts(weight: (c: RandomColumn, d: RandomColumn) => Expr): Total[] {
    const { columns, meetings } = this;
    return this.triangle((c, d) => ({
      of: times(weight(columns[c], columns[d]), times(columns[c].value, columns[d].value)),
      by: meetings[c][d].by,
    }));
  }

  symmetric(triangle: readonly Float64Array[]): ByColumns {
    const at = (c: number, d: number): Float64Array => triangle[(c * (c + 1)) / 2 + d];
    return this.columns.map((_, c) => this.columns.map((_, d) => (d <= c ? at(c, d) : at(d, c))));
  }

  /** Something of each two columns, the second not after the first. */
  triangle<T>(of: (c: number, d: number) => T): T[] {
    return this.columns.flatMap((_, c) => Array.from({ length: c + 1 }, (_, d) => of(c, d)));
  }

  /** A coded block whose effects are the entries of a matrix for two columns. */
  entryBlock(matrix: ByColumns, c: number, d: number): CodedBlock {
    return { factor: this.meetings[c][d].by, effects: matrix[c][d] };
  }

  /** Zb as coded blocks, one for each column, in the columns' own values and not their centred ones. */
  blocks(b: Float64Array): CodedBlock[] {
    const raw = this.transform(this.uncentring(), b);
    return this.columns.map(({ term, times: slot }, c) => ({
      factor: term.factor,
      times: slot,
      effects: this.partOf(raw, c),
    }));
  }

  /** The map from the effects of centred columns to those of the columns as they are. */
  uncentring(): Lambda {
    return this.columns.flatMap(({ term, centre }, column) => [
      { row: column, column, value: 1 },
      ...(centre === 0
        ? []
        : [{ row: this.columns.findIndex((other) => other.term === term), column, value: -centre }]),
    ]);
  }

  /** Λx */
  transform(lambda: Lambda, x: Float64Array): Float64Array {
    const result = new Float64Array(this.size);
    for (const { row, column, value } of lambda) addMultiple(this.partOf(result, row), value, this.partOf(x, column));
    return result;
  }

  /** Bx */
  multiply(matrix: ByColumns, x: Float64Array): Float64Array {
    const result = new Float64Array(this.size);
    matrix.forEach((entries, c) =>
      entries.forEach((values, d) => {
        const [to, from] = [this.meetings[c][d].effects, this.meetings[d][c].effects];
        for (let i = 0; i < values.length; i++) result[to[i]] += values[i] * x[from[i]];
      }),
    );
    return result;
  }

  /** Factors A = Λ'BΛ + I, and gives its log-determinant. `solve` and `invert` then refer to it. */
  factor(lambda: Lambda, matrix: ByColumns): Task<number> {
    const inner = sandwiched(lambda, matrix);
    return this.cholesky.factor(this.triangle((c, d) => inner[c][d]));
  }

  solve(b: Float64Array): Float64Array {
    return this.cholesky.solve(b);
  }

  /** A⁻¹ wherever Z'WZ has entries. */
  *invert(): Task<ByColumns> {
    return this.symmetric(yield* this.cholesky.invert());
  }

  /** The derivative of x'Λy in each entry of Λ. */
  outer(lambda: Lambda, x: Float64Array, y: Float64Array): Float64Array {
    return Float64Array.from(lambda, ({ row, column }) => innerProduct(this.partOf(x, row), this.partOf(y, column)));
  }
}

export const transposed = (lambda: Lambda): Lambda =>
  lambda.map(({ row, column, value }) => ({ row: column, column: row, value }));

export const innerProduct = (x: Float64Array, y: Float64Array): number => sumOfProducts(x, 0, y, 0, x.length);

/** total += factor × x */
export function addMultiple(total: Float64Array, factor: number, x: Float64Array): Float64Array {
  for (let i = 0; i < x.length && factor !== 0; i++) total[i] += factor * x[i];
  return total;
}

/** (BΛ)' */
function transposedProduct(lambda: Lambda, matrix: ByColumns): ByColumns {
  const result = matrix.map((entries) => entries.map(({ length }) => new Float64Array(length)));
  for (const { row, column, value } of lambda)
    matrix.forEach((entries, c) => addMultiple(result[column][c], value, entries[row]));
  return result;
}

/** Λ'BΛ */
export const sandwiched = (lambda: Lambda, matrix: ByColumns): ByColumns =>
  transposedProduct(lambda, transposedProduct(lambda, matrix));

/** The derivative of log det(Λ'BΛ + I) / 2 in each entry of Λ, which is that entry of B Λ A⁻¹, summed over the levels. */
export function logDetGradient(lambda: Lambda, matrix: ByColumns, inverse: ByColumns): Float64Array {
  const product = transposedProduct(lambda, matrix);
  return Float64Array.from(lambda, ({ row, column }) =>
    product.reduce((sum, entries, d) => sum + innerProduct(entries[row], inverse[column][d]), 0),
  );
}

/** Whether each level of the first factor of some pairs meets only one of the second. */
const isNested = ({ levels }: Pairs, count: number): boolean => levels[0].length === count;

/**
 * Lays out the random effects. The factor with the most levels comes first, since its part of Z'WZ is block-diagonal,
 * and then each factor that the last is nested in, which leaves the Cholesky factor sparse (Bates et al., 2015).
 */
export function* randomDesignOf(
  { rows: plain, prepared }: Training,
  predictorOfSide: readonly number[],
  context: Context,
): Task<RandomDesign> {
  const levelsOf = (factor: number): number => plain.frame.factors[factor].levels.length;
  // As in lme4, terms are listed by their number of levels, and sorting them reverses any ties.
  const sorted = prepared.randomTerms.toSorted((a, b) => levelsOf(a.factor) - levelsOf(b.factor)).reverse();
  const isInOrder = sorted.every(({ factor }, i) => levelsOf(factor) === levelsOf(prepared.randomTerms[i].factor));
  const terms = isInOrder ? prepared.randomTerms : sorted;
  const single = terms.find(({ factor }) => levelsOf(factor) < 2);
  if (single)
    throw new TildefitError(
      "degenerate",
      `The grouping factor ${single.group} has only one level, so it has no variance to estimate.`,
    );

  const factors = [...new Set(terms.map(({ factor }) => factor))].sort((a, b) => levelsOf(b) - levelsOf(a));
  const twos = factors.flatMap((first, i) => factors.slice(i + 1).map((second) => [first, second] as const));
  const { rows, pairs } = yield* withPairs(plain, prepared.chunk, twos, context);
  const pairsOf = (f: number, g: number): Pairs => pairs[twos.findIndex((two) => two.includes(f) && two.includes(g))];
  const nested = factors.slice(0, 1);
  for (const factor of factors.slice(1))
    if (isNested(pairsOf(nested.at(-1)!, factor), levelsOf(nested.at(-1)!))) nested.push(factor);

  const sizeOf = (some: readonly number[]): number =>
    terms.reduce(
      (sum, { factor, columns }) => sum + (some.includes(factor) ? columns.length * levelsOf(factor) : 0),
      0,
    );
  const crossed = factors.filter((factor) => !nested.includes(factor));
  checkLimit(
    context.limits,
    "modelColumns",
    sizeOf(crossed),
    "random effects of factors that are crossed with the largest",
  );

  const order = [...nested, ...crossed];
  const next = new Map(order.map((factor, i) => [factor, sizeOf(order.slice(0, i))]));
  const hasSlopes = terms.some(({ columns }) => columns.length > 1);
  const sample = hasSlopes ? yield* plain.sample(1000) : undefined;
  const columns = terms.flatMap((term) =>
    term.columns.map(({ times: slot }): RandomColumn => {
      const [levels, first] = [levelsOf(term.factor), next.get(term.factor)!];
      next.set(term.factor, first + levels);
      const isCentred = sample && slot !== undefined && term.columns[0].times === undefined;
      const centre = isCentred ? sumOf(sample.numbers[slot]) / sample.length : 0;
      const value = slot === undefined ? ONE : minus(name(`.z${slot}`), number(centre));
      return { term, predictor: predictorOfSide[term.side], times: slot, centre, value, levels, first };
    }),
  );
  const meetings = columns.map(({ term: { factor }, first, levels }) =>
    columns.map(({ term: { factor: other } }): Meeting => {
      if (factor === other) return { by: factor, effects: new Int32Array(levels).map((_, level) => first + level) };
      const { slot, levels: codes } = pairsOf(factor, other);
      return {
        by: slot,
        effects: codes[Number(factors.indexOf(factor) > factors.indexOf(other))].map((level) => first + level),
      };
    }),
  );
  const entries = meetings.flatMap((own, c) =>
    own.slice(0, c + 1).map(({ effects }, d): Entries => [effects, meetings[d][c].effects]),
  );
  const cholesky = yield* SparseCholesky.withPattern(sizeOf(factors), sizeOf(nested), entries);
  return new RandomDesign(rows, columns, meetings, cholesky);
}
