import { expect, test } from "vitest";
import { lm, run } from "../src/index";
import { didYouMean } from "../src/suggest";

test.each([
  ["gml", ["gl", "glm"], "glm"],
  ["ml", ["lm"], "lm"],
  ["Wt", ["wt"], "wt"],
  ["wieght", ["height", "weight"], "weight"],
  ["sumary", ["sum", "summary"], "summary"],
  ["acf", ["if"], undefined],
  ["rlm", ["rm"], undefined],
  ["coxph", ["cosh"], undefined],
  ["z", ["x"], undefined],
])("%s among %j suggests %s", (name, candidates, meant) => {
  expect(didYouMean(name, candidates)).toBe(meant ? ` Did you mean "${meant}"?` : "");
});

test("a function of a well-known package is named as that", () => {
  expect(() => run("gml(y ~ x)")).toThrow('Did you mean "glm"?');
  expect(() => run("rlm(y ~ x)")).toThrow("package MASS");
  expect(() => run("acf(1:9)")).toThrow("package stats");
  expect(() => lm("y ~ te(x)", { data: { x: [1, 2, 3], y: [1, 3, 2] } })).toThrow("package mgcv");
});

const names = ["Dose (mg)", "Taille cm", "Région d'étude", "price-usd", "Poids net (kg)", "Share (%)"];
const d = Object.fromEntries(["y", ...names].map((name) => [name, [1, 3, 2]]));

test.each(names)("%s in a formula suggests backticks", (name) => {
  const hint = new RegExp(`backticks.*\`${name.replace(/[()]/g, "\\$&")}\``);
  for (const formula of [`y ~ ${name}`, `${name} ~ y`, `y ~ ${name} + 1`]) {
    expect(() => lm(formula, { data: d })).toThrow(hint);
    expect(() => run(`lm(${formula}, d)`, { d })).toThrow(hint);
  }
});

test("a forgotten data argument is named", () => {
  for (const call of ["lm(y ~ x)", "lm(log(y) ~ x)", "glm(y ~ x, poisson)"]) {
    expect(() => run(call, { d })).toThrow("data = ");
  }
});
