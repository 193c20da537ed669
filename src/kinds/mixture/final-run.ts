import { quiet } from "../../context";
import type { Control } from "../../estimate/control";
import { maximiseFrom } from "../../estimate/newton";
import type { OwnSolver } from "../../estimate/objective";
import type { Run } from "../../estimate/run";
import type { SolverName } from "../../optim/solve";
import type { Task } from "../../task";
import { orderOf } from "./component-summary";
import type { MixtureStart } from "./given-start";
import { mixtureProblem } from "./groups";
import { initialValuesAt } from "./initialisation";
import type { Observations, Sample } from "./observations";
import { runFrom, scored, type MixtureRun, type RunStart } from "./run";
import { reordered } from "./structure";

/** How to fit a mixture. */
export interface MixtureControl extends Pick<Control, "epsilon" | "maxIterations" | "trace"> {
  readonly method: "em" | SolverName | OwnSolver;
  readonly start?: MixtureStart;
  readonly seed: number;
}

/** What all the steps of one fit share. */
export interface Fitting {
  readonly whole: Observations;
  /** A plain sample of the rows, which does not depend on the number of components. */
  readonly pilot: Sample;
  readonly control: MixtureControl;
}

/** A run that the common driver has ended and verified on all the rows. Its components are in order. */
export type FinalRun = MixtureRun & { readonly verified: Run };

/** EM stops at this relative gain, or after so many iterations, since Newton's method is faster from there. */
const EM_TOLERANCE = 1e-7;
const EM_ITERATIONS = 500;

/** Runs the chosen method from a start. Nothing comes back if a component collapses. */
export function* runToEnd(fitting: Fitting, start: RunStart): Task<FinalRun | undefined> {
  const { method, epsilon = 0, maxIterations = Infinity } = fitting.control;
  if (method !== "em") return yield* runOnFrom(fitting, start);
  const history: number[] = [];
  const em = yield* runFrom(fitting.whole, start, "em", {
    tolerance: Math.max(epsilon, EM_TOLERANCE),
    maxIterations: Math.min(maxIterations, EM_ITERATIONS),
    trace: (_, value) => String(history.push(value)),
  });
  return em.collapsed ? undefined : yield* runOnFrom(fitting, em, history);
}

/** Ends a run from near a maximum, where EM has nothing to add. `before` is the history that led there. */
export function* runOnFrom(
  fitting: Fitting,
  near: RunStart,
  before: readonly number[] = [],
): Task<FinalRun | undefined> {
  const { whole, pilot, control } = fitting;
  const { rows, context } = whole;
  function* maximised(from: RunStart, history: readonly number[]): Task<FinalRun> {
    const { family, predictors } = from.structure;
    const done = Math.max(0, history.length - 1);
    const settings = {
      method: control.method === "em" ? "newton" : control.method,
      epsilon: control.epsilon,
      maxIterations: control.maxIterations && control.maxIterations - done,
    } as const;
    const problem = mixtureProblem(rows, from.structure);
    const initial = { predictors, at: yield* initialValuesAt(pilot, from) };
    const run = yield* maximiseFrom(
      rows,
      family,
      problem,
      { predictors, at: from.at },
      initial,
      settings,
      quiet(context),
    );
    const path = [...history.slice(0, done), ...run.history];
    const verified = {
      ...run,
      method: control.method === "em" ? "em" : run.method,
      iterations: done + run.iterations,
      history: path,
    };
    return { ...(yield* scored(whole, from, verified)), verified };
  }
  const end = yield* maximised(near, before);
  if (end.collapsed || end.reason === "unbounded") return undefined;
  const inOrder = reordered(end, orderOf(end.components));
  return inOrder === end || end.reason === "bad-start" ? end : yield* maximised(inOrder, end.verified.history);
}
