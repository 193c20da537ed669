import { TildefitError } from "../errors";
import { runSync } from "../task";
import type { Evaluation, Order, Problem } from "./problem";

/** A smooth function of named parameters, such as a log-likelihood, with its exact derivatives. */
export interface Objective {
  readonly names: readonly string[];
  value(at: readonly number[]): number;
  gradient(at: readonly number[]): number[];
  /** The second derivatives, as an array of rows. */
  hessian(at: readonly number[]): number[][];
}

/** What the solvers take: a plain function, or an `Objective` with as many derivatives as are known. */
export type Target = ((at: number[]) => number) | (Pick<Objective, "value"> & Partial<Objective>);

/** The log-likelihood whose negative is `problem`, which has a Hessian and its rows in memory. */
export function objectiveOf(names: readonly string[], problem: Problem): Objective {
  const evaluate = (at: readonly number[], order: Order): Evaluation => {
    return runSync(problem.evaluate(toVector(at, "The parameters", names.length), order));
  };
  const negate = (x: number): number => 0 - x;
  return {
    names,
    value: (at) => negate(evaluate(at, 0).value),
    gradient: (at) => Array.from(evaluate(at, 1).gradient!, negate),
    hessian: (at) => toRows(evaluate(at, 2).hessian!.map(negate), names.length),
  };
}

/** A user's function times `sign`, as a problem. Every call gets its own array, and every result is checked. */
export function targetProblem(target: Target, sign: 1 | -1): Problem {
  const objective = typeof target === "function" ? { value: target as Objective["value"] } : target;
  if (typeof objective?.value !== "function") {
    throw new TildefitError("bad-argument", "Expected a function of an array of numbers, or an Objective.");
  }
  const signed = (x: number): number => sign * x;
  return {
    order: objective.gradient ? (objective.hessian ? 2 : 1) : 0,
    *evaluate(at, order) {
      const found = objective.value([...at]);
      if (typeof found !== "number") {
        throw new TildefitError(
          "bad-argument",
          `The function must return a number, but its result is ${typeof found}.`,
        );
      }
      const value = signed(found);
      if (order === 0 || !Number.isFinite(value)) return { value };
      const gradient = toVector(objective.gradient!([...at]), "The gradient", at.length).map(signed);
      if (order === 1) return { value, gradient };
      return { value, gradient, hessian: fromRows(objective.hessian!([...at]), at.length).map(signed) };
    },
  };
}

/** A copy of an array of numbers from the user, of the given length if there is one. */
export function toVector(values: unknown, what: string, length?: number): Float64Array {
  const list = Array.isArray(values) || ArrayBuffer.isView(values) ? Array.from(values as unknown[]) : undefined;
  if (list?.every((x) => typeof x === "number") && list.length === (length ?? list.length))
    return Float64Array.from(list);
  const count = length === undefined ? "numbers" : length === 1 ? "1 number" : `${length} numbers`;
  throw new TildefitError("bad-argument", `${what} must be an array of ${count}.`);
}

/** A square matrix as an array of rows. */
export function toRows(matrix: Float64Array, size: number): number[][] {
  return Array.from({ length: size }, (_, i) => [...matrix.subarray(i * size, (i + 1) * size)]);
}

function fromRows(rows: readonly number[][], size: number): Float64Array {
  const checked = Array.from({ length: size }, (_, i) => toVector(rows?.[i], `Row ${i + 1} of the Hessian`, size));
  return Float64Array.from({ length: size * size }, (_, index) => {
    const [i, j] = [Math.floor(index / size), index % size];
    return checked[i][j] / 2 + checked[j][i] / 2;
  });
}
