import { quiet, type Context } from "../../context";
import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import { TildefitError } from "../../errors";
import { record } from "../../estimate/fit-family";
import type { OwnSolver } from "../../estimate/objective";
import type { Training } from "../../estimate/training";
import { negative } from "../../expr/algebra";
import { coefficientTable } from "../../inference/coefficient-tests";
import type { ModelKind } from "../../models/kind";
import { Model } from "../../models/model";
import { controlOf, methodOption, solverOptions, type SolverOptions } from "../../models/options";
import type { Fitted, ModelRequest } from "../../models/request";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { solverNames, type SolverName } from "../../optim/solve";
import type { Expr } from "../../parser/expr";
import { printCoefficients } from "../../report/coefficients";
import {
  likelihoodStatistics,
  printDescription,
  summarizeDescription,
  type ModelDescription,
} from "../../report/model-summary";
import { printNamed } from "../../report/vectors";
import { runSync, type Task } from "../../task";
import { estimateWritten, type WrittenModel } from "./estimate";
import { readLikelihood } from "./likelihood";
import { formulasOption, parameterOption, type ParameterOptions } from "./parameters";
import { fitWritten, writtenModel, writtenPredictions, type WrittenSettings } from "./written";

/** The options of `mle`. */
export interface MleOptions<Source = Data>
  extends Omit<ModelOptions<Source>, "offset">, Omit<SolverOptions, "start" | "method" | "epsilon">, ParameterOptions {
  /** The default is Newton's method, and the simplex where a kink stops that. */
  readonly method?: SolverName | OwnSolver;
  /** Stop when the log-likelihood can gain less than this share of itself. The default asks for every digit. */
  readonly epsilon?: number;
}

/** Whether a likelihood that has no maximum has one when its sign is changed. */
function* isNegated(training: Training, model: WrittenModel, context: Context): Task<boolean> {
  const family = { ...model.family, logDensity: negative(model.family.logDensity as Expr) };
  try {
    return (yield* estimateWritten(training, { ...model, family }, { maxIterations: 100 }, quiet(context))).converged;
  } catch (error) {
    if (error instanceof TildefitError && error.code === "no-convergence") return false;
    throw error;
  }
}

function* fitLikelihood(request: ModelRequest<WrittenSettings>, context: Context): Task<Fitted> {
  const { formula, settings } = request;
  const model = writtenModel(request, (names, fixed) => readLikelihood(formula, names, fixed), context);
  return yield* fitWritten(request, model.spec, context, function* (training, labels, told) {
    try {
      return yield* record(
        training,
        model.family,
        yield* estimateWritten(training, model, controlOf(settings), told),
        labels,
      );
    } catch (error) {
      const hasFailed = error instanceof TildefitError && error.code === "no-convergence";
      if (!hasFailed || formula.response || !(yield* isNegated(training, model, told))) throw error;
      const message = `${error.reason} It does have a minimum: if it is a negative log-likelihood, change its sign, since mle() maximises.`;
      throw new TildefitError(error.code, message, { lastIterate: error.lastIterate });
    }
  });
}

const describe = ({ fit, goodness }: Model, table: string): ModelDescription => ({
  tables: [["Coefficients", table]],
  statistics: likelihoodStatistics(fit, goodness),
});

/** A likelihood that the user writes out. */
export const mleKind: ModelKind<"mle", WrittenSettings> = {
  name: "mle",
  classes: ["mle"],
  options: {
    ...solverOptions,
    method: methodOption(solverNames),
    start: parameterOption("start"),
    lower: parameterOption("lower"),
    upper: parameterOption("upper"),
    fixed: parameterOption("fixed"),
    parameters: formulasOption,
  },
  isArithmetic: true,
  without: ["offset"],
  conventions: {
    noun: "a written likelihood",
    capabilities: ["profile", "sandwich", "effects"],
    predictions: writtenPredictions,
    profilesIntervals: true,
  },
  fit: fitLikelihood,
  model: (fitted) => new Model(fitted),
  print: (model) => printDescription(model.fit, describe(model, printNamed(model.fit.coefficients))),
  summary: (model) =>
    summarizeDescription(model.fit, {
      title: "Maximum likelihood estimation",
      ...describe(model, printCoefficients(coefficientTable(model.fit))),
    }),
};

/**
 * Maximises a likelihood that is written out: `mle("~ dnorm(y, mu, sigma, log = TRUE)", { data, start: { mu: 0, sigma: 1 } })`,
 * or with a response, `mle("y ~ dpois(exp(a + b * x))", …)`. Its derivatives are exact, from the expression.
 */
export function mle(formula: FormulaLike, options: MleOptions): Model {
  return runSync(fitTyped(mleKind, formula, options));
}

/** `mle`, for streams and databases too. */
export function mleAsync(formula: FormulaLike, options: MleOptions<DataSource>): Promise<Model> {
  return runOnSource(fitTyped(mleKind, formula, options));
}
