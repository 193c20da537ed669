import type { Chunk, Design, ModelColumn, ModelFrame } from "../design/model-frame";
import { TildefitError } from "../errors";
import { memoized } from "../memo";
import {
  cellCount,
  combine,
  widthOf,
  type ColumnLayout,
  type Combination,
  type DenseColumn,
  type IndicatorBlock,
} from "./layout";

/**
 * The working columns of a design. They span what its model matrix spans, but are shifted and, where need be,
 * orthogonalised, so that X'WX keeps its digits. Solvers work in these coordinates; users see the model's.
 */
export interface Basis {
  readonly layout: ColumnLayout;
  /** Each working column in terms of the layout's. */
  readonly columns: readonly Combination[];
  /** Each working column in terms of the model's: the column `kept[k]`, less some of those before it. */
  readonly inModel: readonly Combination[];
  readonly kept: readonly number[];
}

const ONE = [1];
const unit = (index: number): Combination => ({ indices: [index], weights: ONE });

/** The design of a parameter that is the same in every row. */
export const constantDesign: Design = {
  columns: [{ name: "(Intercept)", term: 0, numbers: [], factors: [], cells: [0], weights: [1] }],
  termLabels: [],
  intercept: true,
};

/** The design whose columns are the first `count` slots of numbers. */
export function designOfSlots(count: number): Design {
  const [ones] = constantDesign.columns;
  const columns = Array.from({ length: count }, (_, slot) => ({ ...ones, name: "", term: 1, numbers: [slot] }));
  return { columns, termLabels: [], intercept: false };
}

/** Whether a layout's first dense column is all ones. */
export function leadsWithOnes({ dense }: ColumnLayout): boolean {
  return dense[0]?.numbers.length === 0 && dense[0].factors.length === 0;
}

/** Whether a layout is a single column of ones. */
export const isConstant = (layout: ColumnLayout): boolean => widthOf(layout) === 1 && leadsWithOnes(layout);

/** A term with no more columns than this is cheaper as dense columns than as codes. */
const FEW_COLUMNS = 2;

const unshiftedBases = new WeakMap<Design, Basis>();

/** Lays a design out for passes. */
export function basisOf(design: Design, frame: Pick<ModelFrame, "factors">): Basis {
  let basis = unshiftedBases.get(design);
  if (!basis) unshiftedBases.set(design, (basis = laidOut(design, frame)));
  return basis;
}

/** The same, with those columns shifted that lie far from zero in some of the rows. */
export function centredBasisOf(design: Design, frame: Pick<ModelFrame, "factors">, sample: Chunk): Basis {
  const basis = basisOf(design, frame);
  const centres: number[] = [];
  for (const column of design.columns) centres.push(centreOf(column, design.intercept, sample));
  return centres.some(Boolean) ? shifted(basis, centres) : basis;
}

/** The basis with an amount taken from each of its columns, which the intercept makes up for. */
export function shifted({ layout, columns, inModel, kept }: Basis, centres: readonly number[]): Basis {
  const { indicators, derived, firstDense } = layout;
  const dense = [...layout.dense];
  const moved = centres.map((centre, j) => {
    if (centre === 0) return inModel[j];
    const { numbers, factors, sizes, table } = dense[columns[j].indices[0] - firstDense];
    dense[columns[j].indices[0] - firstDense] = { numbers, factors, sizes, table, centre };
    return { indices: [0, j], weights: [-centre, 1] };
  });
  return { layout: { indicators, dense, derived, firstDense }, columns, inModel: moved, kept };
}

const keyOf = ({ numbers, factors }: ModelColumn): string => `${numbers.join()};${factors.join()}`;
const sizesOf = ({ factors }: ModelColumn, frame: Pick<ModelFrame, "factors">): number[] =>
  factors.map((slot) => frame.factors[slot].levels.length);

function denseColumn(column: ModelColumn, frame: Pick<ModelFrame, "factors">): DenseColumn {
  const { numbers, factors, cells, weights } = column;
  const sizes = sizesOf(column, frame);
  const table =
    factors.length > 0 ? [...combine([{ indices: cells, weights }], [1], cellCount({ factors, sizes }))] : undefined;
  return { numbers, factors, sizes, table, centre: 0 };
}

function laidOut(design: Design, frame: Pick<ModelFrame, "factors">): Basis {
  const indicators = new Map<string, IndicatorBlock>();
  const seen = new Map<string, number>();
  let firstDense = 0;
  for (const column of design.columns) {
    if (column.factors.length === 0) continue;
    const key = keyOf(column);
    seen.set(key, (seen.get(key) ?? 0) + 1);
    if (seen.get(key) !== FEW_COLUMNS + 1) continue;
    const { numbers, factors } = column;
    const sizes = sizesOf(column, frame);
    const cells = cellCount({ factors, sizes });
    indicators.set(key, { numbers, factors, sizes, first: firstDense, cells });
    firstDense += cells;
  }

  const dense: DenseColumn[] = [];
  const columns: Combination[] = [];
  const inModel: Combination[] = [];
  for (const column of design.columns) {
    const { factors, cells, weights } = column;
    const indicator = factors.length > 0 && indicators.get(keyOf(column));
    inModel.push(unit(columns.length));
    if (indicator) columns.push({ indices: cells.map((cell) => indicator.first + cell), weights });
    else columns.push(unit(firstDense + dense.push(denseColumn(column, frame)) - 1));
  }
  const layout = { indicators: [...indicators.values()], dense, derived: [], firstDense };
  return { layout, columns, inModel, kept: columns.map((_, j) => j) };
}

/**
 * What to take from a column: a typical value if its values lie close together far from zero, as dates do, since they
 * would lose their differences when squared. That needs an intercept to make up for it. It changes no estimate, and
 * where the sample misleads, the search for the rank orthogonalises the column on all the rows.
 */
function centreOf({ name, numbers, factors }: ModelColumn, hasIntercept: boolean, sample: Chunk): number {
  if (numbers.length === 0) return 0;
  let low = Infinity, high = -Infinity, middle = 0; // prettier-ignore
  const probes = Math.min(sample.length, 64);
  for (let probe = 0; probe < probes; probe++) {
    // Multiples of the golden ratio spread evenly, and fall in with no period of the rows.
    const row = probes === sample.length ? probe : Math.floor(((probe * 0.6180339887498949) % 1) * sample.length);
    let value = 1;
    for (let i = 0; i < numbers.length; i++) value *= sample.numbers[numbers[i]][row];
    if (2 * probe <= probes) middle = value;
    if (value < low) low = value;
    if (value > high) high = value;
  }
  checkSquarable(name, Math.max(-low, high));
  return hasIntercept && factors.length === 0 && high > low && Math.abs(middle) > 2 * (high - low) ? middle : 0;
}

/** Refuses values whose squares would overflow, or would vanish and pass for zeros. */
export function checkSquarable(name: string, size: number): void {
  if (!(size > 1e150 || (size > 0 && size < 1e-150))) return;
  throw new TildefitError(
    "bad-data",
    `${name} has values near ${size.toPrecision(1)}, too ${size > 1 ? "large" : "small"} to square. Rescale it.`,
  );
}

export const constantBasis: Basis = basisOf(constantDesign, { factors: [] });

/** Working coefficients as those of the model's `width` columns, with 0 for a column that was not kept. */
export function toModel(basis: Basis, working: ArrayLike<number>, width: number): Float64Array {
  return combine(basis.inModel, working, width);
}

/** The working coefficients that give these coefficients of the kept model columns. */
export function toWorking({ inModel, kept }: Basis, coefficients: ArrayLike<number>): Float64Array {
  const rest = Float64Array.from(coefficients);
  const working = new Float64Array(kept.length);
  for (let k = kept.length - 1; k >= 0; k--) {
    const amount = (working[k] = rest[kept[k]]);
    inModel[k].indices.forEach((j, i) => (rest[j] -= amount * inModel[k].weights[i]));
  }
  return working;
}

/** Σ amounts[k] * (working column k), as an amount of each of the layout's columns but the derived ones. */
export function underived({ layout, columns }: Basis, amounts: ArrayLike<number>): Float64Array {
  const all = combine(columns, amounts, widthOf(layout));
  if (layout.derived.length === 0) return all;
  const plain = layout.firstDense + layout.dense.length;
  layout.derived.forEach(({ indices, weights }, k) => {
    const amount = all[plain + k];
    for (let i = 0; i < indices.length && amount !== 0; i++) all[indices[i]] += amount * weights[i];
  });
  return all.subarray(0, plain);
}

const trimmedBasis = memoized((basis: Basis): Basis => {
  const { layout, columns } = basis;
  const { firstDense, dense, derived } = layout;
  const used = new Set([...columns, ...derived].flatMap(({ indices }) => indices));
  const kept = Int32Array.from(used)
    .filter((i) => i >= firstDense && i < firstDense + dense.length)
    .sort();
  const places = new Map(Array.from(kept, (i, k) => [i, firstDense + k]));
  const placeOf = (i: number): number => (i < firstDense ? i : (places.get(i) ?? i - dense.length + kept.length));
  const moved = ({ indices, weights }: Combination): Combination => ({
    indices: indices.map(placeOf),
    weights,
  });
  return {
    ...basis,
    layout: { ...layout, dense: Array.from(kept, (i) => dense[i - firstDense]), derived: derived.map(moved) },
    columns: columns.map(moved),
  };
});

/** The same working columns. If much of the layout is aliased, it is cut to the dense columns that they use. */
export function trimmed(basis: Basis): Basis {
  const count = basis.columns.length;
  return count > 0 && basis.layout.dense.length > count + 16 ? trimmedBasis(basis) : basis;
}
