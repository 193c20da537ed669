import { createContext, type Context } from "../../context";
import type { Data } from "../../data/convert";
import type { FrameSpec } from "../../design/prepare";
import { TildefitError } from "../../errors";
import { readLikelihood } from "./likelihood";
import type { Fit } from "../../fitted/fit";
import { record, type Labels } from "../../estimate/fit-family";
import { estimateWritten, type Unknowns } from "./estimate";
import { checkMean } from "./predict";
import type { Training } from "../../estimate/training";
import { checkLimit } from "../../limits";
import { checkBounds } from "../../optim/minimize";
import { solverNames, type SolverName } from "../../optim/solve";
import { deparse } from "../../parser/deparse";
import { call, number } from "../../parser/expr";
import { printWritten, summarizeWritten } from "./summary";
import type { NamedNumbers } from "../../results";
import { checkChoice, checkOptions, didYouMean } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import { controlOf, solverOptionNames, type SolverOptions } from "../glm";
import { Model } from "../../models/model";
import {
  fitRequest,
  modelOptionNames,
  requestOf,
  type DataSource,
  type ModelOptions,
  type ModelRequest,
} from "../../models/request";

/** Numbers by the names of parameters: `{ mu: 0, sigma: 1 }`, or a model's `coefficients`. */
export type ParameterValues = Readonly<Record<string, number>> | NamedNumbers;

/** The options of `mle`. */
export interface MleOptions<Source = Data>
  extends Omit<ModelOptions<Source>, "offset" | "contrasts">, Omit<SolverOptions, "start" | "method" | "epsilon"> {
  /** Names the parameters, and gives each a value to start from. A parameter hides a column of the same name. */
  readonly start: ParameterValues;
  /** Bounds for some parameters by name, or one for all, or one for each in the order of `start`. */
  readonly lower?: ParameterValues | number | readonly number[];
  readonly upper?: ParameterValues | number | readonly number[];
  /** Parameters to hold at these values. */
  readonly fixed?: ParameterValues;
  /** The default is Newton's method, and the simplex where a kink stops that. */
  readonly method?: SolverName;
  /** Stop when the log-likelihood can gain less than this share of itself. The default asks for every digit. */
  readonly epsilon?: number;
}

type Settings = Omit<MleOptions, keyof ModelOptions>;

/** A fitted written likelihood. */
export class MleModel extends Model {
  override summary(): string {
    return summarizeWritten(this.fit, this.goodness);
  }

  override toString(): string {
    return printWritten(this.fit, this.goodness);
  }

  override fitted(): Float64Array {
    checkMean(this.fit, "fitted");
    return super.fitted();
  }

  override residuals(...options: Parameters<Model["residuals"]>): Float64Array {
    checkMean(this.fit, "residuals");
    return super.residuals(...options);
  }
}

function entriesOf(given: ParameterValues, argument: string): Map<string, number> {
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
      throw refuse(`needs a ${mayBeInfinite ? "" : "finite "}number for ${text}`);
    }
    found.set(text, value);
  }
  return found;
}

/** A bound for each of `names`, which are all the parameters, fixed or not. */
function boundsOf(given: MleOptions["lower"], argument: string, names: readonly string[]): Map<string, number> {
  if (given === undefined) return new Map();
  if (typeof given === "number")
    return boundsOf(
      names.map(() => given),
      argument,
      names,
    );
  if (Array.isArray(given)) {
    if (given.length === names.length) return entriesOf({ names, values: given }, argument);
    throw new TildefitError(
      "bad-argument",
      `${argument} needs names, or else a number for each of ${names.join(", ")}.`,
    );
  }
  const bounds = entriesOf(given as ParameterValues, argument);
  const stray = [...bounds.keys()].find((text) => !names.includes(text));
  if (stray === undefined) return bounds;
  throw new TildefitError(
    "bad-argument",
    `${argument} names "${stray}", which is not in start.${didYouMean(stray, names)}`,
  );
}

function unknownsOf(settings: Settings, fixed: ReadonlyMap<string, number>): Unknowns {
  const starts = entriesOf(settings.start, "start");
  const names = [...starts.keys()].filter((text) => !fixed.has(text));
  if (names.length === 0)
    throw new TildefitError("bad-argument", "start needs at least one parameter that is not fixed.");
  const inOrder = (values: ReadonlyMap<string, number>, standard: number): Float64Array =>
    Float64Array.from(names, (text) => values.get(text) ?? standard);
  const lower = inOrder(boundsOf(settings.lower, "lower", [...starts.keys()]), -Infinity);
  const upper = inOrder(boundsOf(settings.upper, "upper", [...starts.keys()]), Infinity);
  checkBounds(lower, upper, (k) => names[k]);
  return { names, start: inOrder(starts, NaN), lower, upper };
}

/** What `mle` and its form in the language come to. */
export function* fitMle(request: ModelRequest, settings: Settings, context: Context): Task<Model> {
  const method = settings.method === undefined ? undefined : checkChoice("method", settings.method, solverNames);
  const control = { ...controlOf({ ...settings, start: undefined }, context), method };
  const fixed = entriesOf(settings.fixed ?? {}, "fixed");
  const unknowns = unknownsOf(settings, fixed);
  const size = unknowns.names.length;
  checkLimit(context.limits, "terms", (size * (size + 1)) / 2, "second derivatives");

  const { formula, weights, subset, declarations, naAction, scope } = request;
  const { family, inputs } = readLikelihood(formula.right, formula.response, unknowns.names, fixed);
  const spec: FrameSpec = {
    response: formula.response,
    sides: [],
    inputs,
    weights,
    subset,
    declarations,
    naAction,
    scope,
  };
  function* work(training: Training, labels: Labels, told: Context): Task<Fit> {
    return yield* record(
      training,
      family,
      yield* estimateWritten(training.rows, family, unknowns, control, told),
      labels,
    );
  }
  try {
    return new MleModel(yield* fitRequest(request, spec, context, work));
  } catch (error) {
    if (!(error instanceof TildefitError && error.code === "unknown-column")) throw error;
    const { at } = inputs.find(({ expr }) => error.reason.includes(`"${deparse(expr)}"`))?.expr ?? formula.right;
    throw new TildefitError(error.code, `${error.reason} A parameter must be named in start.`, { at });
  }
}

const MLE_OPTIONS = [
  ...modelOptionNames.filter((option) => option !== "offset" && option !== "contrasts"),
  ...solverOptionNames,
  "lower",
  "upper",
  "fixed",
];

/** An option as R would write it, for the model's call. */
function written(argument: string, given: MleOptions["lower"]): string[] {
  if (given === undefined) return [];
  const named =
    typeof given === "number" || Array.isArray(given) ? undefined : entriesOf(given as ParameterValues, argument);
  const values = named ? [...named.values()] : ([given].flat() as number[]);
  return [
    `${argument} = ${deparse({ ...call("c", ...values.map((value) => number(Number(value)))), argNames: named && [...named.keys()] })}`,
  ];
}

function* typedMle(formula: string, options: MleOptions<DataSource>): Task<Model> {
  checkOptions("mle", options, MLE_OPTIONS);
  const context = createContext(options);
  const shown = (["start", "lower", "upper", "fixed"] as const).flatMap((argument) =>
    written(argument, options[argument]),
  );
  return yield* fitMle(requestOf("mle", formula, options, context, shown), options, context);
}

/**
 * Maximises a likelihood that is written out: `mle("~ dnorm(y, mu, sigma, log = TRUE)", { data, start: { mu: 0, sigma: 1 } })`,
 * or with a response, `mle("y ~ dpois(exp(a + b * x))", …)`. Its derivatives are exact, from the expression.
 */
export function mle(formula: string, options: MleOptions): Model {
  return runSync(typedMle(formula, options));
}

/** `mle`, for streams and databases too. */
export function mleAsync(formula: string, options: MleOptions<DataSource>): Promise<Model> {
  return runAsync(typedMle(formula, options));
}
