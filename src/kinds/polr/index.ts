import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import { TildefitError } from "../../errors";
import { fitFamily } from "../../estimate/fit-family";
import type { Training } from "../../estimate/training";
import { ONE } from "../../expr/algebra";
import type { Family } from "../../families/family";
import { devianceColumns, ratioTable } from "../../models/inference/ratio-table";
import type { ModelKind } from "../../models/kind";
import {
  choiceOption,
  controlOf,
  nAGQ,
  solverOptions,
  type QuadratureOptions,
  type SolverOptions,
} from "../../models/options";
import { fitRequest, specOf } from "../../models/request";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { call } from "../../parser/expr";
import type { NamedNumbers } from "../../results";
import { runSync } from "../../task";
import {
  categoricalFit,
  categoricalPredictions,
  loadCategorical,
  responseLevels,
  type CategoricalFit,
} from "../categorical/kind";
import { CategoricalModel } from "../categorical/model";
import { ordinalFamily, ordinalLinks, type OrdinalLink } from "./family";
import { ordinalModes } from "./means";
import { conventionLines, partOf, printOrdinal, summarizeOrdinal } from "./summary";

/** The settings of `polr`. A `start` has the coefficients, and then the thresholds. */
export interface PolrSettings extends Omit<SolverOptions, "method">, QuadratureOptions {
  /** The distribution of the latent error. The default, `"logistic"`, gives proportional odds. */
  readonly method?: OrdinalLink;
}

/** The options of `polr`. */
export interface PolrOptions<Source = Data> extends ModelOptions<Source>, PolrSettings {}

export interface OrdinalFit extends CategoricalFit {
  readonly link: OrdinalLink;
}

/** A model of ordered categories. Its `coefficients` end in the thresholds, as `vcov` and `tidy` do. */
export class OrdinalModel extends CategoricalModel {
  /** @internal */
  declare readonly fit: OrdinalFit;

  /** The thresholds between the levels, in P(y ≤ level) = F(zeta - eta). */
  get zeta(): NamedNumbers {
    return partOf(this.fit.coefficients, this.fit.predictors[0].names.length);
  }
}

/** MASS's `polr`. */
export const polrKind: ModelKind<"polr", PolrSettings, OrdinalModel> = {
  name: "polr",
  classes: ["polr"],
  options: { ...solverOptions, method: choiceOption(ordinalLinks), nAGQ },
  conventions: {
    noun: "an ordinal model",
    capabilities: ["terms", "profile", "sandwich", "effects"],
    predictions: categoricalPredictions,
    meansModes: (fit) => ordinalModes(fit as OrdinalFit, (fit as OrdinalFit).link),
    profilesIntervals: true,
    coeftestIsT: true,
  },
  fit(request, outer) {
    const { method: link = "logistic", start, ...solver } = request.settings;
    // The thresholds stand in for the intercept, so a formula cannot remove it.
    const spec = specOf(request, "real", {
      responseKind: "ordinal",
      allowsRandomEffects: "in memory",
      sides: [call("+", request.formula.right, ONE)],
    });
    return fitRequest(request, spec, outer, function* (training, labels, context) {
      const ordinal = ordinalFamily(responseLevels(training.rows, request, 3, context), link);
      const control = controlOf({ ...solver, start: start && checkedStart(start, training, ordinal.family) });
      return { ...categoricalFit(yield* fitFamily(training, ordinal.family, control, labels, context), ordinal), link };
    });
  },
  model: (fitted) => new OrdinalModel(fitted),
  print: printOrdinal,
  summary: summarizeOrdinal,
  notes: conventionLines,
  compare: (models, context) => ratioTable(models, "ordinal regression models", devianceColumns, context),
  details: {
    save: ({ levels, link }) => ({ levels, link }),
    load(saved, fit) {
      const link = saved.field("link").choice(ordinalLinks);
      return { ...loadCategorical(saved, fit, (levels) => ordinalFamily(levels, link), fit.predictors.length), link };
    },
  },
};

/** The user's start, after an intercept of 0. */
function checkedStart(start: readonly number[], { prepared }: Training, { parameters }: Family): number[] {
  const width = prepared.designs[0].columns.length - 1;
  const zeta = start.slice(width);
  if (zeta.length === parameters.length - 1 && zeta.every((x, j) => j === 0 || x > zeta[j - 1])) return [0, ...start];
  throw new TildefitError(
    "bad-argument",
    `start needs ${width} coefficients, and then ${parameters.length - 1} thresholds that increase.`,
  );
}

/** Fits ordered categories: `polr("factor(rating) ~ x", { data })`. A positive coefficient favours the higher levels. */
export function polr(formula: FormulaLike, options: PolrOptions): OrdinalModel {
  return runSync(fitTyped(polrKind, formula, options));
}

/** `polr`, for streams and databases too. */
export function polrAsync(formula: FormulaLike, options: PolrOptions<DataSource>): Promise<OrdinalModel> {
  return runOnSource(fitTyped(polrKind, formula, options));
}
