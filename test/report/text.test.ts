import { describe, expect, test } from "vitest";
import { binomial, glm, lm, run } from "../../src/index";
import { formatNumbers, formatPValues } from "../../src/report/numbers";

describe("numbers, as R's format gives them", () => {
  test.each<[number[], number, string[]]>([
    [[0.125], 2, ["0.12"]],
    [[0.375], 2, ["0.38"]],
    [[1, 1000.5], 7, ["   1.0", "1000.5"]],
    [[100000], 7, ["1e+05"]],
    [[0.0001, 0.00025], 7, ["0.00010", "0.00025"]],
    [[-1.5, 1e10], 7, ["-1.5e+00", " 1.0e+10"]],
    [[NaN, -Infinity, 1], 7, ["  NA", "-Inf", "   1"]],
  ])("%j to %i digits", (values, digits, expected) => expect(formatNumbers(values, digits)).toEqual(expected));

  test("p-values", () => {
    expect(formatPValues([0.1, 0.0001, 1e-27], 5)).toEqual(["1e-01", "1e-04", "<2e-16"]);
    expect(formatPValues([0.04321, 1.234e-7, 0], 3)).toEqual(["0.0432", "1.23e-07", "< 2e-16"]);
  });
});

test("wide characters take two columns", () => {
  expect(run("c(中文 = 1, b = 22)").output).toBe("中文    b \n   1   22 \n");
});

test("no control character of the data reaches the output", () => {
  const d = { y: [1, 2, 4, 8], g: ["a", "a", "\u001b[2J\n", "\u001b[2J\n"] };
  const { output } = run("d; str(d); summary(factor(d$g)); table(d$g); m <- lm(y ~ g, d); m; summary(m); confint(m)", {
    d,
  });
  expect(output).not.toContain("\u001b");
  expect(lm("y ~ g", { data: { ...d, g: ["\u0007", "\u0007", "\u001b\n", "\u001b\n"] } }).summary()).toMatch(
    /^g\\u00/m,
  );
});

test("a summary shows an infinite estimate, and why", () => {
  const data = { g: [..."aaaabbbb"], y: [0, 1, 0, 1, 1, 1, 1, 1] };
  const summary = glm("y ~ g", { data, family: binomial, onWarning: () => undefined }).summary();
  expect(summary).toMatch(/^gb +Inf +NA +NA +NA$/m);
  expect(summary).toMatch(/^Warning: Separation/m);
});
