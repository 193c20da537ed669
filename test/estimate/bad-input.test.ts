import { expect, test } from "vitest";
import { factor, lm } from "tildefit";

const data = { x: [1, 2, 3, 4], y: [1, 2, 4, 3] };
const refusal = (code, pattern) => expect.objectContaining({ code, message: expect.stringMatching(pattern) });

test.each([
  [{ timeoutMs: "500" }, /timeoutMs/],
  [{ limits: { terms: undefined } }, /limits.terms/],
  [{ threads: -1 }, /threads/],
  [{ onWarning: true }, /onWarning/],
])("the option %o is refused", (options, pattern) => {
  expect(() => lm("y ~ x", { data, ...options })).toThrow(refusal("bad-argument", pattern));
});

test.each([
  ["y ~ I(x * 1e-200)", /I\(x \* 1e-200\).*too small/],
  ["y ~ I(x * 1e200)", /too large/],
  ["I(y * 1e-200) ~ x", /response.*too small/],
])("%s has values that cannot be squared", (formula, pattern) => {
  expect(() => lm(formula, { data })).toThrow(refusal("bad-data", pattern));
});

test("a factor with a code outside its levels is refused", () => {
  const g = factor(["a", "b", "a", "b"]);
  g.codes[2] = 9;
  expect(() => lm("y ~ g", { data: { ...data, g } })).toThrow(refusal("bad-data", /"g".*row 3/));
});

test("no new rows give no predictions", () => {
  expect(lm("y ~ x", { data }).predict([])).toEqual(new Float64Array());
});
