import type { Design } from "../design/model-frame";
import { TildefitError } from "../errors";
import { computeColumns } from "../expr/machine";
import { substitute, template } from "../expr/substitute";
import { predictorOf, type Family, type Parameter } from "../families/family";
import type { Link } from "../families/links";
import { WEIGHT } from "../families/loss";
import { listOf } from "../fitted/coefficients";
import { toWorking } from "../likelihood/basis";
import { passOf, sums, type PredictorVariable, type Rows, type RowVariables } from "../likelihood/pass";
import type { Columns } from "../likelihood/problem";
import { leastSquares, type LeastSquares, type Rank } from "../likelihood/rank";
import { solveCholesky } from "../linalg/cholesky";
import { name, type Expr } from "../parser/expr";
import type { Task } from "../task";

/** A linear predictor to start near, in any basis. */
export type Guess = Omit<PredictorVariable, "name">;

/** A weighted least-squares fit: the rank of its columns, and its working coefficients. */
export interface Projection {
  readonly rank: Rank;
  readonly at: Float64Array;
}

/** The variables that hold a guess and the mean response. */
export const GUESS = name(".guess");
export const MEAN = ".mean";
/** With coefficients of zero, the linear predictor is the offset. */
const OFFSET = predictorOf(0);

/** The linear predictor of one value of a parameter. */
export function linkOf({ link }: Link, mu: number): number {
  return computeColumns([link], new Map([["mu", mu]]), 1)[0][0];
}

/** A parameter without starting values of its own begins half way between each response and their mean. */
const startingValue = ({ start }: Parameter): Expr => start ?? template(`(y + ${MEAN}) / 2`);

/** A row's starting value of a parameter, on the scale of its link. */
export function startingEta(parameter: Parameter): Expr {
  return substitute(parameter.link.link, new Map([["mu", startingValue(parameter)]]));
}

/** The user's coefficients for the columns of a design. */
export function guessOf(start: readonly number[], design: Design, columns: Columns): Guess {
  if (start.length !== design.columns.length || !start.every(Number.isFinite)) {
    const names = listOf(design.columns.map((column) => column.name));
    throw new TildefitError("bad-argument", `start needs ${design.columns.length} finite numbers, for ${names}.`);
  }
  return { ...columns, coefficients: toWorking(columns.basis, start) };
}

/** Solves a least-squares problem, in which the first linear predictor is the offset. Nothing if it is not finite. */
export function* regress(
  rows: Rows,
  columns: Columns,
  problem: LeastSquares,
  variables: RowVariables = {},
): Task<Projection | undefined> {
  const { basis, blocks, offset } = columns;
  const predictors = [{ name: OFFSET.name, basis, blocks, offset, coefficients: [] }, ...(variables.predictors ?? [])];
  const rank = yield* leastSquares(rows, basis, problem, passOf([], variables, predictors));
  return rank && { rank, at: solveCholesky(rank.factor, rank.normal.products) };
}

/** The coefficients whose linear predictor is nearest to `target`, by default under the prior weights. */
export function project(
  rows: Rows,
  columns: Columns,
  target: Expr,
  variables?: RowVariables,
  weight: Expr = WEIGHT,
): Task<Projection | undefined> {
  const weighted = template("weight * (target - offset)", { weight, target, offset: OFFSET });
  return regress(rows, columns, { weight, weighted }, variables);
}

/** The variables that starting values read. */
export function startVariables(mean: number, guess?: Guess): RowVariables {
  return { predictors: guess && [{ ...guess, name: GUESS.name }], scalars: new Map([[MEAN, mean]]) };
}

/** The first valid start that gives a family's first parameter nearly the same value in every row. */
export function* constantStart(
  rows: Rows,
  columns: Columns,
  family: Family,
  mean: number,
  valueAt: (start: Projection) => Task<number>,
): Task<Projection> {
  const [parameter] = family.parameters;
  const weighted = template("weight * start", { start: startingValue(parameter) });
  const [total, weight] = yield* sums(rows, [weighted, WEIGHT], startVariables(mean));
  // An offset can push some rows out of range, until the mean is moved away from that edge.
  for (const mu of [...[1, 0.1, 10, 1e-3, 1e3, 1e-6, 1e6, -1].map((factor) => (factor * total) / weight), 0.5]) {
    const start = yield* project(rows, columns, GUESS, {
      scalars: new Map([[GUESS.name, linkOf(parameter.link, mu)]]),
    });
    if (start && Number.isFinite(yield* valueAt(start))) return start;
  }
  const message = `No coefficients were found that keep every row in the range of the ${family.name} family with the ${parameter.link.name} link.`;
  throw new TildefitError("no-convergence", `${message} Give start values, or use another link.`);
}
