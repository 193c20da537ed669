import type { FactorSlot, ModelFrame, NumberSlot } from "../../design/model-frame";
import { isPrimitiveCall } from "../../design/row-values";
import { TildefitError } from "../../errors";
import { isNumber, ONE, over, plus, times, ZERO } from "../../expr/algebra";
import { differentiate } from "../../expr/differentiate";
import { logicalPrimitives } from "../../expr/functions/arithmetic";
import { fold, namesIn, substitute, withArguments } from "../../expr/substitute";
import { predictorOf } from "../../families/family";
import { atEstimate } from "../../fitted/at-estimate";
import { namesInQuantity } from "../../fitted/conventions";
import type { Fit, LinearPredictor } from "../../fitted/fit";
import { constantBasis, type Basis } from "../../likelihood/basis";
import type { ColumnLayout, Combination, DenseColumn, Product } from "../../likelihood/layout";
import type { PredictorVariable, RowVariables } from "../../likelihood/pass";
import { call, name, number, type Expr } from "../../parser/expr";

/** Raw columns, each with the expression that takes its place in every row. */
export type Changes = ReadonlyMap<string, Expr>;

export const NO_CHANGES: Changes = new Map();

/** A variable that is linear in the working coefficients of one of the fit's linear predictors. */
export interface LinearVariable {
  readonly name: string;
  readonly basis: Basis;
  readonly predictor: number;
}

/** Functions that are constant almost everywhere. */
const STEPS = new Set(["round", "signif", "is.na", "%in%", "cut", "match", "withLevels", "withOrderedLevels"]);

/** The derivative of a frozen expression in a raw column. */
function slopeOf(frozen: Expr, column: string): Expr {
  const held = new Map<string, Expr>();
  const smooth = fold<Expr>(frozen, (expr, args) => {
    if (expr.kind !== "call") return expr;
    // At a tie each side has half the slope, so that pieces which meet there, as those of ns() do, count once.
    if (isPrimitiveCall(expr) && (expr.name === "pmin" || expr.name === "pmax"))
      return over(plus(call(expr.name, ...args), call(expr.name, ...args.toReversed())), number(2));
    if (isPrimitiveCall(expr)) return withArguments(expr, args);
    if (expr.name === "as.numeric" && expr.args[0].kind === "name") return args[0];
    if (namesIn(expr).has(column) && !STEPS.has(expr.name) && !logicalPrimitives.has(expr.name)) {
      const callee = expr.args[0].kind === "string" && expr.name === "userFunction" ? expr.args[0].value : expr.name;
      const message = `There is no slope in ${column}, since ${callee}() has no known derivative. Use comparisons().`;
      throw new TildefitError("unsupported", message);
    }
    held.set(`(held ${held.size})`, expr);
    return name(`(held ${held.size - 1})`);
  });
  return substitute(differentiate(smooth, column), held);
}

/**
 * Predictions under changes to the raw columns, and their slopes, as expressions for one pass. What a change touches
 * gets further slots in the frame, and the linear predictors are laid out again on those.
 */
export class Scenarios {
  readonly numbers: NumberSlot[];
  readonly factors: FactorSlot[];
  readonly linear: LinearVariable[] = [];
  readonly #predictors: PredictorVariable[] = [];
  readonly #slots = new Map<string, number>();
  readonly #views = new Map<Changes, (quantity: Expr) => Expr>();
  readonly #slopes = new Map<string, ReadonlyMap<string, Expr>>();

  constructor(
    private readonly fit: Fit,
    private readonly base: ModelFrame,
  ) {
    this.numbers = [...base.numbers];
    this.factors = [...base.factors];
  }

  get frame(): ModelFrame {
    return { ...this.base, numbers: this.numbers, factors: this.factors };
  }

  get variables(): RowVariables {
    return { predictors: this.#predictors, slots: this.#slots };
  }

  /** An expression in the raw columns, as a variable of the pass. */
  column(expr: Expr): Expr {
    return expr.kind === "number" ? expr : this.#named(this.#add(expr));
  }

  /** A function of the linear predictors and the frame's inputs, had the raw columns been changed. */
  under(changes: Changes, quantity: Expr): Expr {
    if (!this.#views.has(changes)) this.#views.set(changes, this.#view(changes));
    return this.#views.get(changes)!(quantity);
  }

  /** Its derivative in a raw column, by the chain rule. */
  slope(column: string, quantity: Expr): Expr {
    if (!this.#slopes.has(column)) this.#slopes.set(column, this.#slopesIn(column));
    const terms = [...this.#slopes.get(column)!].map(([variable, slope]) =>
      times(this.under(NO_CHANGES, differentiate(quantity, variable)), slope),
    );
    return terms.reduce(plus, ZERO);
  }

  #add(expr: Expr): number {
    return this.numbers.push({ label: "A changed variable", expr }) - 1;
  }

  #named(slot: number): Expr {
    this.#slots.set(`.slot${slot}`, slot);
    return name(`.slot${slot}`);
  }

  /** The fit's linear predictors as these stand in for them, under names of their own. */
  #standIns(predictors: readonly LinearPredictor[]): Map<string, Expr> {
    const etas = predictors.map((_, k) => predictorOf(k));
    const [limits, variables] = atEstimate({ ...this.fit, predictors }, etas);
    const suffix = `@${this.#predictors.length}`;
    const own = variables.predictors ?? [];
    this.#predictors.push(...own.map((variable) => ({ ...variable, name: variable.name + suffix })));
    this.linear.push(...predictors.map(({ basis }, k) => ({ name: etas[k].name + suffix, basis, predictor: k })));
    const renamed = new Map(own.map((variable) => [variable.name, name(variable.name + suffix)]));
    return new Map(etas.map((eta, k) => [eta.name, substitute(limits[k], renamed)]));
  }

  #view(changes: Changes): (quantity: Expr) => Expr {
    const { frame, predictors } = this.fit;
    const mover = <Slot extends NumberSlot>(slots: readonly Slot[], extended: Slot[]): ((slot: number) => number) => {
      const moved: number[] = [];
      return (slot) => {
        if (slot in moved) return moved[slot];
        const expr = substitute(slots[slot].expr, changes);
        const label = `With ${[...changes.keys()].join(" and ")} changed, ${slots[slot].label}`;
        return (moved[slot] = expr === slots[slot].expr ? slot : extended.push({ ...slots[slot], expr, label }) - 1);
      };
    };
    const [numberSlot, factorSlot] = [mover(frame.numbers, this.numbers), mover(frame.factors, this.factors)];
    const optional = (slot?: number): number | undefined => (slot === undefined ? slot : numberSlot(slot));
    const product = <P extends Product>(old: P): P => ({
      ...old,
      numbers: old.numbers.map(numberSlot),
      factors: old.factors.map(factorSlot),
    });
    const laidOut = ({ layout, ...basis }: Basis): Basis => ({
      ...basis,
      layout: { ...layout, indicators: layout.indicators.map(product), dense: layout.dense.map(product) },
    });
    const bindings = this.#standIns(
      predictors.map(({ basis, offset, blocks, separation, ...rest }) => ({
        ...rest,
        basis: laidOut(basis),
        offset: optional(offset),
        blocks: blocks?.map((block) => ({ ...block, factor: factorSlot(block.factor), times: optional(block.times) })),
        separation: separation && { ...separation, basis: laidOut(separation.basis) },
      })),
    );
    for (const input of frame.inputs) {
      const slot = numberSlot(input.slot);
      if (slot !== input.slot) bindings.set(input.name, this.#named(slot));
    }
    const known = new Map<Expr, Expr>();
    const bind = (expr: Expr, args: Expr[]): Expr =>
      expr.kind === "call" ? withArguments(expr, args) : (expr.kind === "name" && bindings.get(expr.name)) || expr;
    return (quantity) => fold(quantity, bind, known);
  }

  /** The derivative in a raw column of each linear predictor, and of each input that a prediction reads. */
  #slopesIn(column: string): Map<string, Expr> {
    const { frame, predictors, conventions } = this.fit;
    const read = new Set(Object.values(conventions.predictions(this.fit)).flatMap((own) => [...namesInQuantity(own)]));
    const derivativeOf = (slots: readonly number[]): Expr =>
      slopeOf(slots.map((slot) => frame.numbers[slot].expr).reduce(times, ONE), column);
    const slotOf = (slot?: number): number | undefined => {
      const derivative = slot === undefined ? ZERO : derivativeOf([slot]);
      return isNumber(derivative, 0) ? undefined : this.#add(derivative);
    };
    const numbersOf = ({ numbers }: Product): number[] | undefined => {
      const derivative = derivativeOf(numbers);
      return isNumber(derivative, 0) ? undefined : isNumber(derivative, 1) ? [] : [this.#add(derivative)];
    };
    const slopes = this.#standIns(
      predictors.map(({ basis, offset, blocks, separation, undetermined, ...rest }) => {
        const [layout, moved] = differentiated(basis.layout, numbersOf);
        return {
          ...rest,
          basis: { ...basis, layout, columns: basis.columns.map(moved) },
          undetermined: undetermined && !separation ? moved(undetermined) : undefined,
          offset: slotOf(offset),
          blocks: blocks
            ?.map((block) => ({ ...block, times: slotOf(block.times) }))
            .filter((b) => b.times !== undefined),
        };
      }),
    );
    for (const { name: input, slot } of frame.inputs) {
      if (read.has(input)) slopes.set(input, this.column(derivativeOf([slot])));
    }
    return slopes;
  }
}

/**
 * The derivatives of a layout's columns, without those that are zero, and the map of a combination to its derivative.
 * `numbersOf` gives the slots whose product is the derivative of a product's numbers.
 */
function differentiated(
  { indicators, dense, derived, firstDense }: ColumnLayout,
  numbersOf: (product: Product) => number[] | undefined,
): [ColumnLayout, (combination: Combination) => Combination] {
  const places: number[] = [];
  let width = 0;
  const keptIndicators = indicators.flatMap((block) => {
    const [numbers, first] = [numbersOf(block), width];
    for (let cell = 0; numbers && cell < block.cells; cell++) places[block.first + cell] = width++;
    return numbers ? [{ ...block, numbers, first }] : [];
  });
  const indicatorCount = width;
  const keptDense: DenseColumn[] = dense.flatMap((column, j) => {
    const numbers = numbersOf(column);
    if (numbers) places[firstDense + j] = width++;
    return numbers ? [{ ...column, numbers, centre: 0 }] : [];
  });
  // A pass needs a column, even if no combination uses it.
  if (width === 0) width = keptDense.push(constantBasis.layout.dense[0]);
  derived.forEach((_, j) => (places[firstDense + dense.length + j] = width++));
  const moved = ({ indices, weights }: Combination): Combination => ({
    indices: indices.flatMap((index) => places[index] ?? []),
    weights: weights.filter((_, i) => indices[i] in places),
  });
  return [
    { indicators: keptIndicators, dense: keptDense, derived: derived.map(moved), firstDense: indicatorCount },
    moved,
  ];
}
