import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { glm, lm, modelsummary, parseCsv, run, vcovCL, vcovHC } from "../../src";
import { toHtml } from "../../src/plot/node";

const data = parseCsv(readFileSync("test/data/mtcars.csv", "utf8"));
const [small, large] = ["mpg ~ wt", "mpg ~ wt + hp"].map((formula) => lm(formula, { data }));
const logistic = glm("am ~ wt", { data, family: "binomial" });
const LABEL = "<b>a|b</b> & 5% \\input{x} [1]*";

// The numbers are those of R's summary, AIC, BIC and logLik.
test("sets models side by side", () => {
  expect(String(modelsummary([small, large], { stars: true })).split("\n")).toEqual([
    "                   (1)        (2)",
    "---------------------------------",
    "(Intercept)  37.285***  37.227***",
    "               (1.878)    (1.599)",
    "wt           -5.344***  -3.878***",
    "               (0.559)    (0.633)",
    "hp                       -0.032**",
    "                          (0.009)",
    "---------------------------------",
    "Num.Obs.            32         32",
    "R2               0.753      0.827",
    "R2 Adj.          0.745      0.815",
    "AIC              166.0      156.7",
    "BIC              170.4      162.5",
    "Log.Lik.       -80.015    -74.326",
    "F               91.375     69.211",
    "---------------------------------",
    "+ p < 0.1, * p < 0.05, ** p < 0.01, *** p < 0.001",
  ]);
});

test("chooses, renames and exponentiates, and leaves out what a model lacks", () => {
  const options = { coefMap: { wt: "Weight" }, exponentiate: [false, true], gofMap: ["r.squared"] };
  const { rows } = modelsummary([small, logistic], { ...options, statistic: ["std.error", "p.value"] });
  expect(rows.map(({ term, cells }) => [term, ...cells])).toEqual([
    ["Weight", "-5.344", "0.018"],
    ["Weight", "(0.559)", "(0.026)"],
    ["Weight", "(<0.001)", "(0.005)"],
    ["R2", "0.753", ""],
  ]);
  const quasi = glm("carb ~ wt", { data, family: "quasipoisson" });
  const terms = modelsummary(quasi, { coefOmit: "^\\(", statistic: [] }).rows.map(({ term }) => term);
  expect(terms).toEqual(["wt", "Num.Obs."]);
});

test.each([
  ["markdown", "\\<b\\>a\\|b\\</b\\> \\& 5% \\\\input\\{x\\} \\[1\\]\\*"],
  ["html", "&#60;b&#62;a|b&#60;/b&#62; &#38; 5% \\input{x} [1]*"],
  [
    "latex",
    "\\textless{}b\\textgreater{}a\\textbar{}b\\textless{}/b\\textgreater{} \\& 5\\% \\textbackslash{}input\\{x\\} {[}1]{*}",
  ],
] as const)("keeps labels as text in %s", (output, escaped) => {
  const table = modelsummary({ [LABEL]: small }, { output, title: LABEL, notes: LABEL, coefRename: { wt: LABEL } });
  expect(String(table).split(escaped)).toHaveLength(5);
});

test("is a table in a report, unless the statement printed more", () => {
  const page = (script: string): string => toHtml(run(script, { small, label: LABEL }));
  for (const script of ["modelsummary(small, title = label)", "t <- modelsummary(small, title = label); print(t)"]) {
    expect(page(script).split("<table")).toHaveLength(2);
    expect(page(script)).not.toContain("<b>");
  }
  expect(page('{ cat("first\\n"); modelsummary(small) }')).toMatch(/class="output">first/);
});

test("a script gets a data frame or writes a file", () => {
  const written = new Map<string, string>();
  const files = { read: () => "", write: (path: string, text: string) => void written.set(path, text) };
  const script = 'modelsummary(small, "t.tex"); as.data.frame(modelsummary(list(A = small), gof_map = NA))$A';
  expect(run(script, { small }, { files }).value).toEqual(["37.285", "(1.878)", "-5.344", "(0.559)"]);
  expect(written.get("t.tex")).toContain("\\begin{tabular}{lc}");
  expect(() => run('modelsummary(small, "t.md")', { small })).toThrow(/cannot write a file/);
  expect(() => run("modelsummary(list(small, 1))", { small })).toThrow(/fitted model, not a number/);
});

test("takes a covariance for each model, in any form", () => {
  const script = 'modelsummary(list(m, m, m), "data.frame", vcov = list("HC1", ~ cyl, NULL), fmt = 8)[4, 4:6]';
  const errors = [vcovHC(small, { type: "HC1" }), vcovCL(small, { cluster: "~ cyl" }), small.vcov()];
  const wanted = errors.map(({ values }) => `(${Math.sqrt(values[1][1]).toFixed(8)})`);
  expect(run(`cat(unlist(${script}))`, { m: small }).output).toBe(wanted.join(" "));
});
