import type { ModelFrame } from "../design/model-frame";
import { TildefitError } from "../errors";
import { compile, type Program } from "../expr/program";
import { isConstant, type Basis } from "./basis";
import { combine, sandwich, transpose, widthOf, type Combination, type Layout } from "./layout";
import type { Pass, RowVariables } from "./pass";

/** Where an input of a program comes from. Coefficients and matrices are in terms of a layout's columns. */
export type Input =
  | { readonly kind: "scalar"; readonly value: number }
  | { readonly kind: "slot"; readonly slot: number }
  | {
      readonly kind: "predictor";
      readonly layout: number;
      readonly coefficients: Float64Array;
      readonly offset?: number;
    }
  | { readonly kind: "form"; readonly layout: number; readonly matrix: Float64Array };

/** What to do with one output of the program: sum it, or weigh one or two layouts by it. `right` implies `left`. */
export interface Reduction {
  readonly left?: number;
  readonly right?: number;
  /** Where its numbers start among all of the plan's totals. */
  readonly first: number;
}

/** A pass as an executor sees it, with no contrasts or bases left in it. */
export interface Plan {
  readonly program: Program;
  readonly layouts: readonly Layout[];
  readonly inputs: ReadonlyMap<string, Input>;
  readonly reductions: readonly Reduction[];
  /** How many numbers the totals are. A matrix is whole, row by row. */
  readonly size: number;
  readonly inSingles?: boolean;
}

function indexIn(layouts: Layout[], layout: Layout): number {
  const index = layouts.indexOf(layout);
  return index < 0 ? layouts.push(layout) - 1 : index;
}

/** Finds each variable of a program, and adds the layouts that they need to `layouts`. */
export function bindInputs(
  program: Program,
  variables: RowVariables,
  frame: ModelFrame,
  layouts: Layout[],
): Map<string, Input> {
  const bind = (name: string): Input => {
    const value = variables.scalars?.get(name);
    if (value !== undefined) return { kind: "scalar", value };
    const predictor = variables.predictors?.find((candidate) => candidate.name === name);
    if (predictor) {
      const { basis, offset } = predictor;
      if (predictor.coefficients.length === 0)
        return offset === undefined ? { kind: "scalar", value: 0 } : { kind: "slot", slot: offset };
      const coefficients = combine(basis.columns, predictor.coefficients, widthOf(basis.layout));
      if (offset === undefined && isConstant(basis.layout)) return { kind: "scalar", value: coefficients[0] };
      return { kind: "predictor", layout: indexIn(layouts, basis.layout), coefficients, offset };
    }
    const form = variables.forms?.find((candidate) => candidate.name === name);
    if (form) {
      const { columns, layout } = form.basis;
      const rows = transpose(columns, widthOf(layout));
      return {
        kind: "form",
        layout: indexIn(layouts, layout),
        matrix: sandwich(rows, form.matrix, columns.length, rows),
      };
    }
    const slot = variables.slots?.get(name) ?? frame.inputs.find((input) => input.name === name)?.slot;
    if (slot !== undefined) return { kind: "slot", slot };
    if (name === "trials") return bind("weight");
    if (name === "weight" || name === "dispersion") return { kind: "scalar", value: 1 };
    throw new TildefitError("unknown-name", `The rows have no variable "${name}".`);
  };
  const inputs = new Map<string, Input>();
  for (const name of program.inputs) inputs.set(name, bind(name));
  return inputs;
}

const ONE_COLUMN: Combination[] = [{ at: [0], weights: [1] }];

/** A pass's plan, and the function that turns the plan's totals into the pass's. */
export function planPass(pass: Pass, frame: ModelFrame): { plan: Plan; collect(totals: Float64Array): Float64Array[] } {
  const program = compile(pass.totals.map((total) => total.of));
  const layouts: Layout[] = [];
  const inputs = bindInputs(program, pass, frame, layouts);
  const varying = (basis?: Basis): number | undefined =>
    basis && !isConstant(basis.layout) ? indexIn(layouts, basis.layout) : undefined;
  const width = (basis?: Basis): number => (basis ? widthOf(basis.layout) : 1);

  let size = 0;
  const reductions = pass.totals.map((total): Reduction => {
    const left = varying(total.left);
    const right = varying(total.right);
    const first = size;
    size += width(total.left) * width(total.right);
    return left === undefined ? { left: right, right: undefined, first } : { left, right, first };
  });
  const collect = (totals: Float64Array): Float64Array[] =>
    pass.totals.map(({ left, right }, i) => {
      const { first } = reductions[i];
      return sandwich(left?.columns ?? ONE_COLUMN, totals, width(right), right?.columns ?? ONE_COLUMN, first);
    });
  return { plan: { program, layouts, inputs, reductions, size, inSingles: pass.inSingles }, collect };
}
