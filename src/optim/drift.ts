import {
  evaluate,
  isUsable,
  magnitude,
  move,
  type Point,
  type Setting,
  type Steps,
  type StopReason,
  subtract,
} from "./solver";
import type { Method } from "./driver";
import { FAINT } from "./line-search";

/**
 * On the way to a minimum at infinity, as in a separated logistic regression, the gains dwindle but the steps do not.
 * So if a parameter was still travelling while the value stood still, this starts the solver again from further along.
 * From beyond a true minimum it comes back.
 */
export function checkingDrift(method: Method): Method {
  return { ...method, solver: (start, setting) => solver(method, start, setting) };
}

function* solver(method: Method, start: Point, setting: Setting): Steps<StopReason> {
  const steps = method.solver(start, setting);
  let recent = [start];
  let step = steps.next();
  while (!step.done) {
    if (step.value.kind === "accept") {
      const { point } = step.value;
      const level = point.value + FAINT * magnitude(point.value, setting);
      if (recent[0].value > level) recent = recent.filter(({ value }) => value <= level);
      if (point !== recent.at(-1)) recent.push(point);
    }
    step = steps.next(yield step.value);
  }
  if (step.value !== "converged" && step.value !== "stalled") return step.value;

  const end = recent.at(-1)!;
  const drift = subtract(end.at, recent[0].at);
  const axis = end.at.findIndex((x, i) => Math.abs(drift[i]) > 0.05 * Math.max(Math.abs(x), Math.abs(x - start.at[i])));
  if (axis < 0) return step.value;
  const beyond = yield* evaluate(move(end.at, drift, 4, setting), method.order);
  if (!isUsable(beyond, setting)) return step.value;
  const again = yield* lastIterate(method.solver(beyond, setting), beyond, method.maxIterations(drift.length) / 10);
  const stayed = (again.at[axis] - end.at[axis]) / drift[axis] > 2;
  return stayed && again.value <= end.value + 1e-11 * magnitude(end.value, setting) ? "flat" : step.value;
}

/** Runs a solver without reporting its iterations. */
function* lastIterate(steps: Steps<StopReason>, start: Point, limit: number): Steps<Point> {
  let last = start;
  for (let step = steps.next(), iterations = 0; !step.done && iterations < limit;) {
    if (step.value.kind === "evaluate") step = steps.next(yield step.value);
    else [last, iterations, step] = [step.value.point, iterations + 1, steps.next()];
  }
  return last;
}
