import { parameterExpr, toFormula, toParameterFormulas, type Formula } from "../../design/formula";
import type { Arguments } from "../../language/arguments";
import { modelFunction, type ScriptKind } from "../../language/model-function";
import { mleKind } from ".";

/** `parameters` is one formula or a list of them. */
export const parameterReaders = {
  parameters(args: Arguments, name: string): Formula[] {
    const given = args.formulas(name);
    return toParameterFormulas(given.name === "list" ? given : { args: [given] }).map((one) =>
      toFormula(parameterExpr(one)),
    );
  },
};

const mle = {
  kind: mleKind,
  signature: "formula, data, start, lower, upper, method, fixed, weights, subset, na.action, control, contrasts",
  readers: parameterReaders,
};

export const mleScript: ScriptKind<"mle"> = {
  ...mle,
  topic: "Written likelihoods",
  functions: { mle: modelFunction(mle) },
};
