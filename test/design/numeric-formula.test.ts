import { expect, test } from "vitest";
import { fit } from "../../src/index";

const CALL = "glm(y ~ x + log(z), family = poisson)";
const data = { y: [1, 3, 2, 5, 4, 6], x: [1, 1, 2, 2, 3, 3], z: [2, 1, 4, 3, 9, 5] };

test("fits of one numeric formula share their frame, which small fits owe their speed to", () => {
  expect(fit(CALL, { ...data, y: data.y.toReversed() }).fit.frame).toBe(fit(CALL, data).fit.frame);
});

test("the same formula on a column of text makes a factor", () => {
  fit(CALL, data);
  const { names } = fit(CALL, { ...data, x: [..."aabbcc"] }).coefficients;
  expect(names).toEqual(["(Intercept)", "xb", "xc", "log(z)"]);
});
