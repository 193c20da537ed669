import type { Arguments } from "../../language/arguments";
import { modelBuiltin, type Builtin } from "../../language/builtin";
import { familyOf } from "../../language/builtins/families";
import {
  controlFunction,
  fitCall,
  parametersOf,
  type Fields,
  type ModelFunction,
  type ScriptKind,
} from "../../language/model-function";
import { integerValue, numberValue, textValue, type Value } from "../../language/value";
import { feglmKind, feolsKind, fepoisKind, isBinomialLink } from ".";
import { covarianceReaders, SSC } from "./arguments";
import { coeftable, covarianceValue, fixestMethods, tidyColumn } from "./methods";
import type { AbsorbedModel } from "./model";

/** Those that the kinds have no option for change nothing here. */
const REST =
  "subset, cluster, ssc, fixef.rm, fixef.tol, fixef.iter, nthreads, lean, warn, notes, data.save, fixef.keep_names";

const OTHER_NAMES = new Map([
  ["fml", "formula"],
  ["se", "vcov"],
]);

/** fixest calls the formula `fml`, and once called the covariance `se`. */
function fixestFunction(definition: ModelFunction): Builtin {
  const parameters = parametersOf(definition);
  return modelBuiltin(`${parameters}, fml, se`, (args) => {
    if (!args.expr("fml") && !args.expr("se")) return fitCall(definition, args);
    const argNames = args.call.argNames?.map((text) => OTHER_NAMES.get(text ?? "") ?? text);
    return fitCall(definition, args.nested({ ...args.call, argNames }, parameters));
  });
}

const fields = (model: AbsorbedModel): Fields => ({
  coefficients: () => tidyColumn(model, "estimate"),
  coeftable: () => coeftable(model),
  se: () => tidyColumn(model, "stdError"),
  "cov.scaled": () => covarianceValue(model),
  nobs: integerValue(model.nobs),
  nparams: integerValue(model.fit.rank),
  sigma2: numberValue(model.fit.dispersion),
  dispersion: numberValue(model.fit.dispersion),
  ssr: numberValue(model.deviance),
  fixef_vars: textValue(model.fit.details.absorbed.map(({ label }) => label)),
  fixef_sizes: integerValue(
    model.fit.details.absorbed.map(({ count }) => count),
    model.fit.details.absorbed.map(({ label }) => label),
  ),
});

function family(args: Arguments, parameter: string): unknown {
  const value = args.value(parameter);
  return value?.kind === "text" && isBinomialLink(value.values[0]) ? value.values[0] : familyOf(value, args);
}

const shared = {
  readers: covarianceReaders,
  methods: fixestMethods,
  fields,
  summaryFields: fields,
};

const feols = { ...shared, kind: feolsKind, signature: `formula, data, vcov, weights, offset, ${REST}` };
const feglm = {
  ...shared,
  readers: { ...covarianceReaders, family },
  kind: feglmKind,
  signature: `formula, data, family, vcov, offset, weights, ${REST}`,
};
const fepois = { ...shared, kind: fepoisKind, signature: `formula, data, vcov, offset, weights, ${REST}` };

export const feolsScript: ScriptKind<"feols", AbsorbedModel> = {
  ...feols,
  topic: "Least squares with absorbed factors",
  functions: { feols: fixestFunction(feols), ssc: controlFunction(SSC) },
};

export const feglmScript: ScriptKind<"feglm", AbsorbedModel> = {
  ...feglm,
  topic: "GLMs with absorbed factors",
  functions: { feglm: fixestFunction(feglm), fepois: fixestFunction(fepois) },
  unwritten: ({ fit }): Record<string, Value> =>
    fit.call.startsWith("fepois") ? {} : { family: { kind: "family", family: fit.family } },
};
