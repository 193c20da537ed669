import { TildefitError } from "../errors";
import { computeColumns } from "../expr/machine";
import { substitute, template } from "../expr/substitute";
import { perFamily, predictorOf, type Family, type GlmFamily, type Parameter } from "../families/family";
import type { Link } from "../families/links";
import { WEIGHT } from "../families/loss";
import { glmTerms } from "../families/scoring";
import type { Basis } from "../likelihood/basis";
import { sums, type PredictorVariable, type Rows, type RowVariables } from "../likelihood/pass";
import type { Columns } from "../likelihood/problem";
import { leastSquares, type LeastSquares, type Rank } from "../likelihood/rank";
import { solveCholesky } from "../linalg/cholesky";
import type { Problem } from "../optim/problem";
import { name, type Expr } from "../parser/expr";
import type { Task } from "../task";

/** A linear predictor to start from, in any basis. */
export type Guess = Omit<PredictorVariable, "name">;

/** Where a maximisation begins, and the rank that was found on the way there. */
export interface Start {
  readonly rank: Rank;
  readonly at: Float64Array;
  /** Half the deviance before it, if it is the result of a first step of IRLS. */
  readonly before?: number;
  /** It is further on than that step, which counts as an iteration but is no test of convergence. */
  readonly hasMovedOn?: boolean;
}

const GUESS = name(".guess");
const MEAN = ".mean";
const ETA = predictorOf(0);

const linked = ({ link }: Link, mu: Expr): Expr => substitute(link, new Map([["mu", mu]]));

/** The linear predictor of one value of a parameter. */
export function linkOf({ link }: Link, mu: number): number {
  return computeColumns([link], new Map([["mu", mu]]), 1)[0][0];
}

/** A family without a start of its own begins half way between each response and their mean. */
function startOf({ start }: Parameter): Expr {
  return start ?? template(`(y + ${MEAN}) / 2`);
}

/** With coefficients of zero, the linear predictor is the offset. */
function offsetOf({ basis, offset }: Columns): PredictorVariable {
  return { name: ETA.name, basis, offset, coefficients: [] };
}

const firstSteps = perFamily((family: GlmFamily) => {
  const { information, score, expected } = glmTerms(family);
  const from = (guess: Expr): LeastSquares & { value: Expr } => {
    const [weight, slope, value] = [information, score, expected.value].map((expr) =>
      substitute(expr, new Map([[ETA.name, guess]])),
    );
    return {
      weight,
      value,
      weighted: template("weight * (guess - offset) + slope", { weight, guess, offset: ETA, slope }),
    };
  };
  const [first] = family.parameters;
  return { own: from(linked(first.link, startOf(first))), guessed: from(GUESS), zero: from(ETA) };
});

/** IRLS's first step, from the family's starting means or from a guess; nothing if those are out of range. */
export function* firstStep(
  rows: Rows,
  columns: Columns,
  family: GlmFamily,
  mean: number,
  guess?: Guess,
): Task<Start | undefined> {
  const problem = guess ? firstSteps(family).guessed : firstSteps(family).own;
  const predictors = [offsetOf(columns), ...(guess ? [{ ...guess, name: GUESS.name }] : [])];
  const rank = yield* leastSquares(rows, columns.basis, problem, { predictors, scalars: new Map([[MEAN, mean]]) });
  // Weights that differ by many orders of magnitude can hide a column, so the prior weights must agree that it is aliased.
  if (rank?.aliases.length && !glmTerms(family).isLinear) {
    const plain = yield* project(rows, columns, ETA);
    if (plain?.rank.aliases.length !== rank.aliases.length) return undefined;
  }
  return solved(rank);
}

/** The exact step of least squares from coefficients of zero, where the linear predictor is the offset. */
export function* linearStep(rows: Rows, columns: Columns, family: GlmFamily): Task<Start | undefined> {
  return solved(yield* leastSquares(rows, columns.basis, firstSteps(family).zero, { predictors: [offsetOf(columns)] }));
}

function solved(rank: Rank | undefined): Start | undefined {
  return rank && { rank, at: solveCholesky(rank.factor, rank.normal.products), before: rank.normal.value };
}

/** The coefficients whose linear predictor is nearest to `target`, by the prior weights. */
export function* project(
  rows: Rows,
  columns: Columns,
  target: Expr,
  variables: RowVariables = {},
): Task<Start | undefined> {
  const problem = { weight: WEIGHT, weighted: template("weight * (target - offset)", { target, offset: ETA }) };
  const predictors = [offsetOf(columns), ...(variables.predictors ?? [])];
  const rank = yield* leastSquares(rows, columns.basis, problem, { ...variables, predictors });
  return rank && { rank, at: solveCholesky(rank.factor, rank.normal.products) };
}

/** The coefficients nearest to a parameter's own starting values, on the scale of its link. */
export function projectStart(
  rows: Rows,
  columns: Columns,
  parameter: Parameter,
  mean: number,
): Task<Start | undefined> {
  return project(rows, columns, linked(parameter.link, startOf(parameter)), { scalars: new Map([[MEAN, mean]]) });
}

export function projectGuess(rows: Rows, columns: Columns, guess: Guess): Task<Start | undefined> {
  return project(rows, columns, GUESS, { predictors: [{ ...guess, name: GUESS.name }] });
}

/** The function to minimise, in the coordinates of any basis. */
export type ProblemIn = (basis: Basis) => Problem;

/** Whether the function has a value at a start. */
export function* isValid(problemIn: ProblemIn, { rank, at }: Start): Task<boolean> {
  return Number.isFinite((yield* problemIn(rank.basis).evaluate(at, 0)).value);
}

/** The first start that `isValid`: the guess, or else nearly the same mean in every row. */
export function* safeStart(
  rows: Rows,
  columns: Columns,
  family: Family,
  mean: number,
  problemIn: ProblemIn,
  guess?: Guess,
): Task<Start> {
  const guessed = guess && (yield* projectGuess(rows, columns, guess));
  if (guessed && (yield* isValid(problemIn, guessed))) return guessed;
  const [first] = family.parameters;
  const [total, weight] = yield* sums(rows, [template("weight * start", { start: startOf(first) }), WEIGHT], {
    scalars: new Map([[MEAN, mean]]),
  });
  const typical = total / weight;
  // An offset can push some rows out of range, until the mean is moved away from that edge.
  for (const mu of [...[1, 0.1, 10, 1e-3, 1e3, 1e-6, 1e6, -1].map((factor) => factor * typical), 0.5]) {
    const start = yield* project(rows, columns, GUESS, { scalars: new Map([[GUESS.name, linkOf(first.link, mu)]]) });
    if (start && (yield* isValid(problemIn, start))) return start;
  }
  const message = `No coefficients were found that keep every row in the range of the ${family.name} family with the ${first.link.name} link.`;
  throw new TildefitError("no-convergence", `${message} Give start values, or use another link.`);
}
