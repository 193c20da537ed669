import type { Arguments } from "../../language/arguments";
import { builtin } from "../../language/builtin";
import { covarianceArgument } from "../../language/builtins/inferring";
import { modelFunction, type ScriptKind } from "../../language/model-function";
import { modelSummary } from "../../language/summaries";
import { integerValue, matrixValue, numberValue, type Value } from "../../language/value";
import { covarianceReaders } from "../absorbed/arguments";
import { sharedMethods } from "../absorbed/methods";
import type { AbsorbedModel } from "../absorbed/model";
import { diagnosticTable, shownTests } from "../absorbed/summary";
import { ivregKind } from ".";

const ivreg = {
  kind: ivregKind,
  signature: "formula, data, subset, na.action, weights, offset, contrasts, model, y, x",
  readers: covarianceReaders,
};

/** As in AER, there is a row for Sargan's test even where no instrument is spare. */
function diagnostics({ fit }: AbsorbedModel): Value {
  const tests = shownTests(fit.details);
  if (tests.at(-1)?.test === "Wu-Hausman") tests.push({ test: "Sargan", statistic: NaN, df1: 0, pValue: NaN });
  return matrixValue(diagnosticTable(tests));
}

/** `vcov` may also be a matrix, or a function such as `sandwich`. The tests are always shown. */
function summary(args: Arguments): Value {
  const model = args.model("object") as AbsorbedModel;
  const given = covarianceArgument(args, "vcov.")?.(model);
  if (!given) return modelSummary(model, args);
  const { fit } = model;
  const { kept } = fit.predictors[0].basis;
  if (given.values.length !== fit.coefficients.names.length) args.refuse("vcov.", "a covariance of the coefficients");
  const covariance = Float64Array.from(kept.flatMap((i) => kept.map((j) => given.values[i][j] / fit.dispersion)));
  const details = { ...fit.details, vcov: "given", tests: shownTests({ ...fit.details, vcov: "iid" }) } as const;
  const { request, origin, goodness } = model;
  return modelSummary(
    ivregKind.model({ kind: ivregKind, request, origin, goodness, fit: { ...fit, covariance, details } }),
    args,
  );
}

export const ivregScript: ScriptKind<"ivreg", AbsorbedModel> = {
  ...ivreg,
  topic: "Instruments",
  functions: { ivreg: modelFunction(ivreg) },
  methods: { ...sharedMethods, summary: builtin("object, vcov., diagnostics, dispersion", summary) },
  fields: (model) => ({ sigma: numberValue(Math.sqrt(model.fit.dispersion)), nobs: integerValue(model.nobs) }),
  summaryFields: (model) => ({
    sigma: numberValue(Math.sqrt(model.fit.dispersion)),
    "r.squared": () => numberValue(model.r2()),
    "adj.r.squared": () => numberValue(model.r2("ar2")),
    diagnostics: () => diagnostics(model),
  }),
};
