import { TildefitError } from "../../errors";
import { variancesOf } from "../../fitted/coefficients";
import { coefficientTable } from "../../inference/coefficient-tests";
import { chiSquaredTails, rises, tableOf, type TestColumn } from "../../inference/table";
import { waldIntervals } from "../../inference/wald";
import { testTable, type TestTable } from "../../models/inference/support";
import { printCoefficients } from "../../report/coefficients";
import { printMatrix } from "../../report/matrices";
import {
  missingLines,
  printDescription,
  rounded,
  summarizeDescription,
  SUMMARY_DIGITS,
  type ModelDescription,
} from "../../report/model-summary";
import { formatNumber } from "../../report/numbers";
import type { LabelledMatrix } from "../../results";
import type { CoxFit } from "./cox-fit";
import type { CoxModel, GlobalTest } from "./model";

const exponentials = ({ coefficients }: CoxFit): number[] => coefficients.values.map(Math.exp);

/** R's `coef(summary(m))`. */
export function coxCoefficientTable(fit: CoxFit): LabelledMatrix {
  const { rows, values } = coefficientTable(fit);
  const [estimates, errors, z, p] = [0, 1, 2, 3].map((j) => values.map((row) => row[j]));
  const { naiveCovariance } = fit.cox;
  const errorColumns: TestColumn[] = naiveCovariance
    ? [
        ["se(coef)", variancesOf(fit, naiveCovariance).map(Math.sqrt)],
        ["robust se", errors],
      ]
    : [["se(coef)", errors]];
  return tableOf(rows, [
    ["coef", estimates],
    ["exp(coef)", exponentials(fit)],
    ...errorColumns,
    ["z", z],
    ["Pr(>|z|)", p],
  ]);
}

export function hazardRatioTable(fit: CoxFit, level = 0.95): LabelledMatrix {
  const [ratios, intervals] = [exponentials(fit), waldIntervals(fit, level, Infinity)];
  const ends = ["lower", "upper"].map((side, j): TestColumn => [
    `${side} .${formatNumber(100 * level)}`,
    intervals.map((row) => Math.exp(row[j])),
  ]);
  return tableOf(fit.coefficients.names, [
    ["exp(coef)", ratios],
    ["exp(-coef)", ratios.map((ratio) => 1 / ratio)],
    ...ends,
  ]);
}

const testLine = (name: string, { statistic, df, pValue }: GlobalTest): string =>
  `${name} = ${rounded(statistic)} on ${df} df, p = ${formatNumber(pValue, 3)}`;

function describe({ fit, logLik, tests }: CoxModel): ModelDescription {
  const hasColumns = fit.coefficients.names.length > 0;
  return {
    title: `Cox proportional hazards model, with ${fit.cox.ties === "efron" ? "Efron" : "Breslow"}'s method for ties`,
    tables: hasColumns
      ? [
          [
            "Coefficients",
            printCoefficients(coxCoefficientTable(fit), {
              digits: SUMMARY_DIGITS,
              estimates: fit.cox.naiveCovariance ? 4 : 3,
            }),
          ],
        ]
      : [],
    statistics: [
      `n = ${fit.rowCount}, number of events = ${fit.nobs}`,
      ...missingLines(fit),
      `Log partial likelihood: ${formatNumber(logLik)}`,
      ...(hasColumns ? [testLine("Likelihood ratio test", tests.likelihoodRatio)] : []),
    ],
  };
}

export const printCox = (model: CoxModel): string => printDescription(model.fit, describe(model));

export function summarizeCox(model: CoxModel, level?: number): string {
  const [{ fit, tests, concordance }, description] = [model, describe(model)];
  if (fit.rank === 0) return summarizeDescription(fit, description);
  const robust = tests.robustScore && [
    testLine("Robust score test", tests.robustScore),
    "Only the Wald and robust score tests allow for clusters.",
  ];
  return summarizeDescription(fit, {
    ...description,
    tables: [...description.tables, ["Hazard ratios", printMatrix(hazardRatioTable(fit, level), SUMMARY_DIGITS)]],
    statistics: [
      ...description.statistics,
      testLine("Wald test", tests.wald),
      testLine("Score (logrank) test", tests.score),
      ...(robust ?? []),
      `Concordance = ${formatNumber(concordance.concordance, 3)} (se = ${formatNumber(concordance.stdError, 2)})`,
    ],
  });
}

/** R's table of `anova`, for models in a row. */
export function ratioTable(
  models: readonly CoxModel[],
  heading: string,
  logLiks: number[],
  ranks: number[],
  rows?: readonly string[],
): TestTable {
  if (models.some(({ fit }) => fit.cox.naiveCovariance)) {
    const message =
      "Likelihood ratios do not hold for a model with robust errors. Use Anova(), waldtest() or linearHypothesis().";
    throw new TildefitError("unsupported", message);
  }
  const [ratios, dfs] = [rises(logLiks).map((rise) => 2 * Math.abs(rise)), rises(ranks).map(Math.abs)];
  const table = tableOf(rows, [
    ["loglik", logLiks],
    ["Chisq", ratios],
    ["Df", dfs],
    ["Pr(>|Chi|)", chiSquaredTails(ratios, dfs)],
  ]);
  return testTable(["Analysis of Deviance Table\n", heading], table);
}
