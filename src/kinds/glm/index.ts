import { createContext } from "../../context";
import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import { TildefitError } from "../../errors";
import { fitFamily } from "../../estimate/fit-family";
import type { LogLikelihood } from "../../estimate/objective";
import type { Family } from "../../families/family";
import { gaussian } from "../../families/gaussian";
import { toFamily, type FamilyLike } from "../../families/named";
import { checkFormulas, type FamilyWithKind, type ModelKind } from "../../models/kind";
import { Model } from "../../models/model";
import {
  controlOf,
  familyOption,
  flagOption,
  nAGQ,
  numberOption,
  readOptions,
  solverOptions,
  type QuadratureOptions,
  type SolverOptions,
} from "../../models/options";
import { fitRequest } from "../../models/request";
import {
  fitTyped,
  modelOptionNames,
  runOnSource,
  typedRequest,
  type DataSource,
  type ModelOptions,
} from "../../models/typed-call";
import { checkOptions, isOptions } from "../../suggest";
import { runSync, type Task } from "../../task";
import type { MixtureGlmOptions } from "../mixture";
import type { MixtureModel } from "../mixture/model";
import { familyLikelihood } from "./likelihood";
import { distributional, parameterSides } from "./parameters";
import { familyPredictions } from "./predictions";
import { printFit, summarizeFit } from "./summary";

/** The options of `glm`. */
export interface GlmOptions<Source = Data> extends ModelOptions<Source>, SolverOptions, QuadratureOptions {
  /** The default is `gaussian`. */
  readonly family?: FamilyLike;
  /** Firth's penalty, which gives finite estimates under separation. */
  readonly firth?: boolean;
}

interface Settings extends SolverOptions, QuadratureOptions {
  readonly family?: Family;
  readonly firth?: boolean;
}

/** A generalised linear model, or any family by maximum likelihood. */
export const glmKind: ModelKind<"glm", Settings> = {
  name: "glm",
  classes: ["glm", "lm"],
  options: { family: familyOption, firth: flagOption, ...solverOptions, nAGQ },
  conventions: {
    noun: "a GLM",
    capabilities: ["glm", "terms", "profile", "sandwich", "effects"],
    predictions: ({ family }) => familyPredictions(family),
    profilesIntervals: true,
    waldTestIsF: true,
  },
  takesParameterFormulas: true,
  sides: parameterSides,
  fit(request, context) {
    const { family: given = gaussian(), firth, method = "irls" } = request.settings;
    if (firth && method !== "irls") throw new TildefitError("bad-argument", 'firth works with method "irls" only.');
    const { family, formula, spec, designsOf } = distributional(request, given);
    return fitRequest(
      formula === request.formula ? request : { ...request, formula },
      spec,
      context,
      (training, labels, told) =>
        fitFamily(training, family, controlOf(request.settings), labels, told, {
          designs: designsOf(training.prepared),
        }),
    );
  },
  model: (fitted) => new Model(fitted),
  print: ({ fit, goodness }) => printFit(fit, goodness),
  summary: ({ fit, goodness }) => summarizeFit(fit, goodness),
  plotsResiduals: true,
  likelihood: familyLikelihood,
};

/** The kind of model that `glm` makes of a family. */
export const kindOfFamily = (family: FamilyWithKind): ModelKind => family.kind ?? glmKind;

function* typedGlm(formula: FormulaLike, options: GlmOptions<DataSource> | MixtureGlmOptions<DataSource>): Task<Model> {
  const family = toFamily(options?.family ?? gaussian);
  const completed = isOptions(options) ? { ...options, family } : options;
  return yield* fitTyped(kindOfFamily(family), formula, completed, "glm");
}

/**
 * Fits a generalised linear model, or any family by maximum likelihood: `glm("y ~ x", { data, family: poisson })`. An array
 * gives further parameters a formula each: `glm(["y ~ x", "sigma ~ z"], { data })`.
 */
export function glm(formula: FormulaLike, options: MixtureGlmOptions): MixtureModel;
export function glm(formula: FormulaLike, options: GlmOptions): Model;
export function glm(formula: FormulaLike, options: GlmOptions | MixtureGlmOptions): Model {
  return runSync(typedGlm(formula, options));
}

/** `glm`, for streams and databases too. */
export function glmAsync(formula: FormulaLike, options: MixtureGlmOptions<DataSource>): Promise<MixtureModel>;
export function glmAsync(formula: FormulaLike, options: GlmOptions<DataSource>): Promise<Model>;
export function glmAsync(
  formula: FormulaLike,
  options: GlmOptions<DataSource> | MixtureGlmOptions<DataSource>,
): Promise<Model> {
  return runOnSource(typedGlm(formula, options));
}

/** The options of `likelihood`. */
export interface LikelihoodOptions extends ModelOptions {
  readonly family?: FamilyLike;
  /** Holds the density's dispersion at this value. The default is the one that `logLik` takes, at each point. */
  readonly dispersion?: number;
}

/**
 * A model's log-likelihood, with its exact gradient and observed Hessian. The parameters are the coefficients, and then
 * the family's other parameters on the scale of their links. A family with no density gives its quasi-likelihood,
 * minus half the deviance. Each call is one pass over the rows, or two with a dispersion.
 */
export function likelihood(formula: FormulaLike, options: LikelihoodOptions): LogLikelihood {
  checkOptions("likelihood", options, [...modelOptionNames, "family", "dispersion"]);
  const context = createContext(options);
  const family = toFamily(options.family ?? gaussian);
  const kind = kindOfFamily(family);
  if (!kind.likelihood)
    throw new TildefitError("unsupported", `likelihood() is not available for ${kind.conventions.noun}.`);
  const completed = { ...options, family };
  const request = typedRequest(kind, "likelihood", formula, completed, context);
  checkFormulas(request);
  const held = readOptions(
    { dispersion: numberOption("a positive number", (x) => x > 0) },
    () => options.dispersion,
    context,
  );
  return kind.likelihood({ ...request, settings: { ...request.settings, ...held } }, context);
}
