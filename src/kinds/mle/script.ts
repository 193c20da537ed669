import { fitMle, type MleOptions } from ".";
import type { NamedNumbers } from "../../results";
import type { Arguments } from "../../language/arguments";
import { modelBuiltin, type Builtins } from "../../language/builtin";
import { modelRequest, solverOptions } from "../../language/model-call";
import { bare, itemsOf } from "../../language/value";

/** A vector or a list of numbers, with its names if it has any. */
function numbersOf(args: Arguments, argument: string): NamedNumbers | number[] {
  const value = args.value(argument);
  if (value?.kind !== "list") {
    const [{ names }, values] = [args.vector(argument), [...args.numbers(argument)]];
    return names ? { names, values } : values;
  }
  const { names } = value;
  if (!names?.every(Boolean)) return args.refuse(argument, "a list with a name for each number");
  const items = itemsOf(value).map(bare);
  return {
    names,
    values: items.map((item) => (item?.kind === "number" && item.values.length === 1 ? item.values[0] : NaN)),
  };
}

function boundOf(args: Arguments, argument: string): MleOptions["lower"] {
  const bound = args.has(argument) ? numbersOf(args, argument) : undefined;
  return Array.isArray(bound) && bound.length === 1 ? bound[0] : bound;
}

/** Fitting written likelihoods. */
export const written: Builtins = {
  mle: modelBuiltin(
    "formula, data, start, lower, upper, method, fixed, weights, subset, na.action, control, epsilon, maxit, trace",
    (args) => {
      const options = solverOptions(args);
      const settings = {
        ...options,
        // R's name for BFGS with bounds.
        method: (String(options.method) === "l-bfgs-b" ? "bfgs" : options.method) as MleOptions["method"],
        start: numbersOf(args, "start") as NamedNumbers,
        fixed: args.has("fixed") ? (numbersOf(args, "fixed") as NamedNumbers) : undefined,
        lower: boundOf(args, "lower"),
        upper: boundOf(args, "upper"),
      };
      return fitMle(modelRequest(args), settings, args.context);
    },
  ),
};
