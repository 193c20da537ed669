import { quiet, type Context } from "../context";
import type { Design } from "../design/model-frame";
import { computeColumns } from "../expr/machine";
import { substitute, template } from "../expr/substitute";
import { perFamily, predictorOf, type GlmFamily } from "../families/family";
import { marginsOf } from "../families/loss";
import { glmTerms } from "../families/scoring";
import { linearPredictorOf } from "../fitted/coefficients";
import type { ResponseSummary } from "../fitted/fit";
import type { Rows } from "../likelihood/pass";
import { predictorsAt, problemOf, type Columns } from "../likelihood/problem";
import type { LeastSquares } from "../likelihood/rank";
import { DenseCurvature } from "../linalg/curvature";
import { approach } from "../optim/approach";
import { drive } from "../optim/driver";
import { withConstantHessian, type Problem } from "../optim/problem";
import { scoring, type ScoringOptions } from "../optim/scoring";
import type { Expr } from "../parser/expr";
import type { Task } from "../task";
import type { Control } from "./control";
import { SMALL_ROWS, type Estimator, type Recovery } from "./driver";
import { fromConstantMean, strategiesFor, withinRange, type Strategy } from "./recovery";
import { runSolver, type Run, type Start } from "./run";
import { verifyGlm } from "./separation";
import { GUESS, project, regress, startingEta, startVariables, type Guess, type Projection } from "./starts";

/** A generalised linear model. */
export interface Glm {
  readonly family: GlmFamily;
  readonly design: Design;
  /** Every column of the design, aliased or not. */
  readonly columns: Columns;
  readonly prefix?: string;
  readonly response: ResponseSummary;
}

const ETA = predictorOf(0);

/** The regression of the working response z = eta + (y - mu) / mu' with weights W = mu'² / V(mu), at three etas. */
export const workingRegressions = perFamily((family: GlmFamily) => {
  const { information, score, expected } = glmTerms(family);
  const at = (eta: Expr): LeastSquares => {
    const [weight, slope, value] = [information, score, expected.value].map((expr) =>
      substitute(expr, new Map([[ETA.name, eta]])),
    );
    return {
      weight,
      value,
      weighted: template("weight * (eta - offset) + slope", { weight, eta, offset: ETA, slope }),
    };
  };
  return { startingMeans: at(startingEta(family.parameters[0])), guess: at(GUESS), offset: at(ETA) };
});

/** With this many dense columns, a pass for the gradient alone is much the cheaper. */
const WIDE = 12;

/**
 * Iteratively reweighted least squares (Nelder and Wedderburn, 1972). The first step regresses the working response at
 * the starting means. Each later one is the same regression, written as Fisher scoring: β += (X'WX)⁻¹ X'W(z - eta).
 */
export class Irls implements Estimator {
  constructor(
    readonly glm: Glm,
    readonly rows: Rows,
    readonly control: Control & { readonly guess?: Guess },
    readonly context: Context,
    readonly isPilot = false,
  ) {}

  *start(pilot?: Start): Task<Start> {
    const guess = pilot ? predictorsAt(pilot.predictors, pilot.at)[0] : this.control.guess;
    return (yield* this.firstStep(guess)) ?? (yield* withinRange(this, guess));
  }

  /** Nothing if the starting means are out of range, or if their weights are so uneven as to hide a column. */
  *firstStep(guess?: Guess): Task<Start | undefined> {
    const { family, columns, response } = this.glm;
    const regression = workingRegressions(family)[guess ? "guess" : "startingMeans"];
    const first = yield* regress(this.rows, columns, regression, startVariables(response.mean, guess));
    if (first?.rank.aliases.length && !glmTerms(family).isLinear) {
      const plain = yield* project(this.rows, columns, ETA);
      if (plain?.rank.aliases.length !== first.rank.aliases.length) return undefined;
    }
    return first && this.startAt(first, first.rank.normal.value);
  }

  /** Stopping early keeps a rare level that the sample separates from running far off. */
  onSample(sample: Rows): Irls {
    return new Irls(this.glm, sample, { epsilon: this.control.epsilon, maxIterations: 8 }, quiet(this.context), true);
  }

  *iterate(start: Start): Task<Run> {
    const { valueBefore, pilot } = start;
    const done = valueBefore === undefined ? 0 : 1;
    if (this.rows.count <= SMALL_ROWS && !this.isPilot) return yield* this.score(start, { valueBefore }, done);

    // On many rows it is passes that count, and R's path is left.
    const options = {
      skipsLastEvaluation: marginsOf(this.glm.family).length === 0 && !glmTerms(this.glm.family).isLinear,
      waitsForSteady: !this.isPilot && !glmTerms(this.glm.family).isLinear,
      expectedPivots: pilot?.curvature?.pivots.map((pivot) => pivot / pilot.share),
    };
    return yield* this.score(yield* this.quasiNewton(start), options, done);
  }

  /** Fisher scoring, after `done` iterations. One whose last step was cut short by the family's range has not converged. */
  *score(start: Start, options: Omit<ScoringOptions, "tolerance">, done = 0): Task<Run> {
    const { maxIterations = Math.max(200, done + 100), trace } = this.control;
    const solver = scoring(Object.assign({ tolerance: this.tolerance }, options));
    const settings = {
      method: "irls",
      measure: "deviance",
      trace,
      done,
      maxIterations: Math.max(0, maxIterations - done),
    } as const;
    const run = yield* runSolver(solver, this.problem(start), start, settings, this.context);
    return run.converged && run.step?.leftRange && !this.isPilot
      ? { ...run, converged: false, reason: "stalled" }
      : run;
  }

  *verify(run: Run): Task<Run> {
    return this.isPilot ? run : yield* verifyGlm(this, run);
  }

  recoveries(): Recovery[] {
    const strategies: Strategy[] = this.isPilot ? [fromConstantMean] : strategiesFor(this.control);
    return strategies.map((strategy) => (failed) => strategy(this, failed));
  }

  /** Half the deviance, as a function of the working coefficients. */
  problem({ predictors, ranks, valueBefore }: Start, information: "expected" | "observed" = "expected"): Problem {
    const terms = glmTerms(this.glm.family);
    const problem = problemOf(this.rows, terms[information], predictors);
    if (!terms.isLinear || valueBefore === undefined) return problem;
    // The weights of least squares never change, so the X'WX of the first step serves all.
    const [{ normal, factor }] = ranks;
    return withConstantHessian(problem, normal.gram, new DenseCurvature(normal.gram, factor));
  }

  /**
   * The change in half the deviance at which to stop. R adds 0.1 to the deviance, which stops too soon if the response
   * is in small units, so no more is added than Pearson's χ² about the mean. A pilot stops within its sampling error.
   */
  readonly tolerance = (value: number): number => {
    const { design, family, response } = this.glm;
    let floor = 0.1;
    if (Math.abs(value) < 0.05) {
      const [[variance]] = computeColumns([family.variance], new Map([[family.parameters[0].name, response.mean]]), 1);
      // A constant response has no χ², but its deviance still has rounding.
      const squares = Math.max(Math.abs(response.sumOfSquares), 1e-6 * response.weight * response.mean ** 2);
      if (squares / variance < floor) floor = Math.abs(squares / variance);
    }
    const samplingError = this.isPilot ? (value * design.columns.length) / (2 * this.rows.count) : 0;
    return Math.max(samplingError, (this.control.epsilon ?? 1e-8) * (Math.abs(value) + floor / 2));
  };

  startAt({ rank, at }: Projection, valueBefore?: number): Start {
    return { predictors: [linearPredictorOf(this.glm.design, rank, this.glm.prefix)], ranks: [rank], at, valueBefore };
  }

  /** The same model on other rows, or under other settings. */
  with(rows: Rows, control: Irls["control"]): Irls {
    return new Irls(this.glm, rows, control, quiet(this.context));
  }

  /** With many columns, goes on by passes for the gradient alone, from the X'WX of the pilot or of the first step. */
  private *quasiNewton(start: Start): Task<Start> {
    const [{ basis, normal, factor }] = start.ranks;
    const { pilot, valueBefore, origin = start } = start;
    if (basis.layout.dense.length < WIDE || (!pilot && valueBefore === undefined)) return start;
    const curvature = pilot?.curvature ?? new DenseCurvature(normal.gram, factor);
    const solver = approach(
      (gradient) => curvature.solve(gradient).map((x) => x * (pilot?.share ?? 1)),
      this.tolerance,
    );
    const { at } = yield* drive(solver, this.problem(start), start.at, {}, this.context);
    return { ...start, at, origin };
  }
}
