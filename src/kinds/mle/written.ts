import type { Context } from "../../context";
import type { ParameterFormula } from "../../design/formula";
import type { FrameSpec } from "../../design/frame-spec";
import { TildefitError } from "../../errors";
import type { Labels } from "../../estimate/fit-family";
import type { OwnSolver } from "../../estimate/objective";
import type { Training } from "../../estimate/training";
import { predictorOf } from "../../families/family";
import { meanOf } from "../../families/loss";
import type { Fit } from "../../fitted/fit";
import { prefixOf } from "../../inference/model-terms";
import { checkLimit } from "../../limits";
import type { SolverOptions } from "../../models/options";
import { fitRequest, type Fitted, type ModelRequest } from "../../models/request";
import type { SolverName } from "../../optim/solve";
import { deparse } from "../../parser/deparse";
import type { Expr } from "../../parser/expr";
import type { Task } from "../../task";
import type { WrittenModel } from "./estimate";
import { hasMean, type Written } from "./likelihood";
import { unknownsOf, valuesByName, type ParameterOptions } from "./parameters";

/** The settings of a model whose parameters are named in its formula. */
export type WrittenSettings = Partial<Omit<ParameterOptions, "parameters">> &
  Pick<SolverOptions, "maxit" | "trace" | "epsilon"> & {
    readonly parameters?: readonly ParameterFormula[];
    readonly method?: SolverName | OwnSolver;
  };

/** Reads a request. `read` makes a family of the names that are to be estimated and of those that are fixed. */
export function writtenModel(
  request: ModelRequest<WrittenSettings>,
  read: (names: readonly string[], fixed: ReadonlyMap<string, number>) => Written,
  context: Context,
): WrittenModel & { readonly spec: FrameSpec } {
  const { settings, formula, weights, subset, contrasts, declarations, naAction, scope } = request;
  const fixed = valuesByName(settings.fixed ?? {}, "fixed");
  const unknowns = unknownsOf(settings, fixed, settings.parameters);
  const size = unknowns.names.length;
  checkLimit(context.limits, "terms", (size * (size + 1)) / 2, "second derivatives");
  const { family, inputs, information } = read(unknowns.names, fixed);
  const sides = unknowns.sides.flatMap((side) => side ?? []);
  const spec = { response: formula.response, sides, inputs, weights, subset, contrasts, declarations, naAction, scope };
  return { family, unknowns, information, spec };
}

/** Runs `work` on the model's rows. A name that is no column may be a parameter that was left out of `start`. */
export function* fitWritten<F extends Fit>(
  request: ModelRequest,
  spec: FrameSpec,
  context: Context,
  work: (training: Training, labels: Labels, context: Context) => Task<F>,
): Task<Fitted<F>> {
  try {
    return yield* fitRequest(request, spec, context, work);
  } catch (error) {
    if (!(error instanceof TildefitError && error.code === "unknown-column")) throw error;
    const input = spec.inputs?.find(({ expr }) => error.reason.includes(`"${deparse(expr)}"`));
    if (!input && spec.sides.length > 0) throw error;
    const { at } = input?.expr ?? request.formula.right;
    throw new TildefitError(error.code, `${error.reason} A parameter must be named in start.`, { at });
  }
}

/** The mean, if there is one, and each parameter that has a formula. */
export function writtenPredictions(fit: Fit): Record<string, Expr> {
  const predictions: Record<string, Expr> = hasMean(fit.family) ? { response: meanOf(fit.family) } : {};
  fit.predictors.forEach(({ design, names }, k) => {
    const hasFormula = design.columns.length > 0 && names[0].endsWith(`_${design.columns[0].name}`);
    if (hasFormula) predictions[prefixOf(fit, k).slice(0, -1)] ??= predictorOf(k);
  });
  if (Object.keys(predictions).length > 0) return predictions;
  const message = "A prediction or a residual needs a response with a mean, as in mle(y ~ dpois(exp(a + b * x))).";
  throw new TildefitError("unsupported", message);
}
