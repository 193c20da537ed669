import type { Design, ModelColumn, ModelFrame } from "../../design/model-frame";
import { MOST_CELLS } from "../../design/save";
import type { SavedPart } from "../../design/saved-part";
import type { LinearPredictor } from "../../fitted/fit";
import { basisOf, shifted, underived, type Basis } from "../../likelihood/basis";
import {
  cellCount,
  combine,
  sparse,
  widthOf,
  type ColumnLayout,
  type Combination,
  type DenseColumn,
  type Product,
} from "../../likelihood/layout";
import { loadNumbers, saveNumbers } from "./parts";

// A prediction keeps its digits only if it is summed from the centred and orthogonalised columns that were fitted. They
// are saved in terms of the design, and laid out afresh on loading.

/** The working columns of a linear predictor, and what marks the rows that they cannot predict. */
export type WorkingColumns = Pick<LinearPredictor, "basis" | "undetermined">;

/** A product of numbers, times a weight for each cell of some factors. With neither, it is a constant. */
type ByCell = Omit<ModelColumn, "name" | "term">;

type Frame = Pick<ModelFrame, "factors">;

const keyOf = ({ numbers, factors }: Pick<ByCell, "numbers" | "factors">): string => `${numbers};${factors}`;

const isSame = (a: Combination, b?: Combination): boolean =>
  `${a.indices};${a.weights}` === `${b?.indices};${b?.weights}`;

const saveCombination = ({ indices, weights }: Combination): object => ({
  columns: indices,
  weights: saveNumbers(weights),
});

function loadCombination(saved: SavedPart, width: number): Combination {
  const indices = saved.field("columns").list((index) => index.index(width));
  return { indices, weights: loadNumbers(saved.field("weights"), indices.length) };
}

/** The model column that each of a layout's dense columns is, but for its centre, if it is one. */
function modelColumnsOf({ dense }: ColumnLayout, { layout, columns }: Basis): (number | undefined)[] {
  const byValues = new Map<string, number[]>();
  const alike = (column: DenseColumn): number[] => {
    const key = `${keyOf(column)};${column.table}`;
    return byValues.get(key) ?? byValues.set(key, []).get(key)!;
  };
  columns.forEach(({ indices: [index] }, j) => {
    if (index >= layout.firstDense) alike(layout.dense[index - layout.firstDense]).push(j);
  });
  return dense.map((column) => alike(column).shift());
}

/** A combination of a layout's columns, as one of the centred model columns and of the cells of their terms. */
function saveSum(sum: Combination, layout: ColumnLayout, owners: readonly (number | undefined)[]): object {
  const { indicators, dense, firstDense } = layout;
  const amounts = combine([sum], [1], widthOf(layout));
  const byCell: ByCell[] = [];
  const addCells = ({ numbers, factors }: Pick<ByCell, "numbers" | "factors">, values: ArrayLike<number>): void => {
    const { indices: cells, weights } = sparse(Float64Array.from(values));
    if (cells.length > 0) byCell.push({ numbers, factors, cells, weights });
  };
  for (const block of indicators) addCells(block, amounts.subarray(block.first, block.first + block.cells));
  const [indices, weights]: number[][] = [[], []];
  dense.forEach((column, d) => {
    const [amount, owner] = [amounts[firstDense + d], owners[d]];
    if (amount === 0) return;
    if (owner !== undefined) return void (indices.push(owner), weights.push(amount));
    addCells(
      column,
      (column.table ?? [1]).map((value) => amount * value),
    );
    addCells({ numbers: [], factors: [] }, [-amount * column.centre]);
  });
  return {
    ...saveCombination({ indices, weights }),
    byCell: byCell.map((part) => ({ ...part, weights: saveNumbers(part.weights) })),
  };
}

export function saveWorkingColumns({ basis, undetermined }: WorkingColumns, design: Design, frame: Frame): object {
  const { layout, columns, inModel, kept } = basis;
  const unshifted = basisOf(design, frame);
  const owners = modelColumnsOf(layout, unshifted);
  const centres = design.columns.map(() => 0);
  owners.forEach((j, d) => j !== undefined && (centres[j] = layout.dense[d].centre));
  const centred = shifted(unshifted, centres);
  const sumOf = (combination: Combination): object => saveSum(combination, layout, owners);
  const isLaidOutAlike = layout.firstDense === unshifted.layout.firstDense;
  const isCentredColumn = (k: number): boolean => {
    const { indices, weights } = columns[k];
    if (indices.length === 1 && indices[0] >= layout.firstDense)
      return weights[0] === 1 && k < kept.length && owners[indices[0] - layout.firstDense] === kept[k];
    return isLaidOutAlike && isSame(columns[k], centred.columns[kept[k]]);
  };
  const residuals = [...columns.keys()]
    .filter((k) => !isCentredColumn(k) || !isSame(inModel[k], centred.inModel[kept[k]]))
    // The order in which they are added up decides the last bit.
    .sort((k, l) => columns[k].indices[0] - columns[l].indices[0])
    .map((k) => ({
      position: k,
      sum: sumOf(sparse(underived({ ...basis, columns: [columns[k]] }, [1]))),
      inModel: saveCombination(inModel[k]),
    }));
  return {
    basis: { size: columns.length, kept, centres: centres.some(Boolean) ? centres : undefined, residuals },
    undetermined: undetermined && sumOf(undetermined),
  };
}

/** The slots of a saved product. New rows are given values only for those that the design reads, and for the `coded` factors of blocks. */
export function productReader(
  design: Design,
  frame: Frame,
  coded: readonly number[] = [],
): (saved: SavedPart) => Product & { cells: number } {
  const used = {
    numbers: new Set(design.columns.flatMap((column) => column.numbers)),
    factors: new Set([...design.columns.flatMap((column) => column.factors), ...coded]),
  };
  return (saved) => {
    const [numbers, factors] = (["numbers", "factors"] as const).map((key) =>
      saved.field(key).list((slot) => {
        if (!used[key].has(slot.value as number)) throw slot.damaged("one of the design's variables");
        return slot.number();
      }),
    );
    const sizes = factors.map((slot) => frame.factors[slot].levels.length);
    const cells = cellCount({ factors, sizes });
    if (cells === 0 || cells > MOST_CELLS) throw saved.damaged(`a term of 1 to ${MOST_CELLS} cells`);
    return { numbers, factors, sizes, cells };
  };
}

function loadCentred(saved: SavedPart | undefined, design: Design, frame: Frame): Basis {
  const centres = saved?.list((centre, j) => {
    if (centre.value !== 0 && design.columns[j].factors.length > 0) throw centre.damaged("0 for a factor's column");
    return centre.number();
  }, design.columns.length);
  return centres ? shifted(basisOf(design, frame), centres) : basisOf(design, frame);
}

export function loadWorkingColumns(
  owner: SavedPart,
  design: Design,
  frame: Frame,
  coded?: readonly number[],
): WorkingColumns {
  const saved = owner.field("basis");
  const width = design.columns.length;
  const centred = loadCentred(saved.optional("centres"), design, frame);
  const { indicators, firstDense } = centred.layout;
  const dense = [...centred.layout.dense];
  const loadProduct = productReader(design, frame, coded);

  const loadCells = (part: SavedPart): Combination => {
    const { cells: count, ...product } = loadProduct(part);
    const cells = part.field("cells").list((cell) => cell.index(count));
    const weights = loadNumbers(part.field("weights"), cells.length);
    const block = indicators.find((known) => keyOf(known) === keyOf(product));
    if (block) return { indices: cells.map((cell) => block.first + cell), weights };
    const values = [...combine([{ indices: cells, weights }], [1], count)];
    const table = product.factors.length > 0 ? values : undefined;
    return { indices: [firstDense + dense.push({ ...product, table, centre: 0 }) - 1], weights: table ? [1] : values };
  };
  const loadSum = (sum: SavedPart): Combination => {
    const { indices, weights } = loadCombination(sum, width);
    const byCell = sum.field("byCell").list(loadCells);
    const parts = [...indices.map((j) => centred.columns[j]), ...byCell];
    return sparse(combine(parts, [...weights, ...byCell.map(() => 1)], firstDense + dense.length));
  };

  const kept = saved.field("kept").list((column) => column.index(width));
  const residuals = saved.field("residuals").list((residual) => residual);
  const size = saved.field("size").index(kept.length + residuals.length + 1);
  const sums = residuals.map((residual) => loadSum(residual.field("sum")));
  const undetermined = owner.optional("undetermined") && loadSum(owner.field("undetermined"));
  const [columns, inModel] = [centred.columns, centred.inModel].map((all) => kept.map((j) => all[j]));
  const derived: Combination[] = [];
  residuals.forEach((residual, i) => {
    const [k, sum] = [residual.field("position").index(size), sums[i]];
    const isOneColumn = sum.weights.length === 1 && sum.weights[0] === 1;
    columns[k] = isOneColumn ? sum : { indices: [firstDense + dense.length + derived.push(sum) - 1], weights: [1] };
    inModel[k] = loadCombination(residual.field("inModel"), width);
  });
  if (Object.keys(columns).length !== size) throw saved.field("size").damaged("the number of working columns");
  return { basis: { layout: { indicators, dense, derived, firstDense }, columns, inModel, kept }, undetermined };
}
