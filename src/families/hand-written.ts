import { TildefitError } from "../errors";
import { callNative, type Native } from "../expr/native";
import { name, type Expr } from "../parser/expr";
import type { Parameter } from "./family";
import type { Range } from "./links";

/** One row's response, its `trials`, and its parameters by name. The object is reused, so do not keep it. */
export type Row<Name extends string = string> = Readonly<Record<Name | "y" | "trials", number>>;

/** A log-density in TypeScript. Derivatives are in the parameters themselves, in their order, not in their links. */
export interface HandWritten<Name extends string = string> {
  readonly logDensity: (row: Row<Name>) => number;
  readonly gradient?: (row: Row<Name>) => ArrayLike<number>;
  readonly hessian?: (row: Row<Name>) => ArrayLike<ArrayLike<number>>;
}

type Compute = Native["compute"];

/** A log-density has no units, so a step that changes it by about this much suits any parameter. */
const CHANGE = 0.003;

/** A step in argument `index` over which `value` is smooth, and yet changes by far more than rounding. */
function stepFor(value: Compute, args: Float64Array, index: number, range: Range): number {
  const x = args[index];
  const most = range === "real" ? Infinity : 0.003 * (range === "unit" ? Math.min(x, 1 - x) : x);
  const here = value(args);
  const wanted = CHANGE * Math.max(1, Math.abs(here) / 100);
  let step = Math.min(most, 0.001 * Math.abs(x) || 0.001);
  for (let attempt = 0; attempt < 40; attempt++) {
    args[index] = x + step;
    let change = Math.abs(value(args) - here);
    args[index] = x - step;
    change += Math.abs(value(args) - here);
    if (!(change < 10 * wanted)) step /= 4;
    else if (change < wanted / 10 && step < most) step = Math.min(most, 3 * step);
    else break;
  }
  args[index] = x;
  // A power of two, so that adding it is exact.
  return 2 ** Math.floor(Math.log2(step));
}

/** The five-point difference of `compute` in one argument. */
function difference(compute: Compute, value: Compute, index: number, range: Range): Compute {
  return (args) => {
    const [x, step] = [args[index], stepFor(value, args, index, range)];
    let sum = 0;
    for (let steps = -2; steps <= 2; steps++) {
      args[index] = x + steps * step;
      if (steps !== 0) sum += (Math.abs(steps) === 1 ? 8 * steps : -steps / 2) * compute(args);
    }
    args[index] = x;
    return sum / (12 * step);
  };
}

/** The call of a hand-written log-density. Derivatives that were not given are taken by differences. */
export function handWritten(
  family: string,
  parameters: readonly Parameter[],
  { logDensity, gradient, hessian }: HandWritten,
): Expr {
  const names = [...parameters.map((parameter) => parameter.name), "y", "trials"];
  const row = Object.fromEntries(names.map((key) => [key, 0]));
  const reading =
    (field: string, read: (row: Row) => unknown): Compute =>
    (args) => {
      for (let i = 0; i < names.length; i++) row[names[i]] = args[i];
      const result = read(row);
      if (typeof result === "number") return result;
      const wanted =
        { logDensity: "a number", gradient: "a number for each parameter" }[field] ??
        "a row of numbers for each parameter";
      throw new TildefitError("bad-family", `The ${field} of the family ${family} must return ${wanted}.`);
    };
  const value = reading("logDensity", logDensity);
  const given = (indices: readonly number[]): Compute | undefined => {
    const [j, k] = indices;
    if (indices.some((index) => index >= parameters.length)) return undefined;
    if (gradient && indices.length === 1) return reading("gradient", (at) => gradient(at)?.[j]);
    return hessian && indices.length === 2 ? reading("hessian", (at) => hessian(at)?.[j]?.[k]) : undefined;
  };
  const nativeFor = (compute: Compute, indices: readonly number[]): Native => {
    const partials: Native[] = [];
    const partial = (index: number): Native => {
      const range = parameters[index]?.link.image ?? "real";
      const further = [...indices, index];
      return (partials[index] ??= nativeFor(given(further) ?? difference(compute, value, index, range), further));
    };
    return { owner: `The family ${family}`, compute, partial };
  };
  return callNative(nativeFor(value, []), names.map(name));
}
