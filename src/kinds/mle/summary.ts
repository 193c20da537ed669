import type { Fit } from "../../fitted/fit";
import type { Goodness } from "../../estimate/goodness";
import { coefficientTable } from "../../inference/coefficient-tests";
import { printCoefficients } from "../../report/coefficients";
import { callOf, methodName, missingLines, warningLines } from "../glm/summary";
import { formatNumber } from "../../report/numbers";
import { counted } from "../../report/text";
import { printNamed } from "../../report/vectors";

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
