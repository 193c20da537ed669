import type { Context } from "../../context";
import type { Data } from "../../data/convert";
import { updateFormula, type Formula, type FormulaLike } from "../../design/formula";
import { TildefitError } from "../../errors";
import type { ModelKind } from "../../models/kind";
import { fitTyped, runOnSource, type DataSource, type ModelOptions } from "../../models/typed-call";
import { call, name } from "../../parser/expr";
import { runSync } from "../../task";
import { fitAbsorbed } from "../absorbed/estimate";
import { bothSides, operandsOf, withDot, type Parts } from "../absorbed/formula";
import { absorbedKind, responseAndLink } from "../absorbed/kind";
import type { AbsorbedModel } from "../absorbed/model";
import { covarianceOptions, type CovarianceOptions } from "../absorbed/options";

/** The options of `ivreg`. */
export interface IvregOptions<Source = Data> extends ModelOptions<Source>, CovarianceOptions {}

/** Reads `regressors | instruments`, where a `.` among the second is the first, or `exogenous | endogenous | instruments`. */
function partsIn({ right }: Formula): Parts {
  const [first, second, third, further] = operandsOf(right, "|");
  if (further)
    throw new TildefitError("bad-formula", "The formula of ivreg() has up to three parts.", { at: further.at });
  if (third) return { regressors: call("+", second, first), instruments: bothSides(first, third), absorbed: [] };
  return { regressors: first, instruments: second && withDot(second, call("(", first)), absorbed: [] };
}

/** R's `update`, part by part. A part that the change leaves out is kept. */
function updateEach(old: Formula, change: Formula, context: Context): Formula {
  const [before, after] = [old, change].map(({ right }) => operandsOf(right, "|"));
  const parts = Array.from({ length: Math.max(before.length, after.length) }, (_, k) =>
    updateFormula(
      { ...old, right: before[k] ?? before[0] },
      { ...change, right: after[k] ?? name(".") },
      undefined,
      context,
    ),
  );
  return { response: parts[0].response, right: parts.map(({ right }) => right).reduce((a, b) => call("|", a, b)) };
}

/** Two-stage least squares, as in the packages AER and ivreg. */
export const ivregKind: ModelKind<"ivreg", CovarianceOptions, AbsorbedModel> = {
  ...absorbedKind,
  name: "ivreg",
  classes: ["ivreg"],
  options: covarianceOptions,
  conventions: {
    noun: "an instrumental regression",
    capabilities: ["effects"],
    predictions: responseAndLink,
    coeftestIsT: true,
  },
  updateFormula: updateEach,
  fit: (request, context) => fitAbsorbed(request, partsIn(request.formula), context),
};

/** Two-stage least squares: `ivreg("y ~ price + x | cost + x", { data })`. */
export function ivreg(formula: FormulaLike, options: IvregOptions): AbsorbedModel {
  return runSync(fitTyped(ivregKind, formula, options));
}

/** `ivreg`, for streams and databases too. */
export function ivregAsync(formula: FormulaLike, options: IvregOptions<DataSource>): Promise<AbsorbedModel> {
  return runOnSource(fitTyped(ivregKind, formula, options));
}
