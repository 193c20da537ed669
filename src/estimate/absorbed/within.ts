import type { Context } from "../../context";
import { valuesOf } from "../../design/design";
import type { Chunk, Design, ModelFrame } from "../../design/model-frame";
import { WEIGHT } from "../../families/loss";
import { basisOf, designOfSlots } from "../../likelihood/basis";
import { rowsOfChunk } from "../../likelihood/local-rows";
import type { Rows } from "../../likelihood/pass";
import { checkLimit } from "../../limits";
import { call, name } from "../../parser/expr";
import { isPauseDue, pause, type Task } from "../../task";
import type { Absorbed, Absorber } from "./absorber";
import type { Regression, Within } from "./regression";

/** A model's rows, with the factors to absorb if it has any. Their `chunk` also has the rows that are left out. */
export interface Panel {
  readonly rows: Rows;
  readonly absorbed?: { readonly chunk: Chunk; readonly absorber: Absorber };
}

/** A solve's error, as a share of the residual's sum of squares. */
export const ACCURATE = 1e-16;

/** The columns of a design as they stand, on rows anywhere. */
export function plainColumns(rows: Rows, design: Design): Within {
  const { layout, columns } = basisOf(design, rows.frame);
  const y = { expr: name("y"), predictors: [] };
  const { offset } = design;
  return {
    rows,
    layout,
    columns: columns.map((inLayout) => ({ inLayout, negligible: 0 })),
    response: offset === undefined ? y : { ...y, expr: call("-", y.expr, name(".offset")) },
    weight: WEIGHT,
    slots: offset === undefined ? undefined : new Map([[".offset", offset]]),
  };
}

/**
 * The factors explain a column, alone or with earlier columns, if they leave under 3e-7 of its spread, or only the
 * rounding of its values. That is far above the error of a solve, and no column's units change it.
 */
export const negligibleIn = ({ centred, squares }: Absorbed): number => 1e-13 * centred + 1e-26 * squares;

/** Rows in memory whose numbers are these columns, the response, and any weights. */
export function withinColumns(
  frame: ModelFrame,
  values: {
    readonly columns: readonly Float64Array[];
    readonly response: Float64Array;
    readonly weights?: Float64Array;
  },
  negligible: readonly number[],
  context: Context,
): Within {
  const { columns, response, weights } = values;
  const numbers = [...columns, response, ...(weights ? [weights] : [])];
  const inputs = ["y", "weight"].slice(0, numbers.length - columns.length);
  const own = {
    ...frame,
    numbers: [],
    factors: [],
    inputs: inputs.map((input, i) => ({ name: input, slot: columns.length + i })),
  };
  const chunk = { length: response.length, numbers, codes: [] };
  const within = plainColumns(rowsOfChunk(own, chunk, context), designOfSlots(columns.length));
  return { ...within, chunk, columns: within.columns.map((column, j) => ({ ...column, negligible: negligible[j] })) };
}

/** A new array of each of a design's columns, in the order in which they are absorbed. */
export function* columnValues(
  design: Design,
  { rows: { frame }, absorbed: { chunk, absorber } }: Required<Panel>,
  context: Context,
): Task<Float64Array[]> {
  checkLimit(context.limits, "allocation", 8 * chunk.length * design.columns.length, "bytes for the model's columns");
  const columns: Float64Array[] = [];
  for (const column of design.columns) {
    context.tick();
    if (isPauseDue()) yield pause();
    const isPlain = column.factors.length === 0 && column.numbers.length === 1;
    columns.push(
      absorber.rows.sort(isPlain ? chunk.numbers[column.numbers[0]] : [...valuesOf([column], frame, chunk)][0]),
    );
  }
  return columns;
}

/** One of a frame's inputs, such as `y`, if it has it. */
export function inputIn({ inputs }: ModelFrame, chunk: Chunk, wanted: string): Float64Array | undefined {
  return chunk.numbers[inputs.find((input) => input.name === wanted)?.slot ?? -1];
}

/** The effects of a response that are left once its columns have their coefficients. */
export function effectsGiven(
  response: Float64Array,
  columns: readonly Float64Array[],
  { kept, coefficients }: Regression,
): Float64Array {
  const effects = response.slice();
  for (const [k, column] of kept.entries()) {
    const [own, coefficient] = [columns[column], coefficients[k]];
    for (let j = 0; j < effects.length; j++) effects[j] -= coefficient * own[j];
  }
  return effects;
}
