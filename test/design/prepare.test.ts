import { describe, expect, test } from "vitest";
import { factor } from "../../src/data/factor";
import type { Prepared } from "../../src/design/prepare";
import { parseExpression as code } from "../../src/parser/parse";
import { namesOf, prepared } from "./helpers";

const input = ({ frame, chunk }: Prepared, name: string): number[] => [
  ...chunk!.numbers[frame.inputs.find((other) => other.name === name)!.slot],
];

const data = {
  y: [1, null, 3, 4, 5, 6],
  x: [1, 2, 3, null, 5, 0],
  w: [1, 1, 0, 1, 2, 1],
  g: ["a", "b", "c", "a", "b", "a"],
  unused: [null, null, null, null, null, null],
};

describe("the rows to fit", () => {
  test("have nothing missing, are in the subset, and have weight", () => {
    const result = prepared("y ~ x + g", data, { weights: code("w"), subset: code("x != 0 | g == 'b'") });
    expect([[...result.kept!], [...result.omitted!], result.missing]).toEqual([[0, 4], [1, 3], 2]);
    expect(namesOf(result)).toEqual(["(Intercept)", "x", "gb"]);
    expect([...result.levelCounts[0]]).toEqual([1, 1]);
  });

  test("may be picked by number", () => {
    expect([...prepared("w ~ 1", data, { subset: code("2:3") }).kept!]).toEqual([1, 2]);
    expect([...prepared("w ~ 1", data, { subset: code("-(2:5)") }).kept!]).toEqual([0, 5]);
  });

  test("lose what a removed variable lacks, as in R", () => expect(prepared("w ~ g + x - x", data).count).toBe(5));

  test("are a copy of the caller's numbers", () => {
    const y = Float64Array.of(1, 2, 3);
    const results = ["y ~ 1", "I(y) ~ 1", "as.numeric(y) ~ 1", "as.vector(y) ~ 1"].map((formula) =>
      prepared(formula, { y }),
    );
    y.fill(0);
    for (const result of results) expect(input(result, "y")).toEqual([1, 2, 3]);
  });

  test.each([
    ["y ~ log(x)", {}, /log\(x\) is infinite in row 6/],
    ["y ~ 1", { weights: code("x - 2") }, /weight x - 2 is negative in row 1/],
    ["y ~ g", { subset: code("g == 'a'") }, /g has only the level "a"/],
    ["y ~ unused", {}, /unused is missing in every row/],
    ["y ~ I(x - mean(x))", {}, /na.rm = TRUE/],
    ["y ~ x", { naAction: "fail" as const }, /Row 2 has a missing value in y/],
    ["y ~ x", { subset: code("c(1, 1)") }, /row 1 twice/],
    ["g ~ x", {}, /g is text/],
    ["y ~ unsed", {}, /"unsed".*"unused"/],
    ["y ~ I(x * c(1, 2))", {}, /2 values, but the data has 6 rows/],
    ["y ~ ifelse(TRUE, x, w)", {}, /single value/],
  ])("%s is refused with its cause", (formula, more, message) =>
    expect(() => prepared(formula, data, more)).toThrow(message),
  );

  test("a stray word does not turn numbers into levels", () => {
    const doubted = { y: [1, 2, 3], x: { kind: "text", values: ["1", "2", "n/a"], doubt: "stray word" } };
    for (const term of ["x", "log(x)", "I(x > 1)", "ifelse(y > 1, x, 0)"])
      expect(() => prepared(`y ~ ${term}`, doubted)).toThrow("stray word");
    expect(namesOf(prepared("y ~ factor(x)", doubted))).toHaveLength(3);
  });

  test("warnings name rows lost to arithmetic, and levels that differ only in case", () => {
    expect(prepared("w ~ sqrt(x - 1)", data).warnings).toEqual([
      expect.stringMatching(/sqrt\(x - 1\) is not a number in row 6/),
    ]);
    expect(prepared("~ g", { g: ["yes", "Yes", "no"] }).warnings).toEqual([expect.stringMatching(/"yes" and "Yes"/)]);
    expect(prepared("y ~ sqrt(x) + g", data).warnings).toEqual([]);
  });
});

describe("a binomial response", () => {
  const binomial = { responseKind: "binomial" as const };

  test("of counts becomes proportions, without the rows of no trials", () => {
    const result = prepared(
      "cbind(s, f) ~ 1",
      { s: [1, 0, 3], f: [3, 0, 0], w: [2, 2, 1] },
      { ...binomial, weights: code("w") },
    );
    expect(["y", "trials", "weight"].map((name) => input(result, name))).toEqual([
      [0.25, 1],
      [4, 3],
      [8, 3],
    ]);
    expect(result.missing).toBe(0);
    expect(() => prepared("cbind(s, f) ~ 1", { s: [1, -1], f: [1, 1] }, binomial)).toThrow(
      /successes.*negative in row 2/,
    );
  });

  test("of levels fails at the first that occurs", () => {
    expect(input(prepared("g ~ 1", data, { ...binomial, subset: code("g != 'a'") }), "y")).toEqual([0, 1, 0]);
    expect(input(prepared("y ~ 1", { y: factor(["yes", "yes"], { levels: ["no", "yes"] }) }, binomial), "y")).toEqual([
      1, 1,
    ]);
    expect(prepared("g ~ 1", data, binomial).warnings).toEqual([expect.stringContaining("3 levels")]);
  });
});
