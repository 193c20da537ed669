import { roundTo } from "../../expr/functions/rounding";
import type { Theta } from "../../families/negative-binomial";
import type { NegativeBinomialFit } from "../../kinds/negative-binomial/estimate";
import type { TwoPartFit } from "./estimate";
import type { Goodness } from "../../estimate/goodness";
import { coefficientTable } from "../../inference/coefficient-tests";
import { twoSidedP } from "../../numeric/distributions";
import type { LabelledMatrix } from "../../results";
import { LEGEND, printCoefficients } from "../../report/coefficients";
import { printLabelled } from "../../report/layout";
import { callOf, methodName, missingLines, SUMMARY_DIGITS, summarizeFit, warningLines } from "../glm/summary";
import { fixed, formatGeneral } from "../../numeric/decimals";
import { formatNumber, formatNumbers } from "../../report/numbers";
import { printNamed } from "../../report/vectors";

/** The pscl package wraps its calls later than R does. */
const CALL_CUTOFF = 68;

/** MASS's `summary` of `glm.nb`. */
export function summarizeNegativeBinomial(fit: NegativeBinomialFit, goodness: Goodness): string {
  const { estimate, stdError } = fit.theta;
  const decimals = Math.min(20, Math.max(0, 2 - Math.floor(Math.log10(stdError)) || 0));
  const shown = (x: number, places: number): string => (Number.isFinite(x) ? fixed(x, places) : formatNumber(x));
  return [
    summarizeFit({ ...fit, warnings: [] }, goodness),
    "",
    `              Theta:  ${shown(estimate, decimals)} `,
    `          Std. Err.:  ${shown(stdError, decimals)} `,
    "",
    ` 2 x log-likelihood:  ${shown(roundTo(2 * goodness.logLik, 3), Math.max(3, decimals))} `,
    ...(warningLines(fit).length > 0 ? ["", ...warningLines(fit)] : []),
  ].join("\n");
}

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

function headings({ twoPart: { kind, dist, zeroDist, link } }: TwoPartFit): [string, string] {
  const zero = zeroDist === "binomial" ? `binomial with ${link} link` : `censored ${zeroDist} with log link`;
  return kind === "zeroinfl"
    ? [`Count model coefficients (${dist} with log link):`, `Zero-inflation model coefficients (${zero}):`]
    : [`Count model coefficients (truncated ${dist} with log link):`, `Zero hurdle model coefficients (${zero}):`];
}

const thetaText = ({ estimate }: Theta): string => formatNumber(roundTo(estimate, SUMMARY_DIGITS));

/** pscl's `print` of `zeroinfl` and `hurdle`. */
export function printTwoPart(fit: TwoPartFit): string {
  const tables = twoPartTables({ ...fit, theta: undefined, zeroTheta: undefined });
  const blocks = [fit.theta, fit.zeroTheta].flatMap((theta, k) => {
    const { rows = [], values } = tables[k];
    const estimates = formatNumbers(
      values.map(([estimate]) => estimate),
      SUMMARY_DIGITS,
    );
    return [
      headings(fit)[k],
      printLabelled(rows, estimates, "  "),
      ...(theta ? [`Theta = ${thetaText(theta)} `] : []),
      "",
    ];
  });
  return ["", "Call:", callOf(fit, CALL_CUTOFF), "", ...blocks].join("\n");
}

/** pscl's `summary` of them. A model whose rows are not in memory has no `quartiles` of its Pearson residuals. */
export function summarizeTwoPart(fit: TwoPartFit, { logLik, df }: Goodness, quartiles?: number[]): string {
  const tables = twoPartTables(fit);
  const [count, zero] = tables.map(
    (table, k) => `${headings(fit)[k]}\n${printCoefficients(table, { digits: SUMMARY_DIGITS, legend: false })}`,
  );
  const isStarred = tables.some(({ values }) => values.some((row) => row[3] < 0.1));
  const thetas = Object.entries({ count: fit.theta, zero: fit.zeroTheta }).flatMap(([part, theta]) =>
    theta ? `${part} = ${thetaText(theta)}` : [],
  );
  const isInflated = fit.twoPart.kind === "zeroinfl";
  const thetaLine = isInflated
    ? fit.theta && `Theta = ${thetaText(fit.theta)} `
    : thetas.length > 0 && `Theta: ${thetas.join(", ")}`;
  const names = ["Min", "1Q", "Median", "3Q", "Max"];
  return [
    ...["", "Call:", callOf(fit, CALL_CUTOFF), ""],
    ...(quartiles ? ["Pearson residuals:", printNamed({ names, values: quartiles }, SUMMARY_DIGITS), ""] : []),
    ...(isInflated ? [count, "", zero] : [count, zero]),
    ...(isStarred ? [`${LEGEND} `] : []),
    "",
    ...(thetaLine ? [thetaLine] : []),
    `Number of iterations in ${methodName(fit)} optimization: ${fit.iterations} `,
    `Log-likelihood: ${formatGeneral(logLik, SUMMARY_DIGITS).padStart(5)} on ${df} Df`,
    ...missingLines(fit),
    ...(warningLines(fit).length > 0 ? ["", ...warningLines(fit)] : []),
  ].join("\n");
}
