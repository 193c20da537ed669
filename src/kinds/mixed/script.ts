import { builtin } from "../../language/builtin";
import { modelFunction, type ScriptKind } from "../../language/model-function";
import { listValue } from "../../language/value";
import { glmerKind, glmerNbKind, lmerKind } from ".";
import type { MixedModel } from "./model";

const ROWS = "subset, weights, na.action, offset, contrasts";
const lmer = { kind: lmerKind, signature: `formula, data, REML, control, start, verbose, ${ROWS}` };
const glmer = { kind: glmerKind, signature: `formula, data, family, control, start, verbose, nAGQ, ${ROWS}` };
const glmerNb = { kind: glmerNbKind, signature: glmer.signature.replace("family, ", "") };

/** lme4's settings choose only the way to the maximum and the checks of it, and so change nothing here. */
const control = builtin("...", () => listValue({}));

export const lmerScript: ScriptKind<"lmer", MixedModel> = {
  ...lmer,
  topic: "Linear mixed models",
  generics: ["print"],
  functions: { lmer: modelFunction(lmer), lmerControl: control },
};

export const glmerScript: ScriptKind<"glmer", MixedModel> = {
  ...glmer,
  topic: "Mixed models of any family",
  functions: { glmer: modelFunction(glmer), glmerControl: control },
  unwritten: ({ fit }) => ({ family: { kind: "family", family: fit.family } }),
};

export const glmerNbScript: ScriptKind<"glmer.nb", MixedModel> = {
  ...glmerNb,
  topic: "Negative binomial mixed models",
  functions: { "glmer.nb": modelFunction(glmerNb) },
};
