import type { Context } from "../../context";
import type { Data } from "../../data/convert";
import type { FormulaLike } from "../../design/formula";
import type { FrameSpec } from "../../design/frame-spec";
import { TildefitError } from "../../errors";
import { record, type Labels } from "../../estimate/fit-family";
import type { OwnSolver } from "../../estimate/objective";
import type { Training } from "../../estimate/training";
import { meanOf } from "../../families/loss";
import type { Fit } from "../../fitted/fit";
import { coefficientTable } from "../../inference/coefficient-tests";
import { checkLimit } from "../../limits";
import type { ModelKind } from "../../models/kind";
import { Model } from "../../models/model";
import { controlOf, methodOption, solverOptions, type SolverOptions } from "../../models/options";
import { fitRequest, type Fitted, type ModelRequest } from "../../models/request";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { solverNames, type SolverName } from "../../optim/solve";
import { deparse } from "../../parser/deparse";
import { printCoefficients } from "../../report/coefficients";
import {
  likelihoodStatistics,
  printDescription,
  summarizeDescription,
  type ModelDescription,
} from "../../report/model-summary";
import { printNamed } from "../../report/vectors";
import { runSync, type Task } from "../../task";
import { estimateWritten } from "./estimate";
import { hasMean, readLikelihood } from "./likelihood";
import { parameterOption, unknownsOf, valuesByName, type ParameterOptions } from "./parameters";

/** The options of `mle`. */
export interface MleOptions<Source = Data>
  extends
    Omit<ModelOptions<Source>, "offset" | "contrasts">,
    Omit<SolverOptions, "start" | "method" | "epsilon">,
    ParameterOptions {
  /** The default is Newton's method, and the simplex where a kink stops that. */
  readonly method?: SolverName | OwnSolver;
  /** Stop when the log-likelihood can gain less than this share of itself. The default asks for every digit. */
  readonly epsilon?: number;
}

type Settings = Omit<MleOptions, keyof ModelOptions>;

function* fitWritten(request: ModelRequest<Settings>, context: Context): Task<Fitted> {
  const { settings } = request;
  const control = controlOf(settings);
  const fixed = valuesByName(settings.fixed ?? {}, "fixed");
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
    return yield* fitRequest(request, spec, context, work);
  } catch (error) {
    if (!(error instanceof TildefitError && error.code === "unknown-column")) throw error;
    const { at } = inputs.find(({ expr }) => error.reason.includes(`"${deparse(expr)}"`))?.expr ?? formula.right;
    throw new TildefitError(error.code, `${error.reason} A parameter must be named in start.`, { at });
  }
}

const describe = ({ fit, goodness }: Model, table: string): ModelDescription => ({
  tables: [["Coefficients", table]],
  statistics: likelihoodStatistics(fit, goodness),
});

/** A likelihood that the user writes out. */
export const mleKind: ModelKind<"mle", Settings> = {
  name: "mle",
  classes: ["mle"],
  options: {
    ...solverOptions,
    method: methodOption(solverNames),
    start: parameterOption("start"),
    lower: parameterOption("lower"),
    upper: parameterOption("upper"),
    fixed: parameterOption("fixed"),
  },
  isArithmetic: true,
  without: ["offset", "contrasts"],
  conventions: {
    noun: "a written likelihood",
    capabilities: ["profile", "sandwich", "effects"],
    predictions({ family }) {
      if (hasMean(family)) return { response: meanOf(family) };
      const message = "A prediction or a residual needs a response with a mean, as in mle(y ~ dpois(exp(a + b * x))).";
      throw new TildefitError("unsupported", message);
    },
    profilesIntervals: true,
  },
  fit: fitWritten,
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
