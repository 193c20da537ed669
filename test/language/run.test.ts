import { describe, expect, test } from "vitest";
import { binomial, defineFamily, factor, glm, lm, Model, parseCsv, run, type RunOptions } from "../../src/index";

const json = (script: string, variables = {}): unknown => JSON.parse(JSON.stringify(run(script, variables).value));
const line = { x: [1, 2, 3, 4, 5], y: [2, 3, 7, 8, 12] };

describe("values", () => {
  test.each([
    ["1 + 1", 2],
    ["c(1, NA, Inf)", [1, null, null]],
    ["c(a = 1, b = 2)", { names: ["a", "b"], values: [1, 2] }],
    ['factor(c("u", NA))', ["u", null]],
    ["1:2 > 1", [false, true]],
    ["cbind(x = 1, y = 2)", { columns: ["x", "y"], values: [[1, 2]] }],
    ['data.frame(x = c(r = 1), g = "u")', { rows: ["r"], columns: ["x", "g"], values: [[1, "u"]] }],
    ["table(c(4, 4, 6))", { names: ["4", "6"], values: [2, 1] }],
    ["list(a = 1, b = list(2, 3))", { a: 1, b: [2, 3] }],
    ['as.Date("2024-02-28") + 1', "2024-02-29"],
    ["y ~ x", "y ~ x"],
    ["NULL", null],
    ["", null],
  ])("%s is plain data", (script, expected) => expect(json(script)).toEqual(expected));

  test("a result per row is an array, and a model is a model", () => {
    expect(json("round(fitted(lm(y ~ x, d)), 6)", { d: line })).toEqual([1.4, 3.9, 6.4, 8.9, 11.4]);
    expect(run("lm(y ~ x, d)", { d: line }).value).toBeInstanceOf(Model);
  });

  test.each([
    ["sum(v)", new Float64Array([1, 2]), 3],
    ["v$x[2]", [{ x: 1 }, { x: 5 }], 5],
    ['v[["b"]]', { names: ["a", "b"], values: [1, 2] }, 2],
    [
      "v[2, 1]",
      [
        [1, 2],
        [3, 4],
      ],
      3,
    ],
    ["v$maxit", { maxit: 7 }, 7],
    ["levels(v)", factor(["b", "a"]), ["a", "b"]],
    ["round(coef(update(v, . ~ 1))[[1]], 6)", lm("y ~ x", { data: line }), 6.4],
  ])("%s reads a host's value", (script, v, expected) => expect(json(script, { v })).toEqual(expected));
});

test("update keeps all that a typed call was given", () => {
  const data = { x: [1, 2, 3, 4, 5, 6], g: ["a", "b", "a", "b", "a", "b"], y: [0, 0, 1, 0, 1, 1] };
  const shared = { data, weights: [1, 2, 1, 2, 3, 1], contrasts: { g: "contr.sum" } } as const;
  for (const options of [{ family: binomial({ link: "probit" }) }, { family: binomial, firth: true }]) {
    const m = glm("y ~ g + x", { ...shared, ...options, onWarning: () => undefined });
    expect(run("coef(update(m, . ~ g))", { m }).value).toEqual(glm("y ~ g", { ...shared, ...options }).coefficients);
  }
});

describe("variables", () => {
  test("the caller's data never changes", () => {
    const given = { d: { x: new Float64Array([1, 2]), g: ["a", "b"] }, v: [1, 2], frame: parseCsv("x\n1\n2") };
    const script = 'd[1, "x"] <- 9; d$g[2] <- "c"; names(d)[1] <- "z"; v[1] <- 0; frame$x <- NULL; w <- 1';
    expect(run(script, given).variables.v).toEqual([0, 2]);
    expect(given).toMatchObject({ d: { x: new Float64Array([1, 2]), g: ["a", "b"] }, v: [1, 2] });
    expect([Object.keys(given), given.frame.names]).toEqual([["d", "v", "frame"], ["x"]]);
  });

  test("they pass to the next run with nothing lost", () => {
    const { variables } = run("n <- 100000L; t <- table(g = c(1, 1)); f <- mean; set.seed(42)");
    expect(run("n; t; f(1:2); runif(1)", run("", variables).variables).output).toBe(
      run("100000L; table(g = c(1, 1)); 1.5; set.seed(42); runif(1)").output,
    );
    expect(json("n + k", { ...variables, k: 1 })).toBe(100001);
    variables.n = 3;
    expect(json("n", variables)).toBe(3);
  });

  test("no name reaches JavaScript's objects", () => {
    const { variables, value } = run("`__proto__` <- 1; constructor <- 2; list(`__proto__` = list(polluted = 1))");
    expect(Object.keys(variables)).toEqual(["__proto__", "constructor"]);
    expect(Object.keys(value as object)).toEqual(["__proto__"]);
    expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
    expect(() => run("toString + 1")).toThrow(/function toString/);
    expect(() => run("valueOf")).toThrow(/no variable/);
    expect(() => run("hasOwnProperty(1)")).toThrow(/no function/);
  });
});

describe("options", () => {
  test("functions work in scripts and formulas", () => {
    const functions = { twice: (x: Float64Array) => x.map((value) => 2 * value) };
    const { value } = run("c(twice(3), coef(lm(y ~ twice(x), d))[[2]])", { d: line }, { functions });
    expect(value).toEqual([6, expect.closeTo(1.25, 10)]);
  });

  test("a host's family hides a function of the same name", () => {
    const beta = defineFamily({ name: "beta", parameters: { mu: "log" }, logDensity: "y * log(mu) - mu" });
    for (const family of ["beta", '"beta"', 'beta(link = "sqrt")']) {
      const { value } = run(`fitted(glm(y ~ 1, ${family}, d))[[1]]`, { d: line }, { families: [beta] });
      expect(value).toBeCloseTo(6.4, 6);
    }
  });

  test("files are reached only through the host", () => {
    const saved = new Map([["in.csv", "x\n1\n"]]);
    const files = { read: (path: string) => saved.get(path) ?? "", write: saved.set.bind(saved) };
    const script = 'write.csv(transform(read.csv("in.csv"), y = x + 1), "out.csv", row.names = FALSE)';
    run(script, {}, { files });
    expect(saved.get("out.csv")).toBe('"x","y"\n1,2\n');
    for (const options of [{}, { files: { read: files.read } }]) {
      expect(() => run(script, {}, options)).toThrow(expect.objectContaining({ code: "no-file-access" }));
    }
  });

  test("output and warnings are collected by statement", () => {
    const pieces: string[] = [];
    const script = "# first\nx <- 1:3 + 1:2 # beside\nsuppressWarnings(x + 1:2); cat('\\033[2J')";
    const { steps, warnings } = run(script, {}, { onOutput: (text) => pieces.push(text) });
    expect(steps.map(({ code, output, warnings }) => [code, output, warnings.length])).toEqual([
      ["# first\nx <- 1:3 + 1:2 # beside", "", 1],
      ["suppressWarnings(x + 1:2)", "[1] 3 6 5\n", 0],
      ["cat('\\033[2J')", "\\u001b[2J", 0],
    ]);
    expect([pieces.length, warnings[0].code]).toEqual([2, "coercion"]);
  });

  test.each<[string, RunOptions, string]>([
    ["rnorm(4e7)", { timeoutMs: 1 }, "timeout"],
    ["1", { limits: { scriptLength: 0 } }, "limit"],
    ["numeric(1e12)", {}, "limit"],
    ["diag(1e6)", {}, "limit"],
    ["as.character(1:2e7)", {}, "limit"],
    ["d <- data.frame(x = 1:2)\n" + "d <- d[2:1, , drop = FALSE]\n".repeat(20_000) + "d", {}, "limit"],
    ["x <- 1; x[2e9] <- 1", {}, "limit"],
    ["expand.grid(1:1e4, 1:1e4)", {}, "limit"],
    ["table(1:1e4, 1:1e4)", {}, "limit"],
    ['sprintf("%999999999d", 1)', {}, "limit"],
    ["x <- 1\n" + "x <- list(x, x)\n".repeat(60), {}, "limit"],
    ["x <- 1:1000\n" + "x <- x + 1\n".repeat(20), { limits: { allocation: 100_000 } }, "limit"],
    ["sum(1)", { signal: AbortSignal.abort() }, "cancelled"],
    ["1", { timeout: 1 } as RunOptions, "unknown-argument"],
  ])("refusal %#", (script, options, code) => {
    expect(() => run(script, {}, options)).toThrow(expect.objectContaining({ code }));
  });
});

test("a column is still there after 20,000 assignments to others", () => {
  expect(run("d$z <- 1\n".repeat(20_000) + "d$x", { d: line }).value).toEqual(line.x);
});

test("a sum of 20,000 terms does not overflow the stack", () => {
  expect(run(Array(20_000).fill("1").join(" + ")).value).toBe(20_000);
});

test.each([
  ["wilcox.test(d$x)", /no function "wilcox.test"/],
  ["sumary(d)", /Did you mean "summary"/],
  ["library(mgcv)", /no package "mgcv"/],
  ["dplyr::filter(d)", /no package "dplyr"/],
  ["d$z", /no column "z"/],
  ["update(lm(y ~ x, d), data = other)", /no variable "other"/],
  ["lm(y ~ x, d)$coeficients", /Did you mean "coefficients"/],
  ["d[d$x > 1, x = 2]", /To compare/],
  ["d$z <- 1:2", /"z" has 2 values, but 5/],
  ['f <- factor("a"); f[1] <- "b"', /no level "b"/],
  ["predict(lm(y ~ x, d), new_data = d)", /Did you mean "newdata"/],
  ["glm(y ~ x, d)", /family is needed.*data frame/],
  ["glm(y ~ x, poisson(lgo), d)", /no link "lgo"/],
  ["glm(y ~ x, poisson, d, control = list(maxiter = 3))", /maxiter/],
  ['options(contrasts = "contr.sum")', /two names/],
  ["1\n  mean(d$x) <- 2", /mean\(\).*line 2/],
])("%s is refused with its cause", (script, pattern) => expect(() => run(script, { d: line })).toThrow(pattern));

test("onStep reports each statement, and what the failing one did before its error", () => {
  const seen: unknown[] = [];
  const onStep: RunOptions["onStep"] = ({ code, output }, { plots, variables }) =>
    seen.push([code, output, plots.length, Object.keys(variables)]);
  expect(() => run('x = 1\nplot(x)\nc(cat("so far"), absent)\nx', {}, { onStep })).toThrow(/absent/);
  expect(seen).toEqual([
    ["x = 1", "", 0, ["x"]],
    ["plot(x)", "", 1, ["x"]],
    ['c(cat("so far"), absent)', "so far", 1, ["x"]],
  ]);
});
