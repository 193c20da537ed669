import { modelFunction, type ScriptKind } from "../../language/model-function";
import { glmerKind, glmerNbKind, lmerKind } from ".";

const topic = "Mixed models";
const lmer = {
  kind: lmerKind,
  signature: "formula, data, REML, control, subset, weights, na.action, offset, contrasts",
};
const glmer = {
  kind: glmerKind,
  signature: "formula, data, family, control, start, nAGQ, subset, weights, na.action, offset, contrasts",
};
const glmerNb = { kind: glmerNbKind, signature: glmer.signature.replace("family, ", "") };

export const lmerScript: ScriptKind<"lmer"> = { ...lmer, topic, functions: { lmer: modelFunction(lmer) } };
export const glmerScript: ScriptKind<"glmer"> = { ...glmer, topic, functions: { glmer: modelFunction(glmer) } };
export const glmerNbScript: ScriptKind<"glmer.nb"> = {
  ...glmerNb,
  topic,
  functions: { "glmer.nb": modelFunction(glmerNb) },
};
