import { plus, times } from "../../expr/algebra";
import { differentiate } from "../../expr/differentiate";
import { predictorOf, type Family } from "../../families/family";
import { observedLoss, type Loss } from "../../families/loss";
import { constantBasis } from "../../likelihood/basis";
import type { CodedBlock, PredictorVariable, Rows, Total } from "../../likelihood/pass";
import { predictorsAt, type Columns } from "../../likelihood/problem";
import type { Evaluation } from "../../optim/problem";
import { name, number, type Expr } from "../../parser/expr";
import type { Task } from "../../task";
import {
  addMultiple,
  innerProduct,
  logDetGradient,
  sandwiched,
  transposed,
  type ByColumns,
  type Lambda,
  type RandomDesign,
} from "./random-design";
import { withEffects } from "./variances";

/** The mode u of the random effects given the data and the parameters, with the totals there. */
export interface Mode {
  readonly u: Float64Array;
  /** The linear predictors, with ZΛu in them. */
  readonly predictors: readonly PredictorVariable[];
  /** Minus the log-density of the rows and of u, but for u's constant. */
  readonly value: number;
  /** The derivatives of minus the rows' log-density: in the coefficients, and in the effects b. */
  readonly gradient: Float64Array;
  readonly scores: Float64Array;
  /** Z'WZ, with the observed curvature W. */
  readonly information: ByColumns;
  /** Of A = Λ'Z'WZΛ + I. */
  readonly logDet: number;
}

/** Minus the log of the integral over u, without log det A / 2, and its derivatives while the mode and A stay put. */
export interface Integral {
  readonly value: number;
  readonly gradient: Float64Array;
  readonly inLambda: Float64Array;
  readonly inMode: Float64Array;
  /** For quadrature: how much each level's log det A / 2 counts, if not once. */
  readonly shares?: Float64Array;
}

export interface Marginal extends Evaluation {
  readonly u: Float64Array;
  readonly inverse: ByColumns;
}

/** A search for the mode that takes more is given up, and the parameters are treated as impossible. */
const MOST_PASSES = 150;

const absoluteDiagonal = (matrix: ByColumns): ByColumns =>
  matrix.map((entries, c) => entries.map((values, d) => values.map((value) => (c === d ? Math.abs(value) : 0))));

export const concatenated = (parts: readonly Float64Array[]): Float64Array =>
  Float64Array.from(parts.flatMap((part) => [...part]));

/**
 * The likelihood of any family with normal random effects, by Laplace's approximation with the observed curvature, and
 * its exact gradient (Kristensen et al., 2016): loss + |u|² / 2 + log det A / 2, at the mode u.
 */
export class Laplace {
  readonly loss: Loss;
  private readonly modeTotals: Total[][];
  private readonly leverageTotals: Total[][];
  private readonly shiftTotals: Total[];
  /** The last mode, from which the next is sought. */
  private last?: Mode & { readonly lambda: Lambda };

  constructor(
    readonly design: RandomDesign,
    readonly rows: Rows,
    family: Family,
    readonly predictors: readonly Columns[],
  ) {
    const { value, gradient, hessian } = (this.loss = observedLoss(family));
    const weight = (j: number, k: number): Expr => hessian[Math.max(j, k)][Math.min(j, k)];
    const byPredictor = (of: (k: number) => Expr): Total[] =>
      predictors.map(({ basis }, k) => ({ of: of(k), left: basis }));
    this.modeTotals = [
      [{ of: value }],
      byPredictor((k) => gradient[k]),
      design.products(({ predictor }) => gradient[predictor]),
      design.crossProducts((c, d) => weight(c.predictor, d.predictor)),
    ];

    // The derivative of log det A / 2 in a row's predictor is that of z' W z / 2, with z's covariance held fixed.
    const { columns } = design;
    const halfLeverage = design
      .triangle((c, d) => {
        const covariance = times(name(`.covariance${c}.${d}`), number(c === d ? 0.5 : 1));
        return times(
          times(covariance, times(columns[c].value, columns[d].value)),
          weight(columns[c].predictor, columns[d].predictor),
        );
      })
      .reduce(plus);
    const third = predictors.map((_, k) => differentiate(halfLeverage, predictorOf(k).name));
    this.leverageTotals = [byPredictor((k) => third[k]), design.products(({ predictor }) => third[predictor])];
    const varying = [...new Set(columns.map(({ predictor }) => predictor))];
    this.shiftTotals = byPredictor((k) => varying.map((j) => times(weight(j, k), name(`.shift${j}`))).reduce(plus));
  }

  /** The totals of some groups, in those groups. */
  *total(groups: readonly Total[][], predictors: readonly PredictorVariable[]): Task<Float64Array[][]> {
    const results = yield* this.rows.total({ totals: groups.flat(), predictors, slots: this.design.slots });
    return groups.map(({ length }) => results.splice(0, length));
  }

  predictorsAt(coefficients: Float64Array, lambda: Lambda, u: Float64Array): PredictorVariable[] {
    return predictorsAt(withEffects(this.predictors, this.design, this.design.transform(lambda, u)), coefficients);
  }

  /** The totals at any u. */
  *totalsAt(coefficients: Float64Array, lambda: Lambda, u: Float64Array): Task<Omit<Mode, "logDet">> {
    const predictors = this.predictorsAt(coefficients, lambda, u);
    const [[[loss]], gradient, scores, information] = yield* this.total(this.modeTotals, predictors);
    const value = loss + innerProduct(u, u) / 2;
    return {
      u,
      predictors,
      value,
      gradient: concatenated(gradient),
      scores: this.design.joined(scores),
      information: this.design.symmetric(information),
    };
  }

  /** The mode, with A left factored there. Nothing if there is none to be found. */
  *mode(coefficients: Float64Array, lambda: Lambda): Task<Mode | undefined> {
    const near = yield* this.warmStart(lambda);
    const found =
      (near && (yield* this.modeFrom(near, coefficients, lambda))) ??
      (yield* this.modeFrom(new Float64Array(this.design.size), coefficients, lambda));
    if (found) this.last = { ...found, lambda };
    return found;
  }

  /** The mode under this Λ if the rows' log-density were the quadratic that it is at the last mode. */
  private *warmStart(lambda: Lambda): Task<Float64Array | undefined> {
    const { design, last } = this;
    if (!last || lambda.every(({ value }, i) => value === last.lambda[i].value)) return last?.u;
    const pull = addMultiple(design.multiply(last.information, design.transform(last.lambda, last.u)), -1, last.scores);
    yield* design.factor(lambda, last.information);
    return design.solve(design.transform(transposed(lambda), pull));
  }

  /** Newton's method, with step halving. */
  private *modeFrom(start: Float64Array, coefficients: Float64Array, lambda: Lambda): Task<Mode | undefined> {
    const { design } = this;
    let point = yield* this.totalsAt(coefficients, lambda, start);
    for (let passes = 0, lastGain = Infinity; Number.isFinite(point.value);) {
      const logDet = yield* design.factor(lambda, point.information);
      // Where the density is not log-concave, A may not be positive definite away from the mode. Its diagonal stands in.
      if (!Number.isFinite(logDet)) yield* design.factor(lambda, absoluteDiagonal(point.information));
      const gradient = addMultiple(design.transform(transposed(lambda), point.scores), 1, point.u);
      const step = design.solve(gradient);
      const gain = innerProduct(gradient, step);
      const isRounding = gain < 1e-12 * design.size && gain > lastGain / 4;
      if (Number.isFinite(logDet) && (gain < 1e-22 * design.size || isRounding)) return { ...point, logDet };
      lastGain = gain;

      // So near the mode a step cannot overshoot, and its gain may be under the rounding error of the value.
      const ceiling = point.value + (gain < 1e-4 ? 1e-3 : 1e-11 * Math.abs(point.value));
      const from = point.u;
      for (let length = 1; length === 1 || !(point.value <= ceiling); length /= 2) {
        if (++passes > MOST_PASSES) return undefined;
        point = yield* this.totalsAt(coefficients, lambda, addMultiple(from.slice(), -length, step));
      }
    }
    return undefined;
  }

  /** Laplace's approximation needs the mode alone. Its slope there is not quite 0, and allowing for that keeps digits. */
  *integrate(_: Float64Array, lambda: Lambda, { value, gradient, scores, u }: Mode): Task<Integral> {
    const inMode = addMultiple(this.design.transform(transposed(lambda), scores), 1, u);
    return { value, gradient, inLambda: this.design.outer(lambda, scores, u), inMode };
  }

  /** The value, and its gradient in the coefficients and then in the entries of Λ. */
  *evaluate(coefficients: Float64Array, lambda: Lambda): Task<Marginal> {
    const { design } = this;
    const mode = yield* this.mode(coefficients, lambda);
    if (!mode) return { value: NaN, u: new Float64Array(), inverse: [] };
    const { u, scores, information, predictors } = mode;
    const { value, gradient, inLambda, inMode, shares } = yield* this.integrate(coefficients, lambda, mode);

    const inverse = yield* design.invert();
    const counted = shares ? [[inverse[0][0].map((entry, level) => entry * shares[level])]] : inverse;
    const covariance = sandwiched(transposed(lambda), counted);
    const entries = design.triangle((c, d) =>
      variableOf(`.covariance${c}.${d}`, [design.entryBlock(covariance, c, d)]),
    );
    const [direct, byEffect] = yield* this.total(this.leverageTotals, [...predictors, ...entries]);
    const inEffects = design.joined(byEffect);

    // The mode moves with the parameters too. One solve gives what that does to the value (the adjoint method).
    const inU = design.transform(transposed(lambda), inEffects);
    const adjoint = design.solve(addMultiple(inU, 1, inMode));
    const shift = design.transform(lambda, adjoint);
    const shifts = withEffects(
      this.predictors.map((): Columns => ({ basis: constantBasis })),
      design,
      shift,
    ).map(({ blocks }, k) => variableOf(`.shift${k}`, blocks));
    const [indirect] = yield* this.total([this.shiftTotals], [...predictors, ...shifts]);

    const ofCoefficients = addMultiple(addMultiple(concatenated(direct), 1, gradient), -1, concatenated(indirect));
    const ofLambda = addMultiple(logDetGradient(lambda, information, counted), 1, inLambda);
    addMultiple(ofLambda, 1, design.outer(lambda, addMultiple(inEffects, -1, design.multiply(information, shift)), u));
    addMultiple(ofLambda, -1, design.outer(lambda, scores, adjoint));
    return { value: value + mode.logDet / 2, gradient: concatenated([ofCoefficients, ofLambda]), u, inverse };
  }
}

/** A variable of each row that is the sum of some coded blocks. */
export const variableOf = (variable: string, blocks?: readonly CodedBlock[]): PredictorVariable => ({
  name: variable,
  basis: constantBasis,
  coefficients: [],
  blocks,
});
