import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { test } from "vitest";
import { functionNames, parseCsv, run, TildefitError, type Variables } from "../../src/index";

const read = (path: string): string => readFileSync(new URL(path, import.meta.url), "utf8");
const settings = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 1500) };
const options = {
  timeoutMs: 500,
  limits: { vectorLength: 1e5, modelColumns: 100 },
  files: { read: () => read("../data/mtcars.csv") },
};

/** Throws whatever is not a result or a TildefitError. */
function attempt(script: string, variables: Variables): void {
  try {
    JSON.stringify(run(script, variables, options).value);
  } catch (error) {
    if (!(error instanceof TildefitError)) throw error;
  }
}

const { variables } = run(
  `d <- data.frame(x = c(1:7, NA), y = c(2, 0, 3, 5, 4, 9, 7, 1), g = c("a", "b"), f = gl(2, 4))
   m <- glm(y ~ x + g, poisson, d); l <- lm(y ~ x, d); A <- cbind(a = 1:2, b = c(5, 3))`,
);
const operand = fc.constantFrom(
  ..."d m l A d$x d$y d$g d$f d[0,] d[0] A[0,] A[,0] 0 1 2 -1 0.5 1e9 Inf NA NULL TRUE 'a' '' 'x' 1:2 c(a=1) numeric(0) list() list(a=1,2) y~x ~g mean poisson table(d$g) table(d$g,d$f) summary(l)".split(
    " ",
  ),
);

test("any text gives a result or a TildefitError", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (text) => attempt(text, variables)),
    settings,
  );
});

test("any function, on any values, gives a result or a TildefitError", () => {
  const call = fc
    .tuple(fc.constantFrom(...functionNames()), fc.array(operand, { maxLength: 3 }))
    .map(([name, args]) => `${name}(${args.join(", ")})`);
  fc.assert(
    fc.property(call, (script) => attempt(script, variables)),
    { ...settings, numRuns: 4 * settings.numRuns },
  );
});

test("any index, read or assigned, gives a result or a TildefitError", () => {
  const forms = [
    "v[I]",
    "v[I, J]",
    "v[, I]",
    "v[[I]]",
    "v[[I, J]]",
    "v$x",
    "names(v)",
    "levels(v)",
    "rownames(v)",
    "dimnames(v)",
    "contrasts(v)",
  ];
  const script = fc
    .tuple(operand, fc.constantFrom(...forms), operand, operand, operand)
    .map(([value, form, i, j, assigned]) => {
      const place = form.replace(/[IJ]/g, (letter) => (letter === "I" ? i : j));
      return [`v <- ${value}; ${place}`, `v <- ${value}; ${place} <- ${assigned}; v`];
    });
  fc.assert(
    fc.property(script, (both) => both.forEach((text) => attempt(text, variables))),
    settings,
  );
});

test("any mutation of a valid script gives a result or a TildefitError", () => {
  const cases = readdirSync(new URL("../conformance/cases", import.meta.url))
    .flatMap((file) => read(`../conformance/cases/${file}`).trim().split("\n"))
    .map((line) => JSON.parse(line) as { script: string; data?: string; checks: { expr: string }[] })
    .filter(({ script }) => script.length < 500);
  const frames = new Map(
    [...new Set(cases.map(({ data }) => data))].map((name) => [name, name && parseCsv(read(`../data/${name}.csv`))]),
  );
  const property = fc.property(
    fc.constantFrom(...cases),
    fc.nat(),
    fc.nat(),
    fc.option(operand, { freq: 2 }),
    (one, from, to, other) => {
      const text = [one.script, ...one.checks.slice(0, 2).map(({ expr }) => expr)].join("\n");
      const pieces = text.match(/[\p{L}\d._]+|"[^"]*"|\s+|./gu) ?? [];
      const words = [...pieces.keys()].filter((index) => from % 5 === 0 || /^[\w"]/.test(pieces[index]));
      const mutant = pieces.with(words[from % words.length], other ?? pieces[words[to % words.length]]);
      attempt(mutant.join(""), { ...variables, d: frames.get(one.data) });
    },
  );
  fc.assert(property, settings);
});
