import { printable } from "../errors";
import type { Goodness } from "../estimate/goodness";
import { roundToSignificant } from "../expr/functions/rounding";
import type { Fit } from "../fitted/fit";
import { coefficientTable } from "../inference/coefficient-tests";
import { defaultLimits } from "../limits";
import { parseExpression } from "../parser/parse";
import { callText } from "./call";
import { printCoefficients } from "./coefficients";
import { printLabelled } from "./layout";
import { formatNumber, formatNumbers, zapSmall } from "./numbers";
import { counted, LINE_WIDTH, wrapped } from "./text";
import { printNamed } from "./vectors";

/** The significant digits of R's model summaries. */
export const SUMMARY_DIGITS = 4;

/** The call that made a fit, wrapped as R wraps it. */
export function callOf({ call }: Fit, cutoff?: number): string {
  return callText(parseExpression(call, { ...defaultLimits, scriptLength: Infinity, nesting: Infinity }), cutoff);
}

/** The line that counts the rows left out as missing, if any were. */
export function missingLines({ missing }: Pick<Fit, "missing">): string[] {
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

export const rounded = (x: number): string => formatNumber(roundToSignificant(x, SUMMARY_DIGITS));

export const aicOf = ({ logLik, df }: Goodness): number => 2 * df - 2 * logLik;

export function estimateLines({ coefficients: { names, values } }: Fit): string[] {
  if (names.length === 0) return ["No coefficients"];
  return ["Coefficients:", printLabelled(names, formatNumbers(values, SUMMARY_DIGITS), "  ")];
}

/** Pearson residuals, which in a linear model are the residuals times the roots of their weights. */
export interface ResidualSummary {
  readonly values: Float64Array;
  /** Whether the weights differ. */
  readonly weighted: boolean;
  nameOf(row: number): string;
}

/** The solver, as a summary names it. */
export const methodName = ({ method }: Fit): string => ITERATIONS.get(method) ?? method;

const ITERATIONS = new Map([
  ["irls", "Fisher Scoring"],
  ["firth", "penalised Fisher Scoring"],
  ["newton", "Newton"],
  ["own", "Newton"],
  ["bfgs", "BFGS"],
  ["nelder-mead", "Nelder-Mead"],
]);

/** A model in the layout that kinds share, unless they have a text of R's to follow. */
export interface ModelDescription {
  /** A line above the call. */
  readonly title?: string;
  /** Each table as it prints, under its heading. */
  readonly tables: readonly (readonly [heading: string, table: string])[];
  /** Lines of statistics. */
  readonly statistics: readonly string[];
}

export function printDescription(fit: Fit, { title, tables, statistics }: ModelDescription): string {
  const blocks = tables.flatMap(([heading, table]) => [`${heading}:`, table, ""]);
  return [...(title ? [title] : []), "", "Call:", callOf(fit), "", ...blocks, ...statistics].join("\n");
}

/** The same as a summary, which ends in the solver's iterations and any warnings. */
export function summarizeDescription(fit: Fit, description: ModelDescription): string {
  const iterations = `Number of ${methodName(fit)} iterations: ${fit.iterations}`;
  return [printDescription(fit, description), "", iterations, "", ...warningLines(fit)].join("\n");
}

/** The statistics of any fit by maximum likelihood. */
export function likelihoodStatistics(fit: Fit, { logLik, df }: Goodness): string[] {
  const [aic, bic] = [2, Math.log(fit.nobs)].map((penalty) => formatNumber(penalty * df - 2 * logLik, 5));
  return [
    `Log-likelihood: ${formatNumber(logLik)} on ${df} Df, from ${counted(fit.nobs, "observation")}`,
    ...missingLines(fit),
    `AIC: ${aic}    BIC: ${bic}`,
  ];
}
