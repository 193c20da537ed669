import type { Context } from "../../context";
import { countSteps } from "../../deadline";
import type { Design } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import { times } from "../../expr/algebra";
import { template } from "../../expr/substitute";
import { predictorOf } from "../../families/family";
import { gaussian } from "../../families/gaussian";
import { WEIGHT } from "../../families/loss";
import { linearPredictorOf, warnOfRank } from "../../fitted/coefficients";
import type { Estimate } from "../../fitted/fit";
import { centredBasisOf } from "../../likelihood/basis";
import { predictorsAt } from "../../likelihood/problem";
import { cholesky } from "../../linalg/cholesky";
import { blockOf, DenseCurvature, diagonalOf } from "../../linalg/curvature";
import { sumOfProducts } from "../../numeric/sums";
import type { Evaluation } from "../../optim/problem";
import { call, name } from "../../parser/expr";
import { isPauseDue, pause, type Task } from "../../task";
import { checkConvergence, isCutShort, type Control } from "../control";
import { project, type Projection } from "../starts";
import type { Training } from "../training";
import {
  addMultiple,
  innerProduct,
  logDetGradient,
  randomDesignOf,
  transposed,
  type ByColumns,
  type Lambda,
  type RandomDesign,
} from "./random-design";
import {
  checkIdentified,
  searchVariances,
  type MarginalLikelihood,
  type MarginalMinimum,
  type MixedModel,
} from "./search";
import { checkResidualVariance, CovarianceParameters, fittedTermsOf, warnOfSingular, withEffects } from "./variances";

/** All that a linear mixed model needs of its rows. The last column of each is that of the least-squares residuals r. */
export interface CrossProducts {
  /** Z'WZ */
  readonly random: ByColumns;
  /** Z'W[X r], column by column. */
  readonly mixed: readonly Float64Array[];
  /** [X r]'W[X r] */
  readonly fixed: Float64Array;
  readonly count: number;
  readonly logWeights: number;
}

/** The estimates of all else at one θ. */
export interface Profiled extends Evaluation {
  /** What is added to the least-squares coefficients, and its covariance at a dispersion of 1. */
  readonly shift: Float64Array;
  readonly covariance: Float64Array;
  readonly dispersion: number;
  readonly u: Float64Array;
  /** Of A, where Z'WZ has entries. */
  readonly inverse: ByColumns;
}

const RESIDUAL = template("y - eta", { eta: predictorOf(0) });

function* crossProductsOf(design: RandomDesign, { rank, at }: Projection, offset?: number): Task<CrossProducts> {
  const { basis, normal } = rank;
  const weighted = times(WEIGHT, RESIDUAL);
  const groups = [
    design.crossProducts(() => WEIGHT),
    design.products(() => WEIGHT, basis),
    design.products(() => weighted),
    [{ of: weighted, left: basis }, { of: times(weighted, RESIDUAL) }, { of: call("log", WEIGHT) }],
  ];
  const predictors = predictorsAt([{ basis, offset }], at);
  const results = yield* design.rows.total({ totals: groups.flat(), predictors, slots: design.slots });
  const [random, columns, residuals, [products, [squares], [logWeights]]] = groups.map(({ length }) =>
    results.splice(0, length),
  );
  const width = at.length;
  const fixed = [...at.keys()].flatMap((i) => [...normal.gram.subarray(i * width, (i + 1) * width), products[i]]);
  return {
    random: design.symmetric(random),
    mixed: [...Array.from(at, (_, j) => design.joined(columns, width, j)), design.joined(residuals)],
    fixed: Float64Array.from([...fixed, ...products, squares]),
    count: design.rows.count,
    logWeights,
  };
}

/** Σ amounts[j] × vectors[j] */
const combined = (vectors: readonly Float64Array[], amounts: ArrayLike<number>): Float64Array =>
  vectors.reduce((sum, vector, j) => addMultiple(sum, amounts[j] ?? 0, vector), new Float64Array(vectors[0].length));

/**
 * Minus the log-likelihood, or the restricted one, with β and σ at their best for this Λ (Bates et al., 2015):
 * (log det A + log det X'V⁻¹X + df log(2πσ²) + r² / σ²) / 2, where r² is the penalised sum of squares. With β and σ
 * `held`, the gradient starts with those in β and in log σ.
 */
function* profiledAt(
  design: RandomDesign,
  products: CrossProducts,
  lambda: Lambda,
  reml: boolean,
  held?: Pick<Profiled, "shift" | "dispersion">,
): Task<Profiled> {
  const { random, mixed, fixed, count, logWeights } = products;
  const [size, width] = [mixed.length, mixed.length - 1];
  const logDet = yield* design.factor(lambda, random);
  const rotated = mixed.map((column) => design.transform(transposed(lambda), column));
  const solved = rotated.map((column) => design.solve(column));
  // [X r]'V⁻¹[X r]
  const marginal = fixed.slice();
  for (let i = 0; i < size; i++) {
    for (let j = 0; j <= i; j++) marginal[j * size + i] = marginal[i * size + j] -= innerProduct(rotated[i], solved[j]);
    countSteps(i * design.size);
  }
  const curvature = DenseCurvature.of(blockOf(marginal, [...Array(width).keys()]));
  const last = marginal.subarray(width * size, width * size + width);
  const shift = held?.shift ?? curvature.solve(last);
  const residual = Float64Array.of(...shift.map((x) => -x), 1);
  const withResidual = residual.map((_, i) => sumOfProducts(marginal, i * size, residual, 0, size));
  const squares = innerProduct(residual, withResidual);
  const df = reml ? count - width : count;
  const dispersion = held?.dispersion ?? squares / df;
  const determinants = logDet + (reml ? curvature.logDet() : 0) - logWeights;

  // For a column c of [X r], the derivative of c'V⁻¹c / 2 is -e u', where u = A⁻¹Λ'Z'Wc and e = Z'W(c - ZΛu).
  const [inverse, covariance] = [yield* design.invert(), curvature.inverseBlock()];
  const gradient = logDetGradient(lambda, random, inverse);
  const errors = (column: Float64Array, effects: Float64Array): Float64Array =>
    addMultiple(column.slice(), -1, design.multiply(random, design.transform(lambda, effects)));
  const u = combined(solved, residual);
  addMultiple(gradient, -1 / dispersion, design.outer(lambda, errors(combined(mixed, residual), u), u));
  for (let j = 0; j < width && reml; j++) {
    if (isPauseDue()) yield pause();
    const weighted = combined(solved, covariance.subarray(j * width, (j + 1) * width));
    addMultiple(gradient, -1, design.outer(lambda, errors(mixed[j], solved[j]), weighted));
  }
  const value =
    curvature.singular.length > 0
      ? NaN
      : (determinants + df * Math.log(2 * Math.PI * dispersion) + squares / dispersion) / 2;
  const others = held
    ? [...withResidual.subarray(0, width).map((x) => -x / dispersion), df - squares / dispersion]
    : [];
  return { value, gradient: Float64Array.of(...others, ...gradient), shift, covariance, dispersion, u, inverse };
}

/** A linear mixed model as its cross-products, after which no row is read. */
export interface LinearMixedModel {
  readonly design: RandomDesign;
  readonly leastSquares: Projection;
  readonly products: CrossProducts;
  readonly covariances: CovarianceParameters;
}

export function* linearMixedModelOf(training: Training, fixed: Design, context: Context): Task<LinearMixedModel> {
  const design = yield* randomDesignOf(training, [0], context);
  checkResidualVariance(design);
  const { rows } = training;
  const basis = centredBasisOf(fixed, rows.frame, yield* rows.sample(1000));
  const leastSquares = yield* project(rows, { basis, offset: fixed.offset }, name("y"));
  if (!leastSquares) throw new TildefitError("bad-response", "The response is too large to square. Rescale it.");
  const products = yield* crossProductsOf(design, leastSquares, fixed.offset);
  return { design, leastSquares, products, covariances: new CovarianceParameters(design, products.random) };
}

/** The residual variance is what the random effects leave, so their moments and it are taken in turn. */
function startOf({ products, covariances }: LinearMixedModel): Float64Array {
  const { mixed, fixed, count } = products;
  const total = fixed.at(-1)! / count;
  let [theta, dispersion]: [Float64Array, number] = [new Float64Array(), total];
  for (let round = 0; round < 2; round++) {
    theta = covariances.start(mixed.at(-1)!.map((score) => score / Math.sqrt(dispersion)));
    dispersion = Math.max(total - dispersion * covariances.varianceRatio(theta), total / 100);
  }
  return theta;
}

function profiledLikelihood(
  { design, products, covariances }: LinearMixedModel,
  reml: boolean,
): MarginalLikelihood<Profiled> {
  return {
    covariances,
    units: [],
    *evaluate(theta) {
      const state = yield* profiledAt(design, products, covariances.lambda(theta), reml);
      return { ...state, gradient: covariances.gradient(state.gradient!) };
    },
  };
}

/** The plain likelihood in the working coefficients, log σ and θ, with its maximum as the start. */
export function* unprofiledModelOf(training: Training, context: Context): Task<MixedModel> {
  const [fixed] = training.prepared.designs;
  const model = yield* linearMixedModelOf(training, fixed, context);
  const { design, products, covariances, leastSquares } = model;
  const { at: theta, state } = yield* searchVariances(
    profiledLikelihood(model, false),
    design,
    startOf(model),
    {},
    context,
  );
  const width = state.shift.length;
  return {
    design,
    covariances,
    predictors: [linearPredictorOf(fixed, leastSquares.rank)],
    start: Float64Array.of(...addMultiple(state.shift, 1, leastSquares.at), Math.log(state.dispersion) / 2, ...theta),
    units: [...diagonalOf(state.covariance).map((own) => Math.sqrt(own * state.dispersion * products.count)), 1],
    sigmaAt: (at) => Math.exp(at[width]),
    *evaluate(at) {
      const held = { shift: addMultiple(at.slice(0, width), -1, leastSquares.at), dispersion: Math.exp(2 * at[width]) };
      const found = yield* profiledAt(design, products, covariances.lambda(at.subarray(width + 1)), false, held);
      return { ...found, gradient: covariances.gradient(found.gradient!) };
    },
  };
}

/** Fits a linear mixed model, by restricted or by plain maximum likelihood. */
export function* estimateLinearMixed(
  training: Training,
  reml: boolean,
  control: Control,
  context: Context,
): Task<Estimate & { readonly dispersion: number }> {
  const [fixed] = training.prepared.designs;
  const model = yield* linearMixedModelOf(training, fixed, context);
  const {
    design,
    products,
    covariances,
    leastSquares: { rank, at },
  } = model;
  warnOfRank(fixed, rank, context);
  if (!(products.fixed.at(-1)! > 1e-26 * innerProduct(at, rank.normal.products)) || products.count <= at.length) {
    throw new TildefitError(
      "degenerate",
      "The fixed effects fit the response exactly, so there is no variance left to estimate.",
    );
  }
  const likelihood = profiledLikelihood(model, reml);
  const minimum = yield* searchVariances(likelihood, design, startOf(model), control, context);
  const { state, iterations, converged, history } = minimum;
  const { shift, covariance, dispersion, u, inverse } = state;
  if (!(dispersion > 1e-10 * (products.fixed.at(-1)! / products.count))) {
    throw new TildefitError(
      "degenerate",
      "The fixed and random effects fit the response exactly, or to five digits, so no residual variance can be estimated.",
    );
  }
  const lambda = covariances.lambda(minimum.at);
  const terms = fittedTermsOf(design, lambda, inverse, dispersion);
  const estimate = {
    predictors: withEffects([linearPredictorOf(fixed, rank)], design, design.transform(lambda, u)),
    workingCoefficients: addMultiple(at.slice(), 1, shift),
    covariance,
    dispersion,
    rank: at.length,
    method: "bfgs",
    iterations,
    converged,
    history,
  };
  if (!isCutShort(minimum, control)) checkIdentified(likelihood, minimum);
  checkConvergence({ ...estimate, family: gaussian() }, minimum.reason, control, context);
  warnOfSingular(terms, context);
  const df = products.count - (reml ? at.length : 0);
  const [variability, squares] = [variabilityOf(minimum, df), dispersion * df - innerProduct(u, u)];
  return {
    ...estimate,
    random: { terms, logLik: -minimum.value, df: at.length + covariances.size + 1, reml, squares, variability },
  };
}

/** The change in β's covariance along each of some independent errors of unit size: those of θ, and that of σ² given θ. */
function variabilityOf({ state, neighbours, hessian }: MarginalMinimum<Profiled>, df: number): Float64Array[] {
  const covarianceAt = ({ covariance, dispersion }: Profiled): Float64Array =>
    covariance.map((entry) => entry * dispersion);
  const own = covarianceAt(state);
  const derivatives = neighbours.map((near) => {
    const derivative = new Float64Array(own.length);
    return near
      ? addMultiple(addMultiple(derivative, 1 / near.step, covarianceAt(near.state)), -1 / near.step, own)
      : derivative;
  });
  const size = neighbours.length;
  const { lower } = cholesky(DenseCurvature.of(hessian).inverseBlock(), size);
  const ofTheta = neighbours.map((_, j) =>
    combined(
      derivatives,
      derivatives.map((_, i) => (i >= j ? lower[i * size + j] : 0)),
    ),
  );
  return [...ofTheta, own.map((entry) => entry * Math.sqrt(2 / df))];
}
