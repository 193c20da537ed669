import {
  formulaExpr,
  parameterExpr,
  readFormula,
  toParameterFormulas,
  type FormulaLike,
  type ParameterFormula,
} from "../../design/formula";
import { TildefitError } from "../../errors";
import type { Option } from "../../models/options";
import { checkBounds } from "../../optim/minimize";
import { deparse } from "../../parser/deparse";
import { call, number } from "../../parser/expr";
import type { NamedNumbers } from "../../results";
import { didYouMean } from "../../suggest";
import type { Unknowns } from "./estimate";

/** Numbers by the names of parameters: `{ mu: 0, sigma: 1 }`, or a model's `coefficients`. */
export type ParameterValues = Readonly<Record<string, number>> | NamedNumbers;

export type Bounds = ParameterValues | number | readonly number[];

/** The options of `mle` that declare its parameters. */
export interface ParameterOptions {
  /** Names the parameters, and gives each a value to start from. A parameter hides a column of the same name. */
  readonly start: ParameterValues;
  /** Bounds for some parameters by name, or one for all, or one for each in the order of `start`. */
  readonly lower?: Bounds;
  readonly upper?: Bounds;
  /** Parameters to hold at these values. */
  readonly fixed?: ParameterValues;
  /** Formulas such as `"eta ~ x + g"`, each of which makes a parameter a linear predictor. Its `start` is for every row. */
  readonly parameters?: FormulaLike;
}

export function valuesByName(given: ParameterValues, argument: string): Map<string, number> {
  const refuse = (problem: string): TildefitError => new TildefitError("bad-argument", `${argument} ${problem}.`);
  if (typeof given !== "object" || given === null || Array.isArray(given))
    throw refuse("needs a name for each number, as in c(mu = 0, sigma = 1)");
  const { names, values } = given;
  const entries =
    Array.isArray(names) && Array.isArray(values)
      ? names.map((text, k): [string, unknown] => [text, values[k]])
      : Object.entries(given);
  const found = new Map<string, number>();
  for (const [text, value] of entries) {
    if (!text) throw refuse("needs a name for each number");
    if (found.has(text)) throw refuse(`has "${text}" twice`);
    const mayBeInfinite = argument === "lower" || argument === "upper";
    if (typeof value !== "number" || Number.isNaN(value) || !(mayBeInfinite || Number.isFinite(value))) {
      const hint = argument === "start" ? `. For one in each group, give parameters = ${text} ~ 0 + group` : "";
      throw refuse(`needs a ${mayBeInfinite ? "" : "finite "}number for ${text}${hint}`);
    }
    found.set(text, value);
  }
  return found;
}

/** A bound for each of `names`, which are all the parameters, fixed or not. */
function boundsOf(given: Bounds | undefined, argument: string, names: readonly string[]): Map<string, number> {
  if (given === undefined) return new Map();
  if (typeof given === "number")
    return boundsOf(
      names.map(() => given),
      argument,
      names,
    );
  if (Array.isArray(given)) {
    if (given.length === names.length) return valuesByName({ names, values: given }, argument);
    throw new TildefitError(
      "bad-argument",
      `${argument} needs names, or else a number for each of ${names.join(", ")}.`,
    );
  }
  const bounds = valuesByName(given as ParameterValues, argument);
  const stray = [...bounds.keys()].find((text) => !names.includes(text));
  if (stray === undefined) return bounds;
  throw new TildefitError(
    "bad-argument",
    `${argument} names "${stray}", which is not in start.${didYouMean(stray, names)}`,
  );
}

export function unknownsOf(
  settings: Partial<Pick<ParameterOptions, "start" | "lower" | "upper">>,
  fixed: ReadonlyMap<string, number>,
  formulas: readonly ParameterFormula[] = [],
): Unknowns {
  const starts = valuesByName(settings.start ?? ((formulas.length > 0 ? {} : []) as ParameterValues), "start");
  for (const { name } of formulas) starts.set(name, starts.get(name) ?? 0);
  const names = [...starts.keys()].filter((text) => !fixed.has(text));
  if (names.length === 0)
    throw new TildefitError("bad-argument", "start needs at least one parameter that is not fixed.");
  const inOrder = (values: ReadonlyMap<string, number>, standard: number): Float64Array =>
    Float64Array.from(names, (text) => values.get(text) ?? standard);
  const lower = inOrder(boundsOf(settings.lower, "lower", [...starts.keys()]), -Infinity);
  const upper = inOrder(boundsOf(settings.upper, "upper", [...starts.keys()]), Infinity);
  checkBounds(lower, upper, (k) => names[k]);
  const held = formulas.find(
    ({ name }) => fixed.has(name) || [lower, upper].some((ends) => Number.isFinite(ends[names.indexOf(name)])),
  );
  if (held) {
    const message = `${held.name} has a formula, so it can be neither fixed nor bounded. To keep it positive, write exp(${held.name}).`;
    throw new TildefitError("bad-argument", message);
  }
  const sides = names.map((text) => formulas.find(({ name }) => name === text)?.right);
  return { names, sides, start: inOrder(starts, NaN), lower, upper };
}

/** The formulas of some parameters. */
export const formulasOption: Option<readonly ParameterFormula[]> = {
  form: "text",
  read: (value, _, { limits }) =>
    toParameterFormulas({ args: [value as FormulaLike].flat().map((one) => formulaExpr(readFormula(one, limits))) }),
  write: (formulas) => deparse(call("list", ...formulas.map(parameterExpr))),
};

/** An option that has a value for some parameters. It is checked once all of them are known. */
export function parameterOption<T extends Bounds>(name: string): Option<T> {
  return {
    form: "named numbers",
    read: (value) => value as T,
    write(given) {
      const named =
        typeof given === "number" || Array.isArray(given) ? undefined : valuesByName(given as ParameterValues, name);
      const values = named ? [...named.values()] : ([given].flat() as number[]);
      return deparse({
        ...call("c", ...values.map((value) => number(Number(value)))),
        argNames: named && [...named.keys()],
      });
    },
  };
}
