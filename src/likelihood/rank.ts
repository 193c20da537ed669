import { TildefitError } from "../errors";
import { cholesky, regressionOf, type Cholesky } from "../numeric/cholesky";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";
import { underived, type Basis } from "./basis";
import { combine, sparse, widthOf, type Combination } from "./layout";
import type { Rows, RowVariables } from "./pass";

/** X'WX holds squares, so these are the squares of 1e-11 and 1e-7. */
const ALIASED = 1e-22;
const NEARLY_COLLINEAR = 1e-14;
/** A pivot below this share of its diagonal entry has lost too many digits to be trusted. */
const UNRESOLVED = 1e-5;

/** A model column that the earlier ones determine. */
export interface Alias {
  readonly column: number;
  /** The combination of model columns that is zero in every row, with a 1 for this column. */
  readonly inModel: Combination;
  /** The same in terms of the layout, scaled so that rounding cannot take it near 1. */
  readonly inLayout: Combination;
}

export interface Rank {
  /** Of full rank, and well conditioned. */
  readonly basis: Basis;
  readonly aliases: readonly Alias[];
  /** Model columns that were kept, though the earlier ones leave next to nothing of them. */
  readonly nearlyCollinear: readonly number[];
  /** Each model column's weighted sum of squares. */
  readonly squares: readonly number[];
  /** The normal equations in `basis`, and the factor of their X'WX. */
  readonly normal: Normal;
  readonly factor: Cholesky;
}

/** The normal equations in some basis. */
export interface Normal {
  /** X'WX */
  readonly gram: Float64Array;
  /** X'Wz */
  readonly products: Float64Array;
  /** ΣW */
  readonly weight: number;
  readonly value: number;
}

/** A weighted least-squares problem: each row's weight W, and W times its response. */
export interface LeastSquares {
  readonly weight: Expr;
  readonly weighted: Expr;
  /** One more sum to take on the way. */
  readonly value?: Expr;
}

/** The rank of `full` and its normal equations, or nothing if a weight or a response is not finite. */
export function* leastSquares(
  rows: Rows,
  full: Basis,
  problem: LeastSquares,
  variables: RowVariables = {},
): Task<Rank | undefined> {
  const { weight, weighted, value = weight } = problem;
  function* evaluate(basis: Basis): Task<Normal> {
    const totals = [
      { of: weight, left: basis, right: basis },
      { of: weighted, left: basis },
      { of: weight },
      { of: value },
    ];
    const [gram, products, total, extra] = yield* rows.total({ ...variables, totals });
    return { gram, products, weight: total[0], value: extra[0] };
  }
  const first = yield* evaluate(full);
  if (!Number.isFinite(first.weight + first.value) || !first.products.every(Number.isFinite)) return undefined;
  if (!first.gram.every(Number.isFinite)) throw unsquarable();
  return yield* resolveRank(full, first, evaluate);
}

function unsquarable(): TildefitError {
  return new TildefitError("bad-data", "A column of the model is too large or too small to square. Rescale it.");
}

/**
 * Finds the aliased columns from left to right. X'WX cannot tell a small pivot from none, so such a column is replaced
 * by its residual from the earlier ones, formed row by row, and X'WX is taken again. This is Gram-Schmidt with
 * reorthogonalisation: as accurate as QR, made of totals that add up, and a single pass for most designs.
 */
function* resolveRank(full: Basis, first: Normal, evaluate: (basis: Basis) => Task<Normal>): Task<Rank> {
  let [basis, normal] = [full, first];
  const width = full.columns.length;
  const { squares, centred } = columnSquares(full, normal.gram);
  const aliases: Alias[] = [];

  for (let round = 0; round < 4 * width + 1; round++) {
    const gram = normal.gram;
    const size = basis.columns.length;
    const factor = cholesky(gram, size, UNRESOLVED);
    const { kept } = basis;
    const isAliased = (k: number): boolean =>
      Math.max(factor.pivots[k], 1e-8 * gram[k * size + k]) <= ALIASED * squares[kept[k]];
    const dropped = new Set(kept.map((_, k) => k).filter(isAliased));
    if (dropped.size === 0 && factor.weak.length === 0) {
      const nearlyCollinear = kept.filter((column, k) => factor.pivots[k] < NEARLY_COLLINEAR * centred[column]);
      return { basis, aliases: aliases.sort((a, b) => a.column - b.column), nearlyCollinear, squares, normal, factor };
    }
    if (dropped.size === 0) {
      basis = withResiduals(basis, factor, width);
      normal = yield* evaluate(basis);
      continue;
    }
    // What is left of an aliased column is rounding, which must not serve to explain a later one.
    const noise = [...dropped].find((k) => !factor.weak.includes(k)) ?? size;
    for (const k of dropped) {
      if (k > noise && gram[k * size + k] > ALIASED * squares[kept[k]]) dropped.delete(k);
      else {
        const tolerance =
          (1e-6 * Math.sqrt(centred[kept[k]]) + 1e-9 * Math.sqrt(squares[kept[k]])) / Math.sqrt(first.weight);
        const amounts = residualOf(factor, k, k <= noise);
        const inLayout = underived(
          basis,
          amounts.map((amount) => amount / (tolerance || 1e-12)),
        );
        aliases.push({ column: kept[k], inModel: sparse(combine(basis.inModel, amounts, width)), inLayout });
      }
    }
    const rest = kept.map((_, k) => k).filter((k) => !dropped.has(k));
    basis = keeping(basis, rest);
    const { products } = normal;
    normal = {
      ...normal,
      products: Float64Array.from(rest, (k) => products[k]),
      gram: new Float64Array(rest.length ** 2).map(
        (_, i) => gram[rest[Math.floor(i / rest.length)] * size + rest[i % rest.length]],
      ),
    };
  }
  throw unsquarable();
}

/** Each column's weighted sum of squares about zero, and about its mean if the first column is constant. */
function columnSquares({ inModel, layout }: Basis, gram: Float64Array): { squares: number[]; centred: number[] } {
  const size = inModel.length;
  const hasIntercept = layout.dense[0]?.numbers.length === 0 && layout.dense[0].factors.length === 0;
  const squares = inModel.map(({ at, weights }, j) => {
    const centre = at.length > 1 ? -weights[0] : 0;
    return gram[j * size + j] + 2 * centre * gram[j] + centre * centre * gram[0];
  });
  const centred = inModel.map((_, j) => Math.max(0, gram[j * size + j] - (hasIntercept ? gram[j] ** 2 / gram[0] : 0)));
  return { squares, centred };
}

/** Working column k less its regression on the earlier ones, as amounts of the working columns up to k. */
function residualOf(factor: Cholesky, k: number, regress = true): Float64Array {
  const amounts = new Float64Array(k + 1);
  if (regress) regressionOf(factor, k).forEach((coefficient, j) => (amounts[j] = -coefficient));
  amounts[k] = 1;
  return amounts;
}

function withResiduals(basis: Basis, factor: Cholesky, width: number): Basis {
  const [columns, inModel, derived] = [[...basis.columns], [...basis.inModel], [...basis.layout.derived]];
  const firstDerived = widthOf(basis.layout) - derived.length;
  for (const k of factor.weak) {
    const amounts = residualOf(factor, k);
    const [own] = columns[k].at;
    const index = own >= firstDerived ? own : firstDerived + derived.length;
    derived[index - firstDerived] = underived(basis, amounts);
    inModel[k] = sparse(combine(basis.inModel, amounts, width));
    columns[k] = { at: [index], weights: [1] };
  }
  return { ...basis, layout: { ...basis.layout, derived }, columns, inModel };
}

/** Some of the working columns, and no derived column that they do not need. */
function keeping(basis: Basis, indices: readonly number[]): Basis {
  const firstDerived = widthOf(basis.layout) - basis.layout.derived.length;
  const derived: Combination[] = [];
  const columns = indices.map((k) => {
    const [own] = basis.columns[k].at;
    if (!(own >= firstDerived)) return basis.columns[k];
    return { at: [firstDerived + derived.push(basis.layout.derived[own - firstDerived]) - 1], weights: [1] };
  });
  const [inModel, kept] = [indices.map((k) => basis.inModel[k]), indices.map((k) => basis.kept[k])];
  return { layout: { ...basis.layout, derived }, columns, inModel, kept };
}
