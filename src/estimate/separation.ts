import { quiet, type Context } from "../context";
import { template } from "../expr/substitute";
import { perFamily, predictorOf, type GlmFamily } from "../families/family";
import { glmTerms } from "../families/scoring";
import { toModel, toWorking } from "../likelihood/basis";
import { combine } from "../likelihood/layout";
import { sums, type PredictorVariable } from "../likelihood/pass";
import { leastSquares, type Alias } from "../likelihood/rank";
import { DIRECTION, directionOf, isSeparated, unseparated } from "../fitted/separation";
import { invertCholesky } from "../linalg/cholesky";
import { name, number } from "../parser/expr";
import type { Task } from "../task";
import { byNewton, irlsWithinRange } from "./boundary";
import { linearPredictorOf, variancesOf } from "../fitted/coefficients";
import type { Separation } from "../fitted/fit";
import { fromSafeStart, iterate, type GlmProblem, type Scored } from "./irls";
import { largestMove } from "./largest-move";
import { project, type Start } from "./starts";

const DRIFT = name(".drift");
/** Towards a finite maximum IRLS's steps vanish. Towards infinity they go on moving some rows' eta by about 1. */
const DRIFTING = 0.01;
const MAX_ATTEMPTS = 30;

const testsOf = perFamily((family: GlmFamily) => {
  const { edge, deviance } = glmTerms(family);
  const parts = {
    edge,
    deviance,
    eta: predictorOf(0),
    drift: DRIFT,
    direction: DIRECTION,
    separated: isSeparated(),
    least: DRIFTING,
  };
  return {
    toEdge: template("edge * drift > pmax(least, 1e-6 * abs(eta))", parts),
    // Only under a link with a logarithm in it does a change in eta mean the same in any units.
    astray: family.parameters[0].link.log
      ? template("edge == 0 & abs(drift) > pmax(0.1, 1e-6 * abs(eta))", parts)
      : number(0),
    stays: template("!(edge * drift > least | (edge != 0 & deviance < 1e-6))", parts),
    agrees: template("separated & edge * direction > 0", parts),
    disagrees: template("separated & edge * direction <= 0", parts),
  };
});

/** A fit, and if it has no finite maximum, the way to infinity and the fit of the rows that are left. */
export interface Settled {
  readonly scored: Scored;
  readonly separation?: Separation;
  readonly finite?: Scored;
}

/**
 * The deviance stops falling both at a maximum and on the way to infinity. If rows are still drifting, this either
 * proves separation, or goes on until they stop, as they do when a row is merely extreme.
 */
export function* settle(problem: GlmProblem, start: Scored, context: Context): Task<Settled> {
  let scored = start;
  for (let attempt = 0; scored.solve; attempt++) {
    const { rank, at, converged } = scored;
    if (converged && largestMove(rank.basis, scored.solve.descent, problem.sample) < DRIFTING) break;
    const step = scored.solve.descent.map((x) => -x);
    const quietly = { ...problem, trace: false };
    const predictors = [
      { name: predictorOf(0).name, basis: rank.basis, offset: problem.columns.offset, coefficients: at },
      { name: DRIFT.name, basis: rank.basis, coefficients: step },
    ];
    const { toEdge, astray } = testsOf(problem.family);
    const [drifting, straying] = yield* sums(problem.rows, [toEdge, astray], { predictors });
    const proved = drifting > 0 || !converged ? yield* prove(problem, scored, predictors, context) : undefined;
    if (proved) return proved;
    if (!converged || !(drifting + straying > 0)) break;
    if (attempt === MAX_ATTEMPTS) {
      return { scored: (yield* byNewton(problem, scored, context)) ?? { ...scored, converged: false, reason: "flat" } };
    }

    // A first step can overshoot onto a plateau, such as the inverse Gaussian's deviance has for large means.
    const afresh = attempt === 0 && straying > 0 && (yield* fromSafeStart({ ...quietly, guess: undefined }, context));
    const isBetter = afresh && afresh.value < scored.value - 100 * problem.tolerance(scored.value);
    const more = isBetter
      ? afresh
      : yield* iterate(quietly, { rank, at }, { minIterations: attempt === 0 ? 1 : 10 }, context);
    // One more step that changes nothing shows that R's path had arrived, and its digits stand.
    if (
      attempt === 0 &&
      !isBetter &&
      more.solve &&
      largestMove(rank.basis, more.solve.descent, problem.sample) < DRIFTING
    )
      break;
    scored = {
      ...more,
      iterations: scored.iterations + more.iterations,
      history: [...scored.history, ...more.history.slice(1)],
    };
  }
  return { scored };
}

/**
 * Looks for a direction that leaves the eta of every row alone, but for rows that it takes towards an exact fit
 * (Albert and Anderson, 1984). It lies in the null space of the rows that stay, and a pass over all rows confirms it.
 */
function* prove(
  problem: GlmProblem,
  scored: Scored,
  predictors: PredictorVariable[],
  context: Context,
): Task<Settled | undefined> {
  const { rows, columns, design, family } = problem;
  const { stays, agrees, disagrees } = testsOf(family);
  const { basis, aliases } = scored.rank;
  const width = design.columns.length;
  const isNew = ({ column }: Alias): boolean => !aliases.some((alias) => alias.column === column);
  const staying = yield* leastSquares(rows, columns.basis, { weight: stays, weighted: number(0) }, { predictors });
  const free = staying?.aliases.filter(isNew) ?? [];
  if (free.length === 0) return undefined;

  for (const { coefficients } of predictors.toReversed()) {
    const candidate = toModel(basis, coefficients, width);
    const inModel = combine(
      free.map((alias) => alias.inModel),
      free.map((alias) => candidate[alias.column]),
      width,
    );
    const way = { basis, direction: toWorking(basis, inModel) };
    const [separated, against] = yield* sums(rows, [agrees, disagrees], { predictors: [directionOf(way)] });
    if (separated === 0 || against > 0) continue;

    const guess = { basis, offset: columns.offset, coefficients: scored.at };
    const rest = { ...problem, rows: unseparated(rows, way), guess, maxIterations: undefined, trace: false };
    const { scored: finite, separation: further } = yield* settle(
      rest,
      yield* irlsWithinRange(rest, quiet(context)),
      context,
    );
    if (further) continue;

    const size = (amount: number, column: number): number => Math.abs(amount) * Math.sqrt(scored.rank.squares[column]);
    // By the prior weights, since IRLS's can be next to nothing in rows that do determine a column.
    const plain = (yield* project(rest.rows, columns, number(0))) ?? finite;
    const infinite = involvedIn(plain.rank.aliases.filter(isNew), plain, problem);
    const largest = infinite.reduce((most, column) => Math.max(most, size(inModel[column], column)), 0);
    const limits = infinite.map((column) =>
      size(inModel[column], column) > 1e-10 * largest ? inModel[column] * Infinity : NaN,
    );
    const { undetermined } = linearPredictorOf(design, scored.rank);
    return { scored, finite, separation: { ...way, undetermined, columns: infinite, limits } };
  }
  return undefined;
}

/**
 * The columns that some aliases really need. An alias is zero only to 1e-11 of its column, so a part of it that the
 * other columns could take over to within that is rounding, though among nearly collinear columns it may look large.
 */
function involvedIn(aliases: readonly Alias[], { rank, at }: Start, { design, family }: GlmProblem): number[] {
  const variances = variancesOf(
    { predictors: [linearPredictorOf(design, rank)], workingCoefficients: at, family },
    invertCholesky(rank.factor),
  );
  const involved = aliases.flatMap(({ column: own, inModel }) =>
    inModel.indices.filter(
      (column, i) => column === own || inModel.weights[i] ** 2 > 1e-20 * rank.squares[own] * variances[column],
    ),
  );
  return [...new Set(involved)].sort((a, b) => a - b);
}
