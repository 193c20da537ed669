// A library that passes results on, and so must name their types in its own declarations.
import * as tf from "tildefit";
import { loadModel } from "tildefit/predict";

export const train = (rows: object[]) => tf.fit("glm(y ~ x, family = poisson)", rows);
export const linear = (data: tf.Data) => tf.lm("y ~ x", { data });
export const mixed = (data: tf.Data) => tf.glm("y ~ x", { data, family: tf.mixture(tf.gaussian) });
export const tables = (model: tf.Model) =>
  [tf.anova(model), tf.coeftest(model), tf.vcovHC(model), model.toJSON()] as const;
export const parts = (data: tf.DataFrame) =>
  [tf.poisson().parameters, tf.parseFormula("y ~ x").right, data.columnAt(0)] as const;
export const scorer = (text: string) => loadModel(text);
export const interval = (text: string, rows: object[]) => loadModel(text).predict(rows, { interval: "confidence" });
export const lowest: number = interval("", []).lower[0];
export const everything = { ...tf };

const model = train([]);
export const theta: number = model.kind === "glm.nb" ? model.theta : NaN;
// @ts-expect-error Only some kinds have a theta.
export const unknown = model.theta;
// @ts-expect-error Internal members are not declared.
export const inner = model.fit;
