import type { Context } from "../context";
import { anova, anovaTask } from "../models/inference/anova";
import type { Model } from "../models/model";
import { printAnova } from "../report/coefficients";
import { printGrid } from "../report/layout";
import { callOf, SUMMARY_DIGITS } from "../report/model-summary";
import { DIGITS, formatNumber, formatNumbers, zapSmall } from "../report/numbers";
import { alignLeft } from "../report/text";
import { runSync } from "../task";
import { matrixFrame } from "./convert";
import { matrixValue, printed, type Value } from "./value";

/** A fit of `aov` is a linear model that prints and is summarised by its analysis of variance. */
export const isAov = ({ fit }: Model): boolean => /^(stats::)?aov\(/.test(fit.call);

/** R's `summary` of an `aov`: a list of one table. */
export function aovSummary(model: Model, context: Context): Value {
  const table = runSync(anovaTask([model], {}, context));
  const rows = table.rows?.map((label) => alignLeft(label, "(Intercept)".length));
  return printed({ kind: "list", items: [matrixFrame(matrixValue(table))] }, (digits = SUMMARY_DIGITS) =>
    printAnova({ ...table, rows, heading: [] }, { digits }),
  );
}

/** R's `print` of an `aov`, without its remark on balance. */
export function printAov(model: Model): string {
  const { rows: terms = [], values } = anova(model);
  const sums = formatNumbers(
    zapSmall(
      values.map(([, sum]) => sum),
      DIGITS,
    ),
  );
  const cells = values.map(([df], term) => [sums[term], String(df)]);
  return [
    `Call:\n   ${callOf(model.fit)}\n\nTerms:`,
    printGrid({ rows: ["Sum of Squares", "Deg. of Freedom"], columns: terms, cells }),
    `\nResidual standard error: ${formatNumber(Math.sqrt(model.fit.dispersion))}`,
  ].join("\n");
}
