import type { Context } from "../../context";
import type { Formula } from "../../design/formula";
import { TildefitError } from "../../errors";
import { EXACT_FIT } from "../../estimate/exact";
import { record } from "../../estimate/fit-family";
import { checkResponse } from "../../estimate/response";
import type { Training } from "../../estimate/training";
import { times } from "../../expr/algebra";
import { differentiate } from "../../expr/differentiate";
import { builtinConstant } from "../../expr/evaluate";
import { fold, namesIn, template, withArguments } from "../../expr/substitute";
import { predictorOf } from "../../families/family";
import { LinkScale } from "../../families/link-scale";
import { WEIGHT } from "../../families/loss";
import { evaluateRows } from "../../likelihood/fused";
import { sums } from "../../likelihood/pass";
import { controlOf } from "../../models/options";
import type { Fitted, ModelRequest } from "../../models/request";
import { deparse } from "../../parser/deparse";
import { call, name, type Expr } from "../../parser/expr";
import type { Task } from "../../task";
import { estimateWritten, type Unknowns } from "../mle/estimate";
import { inRowWisePrimitives, readArithmetic, writtenFamily, type Written } from "../mle/likelihood";
import { fitWritten, writtenModel, type WrittenSettings } from "../mle/written";
import { selfStartOf, startOf, type SelfStart } from "./self-start";

/** The input of the frame that holds the variable of a self-starting curve. */
const INPUT = ".input";
/** Rows enough to find a start. */
const SEARCHED_ROWS = 2000;

/** A curve as a family whose loss is half a weighted squared residual. With no response, the curve is the residual. */
function readCurve(
  { response, right }: Formula,
  names: readonly string[],
  fixed: ReadonlyMap<string, number>,
): Written {
  if (response && names.some((parameter) => namesIn(response).has(parameter))) {
    const message = 'The response cannot contain a parameter. Write the residual after a lone "~".';
    throw new TildefitError("bad-formula", message, { at: response.at });
  }
  const written = fold<Expr>(right, (expr, args) => {
    const whole = expr.kind === "call" ? withArguments(expr, args) : expr;
    return selfStartOf(whole)?.expr ?? whole;
  });
  const { expr, inputs } = readArithmetic(written, names, fixed);
  const mean = inRowWisePrimitives(expr);
  const residual = response ? call("-", name("y"), mean) : mean;
  const family = writtenFamily("gaussian", names, template("-residual^2 / 2", { residual }), response && mean);
  const curve = new LinkScale(family.parameters).rewrite(mean);
  const slopes = names.map((_, k) => differentiate(curve, predictorOf(k).name));
  // R's standard errors have J'WJ in place of the Hessian.
  const information = slopes.map((left, j) => slopes.slice(0, j + 1).map((right) => times(WEIGHT, times(left, right))));
  return { family: { ...family, estimatesDispersion: true }, inputs, information };
}

/** Without `start`, the parameters are the names that mean nothing else. */
function unknownNames({ formula, dataset, declarations = [], scope }: ModelRequest, curve?: SelfStart): string[] {
  if (curve) return [...curve.args.values()].flatMap((arg) => (arg.kind === "name" ? arg.name : []));
  if (dataset.kind !== "frame") return [];
  const known = [...dataset.names, ...declarations.map((declaration) => declaration.name)];
  return [...namesIn(formula.right)].filter(
    (text) => !known.includes(text) && !builtinConstant(text) && !scope?.lookup(name(text)),
  );
}

/** Least squares on a curve, by the estimator of `mle`. */
export function* fitCurve(given: ModelRequest<WrittenSettings>, context: Context): Task<Fitted> {
  const { formula, settings } = given;
  const curve = !settings.start && formula.response ? selfStartOf(formula.right) : undefined;
  const start = settings.start ?? Object.fromEntries(unknownNames(given, curve).map((text) => [text, 1]));
  const request = { ...given, settings: { ...settings, start } };
  const model = writtenModel(request, (names, fixed) => readCurve(formula, names, fixed), context);
  const { family, unknowns, spec } = model;
  const inputs = curve ? [...(spec.inputs ?? []), { name: INPUT, expr: curve.input }] : spec.inputs;
  let logWeights = 0;

  function* selfStarted(found: SelfStart, { rows }: Training): Task<Unknowns> {
    const [input, y] = evaluateRows([name(INPUT), name("y")], {}, rows.frame, yield* rows.sample(SEARCHED_ROWS));
    const [values, texts] = [startOf(found, input, y), [...found.args.values()].map((arg) => deparse(arg))];
    return { ...unknowns, start: Float64Array.from(unknowns.names, (text) => values[texts.indexOf(text)] ?? 1) };
  }

  const fitted = yield* fitWritten(given, { ...spec, inputs }, context, function* (training, labels, told) {
    const from = curve ? yield* selfStarted(curve, training) : unknowns;
    const found = yield* estimateWritten(training, { ...model, unknowns: from }, controlOf(settings), told);
    const fit = yield* record(training, family, found, labels);
    [logWeights] = yield* sums(training.rows, [call("log", WEIGHT)]);
    const { sumOfSquares } = yield* checkResponse(training.rows, family, told);
    const isExact = fit.dfResidual > 0 && found.deviance! <= 1e-20 * sumOfSquares;
    if (isExact) told.warn("perfect-fit", EXACT_FIT);
    const deviance = isExact ? 0 : found.deviance!;
    return { ...fit, deviance, dispersion: fit.dfResidual > 0 ? deviance / fit.dfResidual : NaN };
  });
  const { nobs, deviance, rank } = fitted.fit;
  const logLik = (logWeights - nobs * (Math.log((2 * Math.PI * deviance) / nobs) + 1)) / 2;
  return { ...fitted, goodness: { logLik, df: rank + 1, nullDeviance: NaN, dfNull: NaN } };
}
