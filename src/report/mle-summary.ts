import type { Fit } from "../fitting/fit";
import type { Goodness } from "../fitting/goodness";
import { coefficientTable } from "../fitting/tests";
import { printCoefficients } from "./coefficients";
import { callOf, methodName, missingLines, warningLines } from "./model-summary";
import { formatNumber } from "./numbers";
import { counted } from "./text";
import { printNamed } from "./vectors";

/** The call, the estimates as they are to print, and how well they fit. */
function fitLines(fit: Fit, estimates: string, { logLik, df }: Goodness): string[] {
  const [aic, bic] = [2, Math.log(fit.nobs)].map((penalty) => formatNumber(penalty * df - 2 * logLik, 5));
  return [
    ...["", "Call:", callOf(fit), "", "Coefficients:", estimates, ""],
    `Log-likelihood: ${formatNumber(logLik)} on ${df} Df, from ${counted(fit.nobs, "observation")}`,
    ...missingLines(fit),
    `AIC: ${aic}    BIC: ${bic}`,
  ];
}

/** A written likelihood's fit in brief, as `print` shows it. */
export function printWritten(fit: Fit, goodness: Goodness): string {
  return fitLines(fit, printNamed(fit.coefficients), goodness).join("\n");
}

/** A written likelihood's fit, with Wald tests of each parameter against zero. */
export function summarizeWritten(fit: Fit, goodness: Goodness): string {
  return [
    "Maximum likelihood estimation",
    ...fitLines(fit, printCoefficients(coefficientTable(fit)), goodness),
    ...["", `Number of ${methodName(fit)} iterations: ${fit.iterations}`, ""],
    ...warningLines(fit),
  ].join("\n");
}
