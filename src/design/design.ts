import type { Context } from "../context";
import { TildefitError } from "../errors";
import { contrastsOf, indicators, type Contrast } from "../expr/functions/contrasts";
import { checkLimit } from "../limits";
import type { Chunk, Design, FactorVariable, ModelColumn, ModelFrame, Variable } from "./model-frame";
import { containsTerm, type Term, type Terms } from "./terms";

/** Cells of a term that may have a weight, for each model column allowed. */
const WEIGHTS_PER_COLUMN = 2000;

const INTERCEPT: ModelColumn = { name: "(Intercept)", term: 0, numbers: [], factors: [], cells: [0], weights: [1] };

/** Whether an earlier term spans what is left of a term without one of its factors, which can then take contrasts. */
function hasMargin(terms: readonly Term[], index: number, factor: string): boolean {
  const margin = { variables: terms[index].variables.filter((variable) => variable !== factor) };
  for (let earlier = 0; earlier < index; earlier++) if (containsTerm(terms[earlier], margin)) return true;
  return margin.variables.length === 0;
}

function codingOf({ label, slot, coding }: FactorVariable, frame: ModelFrame, byContrasts: boolean): Contrast[] {
  const { levels } = frame.factors[slot];
  if (levels.length < 2) {
    const message = `${label} has only the level "${levels[0]}" in the rows used, and a factor needs two. Leave it out of the formula.`;
    throw new TildefitError("bad-data", message);
  }
  return byContrasts ? contrastsOf(levels, coding) : indicators(levels);
}

function timesNumbers(
  left: readonly ModelColumn[],
  prefix: string,
  slots: readonly number[],
  frame: ModelFrame,
): ModelColumn[] {
  const product = new Array<ModelColumn>(left.length * slots.length);
  for (let j = 0; j < product.length; j++) {
    const { name, term, numbers, factors, cells, weights } = left[j % left.length];
    const slot = slots[Math.floor(j / left.length)];
    product[j] = {
      name: name + prefix + frame.numbers[slot].label,
      term,
      numbers: numbers.concat(slot),
      factors,
      cells,
      weights,
    };
  }
  return product;
}

function timesContrasts(
  left: readonly ModelColumn[],
  prefix: string,
  slot: number,
  stride: number,
  contrasts: readonly Contrast[],
): ModelColumn[] {
  return contrasts.flatMap((contrast) =>
    left.map((column) => {
      const cells: number[] = [];
      const weights: number[] = [];
      contrast.levels.forEach((level, position) => {
        for (let cell = 0; cell < column.cells.length; cell++) {
          cells.push(column.cells[cell] + stride * level);
          weights.push(column.weights[cell] * contrast.weights[position]);
        }
      });
      const { name, term, numbers, factors } = column;
      return { name: name + prefix + contrast.name, term, numbers, factors: [...factors, slot], cells, weights };
    }),
  );
}

const countWeights = (columns: readonly (ModelColumn | Contrast)[]): number =>
  columns.reduce((sum, { weights }) => sum + weights.length, 0);

function checkWidth(width: number, { label }: Term, { limits }: Context): void {
  checkLimit(limits, "modelColumns", width, `model columns with the term ${label}`);
}

function checkCells(count: number, { label }: Term, { limits }: Context): void {
  if (count <= WEIGHTS_PER_COLUMN * limits.modelColumns) return;
  const message = `Too many cells in the term ${label}. The option limits.modelColumns raises the limit.`;
  throw new TildefitError("limit", message);
}

/**
 * The model columns of any terms whose variables are in `frame`, with R's coding, names and order. `offset` is passed on
 * to the design.
 */
export function designOf(
  { intercept, terms }: Pick<Terms, "intercept" | "terms">,
  frame: ModelFrame,
  context: Context,
  offset?: number,
): Design {
  const variables = new Map<string, Variable>();
  for (const variable of frame.variables) variables.set(variable.label, variable);
  const columns = intercept ? [INTERCEPT] : [];
  let spansConstant = intercept;
  let weightCount = 0;
  for (let index = 0; index < terms.length; index++) {
    const term = terms[index];
    let product: ModelColumn[] = [{ ...INTERCEPT, name: "", term: index + 1 }];
    let stride = 1;
    let colon = "";
    for (const label of term.variables) {
      const variable = variables.get(label);
      if (!variable) throw new TildefitError("bad-formula", `The model has no variable ${label}.`);
      if (variable.kind === "number") {
        checkWidth(columns.length + product.length * variable.slots.length, term, context);
        product = timesNumbers(product, colon, variable.slots, frame);
      } else {
        const levelCount = frame.factors[variable.slot].levels.length;
        if (typeof variable.coding === "string")
          checkWidth(columns.length + product.length * (levelCount - 1), term, context);
        const contrasts = codingOf(variable, frame, spansConstant && hasMargin(terms, index, label));
        checkWidth(columns.length + product.length * contrasts.length, term, context);
        weightCount += countWeights(product) * countWeights(contrasts);
        checkCells(Math.max(weightCount, stride * levelCount), term, context);
        product = timesContrasts(product, colon + label, variable.slot, stride, contrasts);
        spansConstant = true;
        stride *= levelCount;
      }
      colon = ":";
    }
    for (const column of product) columns.push(column);
  }
  return { columns, termLabels: terms.map(({ label }) => label), intercept, offset };
}

/** Each row's cell of some factors, which have `sizes` levels, or -1 if a level is missing. Do not change the result. */
export function cellsOf(factors: readonly number[], sizes: readonly number[], chunk: Chunk): Int32Array {
  if (factors.length === 1) return chunk.codes[factors[0]];
  const cells = new Int32Array(chunk.length);
  for (let i = factors.length - 1; i >= 0; i--) {
    const [codes, size] = [chunk.codes[factors[i]], sizes[i]];
    for (let row = 0; row < cells.length; row++)
      cells[row] = (cells[row] | codes[row]) < 0 ? -1 : cells[row] * size + codes[row];
  }
  return cells;
}

function columnValues(column: ModelColumn, rowCells: Int32Array, sizes: readonly number[], chunk: Chunk): Float64Array {
  const { numbers, cells, weights } = column;
  const cellCount = sizes.reduce((count, size) => count * size, 1);
  const values = new Float64Array(chunk.length);
  // The weight of a missing cell goes in front, which spares the loop a test.
  const byCell = new Float64Array(1 + cellCount).fill(NaN, 0, 1);
  cells.forEach((cell, position) => (byCell[cell + 1] = weights[position]));
  for (let row = 0; row < values.length; row++) values[row] = byCell[rowCells[row] + 1];
  for (const slot of numbers) {
    const multipliers = chunk.numbers[slot];
    for (let row = 0; row < values.length; row++) values[row] *= multipliers[row];
  }
  return values;
}

/** The values of some model columns, one at a time. A row with a missing number or level gets `NaN`. */
export function* valuesOf(columns: readonly ModelColumn[], frame: ModelFrame, chunk: Chunk): Generator<Float64Array> {
  let last: { key: string; cells: Int32Array } | undefined;
  for (const column of columns) {
    const key = column.factors.join();
    const sizes = column.factors.map((slot) => frame.factors[slot].levels.length);
    if (last?.key !== key) last = { key, cells: cellsOf(column.factors, sizes, chunk) };
    yield columnValues(column, last.cells, sizes, chunk);
  }
}

/** The dense model matrix, column by column. Fits never need it. */
export function denseColumns(design: Design, frame: ModelFrame, chunk: Chunk, context: Context): Float64Array[] {
  context.allocate(chunk.length * design.columns.length);
  return Array.from(valuesOf(design.columns, frame, chunk), (values) => (context.tick(), values));
}
