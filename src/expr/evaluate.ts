import type { Context } from "../context";
import type { Column } from "../data/column";
import { underDeadline } from "../deadline";
import { TildefitError } from "../errors";
import { name, type CallExpr, type Expr, type NameExpr } from "../parser/expr";
import { densityNames, expandDensities } from "./densities";
import { arithmeticFunctions, elementWise } from "./functions/arithmetic";
import { integers, logicals, numbers, recycle, shapedLike, sizeOf, texts } from "./functions/coerce";
import { comparisonFunctions } from "./functions/comparison";
import { contrastFunctions } from "./functions/contrasts";
import { conversionFunctions } from "./functions/conversion";
import { cutFunctions } from "./functions/cut";
import { dateFunctions } from "./functions/dates";
import { factorFunctions } from "./functions/factors";
import { matrixFunctions } from "./functions/matrices";
import { orderingFunctions } from "./functions/ordering";
import { poly, scale } from "./functions/polynomials";
import { sequenceFunctions } from "./functions/sequences";
import { specialFunctions } from "./functions/special";
import { bs, ns } from "./functions/splines";
import { summaryFunctions } from "./functions/summaries";
import { matchingFunctions } from "./functions/matching";
import { textFunctions } from "./functions/text";
import { asVectorFunction, type Transform } from "./functions/transform";
import { asUserFunction } from "./functions/user";
import { Arguments, type Vector, type VectorFunction } from "./functions/vector-function";
import { computeColumns } from "./machine";
import { publicPrimitives } from "./primitives";
import { unknownFunctionHint } from "./unknown-functions";

export type { Vector };

/** The functions that learn constants from all rows. */
export const transforms: ReadonlyMap<string, Transform> = new Map(Object.entries({ scale, poly, ns, bs }));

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

/** Densities have their own parameters, which `expandDensities` matches. */
export const density: VectorFunction = {
  parameters: ["..."],
  rowWise: ["..."],
  apply(args) {
    const operands = args.call.args.map((expr) => args.valueOf(expr) ?? numbers([]));
    const length = args.commonLength(operands);
    const inputs = new Map<string, Float64Array | number>();
    const placeholders = operands.map((operand, index): Expr => {
      const values = args.numbersOf(operand, args.call.args[index]);
      if (operand.kind === "logical" && values.length === 1 && values[0] >= 0)
        return { kind: "logical", value: values[0] > 0 };
      inputs.set(`argument${index}`, sizeOf(operand) === 1 ? values[0] : recycle(values, length));
      return name(`argument${index}`);
    });
    const [values] = computeColumns([expandDensities({ ...args.call, args: placeholders })], inputs, length);
    return shapedLike(numbers(values), ...operands);
  },
};

/** The functions of vectors that formulas and scripts share. */
export const vectorFunctions: ReadonlyMap<string, VectorFunction> = new Map([
  ...[...publicPrimitives].map(([callee, { arity }]) => [callee, primitiveFunction(callee, arity)] as const),
  ...[...densityNames].map((callee) => [callee, density] as const),
  ...[...transforms].map(([callee, transform]) => [callee, asVectorFunction(transform)] as const),
  ...Object.entries({
    ...arithmeticFunctions,
    ...comparisonFunctions,
    ...conversionFunctions,
    ...dateFunctions,
    ...factorFunctions,
    ...cutFunctions,
    ...contrastFunctions,
    ...sequenceFunctions,
    ...orderingFunctions,
    ...summaryFunctions,
    ...textFunctions,
    ...matchingFunctions,
    ...matrixFunctions,
    ...specialFunctions,
  }),
]);

export function isVectorFunction(callee: string, context: Context): boolean {
  return vectorFunctions.has(callee) || context.functions.has(callee);
}

/** The function that a call names. As in R, one of the user's hides a built-in one. */
export function vectorFunctionOf({ name: callee, at }: CallExpr, context: Context): VectorFunction {
  const own = context.functions.get(callee);
  const found = own ? asUserFunction(own) : vectorFunctions.get(callee);
  if (found) return found;
  const hint = unknownFunctionHint(callee, [...vectorFunctions.keys(), ...context.functions.keys()]);
  throw new TildefitError(
    "unknown-function",
    `There is no function ${callee}().${hint || " The option functions adds your own."}`,
    { at },
  );
}

/** Calls a function of the table on arguments that the caller knows how to evaluate. */
export function callVectorFunction(
  call: CallExpr,
  evaluateArgument: (expr: Expr) => Vector,
  context: Context,
  codings?: readonly string[],
): Vector {
  const { parameters, apply } = vectorFunctionOf(call, context);
  try {
    return underDeadline(context, () => apply(new Arguments(call, parameters, evaluateArgument, context, codings)));
  } catch (error) {
    throw error instanceof TildefitError ? error.placedAt(call.at) : error;
  }
}

const alphabet = (): string[] => [..."abcdefghijklmnopqrstuvwxyz"];

const constants = new Map<string, () => Column>([
  ["pi", () => numbers([Math.PI])],
  ["T", () => logicals([1])],
  ["F", () => logicals([0])],
  ["NA_real_", () => numbers([NaN])],
  ["NA_integer_", () => integers([NaN])],
  ["NA_character_", () => texts([null])],
  ["letters", () => texts(alphabet())],
  ["LETTERS", () => texts(alphabet().map((letter) => letter.toUpperCase()))],
]);

/** The value of `pi` and R's other constants, which any variable or column hides. */
export const builtinConstant = (constant: string): Column | undefined => constants.get(constant)?.();

/** The value of a number, string, logical or `NULL`. */
export function literalValue(expr: Exclude<Expr, CallExpr | NameExpr>): Vector {
  if (expr.kind === "number") return expr.integer ? integers([expr.value]) : numbers([expr.value]);
  if (expr.kind === "logical") return logicals([expr.value === null ? NaN : +expr.value]);
  return expr.kind === "string" ? texts([expr.value]) : null;
}
