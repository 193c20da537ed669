import { printable } from "../errors";
import type { Fit } from "../fitting/fit";
import type { Goodness } from "../fitting/goodness";
import { coefficientTests } from "../fitting/tests";
import { parseExpression } from "../parser/parse";
import { callText } from "./call";
import { printCoefficients } from "./coefficients";
import { formatNumber } from "./numbers";
import { printNamed } from "./vectors";

const callBlock = ({ call }: Fit): string => `Call:\n${callText(parseExpression(call))}`;

function likelihoodLines({ nobs, missing }: Fit, { logLik, df }: Goodness): string[] {
  const [aic, bic] = [2, Math.log(nobs)].map((penalty) => formatNumber(penalty * df - 2 * logLik, 5));
  return [
    `Log-likelihood: ${formatNumber(logLik)} on ${df} Df, from ${nobs} observations`,
    ...(missing > 0 ? [`  (${missing} observation${missing === 1 ? "" : "s"} deleted due to missingness)`] : []),
    `AIC: ${aic}    BIC: ${bic}`,
  ];
}

/** A written likelihood's fit in brief, as `print` shows it. */
export function printWritten(fit: Fit, goodness: Goodness): string {
  return [
    "",
    callBlock(fit),
    "",
    "Coefficients:",
    printNamed(fit.coefficients),
    "",
    ...likelihoodLines(fit, goodness),
  ].join("\n");
}

/** A written likelihood's fit, with Wald tests of each parameter against zero. */
export function summarizeWritten(fit: Fit, goodness: Goodness): string {
  const tests = coefficientTests(fit);
  const table = printCoefficients({
    rows: tests.map(({ term }) => term),
    columns: ["Estimate", "Std. Error", "z value", "Pr(>|z|)"],
    values: tests.map(({ estimate, stdError, statistic, pValue }) => [estimate, stdError, statistic, pValue]),
  });
  return [
    ...["Maximum likelihood estimation", "", callBlock(fit), "", "Coefficients:", table, ""],
    ...likelihoodLines(fit, goodness),
    ...["", printable(`Number of iterations: ${fit.iterations} (${fit.method})`)],
    ...fit.warnings.map(({ message }) => printable(`Warning: ${message}`)),
  ].join("\n");
}
