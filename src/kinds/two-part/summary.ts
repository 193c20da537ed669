import type { Goodness } from "../../estimate/goodness";
import { roundTo } from "../../expr/functions/rounding";
import type { Theta } from "../../families/negative-binomial";
import { coefficientTable } from "../../inference/coefficient-tests";
import { formatGeneral } from "../../numeric/decimals";
import { twoSidedP } from "../../numeric/distributions";
import { LEGEND, printCoefficients } from "../../report/coefficients";
import { printLabelled } from "../../report/layout";
import { callOf, methodName, missingLines, SUMMARY_DIGITS, warningLines } from "../../report/model-summary";
import { formatNumber, formatNumbers } from "../../report/numbers";
import { printNamed } from "../../report/vectors";
import type { LabelledMatrix } from "../../results";
import type { TwoPartFit } from "./estimate";
import type { TwoPart } from "./family";

/** The pscl package wraps its calls later than R does. */
const CALL_CUTOFF = 68;

/** The tables of the count part and the zero part. As in pscl, each may end in the logarithm of its theta. */
export function twoPartTables(fit: TwoPartFit): [LabelledMatrix, LabelledMatrix] {
  const { rows = [], columns, values } = coefficientTable(fit);
  const table = (from: number, to: number, theta?: Theta): LabelledMatrix => {
    const own = {
      rows: rows.slice(from, to).map((name) => name.replace(/^[a-z]+_/, "")),
      columns,
      values: values.slice(from, to),
    };
    if (!theta) return own;
    const [estimate, error] = [Math.log(theta.estimate), theta.stdError / theta.estimate];
    const test = [estimate, error, estimate / error, twoSidedP(estimate / error)];
    return { rows: [...own.rows, "Log(theta)"], columns, values: [...own.values, test] };
  };
  const width = fit.predictors[0].names.length;
  return [table(0, width, fit.theta), table(width, rows.length, fit.zeroTheta)];
}

/** Where pscl prints its two kinds of model differently. */
export interface TwoPartLayout {
  headings(twoPart: TwoPart): readonly [count: string, zero: string];
  /** What stands between the two tables. */
  readonly gap: readonly string[];
  thetaLines(fit: TwoPartFit): string[];
}

/** The thetas that a fit has, each with the name of its part. */
export const thetasOf = ({ theta, zeroTheta }: TwoPartFit): [part: string, theta: Theta][] =>
  Object.entries({ count: theta, zero: zeroTheta }).flatMap(([part, own]) => (own ? [[part, own]] : []));

export const thetaText = ({ estimate }: Theta): string => formatNumber(roundTo(estimate, SUMMARY_DIGITS));

/** pscl's `print` of `zeroinfl` and `hurdle`. */
export function printTwoPart(fit: TwoPartFit, layout: TwoPartLayout): string {
  const tables = twoPartTables({ ...fit, theta: undefined, zeroTheta: undefined });
  const blocks = [fit.theta, fit.zeroTheta].flatMap((theta, k) => {
    const { rows = [], values } = tables[k];
    const estimates = formatNumbers(
      values.map(([estimate]) => estimate),
      SUMMARY_DIGITS,
    );
    return [
      layout.headings(fit.twoPart)[k],
      printLabelled(rows, estimates, "  "),
      ...(theta ? [`Theta = ${thetaText(theta)} `] : []),
      "",
    ];
  });
  return ["", "Call:", callOf(fit, CALL_CUTOFF), "", ...blocks].join("\n");
}

/** pscl's `summary` of them. A model whose rows are not in memory has no `quartiles` of its Pearson residuals. */
export function summarizeTwoPart(
  fit: TwoPartFit,
  layout: TwoPartLayout,
  { logLik, df }: Goodness,
  quartiles?: number[],
): string {
  const tables = twoPartTables(fit);
  const [count, zero] = tables.map(
    (table, k) =>
      `${layout.headings(fit.twoPart)[k]}\n${printCoefficients(table, { digits: SUMMARY_DIGITS, legend: false })}`,
  );
  const isStarred = tables.some(({ values }) => values.some((row) => row[3] < 0.1));
  const names = ["Min", "1Q", "Median", "3Q", "Max"];
  return [
    ...["", "Call:", callOf(fit, CALL_CUTOFF), ""],
    ...(quartiles ? ["Pearson residuals:", printNamed({ names, values: quartiles }, SUMMARY_DIGITS), ""] : []),
    ...[count, ...layout.gap, zero],
    ...(isStarred ? [`${LEGEND} `] : []),
    "",
    ...layout.thetaLines(fit),
    `Number of iterations in ${methodName(fit)} optimization: ${fit.iterations} `,
    `Log-likelihood: ${formatGeneral(logLik, SUMMARY_DIGITS).padStart(5)} on ${df} Df`,
    ...missingLines(fit),
    ...(warningLines(fit).length > 0 ? ["", ...warningLines(fit)] : []),
  ].join("\n");
}
