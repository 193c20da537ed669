import type { Context } from "../../context";
import type { RandomTerm } from "../../design/random-terms";
import { TildefitError } from "../../errors";
import { listOf } from "../../fitted/coefficients";
import type { FittedTerm } from "../../fitted/fit";
import type { Columns } from "../../likelihood/problem";
import { cholesky } from "../../linalg/cholesky";
import { sumOf } from "../../numeric/sums";
import { innerProduct, sandwiched, transposed, type ByColumns, type Lambda, type RandomDesign } from "./random-design";

// The covariance of each random term is ΛΛ', and solvers move the entries θ of the triangle Λ, without bounds. A variance
// of zero, or a correlation of ±1, is then an ordinary minimum at which a column of Λ is zero.

/** The entries of Λ, in units in which a θ of 1 makes a typical level's effect as large as its sampling error. */
export class CovarianceParameters {
  readonly size: number;
  private readonly units: Lambda;

  /** `information` is Z'WZ at the starting values. */
  constructor(
    private readonly design: RandomDesign,
    private readonly information: ByColumns,
  ) {
    const { columns } = design;
    this.units = columns.flatMap(({ term, levels }, row) => {
      const value = Math.sqrt(levels / sumOf(information[row][row].map(Math.abs)));
      if (!Number.isFinite(value)) throw unidentified(term, "one of its columns is zero, or constant, in every row");
      return columns.flatMap((other, column) => (other.term === term && column <= row ? [{ row, column, value }] : []));
    });
    this.size = this.units.length;
  }

  lambda(theta: ArrayLike<number>): Lambda {
    return this.units.map(({ row, column, value }, i) => ({ row, column, value: value * theta[i] }));
  }

  /** A gradient that ends in the entries of Λ as one that ends in θ. */
  gradient(inLambda: Float64Array): Float64Array {
    return inLambda.map((slope, i) => slope * (this.units[i + this.size - inLambda.length]?.value ?? 1));
  }

  /** Uncorrelated effects, each of this θ. */
  diagonal(of: (column: number) => number): Float64Array {
    return Float64Array.from(this.units, ({ row, column }) => (row === column ? of(row) : 0));
  }

  /** By the method of moments: a level's score s, of information B, has the variance B + B²λ². */
  start(scores: Float64Array): Float64Array {
    return this.diagonal((c) => {
      const [own, information] = [this.design.partOf(scores, c), this.information[c][c]];
      const mean = sumOf(information.map(Math.abs)) / information.length;
      const variance = (innerProduct(own, own) - sumOf(information)) / innerProduct(information, information);
      return Math.sqrt(Math.max(variance * mean, 0.25));
    });
  }

  /** The variance that the effects add to a typical row's linear predictor, over that of the row's own sampling error. */
  varianceRatio(theta: ArrayLike<number>, predictor = 0): number {
    const { information, design } = this;
    const own = this.lambda(theta).filter(({ row }) => design.columns[row].predictor === predictor);
    return (
      own.reduce((sum, { row, value }) => sum + value ** 2 * Math.abs(sumOf(information[row][row])), 0) /
      design.rows.count
    );
  }

  /** The expected information on each θ, were the other columns not there. It is never taken as less than at θ = 1. */
  expectedInformation(theta: ArrayLike<number>): Float64Array {
    const [lambda, { units }] = [this.lambda(theta), this];
    return Float64Array.from(units, ({ row, column, value: unit }) => {
      const variance = Math.max(
        unit ** 2,
        lambda.reduce((sum, entry) => sum + (entry.row === row ? entry.value ** 2 : 0), 0),
      );
      let sum = 0;
      for (const information of this.information[row][row])
        sum += (information / (1 + variance * Math.abs(information))) ** 2;
      return (row === column ? 2 : 1) * sum * variance * unit ** 2;
    });
  }

  /** The same covariances, but for any column of Λ whose diagonal entry is below `least`, which becomes zero. */
  withoutSmall(theta: Float64Array, least: number): { theta: Float64Array; zeros: number[] } {
    const size = this.design.columns.length;
    const covariance = new Float64Array(size * size);
    this.units.forEach((a, i) =>
      this.units.forEach((b, j) => a.column === b.column && (covariance[a.row * size + b.row] += theta[i] * theta[j])),
    );
    const { lower, weak } = cholesky(covariance, size, least ** 2, new Float64Array(size).fill(1));
    return {
      theta: Float64Array.from(this.units, ({ row, column }) => lower[row * size + column]),
      zeros: [...theta.keys()].filter((i) => weak.includes(this.units[i].column)),
    };
  }

  /** For each diagonal entry of Λ, the same θ with that entry at most `least`. */
  nearEachBoundary(theta: Float64Array, least: number): Float64Array[] {
    return this.units.flatMap(({ row, column }, i) =>
      row === column ? [Math.abs(theta[i]) > least ? theta.with(i, least) : theta] : [],
    );
  }

  termOf(index: number): RandomTerm {
    return this.design.columns[this.units[index].row].term;
  }
}

export function unidentified({ group, columns }: RandomTerm, cause: string): TildefitError {
  const names = listOf(columns.map(({ name }) => name));
  return new TildefitError("degenerate", `The data cannot identify the variance of ${names} by ${group}: ${cause}.`);
}

/** Normal errors and normal effects add up to one variance, so the effects need rows to spare. */
export function checkResidualVariance({ columns, rows }: RandomDesign): void {
  for (const { term } of columns) {
    const count = term.columns.length * rows.frame.factors[term.factor].levels.length;
    if (count < rows.count) continue;
    throw unidentified(
      term,
      `it has ${count} random effects for ${rows.count} rows, so they cannot be told from the residuals`,
    );
  }
}

/** Λ for the columns as they are and not centred, times `scale`. An entry may be listed in several parts. */
export function uncentred(design: RandomDesign, lambda: Lambda, scale: number): Lambda {
  return design
    .uncentring()
    .flatMap((shift) =>
      lambda.flatMap(({ row, column, value }) =>
        row === shift.column ? [{ row: shift.row, column, value: shift.value * value * scale }] : [],
      ),
    );
}

/** An entry of ΛΛ'. */
export function covarianceIn(lambda: Lambda, c: number, d: number): number {
  const [first, second] = [c, d].map((wanted) => {
    const entries = new Float64Array(lambda.length);
    for (const { row, column, value } of lambda) if (row === wanted) entries[column] += value;
    return entries;
  });
  return innerProduct(first, second);
}

/** The terms as users see them: the covariances of their effects, and those of each level's effects given the data. */
export function fittedTermsOf(
  design: RandomDesign,
  lambda: Lambda,
  inverse: ByColumns,
  dispersion: number,
): FittedTerm[] {
  const { columns } = design;
  const raw = uncentred(design, lambda, Math.sqrt(dispersion));
  const conditional = sandwiched(transposed(raw), inverse);
  return [...new Set(columns.map(({ term }) => term))].map((term) => {
    const own = [...columns.keys()].filter((c) => columns[c].term === term);
    const { predictor } = columns[own[0]];
    return {
      group: term.group,
      predictor,
      firstBlock: columns.slice(0, own[0]).filter((column) => column.predictor === predictor).length,
      names: term.columns.map(({ name }) => name),
      covariance: Float64Array.from(own.flatMap((c) => own.map((d) => covarianceIn(raw, c, d)))),
      rank: own.filter((c) => lambda.some(({ column, value }) => column === c && value !== 0)).length,
      conditional: own.flatMap((c) => own.map((d) => conditional[c][d])),
    };
  });
}

/** Names each variance of zero and each correlation of ±1. */
export function warnOfSingular(terms: readonly FittedTerm[], context: Context): void {
  for (const { group, names, rank } of terms) {
    if (rank === names.length) continue;
    const state =
      rank === 0
        ? `the variance of ${listOf(names)} by ${group} is zero`
        : names.length === 2
          ? `the correlation of ${names.join(" and ")} by ${group} is ±1`
          : `the covariance of ${listOf(names)} by ${group} has rank ${rank}`;
    context.warn("boundary", `The fit is singular: ${state}.`);
  }
}

/** The predictors with Zb added to them. */
export function withEffects<P extends Columns>(predictors: readonly P[], design: RandomDesign, b: Float64Array): P[] {
  const blocks = design.blocks(b);
  return predictors.map((predictor, k) => {
    const own = blocks.filter((_, c) => design.columns[c].predictor === k);
    return own.length > 0 ? { ...predictor, blocks: own.map((block) => ({ ...block, unknown: 0 })) } : predictor;
  });
}
