import { TildefitError } from "../errors";
import { differentiate } from "../expr/differentiate";
import { computeColumns } from "../expr/machine";
import { namesIn } from "../expr/substitute";
import { isGlmFamily, perFamily, type Family } from "../families/family";
import type { Link } from "../families/links";
import { logLikelihoodOf, observedLoss, readsWeight } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { naturalAt } from "../fitted/coefficients";
import type { LinearPredictor, ResponseSummary } from "../fitted/fit";
import { toModel, toWorking } from "../likelihood/basis";
import { combine, sandwich, sparse, weightedSum, type Combination } from "../likelihood/layout";
import { sums, type Rows } from "../likelihood/pass";
import { predictorsAt, problemOf, startsOf, type Columns } from "../likelihood/problem";
import { objectiveOf, toVector, type Objective } from "../optim/objective";
import type { Problem } from "../optim/problem";
import type { Expr } from "../parser/expr";
import type { NamedNumbers } from "../results";
import type { Start } from "./run";

// The log-likelihood as users see it: a function of the model's coefficients, and not of the working ones.

/** A log-likelihood. Its parameters are the coefficients, with each constant such as `sigma` on its link's scale. */
export interface LogLikelihood extends Objective {
  /** The parameters at a model's coefficients, where the value is its `logLik`. An aliased coefficient counts as 0. */
  parametersOf(coefficients: NamedNumbers | readonly number[]): number[];
  /** The coefficients at these parameters, as a model would report them. */
  coefficientsAt(at: readonly number[]): NamedNumbers;
}

/** Maximises a log-likelihood from `start`, within any bounds, and gives the parameters or an object with them as `par`. */
export type OwnSolver = (
  objective: LogLikelihood,
  start: number[],
  bounds: { readonly lower: number[]; readonly upper: number[] },
) => ArrayLike<number> | { readonly par: ArrayLike<number> };

const dispersionDerivatives = perFamily((family: Family): Expr[] | undefined => {
  const total = logLikelihoodOf(family);
  if (!total || !namesIn(total).has("dispersion")) return undefined;
  const slope = differentiate(total, "dispersion");
  return [total, slope, differentiate(slope, "dispersion")];
});

/**
 * Minus the log-likelihood. As in `logLik`, a dispersion φ is the deviance 2h over the number of cases m. Since
 * logLik = -h / φ + c(φ), that is a function of h alone, and the chain rule gives its derivatives.
 */
export function likelihoodProblem(
  rows: Rows,
  family: Family,
  columns: readonly Columns[],
  { weight }: ResponseSummary,
): Problem {
  const totals = dispersionDerivatives(family);
  if (!totals || !isGlmFamily(family)) return problemOf(rows, observedLoss(family), columns);
  const halfDeviance = problemOf(rows, glmTerms(family).observed, columns);
  const rate = 2 / (readsWeight(family) ? rows.count : weight);
  return {
    order: 2,
    *evaluate(at, order) {
      const { value: h, gradient, hessian } = yield* halfDeviance.evaluate(at, order);
      const dispersion = rate * h;
      const variables = { predictors: predictorsAt(columns, at), scalars: new Map([["dispersion", dispersion]]) };
      const [logLik, first, second] = yield* sums(rows, totals, variables);
      const slope = -rate * (first - h / dispersion ** 2);
      const curvature = -(rate ** 2) * (second + (2 * h) / dispersion ** 3);
      const outer = (entry: number): number => gradient![Math.floor(entry / at.length)] * gradient![entry % at.length];
      return {
        value: dispersion <= 0 ? -Infinity : Number.isFinite(h) ? -logLik : h,
        gradient: gradient?.map((entry) => slope * entry),
        hessian: hessian?.map((entry, index) => slope * entry + curvature * outer(index)),
      };
    },
  };
}

/** For each coefficient that is not aliased, the working coefficients that stand for one unit of it. */
function unitsOf(predictors: readonly LinearPredictor[]): Combination[] {
  const starts = startsOf(predictors);
  return predictors.flatMap(({ basis, names }, k) =>
    basis.kept.map((j) => {
      const { indices, weights } = sparse(
        toWorking(
          basis,
          names.map((_, i) => Number(i === j)),
        ),
      );
      return { indices: indices.map((index) => starts[k] + index), weights };
    }),
  );
}

/** The log-likelihood whose negative is `problem`, a function of these predictors' working coefficients. */
export function logLikelihoodFrom(
  problem: Problem,
  family: Family,
  predictors: readonly LinearPredictor[],
): LogLikelihood {
  const units = unitsOf(predictors);
  const size = units.length;
  const entries = predictors.flatMap(({ basis, names, natural }, k) => {
    const { link } = family.parameters[k];
    return basis.kept.map((j) => ({ name: names[j], link: natural && link.name !== "identity" ? link : undefined }));
  });
  const inCoefficients: Problem = {
    order: 2,
    *evaluate(at, order) {
      const { value, gradient, hessian } = yield* problem.evaluate(combine(units, at, size), order);
      return {
        value,
        gradient: gradient && Float64Array.from(units, (unit) => weightedSum(unit, gradient)),
        hessian: hessian && sandwich(units, hessian, size, units),
      };
    },
  };
  const linked = (link: Link, value: number): number => computeColumns([link.link], new Map([["mu", value]]), 1)[0][0];
  return {
    ...objectiveOf(
      entries.map(({ name, link }) => (link ? `${link.name}(${name})` : name)),
      inCoefficients,
    ),
    parametersOf(coefficients) {
      const values = toVector(
        Array.isArray(coefficients) ? coefficients : (coefficients as NamedNumbers)?.values,
        "The coefficients",
        size,
      );
      return entries.map(({ link }, j) => (link ? linked(link, values[j]) : values[j] || 0));
    },
    coefficientsAt(at) {
      const values = toVector(at, "The parameters", size);
      return {
        names: entries.map(({ name }) => name),
        values: entries.map(({ link }, j) => (link ? naturalAt(link, values[j]).value : values[j])),
      };
    },
  };
}

/** Where a user's solver ends. A fit goes on from there, and so verifies it. `bounds` are on constants alone. */
export function endOfOwnSolver(
  solver: OwnSolver,
  problem: Problem,
  family: Family,
  start: Start,
  bounds?: { readonly lower: Float64Array; readonly upper: Float64Array },
): Start {
  const { predictors, ranks, origin = start } = start;
  const from = predictorsAt(predictors, start.at).flatMap(({ basis, coefficients }, k) => {
    const inModel = toModel(basis, coefficients, predictors[k].names.length);
    return basis.kept.map((j) => inModel[j]);
  });
  const [lower, upper] = [bounds?.lower ?? from.map(() => -Infinity), bounds?.upper ?? from.map(() => Infinity)];
  const result = solver(logLikelihoodFrom(problem, family, predictors), from, { lower: [...lower], upper: [...upper] });
  const end = toVector(Object(result).par ?? result, "The result of your method", start.at.length);
  if (!end.every(Number.isFinite))
    throw new TildefitError("no-convergence", "Your method ended at parameters that are not all finite.");
  return { predictors, ranks, origin, at: combine(unitsOf(predictors), end, end.length) };
}
