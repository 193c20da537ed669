import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import { TildefitError } from "../../errors";
import { fitFamily, record } from "../../estimate/fit-family";
import { estimateLinearMixed } from "../../estimate/mixed/linear";
import { checkResponse } from "../../estimate/response";
import type { Training } from "../../estimate/training";
import type { Family } from "../../families/family";
import { gaussian } from "../../families/gaussian";
import type { FamilyLike } from "../../families/named";
import { negativeBinomial } from "../../families/negative-binomial";
import { linkAndResponse } from "../../fitted/predict";
import { satterthwaite } from "../../fitted/random-effects";
import { sparse } from "../../likelihood/layout";
import type { ModelKind } from "../../models/kind";
import {
  controlOf,
  familyOption,
  flagOption,
  nAGQ,
  solverOptions,
  type QuadratureOptions,
  type SolverOptions,
} from "../../models/options";
import { fitRequest, specOf, type ModelRequest } from "../../models/request";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { printMixed, summarizeMixed } from "../../report/mixed";
import { runSync } from "../../task";
import { glmKind } from "../glm";
import { distributional, parameterSides } from "../glm/parameters";
import { MixedModel } from "./model";

export interface LmerSettings extends Pick<SolverOptions, "epsilon" | "maxit" | "trace"> {
  /** Restricted maximum likelihood, which is the default. */
  readonly reml?: boolean;
}

export interface GlmerSettings extends Omit<SolverOptions, "method">, QuadratureOptions {
  readonly family?: Family;
}

/** The options of `lmer`. */
export interface LmerOptions<Source = Data> extends ModelOptions<Source>, LmerSettings {}

/** The options of `glmerNb`. */
export interface GlmerNbOptions extends ModelOptions, Omit<GlmerSettings, "family"> {}

/** The options of `glmer`. */
export interface GlmerOptions extends GlmerNbOptions {
  readonly family?: FamilyLike;
}

const { epsilon, maxit, trace, start } = solverOptions;

function checkHasRandomEffects({ prepared }: Training, { kind }: ModelRequest): void {
  if (prepared.randomTerms.length > 0) return;
  throw new TildefitError(
    "bad-formula",
    `${kind.name}() needs a random effect, such as (1 | g). Without one, use ${kind.name.replace("er", "")}().`,
  );
}

const conventions = { noun: "a mixed model", capabilities: ["terms", "effects"] } as const;

/** A linear mixed model. */
export const lmerKind: ModelKind<"lmer", LmerSettings, MixedModel> = {
  name: "lmer",
  classes: ["lmerMod"],
  options: {
    reml: { ...flagOption, rName: "REML", write: (reml) => (reml ? "TRUE" : "FALSE") },
    epsilon,
    maxit,
    trace,
  },
  conventions: {
    ...conventions,
    predictions: linkAndResponse,
    degreesOfFreedom: (fit, combination) => satterthwaite(fit, sparse(combination)),
  },
  fit: (request, context) =>
    fitRequest(
      request,
      specOf(request, "real", { allowsRandomEffects: "always" }),
      context,
      function* (training, labels, told) {
        checkHasRandomEffects(training, request);
        yield* checkResponse(training.rows, gaussian(), told);
        const { dispersion, ...found } = yield* estimateLinearMixed(
          training,
          request.settings.reml ?? true,
          controlOf(request.settings),
          told,
        );
        return { ...(yield* record(training, gaussian(), found, labels)), dispersion };
      },
    ),
  model: (fitted) => new MixedModel(fitted),
  print: ({ fit }) => printMixed(fit),
  summary: ({ fit }) => summarizeMixed(fit),
};

/** Any family with random effects. */
export const glmerKind: ModelKind<"glmer", GlmerSettings, MixedModel> = {
  name: "glmer",
  classes: ["glmerMod"],
  options: { family: familyOption, nAGQ, start, epsilon, maxit, trace },
  conventions: { ...conventions, predictions: glmKind.conventions.predictions },
  takesParameterFormulas: true,
  sides: parameterSides,
  fit(request, context) {
    const { family, formula, spec, designsOf } = distributional(request, request.settings.family ?? gaussian());
    const control = controlOf(request.settings);
    return fitRequest({ ...request, formula }, spec, context, (training, labels, told) => {
      checkHasRandomEffects(training, request);
      return fitFamily(training, family, control, labels, told, { designs: designsOf(training.prepared) });
    });
  },
  model: lmerKind.model,
  print: lmerKind.print,
  summary: lmerKind.summary,
};

/** The negative binomial with random effects, and its theta. */
export const glmerNbKind: ModelKind<"glmer.nb", Omit<GlmerSettings, "family">, MixedModel> = {
  ...glmerKind,
  name: "glmer.nb",
  options: { nAGQ, start, epsilon, maxit, trace },
  fit: (request, context) =>
    glmerKind.fit({ ...request, settings: { ...request.settings, family: negativeBinomial() } }, context),
};

/** Fits a linear mixed model: `lmer("y ~ x + (x | g)", { data })`. */
export function lmer(formula: FormulaLike, options: LmerOptions): MixedModel {
  return runSync(fitTyped(lmerKind, formula, options));
}

/** `lmer`, for streams and databases too. */
export function lmerAsync(formula: FormulaLike, options: LmerOptions<DataSource>): Promise<MixedModel> {
  return runOnSource(fitTyped(lmerKind, formula, options));
}

/** Fits any family with random effects: `glmer("y ~ x + (1 | g)", { data, family: binomial })`. */
export function glmer(formula: FormulaLike, options: GlmerOptions): MixedModel {
  return runSync(fitTyped(glmerKind, formula, options));
}

/** `glmer`, with pauses. */
export function glmerAsync(formula: FormulaLike, options: GlmerOptions): Promise<MixedModel> {
  return runOnSource(fitTyped(glmerKind, formula, options));
}

/** Fits a negative binomial model with random effects, and its theta: `glmerNb("y ~ x + (1 | g)", { data })`. */
export function glmerNb(formula: FormulaLike, options: GlmerNbOptions): MixedModel {
  return runSync(fitTyped(glmerNbKind, formula, options));
}

/** `glmerNb`, with pauses. */
export function glmerNbAsync(formula: FormulaLike, options: GlmerNbOptions): Promise<MixedModel> {
  return runOnSource(fitTyped(glmerNbKind, formula, options));
}
