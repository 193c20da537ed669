import { expect, test } from "vitest";
import {
  checkCall,
  checkFormula,
  formulaVariables,
  lm,
  quoteName,
  type ColumnDescription,
  type Fault,
} from "../../src";

const columns: ColumnDescription[] = [
  "price",
  "area",
  "rooms",
  { name: "town", type: "text" },
  { name: "kind", type: "text", levels: ["flat", "house"] },
  { name: "sold", type: "date" },
  { name: "garden", type: "logical" },
];
const places = (faults: Fault[]) => faults.map(({ code, offset }) => [code, offset]);

test.each([
  "price ~ .",
  "log(price) ~ poly(area, 3) * kind + ns(rooms, 4) + cut(area, 3) + garden + sold + offset(log(area))",
  'price ~ relevel(factor(town), ref = "Leeds") + factor(rooms, labels = c("few", "many")) + as.numeric(town)',
  "kind ~ factor(rooms):town",
  "list(price ~ area, sigma ~ kind)",
])("finds no fault in %s", (formula) => expect(checkFormula(formula, columns)).toEqual([]));

test("finds every fault, each at its place", () => {
  const formula = "pric ~ I(aera / roms) + lgo(area) + log(town) + kind";
  const faults = checkFormula(formula, columns);
  expect(faults.map(({ code }) => code)).toEqual([
    ...Array(3).fill("unknown-column"),
    "unknown-function",
    expect.any(String),
  ]);
  expect(faults.slice(0, 4).map(({ offset }) => offset)).toEqual(
    ["pric", "aera", "roms", "lgo"].map((word) => formula.indexOf(word)),
  );
  expect(faults[1]).toMatchObject({
    severity: "error",
    line: 1,
    column: 10,
    message: expect.stringContaining('"area"?'),
  });
  expect(faults[4].offset).toBeGreaterThanOrEqual(formula.indexOf("log("));
});

test("checks levels where they are given", () => {
  expect(checkFormula('price ~ relevel(factor(kind), ref = "hose")', columns)[0].message).toContain('"house"?');
});

test("gives a fault of syntax or of terms, and a fit's warnings", () => {
  expect(places(checkFormula("price ~ area +* 2", columns))).toEqual([["syntax", 14]]);
  expect(places(checkFormula("price ~ area + 2", columns))).toEqual([["bad-formula", 15]]);
  expect(checkFormula("price ~ area^2", columns)).toMatchObject([{ severity: "warning", code: "formula" }]);
});

test("checks a whole call", () => {
  expect(checkCall("size = log(area)\nzeroinfl(rooms ~ size | kind, subset = 1:5000)", columns)).toEqual([]);
  expect(checkCall("size = log(aera)\nglm(town ~ size + size:kind, poisson, weights = wt)", columns)).toMatchObject([
    { code: "unknown-column", line: 1, column: 12 },
    { code: "bad-response", line: 2, column: 5 },
    { code: "unknown-column", line: 2, column: 49 },
  ]);
  expect(checkCall('glm(price ~ area, family = "poison")', columns)).toMatchObject([{ code: "bad-family", line: 1 }]);
  expect(checkCall('lm(price ~ area, contrasts = list(area = "contr.sum"))', columns)).toMatchObject([
    { code: "bad-argument" },
  ]);
  expect(checkCall("mle(price ~ dnorm(a + b * area, 1), start = c(a = 0))", columns)).toMatchObject([
    { code: "unknown-column" },
  ]);
});

test("refuses columns that are not described", () => {
  expect(() => checkFormula("y ~ x", { y: "number" } as never)).toThrow("must be an array");
  expect(() => checkFormula("y ~ x", [{ name: "y", type: "string" as never }])).toThrow("The type of y");
});

test("lists variables as all.vars does", () => {
  expect(formulaVariables("log(y) ~ a * I(b / a) + `c d` + .")).toEqual(["y", "a", "b", "c d"]);
  expect(formulaVariables("y ~ a | g | x ~ z")).toEqual(["y", "a", "g", "x", "z"]);
});

test.each(["x", "unit price", "a`b\\c", "if", "TRUE", "2nd", "x) + evil(", "two\nlines", "_"])("quotes %j", (name) => {
  const model = lm(`y ~ ${quoteName(name)}`, { data: { y: [1, 2, 4], [name]: [1, 2, 3] } });
  expect(model.inputs).toEqual([{ name, type: "number" }]);
});
