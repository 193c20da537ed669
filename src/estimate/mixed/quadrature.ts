import { weigh } from "../../expr/algebra";
import type { Total } from "../../likelihood/pass";
import { symmetricEigen } from "../../linalg/eigen";
import { sumOf } from "../../numeric/sums";
import { name } from "../../parser/expr";
import type { Task } from "../../task";
import { concatenated, Laplace, variableOf, type Integral, type Mode } from "./laplace";
import { addMultiple, type Lambda } from "./random-design";

/** The nodes and weights of Gauss-Hermite quadrature for the standard normal density (Golub and Welsch, 1969). */
export function hermiteRule(count: number): { nodes: number[]; weights: number[] } {
  const jacobi = new Float64Array(count * count);
  for (let i = 1; i < count; i++) jacobi[i * count + i - 1] = jacobi[(i - 1) * count + i] = Math.sqrt(i);
  const nodes = [...symmetricEigen(jacobi, count).values];
  // A weight is 1 / Σ p², over the orthonormal polynomials p. Unlike an eigenvector, that keeps its digits in the tails.
  const weights = nodes.map((x) => {
    let sum = 0;
    for (let i = 0, before = 0, own = 1; i < count; i++) {
      sum += own * own;
      [before, own] = [own, (x * own - Math.sqrt(i) * before) / Math.sqrt(i + 1)];
    }
    return 1 / sum;
  });
  return { nodes, weights };
}

/**
 * Adaptive Gauss-Hermite quadrature for one scalar term (Liu and Pierce, 1994). Each level's nodes are centred on its
 * mode and scaled by its curvature, so that one node is Laplace's approximation.
 */
export class Quadrature extends Laplace {
  private readonly rule: ReturnType<typeof hermiteRule>;
  private readonly levelTotals: Total[];
  private readonly weightedTotals: Total[];

  constructor(count: number, ...model: ConstructorParameters<typeof Laplace>) {
    super(...model);
    const { design, loss, predictors } = this;
    this.rule = hermiteRule(count);
    this.levelTotals = [
      { of: loss.value, by: design.columns[0].term.factor },
      ...design.products(({ predictor }) => loss.gradient[predictor]),
    ];
    this.weightedTotals = predictors.map(({ basis }, k) => ({
      of: weigh(name(".posterior"), loss.gradient[k]),
      left: basis,
    }));
  }

  override *integrate(coefficients: Float64Array, lambda: Lambda, { u: mode, information }: Mode): Task<Integral> {
    const [{ value: sd }] = lambda;
    const spreads = information[0][0].map((own) => 1 / Math.sqrt(1 + sd * sd * own));
    const points = [];
    for (const [k, node] of this.rule.nodes.entries()) {
      const u = addMultiple(mode.slice(), node, spreads);
      const predictors = this.predictorsAt(coefficients, lambda, u);
      const [[losses, scores]] = yield* this.total([this.levelTotals], predictors);
      const constant = Math.log(this.rule.weights[k]) + node ** 2 / 2;
      const logs = losses.map((loss, level) => (Number.isNaN(loss) ? -Infinity : constant - loss - u[level] ** 2 / 2));
      points.push({ node, u, predictors, scores, logs });
    }
    const all = points;
    const logIntegrals = mode.map((_, level) => {
      const top = all.reduce((most, { logs }) => Math.max(most, logs[level]), -Infinity);
      return top + Math.log(all.reduce((sum, { logs }) => sum + Math.exp(logs[level] - top), 0));
    });

    // Each derivative is a mean over the nodes, under their posterior probabilities.
    const [gradient, inLambda] = [new Float64Array(coefficients.length), new Float64Array(1)];
    const [inMode, shares] = [mode.map(() => 0), mode.map(() => 1)];
    for (const { node, u, predictors, scores, logs } of all) {
      const effects = logs.map((own, level) => Math.exp(own - logIntegrals[level]));
      const posterior = variableOf(".posterior", [{ factor: this.design.columns[0].term.factor, effects }]);
      const [parts] = yield* this.total([this.weightedTotals], [...predictors, posterior]);
      addMultiple(gradient, 1, concatenated(parts));
      effects.forEach((probability, level) => {
        if (probability === 0) return;
        const slope = probability * (sd * scores[level] + u[level]);
        inLambda[0] += probability * scores[level] * u[level];
        inMode[level] += slope;
        shares[level] -= slope * node * spreads[level];
      });
    }
    return { value: -sumOf(logIntegrals), gradient, inLambda, inMode, shares };
  }
}
