import { fit, glm, parseFormula, poisson, update } from "tildefit";

const data = { y: [1, 3, 4, 8], x: [1, 2, 3, 4] };
const model = fit("glm.nb(y ~ x)", data);

export const theta: number = model.kind === "glm.nb" ? model.theta : NaN;
// @ts-expect-error Only some kinds have it.
export const unknown = model.theta;
export const lower: Float64Array = model.predict(data, { interval: "confidence" }).lower;
export const updated = update(glm(parseFormula("y ~ x"), { data, family: "poisson" }), ". ~ 1");
// @ts-expect-error The family has no such option.
export const misspelt = poisson({ lnk: "log" });
