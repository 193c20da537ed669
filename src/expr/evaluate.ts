import type { Context } from "../context";
import type { Column } from "../data/column";
import { TildefitError } from "../errors";
import { name, type CallExpr, type Expr } from "../parser/expr";
import { densityNames, expandDensities } from "./densities";
import { applyFunction, frozenFunctions } from "./frozen-functions";
import { integers, logicals, numbers, recycle, shapedLike, sizeOf, texts } from "./functions/coerce";
import { contrastFunctions } from "./functions/contrasts";
import { matrixFunctions } from "./functions/matrices";
import { orderingFunctions } from "./functions/ordering";
import { poly, scale } from "./functions/polynomials";
import { sequenceFunctions } from "./functions/sequences";
import { setContrasts } from "./functions/set-contrasts";
import { bs, ns } from "./functions/splines";
import { summaryFunctions } from "./functions/summaries";
import { asVectorFunction, type Transform } from "./functions/transform";
import { tukeyFunctions } from "./functions/tukey";
import { asUserFunction } from "./functions/user";
import type { Vector, VectorFunction } from "./functions/vector-function";
import { computeColumns } from "./machine";
import { unknownFunctionHint } from "./unknown-functions";

export type { Vector };

/** The functions that learn constants from all rows. */
export const transforms: ReadonlyMap<string, Transform> = new Map(Object.entries({ scale, poly, ns, bs }));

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
  ...frozenFunctions,
  ...[...densityNames].map((callee) => [callee, density] as const),
  ...[...transforms].map(([callee, transform]) => [callee, asVectorFunction(transform)] as const),
  ...Object.entries({
    C: setContrasts,
    ...contrastFunctions,
    ...sequenceFunctions,
    ...orderingFunctions,
    ...summaryFunctions,
    ...matrixFunctions,
    ...tukeyFunctions,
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
  return applyFunction(vectorFunctionOf(call, context), call, evaluateArgument, context, codings);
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
