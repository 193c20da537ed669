import type { Goodness } from "../../estimate/goodness";
import { roundTo } from "../../expr/functions/rounding";
import { fixed } from "../../numeric/decimals";
import { warningLines } from "../../report/model-summary";
import { formatNumber } from "../../report/numbers";
import { summarizeFit } from "../glm/summary";
import type { NegativeBinomialFit } from "./estimate";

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
