import { quiet, type Context } from "../../context";
import type { LinearPredictor } from "../../fitted/fit";
import { DenseCurvature, diagonalOf } from "../../linalg/curvature";
import { bfgsFromNear } from "../../optim/bfgs";
import { drive, type Solution } from "../../optim/driver";
import type { Evaluation, Order, Problem } from "../../optim/problem";
import type { Task } from "../../task";
import { isCutShort, type Control } from "../control";
import type { RandomDesign } from "./random-design";
import { unidentified, type CovarianceParameters } from "./variances";

/** Minus a log-likelihood from which the random effects are integrated out. θ is the last of its parameters. */
export interface MarginalLikelihood<State extends Evaluation = Evaluation> {
  readonly covariances: CovarianceParameters;
  /** The value and its exact gradient. */
  evaluate(at: Float64Array): Task<State>;
  /** For each parameter before θ, a change over which the curvature stays about the same. */
  readonly units: ArrayLike<number>;
  readonly lower?: Float64Array;
  readonly upper?: Float64Array;
}

/** A marginal likelihood whose first parameters are the working coefficients of `predictors`. */
export interface MixedModel<State extends Evaluation = Evaluation> extends MarginalLikelihood<State> {
  readonly design: RandomDesign;
  readonly predictors: readonly LinearPredictor[];
  readonly start: Float64Array;
  /** In a linear model: the residuals' standard deviation, which is the unit of Λ. */
  sigmaAt?(at: Float64Array): number;
}

/** A minimum, with its Hessian. A θ that is held at zero has a row of the identity there. */
export interface MarginalMinimum<State extends Evaluation> extends Solution {
  readonly hessian: Float64Array;
  readonly history: readonly number[];
  /** The evaluation at the minimum, and those a `step` from it in each parameter that is not held. */
  readonly state: State;
  readonly neighbours: readonly ({ readonly step: number; readonly state: State } | undefined)[];
}

/** Of a parameter's unit. Exact gradients keep ten digits or more, so their differences keep five. */
const STEP = 3e-6;
/** A smaller θ is tried at zero. */
const SMALL = 0.02;
/** Unless each boundary's log-likelihood is this far below the best, the likelihood may have several maxima. */
const CLEAR = 50;
/** With so few effects, each further search is quick. */
const FEW_EFFECTS = 600;
/** A boundary is searched from if its log-likelihood is within this of the best. */
const PLAUSIBLE = 3;

type Differenced<State extends Evaluation> = Evaluation & Pick<MarginalMinimum<State>, "state" | "neighbours">;

/** The problem that solvers see, whose Hessian is by differences of the gradient. */
export function marginalProblem<State extends Evaluation>(
  likelihood: MarginalLikelihood<State>,
  held: readonly number[] = [],
): { order: 2; evaluate(at: Float64Array, order: Order): Task<Differenced<State>> } {
  // The solver may look about its minimum before it ends, so the last point with a Hessian is kept too.
  let [last, differenced]: ((Differenced<State> & { at: Float64Array }) | undefined)[] = [];
  return {
    order: 2,
    *evaluate(at, order) {
      last = [differenced, last].find((known) => known?.at.every((x, i) => x === at[i]));
      if (!last) {
        const state = yield* likelihood.evaluate(at);
        const gradient = state.gradient?.map((slope, i) => (held.includes(i) ? 0 : slope));
        last = { at, state, value: state.value, gradient, neighbours: [] };
      }
      if (order < 2 || last.hessian || !Number.isFinite(last.value)) return last;
      const neighbours: MarginalMinimum<State>["neighbours"][number][] = [];
      for (const [i, x] of at.entries()) {
        // The rounding error of the gradient grows as θ², so a very large θ needs a longer step.
        const step = STEP * (likelihood.units[i] ?? (Math.abs(x) + 1) * Math.max(1, Math.abs(x) / 100));
        neighbours.push(
          held.includes(i) ? undefined : { step, state: yield* likelihood.evaluate(at.with(i, x + step)) },
        );
      }
      const { gradient } = last.state;
      const change = (i: number, j: number): number =>
        ((neighbours[i]!.state.gradient?.[j] ?? NaN) - gradient![j]) / neighbours[i]!.step;
      const entries = neighbours.flatMap((a, i) =>
        neighbours.map((b, j) => (a && b ? (change(i, j) + change(j, i)) / 2 : Number(i === j))),
      );
      return (differenced = { ...last, neighbours, hessian: Float64Array.from(entries) });
    },
  };
}

/** The bounds of all the parameters. Those that are `held` cannot leave the start. */
export function boxOf(
  likelihood: MarginalLikelihood,
  start: Float64Array,
  held: readonly number[] = [],
): { lower: Float64Array; upper: Float64Array } {
  const [lower, upper] = [likelihood.lower, likelihood.upper].map((ends, side) =>
    start.map((x, i) => (held.includes(i) ? x : (ends?.[i] ?? (side ? Infinity : -Infinity)))),
  );
  return { lower, upper };
}

function* descend<State extends Evaluation>(
  likelihood: MarginalLikelihood<State>,
  start: Float64Array,
  held: readonly number[],
  control: Control,
  context: Context,
): Task<MarginalMinimum<State>> {
  const problem = marginalProblem(likelihood, held);
  // Where θ is all there is, its expected information saves taking the first Hessian by differences.
  const information = likelihood.units.length === 0 && likelihood.covariances.expectedInformation(start);
  const first: Problem = {
    order: 2,
    *evaluate(at, order) {
      if (!information || !at.every((x, i) => x === start[i]) || history.length > 0)
        return yield* problem.evaluate(at, order);
      const hessian = new Float64Array(at.length ** 2).map((_, k) =>
        k % (at.length + 1) === 0 ? information[k % at.length] : 0,
      );
      return { ...(yield* problem.evaluate(at, 1)), hessian };
    },
  };
  const history: number[] = [];
  const { maxIterations, epsilon: tolerance = 1e-13, trace } = control;
  const onIteration = (_: number, value: number): void => void history.push(value);
  const end = yield* drive(
    bfgsFromNear,
    first,
    start,
    { ...boxOf(likelihood, start, held), maxIterations, tolerance, trace, onIteration },
    context,
  );
  const { state, neighbours, hessian = new Float64Array() } = yield* problem.evaluate(end.at, 2);
  return { ...end, hessian, history, state, neighbours };
}

/** Descends, and then again with each small column of Λ at zero, for as long as that is no worse. */
function* descendToBoundary<State extends Evaluation>(
  likelihood: MarginalLikelihood<State>,
  start: Float64Array,
  control: Control,
  context: Context,
): Task<MarginalMinimum<State>> {
  const first = likelihood.units.length;
  let [best, heldCount] = [yield* descend(likelihood, start, [], control, context), 0];
  for (const least of [SMALL, SMALL / 30, SMALL / 1000]) {
    const { theta, zeros } = likelihood.covariances.withoutSmall(best.at.subarray(first), least);
    if (zeros.length === heldCount || isCutShort(best, control) || best.reason === "bad-start") break;
    const at = Float64Array.from([...best.at.subarray(0, first), ...theta]);
    const next = yield* descend(
      likelihood,
      at,
      zeros.map((i) => first + i),
      control,
      quiet(context),
    );
    if (!(next.value <= best.value + 1e-8 + 1e-13 * Math.abs(best.value))) continue;
    best = {
      ...next,
      iterations: best.iterations + next.iterations,
      history: [...best.history, ...next.history.slice(1)],
    };
    heldCount = zeros.length;
    break;
  }
  return best;
}

/** Maximises a marginal likelihood. Vague variances get further starts: variances all small, all large, and each near zero. */
export function* searchVariances<State extends Evaluation>(
  likelihood: MarginalLikelihood<State>,
  design: RandomDesign,
  start: Float64Array,
  control: Control,
  context: Context,
): Task<MarginalMinimum<State>> {
  const { covariances, units } = likelihood;
  let best = yield* descendToBoundary(likelihood, start, control, context);
  if (design.size > FEW_EFFECTS || control.maxIterations !== undefined) return best;
  let isVague = !best.converged;
  const starts = [0.1, 8].map((theta) =>
    Float64Array.of(...start.subarray(0, units.length), ...covariances.diagonal(() => theta)),
  );
  for (const theta of covariances.nearEachBoundary(best.at.subarray(units.length), SMALL)) {
    const from = Float64Array.of(...best.at.subarray(0, units.length), ...theta);
    const isThere = from.every((x, i) => x === best.at[i]);
    const fall = isThere ? 0 : (yield* likelihood.evaluate(from)).value - best.value;
    if (fall < PLAUSIBLE && !isThere) starts.push(from);
    isVague ||= !(fall > CLEAR);
  }
  for (const from of isVague ? starts : []) {
    const other = yield* descendToBoundary(likelihood, from, control, quiet(context));
    if (other.value < best.value - 1e-6 || (other.converged && !best.converged && other.value < best.value + 1e-6))
      best = other;
  }
  return best;
}

/** Refuses a θ on which the data have no information beside that on the other parameters. */
export function checkIdentified(
  { covariances, units }: MarginalLikelihood,
  { at, hessian, neighbours }: MarginalMinimum<Evaluation>,
): void {
  const expected = covariances.expectedInformation(at.subarray(units.length));
  // A pivot counts as zero if it is a millionth of what is expected, or is within the error of the differences.
  const scales = diagonalOf(hessian).map((own, i) => {
    if (!neighbours[i]) return 0;
    return i < units.length ? Math.abs(own) : Math.max(expected[i - units.length], 200 * Math.abs(own));
  });
  const flat = DenseCurvature.of(hessian, { tolerance: 1e-6, scales }).singular.find((i) => i >= units.length);
  if (flat === undefined) return;
  throw unidentified(
    covariances.termOf(flat - units.length),
    "the likelihood is flat in it, as when other terms of the model say the same",
  );
}
