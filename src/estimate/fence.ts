import type { Family } from "../families/family";
import { startsOf } from "../likelihood/problem";
import type { Problem } from "../optim/problem";
import type { Task } from "../task";
import type { Position } from "./first-position";
import type { LinearPredictor } from "../fitted/fit";
import { linkOf } from "./starts";

// A shape that heads for its limit takes a density into differences of huge log-gammas, where rounding invents higher
// likelihoods. So a solver is fenced in, and a constant that leans on the fence is held.

/** On the scale of a logarithm, from a start that is already of the right size. */
const REACH = 11;

/** A constant is at its limit if the log-likelihood can gain no more than this on the way there. */
const SLIGHT = 0.02;

/** The working coefficients that are the logarithm or the log-odds of a constant. */
function fencedIn({ predictors }: Position, { parameters }: Family): number[] {
  const starts = startsOf(predictors);
  return predictors.flatMap(({ natural }, k) =>
    natural && linkOf(parameters[k].link, 0) === -Infinity ? starts[k] : [],
  );
}

export function fenceAround(from: Position, family: Family): { lower: Float64Array; upper: Float64Array } {
  const fenced = fencedIn(from, family);
  const [lower, upper] = [-1, 1].map((side) =>
    from.workingCoefficients.map((x, k) => x + side * (fenced.includes(k) ? REACH : Infinity)),
  );
  return { lower, upper };
}

/** Constants at their limits, with the problem in which they no longer move. */
export interface Held extends Position {
  readonly problem: Problem;
  readonly lost: readonly number[];
}

/** Finds the constants on an exponential tail, where slope, curvature and the gain that is left are all one size. */
export function* holdLimits(problem: Problem, family: Family, from: Position, end: Float64Array): Task<Held> {
  const size = end.length;
  const far = fencedIn(from, family).filter((k) => Math.abs(end[k] - from.workingCoefficients[k]) > REACH / 2);
  if (far.length === 0) return { predictors: from.predictors, workingCoefficients: end, problem, lost: [] };
  const { value, gradient = [], hessian = [] } = yield* problem.evaluate(end, 2);
  const gainOf = (k: number): number => gradient[k] * Math.sign(from.workingCoefficients[k] - end[k]);
  const lost = far.filter((k) => gainOf(k) < SLIGHT && Math.abs(Math.log(hessian[k * (size + 1)] / gainOf(k))) < 1);

  // Where the density keeps its digits, go on until the rest of the gain is had.
  let [at, reached] = [end, value];
  for (const k of lost) {
    const beyond = at.with(k, at[k] + 12 * Math.sign(at[k] - from.workingCoefficients[k]));
    const further = (yield* problem.evaluate(beyond, 0)).value;
    if (Math.abs((reached - further) / gainOf(k) - 1) < 0.05) [at, reached] = [beyond, further];
  }
  const starts = startsOf(from.predictors);
  const predictors = from.predictors.map((part, index): LinearPredictor => {
    const k = starts[index];
    if (!part.natural || !lost.includes(k)) return part;
    const top = family.parameters[index].link.image === "unit" ? 1 : Infinity;
    const limits = [at[k] > from.workingCoefficients[k] ? top : 0];
    return { ...part, separation: { basis: part.basis, direction: new Float64Array(1), columns: [0], limits } };
  });
  function* evaluate(...args: Parameters<Problem["evaluate"]>): ReturnType<Problem["evaluate"]> {
    const found = yield* problem.evaluate(...args);
    for (const k of lost) {
      if (found.gradient) found.gradient[k] = 0;
      for (let j = 0; found.hessian && j < size; j++)
        found.hessian[j * size + k] = found.hessian[k * size + j] = Number(j === k);
    }
    return found;
  }
  return { predictors, workingCoefficients: at, lost, problem: { order: 2, evaluate } };
}
