import { takeFromColumn } from "../../data/column";
import { factor } from "../../data/factor";
import { TildefitError } from "../../errors";
import { shapedLike, asNumbers, tabulate } from "../../expr/functions/coerce";
import { chiSquaredCdf, normalQuantile, tCdf, tQuantile, twoSidedP } from "../../numeric/distributions";
import { rowsOfGroups } from "../../numeric/grouping";
import { centred, completeCases, crossed, meanOf, present, varianceOf } from "../../numeric/samples";
import { shapiroWilk } from "../../numeric/shapiro";
import { sumOf } from "../../numeric/sums";
import { deparse } from "../../parser/deparse";
import { formatNumber } from "../../report/numbers";
import type { SingleTest } from "../../report/single-test";
import type { Arguments } from "../arguments";
import { builtin, type Builtins } from "../builtin";
import { asMatrix, asVector } from "../convert";
import { evaluate, invoke } from "../interpreter";
import { bare, numberValue, type Value } from "../value";
import { testValue } from "./testing";

const refusal = ({ call }: Arguments, wanted: string): TildefitError =>
  new TildefitError("bad-argument", `${call.name}() needs ${wanted}.`);

const dataNameOf = (args: Arguments): string =>
  [args.required("x"), ...(args.has("y") ? [args.required("y")] : [])].map((expr) => deparse(expr)).join(" and ");

/** The parts of a test by t that depend on its side. `endAt` gives the interval's end for a probability. */
function sided(
  args: Arguments,
  { t, df, subject, value }: { t: number; df: number; subject: string; value: number },
  endAt?: (probability: number) => number,
): Pick<SingleTest, "statistic" | "df" | "pValue" | "alternative" | "interval"> {
  const side = args.choice("alternative", ["two.sided", "less", "greater"]) ?? "two.sided";
  const level = args.optional("conf.level", "number") ?? 0.95;
  if (!(level > 0 && level < 1)) args.refuse("conf.level", "between 0 and 1");
  const bounds = { "two.sided": [(1 - level) / 2, (1 + level) / 2], less: [0, level], greater: [1 - level, 1] }[side];
  const relation = side === "two.sided" ? "not equal to" : `${side} than`;
  return {
    statistic: ["t", t],
    df,
    pValue: side === "two.sided" ? twoSidedP(t, df) : tCdf(t, df, side === "greater"),
    alternative: `true ${subject} is ${relation} ${formatNumber(value, 15)}`,
    interval: endAt && { level, ends: bounds.map(endAt) },
  };
}

/** The rows in which both `x` and `y` have a value. */
function completePairs(args: Arguments): readonly Float64Array[] {
  const [x, y] = [args.numbers("x"), args.numbers("y")];
  if (x.length !== y.length) throw refusal(args, "x and y of one length");
  return completeCases([x, y]);
}

interface Samples {
  readonly samples: Float64Array[];
  readonly names: string[];
  readonly subject: string;
  readonly dataName: string;
}

function groupedSamples(args: Arguments): Samples {
  const sides = args.formula("x").args;
  // As in R, the data may come second, without its name.
  const data = ["data", "y"].find((parameter) => args.has(parameter));
  const environment = data ? args.environment.within(args.frame(data)) : args.environment;
  const [response, grouping] = sides.map((side) => asVector(evaluate(side, environment), "t.test()"));
  const groups = grouping && factor(grouping);
  if (response.kind !== "number" || groups?.levels.length !== 2 || groups.codes.length !== response.values.length)
    throw refusal(args, "a formula of numbers and a group with two levels");
  if (args.optional("paired", "flag")) throw refusal(args, "x and y, not a formula, for a paired test");
  const labels = groups.levels.map((level) => `group ${level}`);
  return {
    samples: rowsOfGroups(groups.codes, 2).map((rows) => present(takeFromColumn(response, rows).values)),
    names: labels.map((label) => `mean in ${label}`),
    subject: `difference in means between ${labels.join(" and ")}`,
    dataName: sides.map((side) => deparse(side)).join(" by "),
  };
}

function samplesOf(args: Arguments): Samples {
  if (args.value("x")?.kind === "code") return groupedSamples(args);
  const dataName = dataNameOf(args);
  if (args.optional("paired", "flag")) {
    const [x, y] = completePairs(args);
    return {
      samples: [x.map((value, row) => value - y[row])],
      names: ["mean difference"],
      subject: "mean difference",
      dataName,
    };
  }
  const given = args.has("y") ? ["x", "y"] : ["x"];
  return {
    samples: given.map((parameter) => present(args.numbers(parameter))),
    names: given.map((parameter) => `mean of ${parameter}`),
    subject: args.has("y") ? "difference in means" : "mean",
    dataName,
  };
}

function studentTest(args: Arguments): Value {
  const { samples, names, subject, dataName } = samplesOf(args);
  const parts = samples.map((x) => ({ count: x.length, squares: crossed(centred(x)) }));
  const total = (term: (count: number, squares: number) => number): number =>
    parts.reduce((sum, { count, squares }) => sum + term(count, squares), 0);
  const isWelch = samples.length === 2 && !args.optional("var.equal", "flag");
  const pooledDf = total((count) => count - 1);
  const pooled = total((_, squares) => squares) / pooledDf;
  const share = (count: number, squares: number): number => (isWelch ? squares / (count - 1) : pooled) / count;
  const variance = total(share);
  if (!(variance > 0 && variance < Infinity)) throw refusal(args, "samples of finite values that vary");
  const df = isWelch ? variance ** 2 / total((count, squares) => share(count, squares) ** 2 / (count - 1)) : pooledDf;
  const means = samples.map(meanOf);
  const [estimate, error, value] = [
    means[0] - (means[1] ?? 0),
    Math.sqrt(variance),
    args.optional("mu", "number") ?? 0,
  ];
  const kind = samples.length === 2 ? `${isWelch ? "Welch " : ""}Two Sample` : args.has("y") ? "Paired" : "One Sample";
  const outcome = sided(
    args,
    { t: (estimate - value) / error, df, subject, value },
    (p) => estimate + error * tQuantile(p, df),
  );
  return testValue(
    { method: `${kind} t-test`, dataName, ...outcome, estimate: { names, values: means } },
    { stderr: numberValue(error) },
  );
}

function correlationTest(args: Arguments): Value {
  args.choice("method", ["pearson"]);
  const [x, y] = completePairs(args).map(centred);
  const r = Math.max(-1, Math.min(1, crossed(x, y) / Math.sqrt(crossed(x) * crossed(y))));
  const df = x.length - 2;
  if (df < 1 || Number.isNaN(r)) throw refusal(args, "three pairs or more, of finite values that vary");
  // Fisher's z has the variance 1 / (n - 3).
  const endAt = (p: number): number => Math.tanh(Math.atanh(r) + normalQuantile(p) / Math.sqrt(df - 1));
  const t = r * Math.sqrt(df / (1 - r * r));
  return testValue({
    method: "Pearson's product-moment correlation",
    dataName: dataNameOf(args),
    ...sided(args, { t, df, subject: "correlation", value: 0 }, df > 1 ? endAt : undefined),
    estimate: { names: ["cor"], values: [r] },
  });
}

function chiSquaredTest(args: Arguments): Value {
  const crossedTable = (): Value =>
    invoke({ kind: "function", name: "table" }, [factor(args.vector("x")), factor(args.vector("y"))], args.environment);
  const table = bare(args.has("y") ? crossedTable() : args.value("x"));
  const matrix = asMatrix(table, "chisq.test()");
  const counts = asNumbers(matrix);
  const { rowCount, columns } = matrix;
  const [total, isTwoWay] = [sumOf(counts), rowCount > 1 && columns.length > 1];
  if (counts.length < 2 || !(total > 0 && total < Infinity) || counts.some((count) => count < 0))
    throw refusal(args, "two counts or more, none negative or missing");
  if (table?.kind === "table" && table.dimensions.length > 2) throw refusal(args, "a table of one or two ways");
  const shares = args.optional("p", "numbers") ?? new Float64Array(counts.length).fill(1 / counts.length);
  if (shares.length !== counts.length || shares.some((share) => share < 0) || !(Math.abs(sumOf(shares) - 1) < 1.5e-8))
    args.refuse("p", "a probability for each count, with a sum of 1");
  const rowTotals = columns.reduce((sum, column) => sum.map((count, row) => count + column[row]));
  const columnTotals = columns.map(sumOf);
  const expected = tabulate(counts.length, (cell) =>
    isTwoWay ? (rowTotals[cell % rowCount] * columnTotals[Math.floor(cell / rowCount)]) / total : shares[cell] * total,
  );
  const isCorrected = isTwoWay && counts.length === 4 && (args.optional("correct", "flag") ?? true);
  const correction = isCorrected ? Math.min(0.5, Math.abs(counts[0] - expected[0])) : 0;
  const statistic = sumOf(
    tabulate(counts.length, (cell) => (Math.abs(counts[cell] - expected[cell]) - correction) ** 2 / expected[cell]),
  );
  if (expected.some((mean) => mean < 5))
    args.context.warn("inference", "Some expected counts are below 5, so the chi-squared test is only rough.");
  const df = isTwoWay ? (rowCount - 1) * (columns.length - 1) : counts.length - 1;
  const method = isTwoWay
    ? `Pearson's Chi-squared test${correction > 0 ? " with Yates' continuity correction" : ""}`
    : "Chi-squared test for given probabilities";
  const shaped = (values: Float64Array): Value =>
    table?.kind === "table" ? { ...table, counts: values } : shapedLike(numberValue(values), args.column("x"));
  const residuals = tabulate(counts.length, (cell) => (counts[cell] - expected[cell]) / Math.sqrt(expected[cell]));
  return testValue(
    {
      method,
      dataName: dataNameOf(args),
      statistic: ["X-squared", statistic],
      df,
      pValue: chiSquaredCdf(statistic, df, true),
    },
    { observed: table, expected: shaped(expected), residuals: shaped(residuals) },
  );
}

function normalityTest(args: Arguments): Value {
  const values = present(args.numbers("x"));
  if (values.length < 3 || values.length > 5000 || !(varianceOf(values) > 0))
    throw refusal(args, "3 to 5000 finite values that vary");
  const { w, pValue } = shapiroWilk(values);
  const dataName = deparse(args.required("x"));
  return testValue({ method: "Shapiro-Wilk normality test", dataName, statistic: ["W", w], pValue });
}

/** Tests of means, correlations, counts and normality. */
export const dataTests: Builtins = {
  "t.test": builtin("x, y, alternative, mu, paired, var.equal, conf.level, data", studentTest),
  "cor.test": builtin("x, y, alternative, method, conf.level", correlationTest),
  "shapiro.test": builtin("x", normalityTest),
  "chisq.test": builtin("x, y, correct, p", chiSquaredTest),
};
