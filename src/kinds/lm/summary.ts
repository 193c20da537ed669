import type { Goodness } from "../../estimate/goodness";
import type { Fit } from "../../fitted/fit";
import { explainedVariance } from "../../inference/coefficient-tests";
import { formatGeneral } from "../../numeric/decimals";
import { fiveNumbers } from "../../report/describe";
import {
  callOf,
  coefficientLines,
  estimateLines,
  missingLines,
  printQuartiles,
  rounded,
  SUMMARY_DIGITS,
  warningLines,
  type ResidualSummary,
} from "../../report/model-summary";
import { formatPValues } from "../../report/numbers";
import { printNamed } from "../../report/vectors";

/** R's `print` of a linear model. */
export function printLinearFit(fit: Fit): string {
  return ["", "Call:", callOf(fit), "", ...estimateLines(fit), ""].join("\n");
}

/** R's `summary` of a linear model. A model whose rows are not in memory has no `residuals`. */
export function summarizeLinearFit(fit: Fit, goodness: Goodness, residuals?: ResidualSummary): string {
  const { rSquared, adjRSquared, sigma, statistic, df, pValue } = explainedVariance(fit, goodness);
  const figure = (x: number): string => (Number.isNaN(x) ? "NaN" : formatGeneral(x, SUMMARY_DIGITS)).padStart(5);
  const [p] = formatPValues([pValue], SUMMARY_DIGITS);
  const explained = [
    `Multiple R-squared:  ${figure(rSquared)},\tAdjusted R-squared:  ${figure(adjRSquared)} `,
    `F-statistic: ${figure(statistic)} on ${df} and ${fit.dfResidual} DF,  p-value: ${p}`,
  ];
  return [
    ...["", "Call:", callOf(fit), ""],
    ...(residuals ? residualLines(fit, residuals) : []),
    ...coefficientLines(fit),
    "",
    `Residual standard error: ${fit.dfResidual > 0 ? rounded(sigma) : "NaN"} on ${fit.dfResidual} degrees of freedom`,
    ...missingLines(fit),
    ...(df > 0 ? explained : []),
    "",
    ...warningLines(fit),
  ].join("\n");
}

function residualLines({ dfResidual, rank }: Fit, { values, weighted, nameOf }: ResidualSummary): string[] {
  const print = (): string => {
    if (dfResidual > 5) return printQuartiles(fiveNumbers(values));
    if (dfResidual === 0) return `ALL ${rank} residuals are 0: no residual degrees of freedom!`;
    return printNamed({ names: Array.from(values, (_, row) => nameOf(row)), values: [...values] }, SUMMARY_DIGITS);
  };
  return [weighted ? "Weighted Residuals:" : "Residuals:", print(), ""];
}
