import type { Data } from "../../data/convert";
import type { OwnSolver } from "../../estimate/objective";
import { meanOf } from "../../families/loss";
import { checkMean } from "../../fitted/predict";
import { isCensored } from "../../fitted/residuals";
import type { ModelKind } from "../../models/kind";
import {
  controlOf,
  familyOption,
  methodOption,
  numberOption,
  solverOptions,
  type Option,
  type SolverOptions,
} from "../../models/options";
import { diagnosticPlots } from "../../models/plots/diagnostics";
import { fitRequest } from "../../models/request";
import type { ModelOptions } from "../../models/typed-call";
import { solverNames, type SolverName } from "../../optim/solve";
import { mixtureUnder } from "./family";
import { fitMixture } from "./fit-mixture";
import type { MixtureStart } from "./given-start";
import { mixtureLikelihood, mixtureSpec } from "./likelihood";
import type { Mixture } from "./mixture";
import { MixtureModel } from "./model";
import { mixturePlots } from "./plot";
import { loadMixtureFamily, loadMixtureFit, saveMixtureFamily } from "./saved";
import { printMixture, summarizeMixture } from "./summary";

/** How to maximise a mixture's likelihood. */
export interface MixtureSolverOptions extends Omit<SolverOptions, "method" | "start"> {
  /** The default is EM, finished by Newton's method. */
  readonly method?: "em" | SolverName | OwnSolver;
  /** Without it, many starts are tried. */
  readonly start?: MixtureStart;
  /** Of the random starts. The default is 1. */
  readonly seed?: number;
}

/** The options of `glm` for a mixture. */
export interface MixtureGlmOptions<Source = Data> extends ModelOptions<Source>, MixtureSolverOptions {
  readonly family: Mixture;
}

/** A finite mixture. `glm` fits one when its family is what `mixture` returns. */
export const mixtureKind: ModelKind<"mixture", MixtureSolverOptions & { readonly family: Mixture }, MixtureModel> = {
  name: "mixture",
  classes: ["mixture"],
  options: {
    family: familyOption as Option<Mixture>,
    ...solverOptions,
    method: methodOption(["em", ...solverNames]),
    // It is checked against the components, once the design is known.
    start: { form: "numbers", read: (start) => start as MixtureStart },
    seed: numberOption("a number", Number.isFinite),
  },
  conventions: {
    noun: "a mixture",
    capabilities: ["profile", "sandwich", "effects"],
    predictions({ family }) {
      for (const component of (family as Mixture).components ?? []) checkMean(component.family);
      return { response: meanOf(family) };
    },
  },
  takesParameterFormulas: true,
  fit(request, context) {
    const { family, method = "em", seed = family.seed ?? 1 } = request.settings;
    const control = { ...controlOf(request.settings), method, seed };
    return fitRequest(request, mixtureSpec(request, family, context), context, (training, labels, told) =>
      fitMixture(training, request.formula, mixtureUnder(family, training.rows.frame.censoring), control, labels, told),
    );
  },
  model: (fitted) => new MixtureModel(fitted),
  print: ({ fit }) => printMixture(fit),
  summary: ({ fit }) => summarizeMixture(fit),
  plots: (model) => (isCensored(model.fit) ? diagnosticPlots(model) : mixturePlots(model)),
  details: { save: ({ mixture }) => mixture, load: loadMixtureFit },
  family: { save: saveMixtureFamily, load: loadMixtureFamily },
  irregularRatio: ({ fit }, other) =>
    other.fit.predictors.length === fit.predictors.length
      ? undefined
      : "Between numbers of components, the ratio does not follow the chi-squared law. Prefer BIC.",
  likelihood: mixtureLikelihood,
};
