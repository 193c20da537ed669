import { expect, test } from "vitest";
import { createContext } from "../../src/context";
import { builtinConstant, callVectorFunction, type Vector } from "../../src/expr/evaluate";
import { literalValue } from "../../src/expr/frozen-functions";
import { asNumbers, asTexts, isCategorical, isDate } from "../../src/expr/functions/coerce";
import { quantileOf, quantilesOf } from "../../src/expr/functions/quantile";
import { createRandom } from "../../src/numeric/random";
import type { Expr } from "../../src/parser/expr";
import { parseExpression } from "../../src/parser/parse";
import { expectClose, expected } from "./helpers";

function evaluate(expr: Expr): Vector {
  if (expr.kind === "call") return callVectorFunction(expr, evaluate, createContext());
  return expr.kind === "name" ? builtinConstant(expr.name)! : literalValue(expr);
}

test.each(expected.vectors)("$code is as in R", ({ code, names, values }) => {
  const result = evaluate(parseExpression(code))!;
  expectClose([...(isCategorical(result) || isDate(result) ? asTexts(result) : asNumbers(result))], values);
  expect(
    result.kind === "matrix" ? [result.rowNames ?? [], result.columnNames ?? []].flat() : (result.names ?? []),
  ).toEqual(names);
});

test.each([
  ["1:1e12", /limit/],
  ["rep(1, 1e12)", /limit/],
  ["matrix(0, 1e6, 1e6)", /limit/],
  ["contr.sum(1e6)", /limit/],
  ['"a" + 1', /needs numbers/],
  ["mean(1, narm = TRUE)", /"narm".*"na.rm"/],
  ["sum(1, narm = TRUE)", /"narm"/],
  ["seq(1, 2, 3, 4, 5, 6)", /at most 5/],
  ["rep(x = 1, x = 2)", /twice/],
  ['as.Date("2021-02-30")', /cannot read/],
  ['factor("a") < "b"', /ordered/],
  ["poly(c(1, 1, 2, 2), 2)", /distinct/],
])("%s is refused", (code, message) => expect(() => evaluate(parseExpression(code))).toThrow(message));

test("selection finds the quantiles that sorting does", () => {
  const random = createRandom(1);
  const values = Float64Array.from({ length: 20_000 }, () => Math.round(300 * random.normal()));
  const [sorted, probabilities] = [values.toSorted(), [0, 0.123, 0.5, 0.9, 1]];
  expect(quantilesOf(values, probabilities)).toEqual(probabilities.map((p) => quantileOf(sorted, p)));
});
