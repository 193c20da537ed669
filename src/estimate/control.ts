import type { Context } from "../context";
import type { Design } from "../design/model-frame";
import { TildefitError } from "../errors";
import { toWorking } from "../likelihood/basis";
import type { Columns } from "../likelihood/problem";
import { traceLine } from "../optim/driver";
import type { SolverName } from "../optim/solve";
import { explainStop, type StopReason } from "../optim/solver";
import { coefficientsOf, listOf, type Coordinates } from "../fitted/coefficients";
import type { Estimate } from "../fitted/fit";
import type { Guess } from "./starts";

/** How to maximise. */
export interface Control {
  readonly method?: "irls" | SolverName;
  readonly epsilon?: number;
  /** If it is given, reaching it is a warning rather than an error. */
  readonly maxIterations?: number;
  readonly trace?: boolean;
  readonly firth?: boolean;
  /** A coefficient for each column of the design, and then each of the family's other parameters. */
  readonly start?: readonly number[];
  /** A linear predictor to start from instead, such as a parent model's. No sample is fitted first. */
  readonly guess?: Guess;
}

export function guessOf({ start, guess }: Control, design: Design, columns: Columns): Guess | undefined {
  if (!start) return guess;
  if (start.length !== design.columns.length || !start.every(Number.isFinite)) {
    const names = listOf(design.columns.map((column) => column.name));
    throw new TildefitError("bad-argument", `start needs ${design.columns.length} finite numbers, for ${names}.`);
  }
  return { ...columns, coefficients: toWorking(columns.basis, start) };
}

/** The driver's `trace` option and context that keep `scale` times each iteration's value, and print it if asked. */
export function tracing(
  { trace: prints }: Pick<Control, "trace">,
  context: Context,
  label: string,
  scale = 1,
  done = 0,
): { history: number[]; trace(iteration: number, value: number): string; listening: Context } {
  const history: number[] = [];
  const trace = (iteration: number, value: number): string => {
    history.push(scale * value);
    return prints ? traceLine(iteration + done, scale * value, label) : "";
  };
  return { history, trace, listening: prints ? context : { ...context, trace: () => undefined } };
}

/** A fit that did not converge is an error that carries the last iterate, unless the user cut it short. */
export function checkConvergence(
  estimate: Coordinates & Pick<Estimate, "converged" | "iterations">,
  reason: StopReason,
  { maxIterations }: Control,
  context: Context,
): void {
  if (estimate.converged) return;
  const message = `The fit did not converge in ${estimate.iterations} iterations: ${explainStop(reason)}.`;
  if (maxIterations !== undefined) return context.warn("no-convergence", message);
  throw new TildefitError("no-convergence", message, { lastIterate: coefficientsOf(estimate) });
}
