import type { Design, ModelFrame } from "../../design/model-frame";
import { MOST_CELLS } from "../../design/save";
import { saveNumber, type SavedNumber, type SavedPart } from "../../design/saved-part";
import type { Theta } from "../../families/negative-binomial";
import type { LinearPredictor, Separation } from "../../fitted/fit";
import type { Basis } from "../../likelihood/basis";
import { widthOf, type Combination, type ColumnLayout, type Product } from "../../likelihood/layout";

// A prediction is the same to the last bit only if it is summed from the same shifted and orthogonalised columns as
// before, so those are saved, beside the coefficients that people read.

export const saveNumbers = (values: ArrayLike<number>): SavedNumber[] => Array.from(values, saveNumber);

export const loadNumbers = (saved: SavedPart, length?: number): number[] => saved.list((item) => item.number(), length);

const saveCombination = ({ indices, weights }: Combination): object => ({
  at: [...indices],
  weights: saveNumbers(weights),
});

function loadCombination(saved: SavedPart, width: number): Combination {
  const indices = saved.field("at").list((index) => index.index(width));
  return { indices, weights: loadNumbers(saved.field("weights"), indices.length) };
}

function saveBasis({ layout, columns, inModel, kept }: Basis): object {
  return {
    coded: layout.indicators.map(({ numbers, factors }) => ({ numbers, factors })),
    dense: layout.dense.map(({ numbers, factors, table, centre }) => ({
      numbers,
      factors,
      table: table && saveNumbers(table),
      centre: saveNumber(centre),
    })),
    derived: layout.derived.map(saveCombination),
    columns: columns.map(saveCombination),
    inModel: inModel.map(saveCombination),
    kept,
  };
}

function loadLayout(saved: SavedPart, frame: ModelFrame, design: Design): ColumnLayout {
  // New rows are given values only for the slots that the design reads.
  const used = {
    numbers: new Set(design.columns.flatMap((column) => column.numbers)),
    factors: new Set(design.columns.flatMap((column) => column.factors)),
  };
  const loadProduct = (product: SavedPart): Product & { cells: number } => {
    const [numbers, factors] = (["numbers", "factors"] as const).map((key) =>
      product.field(key).list((slot) => {
        if (!used[key].has(slot.value as number)) throw slot.damaged("one of the design's variables");
        return slot.number();
      }),
    );
    const sizes = factors.map((slot) => frame.factors[slot].levels.length);
    const cells = sizes.reduce((count, size) => count * size, 1);
    if (cells === 0 || cells > MOST_CELLS) throw product.damaged(`a term of 1 to ${MOST_CELLS} cells`);
    return { numbers, factors, sizes, cells };
  };
  let coded = 0;
  const indicators = saved.field("coded").list((block) => {
    const product = loadProduct(block);
    if (product.factors.length === 0 || coded > MOST_CELLS) throw block.damaged("a term of the design's factors");
    return { ...product, first: (coded += product.cells) - product.cells };
  });
  const dense = saved.field("dense").list((column) => {
    const { cells, ...product } = loadProduct(column);
    const table = product.factors.length > 0 ? loadNumbers(column.field("table"), cells) : undefined;
    return { ...product, table, centre: column.field("centre").number() };
  });
  const derived = saved.field("derived").list((column) => loadCombination(column, coded + dense.length));
  return { indicators, dense, derived, firstDense: coded };
}

function loadBasis(saved: SavedPart, frame: ModelFrame, design: Design): Basis {
  const layout = loadLayout(saved, frame, design);
  const width = design.columns.length;
  const columns = saved.field("columns").list((column) => loadCombination(column, widthOf(layout)));
  return {
    layout,
    columns,
    inModel: saved.field("inModel").list((column) => loadCombination(column, width), columns.length),
    kept: saved.field("kept").list((column) => column.index(width)),
  };
}

/** One linear predictor. Its design is saved with the frame. */
export function savePart({ names, natural, offset, basis, undetermined, separation }: LinearPredictor): object {
  return {
    names,
    natural,
    offset,
    basis: saveBasis(basis),
    undetermined: undetermined && saveCombination(undetermined),
    separation: separation && {
      basis: saveBasis(separation.basis),
      undetermined: separation.undetermined && saveCombination(separation.undetermined),
      direction: saveNumbers(separation.direction),
      columns: separation.columns,
      limits: saveNumbers(separation.limits),
    },
  };
}

export function loadPart(saved: SavedPart, frame: ModelFrame, design: Design): LinearPredictor {
  const loadColumns = (owner: SavedPart): Pick<LinearPredictor, "basis" | "undetermined"> => {
    const basis = loadBasis(owner.field("basis"), frame, design);
    const undetermined = owner.optional("undetermined");
    return { basis, undetermined: undetermined && loadCombination(undetermined, widthOf(basis.layout)) };
  };
  const loadSeparation = (separation: SavedPart): Separation => {
    const own = loadColumns(separation);
    const columns = separation.field("columns").list((column) => column.index(design.columns.length));
    const direction = Float64Array.from(loadNumbers(separation.field("direction"), own.basis.columns.length));
    return { ...own, direction, columns, limits: loadNumbers(separation.field("limits"), columns.length) };
  };
  const [offset, separation] = [saved.optional("offset"), saved.optional("separation")];
  if (offset && offset.value !== design.offset) throw offset.damaged("the design's offset");
  return {
    design,
    names: saved.field("names").texts(design.columns.length),
    natural: saved.optional("natural")?.flag(),
    offset: offset?.number(),
    ...loadColumns(saved),
    separation: separation && loadSeparation(separation),
  };
}

export const loadTheta = (theta: SavedPart): Theta => ({
  estimate: theta.field("estimate").number(),
  stdError: theta.field("stdError").number(),
});
