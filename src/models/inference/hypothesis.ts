import type { Context, ContextOptions } from "../../context";
import { numberText } from "../../data/number-text";
import { TildefitError } from "../../errors";
import { listOf } from "../../fitted/coefficients";
import { chiSquaredTails, fTails, tableOf, type TestColumn } from "../../inference/table";
import { fullCovariance, jointStatistic } from "../../inference/wald";
import { sandwich, sparse, weightedSum, type Combination } from "../../likelihood/layout";
import type { LabelledMatrix } from "../../results";
import { checkChoice } from "../../suggest";
import type { Model } from "../model";
import { checkedContext, formulaLines, testTable, type TestTable } from "./support";

/** The options of `linearHypothesis`. */
export interface HypothesisOptions extends ContextOptions {
  /** The default is `"F"` for `lm`, and otherwise `"Chisq"`. */
  readonly test?: "F" | "Chisq";
  /** A covariance in place of the model's own, such as `vcovHC` gives. */
  readonly vcov?: LabelledMatrix;
}

/** That a combination of the coefficients has a value. */
export interface Restriction extends Combination {
  readonly value: number;
}

const MULTIPLE = /^([+-]?)((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)?\*?/;
const unspaced = (text: string): string => text.replace(/\s/g, "");

/** Reads an equation such as `"2 * a - b = 1"`. A coefficient's name may hold any sign, so the longest that fits is taken. */
export function readRestriction(equation: string, { fit }: Model): Restriction {
  const names = fit.coefficients.names.map(unspaced);
  const weights = new Float64Array(names.length);
  const nameStarting = (text: string): string =>
    names
      .filter((name) => text.startsWith(name) && /^([=+-]|$)/.test(text.slice(name.length)))
      .reduce((longest, other) => (other.length > longest.length ? other : longest), "");
  let [rest, side, value] = [unspaced(equation), 1, 0];
  do {
    // A name may start with a digit, as that of a threshold such as 1|2 does.
    const [prefix, sign, number] = (nameStarting(rest.replace(/^[+-]/, "")) ? /^([+-]?)/ : MULTIPLE).exec(rest)!;
    rest = rest.slice(prefix.length);
    const name = nameStarting(rest);
    if (!name && !(number && !prefix.endsWith("*") && /^([=+-]|$)/.test(rest))) {
      const message = `Cannot read the hypothesis "${equation}". Write an equation in ${listOf(fit.coefficients.names)}.`;
      throw new TildefitError("bad-argument", message);
    }
    const multiple = side * Number(sign + (number ?? 1));
    if (name) weights[names.indexOf(name)] += multiple;
    else value -= multiple;
    rest = rest.slice(name.length);
    if (rest[0] === "=" && side === 1 && rest.length > 1) [rest, side] = [rest.slice(1), -1];
  } while (rest);
  return { ...sparse(weights), value };
}

function restrictionText({ indices, weights, value }: Restriction, names: readonly string[]): string {
  const terms = weights.map((weight, i) => {
    const size = Math.abs(weight) === 1 ? "" : `${numberText(Math.abs(weight))} `;
    return `${weight < 0 ? "- " : i > 0 ? " + " : ""}${size}${names[indices[i]]}`;
  });
  return `${terms.join(" ")} = ${numberText(value)}`;
}

export function hypothesisTable(
  model: Model,
  restrictions: readonly Restriction[],
  options: HypothesisOptions,
  context: Context,
): TestTable {
  const { fit } = model;
  const { names, values } = fit.coefficients;
  const count = restrictions.length;
  if (count < 1 || count > fit.rank)
    throw new TildefitError("bad-argument", `This model takes 1 to ${fit.rank} hypotheses at once, not ${count}.`);
  const test = checkChoice("test", options.test ?? (fit.conventions.sumsOfSquares ? "F" : "Chisq"), [
    "F",
    "Chisq",
  ] as const);
  context.allocate(count * count);
  const gaps = restrictions.map((restriction) => weightedSum(restriction, values) - restriction.value);
  const covariance = sandwich(restrictions, fullCovariance(fit, options.vcov), names.length, restrictions);
  const wald = jointStatistic(fit, gaps, covariance, [...gaps.keys()], !!options.vcov);
  if (!Number.isFinite(wald)) {
    const message = "The hypotheses must be about coefficients with finite estimates and standard errors.";
    throw new TildefitError("bad-argument", message);
  }
  const dfs = [NaN, count];
  const statistics = [NaN, test === "F" ? wald / count : wald];
  const tails = test === "F" ? fTails(statistics, dfs, () => fit.dfResidual) : chiSquaredTails(statistics, dfs);
  const lost = wald * fit.dispersion;
  const squares = (column: TestColumn): TestColumn[] =>
    fit.conventions.sumsOfSquares && !options.vcov ? [column] : [];
  const heading = [
    "\nLinear hypothesis test:",
    ...restrictions.map((restriction) => restrictionText(restriction, names)),
    `\nModel 1: restricted model\nModel 2: ${formulaLines(model)}\n`,
    ...(options.vcov ? ["Note: Coefficient covariance matrix supplied.\n"] : []),
  ];
  return testTable(
    heading,
    tableOf(undefined, [
      ["Res.Df", [fit.dfResidual + count, fit.dfResidual]],
      ...squares(["RSS", [model.deviance + lost, model.deviance]]),
      ["Df", dfs],
      ...squares(["Sum of Sq", [NaN, lost]]),
      [test, statistics],
      [`Pr(>${test})`, tails],
    ]),
  );
}

/** Wald's test of linear equations in the coefficients, such as `"a = b"` or `["a = 0", "2 * b + c = 1"]`. */
export function linearHypothesis(
  model: Model,
  equations: string | readonly string[],
  options: HypothesisOptions = {},
): TestTable {
  const context = checkedContext("linearHypothesis", [model], options, ["test", "vcov"]);
  const restrictions = [equations].flat().map((equation) => readRestriction(String(equation), model));
  return hypothesisTable(model, restrictions, options, context);
}
