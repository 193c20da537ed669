import { TildefitError } from "../../errors";
import { coefficientTable } from "../../inference/coefficient-tests";
import type { Arguments } from "../../language/arguments";
import { builtin, modelBuiltin } from "../../language/builtin";
import { controlFunction, fitCall, parametersOf, type ScriptKind } from "../../language/model-function";
import { integerValue, matrixValue, numberValue } from "../../language/value";
import type { Model } from "../../models/model";
import type { Task } from "../../task";
import { parameterReaders } from "../mle/script";
import { nlsKind, type NlsModel } from ".";

/** Only the first matters here: the solver asks for every digit, and its derivatives are exact. */
const CONTROL = "maxiter, tol, minFactor, printEval, warnOnly, scaleOffset, nDcentral";

const nls = {
  kind: nlsKind,
  signature: "formula, data, start, control, algorithm, trace, subset, weights, na.action, model, lower, upper",
  control: CONTROL,
  readers: parameterReaders,
};

function fitCurveCall(args: Arguments): Task<Model> {
  if (args.choice("algorithm", ["default", "port", "plinear"]) === "plinear") {
    const message =
      'There is no algorithm "plinear". Write the linear parameters in the formula, and name them in start.';
    throw new TildefitError("unsupported", message);
  }
  return fitCall(nls, args);
}

export const nlsScript: ScriptKind<"nls", NlsModel> = {
  ...nls,
  topic: "Nonlinear least squares",
  functions: { nls: modelBuiltin(parametersOf(nls), fitCurveCall), "nls.control": controlFunction(CONTROL) },
  methods: { sigma: builtin("object", (args) => numberValue((args.model("object") as NlsModel).sigma)) },
  summaryFields: (model) => ({
    sigma: numberValue(model.sigma),
    parameters: () => matrixValue(coefficientTable(model.fit)),
    df: integerValue([model.fit.rank, model.fit.dfResidual]),
  }),
};
