import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import { printable, TildefitError } from "../../errors";
import { fitFamily } from "../../estimate/fit-family";
import { checkLimit } from "../../limits";
import { devianceColumns, ratioTable } from "../../models/inference/ratio-table";
import type { ModelKind } from "../../models/kind";
import { controlOf, solverOptions, type SolverOptions } from "../../models/options";
import { fitRequest, specOf } from "../../models/request";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { printMatrix } from "../../report/matrices";
import { printDescription, summarizeDescription, type ModelDescription } from "../../report/model-summary";
import type { LabelledMatrix } from "../../results";
import { runSync } from "../../task";
import {
  categoricalFit,
  categoricalPredictions,
  devianceLines,
  loadCategorical,
  responseLevels,
  type CategoricalFit,
} from "../categorical/kind";
import { CategoricalModel } from "../categorical/model";
import { multinomialFamily, multinomialModes, sharesOf } from "./family";

/** The options of `multinom`. A `start` has the coefficients of each level but the first in turn. */
export interface MultinomOptions<Source = Data> extends ModelOptions<Source>, SolverOptions {}

/** nnet's `multinom`. */
export const multinomKind: ModelKind<"multinom", SolverOptions, CategoricalModel> = {
  name: "multinom",
  classes: ["multinom", "nnet"],
  options: solverOptions,
  conventions: {
    noun: "a multinomial model",
    capabilities: ["terms", "profile", "sandwich", "effects"],
    predictions: categoricalPredictions,
    meansModes: (fit) => multinomialModes(fit as CategoricalFit),
    meansDf: ({ rank }) => rank,
    sharesTerms: true,
  },
  fit: (request, outer) =>
    fitRequest(
      request,
      specOf(request, "real", { responseKind: "categorical" }),
      outer,
      function* (training, labels, context) {
        const [levels, [design]] = [responseLevels(training.rows, request, 2, context), training.prepared.designs];
        const others = levels.slice(1);
        checkLimit(context.limits, "modelColumns", others.length * design.columns.length, "coefficients");
        if (design.offset !== undefined && others.length > 1) {
          const message =
            "An offset is not available for a multinomial model of more than two levels, since each would need its own.";
          throw new TildefitError("unsupported", message);
        }
        const multinomial = multinomialFamily(levels, sharesOf(training.rows.frame));
        const predictors = {
          designs: others.map(() => design),
          prefixes: others.map((level) => (others.length > 1 ? `${level}:` : "")),
        };
        const found = yield* fitFamily(
          training,
          multinomial.family,
          controlOf(request.settings),
          labels,
          context,
          predictors,
        );
        const fit = categoricalFit(found, multinomial);
        // As in nnet, a row has a degree of freedom for each of its log-odds.
        return { ...fit, dfResidual: training.rows.count * others.length - fit.rank };
      },
    ),
  model: (fitted) => new CategoricalModel(fitted),
  print: (model) => printDescription(model.fit, descriptionOf(model, false)),
  summary: (model) => summarizeDescription(model.fit, descriptionOf(model, true)),
  compare: (models, context) => ratioTable(models, "Multinomial Models", devianceColumns, context),
  details: {
    save: ({ levels }) => ({ levels }),
    load: (saved, fit) => loadCategorical(saved, fit, multinomialFamily, fit.predictors.length + 1),
  },
};

/** One figure of each coefficient, in a row for each level but the first. */
export function byLevel(model: CategoricalModel, figure: "estimate" | "stdError"): LabelledMatrix {
  const [rows, tests] = [model.levels.slice(1), model.tidy()];
  const columns = model.fit.predictors[0].design.columns.map(({ name }) => name);
  return { rows, columns, values: rows.map((_, k) => columns.map((_, j) => tests[k * columns.length + j][figure])) };
}

function descriptionOf(model: CategoricalModel, withErrors: boolean): ModelDescription {
  const errors = withErrors ? [["Std. Errors", printMatrix(byLevel(model, "stdError"))] as const] : [];
  return {
    tables: [["Coefficients", printMatrix(byLevel(model, "estimate"))], ...errors],
    statistics: [
      `Each row is the log-odds of its level against ${printable(model.levels[0])}.`,
      "",
      ...devianceLines(model),
    ],
  };
}

/** Fits unordered categories, or counts of each: `multinom("choice ~ x", { data })`. The first level is the baseline. */
export function multinom(formula: FormulaLike, options: MultinomOptions): CategoricalModel {
  return runSync(fitTyped(multinomKind, formula, options));
}

/** `multinom`, for streams and databases too. */
export function multinomAsync(formula: FormulaLike, options: MultinomOptions<DataSource>): Promise<CategoricalModel> {
  return runOnSource(fitTyped(multinomKind, formula, options));
}
