import type { Context } from "../../context";
import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import { TildefitError } from "../../errors";
import { binomial } from "../../families/binomial";
import { isGlmFamily, perFamily, type Family } from "../../families/family";
import { gaussian } from "../../families/gaussian";
import { toFamily, type FamilyLike } from "../../families/named";
import { poisson } from "../../families/poisson";
import { supportNamed, type Support } from "../../families/supports";
import type { FamilyWithKind, ModelKind } from "../../models/kind";
import { familyOption } from "../../models/options";
import type { Fitted, ModelRequest } from "../../models/request";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { runSync, type Task } from "../../task";
import { fitAbsorbed } from "./estimate";
import type { AbsorbedFit } from "./fit";
import { partsOf, updateParts } from "./formula";
import { absorbedKind, responseAndLink } from "./kind";
import type { AbsorbedModel } from "./model";
import { absorbingOptions, irlsOptions, type AbsorbingOptions, type IrlsOptions, type Settings } from "./options";

/** The options of `feols`. */
export interface FeolsOptions<Source = Data> extends ModelOptions<Source>, AbsorbingOptions {}

/** The options of `fepois`. */
export interface FepoisOptions<Source = Data> extends FeolsOptions<Source>, IrlsOptions {}

/** The options of `feglm`. */
export interface FeglmOptions<Source = Data> extends FepoisOptions<Source> {
  /** Any with a variance and a deviance. The default is `gaussian`. */
  readonly family?: FamilyLike | "logit" | "probit";
}

/** fixest's `feols`. */
export const feolsKind: ModelKind<"feols", AbsorbingOptions, AbsorbedModel> = {
  ...absorbedKind,
  name: "feols",
  classes: ["fixest"],
  options: absorbingOptions,
  conventions: {
    noun: "a model of feols()",
    capabilities: [],
    predictions: responseAndLink,
    waldTestIsF: true,
    coeftestIsT: true,
  },
  takesInstruments: true,
  updateFormula: updateParts,
  fit: (request, context) => fitAbsorbed(request, partsOf(request.formula), context),
};

function fitGlm(request: ModelRequest<Settings>, family: FamilyWithKind, context: Context): Task<Fitted<AbsorbedFit>> {
  if (isGlmFamily(family)) return fitAbsorbed(request, partsOf(request.formula), context, family);
  const message = `feglm() needs a family with one parameter, a variance and a deviance, and the ${family.name} family is not one. glm() fits it with the factors as terms.`;
  throw new TildefitError("bad-family", message);
}

/** fixest also names the binomial family by its link. */
export const isBinomialLink = (value: unknown): value is "logit" | "probit" => value === "logit" || value === "probit";

const fixestFamily: typeof familyOption = {
  ...familyOption,
  read: (value) => toFamily(isBinomialLink(value) ? binomial({ link: value }) : value),
};

/** fixest's `feglm`. */
export const feglmKind: ModelKind<"feglm", Omit<Settings, "keepsIndefinite">, AbsorbedModel> = {
  ...absorbedKind,
  name: "feglm",
  classes: ["fixest"],
  options: { family: fixestFamily, ...absorbingOptions, ...irlsOptions },
  conventions: { noun: "a model of feglm()", capabilities: [], predictions: responseAndLink },
  updateFormula: updateParts,
  fit: (request, context) => fitGlm(request, request.settings.family ?? gaussian(), context),
};

/** Poisson regression is consistent for any response from 0, such as the value of trade (Santos Silva and Tenreyro, 2006). */
const pseudoPoisson = perFamily((family: Family): Family => ({
  ...family,
  support: supportNamed("nonnegative") as Support,
}));

/** The same kind with its family fixed. */
export const fepoisKind: ModelKind<"feglm", AbsorbingOptions & IrlsOptions, AbsorbedModel> = {
  ...feglmKind,
  options: { ...absorbingOptions, ...irlsOptions },
  fit: (request, context) => fitGlm(request, pseudoPoisson(poisson()), context),
};

/** Least squares that absorbs factors, and takes instruments: `feols("y ~ x | firm + year", { data })`. */
export function feols(formula: FormulaLike, options: FeolsOptions): AbsorbedModel {
  return runSync(fitTyped(feolsKind, formula, options));
}

/** `feols`, for streams too, and with nothing to absorb for databases. */
export function feolsAsync(formula: FormulaLike, options: FeolsOptions<DataSource>): Promise<AbsorbedModel> {
  return runOnSource(fitTyped(feolsKind, formula, options));
}

/** A GLM that absorbs factors: `feglm("y ~ x | id", { data, family: binomial })`. */
export function feglm(formula: FormulaLike, options: FeglmOptions): AbsorbedModel {
  return runSync(fitTyped(feglmKind, formula, options));
}

/** `feglm`, for streams too, and with nothing to absorb for databases. */
export function feglmAsync(formula: FormulaLike, options: FeglmOptions<DataSource>): Promise<AbsorbedModel> {
  return runOnSource(fitTyped(feglmKind, formula, options));
}

/** `feglm` with the Poisson family. */
export function fepois(formula: FormulaLike, options: FepoisOptions): AbsorbedModel {
  return runSync(fitTyped(fepoisKind, formula, options, "fepois"));
}

/** `fepois`, for streams too, and with nothing to absorb for databases. */
export function fepoisAsync(formula: FormulaLike, options: FepoisOptions<DataSource>): Promise<AbsorbedModel> {
  return runOnSource(fitTyped(fepoisKind, formula, options, "fepois"));
}
