import { variancesOf } from "../../fitted/coefficients";
import { coefficientTable } from "../../inference/coefficient-tests";
import { chiSquaredTails, falls, tableOf } from "../../inference/table";
import { modelLines } from "../../models/inference/comparison";
import { testTable, type TestTable } from "../../models/inference/support";
import { chiSquaredCdf } from "../../numeric/distributions";
import { printCoefficients } from "../../report/coefficients";
import {
  likelihoodStatistics,
  printDescription,
  rounded,
  summarizeDescription,
  SUMMARY_DIGITS,
  type ModelDescription,
} from "../../report/model-summary";
import { printNamed } from "../../report/vectors";
import type { LabelledMatrix, NamedNumbers } from "../../results";
import { survregDistributions } from "./family";
import type { SurvregModel } from "./model";

/** The coefficients without the logs of the scales, as R's `coef` has them. */
export function locationCoefficients({ fit }: SurvregModel): NamedNumbers {
  const { names } = fit.predictors[0];
  return { names: [...names], values: fit.coefficients.values.slice(0, names.length) };
}

/** R's table, in which the log of a stratum's scale goes by the stratum's name. */
export function survregTable({ fit }: SurvregModel): LabelledMatrix {
  const { values, rows } = coefficientTable(fit);
  const names = rows?.map((row) => (fit.strata ? row.replace(/^Log\(scale\[(.*)\]\)$/s, "$1") : row));
  if (!fit.naiveCovariance) return { rows: names, columns: ["Value", "Std. Error", "z", "p"], values };
  const naive = variancesOf(fit, fit.naiveCovariance).map(Math.sqrt);
  const columns = ["Value", "Std. Err", "(Naive SE)", "z", "p"];
  return { rows: names, columns, values: values.map((row, j) => row.toSpliced(2, 0, naive[j])) };
}

/** The coefficients of the model with only an intercept. */
export const nullRank = ({ fit }: SurvregModel): number => 1 + (fit.predictors[1]?.names.length ?? 0);

function describe(model: SurvregModel, table: string): ModelDescription {
  const { fit, scale, logLik, nullLogLik } = model;
  const [df, ratio] = [fit.rank - nullRank(model), 2 * (logLik - nullLogLik)];
  const test = `Chisq = ${rounded(ratio)} on ${df} degrees of freedom, p = ${rounded(chiSquaredCdf(ratio, df, true))}`;
  const scales = fit.strata && printNamed({ names: [...fit.strata], values: scale }, SUMMARY_DIGITS);
  return {
    title: `${survregDistributions[fit.dist].title} regression for censored responses`,
    tables: [["Coefficients", table], ...(scales ? [["Scale", scales] as const] : [])],
    statistics: [
      ...(scales ? [] : [`Scale${fit.fixedScale ? " fixed at" : ":"} ${rounded(scale[0])}`]),
      ...likelihoodStatistics(fit, model.goodness),
      ...(df > 0 && fit.predictors[0].design.intercept ? [`Against the intercept only: ${test}`] : []),
      ...(fit.naiveCovariance ? ["The standard errors are robust. The likelihood takes the rows as independent."] : []),
    ],
  };
}

export const printSurvreg = (model: SurvregModel): string =>
  printDescription(model.fit, describe(model, printNamed(locationCoefficients(model))));

export const summarizeSurvreg = (model: SurvregModel): string =>
  summarizeDescription(
    model.fit,
    describe(
      model,
      printCoefficients(survregTable(model), { digits: SUMMARY_DIGITS, estimates: model.fit.naiveCovariance ? 3 : 2 }),
    ),
  );

/** The likelihood ratio of each model and the one before it, under R's headings. */
export function comparisonTable(models: readonly SurvregModel[]): TestTable {
  const [dfs, deviances] = [models.map(({ fit }) => fit.dfResidual), models.map(({ deviance }) => deviance)];
  const [gained, explained] = [falls(dfs), falls(deviances)];
  const ratios = explained.map((value, i) => value * Math.sign(gained[i]));
  const table = tableOf(undefined, [
    ["Resid. Df", dfs],
    ["-2*LL", deviances],
    ["Df", gained],
    ["Deviance", explained],
    ["Pr(>Chi)", chiSquaredTails(ratios, gained)],
  ]);
  return testTable(["Analysis of Deviance Table\n", modelLines(models)], table);
}
