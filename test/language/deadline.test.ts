import { expect, test } from "vitest";
import { functionNames, run } from "../../src/index";

const { variables } = run("set.seed(1); x <- runif(1e5); s <- as.character(x); huge <- rep(1e15, 2e3)");

/** A signal that is raised on its 20th reading, which a call reaches only if it looks at the clock as it works. */
function lateSignal(): AbortSignal {
  let readings = 0;
  return Object.defineProperty({}, "aborted", { get: () => ++readings >= 20 }) as AbortSignal;
}

test.each([
  "factor(x)",
  "factor(s)",
  "split(x, x)",
  "table(x)",
  "unique(s)",
  "as.character(x)",
  "as.numeric(s)",
  "toupper(s)",
  "paste(s, s)",
  'gsub("1", "2", s)',
  "lgamma(x)",
  "format(x)",
  "cat(x)",
  "as.list(x)",
  "s < rev(s)",
  "solve(diag(100))",
  "pbinom(5e14, huge, 0.5)",
])("%s can be stopped midway", (call) => {
  expect(() => run(`z <- ${call}`, variables, { signal: lateSignal() })).toThrow("cancelled");
});

test.each([
  "barplot(1:2e5)",
  "plot(1:2); abline(h = 1:2e5)",
  "plot(1:2); abline(h = 1:6e4); abline(v = 1:6e4)",
  "plot(1:2); segments(1:2e5, 0, 1, 1)",
  "plot(1:2); text(1:2e5, 1:2e5)",
  "curve(x, n = 2e5)",
  "hist(1:9, breaks = 0:2e5)",
  "plot(1:2e5, cex = 1:2e5)",
])("%s is past the limit of a figure", (script) => {
  expect(() => run(script)).toThrow("limits.figureMarks");
});

test("what cannot be interrupted is refused beforehand", () => {
  expect(() => run("contrasts(factor(1:1e5))")).toThrow("limits.vectorLength");
  expect(() => run("eigen(diag(1000))", {}, { timeoutMs: 3000 })).toThrow("time limit");
});

test("a large scatter is thinned, and so within the limit", () => {
  expect(run("plot(1:1e6, 1:1e6)").plots).toHaveLength(1);
});

test("scripts lack the internal primitives, and keep those that families are told to use", () => {
  expect(functionNames().filter((name) => /^(weigh|logdt|tquantile|xlogy|log1pexp|lbeta)$/.test(name))).toEqual([
    "lbeta",
    "log1pexp",
    "xlogy",
  ]);
  expect(run('dt(as.Date("1970-01-01"), 1)').value).toBeCloseTo(1 / Math.PI, 12);
});
