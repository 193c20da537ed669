import { printable } from "../../errors";
import { roundToSignificant } from "../../expr/functions/rounding";
import { isGlmFamily } from "../../families/family";
import type { Fit } from "../../fitted/fit";
import type { Goodness } from "../../estimate/goodness";
import { coefficientTable, explainedVariance } from "../../inference/coefficient-tests";
import { defaultLimits } from "../../limits";
import { parseExpression } from "../../parser/parse";
import { callText } from "../../report/call";
import { printCoefficients } from "../../report/coefficients";
import { fiveNumbers } from "../../report/describe";
import { printLabelled } from "../../report/layout";
import { formatGeneral } from "../../numeric/decimals";
import { formatNumber, formatNumbers, formatPValues, zapSmall } from "../../report/numbers";
import { counted, escaped, LINE_WIDTH, padded, wrapped } from "../../report/text";
import { printNamed } from "../../report/vectors";

/** The significant digits of R's model summaries. */
export const SUMMARY_DIGITS = 4;

/** The call that made a fit, wrapped as R wraps it. */
export function callOf({ call }: Fit, cutoff?: number): string {
  return callText(parseExpression(call, { ...defaultLimits, scriptLength: Infinity, nesting: Infinity }), cutoff);
}

/** The line that counts the rows left out as missing, if any were. */
export function missingLines({ missing }: Fit): string[] {
  return missing > 0 ? [`  (${counted(missing, "observation")} deleted due to missingness)`] : [];
}

/** A fit's warnings, each followed by a blank line. */
export function warningLines({ warnings }: Fit): string[] {
  // The table of coefficients has already told of aliased columns.
  const untold = warnings.filter(({ code }) => code !== "aliased");
  return untold.flatMap(({ message }) => [wrapped(`Warning: ${printable(message)}`, LINE_WIDTH, "  "), ""]);
}

/** The heading and table of a summary's coefficients. */
export function coefficientLines(fit: Fit): string[] {
  if (fit.coefficients.names.length === 0) return ["No Coefficients"];
  const aliased = fit.coefficients.names.length - fit.rank;
  const note = aliased > 0 ? ` (${aliased} not defined because of singularities)` : "";
  const missing = Number.isNaN(fit.dispersion) && aliased === 0 ? "NaN" : "NA";
  return [`Coefficients:${note}`, printCoefficients(coefficientTable(fit), { digits: SUMMARY_DIGITS, missing })];
}

/** The five-number summary of residuals, as it prints. */
export function printQuartiles(quartiles: readonly number[]): string {
  const names = ["Min", "1Q", "Median", "3Q", "Max"];
  return printNamed({ names, values: zapSmall(quartiles, SUMMARY_DIGITS + 1) }, SUMMARY_DIGITS);
}

const rounded = (x: number): string => formatNumber(roundToSignificant(x, SUMMARY_DIGITS));
const aicOf = ({ logLik, df }: Goodness): number => 2 * df - 2 * logLik;

function estimateLines({ coefficients: { names, values } }: Fit): string[] {
  if (names.length === 0) return ["No coefficients"];
  return ["Coefficients:", printLabelled(names, formatNumbers(values, SUMMARY_DIGITS), "  ")];
}

/** R's `print` of a linear model. */
export function printLinearFit(fit: Fit): string {
  return ["", "Call:", callOf(fit), "", ...estimateLines(fit), ""].join("\n");
}

/** R's `print` of a GLM. A family with no deviance shows its log-likelihood instead. */
export function printFit(fit: Fit, goodness: Goodness): string {
  const gap = fit.coefficients.names.length === 0 ? ["", ""] : [""];
  const head = ["", `Call:  ${callOf(fit)}`, "", ...estimateLines(fit), ...gap];
  if (!isGlmFamily(fit.family)) return [...head, ...likelihoodLines(fit, goodness)].join("\n");
  return [
    ...head,
    `Degrees of Freedom: ${goodness.dfNull} Total (i.e. Null);  ${fit.dfResidual} Residual`,
    ...missingLines(fit),
    `Null Deviance:\t    ${rounded(goodness.nullDeviance)} `,
    `Residual Deviance: ${rounded(fit.deviance as number)} \tAIC: ${rounded(aicOf(goodness))}`,
  ].join("\n");
}

function likelihoodLines(fit: Fit, goodness: Goodness): string[] {
  const [logLik, aic] = [goodness.logLik, aicOf(goodness)].map((x) => formatNumber(x, SUMMARY_DIGITS + 1));
  return [`Log-likelihood: ${logLik} on ${goodness.df} Df`, ...missingLines(fit), `AIC: ${aic}`];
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

/** The residuals of a linear model, times the roots of their weights. */
export interface ResidualSummary {
  readonly values: Float64Array;
  /** Whether the weights differ. */
  readonly weighted: boolean;
  nameOf(row: number): string;
}

function residualLines({ dfResidual, rank }: Fit, { values, weighted, nameOf }: ResidualSummary): string[] {
  const print = (): string => {
    if (dfResidual > 5) return printQuartiles(fiveNumbers(values));
    if (dfResidual === 0) return `ALL ${rank} residuals are 0: no residual degrees of freedom!`;
    return printNamed({ names: Array.from(values, (_, row) => nameOf(row)), values: [...values] }, SUMMARY_DIGITS);
  };
  return [weighted ? "Weighted Residuals:" : "Residuals:", print(), ""];
}

/** R's `summary` of a GLM. A family with no deviance shows its log-likelihood instead. */
export function summarizeFit(fit: Fit, goodness: Goodness): string {
  return [
    ...["", "Call:", callOf(fit), ""],
    ...coefficientLines(fit),
    "",
    ...(isGlmFamily(fit.family) ? devianceLines(fit, goodness) : likelihoodLines(fit, goodness)),
    "",
    `Number of ${methodName(fit)} iterations: ${fit.iterations}`,
    "",
    ...warningLines(fit),
  ].join("\n");
}

/** The solver, as a summary names it. */
export const methodName = ({ method }: Fit): string => ITERATIONS.get(method) ?? method;

const ITERATIONS = new Map([
  ["irls", "Fisher Scoring"],
  ["firth", "penalised Fisher Scoring"],
  ["newton", "Newton"],
  ["bfgs", "BFGS"],
  ["nelder-mead", "Nelder-Mead"],
]);

/** The lines of a GLM's summary from its dispersion to its AIC. */
export function devianceLines(fit: Fit, goodness: Goodness): string[] {
  const [before, after] = formatNumbers([goodness.nullDeviance, fit.deviance as number], SUMMARY_DIGITS + 1);
  const [dfBefore, dfAfter] = padded([goodness.dfNull, fit.dfResidual].map(String));
  const dispersion = Number.isNaN(fit.dispersion) ? "NaN" : formatNumber(fit.dispersion);
  return [
    `(Dispersion parameter for ${escaped(fit.family.name)} family taken to be ${dispersion})`,
    "",
    `    Null deviance: ${before}  on ${dfBefore}  degrees of freedom`,
    `Residual deviance: ${after}  on ${dfAfter}  degrees of freedom`,
    ...missingLines(fit),
    `AIC: ${formatNumber(aicOf(goodness), SUMMARY_DIGITS + 1)}`,
  ];
}
