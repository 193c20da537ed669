import type { ModelFrame } from "../design/model-frame";
import { TildefitError } from "../errors";
import { compile, type Program } from "../expr/program";
import type { Expr } from "../parser/expr";
import { constantBasis, isConstant, trimmed, type Basis } from "./basis";
import {
  cellCount,
  combine,
  combineEach,
  kronecker,
  sandwich,
  transpose,
  widthOf,
  type Cells,
  type ColumnLayout,
  type Combination,
} from "./layout";
import type { CodedBlock, Pass, RowVariables } from "./pass";

/** Where an input of a program comes from. Coefficients and matrices are in terms of a layout's columns. */
export type Input =
  | { readonly kind: "scalar"; readonly value: number }
  | { readonly kind: "slot"; readonly slot: number }
  | {
      readonly kind: "predictor";
      readonly layout: number;
      readonly coefficients: Float64Array;
      readonly blocks?: readonly CodedBlock[];
      readonly offset?: number;
    }
  | { readonly kind: "form"; readonly layout: number; readonly matrix: Float64Array };

/** What to do with one output of the program: sum it, or weigh one or two layouts by it. `right` implies `left`. */
export interface Reduction {
  readonly left?: number;
  readonly right?: number;
  readonly by?: Cells;
  /** Where its numbers start among all of the plan's totals. */
  readonly first: number;
}

/** A pass as an executor sees it, with no contrasts or bases left in it. */
export interface Plan {
  readonly program: Program;
  readonly layouts: readonly ColumnLayout[];
  /** In the order of the program's. */
  readonly inputs: readonly Input[];
  readonly reductions: readonly Reduction[];
  /** How many numbers the totals are, but for those by level. A matrix is whole, row by row. */
  readonly size: number;
  /** With the totals by level, which come last. */
  readonly fullSize: number;
  readonly inSingles: boolean;
}

function indexIn(layouts: ColumnLayout[], layout: ColumnLayout): number {
  const index = layouts.indexOf(layout);
  return index < 0 ? layouts.push(layout) - 1 : index;
}

function named<T extends { readonly name: string }>(list: readonly T[] | undefined, name: string): T | undefined {
  for (let i = 0; list && i < list.length; i++) if (list[i].name === name) return list[i];
  return undefined;
}

function inputOf(name: string, variables: RowVariables, frame: ModelFrame, layouts: ColumnLayout[]): Input {
  const value = variables.scalars?.get(name);
  if (value !== undefined) return { kind: "scalar", value };
  const predictor = named(variables.predictors, name);
  if (predictor) {
    const { offset } = predictor;
    const basis = trimmed(predictor.basis);
    const blocks = predictor.blocks?.length ? predictor.blocks : undefined;
    if (predictor.coefficients.length === 0 && blocks) {
      const layout = indexIn(layouts, constantBasis.layout);
      return { kind: "predictor", layout, coefficients: new Float64Array(1), blocks, offset };
    }
    if (predictor.coefficients.length === 0)
      return offset === undefined ? { kind: "scalar", value: 0 } : { kind: "slot", slot: offset };
    const coefficients = combine(basis.columns, predictor.coefficients, widthOf(basis.layout));
    if (offset === undefined && !blocks && isConstant(basis.layout)) return { kind: "scalar", value: coefficients[0] };
    return { kind: "predictor", layout: indexIn(layouts, basis.layout), coefficients, blocks, offset };
  }
  const form = named(variables.forms, name);
  if (form) {
    const { columns, layout } = trimmed(form.basis);
    const rows = transpose(columns, widthOf(layout));
    return {
      kind: "form",
      layout: indexIn(layouts, layout),
      matrix: sandwich(rows, form.matrix, columns.length, rows),
    };
  }
  const slot = variables.slots?.get(name) ?? named(frame.inputs, name)?.slot;
  if (slot !== undefined) return { kind: "slot", slot };
  if (name === "trials") return inputOf("weight", variables, frame, layouts);
  if (name === "weight" || name === "dispersion") return { kind: "scalar", value: 1 };
  throw new TildefitError("unknown-name", `The rows have no variable "${name}".`);
}

/** Finds each variable of a program, and adds the layouts that they need to `layouts`. */
export function bindInputs(
  program: Program,
  variables: RowVariables,
  frame: ModelFrame,
  layouts: ColumnLayout[],
): Input[] {
  const inputs: Input[] = [];
  for (let i = 0; i < program.inputs.length; i++) inputs.push(inputOf(program.inputs[i], variables, frame, layouts));
  return inputs;
}

const ONE_COLUMN: Combination[] = [{ indices: [0], weights: [1] }];

/** 2 GB, and within the range of a 32-bit index. */
const MOST_TOTALS = 2 ** 28;

/** The width of one side of a reduction. */
export const spanOf = (layouts: readonly ColumnLayout[], side?: number): number =>
  side === undefined ? 1 : widthOf(layouts[side]);
const layoutWidth = (basis?: Basis): number => (basis ? widthOf(basis.layout) : 1);
const varying = (layouts: ColumnLayout[], { layout }: Basis): number | undefined =>
  isConstant(layout) ? undefined : indexIn(layouts, layout);

export function planPass(pass: Pass, frame: ModelFrame): Plan {
  const exprs: Expr[] = [];
  for (let i = 0; i < pass.totals.length; i++) exprs.push(pass.totals[i].of);
  const program = compile(exprs);
  const layouts: ColumnLayout[] = [];
  const inputs = bindInputs(program, pass, frame, layouts);
  const reductions: Reduction[] = [];
  // The totals by level come after all the others.
  let size = 0;
  let byLevel = 0;
  for (let i = 0; i < pass.totals.length; i++) {
    const total = pass.totals[i];
    const down = total.left && trimmed(total.left);
    const across = total.right && trimmed(total.right);
    const left = down && varying(layouts, down);
    const right = across && varying(layouts, across);
    const by = total.by === undefined ? undefined : cellsOf([total.by].flat(), frame);
    reductions.push({
      left: left ?? right,
      right: left === undefined ? undefined : right,
      by,
      first: by ? byLevel : size,
    });
    const count = layoutWidth(down) * layoutWidth(across);
    if (by) checkTotals(size + (byLevel += cellCount(by) * count), by, frame);
    else size += count;
  }
  return {
    program,
    layouts,
    inputs,
    reductions:
      byLevel > 0 ? reductions.map((own) => (own.by ? { ...own, first: size + own.first } : own)) : reductions,
    size,
    fullSize: size + byLevel,
    inSingles: pass.inSingles === true,
  };
}

function checkTotals(count: number, { factors }: Cells, frame: ModelFrame): void {
  if (count <= MOST_TOTALS) return;
  const labels = factors.map((slot) => frame.factors[slot].label).join(" and ");
  const message = `Too many totals by the levels of ${labels}: ${count} is past the limit of ${MOST_TOTALS}.`;
  throw new TildefitError("limit", message);
}

function cellsOf(factors: readonly number[], frame: ModelFrame): Cells {
  return { factors, sizes: factors.map((slot) => frame.factors[slot].levels.length) };
}

/** Turns the totals of a pass's plan into the pass's own. */
export function resultsOf(pass: Pass, { reductions }: Plan, totals: Float64Array): Float64Array[] {
  const results: Float64Array[] = [];
  for (let i = 0; i < reductions.length; i++) {
    const total = pass.totals[i];
    const left = total.left && trimmed(total.left);
    const right = total.right && trimmed(total.right);
    const { first, by } = reductions[i];
    const down = left?.columns ?? ONE_COLUMN;
    const across = right?.columns ?? ONE_COLUMN;
    const width = layoutWidth(right);
    if (by) {
      const entries = down.flatMap((a) => across.map((b) => kronecker(a, b, width)));
      const levels = totals.subarray(first, first + cellCount(by) * layoutWidth(left) * width);
      results.push(combineEach(entries, levels, cellCount(by)));
    } else results.push(sandwich(down, totals, width, across, first));
  }
  return results;
}
