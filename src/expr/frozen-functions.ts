import type { Context } from "../context";
import { underDeadline } from "../deadline";
import { TildefitError } from "../errors";
import type { CallExpr, Expr, NameExpr } from "../parser/expr";
import { arithmeticFunctions, elementWise } from "./functions/arithmetic";
import { integers, logicals, numbers, texts } from "./functions/coerce";
import { comparisonFunctions } from "./functions/comparison";
import { conversionFunctions } from "./functions/conversion";
import { cutFunctions } from "./functions/cut";
import { dateFunctions } from "./functions/dates";
import { factorFunctions } from "./functions/factors";
import { matchingFunctions } from "./functions/matching";
import { combine } from "./functions/combine";
import { specialFunctions } from "./functions/special";
import { textFunctions } from "./functions/text";
import { Arguments, type Vector, type VectorFunction } from "./functions/vector-function";
import { publicPrimitives } from "./primitives";

function primitiveFunction(primitive: string, arity: number): VectorFunction {
  const parameters = ["x", "y", "z"].slice(0, arity);
  const isSign = primitive === "-" || primitive === "+";
  return {
    parameters,
    rowWise: parameters,
    apply(args) {
      const given = isSign && args.named.size === 1 ? ["x"] : parameters;
      return elementWise(
        args,
        primitive,
        given.map((parameter) => args.column(parameter)),
      );
    },
  };
}

/** All that a frozen expression can call: the row-wise functions, and `c` for their constants. Scoring needs no others. */
export const frozenFunctions: ReadonlyMap<string, VectorFunction> = new Map<string, VectorFunction>([
  ...[...publicPrimitives].map(([callee, { arity }]) => [callee, primitiveFunction(callee, arity)] as const),
  ["c", { parameters: ["..."], apply: (args) => combine(args, args.rest()) }],
  ...Object.entries({
    ...arithmeticFunctions,
    ...comparisonFunctions,
    ...conversionFunctions,
    ...dateFunctions,
    ...factorFunctions,
    ...cutFunctions,
    ...textFunctions,
    ...matchingFunctions,
    ...specialFunctions,
  }),
]);

/** Calls a function on arguments that the caller knows how to evaluate. */
export function applyFunction(
  { parameters, apply }: VectorFunction,
  call: CallExpr,
  evaluateArgument: (expr: Expr) => Vector,
  context: Context,
  codings?: readonly string[],
): Vector {
  try {
    return underDeadline(context, () => apply(new Arguments(call, parameters, evaluateArgument, context, codings)));
  } catch (error) {
    throw error instanceof TildefitError ? error.placedAt(call.at) : error;
  }
}

/** The value of a number, string, logical or `NULL`. */
export function literalValue(expr: Exclude<Expr, CallExpr | NameExpr>): Vector {
  if (expr.kind === "number") return expr.integer ? integers([expr.value]) : numbers([expr.value]);
  if (expr.kind === "logical") return logicals([expr.value === null ? NaN : +expr.value]);
  return expr.kind === "string" ? texts([expr.value]) : null;
}
