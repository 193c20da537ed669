import { describe, expect, test } from "vitest";
import { createContext } from "../../src/context";
import { formulaText, parseFormula, updateFormula } from "../../src/design/formula";
import { expandTerms } from "../../src/design/terms";
import { modelMatrix } from "../../src/models/model-matrix";
import { design } from "./helpers";

function termsOf(text: string, warnings: string[] = []): string {
  const { response, right } = parseFormula(text);
  const context = createContext({ onWarning: ({ message }) => warnings.push(message) });
  const { intercept, terms } = expandTerms(right, { response, columns: ["y", "a", "b", "my x"] }, context);
  return [+intercept, ...terms.map(({ label }) => label)].join(" ");
}

describe("the algebra", () => {
  test.each([
    ["y ~ a * b * c", "1 a b c a:b a:c b:c a:b:c"],
    ["y ~ b:a + a", "1 a b:a"],
    ["y ~ (a + b) / c", "1 a b a:b:c"],
    ["y ~ a %in% (b + c)", "1 a:b:c"],
    ["y ~ (a + b + c)^2 - a:b", "1 a b c a:c b:c"],
    ["y ~ (a + b)^1000", "1 a b a:b"],
    ["y ~ a - 1", "0 a"],
    ["y ~ 0 + a + 1", "1 a"],
    ["y ~ a - 0", "1 a"],
    ["y ~ -a + b", "1 b"],
    ["log(y) ~ . - b", "1 a `my x`"],
    ["y ~ a + offset(b) + log( a,2 )", "1 a log(a, 2)"],
    [`y ~ ${Array(2500).fill("a + b").join(" + ")}`, "1 a b"],
  ])("case %#", (formula, terms) => expect(termsOf(formula)).toBe(terms));

  test.each([
    ["y ~ a:(1 | b)", /random effect cannot be part of an interaction/],
    ["y ~ a + 2", /I\(2 \* x\)/],
    ["y ~ a^0.5", /I\(a\^0.5\)/],
    ['y ~ "a"', /no quotes/],
    ["y ~ a:offset(b)", /offset/],
    ["y ~ a ~ b", /one "~"/],
    [`y ~ (${Array.from({ length: 30 }, (_, i) => `x${i}`).join(" + ")})^30`, /limits.terms/],
  ])("refusal %#", (formula, message) => expect(() => termsOf(formula)).toThrow(message));

  test("x^2 is x, with a warning", () => {
    const warnings: string[] = [];
    expect(termsOf("y ~ x + x^2", warnings)).toBe("1 x");
    expect(warnings).toEqual([expect.stringContaining("I(x^2)")]);
  });
});

test.each([
  ["y ~ a * b", ". ~ . - a:b", "y ~ a + b"],
  ["y ~ a + offset(t) - 1", "log(.) ~ . * b", "log(y) ~ a + b + a:b + offset(t) - 1"],
  ["y ~ a", "~ . - a", "y ~ 1"],
  ["y ~ a | b", ". ~ . + c | . + d", "y ~ a + c | b + d"],
])("%s updated by %s", (old, change, updated) => {
  expect(formulaText(updateFormula(parseFormula(old), parseFormula(change)))).toBe(updated);
});

describe("modelMatrix", () => {
  test.each([
    ["~ a:b", "(Intercept) ap:bu aq:bu ar:bu ap:bv aq:bv ar:bv"],
    ["~ a + a:b", "(Intercept) aq ar ap:bv aq:bv ar:bv"],
    ["~ 0 + x + a + b", "x ap aq ar bv"],
    ["~ g + l", "(Intercept) gBanana gcherry gDate lTRUE"],
  ])("%s", (formula, names) => expect(modelMatrix(formula, { data: design }).columns.join(" ")).toBe(names));

  test("takes contrasts by name and as a matrix, and leaves out missing rows", () => {
    const data = { g: ["a", "b", null, "c"] };
    expect(modelMatrix("~ g", { data, contrasts: { g: "contr.sum" } })).toEqual({
      rows: ["1", "2", "4"],
      columns: ["(Intercept)", "g1", "g2"],
      values: [
        [1, 1, 0],
        [1, 0, 1],
        [1, -1, -1],
      ],
      assign: [0, 1, 1],
    });
    const trend = { columns: ["trend"], values: [[-1], [0], [1]] };
    expect(modelMatrix("~ g", { data, contrasts: { g: trend } }).columns).toEqual(["(Intercept)", "gtrend"]);
    expect(() => modelMatrix("~ g", { data, contrasts: { g: [[1], [2]] } })).toThrow(/2 rows.*3 levels/);
    expect(() => modelMatrix("~ g", { data, contrasts: { h: "contr.sum" } })).toThrow(/"h"/);
  });
});
