import { countSteps } from "../deadline";
import { TildefitError } from "../errors";
import { cholesky, choleskyInAnyOrder, regressionOf, type Cholesky } from "../linalg/cholesky";
import { sumOf } from "../numeric/sums";
import type { Expr } from "../parser/expr";
import { mapTask, type Task } from "../task";
import { leadsWithOnes, underived, type Basis } from "./basis";
import { combine, sparse, widthOf, type Combination } from "./layout";
import { passOf, type Rows, type RowVariables } from "./pass";

/** X'WX holds squares, so these are the squares of 1e-11 and 1e-7. */
const ALIASED = 1e-22;
const NEARLY_COLLINEAR = 1e-14;
/** A pivot below this share of its diagonal entry has lost too many digits to be trusted. */
export const UNRESOLVED = 1e-5;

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
  function evaluate(basis: Basis): Task<Normal> {
    const totals = [
      { of: weight, left: basis, right: basis },
      { of: weighted, left: basis },
      { of: weight },
      { of: value },
    ];
    return mapTask(rows.total(passOf(totals, variables)), (sums) => {
      return { gram: sums[0], products: sums[1], weight: sums[2][0], value: sums[3][0] };
    });
  }
  const width = full.columns.length;
  const panel = panelWidth(full, rows.count);
  const found: Findings = { width, squares: [], centred: [], aliases: [] };
  let basis = withColumns({ layout: full.layout, columns: [], inModel: [], kept: [] }, full, 0, panel);
  for (let from = 0; ; from += panel) {
    const first = yield* evaluate(basis);
    if (!Number.isFinite(first.weight + first.value + sumOf(first.products))) return undefined;
    if (!Number.isFinite(sumOf(first.gram))) throw unsquarable();
    noteSquares(found, basis, first.gram);
    const rank = yield* resolveRank(basis, first, found, evaluate);
    if (from + panel >= width)
      return Object.assign(rank, { aliases: apart(found.aliases, width), squares: found.squares });
    basis = withColumns(rank.basis, full, from + panel, from + 2 * panel);
  }
}

/** What is known so far of the model's `width` columns. */
interface Findings {
  readonly width: number;
  readonly squares: number[];
  readonly centred: number[];
  readonly aliases: Alias[];
}

function noteSquares(found: Findings, basis: Basis, gram: Float64Array): void {
  const { squares, centred } = columnSquares(basis, gram);
  for (let k = 0; k < basis.kept.length; k++) {
    found.squares[basis.kept[k]] ??= squares[k];
    found.centred[basis.kept[k]] ??= centred[k];
  }
}

/**
 * How many columns to take at a time. With far more dense columns than rows most are aliased, and dropping them a panel
 * at a time costs rows² × columns, not columns³.
 */
function panelWidth({ layout, columns }: Basis, rows: number): number {
  const panel = Math.max(32, rows, layout.firstDense);
  return layout.dense.length > 2 * panel && layout.derived.length === 0 ? panel : columns.length;
}

/** `basis`, and after it the columns of `full` from `from` up to `to`. */
function withColumns(basis: Basis, full: Basis, from: number, to: number): Basis {
  if (to - from >= full.columns.length) return full;
  return {
    layout: basis.layout,
    columns: [...basis.columns, ...full.columns.slice(from, to)],
    inModel: [...basis.inModel, ...full.inModel.slice(from, to)],
    kept: [...basis.kept, ...full.kept.slice(from, to)],
  };
}

function unsquarable(): TildefitError {
  return new TildefitError("bad-data", "A column of the model is too large or too small to square. Rescale it.");
}

/**
 * Finds the aliased columns from left to right. X'WX cannot tell a small pivot from none, so such a column is replaced
 * by its residual from the earlier ones, formed row by row, and X'WX is taken again. This is Gram-Schmidt with
 * reorthogonalisation: as accurate as QR, made of totals that add up, and a single pass for most designs.
 */
function* resolveRank(
  start: Basis,
  first: Normal,
  { width, squares, centred, aliases }: Findings,
  evaluate: (basis: Basis) => Task<Normal>,
): Task<Omit<Rank, "aliases" | "squares">> {
  let basis = start;
  let normal = first;
  const isNothing = (square: number, k: number): boolean => square <= ALIASED * squares[basis.kept[k]];

  for (let round = 0; round < 8 * width + 1; round++) {
    const { gram } = normal;
    const size = basis.kept.length;
    const empty: number[] = [];
    for (let k = 0; k < size; k++) if (isNothing(gram[k * size + k], k)) empty.push(k);
    if (empty.length > 0) {
      const found = empty.map((k) => {
        const column = basis.kept[k];
        const tolerance =
          (1e-6 * Math.sqrt(centred[column]) + 1e-9 * Math.sqrt(squares[column])) / Math.sqrt(first.weight);
        const amounts = new Float64Array(k + 1).fill(1 / (tolerance || 1e-12), k);
        return { column, inModel: basis.inModel[k], inLayout: sparse(underived(basis, amounts)) };
      });
      aliases.push(...found);
      [basis, normal] = without(basis, normal, found, width);
      continue;
    }

    // If every pivot is large in one order of the columns, none is near the threshold in any other.
    let factor = choleskyInAnyOrder(gram, size, UNRESOLVED);
    const isSound = (): boolean => factor.weak.length === 0 && !factor.pivots.some(isNothing);
    if (factor.order && !isSound()) factor = cholesky(gram, size, UNRESOLVED);
    if (isSound()) {
      const nearlyCollinear = basis.kept.filter((column, k) => factor.pivots[k] < NEARLY_COLLINEAR * centred[column]);
      return { basis, nearlyCollinear, normal, factor };
    }
    // A pivot of mere rounding that was not passed over has spoilt the regressions of the columns after it.
    const noise = factor.pivots.findIndex((pivot, k) => isNothing(pivot, k) && !factor.weak.includes(k));
    basis = withResiduals(
      basis,
      factor,
      noise < 0 ? factor.weak : [...factor.weak.filter((k) => k < noise), noise],
      width,
    );
    normal = yield* evaluate(basis);
  }
  throw unsquarable();
}

/** Each column's weighted sum of squares about zero, and about its mean if the first column is constant. */
export function columnSquares(
  { inModel, layout }: Basis,
  gram: Float64Array,
): { squares: number[]; centred: number[] } {
  const size = inModel.length;
  const hasIntercept = leadsWithOnes(layout);
  const squares: number[] = [];
  const centred: number[] = [];
  for (let j = 0; j < size; j++) {
    const centre = inModel[j].indices.length > 1 ? -inModel[j].weights[0] : 0;
    squares.push(gram[j * size + j] + 2 * centre * gram[j] + centre * centre * gram[0]);
    centred.push(Math.max(0, gram[j * size + j] - (hasIntercept ? gram[j] ** 2 / gram[0] : 0)));
  }
  return { squares, centred };
}

/** Replaces each troubled working column by its residual from the earlier ones. */
export function withResiduals(basis: Basis, factor: Cholesky, troubled: readonly number[], width: number): Basis {
  const [columns, inModel, derived] = [[...basis.columns], [...basis.inModel], [...basis.layout.derived]];
  const firstDerived = widthOf(basis.layout) - derived.length;
  for (const k of troubled) {
    countSteps(width);
    const amounts = [...regressionOf(factor, k).map((coefficient) => -coefficient), 1];
    const [own] = columns[k].indices;
    const index = own >= firstDerived ? own : firstDerived + derived.length;
    derived[index - firstDerived] = sparse(underived(basis, amounts));
    inModel[k] = sparse(combine(basis.inModel, amounts, width));
    columns[k] = { indices: [index], weights: [1] };
  }
  return { ...basis, layout: { ...basis.layout, derived }, columns, inModel };
}

/** The basis and its normal equations without some aliased columns. */
function without(basis: Basis, normal: Normal, aliases: readonly Alias[], width: number): [Basis, Normal] {
  const byColumn = new Map(aliases.map((alias) => [alias.column, alias.inModel]));
  const rest = [...basis.kept.keys()].filter((k) => !byColumn.has(basis.kept[k]));
  const firstDerived = widthOf(basis.layout) - basis.layout.derived.length;
  const derived: Combination[] = [];
  const columns = rest.map((k) => {
    const [own] = basis.columns[k].indices;
    if (!(own >= firstDerived)) return basis.columns[k];
    return { indices: [firstDerived + derived.push(basis.layout.derived[own - firstDerived]) - 1], weights: [1] };
  });
  const size = basis.kept.length;
  const gram = new Float64Array(rest.length ** 2);
  rest.forEach((row, i) => {
    for (let j = 0; j < rest.length; j++) gram[i * rest.length + j] = normal.gram[row * size + rest[j]];
  });
  const inModel = rest.map((k) => restated(basis.inModel[k], byColumn, width));
  return [
    { layout: { ...basis.layout, derived }, columns, inModel, kept: rest.map((k) => basis.kept[k]) },
    { ...normal, gram, products: Float64Array.from(rest, (k) => normal.products[k]) },
  ];
}

/** A combination of model columns, with each aliased one other than `own` said in terms of the earlier ones. */
function restated(
  combination: Combination,
  aliases: ReadonlyMap<number, Combination>,
  width: number,
  own = -1,
): Combination {
  const last = combination.indices.findLastIndex((column) => column !== own && aliases.has(column));
  if (last < 0) return combination;
  const alias = aliases.get(combination.indices[last]) as Combination;
  return restated(sparse(combine([combination, alias], [1, -combination.weights[last]], width)), aliases, width, own);
}

/** The aliases in order, none of them in terms of another. */
function apart(aliases: Alias[], width: number): Alias[] {
  if (aliases.length < 2) return aliases;
  const byColumn = new Map(aliases.map((alias) => [alias.column, alias.inModel]));
  const sorted = aliases.toSorted((a, b) => a.column - b.column);
  return sorted.map((alias) => ({ ...alias, inModel: restated(alias.inModel, byColumn, width, alias.column) }));
}
