import type { Goodness } from "../../estimate/goodness";
import { isGlmFamily } from "../../families/family";
import type { Fit } from "../../fitted/fit";
import {
  aicOf,
  callOf,
  coefficientLines,
  estimateLines,
  methodName,
  missingLines,
  rounded,
  SUMMARY_DIGITS,
  warningLines,
} from "../../report/model-summary";
import { formatNumber, formatNumbers } from "../../report/numbers";
import { escaped, padded } from "../../report/text";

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

/** The lines of a GLM's summary from its dispersion to its AIC. */
function devianceLines(fit: Fit, goodness: Goodness): string[] {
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
