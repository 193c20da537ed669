import type { Context } from "../context";
import { TildefitError } from "../errors";
import { coefficientsOf, type Coordinates } from "../fitted/coefficients";
import type { Estimate } from "../fitted/fit";
import type { Solution } from "../optim/driver";
import type { SolverName } from "../optim/solve";
import { explainStop, type StopReason } from "../optim/solver";
import type { OwnSolver } from "./objective";
import type { Guess } from "./starts";

/** How to maximise. */
export interface Control {
  readonly method?: "irls" | SolverName | OwnSolver;
  readonly epsilon?: number;
  /** If it is given, reaching it is a warning rather than an error. */
  readonly maxIterations?: number;
  readonly trace?: boolean;
  readonly firth?: boolean;
  /** Of the quadrature over random effects. The default, 1, is Laplace's approximation. */
  readonly nodes?: number;
  /** For each parameter in turn, a coefficient for each column of its design, or else its value. */
  readonly start?: readonly number[];
  /** Linear predictors to start from instead, such as a parent model's: the first parameter's, or one for each. */
  readonly guess?: Guess | readonly (Guess | undefined)[];
}

/** The guess for each parameter that has one. */
export function guessesOf({ guess }: Control): readonly (Guess | undefined)[] {
  return guess && "basis" in guess ? [guess] : (guess ?? []);
}

/** Whether a solver stopped at a limit that the user set. */
export function isCutShort(
  { reason }: Pick<Solution, "reason">,
  { maxIterations }: Pick<Control, "maxIterations">,
): boolean {
  return reason === "iteration-limit" && maxIterations !== undefined;
}

/** A fit that did not converge is an error that carries the last iterate, unless the user cut it short. */
export function checkConvergence(
  estimate: Coordinates & Pick<Estimate, "converged" | "iterations">,
  reason: StopReason,
  { maxIterations }: Pick<Control, "maxIterations">,
  context: Context,
  hint = "",
): void {
  if (estimate.converged) return;
  const message = `The fit did not converge in ${estimate.iterations} iterations: ${explainStop(reason)}.`;
  if (maxIterations !== undefined) return context.warn("no-convergence", message);
  throw new TildefitError("no-convergence", message + hint, { lastIterate: coefficientsOf(estimate) });
}
