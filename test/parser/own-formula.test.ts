import { expect, test } from "vitest";
import { primitives } from "../../src/expr/primitives";
import { fold } from "../../src/expr/substitute";
import type { Expr } from "../../src/parser/expr";
import { readOwnFormula } from "../../src/parser/own-formula";
import { parseExpression } from "../../src/parser/parse";

const parsed = (text: string): Expr =>
  fold<Expr>(parseExpression(text), (expr, args) => {
    if (expr.kind !== "call") return { ...expr, at: undefined };
    return expr.name === "(" ? args[0] : { ...expr, args, at: undefined };
  });

test("it gives the grammar's tree", () => {
  const texts = [
    ...["-a^-b^c * d - e - f", "!a == b & !c | d >= 1e-6", "-x %/% y * 2", "a * -b + c", "2^-x * 3", "1.5e+3 / .eta0"],
    ...["f(x, log = TRUE, NA) != -Inf", "ifelse(x <= NaN,\n (a), FALSE)"],
    ...[...primitives.values()].flatMap(({ definition = [], partials = [] }) => [definition, partials].flat()),
  ];
  for (const text of texts) expect(readOwnFormula(text), text).toEqual(parsed(text));
});

test.each(["a b", "f(a", "a +", "x[1]", '"a"', ""])("it reads nothing into %s", (text) => {
  expect(() => readOwnFormula(text)).toThrow("more than arithmetic");
});
