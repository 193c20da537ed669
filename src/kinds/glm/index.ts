import { createContext, type Context } from "../../context";
import type { Data } from "../../data/convert";
import { TildefitError } from "../../errors";
import { toFamily, type FamilyLike } from "../../families/define";
import type { Family } from "../../families/family";
import { gaussian } from "../../families/gaussian";
import { isMixture, type Mixture } from "../../families/mixture";
import type { Control } from "../../estimate/control";
import { fitFamily } from "../../estimate/fit-family";
import { checkLimit } from "../../limits";
import { toVector } from "../../optim/objective";
import { solverNames } from "../../optim/solve";
import { checkChoice, checkOptions } from "../../suggest";
import { runAsync, runSync, type Task } from "../../task";
import { fitMixtureModel, type MixtureModel, type MixtureSolverOptions } from "../mixture";
import { Model } from "../../models/model";
import {
  fitRequest,
  modelOptionNames,
  requestOf,
  specOf,
  type DataSource,
  type ModelOptions,
  type ModelRequest,
} from "../../models/request";

/** How to maximise a likelihood. */
export interface SolverOptions {
  /** The default is IRLS for a family with a variance and a deviance, and otherwise Newton's method. */
  readonly method?: Control["method"];
  /** Coefficients to start from, and then the family's other parameters. */
  readonly start?: readonly number[];
  /** IRLS stops when the deviance changes by less than this share of itself. The default is 1e-8. */
  readonly epsilon?: number;
  /** If it is given, a fit that reaches it comes back unconverged with a warning, rather than as an error. */
  readonly maxit?: number;
  readonly trace?: boolean;
}

export const solverOptionNames = ["method", "start", "epsilon", "maxit", "trace"];

/** The options of `glm`. */
export interface GlmOptions<Source = Data> extends ModelOptions<Source>, SolverOptions {
  /** The default is `gaussian`. */
  readonly family?: FamilyLike;
  /** Firth's penalty, which gives finite estimates under separation. */
  readonly firth?: boolean;
}

/** The options of `glm` for a mixture. */
export interface MixtureGlmOptions<Source = Data> extends ModelOptions<Source>, MixtureSolverOptions {
  readonly family: Mixture;
}

const MIXTURE_OPTIONS = [...modelOptionNames, ...solverOptionNames, "family", "seed"];
const GLM_OPTIONS = [...modelOptionNames, ...solverOptionNames, "family", "firth"];

/** Checks a user's solver options. */
export function controlOf(options: SolverOptions & { firth?: boolean }, context: Context): Control {
  const { method, start, epsilon, maxit, trace, firth } = options;
  if (epsilon !== undefined && !(typeof epsilon === "number" && epsilon > 0 && epsilon < 1)) {
    throw new TildefitError("bad-argument", `epsilon must be a number between 0 and 1, not ${epsilon}.`);
  }
  if (maxit !== undefined && !(Number.isInteger(maxit) && maxit >= 1)) {
    throw new TildefitError("bad-argument", `maxit must be a whole number from 1, not ${maxit}.`);
  }
  checkLimit(context.limits, "iterations", maxit ?? 0, "iterations");
  if (firth && method && method !== "irls")
    throw new TildefitError("bad-argument", 'firth works with method "irls" only.');
  return {
    method: method === undefined ? undefined : checkChoice("method", method, ["irls", ...solverNames] as const),
    start: start === undefined ? undefined : [...toVector(start, "start")],
    epsilon,
    maxIterations: maxit,
    trace,
    firth,
  };
}

/** What `glm`, `lm` and their forms in the language all come to. */
export function* fitGlm(
  request: ModelRequest,
  family: Family,
  options: SolverOptions & { firth?: boolean },
  context: Context,
): Task<Model> {
  const control = controlOf(options, context);
  const spec = specOf(request, family.support.name);
  return new Model(
    yield* fitRequest(request, spec, context, (training, labels, told) =>
      fitFamily(training, family, control, labels, told),
    ),
  );
}

function* typedGlm(formula: string, options: GlmOptions<DataSource> | MixtureGlmOptions<DataSource>): Task<Model> {
  checkOptions("glm", options, isMixture(Object(options?.family)) ? MIXTURE_OPTIONS : GLM_OPTIONS);
  const context = createContext(options);
  const family = toFamily(options.family ?? gaussian);
  const shown = [`family = ${family.name}`, ...((options as GlmOptions).firth ? ["firth = TRUE"] : [])];
  const request = requestOf("glm", formula, options, context, shown);
  if (isMixture(family)) return yield* fitMixtureModel(request, family, options as MixtureSolverOptions, context);
  return yield* fitGlm(request, family, options as GlmOptions, context);
}

function* typedLm(formula: string, options: ModelOptions<DataSource>): Task<Model> {
  checkOptions("lm", options, modelOptionNames);
  const context = createContext(options);
  return yield* fitGlm(requestOf("lm", formula, options, context), gaussian(), {}, context);
}

/** Fits a generalised linear model, or any family by maximum likelihood: `glm("y ~ x", { data, family: poisson })`. */
export function glm(formula: string, options: MixtureGlmOptions): MixtureModel;
export function glm(formula: string, options: GlmOptions): Model;
export function glm(formula: string, options: GlmOptions | MixtureGlmOptions): Model {
  return runSync(typedGlm(formula, options));
}

/** `glm`, for streams and databases too. */
export function glmAsync(formula: string, options: MixtureGlmOptions<DataSource>): Promise<MixtureModel>;
export function glmAsync(formula: string, options: GlmOptions<DataSource>): Promise<Model>;
export function glmAsync(
  formula: string,
  options: GlmOptions<DataSource> | MixtureGlmOptions<DataSource>,
): Promise<Model> {
  return runAsync(typedGlm(formula, options));
}

/** Fits a linear model by least squares: `lm("y ~ x", { data })`. */
export function lm(formula: string, options: ModelOptions): Model {
  return runSync(typedLm(formula, options));
}

/** `lm`, for streams and databases too. */
export function lmAsync(formula: string, options: ModelOptions<DataSource>): Promise<Model> {
  return runAsync(typedLm(formula, options));
}
